"""Whether rows hold any pattern for a map to show."""

import numpy as np
import scipy.sparse as sp

from lowdim.neighbors.graph import neighbor_graph
from lowdim.rows.blocks import MemoryRows
from lowdim.runtime.types import Array, Matrix

SAMPLED_ROWS, FEWEST_ROWS = 1000, 10
NEIGHBORS, LINKS = 3, 10
# Neighbours at least this far off, against those among shuffled rows, are no nearer than chance.
ALIKE = 0.97
VALLEY = 5  # times less dense than the peaks on both sides of it
STANDING_OUT = 2  # times the variance along the best direction among shuffled rows
FEW_ROWS, SHUFFLES = 400, 12  # among so few, chance varies enough to be measured


def is_like_noise(X: Matrix, metric: str, rng: np.random.Generator) -> bool:
    """Whether neighbours are no nearer than they are with each column shuffled."""
    if metric != "precomputed":
        sample = MemoryRows(X).sample(SAMPLED_ROWS, rng)
    elif sp.issparse(X):
        return False
    else:
        some = rng.permutation(len(X))[:SAMPLED_ROWS]
        sample, metric = _positions(X[np.ix_(some, some)]), "euclidean"
    # Copies are each other's neighbours in any data.
    firsts = np.unique(sample @ rng.normal(size=sample.shape[1]), return_index=True)[1]
    if len(firsts) < FEWEST_ROWS:
        return False
    sample = sample[np.sort(firsts)]
    graph = neighbor_graph(sample, min(LINKS, len(firsts) - 1), metric)
    # One column can make groups alone, and no shuffle undoes those.
    if _has_islands(graph.indices) or _has_a_column_of_groups(sample):
        return False
    if _are_correlated(sample, rng):
        return False
    chance = [
        neighbor_graph(_shuffled(sample, rng), NEIGHBORS, metric).distances.mean(dtype=np.float64)
        for _ in range(SHUFFLES if len(firsts) < FEW_ROWS else 1)
    ]
    least = min(ALIKE * np.mean(chance), np.mean(chance) - 3 * np.std(chance))
    return bool(graph.distances[:, :NEIGHBORS].mean(dtype=np.float64) > least)


def _positions(distances: Array) -> Array:
    """Rows that lie at these distances, by classical scaling."""
    squares = np.square(distances / (distances.max() or 1), dtype=np.float64)
    squares -= squares.mean(axis=0)
    values, vectors = np.linalg.eigh(squares.mean(axis=1, keepdims=True) - squares)
    kept = values >= 1e-6 * values[-1]
    return vectors[:, kept] * np.sqrt(values[kept])


def _has_islands(neighbors: Array) -> bool:
    count, links = neighbors.shape
    entries = np.ones(neighbors.size), neighbors.ravel(), np.arange(count + 1) * links
    parts = sp.csgraph.connected_components(sp.csr_array(entries, (count, count)), False)[1]
    return bool(np.bincount(parts).max() < 0.95 * count)


def _are_correlated(rows: Matrix, rng: np.random.Generator) -> bool:
    """Whether a direction stands out, which among many columns hardly brings neighbours nearer."""
    if sp.issparse(rows) or not np.ptp(rows):
        return False
    rows = np.subtract(rows, rows[0], dtype=np.float64) / np.ptp(rows)
    rows -= rows.mean(axis=0)

    def leading_variance(some: Array) -> float:
        direction: Array = rng.normal(size=(some.shape[1],))
        for _ in range(10):
            direction = (some @ (direction / (np.linalg.norm(direction) or 1))) @ some
        return float(np.linalg.norm(direction))

    return leading_variance(rows) > STANDING_OUT * leading_variance(_shuffled(rows, rng))


def _has_a_column_of_groups(rows: Matrix) -> bool:
    """Whether a column that counts in the distances has a deep valley between two peaks."""
    if sp.issparse(rows) or len(rows) < 4 * LINKS:
        return False
    ranges = np.ptp(rows, axis=0)
    ordered = np.sort(rows[:, ranges >= ranges.max() / 3], axis=0).astype(np.float64)
    step, window = 1 + len(rows) // 100, max(LINKS, len(rows) // 8)
    # The spread of some successive values is inversely as the density there.
    spreads, dense_spreads = ((ordered[x:] - ordered[:-x]) / x for x in (step, window))
    before = np.minimum.accumulate(dense_spreads)[: len(spreads) - 2 * window]
    after = np.minimum.accumulate(dense_spreads[::-1])[::-1][window + step :]
    peaks = np.maximum(before, after)
    is_continuous = (np.diff(ordered, axis=0) > 0).sum(axis=0) >= 2 * LINKS
    is_valley = spreads[window:-window] > VALLEY * (1 + 3 / step) * peaks
    return bool((is_valley & (peaks > 0) & is_continuous).any())


def _shuffled(rows: Matrix, rng: np.random.Generator) -> Matrix:
    if not sp.issparse(rows):
        return rng.permuted(rows, axis=0)
    entries, count = rows.tocoo(), rows.shape[0]
    moved = (entries.row + rng.integers(count, size=rows.shape[1])[entries.col]) % count
    return sp.csr_array((entries.data, (moved, entries.col)), shape=rows.shape)
