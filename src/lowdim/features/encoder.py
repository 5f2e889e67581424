"""What the jobs ask of any step that turns a part of a Dataset into rows of numbers."""

from typing import ClassVar

from sklearn.base import BaseEstimator, TransformerMixin


class Encoder(TransformerMixin, BaseEstimator):
    """One whose columns are terms also has `words_`, which then name a map's regions."""

    reads: ClassVar[str]  # the field of a Dataset that `fit` and `transform` take

    @property
    def usual_metric(self) -> str:
        return "cosine"

    @property
    def notes(self) -> list[str]:
        """What a user should know of the fit."""
        return []
