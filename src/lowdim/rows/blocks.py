"""Rows that solvers visit a block at a time, without knowing where the blocks live."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
import scipy.sparse as sp

from lowdim.rows.products import product, transposed
from lowdim.runtime.threads import even_spans, parallel_map, spans, thread_count
from lowdim.runtime.types import Array, Matrix

BLOCK_VALUES, SPARSE_VALUES = 2**21, 2**20
BLOCK_ROWS = 256, 8192
HALVED_FROM = 2**18  # values, from which a second thread is worth waking


class Rows(Protocol):
    """A matrix as a series of blocks of rows, each a dense array or CSR."""

    shape: tuple[int, int]
    dtype: np.dtype[Any]

    def sum(self, function: Callable[[Matrix], Array]) -> Array:
        """The sum of `function` over the blocks, in float64 and in block order."""

    def stack(self, function: Callable[[Matrix], Matrix]) -> Matrix:
        """`function` of each block, one below the other."""

    def sample(self, count: int, rng: np.random.Generator) -> Matrix:
        """Up to `count` different rows, in memory."""

    def gram_times(self, columns: Array) -> Array:
        """X.T @ X @ columns."""
        return self.sum(lambda block: MemoryRows(block).gram_times(columns)).astype(self.dtype)


class MemoryRows(Rows):
    """A dense array or a CSR matrix, whose blocks go to the thread pool."""

    def __init__(self, matrix: Matrix, block_rows: int | None = None) -> None:
        self.matrix, self.shape, self.dtype = matrix, matrix.shape, matrix.dtype
        if block_rows is None and sp.issparse(matrix):
            block_rows = max(BLOCK_ROWS[0], matrix.shape[0] * SPARSE_VALUES // max(1, matrix.nnz))
            block_rows = min(block_rows, 4 * BLOCK_ROWS[1])
        elif block_rows is None:
            block_rows = int(np.clip(BLOCK_VALUES // max(1, matrix.shape[1]), *BLOCK_ROWS))
            if matrix.size > HALVED_FROM:
                block_rows = min(block_rows, max(BLOCK_ROWS[0], (len(matrix) + 1) // 2))
        self._spans = even_spans(matrix.shape[0], block_rows)
        self._transposed: Matrix = None

    def _apply(self, function: Callable[[Matrix], Matrix], some: list[slice]) -> list[Matrix]:
        if len(self._spans) <= 1:
            return [function(self.matrix)]
        return parallel_map(lambda span: function(row_slice(self.matrix, span)), some)

    def sum(self, function: Callable[[Matrix], Array]) -> Array:
        total: Any = None
        # A few blocks at a time, since each result may be as large as a covariance matrix.
        for wave in spans(len(self._spans), 4 * thread_count()):
            for part in self._apply(function, self._spans[wave]):
                if total is None:
                    total = np.array(part, dtype=np.float64)
                else:
                    total += part
        return total

    def stack(self, function: Callable[[Matrix], Matrix]) -> Matrix:
        return stacked(self._apply(function, self._spans))

    def sample(self, count: int, rng: np.random.Generator) -> Matrix:
        if count >= self.shape[0]:
            return self.matrix
        return self.matrix[chosen_rows(self.shape[0], count, rng)]

    def gram_times(self, columns: Array) -> Array:
        # With the transpose at hand both products split by row, and nothing large is summed.
        if self._transposed is None:
            self._transposed = transposed(self.matrix, columns.shape[1])
        return product(self._transposed, product(self.matrix, columns))


class MappedRows(Rows):
    """Other rows, with each block changed as it is visited, so that no whole copy is made."""

    def __init__(
        self, rows: Rows, change: Callable[[Matrix], Matrix], dtype: Any, columns: int | None = None
    ) -> None:
        self._rows, self._change = rows, change
        self.shape, self.dtype = (rows.shape[0], columns or rows.shape[1]), np.dtype(dtype)

    def sum(self, function: Callable[[Matrix], Array]) -> Array:
        change = self._change  # a worker is sent the function, and must not be sent the rows
        return self._rows.sum(lambda block: function(change(block)))

    def stack(self, function: Callable[[Matrix], Matrix]) -> Matrix:
        change = self._change
        return self._rows.stack(lambda block: function(change(block)))

    def sample(self, count: int, rng: np.random.Generator) -> Matrix:
        return self._change(self._rows.sample(count, rng))


def chosen_rows(rows: int, count: int, rng: np.random.Generator) -> Array:
    return np.sort(rng.choice(rows, count, replace=False)) if count < rows else np.arange(rows)


def row_slice(matrix: Matrix, span: slice) -> Matrix:
    """These rows, sharing the matrix's memory. SciPy's own slices are copies."""
    if not sp.issparse(matrix) or matrix.format != "csr":
        return matrix[span]
    starts = matrix.indptr[span.start : span.stop + 1]
    block, entries = sp.csr_array((len(starts) - 1, matrix.shape[1])), slice(starts[0], starts[-1])
    block.data, block.indices = matrix.data[entries], matrix.indices[entries]
    block.indptr = starts - starts[0]
    # Or SciPy would sort these arrays in place, and they may be the caller's.
    block.has_canonical_format = matrix.has_canonical_format
    return block


def stacked(parts: list[Matrix]) -> Matrix:
    if len(parts) == 1:
        return parts[0]
    return sp.vstack(parts, format="csr") if sp.issparse(parts[0]) else np.concatenate(parts)


def dense(block: Matrix) -> Array:
    return block.toarray() if sp.issparse(block) else block


def times_power_of_two(values: Array, power: int, out: Array | None = None) -> Array:
    """A quicker np.ldexp. A factor that the type may not hold is applied in two steps."""
    if abs(power) < 100:
        return np.multiply(values, 2.0**power, out=out)
    return np.multiply(values * 2.0 ** (power // 2), 2.0 ** (power - power // 2), out=out)
