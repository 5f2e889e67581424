"""Kernel PCA: the leading eigenvectors of the centred kernel matrix.

The paper is Schoelkopf, Smola and Mueller, "Kernel principal component analysis". The pre-image is
a kernel ridge regression, as in Bakir, Weston and Schoelkopf, "Learning to find pre-images", 2004.

Departures: large inputs use the Nystrom approximation, and the default gamma follows the data.
"""

import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
import scipy.linalg
from sklearn.utils.validation import check_is_fitted

from lowdim.linear.kernel_solvers import (
    DIRECT_ROWS,
    Solution,
    signed,
    solve_by_landmarks,
    solve_exactly,
)
from lowdim.linear.kernels import Kernel, KernelMatrix, spread
from lowdim.linear.projection import check_scores, project
from lowdim.linear.svd import leading_axes
from lowdim.rows.blocks import MemoryRows, dense
from lowdim.rows.dask import blockwise, no_rows
from lowdim.rows.lengths import unit_rows
from lowdim.rows.products import product
from lowdim.runtime.checks import check_count, check_matrix, check_number, generator
from lowdim.runtime.errors import InputError, check_choice
from lowdim.runtime.estimator import Reducer, threaded
from lowdim.runtime.state import INPUT_COLUMNS, Lengths, Saved, declared
from lowdim.runtime.types import Array, Matrix

KERNELS = ("linear", "rbf", "poly", "polynomial", "sigmoid", "cosine", "precomputed")
EXACT_ROWS = 12_000
LANDMARKS = 2000
EXAMPLES = 1000  # the training rows from which the pre-image is learned


