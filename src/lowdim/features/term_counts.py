"""From the numbered chunks of texts to a sparse matrix of how often each has each term."""

import numpy as np
import scipy.sparse as sp

from lowdim.features.chunks import Chunks
from lowdim.rows.blocks import stacked
from lowdim.runtime.jit import kernel
from lowdim.runtime.threads import parallel_map, spans, thread_count
from lowdim.runtime.types import Array, Sparse

THREADED_FROM = 100_000  # terms


def term_counts(chunks: Chunks, terms_by_chunk: Sparse) -> Sparse:
    """How often each text has each term, with a row's terms in the order they come."""
    width, by_chunk = terms_by_chunk.shape[1], (terms_by_chunk.indptr, terms_by_chunk.indices)
    most = int(chunks.uses @ np.diff(terms_by_chunk.indptr))

    def of_some(span: slice) -> Sparse:
        starts = chunks.starts[span.start : span.stop + 1]
        columns, counts = np.empty(most, np.int32), np.empty(most, np.float32)
        ends = _count_terms(chunks.numbers, starts, *by_chunk, np.full(width, -1), columns, counts)
        return sp.csr_array((counts[: ends[-1]], columns[: ends[-1]], ends), (len(ends) - 1, width))

    texts, parts = len(chunks.starts) - 1, thread_count() if most > THREADED_FROM else 1
    return stacked(parallel_map(of_some, spans(texts, -(-texts // parts))))


@kernel
def _count_terms(
    numbers: Array,
    starts: Array,
    indptr: Array,
    terms: Array,
    places: Array,
    columns: Array,
    counts: Array,
) -> Array:
    """Fill the columns and counts of CSR rows, and return where each row starts.

    `places` has the latest entry of each term, which is new to a text if that lies in an earlier
    row. Unsigned indices spare Numba its test for negative ones.
    """
    ends, count = np.zeros(len(starts), np.int32), 0
    for text in range(len(starts) - 1):
        for chunk in numbers[starts[text] : starts[text + 1]]:
            for entry in range(
                np.uint32(indptr[np.uint32(chunk)]), np.uint32(indptr[np.uint32(chunk + 1)])
            ):
                term = np.uint32(terms[entry])
                is_new = places[term] < ends[text]
                # The next entry is written even if not needed, which is quicker than a branch.
                counts[count], columns[count] = 0, term
                places[term] = place = count if is_new else places[term]
                counts[place] += 1
                count += is_new
        ends[text + 1] = count
    return ends
