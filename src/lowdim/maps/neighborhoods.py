"""The distinct rows that a map is made of, and the neighbours of each."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp

from lowdim.linear.projection import project
from lowdim.linear.svd import leading_axes
from lowdim.neighbors.best import Effort, Nearest
from lowdim.neighbors.copies import distinct_rows
from lowdim.neighbors.graph import Index, NeighborGraph, build_index, nearest_others
from lowdim.neighbors.precomputed import check_distances
from lowdim.rows.blocks import MemoryRows, unit_rows
from lowdim.runtime.errors import InputError
from lowdim.runtime.progress import progress
from lowdim.runtime.threads import spans
from lowdim.runtime.types import Array, Matrix, Sparse

# Neighbours are turned into weights a part at a time, so that the whole graph is never held.
NEIGHBORS_AT_ONCE = 2**23
RECALL = 0.99
SAMPLED_ROWS = 4096
# True neighbours that are harder to find than this are hardly nearer than the rows that are found,
# and no flat map could show the difference. The cap keeps the time linear on such data.
MOST_COMPARED = 12_000


@dataclass(frozen=True, eq=False)
class Anchors:
    """The rows behind a finished map, which new rows are placed among."""

    rows: Matrix  # distinct; for precomputed distances, only their count matters
    sources: Array  # the input row that each came from
    metric: str
    seed: int

    def __post_init__(self) -> None:
        # These may come from a file, and kernels trust that they agree.
        if self.sources.shape != self.rows.shape[:1] or self.rows.dtype.kind != "f":
            raise ValueError("Each anchor needs one row of floats and one source.")

    @cached_property
    def index(self) -> Index:
        return build_index(self.rows, self.metric, np.random.default_rng(self.seed))

    def nearest(self, X: Matrix, count: int) -> Nearest:
        if self.rows.dtype == np.float32 and X.dtype != np.float32 and abs(X).max() < 1e38:
            X = X.astype(np.float32)  # so that a training row is recognised
        queries = X[:, self.sources] if self.metric == "precomputed" else X
        return self.index.search(
            queries, min(count, len(self.sources)), Effort(RECALL, MOST_COMPARED)
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "index"}


class Neighborhoods:
    """Copies of a row share one point, and points are numbered so that neighbours are close."""

    def __init__(
        self,
        X: Matrix,
        metric: str,
        seed: int,
        graph: NeighborGraph | None,
        searched_columns: int | None = None,
    ) -> None:
        """Rows wider than `searched_columns` are compared in that many principal components."""
        if metric == "precomputed":
            check_distances(X)
        self._X, self._metric, self._seed = X, metric, seed
        self._firsts, kinds = distinct_rows(X, metric)
        self.count = len(self._firsts)
        self._graph = None if graph is None else _checked(graph, X.shape[0])
        self._widest = np.inf if self._graph is None else self._graph.indices.shape[1]
        if self._graph is not None and self._graph.metric and self._is_crowded(self._graph, kinds):
            metric, self._graph = self._graph.metric, None  # search the distinct rows in its place
        graph = self._graph
        if graph is None:
            self._index = _index_of(
                self._distinct(), metric, searched_columns, np.random.default_rng(seed)
            )
            self._kinds = self._index.order
        else:
            order = np.arange(X.shape[0]) if graph.order is None else graph.order
            self._kinds = kinds[order[self._firsts[kinds[order]] == order]]
        self._point_of_kind = np.argsort(self._kinds).astype(np.int32)
        self.row_of_point = self._firsts[self._kinds]
        self.point_of_row = self._point_of_kind[kinds]

    def _is_crowded(self, graph: NeighborGraph, kinds: Array) -> bool:
        """Whether copies take up much of some row's nearest neighbours."""
        if self.count == len(kinds):
            return False
        nearest = np.column_stack([self._firsts, graph.indices[self._firsts, :15]])
        return bool(_repeats(kinds[nearest]).sum(axis=1).max() > 2)

    def _distinct(self) -> Matrix:
        if self.count == self._X.shape[0]:
            return self._X
        rows = self._X[self._firsts]
        return rows[:, self._firsts] if self._metric == "precomputed" else rows

    def anchors(self) -> Anchors:
        if self._metric == "precomputed":
            rows = sp.csr_array((self.count, self.count), dtype=self._X.dtype)
        else:
            rows = self._X[self._firsts]  # a copy, which the caller cannot change later
        return Anchors(rows, self._firsts, self._metric, self._seed)

    def weigh(
        self, count: int, weights: Callable[[Nearest], Sparse], recall: float = RECALL
    ) -> Sparse:
        """The matrix of `weights` between each point and its `count` nearest."""
        return sp.vstack(self._in_parts(count, recall, weights), format="csr")

    def nearest(self, count: int, recall: float = RECALL) -> Nearest:
        parts = self._in_parts(count, recall, lambda found: found)
        return Nearest(*map(np.concatenate, zip(*parts, strict=True)))

    def _in_parts(self, count: int, recall: float, use: Callable[[Nearest], Any]) -> list[Any]:
        """There is one search in a fit: the index goes afterwards, to make room for the layout."""
        parts, results = spans(self.count, max(1, NEIGHBORS_AT_ONCE // count)), []
        with (
            progress("Neighbours", len(parts))
            if len(parts) > 1
            else nullcontext(lambda: None) as advance
        ):
            for part in parts:
                results.append(use(self._nearest(part, count, recall)))
                advance()
        vars(self).pop("_index", None)
        return results

    def _nearest(self, points: slice, count: int, recall: float) -> Nearest:
        if self._widest < count:
            raise InputError(
                f"The graph has {self._widest} neighbours a row, and these settings need {count}. "
                f"Call neighbor_graph with n_neighbors={count} or more."
            )
        if self._graph is None:
            effort = Effort(recall, MOST_COMPARED)
            found = nearest_others(self._index, self._kinds[points], count, effort)
            return Nearest(self._point_of_kind[found.indices], found.distances)
        rows = self.row_of_point[points]
        neighbors = self._graph.indices[rows, :count]
        indices = self.point_of_row[neighbors]
        distances = self._graph.distances[rows, :count].astype(np.float64)
        if self.count < len(self.point_of_row):
            distances[_repeats(np.column_stack([self.point_of_row[rows], indices]))[:, 1:]] = np.inf
        return Nearest(indices, distances)


def _index_of(rows: Matrix, metric: str, columns: int | None, rng: np.random.Generator) -> Index:
    if columns is None or min(rows.shape) <= columns or metric not in ("euclidean", "cosine"):
        return build_index(rows, metric, rng)
    rows = unit_rows(rows) if metric == "cosine" else rows
    sample = rows if sp.issparse(rows) else MemoryRows(rows).sample(SAMPLED_ROWS, rng)
    found = leading_axes(MemoryRows(sample), columns, rng, center=metric != "cosine", rough=True)
    return build_index(
        project(rows, found.axes, None if metric == "cosine" else found.mean), metric, rng
    )


def _repeats(values: Array) -> Array:
    """Which entries equal an earlier one in their row."""
    order = np.argsort(values, axis=1, kind="stable")
    repeated = np.zeros(values.shape, bool)
    equal = np.diff(np.take_along_axis(values, order, axis=1), axis=1) == 0
    np.put_along_axis(repeated, order[:, 1:], equal, axis=1)
    return repeated


def _checked(graph: Any, rows: int) -> NeighborGraph:
    if not isinstance(graph, NeighborGraph):
        raise InputError(f"graph must come from neighbor_graph, not be a {type(graph).__name__}.")
    indices, distances = np.asarray(graph.indices), np.asarray(graph.distances)
    if indices.ndim != 2 or len(indices) != rows or distances.shape != indices.shape:
        raise InputError(f"The graph is of {len(indices):,} rows, but the data has {rows:,}.")
    named = (
        indices.dtype.kind in "iu" and indices.size and 0 <= indices.min() <= indices.max() < rows
    )
    if not named or not (distances >= 0).all():
        raise InputError("The graph names rows that the data lacks, or has negative distances.")
    ordered = graph.order is not None and np.array_equal(np.sort(graph.order), np.arange(rows))
    return NeighborGraph(indices, distances, graph.order if ordered else None, graph.metric)
