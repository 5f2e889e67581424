"""An inverted index: kernels that find sparse rows through the columns that a query shares.

A distance is a sum over columns. It is each row's sum against zero, corrected in the columns where
both rows have a value, so only the posting lists of the query's own columns are read.
"""

from typing import Any, NamedTuple

import numpy as np

from lowdim.neighbors.metrics import ABSOLUTE, JACCARD, SQUARED
from lowdim.neighbors.reservoir import Reservoirs, offer, prune
from lowdim.runtime.jit import ZERO, inline, kernel
from lowdim.runtime.simd import WIDTH
from lowdim.runtime.types import Array


class Compressed(NamedTuple):
    """The arrays of a CSR or CSC matrix: indptr, indices and data."""

    starts: Array
    places: Array
    values: Array


class Measured(NamedTuple):
    """CSR rows, with each one's distance from zero and, for correlation, its scaled mean."""

    lines: Compressed
    sizes: Array
    means: Array


@inline
def _summand(kind: int, difference: float) -> float:
    if kind == SQUARED:
        return difference * difference
    return abs(difference) if kind == ABSOLUTE else 1.0 * (difference != 0)


@inline
def saving(kind: int, mine: Any, theirs: float) -> float:
    """How much less two values of a column differ from each other than both do from zero."""
    if kind == SQUARED:
        return (mine + mine) * theirs
    return _summand(kind, mine) + _summand(kind, theirs) - _summand(kind, mine - theirs)


@inline
def distance(kind: int, sizes: float, saved: float, between_means: float) -> float:
    gaps = sizes - saved - between_means**2
    gaps = gaps if gaps > 1e-14 * sizes else 0.0  # what is left of equal rows is rounding
    return 2 * gaps / max(sizes + gaps, 1.0) if kind == JACCARD else gaps


@kernel
def sizes_of(kind: int, rows: Compressed) -> Array:
    sizes = np.zeros(len(rows.starts) - 1)
    for row in range(len(sizes)):
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            sizes[row] += _summand(kind, rows.values[entry])
    return sizes


@kernel
def scan_all(
    kind: int,
    chosen: Array,
    queries: Measured,
    rows: Measured,
    columns: Compressed,
    best: Reservoirs,
) -> None:
    """The nearest rows to each of the `chosen` queries."""
    (starts, places, values), sizes, means = queries.lines, rows.sizes, rows.means
    saved, labels = np.zeros(len(sizes)), np.arange(len(sizes) + WIDTH, dtype=np.int32)
    offered = np.full(-(-len(sizes) // WIDTH) * WIDTH, np.inf, np.float32)
    for turn, query in enumerate(chosen):
        for entry in range(starts[query], starts[query + 1]):
            column, mine = places[entry], values[entry]
            first, last = np.uint64(columns.starts[column]), np.uint64(columns.starts[column + 1])
            for at in range(first, last):
                saved[columns.places[at]] += saving(kind, mine, columns.values[at])
        size, mean = queries.sizes[query], queries.means[query]
        for row in range(len(sizes)):
            offered[row] = distance(kind, size + sizes[row], saved[row], mean - means[row])
            saved[row] = 0
        offer(best, turn, offered, 0, len(offered), labels, ZERO)
        prune(best, turn)
