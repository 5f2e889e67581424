"""From the numbered chunks of texts to a sparse matrix of how often each has each term."""

import numpy as np
import scipy.sparse as sp

from lowdim.features.chunks import Chunks
from lowdim.rows.blocks import stacked
from lowdim.runtime.jit import inline, kernel
from lowdim.runtime.threads import parallel_map, spans, thread_count
from lowdim.runtime.types import Array, Sparse

THREADED_FROM = 100_000  # terms
SEVERAL = -1


def term_counts(chunks: Chunks, terms_by_chunk: Sparse) -> Sparse:
    """How often each text has each term, with a row's terms in the order they come."""
    width, sizes = terms_by_chunk.shape[1], np.diff(terms_by_chunk.indptr)
    most = int(chunks.uses @ sizes)
    # Nearly every chunk has one term or none, and a branch on which would often be mispredicted.
    # So a chunk without terms gets a spare one, `width`, which is never given an entry.
    sole = np.where(sizes, SEVERAL, width).astype(np.int32)
    sole[sizes == 1] = terms_by_chunk.indices[terms_by_chunk.indptr[:-1][sizes == 1]]
    by_chunk = sole, terms_by_chunk.indptr, terms_by_chunk.indices

    def of_some(span: slice) -> Sparse:
        starts = chunks.starts[span.start : span.stop + 1]
        columns, counts = np.empty(most + 2, np.int32), np.empty(most + 2, np.float32)
        places = np.append(np.full(width, -1), most + 1)
        ends = _count_terms(chunks.numbers, starts, *by_chunk, places, columns, counts)
        return sp.csr_array((counts[: ends[-1]], columns[: ends[-1]], ends), (len(ends) - 1, width))

    texts, parts = len(chunks.starts) - 1, thread_count() if most > THREADED_FROM else 1
    return stacked(parallel_map(of_some, spans(texts, -(-texts // parts))))


@kernel
def _count_terms(
    numbers: Array,
    starts: Array,
    sole: Array,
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
    ends, first, count = np.zeros(len(starts), np.int32), 0, 0
    for text in range(len(starts) - 1):
        for chunk in numbers[starts[text] : starts[text + 1]]:
            term = sole[np.uint32(chunk)]
            if term != SEVERAL:
                count += _tally(np.uint32(term), first, count, places, columns, counts)
                continue
            for entry in range(indptr[chunk], indptr[chunk + 1]):
                count += _tally(np.uint32(terms[entry]), first, count, places, columns, counts)
        ends[text + 1] = first = count
    return ends


@inline
def _tally(
    term: np.uint32, first: int, count: int, places: Array, columns: Array, counts: Array
) -> bool:
    """Count a term in the row whose entries run from `first` to `count`. Returns if it is new."""
    latest = places[term]
    is_new = latest < first
    # The next entry is written even if not needed, which is quicker than a branch.
    counts[np.uint64(count)], columns[np.uint64(count)] = 0, term
    places[term] = place = latest + is_new * (count - latest)
    counts[np.uint64(place)] += np.float32(1)
    return is_new
