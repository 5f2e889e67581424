"""Whether rows hold any pattern for a map to show."""

import numpy as np
import scipy.sparse as sp

from lowdim.neighbors.graph import neighbor_graph
from lowdim.rows.blocks import MemoryRows
from lowdim.runtime.types import Matrix

SAMPLED_ROWS = 1000
NEIGHBORS = 3
# Neighbours at least this far off, against those among shuffled rows, are no nearer than chance.
ALIKE = 0.97


def is_like_noise(X: Matrix, metric: str, rng: np.random.Generator) -> bool:
    """Shuffling each column destroys every pattern. If neighbours stay as near, there was none."""
    if metric == "precomputed" or X.shape[0] < 10 * NEIGHBORS:
        return False
    sample = MemoryRows(X).sample(SAMPLED_ROWS, rng)
    real, chance = (
        neighbor_graph(rows, NEIGHBORS, metric).distances.mean(dtype=np.float64)
        for rows in (sample, _shuffled(sample, rng))
    )
    return bool(real > ALIKE * chance)


def _shuffled(rows: Matrix, rng: np.random.Generator) -> Matrix:
    if not sp.issparse(rows):
        return rng.permuted(rows, axis=0)
    entries, count = rows.tocoo(), rows.shape[0]
    moved = (entries.row + rng.integers(count, size=rows.shape[1])[entries.col]) % count
    return sp.csr_array((entries.data, (moved, entries.col)), shape=rows.shape)
