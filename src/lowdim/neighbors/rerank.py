"""kNN search of wide rows: find candidates in a few principal components, then rerank exactly."""

import numpy as np

from lowdim.linear.svd import leading_axes
from lowdim.neighbors.ivf import IVFIndex
from lowdim.neighbors.metrics import SQUARED
from lowdim.neighbors.top_k import EXACT, Effort, Nearest, keep_nearest, padded
from lowdim.rows.blocks import MemoryRows
from lowdim.runtime.jit import kernel
from lowdim.runtime.threads import parallel_map, spans
from lowdim.runtime.types import Array

WIDE = 300
COMPONENTS = 128
SAMPLED_ROWS = 1500
# Components that hold less of the variance than this are not worth a trial.
LEAST_SHARE = 0.75
# A trial's shortlist is this many times the neighbours wanted. Half of it must suffice.
TRIAL_LENGTH = 16
TRIAL_NEIGHBORS = 16


def reranked_index_for(
    points: Array, rng: np.random.Generator, least_share: float = LEAST_SHARE
) -> "RerankedIndex | None":
    """An index, if the points are wide and a few components serve for them."""
    if points.shape[1] < WIDE:
        return None
    sample = MemoryRows(MemoryRows(points).sample(SAMPLED_ROWS, rng))
    found = leading_axes(sample, COMPONENTS, rng, center=True, rough=True)
    if found.shares.sum() < least_share:
        return None
    shortlist = RerankedIndex(points, np.ascontiguousarray(found.axes.T), rng)
    needed = shortlist.length(TRIAL_NEIGHBORS, Effort())
    return shortlist if needed <= TRIAL_NEIGHBORS * TRIAL_LENGTH / 2 else None


class RerankedIndex:
    def __init__(self, points: Array, axes: Array, rng: np.random.Generator) -> None:
        self._points, self._axes = points, axes
        self._ivf = IVFIndex(self._reduced(points), SQUARED, rng)
        self._lengths: dict[tuple[int, float], int] = {}
        self.order = self._ivf.order

    def _reduced(self, points: Array) -> Array:
        """The components, and the length of the rest, which tells plain rows from detailed ones."""

        def reduce(block: Array) -> Array:
            scores = block @ self._axes
            rest = np.vecdot(block, block) - np.vecdot(scores, scores)
            return np.column_stack([scores, np.sqrt(np.maximum(rest, 0))])

        return MemoryRows(points, 512).stack(reduce)

    def length(self, count: int, effort: Effort) -> int:
        """How long a shortlist must be, judged by where a sample's best lie in a far longer one."""
        if (count, effort.recall) not in self._lengths:
            rows = self._ivf.checked
            longest = min(
                max(count, min(TRIAL_LENGTH * max(count, 8), 4 * count + 256)), len(self.order)
            )
            listed = self._ivf.around(rows, longest, EXACT).indices
            best = self._ranked(self._points, rows, listed, count).indices
            places = [
                np.flatnonzero(np.isin(some, chosen))
                for some, chosen in zip(listed, best, strict=True)
            ]
            needed = np.quantile(np.concatenate(places), effort.recall, method="higher")
            self._lengths[count, effort.recall] = max(count, int(needed) + 1)
        return self._lengths[count, effort.recall]

    def around(self, rows: Array, count: int, effort: Effort) -> Nearest:
        listed = self._ivf.around(rows, self.length(count, effort), effort)
        return self._ranked(self._points, rows, listed.indices, count)

    def search(self, queries: Array, count: int, effort: Effort) -> Nearest:
        listed = self._ivf.search(self._reduced(queries), self.length(count, effort), effort)
        return self._ranked(queries, np.arange(len(queries)), listed.indices, count)

    def _ranked(self, queries: Array, rows: Array, listed: Array, count: int) -> Nearest:
        # Queries with much the same shortlist go together, so that its rows stay in the cache.
        order = np.argsort(np.argsort(self.order)[listed[:, 0]], kind="stable")
        return reranked(self._points, queries, rows, listed, order, count)


def reranked(
    points: Array, queries: Array, rows: Array, listed: Array, order: Array, count: int
) -> Nearest:
    """The nearest of the points `listed` for each of `queries[rows]`, which go in `order`."""
    best, room = Nearest.empty(len(rows), count), padded(listed.shape[1])
    rows, listed = rows.astype(np.int64), np.ascontiguousarray(listed, np.int32)
    parallel_map(
        lambda span: _rank(order[span], queries, rows, points, listed, room, *best, count),
        spans(len(order), max(1, 2**15 // room)),
    )
    return best.first(count)


@kernel
def _rank(
    chosen: Array,
    queries: Array,
    rows: Array,
    points: Array,
    listed: Array,
    room: int,
    indices: Array,
    distances: Array,
    count: int,
) -> None:
    offered = np.full(room, np.inf, np.float32)
    for query in chosen:
        here = queries[rows[query]]
        for place in range(listed.shape[1]):
            there, squares = points[listed[query, place]], np.float32(0)
            for column in range(len(here)):
                difference = here[column] - there[column]
                squares += difference * difference
            offered[place] = squares
        keep_nearest(offered, 0, room, listed[query], 0, indices, distances, query, count)
