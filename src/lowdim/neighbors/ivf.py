"""An inverted file (IVF) index for k-nearest-neighbour (kNN) search.

k-means centroids cut the rows into cells, and a query is compared only with the rows of its n_probe
nearest cells. n_probe is no parameter: it is the least that reaches the wanted recall on a sample
whose true neighbours are known. With few rows, or too many probes, the search is exhaustive.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from lowdim.neighbors.coded import CodedIndex, suits_codes
from lowdim.neighbors.flat import FlatIndex
from lowdim.neighbors.metrics import ABSOLUTE, SQUARED
from lowdim.neighbors.top_k import CHECKED_ROWS, EXACT_ROWS, ROUGH, Effort, Nearest
from lowdim.runtime.types import Array

LARGEST_CELL = 160
# More centroids than this get an index of their own, or choosing cells would be most of the work.
EXACT_CENTROIDS = 1024
FOR_CENTROIDS = Effort(0.97, is_rough=True)  # the cells that it misses are least worth a visit
KEPT_PROBES = 16
MOST_PROBED = 0.6  # the share of the rows, past which an exhaustive search is the quicker
SAMPLE_PER_CELL = 24
KMEANS_ROUNDS = 3
FEW_PROBES, MOST_PROBES = 64, 2048


class Plan(NamedTuple):
    n_probe: int | None  # None for an exhaustive search
    compared: float  # rows, for the average query


class IVFIndex:
    def __init__(
        self, points: Array, summand: int, rng: np.random.Generator | None, is_rough: bool = False
    ) -> None:
        """Index the points. Without an `rng` to make cells with, every search is exhaustive.

        Few points are searched exactly, unless `is_rough`, which suits centroids.
        """
        self._plans: dict[tuple[int, Effort], Plan] = {}
        self._centroids: IVFIndex | None = None
        cells: tuple[Array | None, int] = None, 0
        if rng is not None and len(points) > (EXACT_CENTROIDS if is_rough else EXACT_ROWS):
            count = int(max(2 * np.sqrt(len(points)), len(points) / LARGEST_CELL))
            # Hamming and Jaccard cannot rank centroids, since a mean equals no row's values.
            rough = ABSOLUTE if summand == ABSOLUTE else SQUARED
            centroids = k_means(points, count, rough, rng)
            self._centroids = IVFIndex(centroids, rough, rng, is_rough=True)
            # Where each row meets every centroid anyway, its probes come at little further cost.
            kept = min(KEPT_PROBES, len(centroids)) if len(centroids) <= EXACT_CENTROIDS else 1
            self._nearest_cells = self._centroids.search(points, kept, FOR_CENTROIDS).indices
            self._sample = points[rng.choice(len(points), CHECKED_ROWS, replace=False)]
            cells = self._nearest_cells[:, 0], len(centroids)
        is_coded = (is_rough or self._centroids) and suits_codes(points, summand)
        self._flat = CodedIndex(points, *cells) if is_coded else FlatIndex(points, summand, *cells)
        self.order = self._flat.order

    def plan(self, count: int, effort: Effort) -> Plan:
        if self._centroids is None or effort.recall >= 1:
            return Plan(None, len(self.order))
        if (count, effort) not in self._plans:
            self._plans[count, effort] = self._least_plan(self._centroids, count, effort)
        return self._plans[count, effort]

    def search(
        self, queries: Array, count: int, effort: Effort, rows: Array | None = None
    ) -> Nearest:
        """If the queries are the index's own, `rows` has their numbers."""
        if self._centroids is None or not (n_probe := self.plan(count, effort).n_probe):
            return self._flat.search(queries, count, is_rough=effort.is_rough)
        if rows is not None and n_probe <= self._nearest_cells.shape[1]:
            probes = self._nearest_cells[rows, :n_probe]
        else:
            probes = self._centroids.search(queries, n_probe, FOR_CENTROIDS).indices
        order = np.argsort(probes[:, 0], kind="stable").astype(np.int32)
        found = self._flat.search(queries, count, probes, order, effort.is_rough)
        short = np.flatnonzero(found.indices[:, -1] < 0)  # their cells held too few rows
        found.put(short, self._flat.search(queries[short], count))
        return found

    def _least_plan(self, centroids: "IVFIndex", count: int, effort: Effort) -> Plan:
        """How many cells a query must probe, judged by the true neighbours of a sample."""
        sample, sizes = self._sample, self._flat.sizes
        true_cells = self._nearest_cells[self._flat.search(sample, max(count, 3)).indices[:, 1:], 0]
        most = max(effort.most_compared, 20 * count)
        # Ranking many cells is slow, and most data needs few.
        for listed in min(len(sizes), FEW_PROBES), min(len(sizes), MOST_PROBES):
            by_nearness = centroids.search(sample, listed, ROUGH).indices
            ranks = np.full((len(sample), len(sizes)), len(sizes), np.int32)
            np.put_along_axis(ranks, by_nearness, np.arange(listed), axis=1)
            true_ranks = np.take_along_axis(ranks, true_cells, axis=1)
            last = int(np.quantile(true_ranks, effort.recall, method="higher"))
            compared = sizes[by_nearness].mean(axis=0).cumsum()
            last = min(last, int(np.searchsorted(compared, most))) if compared[-1] >= most else last
            if last < listed and compared[last] < MOST_PROBED * len(self.order):
                return Plan(1 + last, float(compared[last]))
        return Plan(None, len(self.order))


def k_means(points: Array, count: int, summand: int, rng: np.random.Generator) -> Array:
    """Rough centroids from a sample, ordered so that close ones have close numbers."""
    sample = points[rng.permutation(len(points))[: count * SAMPLE_PER_CELL]]
    centroids = sample[:count]
    for _ in range(KMEANS_ROUNDS):
        cells = IVFIndex(centroids, summand, rng, is_rough=True)
        nearest = cells.search(sample, 1, Effort(0.9, is_rough=True)).indices[:, 0]
        sizes = np.bincount(nearest, minlength=len(centroids))
        shares = (1 / sizes[nearest]).astype(np.float32)
        means = sp.csr_array((shares, (nearest, np.arange(len(sample))))) @ sample
        centroids = means[cells.order[sizes[cells.order] > 0]]
    if not 1 < len(centroids) <= EXACT_CENTROIDS:
        return centroids  # in the order of their own cells
    from scipy.cluster.hierarchy import leaves_list, linkage

    return centroids[leaves_list(linkage(centroids, "ward"))]
