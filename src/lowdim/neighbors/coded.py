"""A flat index that shortlists rows by their 8-bit codes, and reranks the shortlist exactly.

Reranking shows how far the codes were off. If that is enough for a nearer row to have been left
out, the query gets a longer shortlist, and after that a search of the floats themselves.
"""

from functools import cached_property

import numpy as np

from lowdim.neighbors.codes import TO_UNSIGNED, Codes
from lowdim.neighbors.flat import CODED, FlatIndex, Probes
from lowdim.neighbors.metrics import SQUARED
from lowdim.neighbors.rerank import reranked
from lowdim.neighbors.top_k import Nearest
from lowdim.runtime.checks import frozen
from lowdim.runtime.types import Array

# With fewer columns, or fewer values in all, codes save less than reranking costs.
FEWEST_COLUMNS, FEWEST_VALUES = 96, 2**16
# Even a rough search reranks neighbours whose squared distance is below this share of the query's
# squared length, since the codes' error is then a large part of it.
TOO_CLOSE = 0.1


def suits_codes(points: Array, summand: int) -> bool:
    is_wide = points.shape[1] >= FEWEST_COLUMNS
    return summand == SQUARED and is_wide and points.size >= FEWEST_VALUES


class CodedIndex(FlatIndex):
    def __init__(self, points: Array, groups: Array | None = None, group_count: int = 0) -> None:
        self._points = frozen(points, np.float32)
        super().__init__(self._points, CODED, groups, group_count)

    @cached_property
    def _floats(self) -> FlatIndex:
        groups = np.empty(len(self.order), np.intp)
        groups[self.order] = np.arange(len(self.sizes)).repeat(self.sizes)
        return FlatIndex(self._points, SQUARED, groups, len(self.sizes))

    def _as_stored(self, points: Array, rows: Array) -> tuple[Array, Array]:
        words, facts = Codes.of(points, rows)
        return frozen((words.view(np.uint32) ^ TO_UNSIGNED).view(np.float32)), facts[:, :2]

    def _as_measured(self, points: Array, rows: Array) -> tuple[Array, Array]:
        words, facts = Codes.of(points, rows)
        return frozen(words), facts

    def _nearest(
        self, queries: Array, rows: Array, probes: Probes | None, count: int, is_rough: bool
    ) -> Nearest:
        words, facts = self._as_measured(queries, rows)
        best, doubtful = Nearest.empty(len(rows), count), np.arange(len(rows))
        if is_rough:
            best = self._scanned(words, facts, probes, count)
            doubtful = np.flatnonzero(best.distances[:, -1] < TOO_CLOSE * facts[:, 1])
        for length in count + 3 + count // 4, 4 * count + 28, None:
            if not len(doubtful):
                break
            some, own = rows[doubtful], probes and probes.of(doubtful)
            if length is None:
                best.put(doubtful, self._floats._nearest(queries, some, own, count, False))
                break
            listed, guesses = self._scanned(frozen(words[doubtful]), facts[doubtful], own, length)
            found, exact = reranked(self._points, queries, some, listed, count)
            best.put(doubtful, found)
            with np.errstate(invalid="ignore"):  # a list that is not full has left no row out
                least_unlisted = np.maximum(guesses[:, -1] - np.abs(guesses - exact).max(axis=1), 0)
            doubtful = doubtful[least_unlisted < found.distances[:, -1]]
        return best
