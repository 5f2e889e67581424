"""Search among many wide rows: NN-descent where it serves, and an IVF index for the rest."""

from functools import cached_property

import numpy as np

from lowdim.neighbors.duplicates import distinct_rows, with_copies
from lowdim.neighbors.ivf import IVFIndex
from lowdim.neighbors.metrics import SQUARED
from lowdim.neighbors.nn_descent import NNDescent
from lowdim.neighbors.rerank import RerankedIndex, reranked_index_for
from lowdim.neighbors.top_k import EXACT, EXACT_ROWS, Effort, Nearest
from lowdim.runtime.types import Array

# Up to this many queries, an exhaustive search is done before an IVF index would be built.
FEW_QUERIES = 2000


class WideIndex:
    """Each part is built when it is first needed, since new rows need only the IVF index."""

    def __init__(self, points: Array, rng: np.random.Generator) -> None:
        self._points, self._seed = points, int(rng.integers(2**63))

    @cached_property
    def _distinct(self) -> tuple[Array, Array]:
        return distinct_rows(self._points, "euclidean")

    @cached_property
    def _descent(self) -> NNDescent | None:
        """It sees only the distinct rows, or copies would fill the lists that it walks."""
        if len(firsts := self._distinct[0]) <= EXACT_ROWS:
            return None
        points = self._points if len(firsts) == len(self._points) else self._points[firsts]
        return NNDescent(points, np.random.default_rng(self._seed))

    @cached_property
    def _ivf(self) -> RerankedIndex | IVFIndex:
        rng = np.random.default_rng(self._seed)
        return reranked_index_for(self._points, rng) or IVFIndex(self._points, SQUARED, rng)

    @property
    def order(self) -> Array:
        if self._descent is None:
            return self._ivf.order
        places = self._descent.places[self._distinct[1]]
        return np.argsort(places, kind="stable").astype(np.int32)

    def search(self, queries: Array, count: int, effort: Effort) -> Nearest:
        return self._ivf.search(queries, count, effort)

    def around(self, rows: Array, count: int, effort: Effort) -> Nearest:
        firsts, distinct_of_row = self._distinct
        own = distinct_of_row[rows]
        if self._descent is None or not (found := self._descent.around(own, count, effort)):
            return self._ivf.around(rows, count, effort)
        doubtful = np.flatnonzero(self._descent.are_too_close(own, found.distances[:, -1]))
        if len(firsts) < len(self._points):
            found = with_copies(found, distinct_of_row)
        if len(doubtful):
            is_few = len(doubtful) <= FEW_QUERIES
            index = IVFIndex(self._points, SQUARED, None) if is_few else self._ivf
            again = index.around(rows[doubtful], count, EXACT if is_few else effort)
            found.indices[doubtful], found.distances[doubtful] = again
        return found
