"""How strongly each row is tied to its neighbours."""

import operator
from collections.abc import Callable

import numpy as np
import scipy.sparse as sp

from lowdim.neighbors.best import Nearest, padded
from lowdim.runtime.jit import kernel
from lowdim.runtime.lane_math import exp2
from lowdim.runtime.lanes import WIDTH, load, splat, store, total, where
from lowdim.runtime.threads import interruptibly, parallel_map, spans
from lowdim.runtime.types import Array, Sparse

ABSENT = 1e30  # the gap of a neighbour that is not there, whose distance is infinite


def gaussian_affinities(near: Nearest, perplexity: float, faintest: float, columns: int) -> Sparse:
    """t-SNE's: each row's neighbours under a Gaussian just wide enough to have this perplexity.

    The weights of a row sum to one. Runs of weights below `faintest` are pooled on one of their
    neighbours, which keeps the pull of each ring of distances for a fraction of the pairs.
    """

    def weigh(distances: Array) -> Array:
        weights = relative_gaps(distances, squared=True)
        _calibrate(weights, np.log2(perplexity), True)
        if faintest:
            _pool(weights, faintest)
        return weights

    return _weighed(near, weigh, columns)


def fuzzy_memberships(near: Nearest, columns: int) -> Sparse:
    """UMAP's: 1 at the nearest neighbour, decaying so that a row sums to log2(neighbours + 1)."""

    def weigh(distances: Array) -> Array:
        weights = relative_gaps(distances, squared=False)
        _calibrate(weights, np.log2(np.log2(distances.shape[1] + 1)), False)
        return weights

    return _weighed(near, weigh, columns)


def _weighed(near: Nearest, weigh: Callable[[Array], Array], columns: int) -> Sparse:
    def part(span: slice) -> Sparse:
        return as_matrix(
            near.indices[span], weigh(near.distances[span])[:, : near.indices.shape[1]], columns
        )

    rows = max(1, 2**18 // near.indices.shape[1])
    return sp.vstack(parallel_map(part, spans(len(near.indices), rows)), format="csr")


def relative_gaps(distances: Array, squared: bool) -> Array:
    """How far beyond the nearest each neighbour is, from 0 to 1, in rows of whole lanes."""
    present = np.isfinite(distances)
    finite = np.where(present, distances, 0)
    largest = finite.max(axis=1, keepdims=True)
    finite /= np.where(largest > 0, largest, 1)
    if squared:
        finite *= finite
    finite -= finite.min(axis=1, keepdims=True, where=present, initial=1)
    gaps = np.full((len(distances), padded(distances.shape[1])), ABSENT, np.float32)
    np.copyto(gaps[:, : distances.shape[1]], finite, where=present, casting="same_kind")
    return gaps


@kernel
def _calibrate(gaps: Array, bits: float, as_shares: bool) -> None:
    """Overwrite each row with 2 ** (-sharpness * gap), so sharp that they sum to 2 ** bits.

    `as_shares` scales them to sum to one, and makes `bits` their entropy.
    """
    width = gaps.shape[1]
    for start in range(0, gaps.size, width):
        # Newton's method on log(sharpness), held inside a shrinking bracket.
        low, high, guess = -5.0, 60.0, 2.5
        for _ in range(60):
            sharpness = np.exp(guess)
            sums = firsts = seconds = splat(0)
            for at in range(start, start + width, WIDTH):
                cost = sharpness * load(gaps, at)
                cost = where(cost < 127, cost, 127)
                weight = exp2(0 - cost)
                sums += weight
                firsts += weight * cost
                seconds += weight * cost * cost
            mass = max(total(sums), 1e-30)
            mean = total(firsts) / mass
            excess = np.log2(mass) + mean * as_shares - bits
            if abs(excess) < 1e-4 or high - low < 1e-4:
                break
            low, high = (guess, high) if excess > 0 else (low, guess)
            slope = np.log(2) * (total(seconds) / mass - mean * mean) if as_shares else mean
            guess += min(max(excess / max(slope, 1e-9), -2.0), 2.0)
            if not low < guess < high:
                guess = (low + high) / 2
        for at in range(start, start + width, WIDTH):
            store(gaps, at, exp2(-sharpness * load(gaps, at)) * (1 / mass if as_shares else 1.0))


@kernel
def _pool(weights: Array, faintest: float) -> None:
    for row in range(len(weights)):
        owed = faintest / 2
        for rank in range(weights.shape[1]):
            if weights[row, rank] < faintest:
                owed += weights[row, rank]
                paid = faintest if owed >= faintest else 0.0
                weights[row, rank], owed = paid, owed - paid


def as_matrix(indices: Array, weights: Array, columns: int) -> Sparse:
    """Row i has `weights[i]` in the columns `indices[i]`; zeros are left out."""
    kept = weights > 0
    starts = np.concatenate([[0], np.cumsum(np.count_nonzero(kept, axis=1))]).astype(np.int32)
    return sp.csr_array((weights[kept], indices[kept], starts), shape=(len(indices), columns))


def both_ways(
    weights: Sparse, combine: Callable[[Sparse, Sparse], Sparse] = operator.add
) -> Sparse:
    """Each weight combined with that of the opposite direction."""
    reverse, count = interruptibly(weights.T.tocsr), weights.shape[0]
    parts = spans(count, max(1, 2**20 * count // max(1, weights.nnz)))
    blocks = parallel_map(lambda span: combine(weights[span], reverse[span]), parts)
    reverse = None  # before the blocks are copied
    return interruptibly(lambda: sp.vstack(blocks, format="csr"))
