"""Kernel PCA's eigenvectors: exactly, or through landmarks."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from lowdim.linear.kernels import Kernel, Prepared, nystrom_whitening
from lowdim.linear.subspace import iterate, leading_eigenvectors
from lowdim.linear.svd import OVERSAMPLING, leading_axes
from lowdim.rows.blocks import MappedRows, MemoryRows, dense
from lowdim.rows.products import product
from lowdim.runtime.types import Array, Matrix

DIRECT_ROWS = 400


class Solution(NamedTuple):
    """A row's scores are (its kernel with the basis rows - `mean`) @ `weights` - `offset`."""

    eigenvalues: Array
    weights: Array
    mean: Array
    offset: Array
    scores: Array  # of the training rows
    trace: float  # of the centred kernel matrix


def solve_exactly(matrix: Any, count: int, positive: bool, rng: np.random.Generator) -> Solution:
    """The eigenvectors of the centred `matrix`, an array or a KernelMatrix of all rows."""
    side = matrix.shape[0]
    mean = (matrix @ np.full((side, 1), 1 / side, matrix.dtype))[:, 0]

    def times(columns: Array) -> Array:
        image = matrix @ (columns - columns.mean(axis=0))
        return image - image.mean(axis=0)

    if side <= max(DIRECT_ROWS, 4 * count):
        whole = np.array(dense(matrix), np.float64)
        whole -= whole.mean(axis=0)
        values, vectors = leading_eigenvectors(whole - whole.mean(axis=1, keepdims=True), count)
    elif positive:
        start = (rng.random((side, count + OVERSAMPLING)) - 0.5).astype(matrix.dtype)
        precise = matrix.dtype == np.float64 and side <= 2000
        basis = iterate(times, start, count, 1e-10 if precise else max(1e-4, 1e-8 * count**2))
        values, rotation = leading_eigenvectors((basis.T @ times(basis)).astype(np.float64), count)
        vectors = basis @ rotation
    else:  # iteration finds the values of largest size, and those may be negative
        nudge = 1e-30  # ARPACK fails on a matrix of zeros
        operator = sp.linalg.LinearOperator(
            (side, side), lambda x: times(x[:, None])[:, 0] + nudge * x, dtype=matrix.dtype
        )
        values, vectors = sp.linalg.eigsh(operator, count, which="LA", v0=rng.random(side))
        values, vectors = values[::-1].astype(np.float64), vectors[:, ::-1]

    rounding = 10 * np.finfo(matrix.dtype).eps * max(np.abs(mean).sum(), values[0])
    values = np.where(values > rounding, values, 0)
    roots = np.sqrt(values)
    vectors = vectors - vectors.mean(axis=0)
    weights, trace = vectors / np.where(roots > 0, roots, np.inf), matrix.trace() - mean.sum()
    return Solution(values, weights, mean, np.zeros(count), vectors * roots, float(trace))


def solve_by_landmarks(
    X: Matrix, kernel: Kernel, landmarks: Prepared, count: int, rng: np.random.Generator
) -> Solution:
    """Nystrom's method: PCA of the rows' projections onto the span of the landmarks."""
    floor = 10 * float(np.finfo(X.dtype).eps)
    whitening = nystrom_whitening(kernel(landmarks, landmarks), floor).astype(X.dtype)
    whitening = np.pad(whitening, [(0, 0), (0, max(0, count - whitening.shape[1]))])
    # Taking off a typical row first spares the digits that the whitening would magnify.
    mean = kernel(kernel.prepare(X[:: 1 + X.shape[0] // 200]), landmarks).mean(axis=0)

    def centered(block: Matrix) -> Array:
        return kernel(kernel.prepare(block), landmarks) - mean

    rows = MappedRows(
        MemoryRows(X, 1024),
        lambda block: product(centered(block), whitening),
        X.dtype,
        whitening.shape[1],
    )
    found = leading_axes(rows, count, rng, center=True, exact_side=whitening.shape[1])
    weights = whitening @ found.axes.T * (found.singular_values > 0)
    scores = MemoryRows(X, 1024).stack(lambda block: product(centered(block), weights))
    offset = scores.mean(axis=0, dtype=np.float64)
    sample = kernel.prepare(MemoryRows(X).sample(1000, rng))
    among = kernel(sample, sample).astype(np.float64)
    trace = X.shape[0] * (among.diagonal().mean() - among.mean())
    return Solution(found.singular_values**2, weights, mean, offset, scores - offset, trace)


def signed(solution: Solution) -> Solution:
    """The solution with each component's largest score positive, as in scikit-learn."""
    scores = solution.scores
    signs = np.where(scores[np.abs(scores).argmax(axis=0), np.arange(scores.shape[1])] < 0, -1, 1)
    return solution._replace(
        weights=solution.weights * signs, offset=solution.offset * signs, scores=scores * signs
    )
