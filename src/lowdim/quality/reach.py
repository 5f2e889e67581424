"""Whether new rows are of the kind that a map was made from."""

import numpy as np

from lowdim.rows.blocks import MemoryRows, unit_rows
from lowdim.runtime.types import Array, Matrix

SAMPLED_ROWS = 5000
BEYOND = 1.5  # times as far from the middle as nearly all of the map's rows


def reach_of(rows: Matrix, metric: str) -> tuple[Array, float] | None:
    """The rows' middle, and how far from it they go."""
    if metric == "precomputed":
        return None
    sample = _as_compared(MemoryRows(rows).sample(SAMPLED_ROWS, np.random.default_rng(0)), metric)
    middle = np.ravel(sample.mean(axis=0))
    return middle, BEYOND * float(np.quantile(_distances(sample, middle), 0.99))


def count_beyond(reach: tuple[Array, float] | None, rows: Matrix, metric: str) -> int:
    if reach is None:
        return 0
    far = MemoryRows(rows).stack(lambda some: _distances(_as_compared(some, metric), reach[0]))
    return int(np.sum(far > reach[1]))


def _as_compared(rows: Matrix, metric: str) -> Matrix:
    return (unit_rows(rows) if metric == "cosine" else rows).astype(np.float64)


def _distances(rows: Matrix, middle: Array) -> Array:
    if isinstance(rows, np.ndarray):
        scale = float(np.abs(away := rows - middle).max()) or 1  # squares could overflow
        return scale * np.linalg.norm(away / scale, axis=1)
    return np.sqrt(
        np.maximum(np.ravel(rows.power(2).sum(axis=1)) - 2 * (rows @ middle) + middle @ middle, 0)
    )
