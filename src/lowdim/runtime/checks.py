"""Checks that turn whatever a caller passes into what the kernels expect."""

from numbers import Integral, Real
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from lowdim.runtime.errors import InputError
from lowdim.runtime.jit import kernel
from lowdim.runtime.threads import even_spans, parallel_map, spans
from lowdim.runtime.types import Array, Matrix

_ACCEPTED: dict[str, Any] = {
    "accept_sparse": "csr",
    "dtype": [np.float64, np.float32],
    "order": "C",
    "ensure_all_finite": False,
}

VALUES_AT_ONCE = 2**19


def is_dask(data: Any) -> bool:
    return hasattr(type(data), "__dask_graph__")


def refuse_lazy(X: Any, user: Any) -> None:
    """Gathering a collection that is larger than memory would end the process."""
    if is_dask(X) or type(X).__name__ == "LazyFrame":
        name = "This" if user is None else type(user).__name__
        raise InputError(
            f"{name} needs its rows in memory. Fit it on a sample, or gather them with "
            f"{'.collect()' if hasattr(X, 'collect') else '.compute()'}."
        )


def check_matrix(
    X: Any,
    estimator: Any = None,
    *,
    fitting: bool = True,
    min_rows: int = 1,
    sparse_form: str = "sorted",
    first_row: int = 0,
) -> Matrix:
    """`X` as finite floats: a C-ordered array, or CSR.

    With an estimator, its columns are recorded when `fitting`, and compared otherwise.
    `sparse_form` is what the caller needs of a row's indices: "sorted" and distinct, "distinct"
    alone, or "any", which is enough for products. `first_row` places a block among others.
    """
    refuse_lazy(X, estimator)
    if not fitting:
        check_is_fitted(estimator)
    try:
        rows = validated(X, estimator, fitting, ensure_min_samples=min_rows, **_ACCEPTED)
        if sp.issparse(rows):
            return _checked_sparse(sp.csr_array(rows), sparse_form, first_row)
    except ValueError as error:
        raise InputError(str(error)) from None
    _check_finite(rows, first_row)
    return rows


def validated(X: Any, estimator: Any, fitting: bool, **settings: Any) -> Matrix:
    if estimator is None:
        return check_array(X, **settings)
    return validate_data(estimator, X, reset=fitting, **settings)


def record_columns(estimator: Any, count: int, names: Any) -> None:
    estimator.n_features_in_ = count
    vars(estimator).pop("feature_names_in_", None)
    if names is not None:
        estimator.feature_names_in_ = np.array(names, object)


def _checked_sparse(X: Matrix, form: str, first_row: int) -> Matrix:
    if _is_sound(X, distinct=form != "any"):
        if form != "sorted":
            X.has_canonical_format = True  # or SciPy would sort the caller's arrays in place
        if X.has_canonical_format:
            return X
    X.check_format(full_check=True)  # kernels trust the indices
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    _check_finite(X, first_row)
    return X


def _is_sound(X: Matrix, distinct: bool) -> bool:
    if not X.nnz or X.indices.dtype != np.int32 or (X.indptr[1:] < X.indptr[:-1]).any():
        return False
    starts, indices = frozen(X.indptr, np.int64), frozen(X.indices).view(np.uint32)

    def check(span: slice) -> bool:
        own = starts[span.start : span.stop + 1]
        return _sound_rows(own, indices, frozen(X.data), X.shape[1], distinct)

    return all(parallel_map(check, even_spans(X.shape[0], 1 + X.shape[0] * 2**20 // X.nnz)))


@kernel
def _sound_rows(starts: Array, indices: Array, values: Array, columns: int, distinct: bool) -> bool:
    """Whether the values are finite and the columns exist, each once in a row if `distinct`."""
    faults = False
    for entry in range(np.uint64(starts[0]), np.uint64(starts[-1])):
        faults |= (indices[entry] >= np.uint32(columns)) | (not abs(values[entry]) < np.inf)
    if distinct and not faults:
        last_row = np.full(columns, -1, np.int32)
        for row in range(len(starts) - 1):
            for column in indices[starts[row] : starts[row + 1]]:
                faults |= last_row[column] == row
                last_row[column] = row
    return not faults


def _check_finite(X: Matrix, first_row: int) -> None:
    values = X.data if sp.issparse(X) else X.reshape(-1)

    def is_finite(span: slice) -> bool:
        # A sum of squares is the quickest look, but it may overflow.
        return bool(np.isfinite(np.vdot(some := values[span], some)) or np.isfinite(some).all())

    if all(parallel_map(is_finite, spans(len(values), VALUES_AT_ONCE))):
        return
    first = int(np.isfinite(values).argmin())
    if sp.issparse(X):
        row, column = np.searchsorted(X.indptr, first, side="right") - 1, X.indices[first]
    else:
        row, column = divmod(first, X.shape[1])
    raise InputError(
        f"The input contains {'NaN' if np.isnan(values[first]) else 'infinity'}, first at row "
        f"{first_row + row}, column {column} (counting from 0). Fill or drop such values."
    )


def check_count(parameter: str, value: Any, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{parameter} must be a whole number of {least} or more, not {value!r}.")
    return int(value)


def check_number(parameter: str, value: Any, least: float, most: float = np.inf) -> float:
    is_number = isinstance(value, Real) and np.isfinite(float(value))
    if not (is_number and least <= value <= most):
        limits = f"from {least:g} to {most:g}" if most < np.inf else f"of {least:g} or more"
        raise InputError(f"{parameter} must be a number {limits}, not {value!r}.")
    return float(value)


def generator(random_state: Any) -> np.random.Generator:
    """A generator from a seed, a NumPy generator of either kind, or None for fresh entropy."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError):
        raise InputError(f"The seed must be 0 or more, not {random_state!r}.") from None


def frozen(array: Array, dtype: Any = None) -> Array:
    """A read-only, C-ordered view. Numba compiles again for each layout, so kernels get one."""
    view = np.ascontiguousarray(array, dtype=dtype).view()
    view.flags.writeable = False
    return view