@dataclass(eq=False, repr=False)
class KernelPCA(Reducer):
    """PCA in the space in which a kernel is the dot product, which can unbend curved structure.

    Parameters
    ----------
    n_components : int or None
        None keeps every component that has variance.
    kernel : "linear", "rbf", "poly", "sigmoid", "cosine" or "precomputed"
        The sigmoid kernel is not positive definite; its positive part is used, with a warning.
    gamma : float or None
        None is one over the rows' mean squared distance from their mean for "rbf", and from zero
        for the others, which suits data of any scale.
    degree, coef0 : float
        poly is (gamma x.y + coef0) ** degree, and sigmoid is tanh(gamma x.y + coef0).
    n_landmarks : int or None
        Approximate through this many random rows. None is exact up to 12,000 rows, and beyond that
        uses 2,000. The linear, cosine and precomputed kernels need none.
    fit_inverse_transform : bool
        Keep up to 1,000 training rows, from which `inverse_transform` learns the way back.
    alpha : float
        The ridge with which `inverse_transform` is learned.

    Attributes
    ----------
    eigenvalues_ : array (n_components,)
        Of the centred kernel matrix.
    explained_variance_ratio_ : array (n_components,)
        Their shares of that matrix's trace; NaN if the kernel is not positive definite.
    gamma_ : float

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> X, ring = make_circles(100, factor=0.2, random_state=0)
    >>> first = KernelPCA(1, kernel="rbf", gamma=2).fit_transform(X)[:, 0]
    >>> len(set(zip(first > 0, ring)))
    2
    """

    n_components: int | None = None
    _: KW_ONLY
    kernel: str = "linear"
    gamma: float | None = None
    degree: float = 3
    coef0: float = 1
    n_landmarks: int | None = None
    fit_inverse_transform: bool = True
    alpha: float = 0.01
    random_state: Any = 0
    n_jobs: int | None = -1
    verbose: bool | None = None

    saved_state: ClassVar = INPUT_COLUMNS | declared(
        Saved("eigenvalues_", "components"),
        "explained_variance_ratio_",
        Saved("gamma_", optional=True),
        Saved("_kernel", part=Kernel),
        Saved("_basis", "basis features", optional=True),
        Saved("_weights", "basis components"),
        Saved("_mean", "basis"),
        Saved("_offset", "components"),
        "_examples",
    )

    def _is_consistent(self, lengths: Lengths) -> bool:
        center = self._kernel.center if self._kernel else None
        return center is None or center.shape == (lengths["features"],)

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    @threaded
    def fit_transform(self, X: Any, y: Any = None) -> Array:
        X, rng = check_matrix(X, self), generator(self.random_state)
        check_choice("kernel", self.kernel, KERNELS)
        rows = X.shape[0]
        count = (
            rows if self.n_components is None else check_count("n_components", self.n_components)
        )
        if count > rows:
            raise InputError(f"Cannot keep {count} components of data with n_samples={rows}.")
        self._kernel: Kernel | None = None
        if self.kernel == "precomputed":
            solution = self._solve_precomputed(X, count, rng)
        elif self.kernel in ("linear", "cosine"):
            solution = self._solve_linear(X, count, rng)
        else:
            solution = self._solve(X, count, rng)

        values, weights, self._mean, offset, scores, trace = signed(solution)
        kept = max(1, np.count_nonzero(values)) if self.n_components is None else count
        self.eigenvalues_ = values[:kept]
        self._weights = weights[:, :kept]
        self._offset = offset[:kept]
        has_total = self._kernel is None or self._kernel.is_positive
        total = (max(trace, values.sum()) or 1) if has_total else np.nan
        self.explained_variance_ratio_ = self.eigenvalues_ / total
        scores = scores[:, :kept].astype(X.dtype)
        self._examples = None
        if self.fit_inverse_transform and self.kernel not in ("linear", "precomputed"):
            some = np.sort(rng.permutation(rows)[:EXAMPLES])
            sums = MemoryRows(X).sum(lambda block: block.sum(axis=0, dtype=np.float64))
            self._examples = X[some], scores[some], sums / rows
        return scores

    def _solve_precomputed(self, X: Matrix, count: int, rng: np.random.Generator) -> Solution:
        if X.shape[0] != X.shape[1]:
            raise InputError(f"kernel='precomputed' needs a square matrix, not {X.shape}.")
        corner = X[:500, :500]
        if abs(corner - corner.T).max() > 1e-4 * abs(corner).max():
            raise InputError("kernel='precomputed' needs a symmetric matrix.")
        return solve_exactly(X, count, False, rng)

    def _solve_linear(self, X: Matrix, count: int, rng: np.random.Generator) -> Solution:
        """This is PCA, which is quicker and keeps more digits than a kernel matrix would."""
        X = unit_rows(X) if self.kernel == "cosine" else X
        found = leading_axes(MemoryRows(X), min(count, X.shape[1]), rng, center=True)
        surplus = 0 if self.n_components is None else count - len(found.axes)
        axes = np.pad(found.axes * (found.singular_values > 0)[:, None], [(0, surplus), (0, 0)])
        values = np.pad(found.singular_values**2, (0, surplus))
        scores, offset = project(X, axes, found.mean), np.zeros(len(axes))
        return Solution(values, axes.T, found.mean, offset, scores, found.total**2)

    def _solve(self, X: Matrix, count: int, rng: np.random.Generator) -> Solution:
        center, size = spread(X, about_mean=self.kernel == "rbf")
        self.gamma_ = (
            (size or 1) ** -2 if self.gamma is None else check_number("gamma", self.gamma, 0)
        )
        degree = check_number("degree", self.degree, 0)
        coef0 = check_number("coef0", self.coef0, -np.inf)
        self._kernel = kernel = Kernel(
            self.kernel.removesuffix("nomial"), center, self.gamma_**0.5, degree, coef0
        )
        if not kernel.is_positive:
            warnings.warn(
                f"The {self.kernel} kernel is not positive definite. Its positive part is used.",
                stacklevel=2,
            )

        rows = X.shape[0]
        if self.n_landmarks is not None:
            landmarks = check_count("n_landmarks", self.n_landmarks)
        else:
            landmarks = rows if rows <= EXACT_ROWS else max(LANDMARKS, 4 * (self.n_components or 0))
        self._basis = MemoryRows(X).sample(landmarks, rng).copy()
        basis = kernel.prepare(self._basis)
        if landmarks >= rows:
            direct = rows <= max(DIRECT_ROWS, 4 * count)
            matrix = kernel(basis, basis) if direct else KernelMatrix(kernel, basis)
            return solve_exactly(matrix, count, kernel.is_positive, rng)
        if self.n_components is not None and count > landmarks:
            raise InputError(
                f"n_landmarks is {landmarks}, and must be at least n_components, {count}."
            )
        return solve_by_landmarks(X, kernel, basis, min(count, landmarks), rng)

    @blockwise(no_rows)
    @threaded
    def transform(self, X: Any) -> Array:
        X = check_matrix(X, self, fitting=False)
        if (kernel := self._kernel) is None:
            return project(
                unit_rows(X) if self.kernel == "cosine" else X, self._weights.T, self._mean
            )
        basis = kernel.prepare(self._basis)

        def scores(block: Matrix) -> Array:
            centered = kernel(kernel.prepare(block), basis) - self._mean
            return product(centered, self._weights) - self._offset

        blocks = MemoryRows(X, max(16, 2**20 // len(self._mean)))
        return blocks.stack(scores).astype(X.dtype, copy=False)

    @threaded
    def inverse_transform(self, X: Any) -> Array:
        """Rows that lie near these scores, by kernel ridge regression on some training rows."""
        check_is_fitted(self)
        if self.kernel == "precomputed":
            raise InputError("With kernel='precomputed' there are no rows to go back to.")
        scores = dense(check_scores(X, self._weights.T))
        if self.kernel == "linear":
            return (product(scores, self._weights.T) + self._mean).astype(scores.dtype)

        if self._examples is None:
            raise InputError("For inverse_transform, fit with fit_inverse_transform=True.")
        rows, known, mean = self._examples
        center, size = spread(known.astype(np.float64), about_mean=True)
        kernel = Kernel("rbf", center, 1 / (size or 1))
        examples = kernel.prepare(known.astype(np.float64))
        ridge = check_number("alpha", self.alpha, 1e-12) * np.eye(len(known))
        # The regression is of deviations, since a ridge would shrink the mean towards zero too.
        weights = scipy.linalg.solve(
            kernel(examples, examples) + ridge, dense(rows) - mean, assume_a="pos"
        )

        def restore(block: Array) -> Array:
            deviations = kernel(kernel.prepare(block.astype(np.float64)), examples) @ weights
            return (deviations + mean).astype(block.dtype)

        return MemoryRows(scores, 1024).stack(restore)

    @property
    def _n_features_out(self) -> int:
        return len(self.eigenvalues_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags
