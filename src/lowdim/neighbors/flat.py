"""A flat index: exhaustive search, with rows laid out so that SIMD compares sixteen at once.

Distances are summed from differences. The usual shortcut through dot products loses all precision
between close rows that are far from the origin, and gives a row other bits alone than in a batch.
"""

import numpy as np

from lowdim.neighbors.metrics import ABSOLUTE, JACCARD, SQUARED
from lowdim.neighbors.top_k import Nearest, keep_nearest, padded
from lowdim.rows.blocks import MemoryRows
from lowdim.runtime.checks import frozen
from lowdim.runtime.jit import inline, kernel
from lowdim.runtime.progress import progress
from lowdim.runtime.simd import WIDTH, Lanes, aligned, load, splat, store, unequal_bits, where
from lowdim.runtime.threads import parallel_map, spans
from lowdim.runtime.types import Array

TILE = 6  # queries at once: their sums just fill the registers of AVX2
GROUP_VALUES = 2**16  # an arbitrary group of rows is sized to stay in the second-level cache
WORK_PER_TASK = 2**31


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
        points, ones = self._as_measured(points)
        count, width = points.shape
        if groups is None:
            groups = np.arange(count) // padded(min(2048, GROUP_VALUES // width + 1))
        self.order = np.argsort(groups, kind="stable").astype(np.int32)
        self.sizes = np.bincount(groups, minlength=group_count)
        spare = -self.sizes % WIDTH
        self._starts = np.concatenate([[0], np.cumsum(self.sizes + spare)])
        self._rows = np.full(self._starts[-1], -1, np.int32)
        self._rows[np.arange(count) + np.repeat(spare.cumsum() - spare, self.sizes)] = self.order
        self._ones = np.append(ones, np.float32(-1))[self._rows] if len(ones) else ones
        self._values = aligned((len(self._rows) // WIDTH, width, WIDTH), np.float32)
        rows = self._rows.reshape(-1, WIDTH)
        parallel_map(
            lambda part: _fill(points, rows[part], self._values[part]), spans(len(rows), 512)
        )

    def _as_measured(self, points: Array) -> tuple[Array, Array]:
        """The rows as the kernel reads them. For Jaccard, packed bits and each row's count."""
        if self.summand != JACCARD:
            return frozen(points, np.float32), np.empty(0, np.float32)
        bits = MemoryRows(points).stack(lambda block: np.packbits(block != 0, axis=1))
        words = np.pad(bits, [(0, 0), (0, -bits.shape[1] % 4)]).view(np.uint32)
        return frozen(words.view(np.float32)), np.bitwise_count(words).sum(axis=1, dtype=np.float32)

    def search(
        self, queries: Array, count: int, probes: Array | None = None, order: Array | None = None
    ) -> Nearest:
        """The `count` nearest rows to each query, in the groups `probes[query]` or in all.

        Queries are taken in `order`, which is fastest if it keeps close ones together.
        """
        if queries.shape[1] != self.columns:
            raise ValueError(f"Queries have {queries.shape[1]} columns, not {self.columns}.")
        queries, ones = self._as_measured(queries)
        order = np.arange(len(queries), dtype=np.int32) if order is None else order
        shape = len(queries), count
        found = Nearest(np.empty(shape, np.int32), np.empty(shape, np.float32))
        all_groups = np.arange(len(self.sizes), dtype=np.int32)
        share = 1 if probes is None else probes.shape[1] / len(all_groups)
        affordable = int(WORK_PER_TASK / (self._values.size * share))
        tasks = spans(len(queries), TILE * int(np.clip(affordable // TILE, 2, 80)))

        def search_some(span: slice) -> None:
            chosen = order[span]
            best = Nearest.empty(len(chosen), count)
            if probes is None:
                rounds = [np.tile(all_groups, (len(chosen), 1))]
            else:
                # The likeliest groups first: what they give shuts out most later candidates.
                rounds = np.split(probes[chosen], [1, 4], axis=1)
            for groups in rounds:
                _scan(
                    queries, chosen, frozen(groups), self._values, self._rows, self._starts,
                    (ones, self._ones), self.summand, *best, count,
                )  # fmt: skip
            found.indices[chosen], found.distances[chosen] = best.first(count)
            advance()

        with progress("Neighbours", len(tasks)) as advance:
            parallel_map(search_some, tasks)
        return found


@kernel
def _fill(points: Array, rows: Array, panels: Array) -> None:
    # Spare lanes lie at infinity, so they are nobody's neighbour.
    for panel in range(len(rows)):
        for lane in range(WIDTH):
            row = rows[panel, lane]
            for column in range(points.shape[1]):
                panels[panel, column, lane] = points[row, column] if row >= 0 else np.inf


@inline
def _summand(kind: int, values: Lanes, query: float) -> Lanes:
    if kind == JACCARD:
        return unequal_bits(values, query)
    difference = values - query
    if kind == SQUARED:
        return difference * difference
    if kind == ABSOLUTE:
        return abs(difference)
    return where(difference != 0, where(abs(difference) < np.inf, 1, np.inf), 0)


@inline
def _measure(
    kind: int, queries: Array, tile: Array, panels: Array, start: int, stop: int, out: Array
) -> None:
    """Write the distances from the tile's queries to slots start..stop, one query after another."""
    q0, q1, q2, q3, q4, q5 = tile[0], tile[1], tile[2], tile[3], tile[4], tile[5]
    columns, size = queries.shape[1], stop - start
    for slot in range(start, stop, WIDTH):
        s0 = s1 = s2 = s3 = s4 = s5 = splat(0)
        for column in range(columns):
            values = load(panels, slot * columns + column * WIDTH)
            s0 += _summand(kind, values, queries[q0, column])
            s1 += _summand(kind, values, queries[q1, column])
            s2 += _summand(kind, values, queries[q2, column])
            s3 += _summand(kind, values, queries[q3, column])
            s4 += _summand(kind, values, queries[q4, column])
            s5 += _summand(kind, values, queries[q5, column])
        at = slot - start
        store(out, at, s0)
        store(out, at + size, s1)
        store(out, at + 2 * size, s2)
        store(out, at + 3 * size, s3)
        store(out, at + 4 * size, s4)
        store(out, at + 5 * size, s5)


@inline
def _as_shares(unequal: Array, own: float, ones: Array) -> None:
    """Turn counts of unequal bits into Jaccard distances. A spare lane has -1 `ones`."""
    for at in range(0, len(unequal), WIDTH):
        gaps, theirs = load(unequal, at), load(ones, at)
        twice = own + theirs + gaps
        store(unequal, at, where(theirs < 0, np.inf, 2 * gaps / where(twice > 1, twice, 1)))


@kernel
def _scan(
    queries: Array,
    chosen: Array,
    probes: Array,
    panels: Array,
    rows: Array,
    starts: Array,
    ones: tuple[Array, Array],  # of the queries and of the slots
    summand: int,
    indices: Array,
    distances: Array,
    count: int,
) -> None:
    # Chain each group's visitors, so that a group is read once for all of them.
    latest = np.full(len(starts) - 1, -1, np.int64)
    earlier = np.empty(probes.size, np.int64)
    width, largest = probes.shape[1], 0
    for query in range(len(chosen)):
        for turn in range(width):
            group = probes[query, turn]
            earlier[query * width + turn] = latest[group]
            latest[group] = query * width + turn
            largest = max(largest, starts[group + 1] - starts[group])

    offered = np.empty(TILE * largest, np.float32)
    members, tile = np.empty(TILE, np.int64), np.empty(TILE, np.uint64)
    for group in range(len(latest)):
        visit, start, stop = latest[group], starts[group], starts[group + 1]
        while visit >= 0:
            size = 0
            while visit >= 0 and size < TILE:
                query, visit = visit // width, earlier[visit]
                if distances[query, count - 1] > 0:  # else it has a full list of its own copies
                    members[size] = query
                    size += 1
            if size == 0:
                break
            for member in range(TILE):
                tile[member] = chosen[members[min(member, size - 1)]]
            if summand == SQUARED:  # as a constant, so that this common case has no inner branch
                _measure(SQUARED, queries, tile, panels, start, stop, offered)
            else:
                _measure(summand, queries, tile, panels, start, stop, offered)
            for member in range(size):
                first, last = member * (stop - start), (member + 1) * (stop - start)
                if summand == JACCARD:
                    _as_shares(offered[first:last], ones[0][tile[member]], ones[1][start:stop])
                keep_nearest(
                    offered, first, last, rows, start, indices, distances, members[member], count
                )
