"""Search among dense rows: all of them when they are few, else the nearest k-means cells."""

import numpy as np
import scipy.sparse as sp
from scipy.cluster.hierarchy import leaves_list, linkage

from lowdim.neighbors.best import Nearest
from lowdim.neighbors.metrics import GAPS, Space, as_distances
from lowdim.neighbors.panels import Panels
from lowdim.runtime.types import Array, Matrix

EXACT_ROWS = 4096
SAMPLE_PER_CELL = 24
KMEANS_ROUNDS = 3
CHECKED_ROWS = 300


class DenseIndex:
    def __init__(self, X: Array, metric: str, rng: np.random.Generator | None = None) -> None:
        """Without an `rng` to make cells with, every search is exact."""
        self._X = X
        self._space = Space(X, metric)
        self._points = self._space.prepare(X)
        self._visits: dict[tuple[int, float], int] = {}
        self._centers: Panels | None = None
        self._cell_of: Array | None = None
        if rng is not None and len(X) > EXACT_ROWS:
            centers = k_means(self._points, int(2 * np.sqrt(len(X))), GAPS[metric], rng)
            cell_of = Panels(centers, GAPS[metric]).search(self._points, 1).indices[:, 0]
            used, self._cell_of = np.unique(cell_of, return_inverse=True)
            self._centers = Panels(centers[used], GAPS[metric])
            self._checked = rng.choice(len(X), CHECKED_ROWS, replace=False)
        self._panels = Panels(self._points, GAPS[metric], self._cell_of)
        self.order = self._panels.order

    def search(self, queries: Matrix, count: int, recall: float) -> Nearest:
        return self._in_units(self._search(self._space.prepare(queries), count, recall))

    def around(self, rows: Array, count: int, recall: float) -> Nearest:
        return self._in_units(self._search(self._points[rows], count, recall))

    def _in_units(self, found: Nearest) -> Nearest:
        metric, power = self._space.metric, self._space.power
        return Nearest(found.indices, as_distances(found.distances, metric, power, self._X))

    def _search(self, points: Array, count: int, recall: float) -> Nearest:
        if self._centers is None or recall >= 1:
            return self._panels.search(points, count)
        if (count, recall) not in self._visits:
            self._visits[count, recall] = self._visits_needed(self._centers, count, recall)
        if self._visits[count, recall] > len(self._panels.sizes) / 2:
            return self._panels.search(points, count)
        visits = self._centers.search(points, self._visits[count, recall]).indices
        order = np.argsort(visits[:, 0], kind="stable").astype(np.int32)
        found = self._panels.search(points, count, visits, order)
        short = np.flatnonzero(found.indices[:, -1] < 0)  # their cells held too few rows
        found.indices[short], found.distances[short] = self._panels.search(points[short], count)
        return found

    def _visits_needed(self, centers: Panels, count: int, recall: float) -> int:
        """How many cells a row must visit, judged by the true neighbours of a sample."""
        assert self._cell_of is not None
        sample = self._points[self._checked]
        true_cells = self._cell_of[self._panels.search(sample, count).indices[:, 1:]]
        if not true_cells.size:
            return 1
        ranks = np.argsort(centers.search(sample, len(centers.order)).indices, axis=1)
        needed = np.take_along_axis(ranks, true_cells, axis=1)
        return int(np.quantile(needed, recall, method="higher")) + 1


def k_means(points: Array, count: int, gap: int, rng: np.random.Generator) -> Array:
    """Rough centres from a sample, ordered so that close ones have close numbers."""
    sample = points[rng.permutation(len(points))[: count * SAMPLE_PER_CELL]]
    centers = sample[:count]
    for _ in range(KMEANS_ROUNDS):
        nearest = Panels(centers, gap).search(sample, 1).indices[:, 0]
        sizes = np.bincount(nearest, minlength=len(centers))
        shares = (1 / sizes[nearest]).astype(np.float32)
        means = sp.csr_array((shares, (nearest, np.arange(len(sample))))) @ sample
        centers = means[np.flatnonzero(sizes)]
    return centers[leaves_list(linkage(centers, "ward"))] if len(centers) > 1 else centers
