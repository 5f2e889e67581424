"""Matrix products on the thread pool, for dense and sparse rows alike."""

import numpy as np
import scipy.sparse as sp

from lowdim.runtime.checks import frozen
from lowdim.runtime.jit import kernel
from lowdim.runtime.lanes import WIDTH, aligned, load, splat, store
from lowdim.runtime.threads import parallel_map, spans, thread_count
from lowdim.runtime.types import Array, Matrix, Sparse

SLAB = 4 * WIDTH
WORK_PER_TASK = 2**28
# Below this many multiplications SciPy is done before a kernel would be loaded.
KERNEL_FROM = 2**21


def product(rows: Matrix, columns: Array) -> Array:
    """`rows @ columns` as a dense array of the rows' type."""
    if rows.shape[1] != columns.shape[0]:
        raise ValueError(f"Cannot multiply shapes {rows.shape} and {columns.shape}.")
    columns = columns.astype(rows.dtype, copy=False)
    if sp.issparse(rows):
        if rows.nnz * columns.shape[1] < KERNEL_FROM:
            return rows @ columns
        return _sparse_product(rows.tocsr(), columns)
    result = np.empty((rows.shape[0], columns.shape[1]), rows.dtype)
    parallel_map(
        lambda span: np.matmul(rows[span], columns, out=result[span]),
        spans(len(rows), max(256, WORK_PER_TASK // max(1, columns.size))),
    )
    return result


def _sparse_product(rows: Sparse, columns: Array) -> Array:
    # A slab of columns at a time: its rows are read at random, and a slab stays in the cache.
    starts, indices = frozen(rows.indptr, np.int64), frozen(rows.indices, np.int32)
    values = frozen(rows.data)
    result = np.empty((rows.shape[0], columns.shape[1]), rows.dtype)
    pieces = spans(rows.shape[0], 2048)

    def multiply_slab(part: slice) -> None:
        width = WIDTH if part.stop - part.start <= WIDTH else SLAB
        slab = aligned((len(columns), width), rows.dtype)
        slab[:, : part.stop - part.start], slab[:, part.stop - part.start :] = columns[:, part], 0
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
    return result


@kernel
def _times_slab(
    starts: Array, indices: Array, values: Array, slab: Array, result: Array, first_column: int
) -> None:
    sums = np.empty(SLAB, slab.dtype)
    for row in range(len(result)):
        a = b = c = d = splat(slab.dtype.type(0))
        for entry in range(starts[row], starts[row + 1]):
            at, value = indices[np.uint64(entry)] * slab.shape[1], values[np.uint64(entry)]
            a += value * load(slab, at)
            if slab.shape[1] == WIDTH:
                continue
            b += value * load(slab, at + WIDTH)
            c += value * load(slab, at + 2 * WIDTH)
            d += value * load(slab, at + 3 * WIDTH)
        store(sums, 0, a)
        store(sums, WIDTH, b)
        store(sums, 2 * WIDTH, c)
        store(sums, 3 * WIDTH, d)
        target = result[row, first_column:]
        for column in range(min(slab.shape[1], len(target))):
            target[column] = sums[column]
