"""Matrix products on the thread pool, for dense and sparse rows alike."""

import numpy as np
import scipy.sparse as sp

from lowdim.runtime.checks import frozen
from lowdim.runtime.jit import inline, kernel
from lowdim.runtime.memory import check_fits
from lowdim.runtime.simd import WIDTH, Lanes, aligned, load, load_four, splat, store, store_four
from lowdim.runtime.threads import even_spans, parallel_map, spans, thread_count
from lowdim.runtime.types import Array, Matrix, Sparse

# A sparse matrix reads the rows of the other factor at random, so it meets a slab of its columns
# at a time, narrow enough to stay in the cache. These are the widths that the kernel knows.
SLABS = NARROW, _, SLAB = 4, WIDTH, 4 * WIDTH
WORK_PER_TASK = 2**22, 2**28  # multiplications: the least that is worth a thread, and the most
# Below this many multiplications SciPy is done before a kernel would be loaded.
KERNEL_FROM = 2**21


def product(rows: Matrix, columns: Array) -> Array:
    """`rows @ columns` as a dense array of the rows' type."""
    if rows.shape[1] != columns.shape[0]:
        raise ValueError(f"Cannot multiply shapes {rows.shape} and {columns.shape}.")
    columns = columns.astype(rows.dtype, copy=False)
    if sp.issparse(rows) and rows.nnz * max(WIDTH, columns.shape[1]) < KERNEL_FROM:
        return rows @ columns
    if sp.issparse(rows) and rows.format == "csc" and columns.shape[1] <= NARROW:
        return _narrow_csc_product(rows, columns)
    size = rows.shape[0] * columns.shape[1] * rows.dtype.itemsize
    check_fits(size, "The result", "Ask for fewer columns.")
    result = aligned((rows.shape[0], columns.shape[1]), rows.dtype)
    if sp.issparse(rows):
        _sparse_product(rows.tocsr(), columns, result)
    else:
        work = int(np.clip(len(rows) * columns.size // 2 + columns.size, *WORK_PER_TASK))
        parts = even_spans(len(rows), max(256, work // max(1, columns.size)))
        parallel_map(lambda span: np.matmul(rows[span], columns, out=result[span]), parts)
    return result


def transposed(matrix: Matrix, width: int) -> Matrix:
    """The transpose, in the form that is quickest for products with `width` columns."""
    return matrix.T.tocsr() if sp.issparse(matrix) and width > NARROW else matrix.T


def gram(block: Matrix) -> Array:
    """`block.T @ block`, dense."""
    if not sp.issparse(block):
        return block.T @ block
    products = np.zeros((block.shape[1],) * 2, block.dtype)
    _add_outer_products(*kernel_arrays(block.tocsr()), products)
    return products


def kernel_arrays(rows: Sparse) -> tuple[Array, Array, Array]:
    indices = frozen(rows.indices, np.int32).view(np.uint32)
    return frozen(rows.indptr, np.int64), indices, frozen(rows.data)


def _as_slab(columns: Array) -> Array:
    width = next(width for width in SLABS if width >= columns.shape[1])
    if width == columns.shape[1] and columns.flags.c_contiguous and not columns.ctypes.data % 64:
        return frozen(columns)
    slab = aligned((len(columns), width), columns.dtype)
    slab.fill(0)
    if width == NARROW:  # NumPy is slow to copy short rows
        for column in range(columns.shape[1]):
            slab[:, column] = columns[:, column]
    else:
        slab[:, : columns.shape[1]] = columns
    return frozen(slab)


def _sparse_product(rows: Sparse, columns: Array, result: Array) -> None:
    starts, indices, values = kernel_arrays(rows)
    pieces = even_spans(
        rows.shape[0],
        1 + rows.shape[0] * 2**23 // (rows.nnz * max(WIDTH, min(SLAB, columns.shape[1]))),
    )

    def multiply_slab(part: slice) -> None:
        slab = _as_slab(columns[:, part])
        parallel_map(
            lambda span: _times_slab(
                starts[span.start :], indices, values, slab, result[span], part.start
            ),
            pieces,
        )

    parts = spans(columns.shape[1], SLAB)
    if len(parts) >= 2 * thread_count():
        parallel_map(multiply_slab, parts)  # which copies slabs side by side, too
    else:
        for part in parts:
            multiply_slab(part)


def _narrow_csc_product(matrix: Sparse, columns: Array) -> Array:
    starts, indices, values = kernel_arrays(matrix)
    slab, (height, width) = _as_slab(columns), matrix.shape

    def multiply(span: slice) -> Array:
        sums = np.zeros((height, NARROW), slab.dtype)
        _scatter(starts[span.start :], indices, values, slab[span], sums)
        return sums

    # Each part has sums of its own, so it must be worth their size.
    part = 1 + width * max(2**20, 24 * height) // matrix.nnz
    first, *rest = parallel_map(multiply, even_spans(width, part))
    return sum(rest, first)[:, : columns.shape[1]]


@inline
def _times_narrow(indices: Array, values: Array, slab: Array, first: int, last: int) -> Lanes:
    # Two sums, so that an addition need not wait for the one before.
    even = odd = splat(slab.dtype.type(0))
    for pair in range((last - first) // 2):
        one, other = np.uint64(first + 2 * pair), np.uint64(first + 2 * pair + 1)
        even += values[one] * load_four(slab, NARROW * indices[one])
        odd += values[other] * load_four(slab, NARROW * indices[other])
    if (last - first) % 2:
        even += values[last - 1] * load_four(slab, NARROW * indices[last - 1])
    return even + odd


@kernel
def _scatter(starts: Array, indices: Array, values: Array, slab: Array, sums: Array) -> None:
    for row in range(len(slab)):
        factors = load_four(slab, NARROW * row)
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            at = NARROW * indices[entry]
            store_four(sums, at, load_four(sums, at) + values[entry] * factors)


@kernel
def _times_slab(
    starts: Array, indices: Array, values: Array, slab: Array, result: Array, first_column: int
) -> None:
    sums, width = np.empty(SLAB, slab.dtype), slab.shape[1]
    for row in range(len(result)):
        first, last = starts[row], starts[row + 1]
        if width == NARROW:
            store_four(sums, 0, _times_narrow(indices, values, slab, first, last))
        else:
            a = b = c = d = splat(slab.dtype.type(0))
            for entry in range(np.uint64(first), np.uint64(last)):
                at, value = indices[entry] * width, values[entry]
                a += value * load(slab, at)
                if width == SLAB:
                    b += value * load(slab, at + WIDTH)
                    c += value * load(slab, at + 2 * WIDTH)
                    d += value * load(slab, at + 3 * WIDTH)
            store(sums, 0, a)
            store(sums, WIDTH, b)
            store(sums, 2 * WIDTH, c)
            store(sums, 3 * WIDTH, d)
        for column in range(min(width, result.shape[1] - first_column)):
            result[row, np.uint64(first_column + column)] = sums[column]


@kernel
def _add_outer_products(starts: Array, indices: Array, values: Array, products: Array) -> None:
    for row in range(len(starts) - 1):
        first, last = np.uint64(starts[row]), np.uint64(starts[row + 1])
        for entry in range(first, last):
            target, value = products[indices[entry]], values[entry]
            for other in range(first, last):
                target[indices[other]] += value * values[other]
