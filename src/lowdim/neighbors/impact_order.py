"""Approximate search of an inverted index whose posting lists are in impact order.

The strongest entries of a query's lists give a shortlist, which is then reranked exactly.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from lowdim.neighbors.inverted_index import Compressed, Measured, distance, saving
from lowdim.neighbors.reservoir import Reservoirs, offer, prune
from lowdim.runtime.jit import inline, variant
from lowdim.runtime.simd import WIDTH, prefetch, splat, store
from lowdim.runtime.types import Array

TRACE = 1e-30  # marks a row as met, and changes no sum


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


@cache
def shortlister(kind: int, are_alike: bool) -> Callable[..., None]:
    """The kernel for a summand. Rows `are_alike` if all have one size, and no mean."""

    def shortlist(
        chosen: Array, queries: Measured, rows: Measured, columns: Compressed, smallest: Array,
        budget: int, best: Reservoirs,
    ) -> None:  # fmt: skip
        """Offer the rows in `budget` entries of each query's posting lists, at a guessed distance.

        The lists have their strongest entries first. The `smallest` rows may be near a query
        though they share nothing with it.
        """
        (starts, places, values), sizes, means = queries.lines, rows.sizes, rows.means
        met = np.empty(len(smallest) + budget + 2 * WIDTH, np.int32)
        saved, offered = np.zeros(len(sizes), np.float32), np.empty(len(met), np.float32)
        for turn, query in enumerate(chosen):
            own, known = slice(starts[query], starts[query + 1]), np.uint64(len(smallest))
            for at, row in enumerate(smallest):
                met[at], saved[row] = row, TRACE
            rate = _entries_per_square(columns.starts, places[own], values[own], budget)
            for entry in range(own.start, own.stop):
                first, mine = columns.starts[places[entry]], np.float32(values[entry])
                length = min(columns.starts[places[entry] + 1] - first, rate * values[entry] ** 2)
                for at in range(np.uint64(first), np.uint64(first + int(length))):
                    met[known] = other = columns.places[at]
                    saved[other] += np.float32(saving(kind, mine, columns.values[at]))
                    known += np.uint64(1)
            for at in range(known):
                other = np.uint32(met[at])
                offered[at], saved[other] = saved[other], 0
            size, mean = queries.sizes[query], queries.means[query]
            both = np.float32(size + sizes[0])
            for at in range(known):
                if are_alike:
                    guess = max(both - offered[at], np.float32(0))
                else:
                    other = np.uint32(met[at])
                    guess = distance(kind, size + sizes[other], offered[at], mean - means[other])
                # A row that was met twice had nothing left the second time.
                offered[at] = guess if offered[at] else np.float32(np.inf)
            store(offered, known, splat(np.float32(np.inf)))
            offer(best, turn, offered, 0, int(np.int64(known)), met, 0)
            prune(best, turn)

    return variant(shortlist, kind, are_alike)


@cache
def reranker(kind: int) -> Callable[..., None]:
    def rerank(
        chosen: Array, queries: Measured, rows: Measured, width: int, listed: Reservoirs,
        best: Reservoirs,
    ) -> None:  # fmt: skip
        """Offer each query its `listed` rows, at their exact distances."""
        (starts, places, values), sizes, means = rows
        lines, labels = queries.lines, listed.indices
        spread, offered = np.zeros(width), np.empty(labels.shape[1], np.float32)
        for turn, query in enumerate(chosen):
            for entry in range(lines.starts[query], lines.starts[query + 1]):
                spread[lines.places[entry]] = lines.values[entry]
            size, mean, count = queries.sizes[query], queries.means[query], listed.sizes[turn]
            for at in range(count):
                first = min(starts[np.uint32(labels[turn, at])], len(places) - 1)
                prefetch(places, first)
                prefetch(values, first)
            for at in range(count):
                row, saved = np.uint32(labels[turn, at]), 0.0
                for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                    saved += saving(kind, spread[places[entry]], values[entry])
                offered[at] = distance(kind, size + sizes[row], saved, mean - means[row])
            store(offered, count, splat(np.float32(np.inf)))
            offer(best, turn, offered, 0, count, labels, turn * len(offered))
            prune(best, turn)
            for entry in range(lines.starts[query], lines.starts[query + 1]):
                spread[lines.places[entry]] = 0

    return variant(rerank, kind)
