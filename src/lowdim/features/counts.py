"""Raw counts, such as those of genes in cells, freed of each row's total."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse as sp
from sklearn.base import OneToOneFeatureMixin
from sklearn.utils.validation import check_is_fitted

from lowdim.features.encoder import Encoder
from lowdim.rows.blocks import MemoryRows
from lowdim.rows.dask import blockwise, no_rows
from lowdim.runtime.checks import refuse_lazy, validated
from lowdim.runtime.errors import InputError
from lowdim.runtime.state import INPUT_COLUMNS, declared
from lowdim.runtime.types import Array, Matrix

SAMPLED_VALUES = 2**21
FEWEST_COLUMNS = 20
HIGHEST_LOG = 25
TREATMENT = "raw counts, so each row was scaled to one total, and logs were taken"


def are_whole(X: Matrix) -> bool:
    sample = _sample_of(X)
    return not ((sample.data if sp.issparse(sample) else sample) % 1).any()


def are_logs(X: Matrix) -> bool:
    """Whether they are fractions, and as low as logs of counts are."""
    return not are_whole(X) and X.max() < HIGHEST_LOG


def are_raw_counts(X: Matrix) -> bool:
    """Whether the values could be counts, or estimates of them, in columns that share a unit.

    Pixels and ratings have a ceiling: one that most columns share, or that many cells reach.
    """
    sample = sp.csc_array(_sample_of(X))
    if X.shape[1] < FEWEST_COLUMNS or not sample.nnz or sample.data.min() < 0 or are_logs(sample):
        return False
    highest, weights = np.ravel(sample.max(axis=0).toarray()), sample.sum(axis=0)
    weights, order = weights / (weights.sum() or 1), highest.argsort()
    usual = highest[order][np.argmax(weights[order].cumsum() >= 0.5)]
    columns = np.repeat(np.arange(len(highest)), np.diff(sample.indptr))
    reaching = np.bincount(columns[sample.data == highest[columns]], minlength=len(highest))
    is_shared = weights[np.abs(highest - usual) <= 0.1 * usual].sum() > 0.5
    is_reached = weights @ reaching > 2 + 0.02 * sample.shape[0]
    return bool(weights.any() and not (is_shared or is_reached))


def _sample_of(X: Matrix) -> Matrix:
    return X[:: 1 + X.shape[0] * X.shape[1] // SAMPLED_VALUES]


def totals_of(X: Matrix) -> Array:
    return np.ravel(X.sum(axis=1, dtype=np.float64))


def usual_total(X: Matrix) -> float:
    totals = totals_of(X)
    return float(np.median(totals[totals > 0])) if totals.any() else 1.0


def log_normalized(X: Matrix, total: float) -> Matrix:
    """ln(1 + x), after each row is scaled to sum to `total`."""
    totals = totals_of(X)
    factors = (total / np.where(totals > 0, totals, 1)).astype(X.dtype)
    if not sp.issparse(X):
        return np.log1p(X * factors[:, None])
    values = np.log1p(X.data * factors.repeat(np.diff(X.indptr)))
    return sp.csr_array((values, X.indices, X.indptr), X.shape)


@dataclass(eq=False, repr=False)
class CountNormalizer(OneToOneFeatureMixin, Encoder):
    """Scale each row of counts to the median total, and take ln(1 + x).

    This is scanpy's `normalize_total` and then `log1p`. Sparse rows stay sparse.

    Attributes
    ----------
    total_ : float
    were_whole_ : bool

    Examples
    --------
    >>> CountNormalizer().fit_transform([[1, 3], [10, 30]]).round(2).tolist()
    [[1.87, 2.86], [1.87, 2.86]]
    """

    reads: ClassVar[str] = "matrix"
    saved_state: ClassVar = INPUT_COLUMNS | declared("total_", "were_whole_")

    def fit(self, X: Any, y: Any = None) -> Self:
        refuse_lazy(X, self)
        X = self._checked(X, fitting=True)
        self.total_, self.were_whole_ = usual_total(X), are_whole(X)
        return self

    @blockwise(no_rows)
    def transform(self, X: Any) -> Matrix:
        check_is_fitted(self)
        rows = MemoryRows(self._checked(X, fitting=False))
        return rows.stack(lambda block: log_normalized(block, self.total_))

    def _checked(self, X: Any, fitting: bool) -> Matrix:
        X = validated(X, self, fitting, accept_sparse="csr", dtype=[np.float64, np.float32])
        if X.min() < 0:
            raise InputError("Negative values in data that should be raw counts.")
        return X

    @property
    def usual_metric(self) -> str:
        return "euclidean"

    @property
    def notes(self) -> list[str]:
        return [f"The numbers are {TREATMENT}."]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
