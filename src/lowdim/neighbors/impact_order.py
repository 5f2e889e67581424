"""Approximate search of an inverted index whose posting lists are in impact order.

The strongest entries of a query's lists give a shortlist, which is then reranked exactly.
"""

from collections.abc import Callable
from functools import cache, partial
from operator import call
from typing import Any

import numpy as np

from lowdim.neighbors.inverted_index import Compressed, Measured, distance, saving
from lowdim.neighbors.metrics import JACCARD, SQUARED
from lowdim.neighbors.reservoir import Reservoirs, offer, prune
from lowdim.neighbors.sketches import QUERY_UNITS, ROW_UNITS, Sketches, sketch_products
from lowdim.runtime.jit import ZERO, inline, variant
from lowdim.runtime.simd import WIDTH, prefetch, splat, store
from lowdim.runtime.threads import parallel_map
from lowdim.runtime.types import Array

TRACE = np.float32(1e-30)  # marks a row as met, and changes no sum
COMMON_CLAIM = 0.4  # a sketched column's list only has to turn up rows, and so gets less


class ImpactOrder:
    """Rows `are_alike` if all have one size, and no mean."""

    def __init__(self, rows: Measured, columns: Compressed, summand: int, are_alike: bool) -> None:
        self._rows, self._summand, self._are_alike = rows, summand, are_alike
        is_product = summand in (SQUARED, JACCARD)
        parts: list[Callable[[], Any]] = [
            partial(Sketches.of, rows, len(columns.starts)) if is_product else Sketches.none,
            partial(_strongest_first, columns, rows.sizes),
            # Sizes that are alike differ only by rounding, which depends on the CPU.
            partial(np.argsort, rows.sizes * (not are_alike), kind="stable"),
        ]
        self._sketches, self._postings, self._smallest_first = parallel_map(call, parts)
        self.blocks = self._sketches.words.shape[1]

    def search(self, chosen: Array, queries: Measured, budget: int, best: Reservoirs) -> None:
        """Offer each of the `chosen` queries the rows that `budget` postings lead to."""
        length = shortlist_length(best.wanted, budget, self.blocks > 0)
        listed, smallest = Reservoirs.empty(len(chosen), length), self._smallest_first[:length]
        given, starts = (chosen, queries, self._rows), queries.lines.starts
        longest = int((starts[chosen + 1] - starts[chosen]).max())
        _shortlister(self._summand, self._are_alike)(
            *given, self._postings, self._sketches, smallest, budget, longest, listed
        )
        room = listed.indices.shape[1]
        _reranker(self._summand)(
            *given, len(self._postings.starts), listed.indices.ravel(), listed.sizes, room, best
        )


def shortlist_length(count: int, budget: int, is_sketched: bool) -> int:
    """How many rows to rerank, by trials on texts. Sketches make the guesses much closer."""
    if is_sketched:
        return count + count // 3 + budget // 150
    return 2 * count + int(1.5 * budget**0.5)


def _strongest_first(columns: Compressed, sizes: Array) -> Compressed:
    starts, rows, values = columns
    strengths = (np.abs(values) / np.sqrt(sizes + 1e-300).take(rows)).astype(np.float32)
    owners = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    order = np.argsort((owners << 32) - strengths.view(np.int32))
    return Compressed(starts, rows[order], values[order].astype(np.float32))


@inline
def _entries_per_claim(lengths: Array, claims: Array, count: int, budget: int) -> float:
    """How many postings a list gets for each unit of its claim.

    Short posting lists are read whole, and the others share the rest of the budget.
    """
    rate = 0.0
    for _ in range(4):
        spent, weight = 0.0, 0.0
        for entry in range(count):
            is_whole = lengths[entry] <= rate * claims[entry]
            spent += lengths[entry] * is_whole
            weight += claims[entry] * (not is_whole)
        rate = max(rate, (budget - spent) / max(weight, 1e-280)) if weight else rate
    return rate


