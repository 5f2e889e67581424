"""Latent semantic indexing: the truncated SVD X = U S V' of uncentred rows, which become X V."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from lowdim.linear.projection import Projection, check_scores
from lowdim.linear.rank import wanted_axes
from lowdim.linear.svd import Spectrum
from lowdim.rows.blocks import Rows, dense
from lowdim.rows.products import product
from lowdim.runtime.checks import check_count, generator
from lowdim.runtime.errors import InputError
from lowdim.runtime.estimator import threaded
from lowdim.runtime.state import declared
from lowdim.runtime.types import Array, Matrix


@dataclass(eq=False, repr=False)
class LSI(Projection):
    """Project rows onto their leading singular vectors, without centring them.

    Parameters
    ----------
    n_components : int, float or "auto"
        How many directions to keep, the share of the rows' sum of squares to keep, or as many as
        stand above the noise.

    Attributes
    ----------
    components_ : array (n_components, n_features)
    singular_values_ : array (n_components,)
    explained_variance_, explained_variance_ratio_ : array (n_components,)
        The variance of each output column, and its share of the input's.

    Examples
    --------
    >>> LSI(1).fit([[3, 0], [4, 0], [0, 1]]).singular_values_.round(3)
    array([5.])
    """

    n_components: int | float | str = 2
    _: KW_ONLY
    random_state: Any = 0
    n_jobs: int | None = -1
    verbose: bool | None = None

    saved_state: ClassVar = Projection.saved_state | declared(
        "singular_values_", "explained_variance_", "explained_variance_ratio_", "next_share_"
    )

    def _fit(self, rows: Rows) -> None:
        found = wanted_axes(rows, self.n_components, generator(self.random_state), center=False)
        self.components_ = found.axes
        self.singular_values_ = found.singular_values
        self.next_share_ = (found.next_value / (found.total or 1)) ** 2
        variances, whole = _variances(rows, found)
        self.explained_variance_ = variances
        self.explained_variance_ratio_ = variances / (whole or 1)

    @threaded
    def inverse_transform(self, X: Any) -> Array:
        """The rows that lie at these scores."""
        check_is_fitted(self)
        return product(check_scores(X, self.components_), self.components_)

    def top_terms(self, terms: Any, count: int = 10) -> list[list[str]]:
        """The terms that weigh most in each component, either way, heaviest first.

        `terms` names the input's columns. A fitted TextVectorizer gives them as readable words.
        """
        check_is_fitted(self)
        if hasattr(terms, "get_feature_names_out"):
            terms = getattr(terms, "words_", None) or terms.get_feature_names_out()
        names = np.asarray(terms, dtype=object)
        if names.shape != self.components_.shape[1:]:
            raise InputError(
                f"There are {self.components_.shape[1]:,} columns but {names.size:,} terms."
            )
        ranked = np.argsort(-np.abs(self.components_), axis=1, kind="stable")
        return names[ranked[:, : check_count("count", count)]].tolist()


def _variances(rows: Rows, found: Spectrum) -> tuple[Array, float]:
    """The variance along each axis, and in all."""
    count, mean = rows.shape[0], found.mean
    whole = found.total**2 / count - mean @ mean
    if whole > 0.01 * (mean @ mean):
        return np.maximum(found.singular_values**2 / count - (found.axes @ mean) ** 2, 0), whole

    # Far from the origin that difference is mostly rounding, so measure the deviations.
    def squares(block: Matrix) -> Array:
        deviations = dense(block) - mean
        return np.append(
            np.square(deviations @ found.axes.T).sum(axis=0), np.square(deviations).sum()
        )

    variances = rows.sum(squares) / count
    constant = variances[-1] <= np.finfo(rows.dtype).eps ** 2 * 100 * (mean @ mean)
    return (0 * variances[:-1], 0.0) if constant else (variances[:-1], variances[-1])
