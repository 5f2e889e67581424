"""An inverted file (IVF) index for k-nearest-neighbour (kNN) search.

k-means centroids cut the rows into cells, and a query is compared only with the rows of its n_probe
nearest cells. Of those it skips the ones whose centroids are far for the size of its neighbourhood.
Neither limit is a parameter: they are the least that reach the wanted recall on a sample whose true
neighbours are known. With few rows, or too many probes, the search is exhaustive.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from lowdim.neighbors.adjacency import nearest_adjacent
from lowdim.neighbors.coded import CodedIndex, suits_codes
from lowdim.neighbors.flat import FlatIndex, Probes
from lowdim.neighbors.metrics import ABSOLUTE, SQUARED
from lowdim.neighbors.top_k import (
    CHECKED_ROWS,
    EXACT_ROWS,
    HIGHEST_RECALL,
    ROUGH,
    Effort,
    Nearest,
    padded,
)
from lowdim.runtime.permutations import stable_order
from lowdim.runtime.types import Array

LARGEST_CELL = 160
# More centroids than this get an index of their own, or choosing cells would be most of the work.
EXACT_CENTROIDS = 1024
FOR_CENTROIDS = Effort(0.97, 1000, is_rough=True)  # the cells it misses are least worth a visit
FOR_OWN_CELL = Effort(0.9, 300, is_rough=True)  # a cell that is nearly the nearest serves as well
KEPT_PROBES = 24
# A search that reaches its cap compares only this share as many centroids (`adjacency`), if their
# index would take over twice that, and if those lead to the second share of the neighbours.
ADJACENT_EFFORT, ADJACENT_RECALL = 0.1, 0.97
MOST_PROBED = 0.6  # the share of the rows, past which an exhaustive search is the quicker
SAMPLE_PER_CELL = 16
KMEANS_ROUNDS = 3
FEW_PROBES, MOST_PROBES = 64, 2048
SPOT_STEP, SPOT_MISSES = 5, 0.002  # every fifth row of the sample, and the share that may be missed


class Plan(NamedTuple):
    n_probe: int | None  # None for an exhaustive search
    compared: float  # rows, for the average query
    reach: float = np.inf  # the greatest `_remoteness` of a cell, over the query's k-th distance
    adjacent: Array | None = None  # for each cell, the only cells that its own rows may probe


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
            self._nearest_cells = self._centroids.search(points, kept, FOR_OWN_CELL)
            self._checked = _stratified(self._nearest_cells.distances[:, -1], rng)
            self._sample, self._means, self._rough = points[self._checked], centroids, rough
            cells = self._nearest_cells.indices[:, 0], len(centroids)
        is_coded = (is_rough or self._centroids) and suits_codes(points, summand)
        self._flat = CodedIndex(points, *cells) if is_coded else FlatIndex(points, summand, *cells)
        self._highest_recall = HIGHEST_RECALL if is_coded else 1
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
        n_probe, _, reach, adjacent = self.plan(count, effort)
        if self._centroids is None or n_probe is None:
            return self._flat.search(queries, count, is_rough=effort.is_rough)
        if rows is not None and n_probe <= self._nearest_cells.indices.shape[1]:
            cells = Nearest(*(part[rows] for part in self._nearest_cells.first(n_probe)))
        elif rows is not None and adjacent is not None:
            own = self._nearest_cells.indices[rows, 0]
            cells = nearest_adjacent(self._means, adjacent, self._rough, queries, own, n_probe)
        else:
            cells = self._centroids.search(queries, n_probe, FOR_CENTROIDS)
        with np.errstate(over="ignore"):
            probes = Probes(cells.indices, _remoteness(cells.distances) / np.float32(reach))
        order = stable_order(cells.indices[:, 0])
        found = self._flat.search(queries, count, probes, order, effort.is_rough)
        short = np.flatnonzero(found.indices[:, -1] < 0)  # their cells held too few rows
        found.put(short, self._flat.search(queries[short], count))
        return found

    def _cost(self, count: int, effort: Effort) -> float:
        """The rows and the centroids that the average query is compared with."""
        n_probe, compared, *_ = self.plan(count, effort)
        return compared + (len(self._means) if n_probe else 0)

    def _least_plan(self, centroids: "IVFIndex", count: int, effort: Effort) -> Plan:
        """Which cells a query must probe, judged by the true neighbours of a sample."""
        sample, sizes = self._sample, self._flat.sizes
        recall = min(effort.recall, self._highest_recall)
        # The centroids that a row met to find its cell count too, or the time would not be linear.
        met = 0 if effort.is_rough else centroids._cost(1, FOR_OWN_CELL)
        most = max(effort.most_compared - met, 20 * count)
        true: Nearest | None = None
        # Ranking many cells is slow, and most data needs few.
        for listed in min(len(sizes), FEW_PROBES), min(len(sizes), MOST_PROBES):
            cells = centroids.search(sample, listed, ROUGH)
            true = true or self._true_among(cells.indices, count)
            true_cells = self._nearest_cells.indices[true.indices[:, 1:], 0]
            ranks = np.full((len(sample), len(sizes)), listed, np.int32)
            np.put_along_axis(ranks, cells.indices, np.arange(listed), axis=1)
            true_ranks = np.take_along_axis(ranks, true_cells, axis=1)
            # Each of the two limits may lose half of what may be lost.
            needed = np.quantile(true_ranks, (1 + recall) / 2, method="higher")
            allowed = np.searchsorted(sizes[cells.indices].mean(axis=0).cumsum(), 1.5 * most)
            if (n_probe := 1 + int(min(needed, allowed))) <= listed:
                plan = _reaching(cells.first(n_probe), sizes, true, true_ranks, recall, most)
                if plan.compared >= MOST_PROBED * len(self.order):
                    break
                if plan.compared < most:  # it has the recall, and must not lose any
                    return plan
                wanted = np.where(true_ranks < n_probe, true_cells, -1)
                return plan._replace(adjacent=self._adjacent(centroids, n_probe, most, wanted))
        return Plan(None, len(self.order))

    def _true_among(self, cells: Array, count: int) -> Nearest:
        """The sample's true neighbours: from these cells, if a spot check finds none elsewhere."""
        count, spots = max(count, 3), slice(SPOT_STEP - 1, None, SPOT_STEP)
        near = self._flat.search(self._sample, count, Probes.all_of(cells))
        farthest = self._flat.search(self._sample[spots], count).distances[:, -1:]
        if (near.distances[spots] > farthest).mean() <= SPOT_MISSES and (near.indices >= 0).all():
            return near
        return self._flat.search(self._sample, count)

    def _adjacent(
        self, centroids: "IVFIndex", n_probe: int, most: float, wanted: Array
    ) -> Array | None:
        """Each cell's adjacent ones, if they save time and hold the sample's `wanted` cells."""
        if centroids._centroids is None or isinstance(self._flat, CodedIndex):
            return None
        count = max(ADJACENT_EFFORT * most, 4 * n_probe)
        if centroids._cost(n_probe, FOR_CENTROIDS) < 2 * count:
            return None
        own = self._means[self._nearest_cells.indices[self._checked, 0]]
        listed = centroids.search(own, padded(int(count)), FOR_CENTROIDS).indices
        is_held = (wanted[:, :, None] == listed[:, None]).any(axis=2)
        if is_held.sum() < ADJACENT_RECALL * (wanted >= 0).sum():
            return None
        return centroids.search(self._means, listed.shape[1], FOR_CENTROIDS).indices


