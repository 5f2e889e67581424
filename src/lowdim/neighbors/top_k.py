"""Top-k selection: each query's nearest rows so far, kept sorted as candidates arrive."""

from typing import NamedTuple

import numpy as np

from lowdim.runtime.jit import inline
from lowdim.runtime.simd import (
    WIDTH,
    as_bits,
    equals,
    load,
    lowest_bit,
    shift_in,
    splat,
    store,
    where,
)
from lowdim.runtime.types import Array

# In a list this long it pays to skip the lanes that a newcomer does not move.
LONG_LIST = 128
EXACT_ROWS = 4096  # among more rows than this, a search may be approximate
CHECKED_ROWS = 300  # the sample on which an approximate search measures its recall


class Nearest(NamedTuple):
    """For each query, row numbers and distances, nearest first."""

    indices: Array
    distances: Array

    @classmethod
    def empty(cls, queries: int, count: int) -> "Nearest":
        """Lists with room for `count`, rounded up to whole lanes."""
        shape = queries, padded(count)
        return cls(np.full(shape, -1, np.int32), np.full(shape, np.inf, np.float32))

    def first(self, count: int) -> "Nearest":
        return Nearest(self.indices[:, :count], self.distances[:, :count])

    def put(self, queries: Array, found: "Nearest") -> None:
        self.indices[queries], self.distances[queries] = found


class Effort(NamedTuple):
    """How hard a search tries."""

    recall: float = 0.99  # the share of true neighbours to find
    most_compared: float = np.inf  # rows for each query, at which it settles for less
    is_rough: bool = False  # whether an order by 8-bit codes will do, and their distances


EXACT, ROUGH = Effort(1.0), Effort(1.0, is_rough=True)  # both exhaustive


def without_own(found: Nearest, rows: Array) -> Nearest:
    """Each row's neighbours less the row itself."""
    # A row comes first in its own list unless it has copies, which may even crowd it out.
    tied = np.flatnonzero(found.indices[:, 0] != rows)
    others_last = np.argsort(found.indices[tied] != rows[tied, None], axis=1, kind="stable")
    crowded_out = found.indices[tied, others_last[:, 0]] != rows[tied]
    others_last[crowded_out] = np.roll(np.arange(found.indices.shape[1]), 1)
    for part in found:
        part[tied] = np.take_along_axis(part[tied], others_last, axis=1)
    return Nearest(found.indices[:, 1:], found.distances[:, 1:])


def padded(count: int) -> int:
    return -(-count // WIDTH) * WIDTH


@inline
def keep_nearest(
    offered: Array,
    start: int,
    stop: int,
    labels: Array,
    label_start: int,
    indices: Array,
    distances: Array,
    query: int,
    count: int,
) -> None:
    """Merge the distances `offered[start:stop]`, whole lanes of them, into the query's list.

    Their row numbers begin at `labels[label_start]`. Of equal distances the earlier stays first.
    """
    bound = distances[query, count - 1]
    for at in range(start, stop, WIDTH):
        closer = as_bits(load(offered, at) < bound)
        while closer:
            position = at + lowest_bit(closer)
            closer &= closer - 1
            distance, label = offered[position], labels[label_start + position - start]
            insert(distance, label, indices, distances, query)
        bound = distances[query, count - 1]


@inline
def is_listed(lists: Array, row: int, value: int) -> bool:
    matches = 0
    for at in range(row * lists.shape[1], (row + 1) * lists.shape[1], WIDTH):
        matches |= as_bits(equals(load(lists, at), value))
    return matches != 0


@inline
def insert(distance: float, label: int, indices: Array, distances: Array, query: int) -> None:
    """Put one row into the query's list, without a branch: everything farther moves up one lane."""
    width = distances.shape[1]
    first = query * width
    before, labels_before = splat(-1), load(indices, first)
    if width > LONG_LIST:
        skipped = width - WIDTH
        while skipped and distances[query, skipped - 1] > distance:
            skipped -= WIDTH
        first += skipped
    for lane in range(first, (query + 1) * width, WIDTH):
        here, labels_here = load(distances, lane), load(indices, lane)
        below, labels_below = shift_in(before, here), shift_in(labels_before, labels_here)
        moves, follows = here > distance, below > distance
        store(distances, lane, where(moves, where(follows, below, distance), here))
        store(indices, lane, where(moves, where(follows, labels_below, label), labels_here))
        before, labels_before = here, labels_here
