"""From counts of terms to tf-idf rows with sorted columns, in one pass."""

import numpy as np
import scipy.sparse as sp

from lowdim.runtime.jit import inline, kernel
from lowdim.runtime.threads import parallel_map, spans
from lowdim.runtime.types import Array, Sparse

# A row is sorted by counting the columns below each. That takes quadratic time, but has no
# branches, and so is quick up to about this many terms.
LONGEST_RANKED = 2000
ROWS_A_THREAD = 1024


def tf_idf(counts: Sparse, columns: Array, idf: Array, sublinear: bool, norm: str | None) -> Sparse:
    """`columns` has the column for each of the counted terms, or -1 to drop it."""
    tf = 1 + np.log(counts.data) if sublinear else counts.data
    starts = _kept_before(counts.indptr, counts.indices, columns)
    indices, values = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32)
    given, power = (counts.indptr, counts.indices, tf), {None: 0, "l1": 1, "l2": 2}[norm]
    parallel_map(
        lambda rows: _weigh(
            rows.start, rows.stop, *given, columns, idf, power, starts, indices, values
        ),
        spans(counts.shape[0], ROWS_A_THREAD),
    )
    # A matrix and not an array, as scikit-learn's vectorizers give.
    weighed = sp.csr_matrix((values, indices, starts), (counts.shape[0], len(idf)))
    for row in np.flatnonzero(np.diff(starts) > LONGEST_RANKED).tolist():
        entries = slice(starts[row], starts[row + 1])
        order = np.argsort(weighed.indices[entries])
        for array in weighed.indices, weighed.data:
            array[entries] = array[entries][order]
    return weighed


@kernel
def _kept_before(indptr: Array, terms: Array, columns: Array) -> Array:
    starts, count = np.zeros(len(indptr), np.int64), 0
    for row in range(len(indptr) - 1):
        for term in terms[indptr[row] : indptr[row + 1]]:
            count += columns[np.uint32(term)] >= 0
        starts[row + 1] = count
    return starts


@kernel
def _weigh(
    first: int, last: int, indptr: Array, terms: Array, tf: Array, columns: Array, idf: Array,
    power: int, starts: Array, indices: Array, values: Array,
) -> None:  # fmt: skip
    unsorted, weights = np.empty(LONGEST_RANKED, np.int32), np.empty(LONGEST_RANKED, np.float32)
    for row in range(first, last):
        own = slice(starts[row], starts[row + 1])
        row_columns, row_values, size, total = indices[own], values[own], 0, 0.0
        for entry in range(indptr[row], indptr[row + 1]):
            column = columns[np.uint32(terms[entry])]
            if column >= 0:
                row_columns[size], row_values[size] = column, tf[entry] * idf[column]
                total += np.float64(row_values[size]) * (row_values[size] if power == 2 else 1)
                size += 1
        scale = np.float32(total ** (-1 / power) if power else 1)
        for entry in range(size):
            row_values[entry] *= scale
        if size <= LONGEST_RANKED:
            _sort_by_ranks(row_columns, row_values, unsorted, weights)


@inline
def _sort_by_ranks(columns: Array, values: Array, spare_columns: Array, spare: Array) -> None:
    for entry in range(len(columns)):
        spare_columns[entry], spare[entry] = columns[entry], values[entry]
    for entry in range(len(columns)):
        rank = np.int32(0)
        for other in range(len(columns)):
            rank = np.int32(rank + (spare_columns[other] < spare_columns[entry]))
        columns[rank], values[rank] = spare_columns[entry], spare[entry]
