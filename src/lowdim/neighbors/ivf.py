"""An inverted file (IVF) index for k-nearest-neighbour (kNN) search.

k-means centroids cut the rows into cells, and a query is compared only with the rows of its n_probe
nearest cells. n_probe is no parameter: it is the least that reaches the wanted recall on a sample
whose true neighbours are known. With few rows, or too many probes, the search is exhaustive.
"""

import numpy as np
import scipy.sparse as sp

from lowdim.neighbors.flat import FlatIndex
from lowdim.neighbors.metrics import ABSOLUTE, SQUARED
from lowdim.neighbors.top_k import CHECKED_ROWS, EXACT, EXACT_ROWS, Effort, Nearest
from lowdim.runtime.types import Array

LARGEST_CELL = 160
# More centroids than this get an index of their own, or choosing cells would be most of the work.
EXACT_CENTROIDS = 1024
FOR_CENTROIDS = Effort(0.97)  # the cells that it misses are those least worth a visit
SAMPLE_PER_CELL = 24
KMEANS_ROUNDS = 3
MOST_PROBES = 2048


class IVFIndex:
    def __init__(
        self,
        points: Array,
        summand: int,
        rng: np.random.Generator | None,
        exact_rows: int = EXACT_ROWS,
    ) -> None:
        """Index the points. Without an `rng` to make cells with, every search is exact."""
        self.points = points
        self._n_probe: dict[tuple[int, Effort], float] = {}
        self._centroids: IVFIndex | None = None
        cell_of = None
        if rng is not None and len(points) > exact_rows:
            count = int(max(2 * np.sqrt(len(points)), len(points) / LARGEST_CELL))
            # Hamming and Jaccard cannot rank centroids, since a mean equals no row's values.
            rough = ABSOLUTE if summand == ABSOLUTE else SQUARED
            self._centroids = IVFIndex(
                k_means(points, count, rough, rng), rough, rng, EXACT_CENTROIDS
            )
            self._cell_of = cell_of = self._centroids.search(points, 1, FOR_CENTROIDS).indices[:, 0]
            self.checked = rng.choice(len(points), CHECKED_ROWS, replace=False)
        self._flat = FlatIndex(
            points, summand, cell_of, len(self._centroids.points) if self._centroids else 0
        )
        self.order = self._flat.order

    def around(self, rows: Array, count: int, effort: Effort) -> Nearest:
        return self.search(self.points[rows], count, effort)

    def search(self, queries: Array, count: int, effort: Effort) -> Nearest:
        if self._centroids is None or effort.recall >= 1:
            return self._flat.search(queries, count)
        if (count, effort) not in self._n_probe:
            self._n_probe[count, effort] = self._n_probe_needed(self._centroids, count, effort)
        if self._n_probe[count, effort] > len(self._flat.sizes) * 0.7:
            return self._flat.search(queries, count)
        wanted = int(self._n_probe[count, effort])
        probes = self._centroids.search(queries, wanted, FOR_CENTROIDS).indices
        order = np.argsort(probes[:, 0], kind="stable").astype(np.int32)
        found = self._flat.search(queries, count, probes, order)
        short = np.flatnonzero(found.indices[:, -1] < 0)  # their cells held too few rows
        found.indices[short], found.distances[short] = self._flat.search(queries[short], count)
        return found

    def _n_probe_needed(self, centroids: "IVFIndex", count: int, effort: Effort) -> float:
        """How many cells a query must probe, judged by the true neighbours of a sample."""
        sample, sizes = self.points[self.checked], self._flat.sizes
        true_cells = self._cell_of[self._flat.search(sample, max(count, 3)).indices[:, 1:]]
        by_nearness = centroids.search(sample, min(len(sizes), MOST_PROBES), EXACT).indices
        ranks = np.full((len(sample), len(sizes)), len(sizes))
        np.put_along_axis(ranks, by_nearness, np.arange(by_nearness.shape[1]), axis=1)
        needed = np.quantile(
            np.take_along_axis(ranks, true_cells, axis=1), effort.recall, method="higher"
        )
        affordable = sizes[by_nearness].mean(axis=0).cumsum() < max(
            effort.most_compared, 20 * count
        )
        return 1 + float(needed if affordable.all() else min(needed, affordable.sum()))


def k_means(points: Array, count: int, summand: int, rng: np.random.Generator) -> Array:
    """Rough centroids from a sample, ordered so that close ones have close numbers."""
    sample = points[rng.permutation(len(points))[: count * SAMPLE_PER_CELL]]
    centroids = sample[:count]
    for _ in range(KMEANS_ROUNDS):
        cells = IVFIndex(centroids, summand, rng, EXACT_CENTROIDS)
        nearest = cells.search(sample, 1, Effort(0.9)).indices[:, 0]
        sizes = np.bincount(nearest, minlength=len(centroids))
        shares = (1 / sizes[nearest]).astype(np.float32)
        means = sp.csr_array((shares, (nearest, np.arange(len(sample))))) @ sample
        centroids = means[cells.order[sizes[cells.order] > 0]]
    if not 1 < len(centroids) <= EXACT_CENTROIDS:
        return centroids  # in the order of their own cells
    from scipy.cluster.hierarchy import leaves_list, linkage

    return centroids[leaves_list(linkage(centroids, "ward"))]
