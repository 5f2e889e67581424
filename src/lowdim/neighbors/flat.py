"""A flat index: exhaustive search, with rows laid out so that SIMD compares sixteen at once.

Distances are summed from differences. The usual shortcut through dot products loses all precision
between close rows that are far from the origin, and gives a row other bits alone than in a batch.
"""

from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from lowdim.neighbors.codes import squared_distances
from lowdim.neighbors.metrics import ABSOLUTE, JACCARD, SQUARED
from lowdim.neighbors.reservoir import Reservoirs, offer, prune
from lowdim.neighbors.top_k import Nearest, padded
from lowdim.runtime.checks import frozen
from lowdim.runtime.jit import inline, kernel, variant
from lowdim.runtime.permutations import stable_order
from lowdim.runtime.progress import progress
from lowdim.runtime.simd import WIDTH, Lanes, aligned, load, splat, store, where
from lowdim.runtime.simd_bytes import add_byte_products, unequal_bits
from lowdim.runtime.threads import parallel_map, spans, thread_count
from lowdim.runtime.types import Array

TILE = 6  # queries at once: their sums just fill the registers of AVX2
GROUP_VALUES = 2**16  # an arbitrary group of rows is sized to stay in the second-level cache
LEAST_WORK, WORK_PER_TASK = 2**23, 2**32  # in values compared
MOST_TILES = 320  # in a task, so that a group, once in the cache, serves many queries
ROUNDS = 1, 4  # the numbers of probes after which all queries lower their bounds
CODED = -1  # a summand for `coded`, whose values are words of codes


class Probes(NamedTuple):
    """For each query, the groups to search, the likeliest first.

    A group is skipped once the query's k-th distance so far is no more than the group's `needs`.
    """

    groups: Array
    needs: Array

    @classmethod
    def all_of(cls, groups: Array) -> Self:
        """Probes that no distance rules out, unless it is zero."""
        return cls(groups, np.zeros(groups.shape, np.float32))

    def of(self, queries: Array) -> Self:
        return type(self)(self.groups[queries], self.needs[queries])


