"""The potential sum(1 / (1 + r**2)) of many points in the plane, in time linear in their number.

This is multilevel summation. The points are spread on a grid with cubic B-splines. The kernel is
split into shells, each twice as wide and twice as smooth as the last, so that each is a small
stencil on a grid twice as coarse. The results are summed back down, and the splines read off the
potential and its gradient.
"""

import functools
from typing import Any

import numpy as np
import scipy

from lowdim.runtime import simd
from lowdim.runtime.jit import inline, kernel
from lowdim.runtime.simd import WIDTH, Lanes, load, store, total, where
from lowdim.runtime.types import Array

# Among many points, the nearest few give little of the potential, so a wider spacing will do.
SPACING, WIDE_SPACING, MANY_POINTS = 0.4, 0.6, 40_000
FINEST_SPACING = SPACING / 8
CELLS = 96, 2048  # the spacing halves or doubles to keep the map's side within these
REACH = 8  # of a stencil, in cells; also the border of zeros around every grid
LEVELS = 12
SMOOTHNESS = 4


class Field:
    """The potential of (rows, 2) `sources`, readable up to `margin` beyond them."""

    def __init__(self, sources: Array, margin: float = 0.0) -> None:
        left, bottom, right, top = _bounds(sources)
        width, height = right - left + 2 * margin, top - bottom + 2 * margin
        side, spacing = max(width, height), SPACING if len(sources) < MANY_POINTS else WIDE_SPACING
        while side < CELLS[0] * spacing and spacing > FINEST_SPACING:
            spacing /= 2
        while side > CELLS[1] * spacing:
            spacing *= 2
        rows, columns = int(height / spacing) + 5, int(width / spacing) + 5
        self._frame = np.array(
            [left - margin, bottom - margin, 1 / spacing, columns - 4, rows - 4], np.float32
        )

        shapes = [(rows, columns)]
        while max(shapes[-1]) > REACH + 1:
            shapes.append((shapes[-1][0] // 2 + 2, shapes[-1][1] // 2 + 2))
        self._potential = _solve(sources, self._frame, np.array(shapes), *_stencils(spacing))

    def read(self, points: Array, push: Array, potential: Array) -> None:
        """Write each point's potential, and its push: sum((point - source) / (1 + r**2) ** 2)."""
        _read(points, self._frame, self._potential, push, potential)


@functools.cache
def _stencils(spacing: float) -> tuple[Array, Array]:
    """Each level's quadrant of its shell, and of the kernel's remainder if it is the last."""
    steps = np.arange(-4 * REACH, 4 * REACH + 1) ** 2

    def smoothed(squared: Array, level: int) -> Array:
        # The kernel itself from half a stencil's reach outwards, and a polynomial inside.
        edge = (REACH / 2 * spacing * 2**level) ** 2 if level else 0
        return (1 - (np.maximum(edge - squared, 0) / (1 + edge)) ** SMOOTHNESS) / (1 + squared)

    def stencil(values: Array) -> Array:
        # The splines blur the kernel once in spreading and once in reading. This undoes both.
        quadrant = slice(4 * REACH, 5 * REACH + 1)
        return scipy.ndimage.spline_filter(scipy.ndimage.spline_filter(values))[quadrant, quadrant]

    shells, remainders = [], []
    for level in range(LEVELS):
        squared = np.add.outer(steps, steps) * (spacing * 2**level) ** 2
        shells.append(stencil(smoothed(squared, level) - smoothed(squared, level + 1)))
        remainders.append(stencil(smoothed(squared, level)))
    return np.array(shells, np.float32), np.array(remainders, np.float32)


@kernel
def _bounds(points: Array) -> tuple[float, float, float, float]:
    left = right = points[0, 0]
    bottom = top = points[0, 1]
    for row in range(len(points)):
        x, y = points[row, 0], points[row, 1]
        left, right = x if x < left else left, x if x > right else right
        bottom, top = y if y < bottom else bottom, y if y > top else top
    return left, bottom, right, top


@inline
def _by_node(node: Lanes, a: float, b: float, c: float, d: float) -> Lanes:
    return where(node < 2, where(node < 1, a, b), where(node < 3, c, d))


@inline
def _spline(node: Lanes, t: float) -> tuple[Lanes, Lanes]:
    """The weight of node 0, 1, 2 or 3 for a point `t` past node 1, and its slope."""
    constant = _by_node(node, 1 / 6, 4 / 6, 1 / 6, 0)
    linear = _by_node(node, -1 / 2, 0, 1 / 2, 0)
    square = _by_node(node, 1 / 2, -1, 1 / 2, 0)
    cube = _by_node(node, -1 / 6, 1 / 2, -1 / 2, 1 / 6)
    weight = constant + t * (linear + t * (square + t * cube))
    return weight, linear + t * (2 * square + t * (3 * cube))


@inline
def _locate(value: float, origin: float, per_unit: float, last: float) -> tuple[Any, Any]:
    cell: Any = (value - origin) * per_unit
    cell = cell if cell > 0 else np.float32(0)
    cell = cell if cell < last else last
    whole = np.int32(cell)
    return whole + REACH, cell - np.float32(whole)


@inline
def _patch_nodes() -> tuple[Lanes, Lanes]:
    down = simd.floor(simd.lane_numbers() * 0.25)
    return simd.lane_numbers() - 4 * down, down


@inline
def _new_grid(rows: int, columns: int) -> Array:
    stride = (columns + 2 * REACH + 2 * WIDTH - 1) // WIDTH * WIDTH
    return np.zeros((rows + 2 * REACH, stride), np.float32)


@kernel
def _solve(sources: Array, frame: Array, shapes: Array, shells: Array, remainders: Array) -> Array:
    charge = _new_grid(shapes[0, 0], shapes[0, 1])
    stride, (across, down) = charge.shape[1], _patch_nodes()
    left, bottom, per_unit, last_column, last_row = frame[0], frame[1], frame[2], frame[3], frame[4]
    for source in range(len(sources)):
        column, s = _locate(sources[source, 0], left, per_unit, last_column)
        row, t = _locate(sources[source, 1], bottom, per_unit, last_row)
        corner, weights = row * stride + column, _spline(across, s)[0] * _spline(down, t)[0]
        simd.store_patch(charge, corner, stride, simd.load_patch(charge, corner, stride) + weights)

    last = len(shapes) - 1
    potentials = []
    for level in range(last + 1):
        stencil = remainders[level] if level == last else shells[level]
        potentials.append(_convolve(charge, shapes[level, 0], shapes[level, 1], stencil))
        if level < last:
            charge = _coarsen(charge, shapes[level + 1, 0], shapes[level + 1, 1])
    for level in range(last - 1, -1, -1):
        _refine(potentials[level + 1], potentials[level], shapes[level, 0], shapes[level, 1])
    return potentials[0]


@inline
def _convolve(charge: Array, rows: int, columns: int, stencil: Array) -> Array:
    # The stencil is symmetric both ways: fold the rows, weigh them, then fold the columns.
    potential = _new_grid(rows, columns)
    stride = charge.shape[1]
    weighed = np.empty((REACH + 1, stride), np.float32)
    for row in range(REACH, rows + REACH):
        for column in range(0, stride, WIDTH):
            at = row * stride + column
            f0 = load(charge, at)
            f1 = load(charge, at - stride) + load(charge, at + stride)
            f2 = load(charge, at - 2 * stride) + load(charge, at + 2 * stride)
            f3 = load(charge, at - 3 * stride) + load(charge, at + 3 * stride)
            f4 = load(charge, at - 4 * stride) + load(charge, at + 4 * stride)
            f5 = load(charge, at - 5 * stride) + load(charge, at + 5 * stride)
            f6 = load(charge, at - 6 * stride) + load(charge, at + 6 * stride)
            f7 = load(charge, at - 7 * stride) + load(charge, at + 7 * stride)
            f8 = load(charge, at - 8 * stride) + load(charge, at + 8 * stride)
            for step in range(REACH + 1):
                near = f0 * stencil[step, 0] + f1 * stencil[step, 1] + f2 * stencil[step, 2]
                middle = f3 * stencil[step, 3] + f4 * stencil[step, 4] + f5 * stencil[step, 5]
                far = f6 * stencil[step, 6] + f7 * stencil[step, 7] + f8 * stencil[step, 8]
                store(weighed, step * stride + column, near + middle + far)
        for column in range(REACH, columns + REACH, WIDTH):
            sums = load(weighed, column)
            for step in range(1, REACH + 1):
                at = step * stride + column
                sums += load(weighed, at - step) + load(weighed, at + step)
            store(potential, row * stride + column, sums)
    return potential


# A spline is exactly (1, 4, 6, 4, 1) / 8 of five splines of half its width: coarse node j covers
# the fine nodes 2j - 4 to 2j.


@inline
def _coarsen(fine: Array, rows: int, columns: int) -> Array:
    coarse = _new_grid(rows, columns)
    line = np.empty(fine.shape[1], np.float32)
    for row in range(rows):
        for column in range(0, len(line), WIDTH):
            at, step = (REACH + 2 * row - 2) * len(line) + column, len(line)
            outer = load(fine, at - 2 * step) + load(fine, at + 2 * step)
            inner = load(fine, at - step) + load(fine, at + step)
            store(line, column, (outer + 4 * inner + 6 * load(fine, at)) * (1 / 64))
        source, target = line[REACH - 4 :], coarse[REACH + row, REACH:]
        for node in range(columns):
            ends = source[2 * node] + source[2 * node + 4]
            beside = source[2 * node + 1] + source[2 * node + 3]
            target[node] = ends + np.float32(4) * beside + np.float32(6) * source[2 * node + 2]
    return coarse


@inline
def _refine(coarse: Array, fine: Array, rows: int, columns: int) -> None:
    line = np.empty(coarse.shape[1], np.float32)
    for row in range(rows):
        a, b, c = (0, 4, 4) if row % 2 else (1, 6, 1)
        for column in range(0, len(line), WIDTH):
            at, step = (REACH + row // 2) * len(line) + column, len(line)
            mixed = (
                a * load(coarse, at) + b * load(coarse, at + step) + c * load(coarse, at + 2 * step)
            )
            store(line, column, mixed * (1 / 64))
        source, target = line[REACH:], fine[REACH + row, REACH:]
        for node in range((columns + 1) // 2):
            target[2 * node] += source[node] + np.float32(6) * source[node + 1] + source[node + 2]
            target[2 * node + 1] += np.float32(4) * (source[node + 1] + source[node + 2])


@kernel
def _read(points: Array, frame: Array, grid: Array, push: Array, potential: Array) -> None:
    stride, (across, down) = grid.shape[1], _patch_nodes()
    left, bottom, per_unit, last_column, last_row = frame[0], frame[1], frame[2], frame[3], frame[4]
    factor = np.float32(-0.5) * per_unit
    for point in range(len(points)):
        column, s = _locate(points[point, 0], left, per_unit, last_column)
        row, t = _locate(points[point, 1], bottom, per_unit, last_row)
        (weight_x, slope_x), (weight_y, slope_y) = _spline(across, s), _spline(down, t)
        patch = simd.load_patch(grid, row * stride + column, stride)
        potential[point] = total(patch * weight_x * weight_y)
        push[point, 0] = total(patch * slope_x * weight_y) * factor
        push[point, 1] = total(patch * weight_x * slope_y) * factor
