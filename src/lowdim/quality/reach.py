"""Whether new rows are of the kind that a map was made from."""

import numpy as np

from lowdim.rows.blocks import MemoryRows
from lowdim.rows.lengths import distances_to, unit_rows
from lowdim.runtime.types import Array, Matrix

SAMPLED_ROWS = 5000
BEYOND = 1.5  # times as far from the middle as nearly all of the map's rows


def reach_of(rows: Matrix, metric: str) -> tuple[Array, float] | None:
    """The rows' middle, and how far from it they go."""
    if metric == "precomputed":
        return None
    sample = _as_compared(MemoryRows(rows).sample(SAMPLED_ROWS, np.random.default_rng(0)), metric)
    middle = np.ravel(sample.mean(axis=0))
    return middle, BEYOND * float(np.quantile(distances_to(middle, sample), 0.99))


def count_beyond(reach: tuple[Array, float] | None, rows: Matrix, metric: str) -> int:
    if reach is None:
        return 0
    far = MemoryRows(rows).stack(lambda some: distances_to(reach[0], _as_compared(some, metric)))
    return int(np.sum(far > reach[1]))


def _as_compared(rows: Matrix, metric: str) -> Matrix:
    return (unit_rows(rows) if metric == "cosine" else rows).astype(np.float64)
