"""Affinities: how strongly each row is drawn to each of its nearest neighbours.

t-SNE's conditional probabilities, with sigma_i such that 2^entropy equals the perplexity:

    p_j|i = exp(-d_ij^2 / (2 * sigma_i^2)) / sum_k exp(-d_ik^2 / (2 * sigma_i^2))

UMAP's membership strengths, where rho_i is the distance to the nearest neighbour, and sigma_i is
such that they sum to log2(n_neighbors). umap-learn calls this search smooth_knn_dist.

    w_ij = exp(-(d_ij - rho_i) / sigma_i)

One solver finds sigma for both, by Newton's method in place of the usual binary search.
"""

import operator
from collections.abc import Callable

import numpy as np
import scipy.sparse as sp

from lowdim.neighbors.top_k import Nearest, padded
from lowdim.runtime.jit import kernel
from lowdim.runtime.simd import WIDTH, load, splat, store, total, where
from lowdim.runtime.simd_math import exp2
from lowdim.runtime.threads import even_spans, interruptibly, parallel_map, spans
from lowdim.runtime.types import Array, Sparse

ABSENT = 1e30  # stands for the infinite distance of a neighbour that is not there


def conditional_probabilities(
    near: Nearest, perplexity: float, least_weight: float, columns: int
) -> Sparse:
    """t-SNE's P(j given i), from a Gaussian just wide enough to have this perplexity.

    The weights of a row sum to one. Runs of weights below `least_weight` are pooled on one of their
    neighbours, which keeps the pull of each ring of distances for a fraction of the pairs.
    """

    def weigh(distances: Array) -> Array:
        weights = distances_beyond_rho(distances, squared=True)
        _calibrate_bandwidth(weights, np.log2(perplexity), True)
        if least_weight:
            _pool(weights, least_weight)
        return weights

    return _weighed(near, weigh, columns)


def fuzzy_memberships(near: Nearest, columns: int) -> Sparse:
    """UMAP's membership strengths: 1 at rho, decaying so that a row sums to log2(n_neighbors)."""

    def weigh(distances: Array) -> Array:
        weights = distances_beyond_rho(distances, squared=False)
        _calibrate_bandwidth(weights, np.log2(np.log2(distances.shape[1] + 1)), False)
        return weights

    return _weighed(near, weigh, columns)


def _weighed(near: Nearest, weigh: Callable[[Array], Array], columns: int) -> Sparse:
    def part(span: slice) -> Sparse:
        weights = weigh(near.distances[span])[:, : near.indices.shape[1]]
        return as_matrix(near.indices[span], weights, columns)

    rows = max(1, 2**18 // near.indices.shape[1])
    return sp.vstack(parallel_map(part, spans(len(near.indices), rows)), format="csr")


def distances_beyond_rho(distances: Array, squared: bool) -> Array:
    """Each distance less rho, that of the nearest, scaled to at most 1 and padded for SIMD."""
    present = np.isfinite(distances)
    finite = np.where(present, distances, 0)
    largest = finite.max(axis=1, keepdims=True)
    finite /= np.where(largest > 0, largest, 1)
    if squared:
        finite *= finite
    finite -= finite.min(axis=1, keepdims=True, where=present, initial=1)
    shifted = np.full((len(distances), padded(distances.shape[1])), ABSENT, np.float32)
    np.copyto(shifted[:, : distances.shape[1]], finite, where=present, casting="same_kind")
    return shifted


@kernel
def _calibrate_bandwidth(shifted: Array, log2_target: float, match_entropy: bool) -> None:
    """Find each row's sigma, and overwrite the row with its weights, 2 ** (-precision * distance).

    `precision` is 1 / sigma for UMAP and 1 / (2 sigma^2) for t-SNE, up to a factor. With
    `match_entropy`, the weights are normalised, and their entropy in bits is `log2_target`.
    Otherwise they sum to 2 ** `log2_target`.
    """
    width = shifted.shape[1]
    for start in range(0, shifted.size, width):
        # Newton's method on log(precision), held inside a shrinking bracket.
        low, high, guess = -5.0, 60.0, 2.5
        for _ in range(60):
            precision = np.exp(guess)
            sums = firsts = seconds = splat(0)
            for at in range(start, start + width, WIDTH):
                cost = precision * load(shifted, at)
                cost = where(cost < 127, cost, 127)
                weight = exp2(0 - cost)
                sums += weight
                firsts += weight * cost
                seconds += weight * cost * cost
            mass = max(total(sums), 1e-30)
            mean = total(firsts) / mass
            excess = np.log2(mass) + mean * match_entropy - log2_target
            if abs(excess) < 1e-4 or high - low < 1e-4:
                break
            low, high = (guess, high) if excess > 0 else (low, guess)
            slope = np.log(2) * (total(seconds) / mass - mean * mean) if match_entropy else mean
            guess += min(max(excess / max(slope, 1e-9), -2.0), 2.0)
            if not low < guess < high:
                guess = (low + high) / 2
        for at in range(start, start + width, WIDTH):
            weight = exp2(-precision * load(shifted, at))
            store(shifted, at, weight * (1 / mass if match_entropy else 1.0))


@kernel
def _pool(weights: Array, least_weight: float) -> None:
    """Round the small weights to 0 or to `least_weight`, carrying each error on to the next."""
    for row in range(len(weights)):
        owed = least_weight / 2
        for rank in range(weights.shape[1]):
            if weights[row, rank] < least_weight:
                owed += weights[row, rank]
                paid = least_weight if owed >= least_weight else 0.0
                weights[row, rank], owed = paid, owed - paid


def as_matrix(indices: Array, weights: Array, columns: int) -> Sparse:
    """Row i has `weights[i]` in the columns `indices[i]`; zeros are left out."""
    # NumPy sorts short rows of integers several times as fast as SciPy sorts a matrix's columns.
    entries = indices.astype(np.int64) << 32 | weights.astype(np.float32).view(np.uint32)
    entries.sort(axis=1)
    indices, weights = (entries >> 32).astype(np.int32), entries.astype(np.uint32).view(np.float32)
    kept = weights > 0
    starts = np.concatenate([[0], np.cumsum(np.count_nonzero(kept, axis=1))]).astype(np.int32)
    return sp.csr_array((weights[kept], indices[kept], starts), shape=(len(indices), columns))


def symmetrize(weights: Sparse, combine: Callable[[Array, Array], Array] = operator.add) -> Sparse:
    """The symmetric matrix in which each weight is combined with that of the opposite direction."""
    reverse, count = interruptibly(weights.T.tocsr), weights.shape[0]

    def combined(span: slice) -> Sparse:
        there, back = _rows(weights, span), _rows(reverse, span)
        # SciPy adds sorted rows by merging them. For others it clears a value for every column.
        there.sum_duplicates()
        back.sum_duplicates()
        both = there + back * np.complex64(1j)  # which keeps the two directions apart
        both.data = combine(both.data.real, both.data.imag)
        return both

    blocks = parallel_map(combined, even_spans(count, max(1, 2**18 * count // max(1, weights.nnz))))
    reverse = None  # before the blocks are copied
    return interruptibly(lambda: sp.vstack(blocks, format="csr"))


def _rows(matrix: Sparse, span: slice) -> Sparse:
    starts = matrix.indptr[span.start : span.stop + 1]
    data, indices = (part[starts[0] : starts[-1]].copy() for part in (matrix.data, matrix.indices))
    return sp.csr_array((data, indices, starts - starts[0]), (len(starts) - 1, matrix.shape[1]))
