"""UMAP: uniform manifold approximation and projection.

The fuzzy simplicial set W is the fuzzy union of each row's membership strengths (`affinities`).
The layout minimises its cross-entropy with q_ij = 1 / (1 + a * |y_i - y_j|^(2b)):

    sum over edges of -w_ij * log(q_ij)  +  sum over negative samples of -log(1 - q_ik)

The paper is McInnes, Healy and Melville, 2018, arXiv:1802.03426.

Departures:
- Each epoch applies every edge at its weight, and Adam moves all points at once. umap-learn samples
  edges (epochs_per_sample) and moves points one at a time, so its result depends on the threads.
- Neighbours come from an IVF index (`neighbors`), and not from NN-descent.
- Each point has a fixed number of negative samples, weighted by its degree, from a small pool.
- The learning rate falls as a power, which leaves more epochs for fine detail.
- A large graph is laid out at several levels (`coarsening`), and so needs few epochs at the finest.
- The default initialisation is PCA, not spectral. local_connectivity and set_op_mix_ratio are 1.
"""

import functools
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
import scipy.optimize
import scipy.sparse as sp
from sklearn.utils.validation import check_is_fitted

from lowdim.features.labels import Labels
from lowdim.maps.adam import Adam
from lowdim.maps.affinities import fuzzy_memberships, symmetrize
from lowdim.maps.base import FitContext, NeighborMap
from lowdim.maps.coarsening import coarsened, interpolated
from lowdim.maps.layout import Optimizer, descend
from lowdim.maps.neighborhoods import Neighborhoods, Search
from lowdim.maps.pairs import UMAP_ATTRACTION, UMAP_REPULSION, Force, Loss, Pairs, Runs
from lowdim.maps.umap_schedule import SIZES, Schedule, coarse, finest, placing
from lowdim.neighbors.top_k import Effort, Nearest
from lowdim.runtime.checks import check_count, check_number
from lowdim.runtime.errors import InputError
from lowdim.runtime.state import declared
from lowdim.runtime.types import Array, Sparse

DEFAULT_NEIGHBORS = 15
# The layout hardly tells a missed neighbour from the next one, so the search may stop early.
EFFORT = Effort(0.98, 2800)
GROWTH = 1.15  # of a map, from one level to the next
POOL_SIZE = 2**13  # negative samples come from a pool that fits the cache, drawn in each epoch


