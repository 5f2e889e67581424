"""The steps that t-SNE, UMAP and PaCMAP share.

1. Find each row's nearest neighbours (`neighborhoods`).
2. Turn their distances into affinities, and symmetrise those (`affinities`).
3. Initialise the embedding (`initialization`).
4. Optimise it by gradient descent (`layout`).

`transform` repeats them for new rows, against a reference set that is held still.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from lowdim.maps.affinities import symmetrize
from lowdim.maps.initialization import STARTS, checked_init, principal_components
from lowdim.maps.layout import Optimizer, descend
from lowdim.maps.neighborhoods import Neighborhoods, Search
from lowdim.maps.points import from_planes, to_planes
from lowdim.maps.reference_set import ReferenceSet
from lowdim.neighbors.duplicates import row_hashes
from lowdim.neighbors.graph import NeighborGraph
from lowdim.neighbors.metrics import METRICS
from lowdim.neighbors.top_k import Nearest
from lowdim.rows.dask import as_rows, blockwise, no_rows
from lowdim.runtime.checks import check_count, check_matrix, generator, is_dask
from lowdim.runtime.errors import InputError, check_choice
from lowdim.runtime.estimator import Reducer, threaded
from lowdim.runtime.state import INPUT_COLUMNS, Lengths, Saved, are_indices_below, declared
from lowdim.runtime.types import Array, Matrix, Sparse

PLACING_NEIGHBORS = 15
# Of a Dask collection, as many rows as hold this many values are mapped, within these bounds.
SAMPLED_VALUES, SAMPLED_ROWS = 2**26, (50_000, 500_000)


@dataclass(frozen=True)
class FitContext:
    """What a method may need beside its affinities."""

    components: Array  # leading principal components
    rng: np.random.Generator


class NeighborMap(Reducer):
    """A subclass gives the affinities and the optimiser. The rest is the same for all."""

    n_components: int
    metric: str
    init: Any
    random_state: Any
    callback: Callable[[int, Array], object] | None

    _components_needed = 0

    saved_state: ClassVar = INPUT_COLUMNS | declared(
        Saved("embedding_", "rows components"),
        "n_iter_",
        reference_set=Saved("_reference_set", part=ReferenceSet),
    )

    def _is_consistent(self, lengths: Lengths) -> bool:
        return are_indices_below(self._reference_set.sources, lengths["rows"])

    @property
    def _start_spread(self) -> float:
        raise NotImplementedError

    @property
    def _widest_start(self) -> float:
        """A caller's `init` shrinks to this spread, or neighbours would never meet."""
        return 5.0

    @property
    def _searched_columns(self) -> int | None:
        return None

    def _check_settings(self, rows: int) -> None:
        raise NotImplementedError

    def _search(self, near: Neighborhoods) -> Search:
        raise NotImplementedError

    def _affinities(self, neighbors: Nearest, points: int) -> Sparse:
        """How strongly each of some points is drawn to its neighbours, as rows of a matrix."""
        raise NotImplementedError

    def _symmetrize(self, affinities: Sparse, near: Neighborhoods, y: Any) -> Sparse:
        return symmetrize(affinities)

    def _optimizer(self, affinities: Sparse, points: Array, context: FitContext) -> Optimizer:
        raise NotImplementedError

    def _record_results(self, optimizer: Any, points: Array) -> None:
        """Record results beside the map. The optimiser is None if all rows are one point."""

    def _placing_optimizer(
        self, near: Nearest, points: Array, fixed: Array, keys: Array
    ) -> Optimizer:
        """The optimiser of new points among fixed ones, seeded by the rows' hashes, `keys`."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None, graph: NeighborGraph | None = None) -> Self:
        """Map the rows of X. A `graph` from `neighbor_graph` saves the search for neighbours.

        Of a Dask collection, a sample is mapped, and `fit_transform` places all rows on that map.
        """
        if is_dask(X):
            is_supervised = getattr(self, "supervised", False)
            if graph is not None or is_supervised or self.metric == "precomputed":
                raise InputError("Labels, a graph or distances need the rows in memory.")
            rows, names = as_rows(X, self), getattr(self, "feature_names_in_", None)
            count = int(np.clip(SAMPLED_VALUES // rows.shape[1], *SAMPLED_ROWS))
            self._fit(rows.sample(count, generator(self.random_state)), None, None, 0)
            if names is not None:
                self.feature_names_in_ = names
            return self
        self._fit(X, y, graph, 0)
        return self

    def fit_keeping_graph(self, X: Any, n_neighbors: int) -> NeighborGraph | None:
        """Fit. Returns each row's nearest neighbours, if the fit found that many true ones."""
        return self._fit(X, None, None, n_neighbors)

    @threaded
    def _fit(self, X: Any, y: Any, graph: NeighborGraph | None, k: int) -> NeighborGraph | None:
        """Returns the graph of each row's `k` nearest neighbours, if the search gives it."""
        X, rng = check_matrix(X, self, min_rows=2), generator(self.random_state)
        columns = check_count("n_components", self.n_components)
        check_choice("metric", self.metric, METRICS)
        self._check_settings(X.shape[0])
        if self.callback is not None and not callable(self.callback):
            raise InputError(f"callback must be a function, not {self.callback!r}.")
        init = checked_init(self.init, X.shape[0], columns)
        near = Neighborhoods(
            X, self.metric, int(rng.integers(2**63)), graph, self._searched_columns
        )
        points, optimizer, graph = to_planes(np.zeros((1, columns))), None, None
        if near.count > 1:
            affinities, graph = near.weighed(self._search(near), self._affinities, k)
            affinities = self._symmetrize(affinities, near, y)
            points, optimizer = self._prepare_layout(affinities, near, init, rng)
            del affinities

        def coordinates() -> Array:
            return from_planes(points, columns)[near.point_of_row].astype(X.dtype)

        def after_step(step: int) -> None:
            if self.callback is not None:
                self.callback(step, coordinates())

        if optimizer is not None:
            descend(optimizer, type(self).__name__, after_step)
            points -= points.mean(axis=1, keepdims=True, dtype=np.float64).astype(np.float32)
        self.n_iter_ = optimizer.steps if optimizer else 0
        self.embedding_ = coordinates()
        self._record_results(optimizer, points)
        del optimizer  # to make room for a copy of the rows
        self._reference_set = near.reference_set()
        return graph

    def _prepare_layout(
        self, affinities: Sparse, near: Neighborhoods, init: str | Array, rng: np.random.Generator
    ) -> tuple[Array, Optimizer]:
        count = max(self.n_components, self._components_needed)
        components = principal_components(*near.compared_rows(), self.metric, count, rng)
        if isinstance(init, str):
            start = STARTS[init](components[:, : self.n_components], affinities, rng)
            start = self._start_spread * start
        else:
            start = init[near.row_of_point] - init.mean(axis=0)
            start /= max(1, start.std(axis=0).max() / self._widest_start)
            # Points on one spot, or on a line, would stay there.
            start += 1e-3 * self._start_spread * rng.standard_normal(start.shape)
        points = to_planes(start)
        return points, self._optimizer(affinities, points, FitContext(components, rng))

    def fit_transform(self, X: Any, y: Any = None, graph: NeighborGraph | None = None) -> Array:
        self.fit(X, y, graph)
        return self.transform(X) if is_dask(X) else self.embedding_.copy()

    @blockwise(no_rows)
    @threaded
    def transform(self, X: Any) -> Array:
        """Place each row on the finished map, regardless of the rows that come with it."""
        X = check_matrix(X, self, fitting=False)
        reference = self._reference_set
        rows, fixed = reference.comparable(X), self.embedding_[reference.sources]
        own = reference.with_hashes(keys := row_hashes(rows, self.metric))
        placed = fixed[own].astype(X.dtype)
        if len(new := np.flatnonzero(own < 0)) and len(fixed) > 1:
            placed[new] = self._placed(
                rows if len(new) == len(own) else rows[new], keys[new], fixed
            )
        return placed

    def _placed(self, rows: Matrix, keys: Array, fixed: Array) -> Array:
        near = self._reference_set.nearest(rows, PLACING_NEIGHBORS)
        placed = fixed[near.indices[:, 0]]
        if len(apart := np.flatnonzero(near.distances[:, 0] > 0)):
            near = Nearest(near.indices[apart], near.distances[apart])
            points = to_planes(_medoids(fixed[near.indices[:, :7]]))
            descend(self._placing_optimizer(near, points, to_planes(fixed), keys[apart]), "Placing")
            placed[apart] = from_planes(points, fixed.shape[1])
        return placed

    @property
    def _n_features_out(self) -> int:
        return self.embedding_.shape[1]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        return tags


def _medoids(candidates: Array) -> Array:
    """The most central of each row's neighbours. Their mean might lie between clusters."""
    spread = np.zeros(candidates.shape[:2])
    for rank in range(candidates.shape[1]):
        spread += np.linalg.norm(candidates - candidates[:, [rank]], axis=2) / (rank + 2)
    return candidates[np.arange(len(candidates)), spread.argmin(axis=1)]
