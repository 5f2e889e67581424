"""What the linear reducers share: choosing how many axes to keep, and projecting onto them."""

from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np
import scipy.sparse as sp

from lowdim.linear.svd import EXACT_SIDE, Spectrum, leading_axes
from lowdim.rows.blocks import MemoryRows, Rows
from lowdim.rows.products import product
from lowdim.runtime.checks import check_count, check_matrix
from lowdim.runtime.errors import InputError
from lowdim.runtime.estimator import Reducer, threaded
from lowdim.runtime.types import Array, Matrix

FIRST_GUESS = 64


class Projection(Reducer):
    """A reducer that is one matrix."""

    components_: Array

    @threaded
    def transform(self, X: Any) -> Array:
        return project(check_matrix(X, self, fitting=False), self.components_)

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)


def wanted_axes(rows: Rows, n_components: Any, rng: np.random.Generator, center: bool) -> Spectrum:
    """`n_components` is a count, a share of the energy to reach, or None for all."""
    most = min(rows.shape)
    if isinstance(n_components, Real) and not isinstance(n_components, Integral):
        share = float(n_components)
        if not 0 < share < 1:
            raise InputError(f"n_components must be a count, or a share below 1, not {share}.")
        count = most if most <= EXACT_SIDE else FIRST_GUESS
        while True:
            found = leading_axes(rows, count, rng, center=center)
            if count == most or found.shares.sum() > share or not found.total:
                break
            count = min(2 * count, most)
        count = (
            int(np.searchsorted(found.shares.cumsum(), share, "right")) + 1 if found.total else 1
        )
        return replace(
            found, axes=found.axes[:count].copy(), singular_values=found.singular_values[:count]
        )

    count = most if n_components is None else check_count("n_components", n_components)
    if count > most:
        raise InputError(
            f"Cannot keep {count} components of data with n_samples={rows.shape[0]} and "
            f"n_features={rows.shape[1]}. Ask for at most {most}."
        )
    return leading_axes(rows, count, rng, center=center)


def project(X: Matrix, axes: Array, mean: Array | None = None) -> Array:
    """`(X - mean) @ axes.T`, in the type of X."""
    columns = axes.T.astype(X.dtype, copy=False)
    if mean is None:
        return product(X, columns)
    if sp.issparse(X):
        return product(X, columns) - (mean @ columns).astype(X.dtype)
    rounded = mean.astype(X.dtype)
    rest = ((mean - rounded) @ columns).astype(X.dtype)
    return MemoryRows(X).stack(lambda block: product(block - rounded, columns) - rest)


def check_scores(scores: Any, axes: Array) -> Matrix:
    scores = check_matrix(scores)
    if scores.shape[1] != len(axes):
        raise InputError(f"Expected {len(axes)} columns, one a component, not {scores.shape[1]}.")
    return scores
