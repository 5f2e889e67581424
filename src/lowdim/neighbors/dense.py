"""Search among dense rows."""

import numpy as np

from lowdim.neighbors.codes import MOST_COLUMNS
from lowdim.neighbors.ivf import IVFIndex
from lowdim.neighbors.metrics import SQUARED, SUMMANDS, Space, as_distances
from lowdim.neighbors.rerank import RerankedIndex, reranked_index_for
from lowdim.neighbors.top_k import EXACT_ROWS, Effort, Nearest
from lowdim.neighbors.wide import WideIndex
from lowdim.runtime.types import Array, Matrix

DESCENT_FROM = 128  # columns, from which an IVF index may prune too little
# Where a few principal components hold this share of the variance, as in images, a search among
# those is faster than NN-descent.
NEARLY_ALL = 0.9


def finder_for(
    points: Array, summand: int, rng: np.random.Generator | None
) -> RerankedIndex | WideIndex | IVFIndex:
    is_wide = summand == SQUARED and DESCENT_FROM <= points.shape[1] <= MOST_COLUMNS
    if is_wide and rng is not None and len(points) > EXACT_ROWS:
        return reranked_index_for(points, rng, NEARLY_ALL) or WideIndex(points, rng)
    return IVFIndex(points, summand, rng)


class DenseIndex:
    def __init__(self, X: Matrix, metric: str, rng: np.random.Generator | None = None) -> None:
        """Index the rows of X. Without an `rng`, every search is exact."""
        self._X, self._space = X, Space(X, metric)
        self._finder = finder_for(self._space.prepare(X), SUMMANDS[metric], rng)

    @property
    def order(self) -> Array:
        return self._finder.order

    def search(self, queries: Matrix, count: int, effort: Effort) -> Nearest:
        return self._in_units(self._finder.search(self._space.prepare(queries), count, effort))

    def around(self, rows: Array, count: int, effort: Effort) -> Nearest:
        return self._in_units(self._finder.around(rows, count, effort))

    def _in_units(self, found: Nearest) -> Nearest:
        metric, power = self._space.metric, self._space.power
        return Nearest(found.indices, as_distances(found.distances, metric, power, self._X))
