"""Principal component analysis: the truncated SVD of the centred rows, X - mean = U S V'.

The components are the rows of V', and the variances are S^2 / (n - 1). `svd` has the solver.

Departures: sparse rows are centred implicitly, and a robust fit trims far rows (`outliers`).
"""

from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from lowdim.linear.merging import axes_to_carry, merged
from lowdim.linear.outliers import fit_without_outliers, outlier_scores
from lowdim.linear.projection import Projection, check_scores, project
from lowdim.linear.rank import MOST_AUTOMATIC, wanted_axes, wanted_of
from lowdim.linear.svd import Spectrum
from lowdim.rows.blocks import MemoryRows, Rows
from lowdim.rows.products import product
from lowdim.runtime.checks import check_matrix, generator
from lowdim.runtime.errors import InputError, check_choice
from lowdim.runtime.estimator import threaded
from lowdim.runtime.state import Saved, declared
from lowdim.runtime.types import Array, Matrix

EXACT_SOLVERS = "full", "covariance_eigh"


@dataclass(eq=False, repr=False)
class PCA(Projection):
    """Project rows onto the directions in which they vary most.

    Sparse rows are centred without being made dense.

    Parameters
    ----------
    n_components : int, float, "auto" or None
        How many directions to keep, the share of the variance to keep, as many as stand above the
        noise, or all.
    whiten : bool
        Scale each output column to unit variance. Columns with no variance stay at zero.
    robust : bool
        Leave far rows out of the fit.
    svd_solver : str
        "full" and "covariance_eigh" are exact at any size. "auto", "arpack" and "randomized" choose
        by the shape.

    Attributes
    ----------
    components_ : array (n_components, n_features)
    mean_ : array (n_features,), always float64
    explained_variance_, explained_variance_ratio_, singular_values_ : array (n_components,)
    noise_variance_ : float
        The mean variance of the directions that were left out.
    next_share_ : float
        The share of the first component left out, when `n_components` is a share or "auto".
    n_outliers_ : int
        How many rows a robust fit left out.

    Examples
    --------
    >>> PCA(1).fit([[0, 0], [1, 1], [2, 2]]).explained_variance_ratio_.round(3)
    array([1.])
    """

    n_components: int | float | str | None = None
    _: KW_ONLY
    whiten: bool = False
    robust: bool = False
    svd_solver: str = "auto"
    random_state: Any = 0
    n_jobs: int | None = -1
    verbose: bool | None = None

    saved_state: ClassVar = Projection.saved_state | declared(
        Saved("mean_", "features"), Saved("explained_variance_", "components"),
        "explained_variance_ratio_", "singular_values_", "noise_variance_", "next_share_",
        "n_components_", "n_samples_", "n_outliers_",
        residual_variance="_rest", carried_axes=Saved("_carried", part=Spectrum, optional=True),
    )  # fmt: skip

    def _fit(self, rows: Rows) -> None:
        rng = generator(self.random_state)

        check_choice(
            "svd_solver", self.svd_solver, (*EXACT_SOLVERS, "auto", "arpack", "randomized")
        )
        exact_side = max(rows.shape) if self.svd_solver in EXACT_SOLVERS else 0

        def fit(some: Rows) -> Spectrum:
            return wanted_axes(some, self.n_components, rng, True, exact_side)

        if not self.robust:
            found, count = fit(rows), rows.shape[0]
        elif isinstance(rows, MemoryRows):
            least = int(self.n_components) if isinstance(self.n_components, Integral) else 2
            found, trusted = fit_without_outliers(rows.matrix, lambda X: fit(MemoryRows(X)), least)
            count = len(trusted)
        else:
            raise InputError("A robust fit needs its rows in memory. Fit it on a sample.")
        self._record(found, rows.shape, count)
        self._carried: Spectrum | None = None

    @available_if(lambda self: not self.robust)  # which needs all rows at once
    @threaded
    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Take in another batch of rows. With up to 256 columns, the result is that of `fit`.

        After `fit`, which keeps only the wanted axes, it is an approximation at any width.
        """
        earlier, seen = getattr(self, "_carried", None), getattr(self, "n_samples_", 0)
        if seen and earlier is None:  # `fit` kept only the wanted axes
            total = np.sqrt((self.explained_variance_.sum() + self._rest) * (seen - 1))
            earlier = Spectrum(self.components_, self.singular_values_, total, self.mean_)
        X = check_matrix(X, self, fitting=earlier is None, sparse_form="distinct")
        shape = seen + X.shape[0], X.shape[1]
        wanted = (
            self.n_components if isinstance(self.n_components, Integral) else MOST_AUTOMATIC // 2
        )
        count = X.shape[1] if self.n_components is None else axes_to_carry(int(wanted), X.shape[1])
        carried = merged(earlier, seen, MemoryRows(X), count, generator(self.random_state))
        self._record(wanted_of(carried, self.n_components, shape), shape, shape[0])
        self._carried = carried
        return self

    def _record(self, found: Spectrum, shape: tuple[int, int], count: int) -> None:
        """`count` of the rows were used."""
        self.components_, self.n_components_, self.mean_ = found.axes, len(found.axes), found.mean
        self.n_samples_, self.n_outliers_ = shape[0], shape[0] - count
        self.singular_values_ = found.singular_values
        self.explained_variance_ = found.singular_values**2 / max(1, count - 1)
        self.explained_variance_ratio_ = found.shares
        self._rest = max(found.total**2 / max(1, count - 1) - self.explained_variance_.sum(), 0.0)
        self.noise_variance_ = self._rest / max(1, min(shape) - self.n_components_)
        self.next_share_ = (found.next_value / (found.total or 1)) ** 2

    def _project(self, X: Matrix) -> Array:
        radius = np.sqrt(self.explained_variance_.sum() + self._rest)
        scores = project(X, self.components_, self.mean_, radius)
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

    @threaded
    def denoise(self, X: Any) -> Array:
        """The rows, with only what the components hold."""
        scores = self._project(check_matrix(X, self, fitting=False))
        return self.inverse_transform(scores)

    @threaded
    def outlier_scores(self, X: Any) -> Array:
        """How far out each row lies, along the components or off them. About 1 is ordinary."""
        X = check_matrix(X, self, fitting=False)
        return outlier_scores(X, self.components_, self.mean_, self.explained_variance_, self._rest)
