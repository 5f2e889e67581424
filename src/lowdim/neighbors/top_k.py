"""What every search for the k nearest rows is asked, and what it gives."""

from typing import NamedTuple

import numpy as np

from lowdim.runtime.simd import WIDTH
from lowdim.runtime.types import Array

EXACT_ROWS = 4096  # among more rows than this, a search may be approximate
# Among wide or sparse rows no higher recall is sought, since the last few neighbours cost the most.
HIGHEST_RECALL = 0.984
CHECKED_ROWS = 300  # the sample on which an approximate search measures its recall


class Nearest(NamedTuple):
    """For each query, row numbers and distances, nearest first."""

    indices: Array
    distances: Array

    @classmethod
    def empty(cls, queries: int, count: int) -> "Nearest":
        shape = queries, count
        return cls(np.full(shape, -1, np.int32), np.full(shape, np.inf, np.float32))

    def first(self, count: int) -> "Nearest":
        return Nearest(self.indices[:, :count], self.distances[:, :count])

    def put(self, queries: Array | slice, found: "Nearest") -> None:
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
