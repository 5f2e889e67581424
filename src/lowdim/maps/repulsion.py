"""t-SNE's repulsive forces and their normalisation Z: exact for few points, else from a grid."""

from functools import partial

import numpy as np

from lowdim.maps.field import Field
from lowdim.maps.layout import Task
from lowdim.neighbors.top_k import padded
from lowdim.runtime.jit import kernel
from lowdim.runtime.simd import WIDTH, load, splat, store, total
from lowdim.runtime.threads import even_spans, parallel_map, spans
from lowdim.runtime.types import Array

EXACT_POINTS = 1200
PAIRS_PER_TASK, POINTS_PER_TASK = 2**20, 2**14
NOWHERE = 1e15
ROOM_FOR_NEW_POINTS = 10.0


class Repulsion:
    """Each point's repulsive force before dividing by Z, `push`, and its part of Z, `potential`."""

    def __init__(self, points: Array, fixed_sources: Array | None = None) -> None:
        self._points = points
        self._sources = points if fixed_sources is None else fixed_sources
        planes, count, _ = self._sources.shape
        self._exact = planes > 1 or count <= EXACT_POINTS
        self._is_fixed, self._field = fixed_sources is not None, None
        if self._is_fixed and not self._exact:
            self._field = Field(self._sources[0], ROOM_FOR_NEW_POINTS)
        self._is_line = not self._sources[0, :, 1].any()
        self.push = np.empty_like(points)
        self.potential = np.empty(points.shape[1], np.float32)

    def tasks(self) -> list[Task]:
        """The work that may run beside the attraction's. `finish` must follow it."""
        if not self._exact:
            return [] if self._is_fixed else [self._solve_field]
        planes, count, _ = self._sources.shape
        by_axis = np.full((2 * planes, padded(count)), NOWHERE, np.float32)
        by_axis[:, :count] = self._sources.transpose(0, 2, 1).reshape(-1, count)
        arrays = self._points, by_axis, self.push, self.potential
        parts = spans(self._points.shape[1], max(1, PAIRS_PER_TASK // count))
        return [partial(_sum_pairs, span.start, span.stop, *arrays) for span in parts]

    def _solve_field(self) -> None:
        self._field = Field(self._sources[0])

    def finish(self) -> None:
        if field := self._field:
            arrays = self._points[0], self.push[0], self.potential
            parts = even_spans(len(self.potential), POINTS_PER_TASK)
            parallel_map(lambda span: field.read(*(x[span] for x in arrays)), parts)
            if self._is_line:
                # The grid's rounding errors would grow, and push a one-column map off its line.
                self.push[0, :, 1] = 0

    def mean_potential(self) -> float:
        """Z / n, for points that repel each other. Each point's own term of 1 is left out."""
        return max(float(self.potential.mean(dtype=np.float64)) - 1, 1e-6)


@kernel
def _sum_pairs(
    first: int, last: int, points: Array, by_axis: Array, push: Array, potential: Array
) -> None:
    axes, count = by_axis.shape
    squares = np.empty(count, np.float32)
    for point in range(first, last):
        x, y = points[0, point, 0], points[0, point, 1]
        sums = sum_x = sum_y = splat(0)
        for at in range(0, count, WIDTH):
            dx, dy = x - load(by_axis, at), y - load(by_axis, count + at)
            spread = 1 + dx * dx + dy * dy
            for axis in range(2, axes):
                offset = points[axis // 2, point, axis % 2] - load(by_axis, axis * count + at)
                spread += offset * offset
            closeness = 1 / spread
            square = closeness * closeness
            store(squares, at, square)
            sums += closeness
            sum_x += square * dx
            sum_y += square * dy
        potential[point] = total(sums)
        push[0, point, 0] = total(sum_x)
        push[0, point, 1] = total(sum_y)
        for axis in range(2, axes):
            here, sums = points[axis // 2, point, axis % 2], splat(0)
            for at in range(0, count, WIDTH):
                sums += load(squares, at) * (here - load(by_axis, axis * count + at))
            push[axis // 2, point, axis % 2] = total(sums)
