"""The exact distances to a shortlist of rows, and the nearest of those."""

import numpy as np

from lowdim.neighbors.codes import prefetch_row
from lowdim.neighbors.top_k import Nearest, keep_nearest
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
    best, exact = Nearest.empty(len(rows), count), Nearest.empty(*listed.shape).distances
    given = frozen(queries), rows.astype(np.int64), frozen(points), frozen(listed, np.int32)
    parallel_map(
        lambda span: _rank(span.start, span.stop, *given, exact, *best, count),
        spans(len(rows), max(1, 2**15 // exact.shape[1])),
    )
    return best.first(count), exact[:, : listed.shape[1]]


@kernel
def _rank(
    first: int,
    last: int,
    queries: Array,
    rows: Array,
    points: Array,
    listed: Array,
    exact: Array,
    indices: Array,
    distances: Array,
    count: int,
) -> None:
    length, room = listed.shape[1], exact.shape[1]
    for query in range(first, last):
        own = np.uint64(rows[query])
        for place in range(length):
            prefetch_row(points, max(0, listed[query, min(place + 2, length - 1)]))
            if listed[query, place] >= 0:
                other, squares = np.uint64(listed[query, place]), np.float32(0)
                for column in range(points.shape[1]):
                    difference = queries[own, column] - points[other, column]
                    squares += difference * difference
                exact[query, place] = squares
        keep_nearest(exact[query], 0, room, listed[query], 0, indices, distances, query, count)
