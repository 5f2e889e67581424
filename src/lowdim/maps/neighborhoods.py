"""The first step of a map: its distinct rows, and the k nearest neighbours (kNN) of each."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from lowdim.linear.projection import project
from lowdim.linear.svd import leading_axes
from lowdim.maps.reference_set import ReferenceSet
from lowdim.neighbors.duplicates import distinct_rows, with_copies
from lowdim.neighbors.graph import NeighborGraph, build_index, nearest_others
from lowdim.neighbors.precomputed import check_distances
from lowdim.neighbors.top_k import Effort, Nearest, without_own
from lowdim.rows.blocks import MemoryRows, stacked
from lowdim.rows.lengths import unit_rows
from lowdim.runtime.errors import InputError
from lowdim.runtime.memory import check_fits
from lowdim.runtime.permutations import inverse
from lowdim.runtime.progress import progress
from lowdim.runtime.state import are_indices_below
from lowdim.runtime.threads import spans
from lowdim.runtime.types import Array, Matrix, Sparse

# Neighbours are turned into weights a part at a time, so that the whole graph is never held.
NEIGHBORS_AT_ONCE = 2**23
BYTES_PER_NEIGHBOR = 36  # at the peak, while the graph is made symmetric
SAMPLED_ROWS = 4096


class Search(NamedTuple):
    """The neighbours that a method needs."""

    n_neighbors: int
    effort: Effort
    in_parts: bool = True  # whether some rows' weights can be found without the other rows'


class Neighborhoods:
    """Duplicate rows share one point, and points are numbered so that neighbours are close."""

    def __init__(
        self, X: Matrix, metric: str, seed: int, graph: NeighborGraph | None, columns: int | None
    ) -> None:
        """Rows wider than `columns` are compared in that many principal components."""
        if metric == "precomputed":
            check_distances(X)
        self._X, self._metric, self._seed = X, metric, seed
        self._firsts, distinct_of_row = distinct_rows(X, metric)
        self.count = len(self._firsts)
        graph = None if graph is None else _checked(graph, X.shape[0])
        self._widest = np.inf if graph is None else graph.indices.shape[1]
        self._source: _Searched | _Given
        if graph is not None and not (
            graph.metric and _is_crowded(graph, self._firsts, distinct_of_row)
        ):
            self._source = _Given(graph, self._firsts, distinct_of_row)
        else:
            metric, rng = (graph and graph.metric) or metric, np.random.default_rng(seed)
            self._source = _Searched(_reduced(self._distinct(), metric, columns, rng), metric, rng)
        self.row_of_point = self._firsts[self._source.distinct_of_point]
        self.point_of_row = self._source.point_of_distinct[distinct_of_row]

    def _distinct(self) -> Matrix:
        if self.count == self._X.shape[0]:
            return self._X
        rows = self._X[self._firsts]
        return rows[:, self._firsts] if self._metric == "precomputed" else rows

    def compared_rows(self) -> tuple[Matrix, Array]:
        """The rows as the search saw them, and which of them stands for each point."""
        if isinstance(self._source, _Searched):
            return self._source.rows, self._source.distinct_of_point
        return self._X, self.row_of_point

    def reference_set(self) -> ReferenceSet:
        if self._metric == "precomputed":
            rows = sp.csr_array((self.count, self.count), dtype=self._X.dtype)
        else:
            rows = self._X[self._firsts]  # a copy, which the caller cannot change later
        return ReferenceSet(rows, self._firsts, self._metric, self._seed)

    def check_room(self, count: int) -> None:
        """Refuse, before the search, a graph of `count` neighbours that cannot be held whole."""
        what = f"A graph of {count:,} neighbours for each of {self.count:,} rows"
        check_fits(BYTES_PER_NEIGHBOR * count * self.count, what, "Ask for fewer neighbours.")

    def weighed(
        self, search: Search, weigh: Callable[[Nearest, int], Sparse], n_neighbors: int
    ) -> tuple[Sparse, NeighborGraph | None]:
        """Returns the weights from each point to its neighbours, and the rows' kNN graph.

        The graph has `n_neighbors` a row. It is None unless the search came by that many true ones.
        """
        count, effort, in_parts = search
        if self._widest < count:
            raise InputError(
                f"The graph has {self._widest} neighbours a row, and these settings need {count}. "
                f"Call neighbor_graph with n_neighbors={count} or more."
            )
        parts = spans(self.count, max(1, NEIGHBORS_AT_ONCE // count) if in_parts else self.count)
        weights, nearest = [], []
        # The search has a bar of its own, which serves if there is one part.
        bar: Any = progress("Neighbours", len(parts)) if parts[1:] else nullcontext(lambda: None)
        with bar as advance:
            for part in parts:
                found = self._source.nearest(part, count, effort)
                nearest.append([x.copy() for x in found.first(n_neighbors)])
                weights.append(weigh(found, self.count))
                advance()
        if isinstance(self._source, _Searched):
            del self._source.index  # a fit makes one search, and what follows needs the room
        are_true = 0 < n_neighbors <= count and self.compared_rows()[0].shape[1] == self._X.shape[1]
        if not are_true:
            return stacked(weights), None
        return stacked(weights), self._among_rows(*map(np.concatenate, zip(*nearest, strict=True)))

    def _among_rows(self, points: Array, distances: Array) -> NeighborGraph:
        """The graph of rows, from that of points. Duplicates are each other's neighbours."""
        rows = self.point_of_row
        if self.count == len(rows):
            return NeighborGraph(self.row_of_point[points][rows].astype(np.int32), distances[rows])
        points = np.column_stack([np.arange(self.count), points])
        found, distances = with_copies(Nearest(points, np.pad(distances, [(0, 0), (1, 0)])), rows)
        nearest = Nearest(found[rows], distances[rows])
        return NeighborGraph(*without_own(nearest, np.arange(len(rows))))


