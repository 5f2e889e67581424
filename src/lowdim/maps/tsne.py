"""t-SNE: t-distributed stochastic neighbour embedding.

It minimises KL(P || Q), where P holds the joint probabilities of the rows and Q those of the points
under a Student t kernel:

    p_ij = (p_j|i + p_i|j) / 2n        q_ij = w_ij / Z,  w_ij = 1 / (1 + |y_i - y_j|^2)
    gradient_i = 4 * sum_j (exaggeration * p_ij - q_ij) * w_ij * (y_i - y_j)

The first term is the attraction (`pairs`), and the second the repulsion (`repulsion`). The paper
is van der Maaten and Hinton, "Visualizing High-Dimensional Data Using t-SNE", JMLR 9, 2008.

Departures:
- P covers only each row's 3 * perplexity nearest neighbours. On large inputs the smallest
  probabilities are pooled.
- Repulsion comes from multilevel summation on a grid (`field`), in place of Barnes-Hut or an FFT.
- Momentum is 0.8, then 0.9 and 0.95, the learning rate follows n / exaggeration, and steps are
  clipped.
- Early exaggeration is followed by a mild one that fades, in which curves untangle. That reaches a
  lower divergence. Either is lowered if it would collapse the map.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from operator import call
from typing import Any, ClassVar

import numpy as np

from lowdim.maps.affinities import conditional_probabilities, symmetrize
from lowdim.maps.base import FitContext, NeighborMap
from lowdim.maps.layout import Optimizer, Task, move_all
from lowdim.maps.neighborhoods import Neighborhoods, Search
from lowdim.maps.pairs import TSNE_ATTRACTION, Loss, Pairs, force_tasks, slice_spans
from lowdim.maps.reference_set import MOST_COMPARED
from lowdim.maps.repulsion import Repulsion
from lowdim.neighbors.top_k import Effort, Nearest
from lowdim.runtime.checks import check_count, check_number
from lowdim.runtime.errors import InputError
from lowdim.runtime.jit import kernel
from lowdim.runtime.simd import WIDTH
from lowdim.runtime.state import declared
from lowdim.runtime.threads import parallel_map
from lowdim.runtime.types import Array, Sparse

DEFAULT_PERPLEXITY = 30.0
MOST_ROWS_BEYOND_2D = 20_000
# Past this many neighbours in all, the smallest probabilities are pooled.
POOLED_FROM = 2**19
LEAST_WEIGHT = 1 / 90
# The neighbours that the search misses are the farthest, whose weights are the smallest.
EFFORT = Effort(0.98, MOST_COMPARED)
START_SPREAD = 1e-4
LONGEST_MOVE = 5.0
COLLAPSED = 0.1  # a map has collapsed if it has shrunk to this share of its initial size
EASING = 0.9  # while it has, each step multiplies the exaggeration by this
EARLY, FADING = 0.17, 0.25  # the shares of the steps in the first two of the three phases
MILD, FADING_MOMENTUM, FADING_RATE = 2.0, 0.9, 1.5
LATE_MOMENTUM, LATE_RATE = 0.95, 2.0
PLACING_PERPLEXITY = 5.0


@dataclass(eq=False, repr=False)
class TSNE(NeighborMap):
    """A map on which each row's nearest neighbours stay near it.

    Parameters
    ----------
    n_components : int
        Columns of the map. More than two are possible for up to 20,000 rows.
    perplexity : float
        About how many neighbours each row is drawn to. The default shrinks to fit a small input.
    early_exaggeration : float
        How much harder neighbours pull in the first steps, while clusters form.
    learning_rate : float or "auto"
        On scikit-learn's scale. "auto" follows the number of rows and the exaggeration.
    max_iter : int
        The number of steps. A sixth of them, and at most 250, have the early exaggeration.
    metric : str
        euclidean, cosine, correlation, manhattan, hamming, jaccard or precomputed.
    init : "pca", "spectral", "random" or array (n_samples, n_components)
    callback : function of (step, coordinates), or None
        Called after every step.

    Attributes
    ----------
    embedding_ : array (n_samples, n_components)
    kl_divergence_ : float
        What t-SNE minimises, at the end.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> TSNE().fit_transform(load_iris().data).shape
    (150, 2)
    """

    n_components: int = 2
    _: KW_ONLY
    perplexity: float = DEFAULT_PERPLEXITY
    early_exaggeration: float = 12.0
    learning_rate: float | str = "auto"
    max_iter: int = 350
    metric: str = "euclidean"
    init: Any = "pca"
    callback: Callable[[int, Array], object] | None = None
    random_state: Any = 0
    n_jobs: int | None = -1
    verbose: bool | None = None

    _start_spread, _widest_start = START_SPREAD, 20.0

    saved_state: ClassVar = NeighborMap.saved_state | declared("kl_divergence_", "_mean_potential")

    def _check_settings(self, rows: int) -> None:
        check_count("max_iter", self.max_iter)
        check_number("early_exaggeration", self.early_exaggeration, 1, 1e4)
        if self.learning_rate != "auto":
            check_number("learning_rate", self.learning_rate, 0, 1e12)
        perplexity = check_number("perplexity", self.perplexity, 1)
        if perplexity >= rows and perplexity != DEFAULT_PERPLEXITY:
            raise InputError(f"perplexity ({perplexity:g}) must be less than the {rows} rows.")
        if self.n_components > 2 and rows > MOST_ROWS_BEYOND_2D:
            raise InputError(
                f"t-SNE with more than 2 components takes at most {MOST_ROWS_BEYOND_2D:,} rows, "
                f"not {rows:,}. Use 2 components, or a sample."
            )

    def _perplexity(self, points: int) -> float:
        if self.perplexity != DEFAULT_PERPLEXITY:
            return self.perplexity
        return min(self.perplexity, max((points - 1) / 3, 1.5))

    def _search(self, near: Neighborhoods) -> Search:
        return Search(min(near.count - 1, int(3 * self._perplexity(near.count))), EFFORT)

    def _affinities(self, neighbors: Nearest, points: int) -> Sparse:
        least_weight = LEAST_WEIGHT if neighbors.indices.shape[1] * points > POOLED_FROM else 0
        return conditional_probabilities(neighbors, self._perplexity(points), least_weight, points)

    def _symmetrize(self, affinities: Sparse, near: Neighborhoods, y: Any) -> Sparse:
        """The joint probabilities P, scaled so that an average row sums to one."""
        joint = symmetrize(affinities)
        joint.data *= near.count / (joint.data.sum(dtype=np.float64) or 1)
        return joint

    def _optimizer(self, affinities: Sparse, points: Array, context: FitContext) -> Optimizer:
        phases = self._phases()
        if self.learning_rate != "auto":
            rate = 4 * float(self.learning_rate) / points.shape[1]
            phases = [replace(phase, rate=rate) for phase in phases]
        return MomentumDescent(points, Pairs(affinities), phases)

    def _phases(self) -> list["Phase"]:
        """Early exaggeration, a mild one that fades, and none. Each step has an entry."""
        early = min(250, round(EARLY * self.max_iter))
        fading = np.geomspace(min(MILD, self.early_exaggeration), 1, round(FADING * self.max_iter))
        return [
            *[Phase(self.early_exaggeration, 0.8, None)] * early,
            *(Phase(factor, FADING_MOMENTUM, FADING_RATE / factor) for factor in fading),
            *[Phase(1.0, LATE_MOMENTUM, LATE_RATE)] * (self.max_iter - early - len(fading)),
        ]

    def _record_results(self, optimizer: Any, points: Array) -> None:
        self.kl_divergence_, self._mean_potential = 0.0, 1.0
        if optimizer is not None:
            parallel_map(call, optimizer.repulsion.tasks())
            optimizer.repulsion.finish()
            self._mean_potential = optimizer.repulsion.mean_potential()
            self.kl_divergence_ = kl_divergence(optimizer.pairs, points, self._mean_potential)

    def _placing_optimizer(
        self, near: Nearest, points: Array, fixed: Array, keys: Array
    ) -> Optimizer:
        perplexity = min(PLACING_PERPLEXITY, self.perplexity)
        pairs = Pairs(conditional_probabilities(near, perplexity, 0, fixed.shape[1]))
        phases = [Phase(1.0, 0.5, rate) for rate in np.linspace(0.3, 0.03, 60)]
        return MomentumDescent(points, pairs, phases, fixed, self._mean_potential)


@dataclass(frozen=True)
class Phase:
    exaggeration: float
    momentum: float
    rate: float | None  # None for 1 / exaggeration, which may yet be lowered


class MomentumDescent:
    """Gradient descent with momentum, and an adaptive gain for each coordinate."""

    def __init__(
        self,
        points: Array,
        pairs: Pairs,
        phases: list[Phase],
        fixed: Array | None = None,
        fixed_potential: float | None = None,
    ) -> None:
        """The points push and pull each other or, if there are `fixed` ones, feel only those."""
        self.steps, self.pairs, self.repulsion = len(phases), pairs, Repulsion(points, fixed)
        self.pull = np.zeros_like(points)
        sources = points if fixed is None else fixed
        self._attraction = force_tasks([(pairs, Loss(TSNE_ATTRACTION), sources)], points, self.pull)
        self._phases, self._fixed_potential = phases, fixed_potential
        self._watched = points[:, :: 1 + points.shape[1] // 256]
        # A caller's own start may be wide, and should shrink.
        self._first_extent = np.minimum(self._extent(), 2 * START_SPREAD)
        self._most_exaggeration = np.inf
        velocities, gains = np.zeros_like(points), np.ones_like(points)
        self._arrays = points, self.pull, self.repulsion.push, velocities, gains

    def measure(self, step: int) -> list[Task]:
        return self.repulsion.tasks() + self._attraction  # the longest task first

    def move(self, step: int) -> None:
        phase = self._phases[step]
        self.repulsion.finish()
        potential = self._fixed_potential or self.repulsion.mean_potential()
        exaggeration = self._safe_exaggeration(phase.exaggeration)
        rate = 1 / exaggeration if phase.rate is None else phase.rate
        factors = exaggeration, 1 / potential, phase.momentum, rate
        move_all(_move, factors, *self._arrays)

    def _extent(self) -> Array:
        """The interquartile range along each axis, since a few clusters may escape a collapse."""
        ordered = np.sort(self._watched, axis=1)
        quarter = ordered.shape[1] // 4
        return ordered[:, -1 - quarter] - ordered[:, quarter]

    def _safe_exaggeration(self, exaggeration: float) -> float:
        """Where rows form no clear clusters, exaggeration collapses the map to a point.

        That would wipe out the initialisation, so it is lowered while any axis has shrunk far.
        """
        exaggeration = min(exaggeration, self._most_exaggeration)
        if exaggeration > 1 and (self._extent() < COLLAPSED * self._first_extent).any():
            self._most_exaggeration = max(1.0, EASING * exaggeration)
        return exaggeration


@kernel
def _move(
    factors: Array, points: Array, pull: Array, push: Array, velocities: Array, gains: Array
) -> None:
    pulling, pushing, momentum, rate = factors[0], factors[1], factors[2], factors[3]
    rise, decay, least = np.float32(0.2), np.float32(0.8), np.float32(0.01)
    longest = np.float32(LONGEST_MOVE)
    for at in range(len(points)):
        gradient = pulling * pull[at] - pushing * push[at]
        gain = gains[at] + rise if gradient * velocities[at] <= 0 else gains[at] * decay + least
        velocity = min(max(momentum * velocities[at] - rate * gain * gradient, -longest), longest)
        gains[at], velocities[at] = gain, velocity
        points[at] += velocity
        pull[at] = 0


def kl_divergence(pairs: Pairs, points: Array, mean_potential: float) -> float:
    """The Kullback-Leibler divergence KL(P || Q)."""

    def part(span: slice) -> float:
        starts = pairs.starts[span.start : span.stop + 1]
        entries, rows = slice(starts[0], starts[-1]), pairs.rows.reshape(-1, WIDTH)[span]
        offsets = points.take(rows.repeat(np.diff(starts) // WIDTH, axis=0).ravel(), axis=1)
        offsets -= points.take(pairs.others[entries], axis=1)
        squares = np.square(offsets, out=offsets).sum(axis=0)
        weights, spread = pairs.weights[entries], 1 + squares[:, 0] + squares[:, 1]
        ratios = np.maximum(weights * spread * mean_potential, 1e-30)
        return float(np.sum(weights * np.log(ratios), dtype=np.float64))

    return sum(parallel_map(part, slice_spans([pairs]))) / points.shape[1]
