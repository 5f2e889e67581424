"""Search among dense rows."""

import numpy as np

from lowdim.neighbors.coded import suits_codes
from lowdim.neighbors.ivf import IVFIndex
from lowdim.neighbors.metrics import SUMMANDS, Space, as_distances
from lowdim.neighbors.nn_descent import DescendingIndex
from lowdim.neighbors.top_k import Effort, Nearest
from lowdim.runtime.types import Array, Matrix


class DenseIndex:
    def __init__(
        self, X: Matrix, metric: str, rng: np.random.Generator | None = None, is_rough: bool = False
    ) -> None:
        """Index the rows of X. Without an `rng` a search is exact, unless `is_rough`."""
        self._X, self._space = X, Space(X, metric)
        points, summand = self._space.prepare(X), SUMMANDS[metric]
        self._finder = (
            DescendingIndex(points, rng)
            if rng is not None and suits_codes(points, summand)
            else IVFIndex(points, summand, rng, is_rough=is_rough)
        )

    @property
    def order(self) -> Array:
        return self._finder.order

    def search(self, queries: Matrix, count: int, effort: Effort) -> Nearest:
        return self._in_units(self._finder.search(self._space.prepare(queries), count, effort))

    def around(self, rows: Array, count: int, effort: Effort) -> Nearest:
        if isinstance(self._finder, DescendingIndex):
            return self._in_units(self._finder.around(rows, count, effort))
        # Preparing the rows again spares keeping a second copy of them all.
        queries = self._space.prepare(self._X, rows)
        return self._in_units(self._finder.search(queries, count, effort, rows))

    def _in_units(self, found: Nearest) -> Nearest:
        metric, power = self._space.metric, self._space.power
        return Nearest(found.indices, as_distances(found.distances, metric, power, self._X))