class _Searched:
    """Neighbours from a search among the distinct rows."""

    def __init__(self, rows: Matrix, metric: str, rng: np.random.Generator) -> None:
        self.rows, self.index = rows, build_index(rows, metric, rng)
        self.distinct_of_point = self.index.order
        self.point_of_distinct = inverse(self.distinct_of_point)

    def nearest(self, points: slice, count: int, effort: Effort) -> Nearest:
        found = nearest_others(self.index, self.distinct_of_point[points], count, effort)
        return Nearest(self.point_of_distinct[found.indices], found.distances)


class _Given:
    """Neighbours from the caller's graph, in which duplicates are rows of their own."""

    def __init__(self, graph: NeighborGraph, firsts: Array, distinct_of_row: Array) -> None:
        self._graph, self._firsts = graph, firsts
        order = np.arange(len(distinct_of_row)) if graph.order is None else graph.order
        self.distinct_of_point = distinct_of_row[order[firsts[distinct_of_row[order]] == order]]
        self.point_of_distinct = inverse(self.distinct_of_point)
        self._point_of_row = self.point_of_distinct[distinct_of_row]

    def nearest(self, points: slice, count: int, effort: Effort) -> Nearest:
        rows = self._firsts[self.distinct_of_point[points]]
        indices = self._point_of_row[self._graph.indices[rows, :count]]
        distances = self._graph.distances[rows, :count].astype(np.float64)
        if len(self._firsts) < len(self._point_of_row):
            met = np.column_stack([self._point_of_row[rows], indices])
            distances[_repeats(met)[:, 1:]] = np.inf
        return Nearest(indices, distances)


def _is_crowded(graph: NeighborGraph, firsts: Array, distinct_of_row: Array) -> bool:
    """Whether duplicates fill so much of some row's nearest that a new search is better."""
    if len(firsts) == len(distinct_of_row):
        return False
    nearest = np.column_stack([firsts, graph.indices[firsts, :15]])
    return bool(_repeats(distinct_of_row[nearest]).sum(axis=1).max() > 2)


def _reduced(rows: Matrix, metric: str, columns: int | None, rng: np.random.Generator) -> Matrix:
    if columns is None or min(rows.shape) <= columns or metric not in ("euclidean", "cosine"):
        return rows
    rows = unit_rows(rows) if metric == "cosine" else rows
    sample = rows if sp.issparse(rows) else MemoryRows(rows).sample(SAMPLED_ROWS, rng)
    found = leading_axes(MemoryRows(sample), columns, rng, center=metric != "cosine", rough=True)
    return project(rows, found.axes, None if metric == "cosine" else found.mean)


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
    if not (indices.size and are_indices_below(indices, rows) and (distances >= 0).all()):
        raise InputError("The graph names rows that the data lacks, or has negative distances.")
    ordered = graph.order is not None and np.array_equal(np.sort(graph.order), np.arange(rows))
    return NeighborGraph(indices, distances, graph.order if ordered else None, graph.metric)
