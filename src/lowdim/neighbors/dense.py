"""Search among dense rows."""

import numpy as np

from lowdim.neighbors.ivf import IVFIndex
from lowdim.neighbors.metrics import SUMMANDS, Space, as_distances
from lowdim.neighbors.rerank import reranked_index_for
from lowdim.neighbors.top_k import Effort, Nearest
from lowdim.runtime.types import Array, Matrix


class DenseIndex:
    def __init__(self, X: Matrix, metric: str, rng: np.random.Generator | None = None) -> None:
        """Index the rows of X. Without an `rng`, every search is exact."""
        self._X, self._space = X, Space(X, metric)
        points = self._space.prepare(X)
        shortlist = None if rng is None else reranked_index_for(points, SUMMANDS[metric], rng)
        self._finder = shortlist or IVFIndex(points, SUMMANDS[metric], rng)
        self.order = self._finder.order

    def search(self, queries: Matrix, count: int, effort: Effort) -> Nearest:
        return self._in_units(self._finder.search(self._space.prepare(queries), count, effort))

    def around(self, rows: Array, count: int, effort: Effort) -> Nearest:
        return self._in_units(self._finder.around(rows, count, effort))

    def _in_units(self, found: Nearest) -> Nearest:
        metric, power = self._space.metric, self._space.power
        return Nearest(found.indices, as_distances(found.distances, metric, power, self._X))
