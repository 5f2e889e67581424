"""Scalar quantisation: each row as 8-bit codes times a scale of its own.

Codes take a quarter of the memory, and a CPU sums their products four times as fast as floats'.
Four codes make a word, which travels as the bits of a float32.
"""

from typing import NamedTuple, Self

import numpy as np

from lowdim.runtime.jit import inline, kernel
from lowdim.runtime.simd import Lanes, prefetch, where
from lowdim.runtime.simd_bytes import byte_sums
from lowdim.runtime.threads import parallel_map, spans
from lowdim.runtime.types import Array

CACHE_LINE = 64
# `add_byte_products` needs codes this small. It keeps two sums, each over half of a word's codes
# and in 16 bits, and no dot product can overflow them if each half of a row is this short.
LARGEST, LONGEST_HALF = 79, 181
# One side of a product must be unsigned. XOR with this adds 128 to each code, and the other side's
# bias takes that off again.
TO_UNSIGNED = np.uint32(0x80808080)


class Codes(NamedTuple):
    words: Array  # padded with zeros to a multiple of four
    facts: Array  # (rows, 3): the scale, the squared length, and the bias that `byte_sums` takes

    @classmethod
    def of(cls, points: Array, rows: Array) -> Self:
        """The codes of these rows of float32 `points`."""
        words = np.empty((len(rows), -(-points.shape[1] // 16) * 4), np.float32)
        facts, rows = np.empty((len(rows), 3), np.float32), rows.astype(np.int32)

        def encode(span: slice) -> None:
            _encode(points, rows[span], words[span].view(np.int8), facts[span])

        parallel_map(encode, spans(len(rows), 4096))
        return cls(words, facts)


@kernel
def _encode(points: Array, rows: Array, codes: Array, facts: Array) -> None:
    columns = np.int32(points.shape[1])
    for at in range(len(rows)):
        row, out = points[rows[at]], codes[at]
        # The bits of positive floats sort as the values do, and integers have a SIMD maximum.
        bits, largest = row.view(np.int32), np.int32(0)
        square = second = np.float32(0)
        for column in range(columns):
            largest = max(largest, np.int32(bits[column] & 0x7FFFFFFF))
            square += row[column] * row[column]
            second += row[column] * row[column] * np.float32(np.int32(column) >> 1 & 1)
        step = max(
            np.int32(largest).view(np.float32) / LARGEST,
            np.sqrt(max(second, square - second)) / (0.98 * LONGEST_HALF),
            1e-18,
        )
        out[columns:] = 0
        while True:
            factor, along = np.float32(1 / step), np.float32(0)
            sums = second_sums = squares = second_squares = np.int32(0)
            for column in range(columns):
                out[column] = code = np.int32(np.rint(row[column] * factor))
                in_second = np.int32(code * (np.int32(column) >> 1 & 1))
                along += row[column] * np.float32(code)
                sums, squares = np.int32(sums + code), np.int32(squares + code * code)
                second_sums = np.int32(second_sums + in_second)
                second_squares = np.int32(second_squares + in_second * code)
            if max(second_squares, squares - second_squares) <= LONGEST_HALF**2:
                break
            step *= 1.05
        # With this scale the error is at right angles to the row, so near rows suffer least.
        facts[at, 0], facts[at, 1] = square / along if along else 0, square
        bias = 128 * second_sums << 16 | 128 * (sums - second_sums) & 0xFFFF
        facts[at, 2] = np.int32(bias).view(np.float32)


@inline
def squared_distances(sums: Lanes, own: Array, row: int, scales: Lanes, squares: Lanes) -> Lanes:
    """From a `row` of the facts `own` to sixteen others, given the products of their words."""
    squared = squares + own[row, 1] - 2 * own[row, 0] * scales * byte_sums(sums, own[row, 2])
    return where(squared > 0, squared, 0)


@inline
def prefetch_row(values: Array, row: int) -> None:
    for column in range(0, values.shape[1], CACHE_LINE // values.itemsize):
        prefetch(values, row * values.shape[1] + column)
