"""The outline that every neighbour map follows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from lowdim.maps.anchors import Anchors
from lowdim.maps.initial import STARTS, checked_init, principal_components
from lowdim.maps.layout import Motion, descend
from lowdim.maps.neighborhoods import Neighborhoods
from lowdim.maps.points import from_planes, to_planes
from lowdim.neighbors.best import Nearest
from lowdim.neighbors.copies import row_hashes
from lowdim.neighbors.graph import NeighborGraph
from lowdim.neighbors.metrics import METRICS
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
class Scene:
    """What a method may want to know beside its ties, for each point."""

    components: Array  # leading principal components
    rng: np.random.Generator


class NeighborMap(Reducer):
    """A subclass ties rows together and moves their points. The rest is the same for all."""

    n_components: int
    metric: str
    init: Any
    random_state: Any
    callback: Callable[[int, Array], object] | None

    _start_spread: float
    _widest_start = 5.0  # from farther apart, points could not reach each other in time
    _components_needed = 0

    saved_state: ClassVar = INPUT_COLUMNS | declared(
        Saved("embedding_", "rows components"),
        "n_iter_",
        reference_set=Saved("_anchors", part=Anchors),
    )

    def _is_consistent(self, lengths: Lengths) -> bool:
        return are_indices_below(self._anchors.sources, lengths["rows"])

    @property
    def _searched_columns(self) -> int | None:
        return None

    def _check_settings(self, rows: int) -> None:
        raise NotImplementedError

    def _ties(self, near: Neighborhoods, y: Any) -> Sparse:
        """A symmetric matrix of how strongly each two points attract."""
        raise NotImplementedError

    def _motion(self, ties: Sparse, points: Array, scene: Scene) -> Motion:
        raise NotImplementedError

    def _conclude(self, motion: Any, points: Array) -> None:
        """Record results beside the map. There was no motion if all rows are one point."""

    def _placing(self, near: Nearest, points: Array, fixed: Array, keys: Array) -> Motion:
        """The motion of new points among fixed ones. Its randomness comes from the rows' `keys`."""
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
        """Fit, and give each row's true nearest if the fit came by them."""
        return self._fit(X, None, None, n_neighbors)

    @threaded
    def _fit(self, X: Any, y: Any, graph: NeighborGraph | None, kept: int) -> NeighborGraph | None:
        X, rng = check_matrix(X, self, min_rows=2), generator(self.random_state)
        columns = check_count("n_components", self.n_components)
        check_choice("metric", self.metric, METRICS)
        self._check_settings(X.shape[0])
        if self.callback is not None and not callable(self.callback):
            raise InputError(f"callback must be a function, not {self.callback!r}.")
        init = checked_init(self.init, X.shape[0], columns)
        near = Neighborhoods(
            X, self.metric, int(rng.integers(2**63)), graph, self._searched_columns, kept
        )
        points, motion = to_planes(np.zeros((1, columns))), None
        if near.count > 1:
            points, motion = self._set_out(y, near, init, rng)
        point_of_row, self._anchors, graph = near.point_of_row, near.anchors(), near.graph()
        del near  # to make room for the layout

        def coordinates() -> Array:
            return from_planes(points, columns)[point_of_row].astype(X.dtype)

        def after_step(step: int) -> None:
            if self.callback is not None:
                self.callback(step, coordinates())

        if motion is not None:
            descend(motion, type(self).__name__, after_step)
            points -= points.mean(axis=1, keepdims=True, dtype=np.float64).astype(np.float32)
        self.n_iter_ = motion.steps if motion else 0
        self.embedding_ = coordinates()
        self._conclude(motion, points)
        return graph

    def _set_out(
        self, y: Any, near: Neighborhoods, init: str | Array, rng: np.random.Generator
    ) -> tuple[Array, Motion]:
        ties = self._ties(near, y)
        count = max(self.n_components, self._components_needed)
        components = principal_components(*near.compared_rows(), self.metric, count, rng)
        if isinstance(init, str):
            start = self._start_spread * STARTS[init](components[:, : self.n_components], ties, rng)
        else:
            start = init[near.row_of_point] - init.mean(axis=0)
            start /= max(1, start.std(axis=0).max() / self._widest_start)
            # Points on one spot, or on a line, would stay there.
            start += 1e-3 * self._start_spread * rng.standard_normal(start.shape)
        points = to_planes(start)
        return points, self._motion(ties, points, Scene(components, rng))

    def fit_transform(self, X: Any, y: Any = None, graph: NeighborGraph | None = None) -> Array:
        self.fit(X, y, graph)
        return self.transform(X) if is_dask(X) else self.embedding_.copy()

    @blockwise(no_rows)
    @threaded
    def transform(self, X: Any) -> Array:
        """Place each row on the finished map, regardless of the rows that come with it."""
        X = check_matrix(X, self, fitting=False)
        rows, anchors = self._anchors.comparable(X), self.embedding_[self._anchors.sources]
        keys = row_hashes(rows, self.metric)
        own = self._anchors.with_hashes(keys)
        placed = anchors[own].astype(X.dtype)
        if len(new := np.flatnonzero(own < 0)) and len(anchors) > 1:
            rows = rows if len(new) == len(own) else rows[new]
            placed[new] = self._placed(rows, keys[new], anchors)
        return placed

    def _placed(self, rows: Matrix, keys: Array, anchors: Array) -> Array:
        near = self._anchors.nearest(rows, PLACING_NEIGHBORS)
        placed = anchors[near.indices[:, 0]]
        if len(apart := np.flatnonzero(near.distances[:, 0] > 0)):
            near = Nearest(near.indices[apart], near.distances[apart])
            points = to_planes(_most_central(anchors[near.indices[:, :7]]))
            descend(self._placing(near, points, to_planes(anchors), keys[apart]), "Placing")
            placed[apart] = from_planes(points, anchors.shape[1])
        return placed

    @property
    def _n_features_out(self) -> int:
        return self.embedding_.shape[1]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        return tags


def _most_central(candidates: Array) -> Array:
    """Of each row's neighbours, the one amid the rest. Their mean might lie between clusters."""
    spread = np.zeros(candidates.shape[:2])
    for rank in range(candidates.shape[1]):
        spread += np.linalg.norm(candidates - candidates[:, [rank]], axis=2) / (rank + 2)
    return candidates[np.arange(len(candidates)), spread.argmin(axis=1)]
