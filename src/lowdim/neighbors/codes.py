"""Scalar quantisation: each row as 8-bit codes times a scale of its own.

Codes take a quarter of the memory, and their dot products are exact integers, which a CPU sums
faster than floats.
"""

from typing import NamedTuple, Self

import numpy as np

from lowdim.runtime.jit import inline, kernel
from lowdim.runtime.simd import prefetch
from lowdim.runtime.threads import parallel_map, spans
from lowdim.runtime.types import Array

CACHE_LINE = 64
MOST_COLUMNS = 2**17  # past which a dot product could overflow int32


class Codes(NamedTuple):
    values: Array  # int8, padded with zeros to a multiple of eight columns
    scales: Array
    squares: Array  # the squared length of each coded row

    @classmethod
    def of(cls, points: Array) -> Self:
        rows, columns = points.shape
        values = np.empty((rows, columns + -columns % 8), np.int8)
        codes = cls(values, np.empty(rows, np.float32), np.empty(rows, np.float32))
        parallel_map(
            lambda span: _encode(points[span], *(part[span] for part in codes)), spans(rows, 4096)
        )
        return codes

    def take(self, rows: Array) -> Self:
        return type(self)(*(part[rows] for part in self))


@kernel
def _encode(points: Array, values: Array, scales: Array, squares: Array) -> None:
    for row in range(len(points)):
        # The bits of positive floats sort as the values do, and integers have a SIMD maximum.
        bits, largest, sums = points[row].view(np.int32), np.int32(0), np.int32(0)
        for column in range(len(bits)):
            largest = max(largest, np.int32(bits[column] & 0x7FFFFFFF))
        scale = max(np.int32(largest).view(np.float32) / np.float32(127), np.float32(1e-18))
        values[row, len(bits) :] = 0
        for column in range(len(bits)):
            values[row, column] = code = np.int32(np.rint(points[row, column] / scale))
            sums = np.int32(sums + code * code)
        scales[row], squares[row] = scale, scale * scale * np.float32(sums)


@inline
def dot(widened: Array, values: Array, row: int) -> np.int32:
    """The dot product of a coded row with other codes, which are `widened` to int16."""
    sums = np.int32(0)
    for column in range(len(widened)):
        sums = np.int32(sums + np.int32(widened[column]) * np.int32(values[np.uint32(row), column]))
    return sums


@inline
def prefetch_row(values: Array, row: int) -> None:
    for column in range(0, values.shape[1], CACHE_LINE // values.itemsize):
        prefetch(values, row * values.shape[1] + column)
