"""The outline that every neighbour map follows."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from lowdim.maps.initial import given_start, principal_start
from lowdim.maps.layout import Motion, descend
from lowdim.maps.neighborhoods import Neighborhoods
from lowdim.maps.points import from_planes, to_planes
from lowdim.neighbors.best import Nearest
from lowdim.neighbors.graph import NeighborGraph
from lowdim.neighbors.metrics import METRICS
from lowdim.runtime.checks import check_count, check_matrix, generator
from lowdim.runtime.errors import check_choice
from lowdim.runtime.estimator import Reducer, threaded
from lowdim.runtime.types import Array

PLACING_NEIGHBORS = 15


class NeighborMap(Reducer):
    """A subclass says how its points move; fitting and placing new rows are the same for all."""

    n_components: int
    metric: str
    init: Any
    random_state: Any
    callback: Callable[[int, Array], object] | None

    _start_spread: float

    def _check_settings(self, rows: int) -> None:
        raise NotImplementedError

    def _lay_out(self, near: Neighborhoods, points: Array, run: Callable[[Motion], None]) -> None:
        """Move `points` to their places, by giving `run` a motion."""
        raise NotImplementedError

    def _placing(self, near: Nearest, points: Array, fixed: Array) -> Motion:
        """The motion of new points among fixed ones, in which no new point affects another."""
        raise NotImplementedError

    @threaded
    def fit(self, X: Any, y: Any = None, graph: NeighborGraph | None = None) -> Self:
        """Map the rows of X. A `graph` from `neighbor_graph` saves the search for neighbours."""
        X, rng = check_matrix(X, self, min_rows=2), generator(self.random_state)
        columns = check_count("n_components", self.n_components)
        check_choice("metric", self.metric, METRICS)
        self._check_settings(X.shape[0])
        start = given_start(self.init, X.shape[0], columns)
        near = Neighborhoods(X, self.metric, int(rng.integers(2**63)), graph)

        if start is None and self.init == "pca":
            start = self._start_spread * principal_start(X, self.metric, columns, rng)
        elif start is None:
            start = self._start_spread * rng.standard_normal((X.shape[0], columns))
        points = to_planes(start[near.row_of_point] if near.count > 1 else np.zeros((1, columns)))

        def coordinates() -> Array:
            return from_planes(points, columns)[near.point_of_row].astype(X.dtype)

        def after_step(step: int) -> None:
            if self.callback is not None:
                self.callback(step, coordinates())

        self._lay_out(near, points, lambda motion: descend(motion, type(self).__name__, after_step))
        self.embedding_ = coordinates()
        self._anchors = near.anchors()
        return self

    def fit_transform(self, X: Any, y: Any = None, graph: NeighborGraph | None = None) -> Array:
        return self.fit(X, y, graph).embedding_

    @threaded
    def transform(self, X: Any) -> Array:
        """Place each row on the finished map, regardless of the rows that come with it."""
        X = check_matrix(X, self, fitting=False)
        anchors = self.embedding_[self._anchors.sources]
        near = self._anchors.nearest(X, PLACING_NEIGHBORS)
        placed = anchors[near.indices[:, 0]].astype(X.dtype)
        new = np.flatnonzero(near.distances[:, 0] > 0)
        if len(new) and len(anchors) > 1:
            near = Nearest(near.indices[new], near.distances[new])
            points = to_planes(_most_central(anchors[near.indices[:, :7]]))
            descend(self._placing(near, points, to_planes(anchors)), "Placing")
            placed[new] = from_planes(points, anchors.shape[1])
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