@dataclass(eq=False, repr=False)
class UMAP(NeighborMap):
    """A map with tight clusters, from a fuzzy graph of each row's nearest neighbours.

    Parameters
    ----------
    n_components : int
    n_neighbors : int
        Counts the row itself. More show more of the whole, and less detail. The default shrinks
        to fit a small input.
    min_dist, spread : float
        How close points may pack, and the scale of the map.
    metric : str
        euclidean, cosine, correlation, manhattan, hamming, jaccard or precomputed.
    init : "pca", "spectral", "random" or array (n_samples, n_components)
    n_epochs : int or None
        None is 400 for up to 10,000 rows. More rows start from the map of a coarser graph, and take
        from 200 down to 70. With a number, or an array for `init`, there is no coarser graph.
    learning_rate : float
    repulsion_strength, negative_sample_rate : float
        Their product weighs the repulsion of negative samples against the attraction of neighbours.
    supervised : bool
        Weaken the edges between rows whose labels `y` differ. None or -1 is an unknown label.
    target_weight : float
        From 0 to 1: how much those labels count.
    callback : function of (step, coordinates), or None
        Called after every step.

    Attributes
    ----------
    embedding_ : array (n_samples, n_components)
    graph_ : sparse (n_samples, n_samples)
        The fuzzy graph. A duplicate of an earlier row has an edge only to that row.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> UMAP().fit_transform(load_iris().data).shape
    (150, 2)
    """

    n_neighbors: int = DEFAULT_NEIGHBORS
    n_components: int = 2
    _: KW_ONLY
    min_dist: float = 0.1
    spread: float = 1.0
    metric: str = "euclidean"
    init: Any = "pca"
    n_epochs: int | None = None
    learning_rate: float = 1.0
    repulsion_strength: float = 1.0
    negative_sample_rate: float = 5
    supervised: bool = False
    target_weight: float = 0.5
    callback: Callable[[int, Array], object] | None = None
    random_state: Any = 0
    n_jobs: int | None = -1
    verbose: bool | None = None

    saved_state: ClassVar = NeighborMap.saved_state | declared("_graph")

    @property
    def _start_spread(self) -> float:
        return 3 * self.spread

    @property
    def _widest_start(self) -> float:
        return 5 * self.spread

    def _check_settings(self, rows: int) -> None:
        if check_count("n_neighbors", self.n_neighbors, 2) > max(rows, DEFAULT_NEIGHBORS):
            raise InputError(f"n_neighbors is {self.n_neighbors}, but there are only {rows} rows.")
        check_number("min_dist", self.min_dist, 0, check_number("spread", self.spread, 1e-3, 1e3))
        for name in "learning_rate", "repulsion_strength", "negative_sample_rate":
            check_number(name, getattr(self, name), 0, 1e3)
        check_number("target_weight", self.target_weight, 0, 1)
        if self.n_epochs is not None:
            check_count("n_epochs", self.n_epochs, 0)

    def _search(self, near: Neighborhoods) -> Search:
        near.check_room(count := min(self.n_neighbors, near.count) - 1)
        return Search(count, EFFORT)

    def _affinities(self, neighbors: Nearest, points: int) -> Sparse:
        return fuzzy_memberships(neighbors, points)

    def _symmetrize(self, affinities: Sparse, near: Neighborhoods, y: Any) -> Sparse:
        affinities = _fuzzy_union(affinities)
        if self.supervised:
            classes = _classes(y, len(near.point_of_row))[near.row_of_point]
            affinities = _with_classes(affinities, classes, self.target_weight)
        self._graph: tuple[Sparse, Array, Array] = affinities, near.row_of_point, near.point_of_row
        return affinities

    @property
    def graph_(self) -> Sparse:
        check_is_fitted(self)
        count = len(self.embedding_)
        affinities, row_of_point, point_of_row = self._graph
        affinities, firsts = affinities.tocoo(), row_of_point[point_of_row]
        copies = np.flatnonzero(firsts != np.arange(count))
        rows = np.concatenate([row_of_point[affinities.row], copies, firsts[copies]])
        columns = np.concatenate([row_of_point[affinities.col], firsts[copies], copies])
        weights = np.pad(affinities.data, (0, 2 * len(copies)), constant_values=1)
        return sp.csr_matrix((weights, (rows, columns)), shape=(count, count))

    def _record_results(self, optimizer: Any, points: Array) -> None:
        if optimizer is None:
            only_point = np.zeros(len(self.embedding_), np.intp)
            self._graph = sp.csr_array((1, 1)), only_point[:1], only_point

    def _optimizer(self, affinities: Sparse, points: Array, context: FitContext) -> Optimizer:
        # A caller's own start may hold detail, which a coarser graph would lose.
        is_free = self.n_epochs is None and isinstance(self.init, str)
        is_refining = is_free and self._start_coarsely(affinities, points, context.rng)
        schedule = finest(points.shape[1], is_refining, self.n_epochs)
        return self._adam(affinities, points, context.rng, schedule)

    def _start_coarsely(self, affinities: Sparse, points: Array, rng: np.random.Generator) -> bool:
        """Move the points to where the layout of a coarser graph puts them, if that pays."""
        if points.shape[1] <= SIZES[0]:
            return False
        coarser, seeds, parents = coarsened(affinities, rng)
        if 2 * len(seeds) > len(parents):
            return False
        start = points.take(seeds, axis=1)
        schedule = coarse(self._start_coarsely(coarser, start, rng))
        descend(self._adam(coarser, start, rng, schedule), "Coarse UMAP")
        start -= start.mean(axis=1, keepdims=True)
        # What is left of the first start parts the points that would lie on one spot.
        points *= 1e-3
        points += GROWTH * interpolated(affinities, parents, start)
        return True

    def _adam(
        self, affinities: Sparse, points: Array, rng: np.random.Generator, schedule: Schedule
    ) -> Adam:
        left = np.linspace(1, 0, schedule.epochs, endpoint=False)
        keys = np.frombuffer(rng.bytes(8 * points.shape[1]), np.uint64)
        rates = self.learning_rate * self.spread * schedule.rate * left**schedule.decay
        forces = self._forces(affinities, points, keys, rng, schedule)
        return Adam(points, forces, rates, schedule.betas)

    def _placing_optimizer(
        self, near: Nearest, points: Array, fixed: Array, keys: Array
    ) -> Optimizer:
        rng = np.random.default_rng(self._reference_set.seed)
        memberships = fuzzy_memberships(near, fixed.shape[1])
        schedule = placing(fixed.shape[1])
        forces = self._forces(memberships, fixed, keys, rng, schedule)
        rates = self.spread * np.linspace(schedule.rate, 0, schedule.epochs, endpoint=False)
        return Adam(points, forces, rates, schedule.betas)

    def _forces(
        self,
        affinities: Sparse,
        sources: Array,
        keys: Array,
        rng: np.random.Generator,
        schedule: Schedule,
    ) -> Callable[[int], list[Force]]:
        """The forces of each epoch: what sampling edges and negative samples gives on average."""
        a, b = curve(float(self.spread), float(self.min_dist))
        negative_samples = schedule.negative_samples
        pairs, degrees = Pairs(affinities), affinities.sum(axis=1).astype(np.float32)
        pull = Loss(UMAP_ATTRACTION, 2, a, b)  # an edge is sampled from both ends, and moves both
        repulsion = self.repulsion_strength * self.negative_sample_rate / negative_samples
        repulsion *= schedule.repulsion
        push = Loss(UMAP_REPULSION, repulsion, a, b, schedule.softening * self.spread**2)
        size = min(POOL_SIZE, sources.shape[1])
        negatives = Runs(keys % np.uint64(size), negative_samples, degrees)

        def forces(epoch: int) -> list[Force]:
            drawn = rng.integers(sources.shape[1], size=size + negative_samples)
            pool = sources.take(drawn, axis=1)
            return [(pairs, pull, sources), (negatives, push, pool)]

        return forces


