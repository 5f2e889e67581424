"""NN-descent's local join: compare all rows of a group with each other, as a small matrix product.

A row's group is its neighbours and its reverse neighbours. An entry is twice a row number, plus
one if it is old, which means that it was in this group in the last round. Two old entries have
already met.
"""

import numpy as np

from lowdim.neighbors.codes import TO_UNSIGNED, Codes, prefetch_row, squared_distances
from lowdim.neighbors.flat import CODED, TILE, measure
from lowdim.runtime import simd
from lowdim.runtime.jit import inline, kernel
from lowdim.runtime.simd import WIDTH, as_bits, equals, interleave, load, store
from lowdim.runtime.types import Array

# A hub's reverse neighbours are joined this many at a time. Rows on the fringe of the data often
# meet only there, so leaving some out costs much recall.
MOST_REVERSE = 256


@kernel
def join(
    codes: Codes,
    forward: Array,
    starts: Array,
    reverse: Array,
    indices: Array,
    bounds: Array,
    room: int,
) -> tuple[Array, Array]:
    """Join each row of `forward` with its part of `reverse`, which begins at its `starts`.

    Returns up to `room` offers as (row, newcomer) pairs, and their distances. An offer is nearer
    than the row's bound, and not yet among its `indices`. Offers past `room` are lost, which costs
    only recall.
    """
    size, width = forward.shape[1] + MOST_REVERSE + WIDTH, codes.words.shape[1]
    members, facts = np.empty(size, np.int32), np.zeros((3, size), np.float32)
    words, unsigned = np.zeros((size, width), np.float32), np.zeros((size, width), np.float32)
    coded_bits, bits = codes.words.view(np.uint32), words.view(np.uint32)
    unsigned_bits, tile = unsigned.view(np.uint32), np.empty(TILE, np.uint64)
    panel, sums = np.empty(width * WIDTH, np.float32), np.empty(TILE * WIDTH, np.float32)
    offers, distances = np.empty((room, 2), np.int32), np.empty(room, np.float32)
    offered = noted = 0
    for group in range(len(forward)):
        parts = max(1, -(-(starts[group + 1] - starts[group]) // MOST_REVERSE))
        for part in range(parts):
            some = reverse[starts[group] + part : starts[group + 1] : parts]
            new = _gather(forward[group], some, 0, members, 0)
            count = _gather(forward[group], some, 1, members, new) if new else 0
            for at in range(count):
                prefetch_row(coded_bits, members[min(at + 3, count - 1)])
                prefetch_row(indices, members[at])
                row = np.uint32(members[at])
                facts[0, at], facts[1, at] = codes.facts[row, 0], codes.facts[row, 1]
                facts[2, at] = bounds[row]
                for column in range(width):
                    bits[at, column] = word = coded_bits[row, column]
                    unsigned_bits[at, column] = word ^ TO_UNSIGNED

            for first in range(0, count, WIDTH):
                _transpose(unsigned, first, panel)
                scales, squares = load(facts, first), load(facts, size + first)
                for at in range(min(new, first + WIDTH - 1)):
                    place = at % TILE * WIDTH
                    if place == 0:
                        for member in range(TILE):
                            tile[member] = at + member
                        measure(CODED, words, tile, panel, 0, WIDTH, sums)
                    products, own = load(sums, place), members[at]
                    squared = squared_distances(products, codes.facts, own, scales, squares)
                    store(sums, place, squared)
                    later = (1 << min(WIDTH, count - first)) - (1 << max(0, at + 1 - first))
                    mine = as_bits(squared < facts[2, at]) & later
                    theirs = as_bits(squared < load(facts, 2 * size + first)) & later
                    closer = mine | theirs << WIDTH
                    while closer and noted < room:
                        side, lane = divmod(simd.lowest_bit(closer), WIDTH)
                        offers[noted, side] = members[at]
                        offers[noted, 1 - side] = members[first + lane]
                        distances[noted] = sums[place + lane]
                        closer, noted = closer & (closer - 1), noted + 1
            offered = noted = _unlisted(offers, distances, offered, noted, indices)
    return offers[:offered].copy(), distances[:offered].copy()


@inline
def is_listed(lists: Array, row: int, value: int) -> bool:
    matches = 0
    for at in range(row * lists.shape[1], (row + 1) * lists.shape[1], WIDTH):
        matches |= as_bits(equals(load(lists, at), value))
    return matches != 0


@inline
def _unlisted(offers: Array, distances: Array, start: int, stop: int, indices: Array) -> int:
    """Drop those of some offers that are listed already, as most are. Returns where they end."""
    for at in range(start, stop):
        row, other = offers[at, 0], offers[at, 1]
        offers[start, 0], offers[start, 1], distances[start] = row, other, distances[at]
        start += not is_listed(indices, row, other)
    return start


@inline
def _gather(forward: Array, reverse: Array, is_old: int, members: Array, count: int) -> int:
    """Add a group's new or old rows to `members`, each once. Returns how many it then holds."""
    for entry in forward:
        members[count] = entry >> 1
        count += (entry >= 0) & (entry & 1 == is_old)
    for entry in reverse:
        if entry & 1 == is_old:
            is_mutual = False
            for at in range(len(forward)):
                is_mutual |= np.int32(forward[at] | 1) == np.int32(entry | 1)
            members[count] = entry >> 1
            count += not is_mutual
    return count


@inline
def _transpose(words: Array, first: int, panel: Array) -> None:
    """Lay sixteen rows out by column, four columns at a time."""
    width = words.shape[1]
    for column in range(0, width, 4):
        at = first * width + column
        a, b = simd.load_patch(words, at, width), simd.load_patch(words, at + 4 * width, width)
        c = simd.load_patch(words, at + 8 * width, width)
        d = simd.load_patch(words, at + 12 * width, width)
        # Each perfect shuffle rotates the six bits of a value's position by one.
        for _ in range(4):
            (a, b), (c, d) = interleave(a, c), interleave(b, d)
        store(panel, column * WIDTH, a)
        store(panel, (column + 1) * WIDTH, b)
        store(panel, (column + 2) * WIDTH, c)
        store(panel, (column + 3) * WIDTH, d)
