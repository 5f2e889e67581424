"""Forces along a fixed list of pairs of points."""

from functools import partial
from itertools import pairwise

import numpy as np

from lowdim.maps.layout import Task
from lowdim.runtime.jit import inline, kernel
from lowdim.runtime.lanes import WIDTH, Lanes, gather_pairs, lane_numbers, load, splat, total, where
from lowdim.runtime.types import Array, Sparse

PAIRS_PER_TASK = 2**18


class Pairs:
    """Row i of `weights` lists the points that pull on point i, and how hard."""

    def __init__(self, weights: Sparse) -> None:
        self.starts = weights.indptr.astype(np.int64)
        # Lanes read past the end of a row, so the last row needs something to read.
        self.others = np.pad(weights.indices.astype(np.int32, copy=False), (0, WIDTH))
        self.weights = np.pad(weights.data.astype(np.float32, copy=False), (0, WIDTH))
        cuts = np.searchsorted(self.starts, np.arange(PAIRS_PER_TASK, weights.nnz, PAIRS_PER_TASK))
        self.spans = list(pairwise(np.unique([0, *cuts, weights.shape[0]]).tolist()))

    def tasks(self, points: Array, sources: Array, out: Array) -> list[Task]:
        """Work that writes sum(weight * (point - source) / (1 + r**2)) for each point."""
        lists = self.starts, self.others, self.weights
        return [partial(_pull, *span, *lists, points, sources, out) for span in self.spans]


@inline
def _offsets(
    points: Array, sources: Array, plane: int, row: int, others: Array, at: int
) -> tuple[Lanes, Lanes]:
    x, y = gather_pairs(sources[plane], others, at)
    return points[plane, row, 0] - x, points[plane, row, 1] - y


@kernel
def _pull(
    first: int,
    last: int,
    starts: Array,
    others: Array,
    weights: Array,
    points: Array,
    sources: Array,
    out: Array,
) -> None:
    # Each point writes only its own force, so the result does not depend on the thread count.
    planes, flat = len(points), sources[0]
    for row in range(first, last):
        x, y, stop = points[0, row, 0], points[0, row, 1], starts[row + 1]
        sum_x = sum_y = splat(0)
        for plane in range(1, planes):
            out[plane, row, 0] = out[plane, row, 1] = 0
        for at in range(starts[row], stop, WIDTH):
            other_x, other_y = gather_pairs(flat, others, at)
            dx, dy = x - other_x, y - other_y
            squared = dx * dx + dy * dy
            for plane in range(1, planes):
                du, dv = _offsets(points, sources, plane, row, others, at)
                squared += du * du + dv * dv
            strength = where(lane_numbers() < stop - at, load(weights, at), 0) / (1 + squared)
            sum_x += strength * dx
            sum_y += strength * dy
            for plane in range(1, planes):
                du, dv = _offsets(points, sources, plane, row, others, at)
                out[plane, row, 0] += total(strength * du)
                out[plane, row, 1] += total(strength * dv)
        out[0, row, 0], out[0, row, 1] = total(sum_x), total(sum_y)
