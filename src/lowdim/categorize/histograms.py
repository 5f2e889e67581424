"""The classic decision: the cosine between a document's hit histogram and a category's."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from lowdim.categorize.scores import f1
from lowdim.runtime.types import Array, Sparse

THRESHOLDS = np.arange(1, 31) / 100
CALIBRATION_PAIRS = 200_000


@dataclass(frozen=True, eq=False)
class Histograms:
    """`counts[category, neuron]`: how many of the category's training documents hit the neuron."""

    counts: Array

    @classmethod
    def of(cls, hits: Sparse, truth: Sparse) -> Self:
        return cls((truth.T @ hits).toarray().astype(np.float64))

    def cosines(self, hits: Sparse, own: Array | None = None) -> Array:
        """(documents, categories). Training documents give their `own` labels, and are left out.

        Otherwise each would match itself, and look more certain than a new document does.
        """
        products, sizes = hits @ self.counts.T, hits.sum(axis=1)[:, None]
        squares = np.square(self.counts).sum(axis=1)
        if own is not None:
            products, squares = products - own * sizes, squares - own * (2 * products - sizes)
        return products / np.sqrt(np.maximum(squares, 1) * sizes)


def best_threshold(cosines: Array, truth: Array) -> float:
    """The one with the highest micro-F1."""
    right = cosines[truth]
    scores = [f1((right >= cut).sum(), (cosines >= cut).sum(), len(right)) for cut in THRESHOLDS]
    return float(THRESHOLDS[np.argmax(scores)])


@dataclass(frozen=True)
class Calibration:
    """A rising curve from a cosine to the chance that the document has the category."""

    slope: float
    intercept: float

    @classmethod
    def fit(cls, cosines: Array, truth: Array, rng: np.random.Generator) -> Self:
        pairs = rng.choice(truth.size, min(truth.size, CALIBRATION_PAIRS), replace=False)
        # The two ends of the scale are given, so that the fit has both outcomes.
        strengths = _strength(np.append(cosines.reshape(-1)[pairs], [0, 1]))[:, None]
        curve = LogisticRegression().fit(
            strengths, np.append(truth.reshape(-1)[pairs], [False, True])
        )
        return cls(max(float(curve.coef_[0, 0]), 0.01), float(curve.intercept_[0]))

    def __call__(self, cosines: Array) -> Array:
        return expit(self.slope * _strength(cosines) + self.intercept)


def _strength(cosines: Array) -> Array:
    return np.log(cosines + 0.005)
