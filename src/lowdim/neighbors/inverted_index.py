"""An inverted index: kernels that find sparse rows through the columns that a query shares.

A distance is a sum over columns. It is each row's sum against zero, corrected in the columns where
both rows have a value, so only the posting lists of the query's own columns are read.
"""

from typing import NamedTuple

import numpy as np

from lowdim.neighbors.metrics import ABSOLUTE, JACCARD, SQUARED
from lowdim.neighbors.reservoir import Reservoirs, offer
from lowdim.runtime.jit import inline, kernel
from lowdim.runtime.simd import WIDTH
from lowdim.runtime.types import Array

TRACE = 1e-30  # marks a row as met, and changes no sum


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
def _saved(kind: int, mine: float, theirs: float) -> float:
    """How much less two values of a column differ from each other than both do from zero."""
    if kind == SQUARED:
        return 2 * mine * theirs
    return _summand(kind, mine) + _summand(kind, theirs) - _summand(kind, mine - theirs)


@inline
def _distance(kind: int, sizes: float, saved: float, between_means: float) -> float:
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
                saved[columns.places[at]] += _saved(kind, mine, columns.values[at])
        size, mean = queries.sizes[query], queries.means[query]
        for row in range(len(sizes)):
            offered[row] = _distance(kind, size + sizes[row], saved[row], mean - means[row])
            saved[row] = 0
        offer(best, turn, offered, 0, len(offered), labels, 0)


@inline
def _entries_per_square(starts: Array, places: Array, values: Array, budget: int) -> float:
    """How many postings to read for each unit of a query's squared weight.

    Short posting lists are read whole, and the others share the rest of the budget.
    """
    rate = 0.0
    for _ in range(5):
        spent, weight = 0.0, 0.0
        for entry in range(len(places)):
            length = starts[places[entry] + 1] - starts[places[entry]]
            is_whole = length <= rate * values[entry] ** 2
            spent += length * is_whole
            weight += values[entry] ** 2 * (not is_whole)
        rate = max(rate, (budget - spent) / max(weight, 1e-280)) if weight else rate
    return rate


@kernel
def scan_strongest(
    kind: int,
    chosen: Array,
    queries: Measured,
    rows: Measured,
    columns: Compressed,
    smallest: Array,
    budget: int,
    best: Reservoirs,
) -> None:
    """Shortlist rows by `budget` entries of a query's posting lists, and rerank exactly.

    The lists have their strongest entries first. The `smallest` rows may be near a query though
    they share nothing with it. The shortlist is as long as they are many.
    """
    (starts, places, values), sizes, means = queries.lines, rows.sizes, rows.means
    saved, spread = np.zeros(len(sizes), np.float32), np.zeros(len(columns.starts))
    met = np.empty(len(smallest) + budget + 2 * WIDTH, np.int32)
    offered = np.empty(len(met), np.float32)
    for turn, query in enumerate(chosen):
        own = slice(starts[query], starts[query + 1])
        size, mean, known = queries.sizes[query], queries.means[query], len(smallest)
        for at, row in enumerate(smallest):
            met[at], saved[row] = row, TRACE
        rate = _entries_per_square(columns.starts, places[own], values[own], budget)
        for column, mine in zip(places[own], values[own]):  # noqa: B905  (Numba has no `strict`)
            spread[column] = mine
            first = columns.starts[column]
            last = first + int(min(columns.starts[column + 1] - first, rate * mine * mine))
            for entry in range(np.uint64(first), np.uint64(last)):
                met[known] = other = columns.places[entry]
                known += saved[other] == 0
                saved[other] += _saved(kind, mine, columns.values[entry])
        for at in range(known):
            row = met[at]
            guess = _distance(kind, size + sizes[row], saved[row], mean - means[row])
            offered[at], saved[row] = guess if saved[row] else np.inf, 0
        listed = _shortlist(offered, met, known, len(smallest))
        for at in range(listed):
            row = met[at]
            exact = _saved_with(kind, spread, rows.lines, row)
            offered[at] = _distance(kind, size + sizes[row], exact, mean - means[row])
        offered[listed : listed + WIDTH] = np.inf
        offer(best, turn, offered, 0, listed, met, 0)
        for column in places[own]:
            spread[column] = 0


@inline
def _saved_with(kind: int, query: Array, rows: Compressed, row: int) -> float:
    saved = 0.0
    for entry in range(np.uint64(rows.starts[row]), np.uint64(rows.starts[row + 1])):
        saved += _saved(kind, query[rows.places[entry]], rows.values[entry])
    return saved


@inline
def _shortlist(guesses: Array, rows: Array, known: int, length: int) -> int:
    """Move the rows with the lowest guesses to the front: `length` of them, or a few more."""
    # Positive floats are ordered as their bits are, so halving the range of those finds the bound.
    bits, low, high = guesses[:known].view(np.int32), -1, 0x7F7FFFFF
    while high - low > 1:
        middle, within = (low + high) // 2, np.int32(0)
        for at in range(known):
            within += np.int32(bits[at] <= np.int32(middle))
        low, high = (middle, high) if within < length else (low, middle)
        if length <= within <= length + length // 8:
            break
    listed = 0
    for at in range(known):
        rows[listed] = rows[at]
        listed += bits[at] <= high
    return listed
