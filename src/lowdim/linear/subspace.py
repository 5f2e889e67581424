"""Small dense steps of the solvers, and their iterations."""

from collections.abc import Callable

import numpy as np
import scipy.linalg

from lowdim.rows.blocks import MemoryRows
from lowdim.rows.products import gram, product
from lowdim.runtime.progress import progress
from lowdim.runtime.threads import parallel_map, spans
from lowdim.runtime.types import Array

MOST_PASSES = 30
WIDEST_KRYLOV = {False: 80, True: 32}
KRYLOV_BLOCKS = 10
LEAST_RATIO = 1e-5  # of a Gram matrix's eigenvalues, for it to be trusted with orthonormalising
DOMINANT = 20  # times the smallest eigenvalue that is wanted


def tall_gram(columns: Array) -> Array:
    if columns.shape[1] <= WIDEST_KRYLOV[True]:  # BLAS's symmetric product is slow when so narrow
        return _overlaps(columns, columns.copy())
    return MemoryRows(columns).sum(gram)


def leading_eigenvectors(symmetric: Array, count: int) -> tuple[Array, Array]:
    """The largest eigenvalues, largest first, and their vectors as columns."""
    side = len(symmetric)
    if 4 * count < side:
        values, vectors = scipy.linalg.eigh(symmetric, subset_by_index=(side - count, side - 1))
    if 4 * count >= side or len(values) < count:  # LAPACK can come up short among equal values
        values, vectors = np.linalg.eigh(symmetric)
    return values[::-1][:count], np.ascontiguousarray(vectors[:, ::-1][:, :count])


def svd_from_gram(products: Array) -> tuple[Array, Array]:
    """Singular values and right vectors of a matrix with nearly orthogonal columns.

    Taking the columns' lengths out first keeps the digits of the small values, which squaring
    would otherwise lose.
    """
    lengths = np.sqrt(np.maximum(np.diag(products), 0))
    safe = np.where(lengths > 0, lengths, 1)
    values, vectors = np.linalg.eigh(products / np.outer(safe, safe))
    root = np.sqrt(np.maximum(values, 0))[:, None] * vectors.T * lengths
    _, singular_values, rotation = np.linalg.svd(root)
    return singular_values, rotation.T


def orthonormalize(columns: Array) -> tuple[Array, Array]:
    """An orthonormal basis of the columns, and their singular values, largest first."""
    squares, rotation = leading_eigenvectors(tall_gram(columns), columns.shape[1])
    values = np.sqrt(np.maximum(squares, 0))
    if squares[-1] > squares[0] * LEAST_RATIO:
        return product(columns, rotation / values), values
    basis, triangle = np.linalg.qr(columns)  # slower, but sound for nearly dependent columns
    return basis, np.linalg.svd(triangle, compute_uv=False)


def iterate(
    times: Callable[[Array], Array], start: Array, count: int, tolerance: float, cheap: bool = False
) -> Array:
    """A basis for the `count` leading eigenvectors of the positive matrix behind `times`.

    It stops when a pass adds less than the share `tolerance` to their eigenvalues. Where passes
    are `cheap`, it is quicker to make more of them than to make the most of each.
    """
    if start.shape[1] <= WIDEST_KRYLOV[cheap] and len(start) >= 2 * KRYLOV_BLOCKS * start.shape[1]:
        return _block_krylov(times, start, count, tolerance)
    return _shifted_powers(times, start, count, tolerance)


def _block_krylov(
    times: Callable[[Array], Array], start: Array, count: int, tolerance: float
) -> Array:
    """Block Krylov iteration, which needs the fewest passes, but is costly when wide."""
    width = start.shape[1]
    room = np.empty((KRYLOV_BLOCKS * width, len(start)), start.dtype)
    projected = np.zeros((len(room), len(room)))
    block: Array | None
    block, filled, captured = orthonormalize(start)[0], 0, np.zeros(count)
    with progress("Leading axes", MOST_PASSES) as advance:
        for turn in range(MOST_PASSES):
            room[filled : filled + width], filled = block.T, filled + width
            basis, image = room[:filled].T, times(block)
            overlaps = _overlaps(basis, image)
            projected[:filled, filled - width : filled] = overlaps
            projected[filled - width : filled, :filled] = overlaps.T
            values, rotation = leading_eigenvectors(projected[:filled, :filled], width)
            before, captured = captured, values[:count]
            advance()
            # Gains shrink several times over with each pass, so the last overstates what is left.
            settled = filled > width and _settled(before, captured, 4 * tolerance, start.dtype)
            if settled or turn == MOST_PASSES - 1:
                break
            if filled == len(room):
                block, filled = product(basis, rotation), 0
                continue
            block = _beyond(basis, image, overlaps)
            if block is None:
                break
    return product(basis, rotation)


def _settled(before: Array, values: Array, tolerance: float, dtype: np.dtype) -> bool:
    """Whether the eigenvalues have converged. A dominant one is capped, or it would hide all."""
    weight = np.minimum(values, DOMINANT * values[-1]).sum()
    return bool(np.sum(values - before) <= tolerance * weight + 4 * np.finfo(dtype).eps * values[0])


def _beyond(basis: Array, block: Array, overlaps: Array) -> Array | None:
    """What the block adds to the basis, orthonormal. None if the matrix has no more rank."""
    eps = np.finfo(block.dtype).eps
    for _ in range(3):
        block, lengths = orthonormalize(block - product(basis, overlaps))
        # Rounding leaves a trace of what was taken away, which matters if little else is left.
        if lengths[-1] > eps**0.3 * max(np.linalg.norm(overlaps, 2), lengths[0]):
            return block
        overlaps = _overlaps(basis, block)
    return None


def _overlaps(first: Array, second: Array) -> Array:
    parts = parallel_map(
        lambda span: first[span].T @ second[span],
        spans(len(first), max(4096, 2**22 // (first.shape[1] * second.shape[1]))),
    )
    return np.array(parts).sum(axis=0, dtype=np.float64)


def _shifted_powers(
    times: Callable[[Array], Array], start: Array, count: int, tolerance: float
) -> Array:
    """Subspace iteration, with a shift."""
    basis, shift, captured = start, 0.0, np.zeros(count)
    with progress("Leading axes", MOST_PASSES) as advance:
        for turn in range(MOST_PASSES):
            image = times(basis)
            image -= image.dtype.type(shift) * basis
            basis, values = orthonormalize(image)
            advance()
            if turn == 0:
                continue  # the start is not orthonormal, so these values say nothing
            before, captured = captured, values[:count] + shift
            if _settled(before, captured, tolerance, start.dtype):
                break
            # Centring the unwanted eigenvalues on zero makes them fade in about half the passes.
            shift = max(shift, (values[-1] + shift) / 2)
    return basis
