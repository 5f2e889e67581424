"""Neighbours from distances that the caller has already measured."""

import numpy as np
import scipy.sparse as sp

from lowdim.neighbors.top_k import Effort, Nearest
from lowdim.rows.blocks import MemoryRows
from lowdim.runtime.errors import InputError
from lowdim.runtime.types import Array, Matrix

# As a share of the largest distance. A formula such as 1 - X @ X.T rounds zeros to either side.
ROUNDING = 1e-4


def check_distances(X: Matrix) -> None:
    if X.shape[0] != X.shape[1]:
        raise InputError(f"metric='precomputed' needs a square matrix of distances, not {X.shape}.")
    _check_signs(X)
    if sp.issparse(X):
        return
    corner = X[:500, :500]
    if np.abs(X.diagonal()).max() > 0.01 * np.abs(corner).max():
        raise InputError(
            "metric='precomputed' needs distances, with zeros on the diagonal, not similarities."
        )
    if np.triu(corner, 1).any() != np.tril(corner, -1).any():
        raise InputError("Half of the precomputed matrix is zeros. Fill it in: D + D.T.")


class PrecomputedIndex:
    """A square matrix of distances. In a sparse one, pairs with no entry are not neighbours."""

    def __init__(self, X: Matrix) -> None:
        check_distances(X)
        self._X = X
        self.order = np.arange(X.shape[0], dtype=np.int32)

    def around(self, rows: Array, count: int, effort: Effort) -> Nearest:
        if sp.issparse(self._X):
            return _stored_nearest(self._X[rows], count, selves=rows)
        return self.search(self._X[rows], count, effort)

    def search(self, queries: Matrix, count: int, effort: Effort) -> Nearest:
        if sp.issparse(queries):
            return _stored_nearest(queries, count)
        _check_signs(queries)

        def nearest_in(block: Array) -> Array:
            some = np.sort(np.argpartition(block, count - 1, axis=1)[:, :count], axis=1)
            ranks = np.argsort(np.take_along_axis(block, some, axis=1), axis=1, kind="stable")
            return np.take_along_axis(some, ranks, axis=1).astype(np.int32)

        indices = MemoryRows(queries).stack(nearest_in)
        return Nearest(indices, np.maximum(np.take_along_axis(queries, indices, axis=1), 0))


def _check_signs(distances: Matrix) -> None:
    if (least := distances.min()) < 0 and -least > ROUNDING * max(distances.max(), 0):
        raise InputError("Negative values in data passed as precomputed distances.")


def _stored_nearest(X: Matrix, count: int, selves: Array | None = None) -> Nearest:
    _check_signs(X)
    with_self = selves is not None
    entries = X.tocoo()
    rows, columns, distances = entries.row, entries.col, np.maximum(entries.data, 0)
    if selves is not None:
        others = selves[rows] != columns
        rows = np.concatenate([np.arange(len(selves)), rows[others]])
        columns = np.concatenate([selves, columns[others]])
        distances = np.concatenate([np.zeros(len(selves), X.dtype), distances[others]])
    sizes = np.bincount(rows, minlength=X.shape[0])
    if sizes.min() < count:
        raise InputError(
            f"A row of the precomputed matrix has distances to only {sizes.min() - with_self} "
            f"other rows, and {count - with_self} are needed."
        )
    chosen = np.lexsort((distances, rows))[(np.cumsum(sizes) - sizes)[:, None] + np.arange(count)]
    return Nearest(columns[chosen].astype(np.int32), distances[chosen])
