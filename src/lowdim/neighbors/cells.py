"""Search among prepared points: all of them when they are few, else the nearest k-means cells."""

import numpy as np
import scipy.sparse as sp
from scipy.cluster.hierarchy import leaves_list, linkage

from lowdim.neighbors.best import Effort, Nearest
from lowdim.neighbors.panels import Panels
from lowdim.runtime.types import Array

EXACT_ROWS = 4096
SAMPLE_PER_CELL = 24
KMEANS_ROUNDS = 3
CHECKED_ROWS = 300


class Cells:
    def __init__(self, points: Array, gap: int, rng: np.random.Generator | None) -> None:
        """Without an `rng` to make cells with, every search is exact."""
        self.points = points
        self._visits: dict[tuple[int, Effort], int] = {}
        self._centers: Panels | None = None
        cell_of = None
        if rng is not None and len(points) > EXACT_ROWS:
            centers = k_means(points, int(2 * np.sqrt(len(points))), gap, rng)
            cell_of = Panels(centers, gap).search(points, 1).indices[:, 0]
            used = np.bincount(cell_of, minlength=len(centers)) > 0
            self._cell_of = cell_of = (np.cumsum(used) - 1)[cell_of]
            self._centers = Panels(centers[used], gap)
            self.checked = rng.choice(len(points), CHECKED_ROWS, replace=False)
        self._panels = Panels(points, gap, cell_of)
        self.order = self._panels.order

    def around(self, rows: Array, count: int, effort: Effort) -> Nearest:
        return self.search(self.points[rows], count, effort)

    def search(self, queries: Array, count: int, effort: Effort) -> Nearest:
        if self._centers is None or effort.recall >= 1:
            return self._panels.search(queries, count)
        if (count, effort) not in self._visits:
            self._visits[count, effort] = self._visits_needed(self._centers, count, effort)
        if self._visits[count, effort] > len(self._panels.sizes) * 0.7:
            return self._panels.search(queries, count)
        visits = self._centers.search(queries, self._visits[count, effort]).indices
        order = np.argsort(visits[:, 0], kind="stable").astype(np.int32)
        found = self._panels.search(queries, count, visits, order)
        short = np.flatnonzero(found.indices[:, -1] < 0)  # their cells held too few rows
        found.indices[short], found.distances[short] = self._panels.search(queries[short], count)
        return found

    def _visits_needed(self, centers: Panels, count: int, effort: Effort) -> int:
        """How many cells a row must visit, judged by the true neighbours of a sample."""
        sample = self.points[self.checked]
        true_cells = self._cell_of[self._panels.search(sample, count).indices[:, 1:]]
        if not true_cells.size:
            return 1
        by_nearness = centers.search(sample, len(centers.order)).indices
        needed = np.take_along_axis(np.argsort(by_nearness, axis=1), true_cells, axis=1)
        compared = self._panels.sizes[by_nearness].mean(axis=0).cumsum()
        affordable = np.searchsorted(compared, max(effort.most_compared, 20 * count))
        return int(min(np.quantile(needed, effort.recall, method="higher"), affordable)) + 1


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