@cache
def _shortlister(kind: int, are_alike: bool) -> Callable[..., None]:
    def shortlist(
        chosen: Array, queries: Measured, rows: Measured, columns: Compressed, sketches: Sketches,
        smallest: Array, budget: int, longest: int, best: Reservoirs,
    ) -> None:  # fmt: skip
        """Offer the rows in `budget` entries of each query's posting lists, at a guessed distance.

        The lists have their strongest entries first. The `smallest` rows may be near a query
        though they share nothing with it. No query has more values than the `longest`.
        """
        (starts, places, values), sizes, means = queries.lines, rows.sizes, rows.means
        met = np.empty(len(smallest) + budget + 2 * WIDTH, np.int32)
        saved, offered = np.zeros(len(sizes), np.float32), np.empty(len(met), np.float32)
        firsts, products = np.zeros(len(met), np.int32), np.zeros(len(met), np.float32)
        lengths, claims = np.empty(longest), np.empty(longest)
        terms, blocks = np.empty((longest, 2), np.int8), sketches.words.shape[1]
        for turn in range(len(chosen)):
            query = chosen[turn]
            begin, count = starts[query], starts[query + 1] - starts[query]
            size, mean = queries.sizes[query], queries.means[query]
            for entry in range(count):
                column, mine = places[begin + entry], values[begin + entry]
                lengths[entry] = columns.starts[column + 1] - columns.starts[column]
                is_common = blocks > 0 and sketches.slots[column] >= 0
                claims[entry] = mine * mine * abs(mine) * (COMMON_CLAIM if is_common else 1)
                first = min(columns.starts[column], len(columns.places) - 1)
                prefetch(columns.places, first)
                prefetch(columns.values, first)
            rate = _entries_per_claim(lengths, claims, count, budget)

            # The sketches stand in for the common lists that are cut short.
            known, cut, norm = np.uint64(0), ZERO, np.sqrt(size) + 1e-150
            for row in smallest:
                met[known], saved[row], known = row, TRACE, known + np.uint64(1)
            for entry in range(count):
                column, mine = places[begin + entry], np.float32(values[begin + entry])
                first, read = columns.starts[column], min(lengths[entry], rate * claims[entry])
                is_sketched = blocks > 0 and sketches.slots[column] >= 0 and read < lengths[entry]
                if is_sketched:
                    terms[cut, 0] = sketches.slots[column]
                    terms[cut, 1], cut = int(np.rint(QUERY_UNITS * mine / norm)), cut + 1
                for at in range(np.uint64(first), np.uint64(first + int(read))):
                    met[known] = other = columns.places[at]
                    part = TRACE if is_sketched else saving(kind, mine, columns.values[at])
                    saved[other] += np.float32(part)
                    known += np.uint64(1)
            for at in range(known):
                other = np.uint32(met[at])
                offered[at], saved[other] = saved[other], 0
                if cut:
                    firsts[at] = other * blocks
                    prefetch(sketches.words, 2 * other * blocks)
            for at in range(0, np.int64(known) if cut else 0, WIDTH):
                store(products, at, sketch_products(sketches.words, firsts, at, terms, cut))

            unit = 2 * norm / (ROW_UNITS * QUERY_UNITS) if cut else 0.0  # of the products
            both, factor = np.float32(size + sizes[0]), np.float32(unit * np.sqrt(sizes[0]))
            for at in range(known):
                if are_alike:
                    guess = max(both - offered[at] - factor * products[at], np.float32(0))
                else:
                    other = np.uint32(met[at])
                    whole = offered[at] + unit * np.sqrt(np.float32(sizes[other])) * products[at]
                    guess = distance(kind, size + sizes[other], whole, mean - means[other])
                # A row that was met twice had nothing left the second time.
                offered[at] = guess if offered[at] else np.float32(np.inf)
            store(offered, known, splat(np.float32(np.inf)))
            offer(best, turn, offered, 0, int(np.int64(known)), met, ZERO)
            prune(best, turn)

    return variant(shortlist, kind, are_alike)


@cache
def _reranker(kind: int) -> Callable[..., None]:
    def rerank(
        chosen: Array, queries: Measured, rows: Measured, width: int, labels: Array,
        counts: Array, room: int, best: Reservoirs,
    ) -> None:  # fmt: skip
        """Offer each query its shortlist at exact distances. Each has `room` in `labels`."""
        ((starts, places, values), sizes, means), lines = rows, queries.lines
        spread, offered = np.zeros(width), np.empty(room, np.float32)
        for turn in range(len(chosen)):
            query = chosen[turn]
            for entry in range(lines.starts[query], lines.starts[query + 1]):
                spread[lines.places[entry]] = lines.values[entry]
            size, mean, count = queries.sizes[query], queries.means[query], counts[turn]
            for at in range(count):
                row = np.uint32(labels[turn * room + at])
                prefetch(sizes, row)
                for end in min(starts[row], len(places) - 1), max(starts[row + 1] - 1, 0):
                    prefetch(places, end)
                    prefetch(values, end)
            for at in range(count):
                row, saved = np.uint32(labels[turn * room + at]), 0.0
                for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                    saved += saving(kind, spread[places[entry]], values[entry])
                offered[at] = distance(kind, size + sizes[row], saved, mean - means[row])
            store(offered, count, splat(np.float32(np.inf)))
            offer(best, turn, offered, 0, count, labels, turn * room)
            prune(best, turn)
            for entry in range(lines.starts[query], lines.starts[query + 1]):
                spread[lines.places[entry]] = 0

    return variant(rerank, kind)
