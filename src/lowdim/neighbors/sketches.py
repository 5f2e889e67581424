"""A sketch of each sparse row: its strongest values in the common columns, at two bytes each.

The posting lists of common words are too long to read, yet those words decide among the rows that
the rarer ones turn up. A sketch gives their part of a cosine, and is small enough to stay cached.
"""

from typing import NamedTuple, Self

import numpy as np

from lowdim.neighbors.inverted_index import Measured
from lowdim.runtime.jit import inline
from lowdim.runtime.simd import Lanes, gather_pairs, splat
from lowdim.runtime.simd_bytes import add_byte_products, byte_sums, replace_bytes
from lowdim.runtime.types import Array

SLOTS = 256  # the number of common columns
LEAST_SHARE = 0.14  # of the average row's squared length, below which they do not repay their cost
LOST_SHARE = 0.01  # of what they hold, which the sketches may leave out
MOST_BLOCKS = 16  # of four values; the time of a product grows with their square
# The codes of a value that is its row's whole length. A product of two rows must fit in an int16.
ROW_UNITS, QUERY_UNITS = 200, 127


class Sketches(NamedTuple):
    slots: Array  # for each column, its number among the common ones, or -1
    words: Array  # (rows, blocks, 2): four slots, and the codes of the row's values there

    @classmethod
    def none(cls) -> Self:
        return cls(np.empty(0, np.int16), np.empty((0, 0, 2), np.float32))

    @classmethod
    def of(cls, rows: Measured, columns: int) -> Self:
        """There are none if any value is negative, since the codes have no sign."""
        (starts, places, values), count = rows.lines, len(rows.sizes)
        owners = np.arange(count).repeat(np.diff(starts))
        shares = values / np.sqrt(rows.sizes + 1e-300).take(owners)
        weights = np.bincount(places, shares**2, max(columns, SLOTS))
        heaviest = np.argpartition(weights, -SLOTS)[-SLOTS:]
        if weights[heaviest].sum() < LEAST_SHARE * count or values.min() < 0:
            return cls.none()
        slots = np.full(len(weights), -1, np.int16)
        slots[heaviest] = np.arange(SLOTS)
        held = np.flatnonzero(slots.take(places) >= 0)
        owners, codes = owners[held], np.rint(ROW_UNITS * shares[held]).astype(np.int64)
        # Sorting these keys puts each row's strongest values first.
        keys = np.sort(owners << 16 | (255 - codes) << 8 | slots.take(places[held]))
        pairs, sizes = (keys & 255, ~keys >> 8 & 255), np.bincount(owners)
        ranks = np.arange(len(held)) - (sizes.cumsum() - sizes).take(owners)
        kept = np.bincount(ranks >> 2, pairs[1] ** 2).cumsum()
        blocks = 1 + int(np.searchsorted(kept, (1 - LOST_SHARE) * kept[-1]))
        if blocks > MOST_BLOCKS:
            return cls.none()
        # The values that do not fit go to one spare block at the end.
        block = np.where(ranks < 4 * blocks, owners * blocks + (ranks >> 2), count * blocks)
        octets, at = np.zeros(8 * (count * blocks + 1), np.uint8), 8 * block + (ranks & 3)
        octets[at], octets[at + 4] = pairs
        return cls(slots, octets[:-8].view(np.float32).reshape(count, blocks, 2))


@inline
def sketch_products(words: Array, firsts: Array, at: int, terms: Array, count: int) -> Lanes:
    """The products of a query's codes with those of sixteen rows.

    The rows' blocks begin at `firsts[at:]`. The query is `count` pairs of a slot and a code.
    """
    sums = splat(0)
    for block in range(words.shape[1]):
        slots, codes = gather_pairs(words, block, firsts, at)
        mine = splat(0)
        for term in range(count):
            mine = replace_bytes(mine, slots, terms[term, 0], terms[term, 1])
        sums = add_byte_products(sums, codes, mine)
    return byte_sums(sums, np.float32(0))
