"""Top-k selection through a reservoir: an unsorted list, with room for over twice as many.

A candidate under the query's bound is appended without a branch. A full reservoir is pruned to
about k, which lowers the bound, and only what is left at the end is sorted. Of equal distances the
one that came first stays first.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from lowdim.neighbors.top_k import Nearest, padded
from lowdim.runtime.jit import borrowing, inline, kernel
from lowdim.runtime.simd import (
    WIDTH,
    Lanes,
    as_bits,
    count_bits,
    load,
    splat,
    store,
    store_chosen,
    tally,
)
from lowdim.runtime.types import Array

SPARE = 160  # room beyond twice the wanted rows; appending is cheaper than pruning
_NONE = np.zeros(WIDTH, np.int32)


class Reservoirs(NamedTuple):
    """One for each query. No distance is negative."""

    indices: Array
    distances: Array
    sizes: Array
    bounds: Array  # no row that is as far as this is among the nearest
    wanted: int

    @classmethod
    def empty(cls, queries: int, wanted: int) -> Self:
        shape = queries, padded(2 * wanted) + SPARE
        lists = np.empty(shape, np.int32), np.empty(shape, np.float32)
        return cls(*lists, np.zeros(queries, np.int64), np.full(queries, np.inf, "f4"), wanted)

    @classmethod
    def holding(cls, indices: Array, distances: Array, wanted: int) -> Self:
        best, size = cls.empty(len(indices), max(wanted, indices.shape[1])), indices.shape[1]
        best.indices[:, :size], best.distances[:, :size], best.sizes[:] = indices, distances, size
        return best._replace(wanted=wanted)

    def nearest(self) -> Nearest:
        """The wanted rows in order. Where too few were offered, the rest are -1 at infinity.

        The time grows with the square of a reservoir's size, so kernels end with `prune`.
        """
        found = Nearest.empty(len(self.sizes), self.wanted)
        places, tied = np.empty((2, self.distances.shape[1]), np.int32)
        _sort(self.indices, self.distances, self.sizes, places, tied, *found)
        return found


@borrowing
def offer(
    best: Reservoirs, query: int, offered: Array, start: int, stop: int, labels: Array, first: int
) -> None:
    """Offer the distances `offered[start:stop]`, whole lanes of them, to the query.

    Their row numbers begin at `labels[first]`.
    """
    begin, room = query * best.distances.shape[1], best.distances.shape[1] - 2 * WIDTH
    end, bound = begin + best.sizes[query], best.bounds[query]
    for at in range(start, stop, WIDTH):
        end = _append(best, end, load(offered, at), load(labels, first + at - start), bound)
        if end > begin + room:
            best.sizes[query] = end - begin
            prune(best, query)
            end, bound = begin + best.sizes[query], best.bounds[query]
    best.sizes[query] = end - begin


@borrowing
def prune(best: Reservoirs, query: int) -> None:
    """Keep the wanted number of the query's rows, or a few more, and lower its bound to them."""
    size, most = best.sizes[query], best.wanted + best.wanted // 8 + 3
    if size <= most:
        return
    first = query * best.distances.shape[1]
    # Floats that are not negative are ordered as their bits are, so a bisection of those ends.
    # Fewer than wanted are `below` the low end, and enough are `within` the high one.
    low, below, high, within = 0, 0, _bits(best.bounds[query]) + 1, size
    if best.bounds[query] == np.inf:
        high = 0
        for at in range(size):
            high = max(high, _bits(best.distances[query, at]) + 1)
    store(best.distances, first + size, splat(np.float32(np.inf)))
    step = 2**22  # the wanted rows are seldom many times nearer than the farthest
    while within > most and high - low > 1:
        middle, count, step = max((low + high) // 2, high - step), 0, 2 * step
        for at in range(first, first + size, WIDTH):
            count += count_bits(as_bits(load(best.distances, at) < _from_bits(middle)))
        is_enough = count >= best.wanted
        low, below = low if is_enough else middle, below if is_enough else count
        high, within = middle if is_enough else high, count if is_enough else within
    if within > most:  # many rows tie at the low end, and only the first of them stay
        for at in range(size):
            if _bits(best.distances[query, at]) == low and (below := below + 1) > best.wanted:
                best.distances[query, at] = np.inf
    kept, limit = first, _from_bits(high)
    for at in range(first, first + size, WIDTH):
        kept = _append(best, kept, load(best.distances, at), load(best.indices, at), limit)
    best.sizes[query] = kept - first
    best.bounds[query] = min(best.bounds[query], _from_bits(low if within > most else high))


@inline
def _append(best: Reservoirs, end: int, distances: Lanes, labels: Lanes, bound: float) -> int:
    """Append the lanes that are under the bound. Returns the new end."""
    closer = as_bits(distances < bound)
    store_chosen(best.distances, end, distances, closer)
    store_chosen(best.indices, end, labels, closer)
    return end + count_bits(closer)


@inline
def _bits(distance: float) -> Any:
    return np.int64(np.float32(distance).view(np.int32) & 0x7FFFFFFF)


@inline
def _from_bits(bits: int) -> Any:
    return np.int32(bits).view(np.float32)


@kernel
def _sort(
    labels: Array, offered: Array, sizes: Array, places: Array, tied: Array, indices: Array,
    distances: Array,
) -> None:  # fmt: skip
    # A row's place is the number of those that are nearer, which SIMD counts without a branch.
    for query in range(len(sizes)):
        for at in range(0, sizes[query], WIDTH):
            own, nearer = load(offered, query * len(places) + at), load(_NONE, 0)
            for other in range(sizes[query]):
                nearer = tally(nearer, own > offered[query, other])
            store(places, at, nearer)
            store(tied, at, load(_NONE, 0))
        for at in range(sizes[query]):
            rank = np.uint32(places[at])
            place, tied[rank] = np.uint32(rank + tied[rank]), tied[rank] + 1
            if place < indices.shape[1]:
                indices[query, place] = labels[query, at]
                distances[query, place] = offered[query, at]
