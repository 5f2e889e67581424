"""Scalar quantisation: each row as 8-bit codes times a scale of its own.

Codes take a quarter of the memory, and a CPU sums their products four times as fast as floats'.
Four codes make a word, which travels as the bits of a float32.
"""

from typing import NamedTuple, Self

import numpy as np

from lowdim.runtime.jit import inline, kernel
from lowdim.runtime.simd import WIDTH, Lanes, floor, largest, load, prefetch, splat, total, where
from lowdim.runtime.simd_bytes import byte_sums, store_bytes
from lowdim.runtime.threads import parallel_map, spans
from lowdim.runtime.types import Array

CACHE_LINE = 64
# `add_byte_products` needs codes this small. It keeps two sums, each over half of a word's codes
# and in 16 bits, and no dot product can overflow them if each half of a row is this short.
LARGEST, LONGEST_HALF = 79, 181
# One side of a product must be unsigned. XOR with this adds 128 to each code, and the other side's
# bias takes that off again.
TO_UNSIGNED = np.uint32(0x80808080)
_IN_SECOND_HALF = (np.arange(WIDTH) >> 1 & 1).astype(np.float32)


class Codes(NamedTuple):
    words: Array  # padded with zeros to a multiple of four
    facts: Array  # (rows, 3): the scale, the squared length, and the bias that `byte_sums` takes

    @classmethod
    def of(cls, points: Array, rows: Array) -> Self:
        """The codes of these rows of float32 `points`. A row number of -1 gives arbitrary ones."""
        words = np.empty((len(rows), -(-points.shape[1] // 16) * 4), np.float32)
        facts, rows = np.empty((len(rows), 3), np.float32), rows.astype(np.int32)

        def encode(span: slice) -> None:
            row = np.zeros(4 * words.shape[1], np.float32)
            _encode(points, rows[span], row, words[span].view(np.int8), facts[span])

        parallel_map(encode, spans(len(rows), 4096))
        return cls(words, facts)


@kernel
def _encode(points: Array, rows: Array, row: Array, codes: Array, facts: Array) -> None:
    """`row` is room for one of the points, padded with zeros."""
    second = load(_IN_SECOND_HALF, 0)
    for at in range(len(rows)):
        own = np.uint32(max(0, rows[at]))
        for column in range(points.shape[1]):
            row[column] = points[own, column]
        prefetch_row(points, max(0, rows[min(at + 1, len(rows) - 1)]))
        squares = sizes = splat(0)
        for column in range(0, len(row), WIDTH):
            values = load(row, column)
            squares += values * values
            sizes = where(abs(values) > sizes, abs(values), sizes)
        longest = np.sqrt(max(total(squares * second), total(squares * (1 - second))))
        step = max(largest(sizes) / LARGEST, longest / (0.98 * LONGEST_HALF), 1e-18)
        while True:
            along = sums = lengths = splat(0)
            for column in range(0, len(row), WIDTH):
                values = load(row, column)
                code = floor(values * (1 / step) + 0.5)
                store_bytes(codes, at * len(row) + column, code)
                along, sums, lengths = along + values * code, sums + code, lengths + code * code
            if max(total(lengths * second), total(lengths * (1 - second))) <= LONGEST_HALF**2:
                break
            step *= 1.05
        # With this scale the error is at right angles to the row, so near rows suffer least.
        square, product = total(squares), total(along)
        facts[at, 0], facts[at, 1] = square / product if product else 0, square
        first_sum, second_sum = int(total(sums * (1 - second))), int(total(sums * second))
        facts[at, 2] = np.int32(128 * second_sum << 16 | 128 * first_sum & 0xFFFF).view(np.float32)


@inline
def squared_distances(sums: Lanes, own: Array, row: int, scales: Lanes, squares: Lanes) -> Lanes:
    """From a `row` of the facts `own` to sixteen others, given the products of their words."""
    squared = squares + own[row, 1] - 2 * own[row, 0] * scales * byte_sums(sums, own[row, 2])
    return where(squared > 0, squared, 0)


@inline
def prefetch_row(values: Array, row: int) -> None:
    for column in range(0, values.shape[1], CACHE_LINE // values.itemsize):
        prefetch(values, row * values.shape[1] + column)
