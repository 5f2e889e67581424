"""Search among dense rows."""

import numpy as np

from lowdim.neighbors.best import Effort, Nearest
from lowdim.neighbors.cells import Cells
from lowdim.neighbors.metrics import GAPS, Space, as_distances
from lowdim.neighbors.shortlist import shortlist_for
from lowdim.runtime.types import Array, Matrix


class DenseIndex:
    def __init__(self, X: Matrix, metric: str, rng: np.random.Generator | None = None) -> None:
        """Without an `rng`, every search is exact."""
        self._X, self._space = X, Space(X, metric)
        points = self._space.prepare(X)
        shortlist = None if rng is None else shortlist_for(points, GAPS[metric], rng)
        self._finder = shortlist or Cells(points, GAPS[metric], rng)
        self.order = self._finder.order

    def search(self, queries: Matrix, count: int, effort: Effort) -> Nearest:
        return self._in_units(self._finder.search(self._space.prepare(queries), count, effort))

    def around(self, rows: Array, count: int, effort: Effort) -> Nearest:
        return self._in_units(self._finder.around(rows, count, effort))

    def _in_units(self, found: Nearest) -> Nearest:
        metric, power = self._space.metric, self._space.power
        return Nearest(found.indices, as_distances(found.distances, metric, power, self._X))
