"""Exact search among sparse rows, through the rows that share a column with the query.

A sum of gaps is each row's sum against zero, corrected in the columns where both have a value.
"""

import numpy as np
import scipy.sparse as sp

from lowdim.neighbors.best import Effort, Nearest, keep_nearest
from lowdim.neighbors.metrics import (
    ABSOLUTE,
    ANGULAR,
    FARTHEST_QUERY,
    GAPS,
    SQUARED,
    as_distances,
    power_for,
)
from lowdim.rows.blocks import unit_rows
from lowdim.runtime.jit import inline, kernel
from lowdim.runtime.lanes import WIDTH
from lowdim.runtime.progress import progress
from lowdim.runtime.threads import parallel_map, spans
from lowdim.runtime.types import Array, Matrix, Sparse


class SparseIndex:
    def __init__(self, X: Matrix, metric: str) -> None:
        self._X, self._metric = X, metric
        self._power = 0
        if metric not in (*ANGULAR, "jaccard") and X.nnz:
            self._power = power_for(
                float(np.abs(X.data).max()), float(np.median(np.abs(X.data[:: 1 + X.nnz // 999])))
            )
        self._rows, self._sizes, self._means = self._prepare(X)
        self._columns = _parts(self._rows.T.tocsr())
        self.order = np.arange(X.shape[0], dtype=np.int32)

    def _prepare(self, X: Matrix) -> tuple[Sparse, Array, Array]:
        """The rows, each one's sum of gaps against zero, and the length of its mean."""
        rows = sp.csr_array(X != 0 if self._metric == "jaccard" else X, dtype=np.float64, copy=True)
        rows.eliminate_zeros()
        means = np.zeros(rows.shape[0])
        if self._metric in ANGULAR:
            rows = unit_rows(rows)
            if self._metric == "correlation":
                means = rows.sum(axis=1) / np.sqrt(rows.shape[1])
                spread = np.sqrt(np.maximum(1 - means**2, 0))
                factors = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-7)
                rows, means = (sp.diags_array(factors) @ rows).tocsr(), means * factors
                rows.eliminate_zeros()
            # Rows with no direction get one of their own, at right angles to all others.
            blank = sp.csr_array(np.diff(rows.indptr)[:, None] == 0, dtype=np.float64)
            rows = sp.hstack([rows, blank], format="csr")
        rows.data = np.ldexp(rows.data, self._power).clip(-FARTHEST_QUERY, FARTHEST_QUERY)
        return rows, _sizes(GAPS[self._metric], *_parts(rows)), means

    def search(self, queries: Matrix, count: int, effort: Effort) -> Nearest:
        return self._search(*self._prepare(queries), count)

    def around(self, rows: Array, count: int, effort: Effort) -> Nearest:
        return self._search(self._rows[rows], self._sizes[rows], self._means[rows], count)

    def _search(self, rows: Sparse, sizes: Array, means: Array, count: int) -> Nearest:
        starts, columns, values = _parts(rows)
        best = Nearest.empty(rows.shape[0], count)
        tasks = spans(rows.shape[0], int(np.clip(2**25 // len(self.order), 4, 256)))

        def search_some(span: slice) -> None:
            _scan(
                (starts[span.start :], columns, values), sizes[span], means[span],
                self._columns, self._sizes, self._means, self.order,
                GAPS[self._metric], self._metric == "jaccard",
                best.indices[span], best.distances[span], count,
            )  # fmt: skip
            advance()

        with progress("Neighbours", len(tasks)) as advance:
            parallel_map(search_some, tasks)
        indices, sums = best.first(count)
        return Nearest(indices, as_distances(sums, self._metric, self._power, self._X))


def _parts(rows: Sparse) -> tuple[Array, Array, Array]:
    return rows.indptr.astype(np.int64), rows.indices.astype(np.uint32), rows.data


@inline
def _gap(kind: int, difference: float) -> float:
    if kind == SQUARED:
        return difference * difference
    return abs(difference) if kind == ABSOLUTE else 1.0 * (difference != 0)


@kernel
def _sizes(gap: int, starts: Array, columns: Array, values: Array) -> Array:
    sizes = np.zeros(len(starts) - 1)
    for row in range(len(sizes)):
        for entry in range(starts[row], starts[row + 1]):
            sizes[row] += _gap(gap, values[entry])
    return sizes


@kernel
def _scan(
    queries: tuple[Array, Array, Array],
    query_sizes: Array,
    query_means: Array,
    by_column: tuple[Array, Array, Array],
    sizes: Array,
    means: Array,
    labels: Array,
    gap: int,
    share_of_union: bool,
    indices: Array,
    distances: Array,
    count: int,
) -> None:
    query_starts, query_columns, query_values = queries
    starts, rows, values = by_column
    shared = np.zeros(len(sizes))
    offered = np.full(-(-len(sizes) // WIDTH) * WIDTH, np.inf, np.float32)
    for query in range(len(indices)):
        for entry in range(query_starts[query], query_starts[query + 1]):
            column, mine = query_columns[entry], query_values[entry]
            for at in range(np.uint64(starts[column]), np.uint64(starts[column + 1])):
                theirs = values[at]
                if gap == SQUARED:
                    shared[rows[at]] += 2 * mine * theirs
                else:
                    apart = _gap(gap, mine) + _gap(gap, theirs)
                    shared[rows[at]] += apart - _gap(gap, mine - theirs)
        size, mean = query_sizes[query], query_means[query]
        for row in range(len(sizes)):
            both = size + sizes[row]
            gaps = both - shared[row] - (mean - means[row]) ** 2
            gaps = gaps if gaps > 1e-14 * both else 0.0  # what is left of equal rows is rounding
            offered[row] = 2 * gaps / max(both + gaps, 1.0) if share_of_union else gaps
            shared[row] = 0
        keep_nearest(offered, 0, len(offered), labels, 0, indices, distances, query, count)
