"""PaCMAP: pairwise controlled manifold approximation.

With d = 1 + |y_i - y_j|^2, Adam minimises a sum over three kinds of pair:

    w_NB * d / (10 + d) for near pairs,  w_MN * d / (10000 + d) for mid-near pairs,
    and 1 / (1 + d) for further pairs

The weights change over three phases (`_schedule`). The paper is Wang, Huang, Rudin and Shaposhnik,
"Understanding How Dimension Reduction Tools Work", JMLR 22, 2021.

Departures:
- Further pairs are neighbours in one shuffled ring, so that each point's are contiguous in memory.
- Mid-near pairs are chosen by distance in 16 principal components.
- On large inputs, mid-near and further partners come from a random pool that fits the cache.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from lowdim.maps.adam import Adam
from lowdim.maps.affinities import as_matrix, symmetrize
from lowdim.maps.base import FitContext, NeighborMap
from lowdim.maps.layout import Optimizer
from lowdim.maps.neighborhoods import Neighborhoods, Search
from lowdim.maps.pairs import PACMAP_PAIR, Force, Loss, Pairs, Runs
from lowdim.maps.reference_set import MOST_COMPARED
from lowdim.neighbors.top_k import Effort, Nearest
from lowdim.runtime.checks import check_count, check_number
from lowdim.runtime.errors import InputError
from lowdim.runtime.jit import kernel
from lowdim.runtime.permutations import inverse
from lowdim.runtime.simd import WIDTH, load, total
from lowdim.runtime.threads import parallel_map, spans
from lowdim.runtime.types import Array, Sparse

DEFAULT_NEIGHBORS = 10
EXTRA_CANDIDATES = 50
# The candidates that the search misses are the farthest, which are seldom chosen.
EFFORT = Effort(0.85, MOST_COMPARED)
MID_NEAR_DRAWS = 6
POOL_SIZE = 2**15
# Where each kind of pair stops mattering, as a squared distance on the map.
NEAR, MID_NEAR, FURTHER = 10, 10_000, 1
ADAM_BETAS = 0.9, 0.999
PLACING_STEPS = 50


class PaCMAP(NeighborMap):
    """A map that keeps the overall arrangement as well as the neighbourhoods.

    Each row is drawn to its neighbours and, at first, to rows at a middling distance. It is
    pushed away from random ones.

    Parameters
    ----------
    n_components : int
    n_neighbors : int or None
        None is 10 up to 10,000 rows, and 15 more for each factor of ten beyond. The default
        shrinks to fit a small input.
    MN_ratio, FP_ratio : float
        How many mid-near and further partners a row has for each neighbour.
    metric : str
        euclidean, cosine, correlation, manhattan, hamming, jaccard or precomputed.
    init : "pca", "spectral", "random" or array (n_samples, n_components)
    apply_pca : bool
        Under the Euclidean and cosine metrics, find the neighbours of wide rows in their first
        100 principal components, as the published method does.
    lr : float
        The learning rate.
    num_iters : (int, int, int) or int
        The steps in each of the three phases, or in the last.
    callback : function of (step, coordinates), or None
        Called after every step.

    Attributes
    ----------
    embedding_ : array (n_samples, n_components)

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> PaCMAP().fit_transform(load_iris().data).shape
    (150, 2)
    """

    _start_spread = 0.05
    _components_needed = WIDTH

    def __init__(
        self,
        n_components: int = 2,
        n_neighbors: int | None = DEFAULT_NEIGHBORS,
        *,
        MN_ratio: float = 0.5,
        FP_ratio: float = 2.0,
        metric: str = "euclidean",
        init: Any = "pca",
        apply_pca: bool = True,
        lr: float = 1.0,
        num_iters: tuple[int, int, int] | int = (100, 100, 250),
        callback: Callable[[int, Array], object] | None = None,
        random_state: Any = 0,
        n_jobs: int | None = -1,
        verbose: bool | None = None,
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.MN_ratio = MN_ratio
        self.FP_ratio = FP_ratio
        self.metric = metric
        self.init = init
        self.apply_pca = apply_pca
        self.lr = lr
        self.num_iters = num_iters
        self.callback = callback
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def _searched_columns(self) -> int | None:
        return 100 if self.apply_pca else None

    def _check_settings(self, rows: int) -> None:
        wanted = 0 if self.n_neighbors is None else check_count("n_neighbors", self.n_neighbors)
        if wanted > max(rows - 1, DEFAULT_NEIGHBORS):
            raise InputError(f"n_neighbors is {self.n_neighbors}, but there are only {rows} rows.")
        for name in "MN_ratio", "FP_ratio", "lr":
            check_number(name, getattr(self, name), 0, 1e3)
        self._schedule()

    def _neighbors(self, points: int) -> int:
        wanted = self.n_neighbors or round(DEFAULT_NEIGHBORS + 15 * max(np.log10(points) - 4, 0))
        # A point needs others to be far from, too.
        return max(1, min(wanted, int(points / (1 + self.MN_ratio + self.FP_ratio))))

    def _schedule(self) -> list[tuple[float, float]]:
        """The weights of near and of mid-near pairs at each step."""
        phases: Any = (100, 100, self.num_iters) if np.ndim(self.num_iters) == 0 else self.num_iters
        if len(phases) != 3:
            raise InputError(f"num_iters must be one number or three, not {self.num_iters!r}.")
        first, second, third = (check_count("num_iters", steps, 0) for steps in phases)
        fading = [(2.0, mid) for mid in np.linspace(1000, 3, first, endpoint=False)]
        return fading + [(3.0, 3.0)] * second + [(1.0, 0.0)] * third

    def _search(self, near: Neighborhoods) -> Search:
        near.check_room(count := self._neighbors(near.count))
        return Search(min(count + EXTRA_CANDIDATES, near.count - 1), EFFORT, in_parts=False)

    def _affinities(self, neighbors: Nearest, points: int) -> Sparse:
        return near_pairs(neighbors, self._neighbors(points))

    def _optimizer(self, affinities: Sparse, points: Array, context: FitContext) -> Optimizer:
        count, neighbors = points.shape[1], self._neighbors(points.shape[1])
        # The first phase gathers all points, and from a wide start they would overshoot.
        points -= points.mean(axis=1, keepdims=True)
        points *= self._start_spread / (points[0].std(axis=0).max() or 1)
        near = Pairs(affinities)
        # Partners come from a pool: all points, or a random sample if they overflow the cache.
        shuffled, size = context.rng.permutation(count), min(count, POOL_SIZE)
        pool, is_whole = np.sort(shuffled[:size]), size == count
        # A sampled pool's pairs act only one way, so each point then takes twice as many.
        n_mid_near = round(neighbors * self.MN_ratio) * (1 if is_whole else 2)
        drawn = mid_near_pairs(context.components, pool, n_mid_near, context.rng)
        mid_near = Pairs(symmetrize(drawn) if is_whole else drawn)
        # Further partners are those on either side in a shuffled ring, so each pair acts both ways.
        reach = min(round(neighbors * self.FP_ratio), size // 2)
        further = Runs(inverse(shuffled) % size, 2 * reach + 1, np.ones(count))
        ring = shuffled[np.arange(-reach, size + reach) % size]
        schedule = self._schedule()

        def forces(step: int) -> list[Force]:
            near_weight, mid_weight = schedule[step]
            acting: list[Force] = [
                (near, Loss(PACMAP_PAIR, near_weight, NEAR), points),
                (further, Loss(PACMAP_PAIR, -1, FURTHER), points.take(ring, axis=1)),
                (mid_near, Loss(PACMAP_PAIR, mid_weight, MID_NEAR), points.take(pool, axis=1)),
            ]
            return acting if mid_weight else acting[:2]

        return Adam(points, forces, np.full(len(schedule), self.lr), ADAM_BETAS)

    def _placing_optimizer(
        self, near: Nearest, points: Array, fixed: Array, keys: Array
    ) -> Optimizer:
        nearest = near.first(self._neighbors(fixed.shape[1])).indices
        pairs = Pairs(as_matrix(nearest, np.ones(nearest.shape, np.float32), fixed.shape[1]))
        forces: list[Force] = [(pairs, Loss(PACMAP_PAIR, 1, NEAR), fixed)]
        rates = np.linspace(0.2, 0, PLACING_STEPS, endpoint=False)
        return Adam(points, lambda step: forces, rates, ADAM_BETAS)


def near_pairs(candidates: Nearest, count: int) -> Sparse:
    """Each point's nearest by the scaled distance d^2 / (sigma_i * sigma_j).

    sigma is a point's mean distance to its fourth to sixth neighbours.
    """
    indices, distances = candidates
    present = np.isfinite(distances)
    unit = distances.max(where=present, initial=0) or 1
    sigma = distances[:, 3:6] if distances.shape[1] > 3 else distances
    sigma = np.where(np.isfinite(sigma), sigma / unit, 1).mean(axis=1)
    weights = np.maximum(sigma, 1e-30) ** -0.5

    def choose(span: slice) -> tuple[Array, Array]:
        scaled = distances[span] / unit * weights[indices[span]]
        best = np.argpartition(scaled, count - 1, axis=1)[:, :count]
        chosen = np.take_along_axis(indices[span], best, axis=1)
        return chosen, np.take_along_axis(present[span], best, axis=1)

    parts = parallel_map(choose, spans(len(indices), 4096))
    chosen, real = map(np.concatenate, zip(*parts, strict=True))
    return as_matrix(chosen, real.astype(np.float32), len(indices))


def mid_near_pairs(components: Array, pool: Array, count: int, rng: np.random.Generator) -> Sparse:
    """For each point, `count` times, the second nearest of six others drawn from the pool."""
    components, points = np.ascontiguousarray(components[:, :WIDTH]), len(components)
    others = components[pool]
    chosen, parts = np.empty((points, count), np.int32), spans(points, 4096)

    def choose(task: tuple[slice, np.random.Generator]) -> None:
        span, own_rng = task
        steps = own_rng.integers(1, len(pool), (*chosen[span].shape, MID_NEAR_DRAWS), np.int32)
        _second_nearest(components, others, span.start, steps, chosen[span])

    parallel_map(choose, list(zip(parts, rng.spawn(len(parts)), strict=True)))
    return as_matrix(chosen, np.ones(chosen.shape, np.float32), len(pool))


@kernel
def _second_nearest(
    components: Array, others: Array, first: int, steps: Array, chosen: Array
) -> None:
    for row in range(len(chosen)):
        here, own = load(components, (first + row) * WIDTH), (first + row) % len(others)
        for pair in range(chosen.shape[1]):
            least = next_least = np.float32(np.inf)
            nearest = second = 0
            for draw in range(steps.shape[2]):
                other = own + steps[row, pair, draw]
                other -= len(others) * (other >= len(others))
                gaps = load(others, other * WIDTH) - here
                squared = total(gaps * gaps)
                if squared < next_least:
                    next_least, second = squared, other
                if squared < least:
                    next_least, second, least, nearest = least, nearest, squared, other
            chosen[row, pair] = second
