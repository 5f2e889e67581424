"""Principal component analysis."""

from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from lowdim.linear.projection import Projection, check_scores, project, wanted_axes
from lowdim.rows.blocks import MemoryRows
from lowdim.rows.products import product
from lowdim.runtime.checks import check_matrix, generator
from lowdim.runtime.estimator import threaded
from lowdim.runtime.types import Array


class PCA(Projection):
    """Project rows onto the directions in which they vary most.

    Sparse rows are centred without being made dense.

    Parameters
    ----------
    n_components : int, float or None
        How many directions to keep, the share of the variance to keep, or None for all.
    whiten : bool
        Scale each output column to unit variance. Columns with no variance stay at zero.

    Attributes
    ----------
    components_ : array (n_components, n_features)
    mean_ : array (n_features,), always float64
    explained_variance_, explained_variance_ratio_, singular_values_ : array (n_components,)

    Examples
    --------
    >>> PCA(1).fit([[0, 0], [1, 1], [2, 2]]).explained_variance_ratio_.round(3)
    array([1.])
    """

    def __init__(
        self,
        n_components: int | float | None = None,
        *,
        whiten: bool = False,
        random_state: Any = 0,
        n_jobs: int | None = -1,
        verbose: bool | None = None,
    ) -> None:
        self.n_components = n_components
        self.whiten = whiten
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @threaded
    def fit(self, X: Any, y: Any = None) -> Self:
        rows = MemoryRows(check_matrix(X, self))
        found = wanted_axes(rows, self.n_components, generator(self.random_state), center=True)
        self.components_ = found.axes
        self.n_components_ = len(found.axes)
        self.mean_ = found.mean
        self.singular_values_ = found.singular_values
        self.explained_variance_ = found.singular_values**2 / max(1, rows.shape[0] - 1)
        self.explained_variance_ratio_ = found.shares
        return self

    @threaded
    def transform(self, X: Any) -> Array:
        scores = project(check_matrix(X, self, fitting=False), self.components_, self.mean_)
        if self.whiten:
            spread = np.sqrt(self.explained_variance_)
            scores /= np.where(spread > 0, spread, np.inf)
        return scores

    @threaded
    def inverse_transform(self, X: Any) -> Array:
        """The rows that lie at these scores."""
        check_is_fitted(self)
        spread = np.sqrt(self.explained_variance_)[:, None] if self.whiten else 1
        rows = product(check_scores(X, self.components_), self.components_ * spread)
        rows += self.mean_
        return rows