def _stratified(distances: Array, rng: np.random.Generator) -> Array:
    """A sample with its due share of the rows that are far from centroids, which miss the most."""
    drawn = rng.choice(len(distances), min(len(distances), 16 * CHECKED_ROWS), replace=False)
    ranks = (np.arange(CHECKED_ROWS) + 0.5) * len(drawn) / CHECKED_ROWS
    return drawn[np.argsort(distances[drawn], kind="stable")[ranks.astype(int)]]


def _remoteness(distances: Array) -> Array:
    """How unlikely each of a query's nearest cells is to hold a neighbour, by its centroid.

    It counts from the second centroid, since a row may have drawn the first towards itself. The
    weight on the rank is empirical: on images it saves a quarter of the comparisons.
    """
    beyond = np.maximum(distances - distances[:, :2].max(axis=1, keepdims=True), 0)
    return beyond * np.sqrt(np.arange(distances.shape[1], dtype="f4"))


def _reaching(
    cells: Nearest, sizes: Array, true: Nearest, true_ranks: Array, recall: float, most: float
) -> Plan:
    """The plan that has this recall within a sample's `cells`, or else compares `most` rows."""
    n_probe = cells.indices.shape[1]
    radii = np.maximum(true.distances[:, -1:], np.finfo(np.float32).smallest_subnormal)
    reaches = _remoteness(cells.distances).astype(np.float64) / radii
    unlisted = np.pad(reaches, [(0, 0), (0, 1)], constant_values=np.inf)
    needed = np.take_along_axis(unlisted, np.minimum(true_ranks, n_probe), axis=1)
    order = np.argsort(reaches, axis=None)
    reaches, compared = reaches.ravel()[order], sizes[cells.indices].ravel()[order].cumsum()
    enough = np.searchsorted(reaches, np.quantile(needed, recall, method="higher"), "right")
    last = min(int(enough), int(np.searchsorted(compared, most * len(radii))), len(order) - 1)
    return Plan(n_probe, compared[last] / len(radii), float(np.clip(reaches[last], 1e-6, 1e30)))


def k_means(points: Array, count: int, summand: int, rng: np.random.Generator) -> Array:
    """Rough centroids from a sample, ordered so that close ones have close numbers."""
    sample = points[rng.permutation(len(points))[: count * SAMPLE_PER_CELL]]
    centroids = sample[:count]
    for _ in range(KMEANS_ROUNDS):
        cells = IVFIndex(centroids, summand, rng, is_rough=True)
        nearest = cells.search(sample, 1, FOR_OWN_CELL).indices[:, 0]
        sizes = np.bincount(nearest, minlength=len(centroids))
        shares = (1 / sizes[nearest]).astype(np.float32)
        means = sp.csr_array((shares, (nearest, np.arange(len(sample))))) @ sample
        centroids = means[cells.order[sizes[cells.order] > 0]]
    if not 1 < len(centroids) <= EXACT_CENTROIDS:
        return centroids  # in the order of their own cells
    from scipy.cluster.hierarchy import leaves_list, linkage

    # A matrix product gives the distances many times sooner than `linkage` would.
    products = (wide := centroids.astype(np.float64)) @ wide.T
    squares = np.add.outer(products.diagonal(), products.diagonal()) - 2 * products
    distances = np.sqrt(squares[np.tri(len(squares), k=-1, dtype=bool).T].clip(min=0))
    return centroids[leaves_list(linkage(distances, "ward"))]