class FlatIndex:
    """float32 `points`, where row i belongs to group `groups[i]`, or to an arbitrary one."""

    def __init__(
        self,
        points: Array,
        summand: int = SQUARED,
        groups: Array | None = None,
        group_count: int = 0,
    ) -> None:
        self.summand, self.columns = summand, points.shape[1]
        count, points = len(points), frozen(points, np.float32)
        width, facts = (part.shape[1] for part in self._as_stored(points, np.arange(1)))
        if groups is None:
            groups = np.arange(count) // padded(min(2048, GROUP_VALUES // width + 1))
        self.order = stable_order(groups)
        self.sizes = np.bincount(groups, minlength=group_count)
        spare = -self.sizes % WIDTH
        self._starts = np.concatenate([[0], np.cumsum(self.sizes + spare)])
        self._rows = np.full(self._starts[-1], -1, np.int32)
        self._rows[np.arange(count) + np.repeat(spare.cumsum() - spare, self.sizes)] = self.order
        self._values = aligned((len(self._rows) // WIDTH, width, WIDTH), np.float32)
        # A spare slot has the facts that put it at infinity.
        self._facts = np.empty((facts, len(self._rows)), "f4")

        def fill(panels: slice) -> None:
            rows = self._rows[slots := slice(WIDTH * panels.start, WIDTH * panels.stop)]
            values, facts = self._as_stored(points, rows)
            _fill(values, rows, self._values[panels])
            if len(self._facts):
                self._facts[:, slots] = np.where(rows[:, None] < 0, (0, np.inf), facts).T

        parallel_map(fill, spans(len(self._values), max(1, 2**15 // self.columns)))

    def _as_stored(self, points: Array, rows: Array) -> tuple[Array, Array]:
        return self._as_measured(points, rows)

    def _as_measured(self, points: Array, rows: Array) -> tuple[Array, Array]:
        """Some rows as the kernel reads them, and facts of each. For Jaccard, bits and a count."""
        if self.summand != JACCARD:
            return frozen(points.take(rows, axis=0)), np.empty((0, 0), np.float32)
        bits = np.packbits(points[rows] != 0, axis=1)
        words = np.pad(bits, [(0, 0), (0, -bits.shape[1] % 4)]).view(np.uint32)
        ones = np.bitwise_count(words).sum(axis=1, dtype=np.float32)
        return frozen(words.view(np.float32)), np.column_stack([ones, ones])

    def search(
        self,
        queries: Array,
        count: int,
        probes: Probes | None = None,
        order: Array | None = None,
        is_rough: bool = False,
    ) -> Nearest:
        """The `count` nearest rows to each query, in the groups of its `probes` or in all.

        Queries are taken in `order`, which is fastest if it keeps close ones together.
        """
        if queries.shape[1] != self.columns:
            raise ValueError(f"Queries have {queries.shape[1]} columns, not {self.columns}.")
        queries = frozen(queries, np.float32)
        order = np.arange(len(queries), dtype=np.int32) if order is None else order
        shape = len(queries), count
        found = Nearest(np.empty(shape, np.int32), np.empty(shape, np.float32))
        work = self._values.size * (probes.groups.shape[1] / len(self.sizes) if probes else 1)
        # A query's result does not depend on the others, so a few are shared among the threads.
        each = max(len(queries) / thread_count(), LEAST_WORK / work)
        tiles = np.clip(min(each, WORK_PER_TASK / work) // TILE + 1, 4, MOST_TILES)
        tasks = spans(len(queries), TILE * int(tiles))

        def search_some(span: slice) -> None:
            chosen = order[span]
            own = probes and probes.of(chosen)
            found.put(chosen, self._nearest(queries, chosen, own, count, is_rough))
            advance()

        with progress("Neighbours", len(tasks)) as advance:
            parallel_map(search_some, tasks)
        return found

    def _nearest(
        self, queries: Array, rows: Array, probes: Probes | None, count: int, is_rough: bool
    ) -> Nearest:
        """One task of a search: for `queries[rows]`, each with a row of `probes`."""
        return self._scanned(*self._as_measured(queries, rows), probes, count)

    def _scanned(self, values: Array, facts: Array, probes: Probes | None, count: int) -> Nearest:
        best = Reservoirs.empty(len(values), count)
        # The likeliest groups go first: what they give shuts out most later candidates.
        ends = ROUNDS if probes else ()
        if probes is None:
            groups = np.tile(np.arange(len(self.sizes), dtype=np.int32), (len(values), 1))
            probes = Probes.all_of(groups)
        width, given = probes.groups.shape[1], Probes(*map(frozen, probes))
        for first, last in pairwise([0, *(end for end in ends if end < width), width]):
            _scanner(self.summand)(
                values, facts, *given, first, last, self._values, self._facts, self._rows,
                self._starts, best,
            )  # fmt: skip
        return best.nearest()


@kernel
def _fill(values: Array, rows: Array, panels: Array) -> None:
    # Spare lanes lie at infinity, so they are nobody's neighbour.
    for slot in range(len(rows)):
        for column in range(values.shape[1]):
            value = values[slot, column] if rows[slot] >= 0 else np.float32(np.inf)
            panels[slot // WIDTH, column, slot % WIDTH] = value


@inline
def _add(kind: int, sums: Lanes, values: Lanes, query: float) -> Lanes:
    if kind == CODED:
        return add_byte_products(sums, values, query)
    if kind == JACCARD:
        return sums + unequal_bits(values, query)
    difference = values - query
    if kind == SQUARED:
        return sums + difference * difference
    if kind == ABSOLUTE:
        return sums + abs(difference)
    return sums + where(difference != 0, where(abs(difference) < np.inf, 1, np.inf), 0)


@inline
def measure(
    kind: int, queries: Array, tile: Array, panels: Array, start: int, stop: int, out: Array
) -> None:
    """Write the distances from the tile's queries to slots start..stop, one query after another."""
    q0, q1, q2, q3, q4, q5 = tile[0], tile[1], tile[2], tile[3], tile[4], tile[5]
    columns, size = queries.shape[1], stop - start
    for slot in range(start, stop, WIDTH):
        s0 = s1 = s2 = s3 = s4 = s5 = splat(0)
        for column in range(columns):
            values = load(panels, slot * columns + column * WIDTH)
            s0 = _add(kind, s0, values, queries[q0, column])
            s1 = _add(kind, s1, values, queries[q1, column])
            s2 = _add(kind, s2, values, queries[q2, column])
            s3 = _add(kind, s3, values, queries[q3, column])
            s4 = _add(kind, s4, values, queries[q4, column])
            s5 = _add(kind, s5, values, queries[q5, column])
        at = slot - start
        store(out, at, s0)
        store(out, at + size, s1)
        store(out, at + 2 * size, s2)
        store(out, at + 3 * size, s3)
        store(out, at + 4 * size, s4)
        store(out, at + 5 * size, s5)


@inline
def _finish(kind: int, sums: Lanes, own: Array, query: int, facts: Array, slot: int) -> Lanes:
    """The distances, for the summands whose sums are not yet those."""
    first, second = load(facts, slot), load(facts, facts.shape[1] + slot)
    if kind == CODED:
        return squared_distances(sums, own, query, first, second)
    twice = own[query, 0] + first + sums
    return where(second < np.inf, 2 * sums / where(twice > 1, twice, 1), np.inf)


@cache
def _scanner(summand: int) -> Callable[..., None]:
    has_facts = summand in (JACCARD, CODED)

    def scan(
        queries: Array, own: Array, groups: Array, needs: Array, first_probe: int, last_probe: int,
        panels: Array, facts: Array, rows: Array, starts: Array, best: Reservoirs,
    ) -> None:  # fmt: skip
        # Chain each group's visitors, so that a group is read once for all of them.
        latest = np.empty(len(starts) - 1, np.int32)
        for group in range(len(latest)):  # `np.full` would take a tenth of a second to compile
            latest[group] = -1
        earlier, visitors = np.empty(groups.size, np.int32), np.empty(groups.size, np.int32)
        visits, largest = 0, 0
        for query in range(len(queries)):
            for probe in range(first_probe, last_probe):
                if needs[query, probe] < best.bounds[query]:
                    group = groups[query, probe]
                    earlier[visits], visitors[visits] = latest[group], query
                    latest[group], visits = visits, visits + 1
                    largest = max(largest, starts[group + 1] - starts[group])

        offered, tile = np.empty(TILE * largest, np.float32), np.empty(TILE, np.uint64)
        for member in range(TILE):
            tile[member] = 0
        for group in range(len(latest)):
            visit, start, stop = latest[group], starts[group], starts[group + 1]
            while visit >= 0:
                size = 0
                while visit >= 0 and size < TILE:
                    tile[size], visit = visitors[visit], earlier[visit]
                    size += best.bounds[tile[size]] > 0  # else its copies fill its list
                if size == 0:
                    break
                measure(summand, queries, tile, panels, start, stop, offered)
                for member in range(size):
                    query, first = int(np.int64(tile[member])), member * (stop - start)
                    if has_facts:
                        for slot in range(start, stop, WIDTH):
                            at = first + slot - start
                            sums = load(offered, at)
                            store(offered, at, _finish(summand, sums, own, query, facts, slot))
                    offer(best, query, offered, first, first + stop - start, rows, start)
        for query in range(len(queries)):
            prune(best, query)

    return variant(scan, summand)
