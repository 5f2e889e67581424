"""What the linear reducers share: projecting rows onto axes."""

from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse as sp

from lowdim.rows.blocks import MemoryRows, Rows
from lowdim.rows.dask import as_rows, blockwise, no_rows
from lowdim.rows.products import product
from lowdim.runtime.checks import check_matrix
from lowdim.runtime.errors import InputError
from lowdim.runtime.estimator import Reducer, threaded
from lowdim.runtime.state import INPUT_COLUMNS, Saved, declared
from lowdim.runtime.types import Array, Matrix


class Projection(Reducer):
    """A reducer that is one matrix."""

    components_: Array
    _sparse_form = "distinct"

    saved_state: ClassVar = INPUT_COLUMNS | declared(Saved("components_", "components features"))

    def _fit(self, rows: Rows) -> None:
        raise NotImplementedError

    def _project(self, X: Matrix) -> Array:
        return project(X, self.components_)

    @threaded
    def fit(self, X: Any, y: Any = None) -> Self:
        self._fit(as_rows(X, self, self._sparse_form))
        return self

    @threaded
    def fit_transform(self, X: Any, y: Any = None) -> Array:
        self._fit(rows := as_rows(X, self, self._sparse_form))
        return self._project(rows.matrix) if isinstance(rows, MemoryRows) else self.transform(X)

    @blockwise(no_rows)
    @threaded
    def transform(self, X: Any) -> Array:
        return self._project(check_matrix(X, self, fitting=False, sparse_form="any"))

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)


def project(X: Matrix, axes: Array, mean: Array | None = None, spread: float = 0.0) -> Array:
    """`(X - mean) @ axes.T`, in the type of X. `spread` is the rows' distance from the mean."""
    columns = axes.T.astype(X.dtype, copy=False)
    if mean is None:
        return product(X, columns)
    # Taking the mean off afterwards is quicker, and loses digits only if it is far from zero.
    if sp.issparse(X) or np.abs(mean).max() * len(mean) ** 0.5 <= 4 * spread:
        scores = product(X, columns)
        return np.subtract(scores, (mean @ columns).astype(X.dtype), out=scores)
    rounded = mean.astype(X.dtype)
    rest = ((mean - rounded) @ columns).astype(X.dtype)
    blocks = MemoryRows(X, max(512, 2**16 // X.shape[1]))  # whose centred copies stay in the cache
    return blocks.stack(lambda block: product(block - rounded, columns) - rest)


def check_scores(scores: Any, axes: Array) -> Matrix:
    scores = check_matrix(scores)
    if scores.shape[1] != len(axes):
        raise InputError(f"Expected {len(axes)} columns, one a component, not {scores.shape[1]}.")
    return scores
