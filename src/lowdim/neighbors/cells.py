"""Search among prepared points: all of them when they are few, else the nearest k-means cells."""

import numpy as np
import scipy.sparse as sp

from lowdim.neighbors.best import CHECKED_ROWS, EXACT, EXACT_ROWS, Effort, Nearest
from lowdim.neighbors.metrics import ABSOLUTE, SQUARED
from lowdim.neighbors.panels import Panels
from lowdim.runtime.types import Array

LARGEST_CELL = 160
# More centres than this get cells of their own, or finding a row's cells would be most of the work.
EXACT_CENTERS = 1024
FOR_CENTERS = Effort(0.97)  # the cells that it misses are those least worth a visit
SAMPLE_PER_CELL = 24
KMEANS_ROUNDS = 3
MOST_VISITS = 2048


class Cells:
    def __init__(
        self, points: Array, gap: int, rng: np.random.Generator | None, exact_rows: int = EXACT_ROWS
    ) -> None:
        """Without an `rng` to make cells with, every search is exact."""
        self.points = points
        self._visits: dict[tuple[int, Effort], float] = {}
        self._centers: Cells | None = None
        cell_of = None
        if rng is not None and len(points) > exact_rows:
            count = int(max(2 * np.sqrt(len(points)), len(points) / LARGEST_CELL))
            rough = ABSOLUTE if gap == ABSOLUTE else SQUARED  # a mean is unequal to every row
            self._centers = Cells(k_means(points, count, rough, rng), rough, rng, EXACT_CENTERS)
            self._cell_of = cell_of = self._centers.search(points, 1, FOR_CENTERS).indices[:, 0]
            self.checked = rng.choice(len(points), CHECKED_ROWS, replace=False)
        self._panels = Panels(
            points, gap, cell_of, len(self._centers.points) if self._centers else 0
        )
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
        wanted = int(self._visits[count, effort])
        visits = self._centers.search(queries, wanted, FOR_CENTERS).indices
        order = np.argsort(visits[:, 0], kind="stable").astype(np.int32)
        found = self._panels.search(queries, count, visits, order)
        short = np.flatnonzero(found.indices[:, -1] < 0)  # their cells held too few rows
        found.indices[short], found.distances[short] = self._panels.search(queries[short], count)
        return found

    def _visits_needed(self, centers: "Cells", count: int, effort: Effort) -> float:
        """How many cells a row must visit, judged by the true neighbours of a sample."""
        sample, sizes = self.points[self.checked], self._panels.sizes
        true_cells = self._cell_of[self._panels.search(sample, max(count, 3)).indices[:, 1:]]
        by_nearness = centers.search(sample, min(len(sizes), MOST_VISITS), EXACT).indices
        ranks = np.full((len(sample), len(sizes)), len(sizes))
        np.put_along_axis(ranks, by_nearness, np.arange(by_nearness.shape[1]), axis=1)
        needed = np.quantile(
            np.take_along_axis(ranks, true_cells, axis=1), effort.recall, method="higher"
        )
        affordable = sizes[by_nearness].mean(axis=0).cumsum() < max(
            effort.most_compared, 20 * count
        )
        return 1 + (needed if affordable.all() else min(needed, affordable.sum()))


def k_means(points: Array, count: int, gap: int, rng: np.random.Generator) -> Array:
    """Rough centres from a sample, ordered so that close ones have close numbers."""
    sample = points[rng.permutation(len(points))[: count * SAMPLE_PER_CELL]]
    centers = sample[:count]
    for _ in range(KMEANS_ROUNDS):
        cells = Cells(centers, gap, rng, EXACT_CENTERS)
        nearest = cells.search(sample, 1, Effort(0.9)).indices[:, 0]
        sizes = np.bincount(nearest, minlength=len(centers))
        shares = (1 / sizes[nearest]).astype(np.float32)
        means = sp.csr_array((shares, (nearest, np.arange(len(sample))))) @ sample
        centers = means[cells.order[sizes[cells.order] > 0]]
    if not 1 < len(centers) <= EXACT_CENTERS:
        return centers  # in the order of their own cells
    from scipy.cluster.hierarchy import leaves_list, linkage

    return centers[leaves_list(linkage(centers, "ward"))]