@functools.cache
def curve(spread: float, min_dist: float) -> tuple[float, float]:
    """The a and b for which 1 / (1 + a * r**(2 * b)) is flat up to `min_dist`, and then decays.

    umap-learn calls this find_ab_params.
    """
    r = np.linspace(0, 3, 300)[1:]  # in units of `spread`, so that the start suits any scale
    wanted = np.exp(np.minimum(min_dist / spread - r, 0))
    (a, b), _ = scipy.optimize.curve_fit(lambda r, a, b: 1 / (1 + a * r ** (2 * b)), r, wanted)
    return float(a / spread ** (2 * b)), float(b)


def _fuzzy_union(memberships: Sparse) -> Sparse:
    """The probabilistic t-conorm of an edge's two directions: a + b - ab."""
    return symmetrize(memberships, lambda there, back: there + back - there * back)


def _classes(y: Any, rows: int) -> Array:
    """A number for each row's label, or -1."""
    if y is None:
        raise InputError("supervised=True requires y to be passed, but the target y is None.")
    labels = Labels.parse(y, rows)
    values = [some[0] for some in labels.lists] if not labels.several else [0.5]
    if any(isinstance(value, float) and not value.is_integer() for value in values):
        raise InputError("supervised=True needs one class for each row, not lists or measurements.")
    number = {value: code for code, value in enumerate(dict.fromkeys(values))} | {-1: -1}
    classes = np.full(rows, -1)
    classes[labels.rows] = [number[value] for value in values]
    return classes


def _with_classes(affinities: Sparse, classes: Array, weight: float) -> Sparse:
    """Weaken the edges across classes, then reset local connectivity: each point's best is 1."""
    rows = np.repeat(np.arange(len(classes)), np.diff(affinities.indptr))
    here, there = classes[rows], classes[affinities.indices]
    across = min(2.5 / max(1 - weight, 1e-9), 40)
    affinities.data *= np.exp(-np.where((here < 0) | (there < 0), 1, across * (here != there)))
    affinities.data /= np.maximum(affinities.max(axis=1).toarray().ravel(), 1e-30)[rows]
    return _fuzzy_union(affinities)
