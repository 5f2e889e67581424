"""The exact distances to a shortlist of rows, and the nearest of those."""

import numpy as np

from lowdim.neighbors.codes import prefetch_row
from lowdim.neighbors.reservoir import Reservoirs
from lowdim.neighbors.top_k import Nearest
from lowdim.runtime.checks import frozen
from lowdim.runtime.jit import kernel
from lowdim.runtime.threads import parallel_map, spans
from lowdim.runtime.types import Array


def reranked(
    points: Array, queries: Array, rows: Array, listed: Array, count: int
) -> tuple[Nearest, Array]:
    """The nearest of the points `listed` for each of `queries[rows]`, and the distances to all.

    An entry of -1 is infinitely far.
    """
    found, exact = Nearest.empty(len(rows), count), np.empty(listed.shape, np.float32)
    queries, points, listed = frozen(queries), frozen(points), frozen(listed, np.int32)

    def rerank(span: slice) -> None:
        _measure(queries, rows[span].astype(np.int64), points, listed[span], exact[span])
        found.put(span, Reservoirs.holding(listed[span], exact[span], count).nearest())

    parallel_map(rerank, spans(len(rows), max(1, 2**15 // listed.shape[1])))
    return found, exact


@kernel
def _measure(queries: Array, rows: Array, points: Array, listed: Array, exact: Array) -> None:
    length = listed.shape[1]
    for query in range(len(listed)):
        own = np.uint64(rows[query])
        for place in range(length):
            prefetch_row(points, max(0, listed[query, min(place + 2, length - 1)]))
            other, squares = np.uint64(max(0, listed[query, place])), np.float32(0)
            for column in range(points.shape[1]):
                difference = queries[own, column] - points[other, column]
                squares += difference * difference
            exact[query, place] = squares if listed[query, place] >= 0 else np.inf
