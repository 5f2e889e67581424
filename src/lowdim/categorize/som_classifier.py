"""Rows of numbers to categories."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import column_or_1d

from lowdim.categorize.labelling import Encoded, Labelling
from lowdim.categorize.row_features import RowFeatures
from lowdim.categorize.svm import Settings
from lowdim.neighbors.duplicates import row_hashes
from lowdim.runtime.checks import check_matrix, generator
from lowdim.runtime.errors import InputError
from lowdim.runtime.estimator import threaded
from lowdim.runtime.state import INPUT_COLUMNS
from lowdim.runtime.types import Array, Matrix

FOR_NUMBERS = Settings(cost=2.0, by_contrast=False, balance=0.5)


@dataclass(eq=False, repr=False)
class SOMClassifier(Labelling):
    """Learn the categories of rows of numbers: one for each row, or any number.

    Parameters
    ----------
    recipe : "accurate" or "classic"
        As in Categorizer. "accurate" standardises columns that do not share a unit, and draws
        curved boundaries; "classic" takes the rows as they are.
    threshold, training, top : as in Categorizer

    Attributes
    ----------
    classes_, threshold_, multilabel_, n_unlabelled_, cross_validation_, som_ : as in Categorizer

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> SOMClassifier().fit(*load_wine(return_X_y=True)).cross_validation_.micro_f1 > 0.95
    True
    """

    recipe: str = "accurate"
    _: KW_ONLY
    threshold: float | str = "auto"
    training: str = "batch"
    top: int | None = None
    random_state: Any = 0
    n_jobs: int | None = -1
    verbose: bool | None = None

    saved_state: ClassVar = INPUT_COLUMNS | Labelling.saved_state

    @threaded
    def fit(self, X: Any, y: Any) -> Self:
        """`y` has a label or a list of labels for each row. None means "not labelled yet"."""
        X, rng = check_matrix(X, self), generator(self.random_state)
        if y is None:
            raise InputError("SOMClassifier requires y to be passed, but the target y is None.")
        if isinstance(y, np.ndarray) and y.shape[1:] == (1,):
            y = column_or_1d(y, warn=True)
        labels = self._learn_classes(y, X.shape[0])
        X = X[labels.rows] if self.n_unlabelled_ else X
        self._features = RowFeatures.fit(X, rng) if self.recipe == "accurate" else None
        self._learn(self._encode(X), self._keys(X), labels, FOR_NUMBERS, rng)
        return self

    def _checked(self, X: Any) -> Matrix:
        return check_matrix(X, self, fitting=False)

    def _encode(self, X: Matrix) -> Encoded:
        rows, features = (X, None) if self._features is None else self._features(X)
        return Encoded(rows, features, np.zeros(X.shape[0], bool))

    def _keys(self, X: Matrix) -> Array:
        return row_hashes(X, "euclidean")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
