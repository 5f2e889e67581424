"""How long rows are, and how far from a point."""

import numpy as np
import scipy.sparse as sp

from lowdim.rows.blocks import MemoryRows
from lowdim.runtime.types import Array, Matrix


def squared_lengths(rows: Matrix) -> Array:
    return rows.power(2).sum(axis=1) if sp.issparse(rows) else np.vecdot(rows, rows)


def unit_rows(X: Matrix) -> Matrix:
    """Each row at length one, however large or small its values. Rows of zeros stay."""
    if sp.issparse(X):
        X, sizes = X.copy(), np.diff(X.indptr)
        starts, sizes = X.indptr[:-1][sizes > 0], sizes[sizes > 0]
        largest = np.maximum.reduceat(np.abs(X.data), starts)
        X.data /= np.where(largest > 0, largest, 1).repeat(sizes)
        lengths = np.sqrt(np.add.reduceat(np.square(X.data), starts, dtype=np.float64))
        X.data /= np.maximum(lengths, 1).repeat(sizes)
        return X
    largest = np.abs(X).max(axis=1, keepdims=True)
    X = X / np.where(largest > 0, largest, 1)
    X /= np.maximum(np.sqrt(np.einsum("ij,ij->i", X, X)), 1)[:, None]
    return X


def with_unit_lengths(values: Array, starts: Array) -> Array:
    """The positive values of sparse rows, scaled to length one."""
    sizes = np.diff(starts)
    sums = np.add.reduceat(values**2, starts[:-1][sizes > 0], dtype=np.float64)
    return values * np.repeat((sums**-0.5).astype(values.dtype), sizes[sizes > 0])


def middle_of(X: Matrix) -> Array:
    """A point that no far row can drag. Most of a sparse row is zero, and so is their median."""
    return np.zeros(X.shape[1]) if sp.issparse(X) else np.median(X[:: 1 + len(X) // 2000], axis=0)


def distances_to(point: Array, X: Matrix) -> Array:
    def of(block: Matrix) -> Array:
        if sp.issparse(block):
            block = sp.csr_array(block, dtype=np.float64)
            squares = squared_lengths(block) - 2 * (block @ point) + point @ point
            return np.sqrt(np.maximum(squares, 0))
        away = np.subtract(block, point, dtype=np.float64)
        scale = float(np.abs(away).max()) or 1  # squares could overflow
        return scale * np.sqrt(squared_lengths(away / scale))

    return MemoryRows(X).stack(of)
