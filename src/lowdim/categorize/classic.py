"""The classic recipe: the cosine between a row's hit histogram and a category's."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import scipy.sparse as sp
from scipy.special import expit

from lowdim.categorize.verdicts import Verdicts, best_threshold, highest, summed_over_duplicates
from lowdim.runtime.state import Lengths, Saved, declared
from lowdim.runtime.types import Array, Matrix, Sparse
from lowdim.som.hierarchy import HierarchicalSOM

CALIBRATION_PAIRS = 200_000
# The recipe's own figures are for ten thousand rows. Fewer get them in proportion.
SHAPE = 25, 20
ROWS_PER_NEURON = 10


def shape_for(rows: int) -> tuple[int, int]:
    share = min(1, np.sqrt(rows / ROWS_PER_NEURON / np.prod(SHAPE)))
    return max(5, round(SHAPE[0] * share)), max(4, round(SHAPE[1] * share))


@dataclass(frozen=True, eq=False)
class Classic:
    som: HierarchicalSOM
    histograms: "Histograms"
    calibration: "Calibration"
    threshold: float
    exclusive: bool  # whether a row has exactly one label

    saved_state: ClassVar = declared(
        "som",
        Saved("histograms", part=lambda: Histograms),
        Saved("calibration", part=lambda: Calibration),
        "threshold",
        "exclusive",
    )

    def _is_consistent(self, lengths: Lengths) -> bool:
        return lengths["hits"] == self.som._n_features_out

    @classmethod
    def fit(
        cls,
        rows: Matrix,
        truth: Array,
        duplicate_keys: Array,
        exclusive: bool,
        threshold: float | None,
        training: str,
        rng: np.random.Generator,
    ) -> tuple[Self, Verdicts]:
        """Returns the fitted recipe, and each row's verdict with it and its duplicates left out."""
        som = HierarchicalSOM(
            shape_for(len(truth)), training=training, random_state=int(rng.integers(2**31))
        )
        hits = som.fit_transform(rows, [list(map(str, np.flatnonzero(row))) for row in truth])
        histograms = Histograms.of(hits, sp.csr_array(truth, dtype=np.float64))
        cosines = histograms.cosines(hits, summed_over_duplicates(truth, duplicate_keys))
        threshold = best_threshold(cosines, truth) if threshold is None else threshold
        fitted = cls(som, histograms, Calibration.fit(cosines, truth, rng), threshold, exclusive)
        return fitted, fitted._decide(cosines, hits)

    def __call__(self, rows: Matrix, features: Sparse | None) -> Verdicts:
        hits = self.som.transform(rows)
        return self._decide(self.histograms.cosines(hits), hits)

    def _decide(self, cosines: Array, hits: Sparse) -> Verdicts:
        probabilities, neurons = self.calibration(cosines), hits.indices[hits.indptr[:-1]]
        if not self.exclusive:
            return Verdicts(cosines, probabilities, cosines >= self.threshold, neurons)
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        return Verdicts(cosines, probabilities, highest(cosines), neurons)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.som.root_.weights_.shape[:2]


@dataclass(frozen=True, eq=False)
class Histograms:
    """`counts[category, neuron]`: how many of the category's training documents hit the neuron."""

    counts: Array

    saved_state: ClassVar = declared(Saved("counts", "labels hits"))

    @classmethod
    def of(cls, hits: Sparse, truth: Sparse) -> Self:
        return cls((truth.T @ hits).toarray().astype(np.float64))

    def cosines(self, hits: Sparse, own: Array | None = None) -> Array:
        """The (documents, categories) cosines. With their `own` labels, they are leave-one-out.

        Otherwise a training document would match itself, and look more certain than a new one does.
        """
        products, sizes = hits @ self.counts.T, hits.sum(axis=1)[:, None]
        squares = np.square(self.counts).sum(axis=1)
        if own is not None:
            products, squares = products - own * sizes, squares - own * (2 * products - own * sizes)
        return products / np.sqrt(np.maximum(squares, 1) * sizes)


@dataclass(frozen=True)
class Calibration:
    """Platt scaling: a rising curve from a cosine to the probability of the category."""

    slope: float
    intercept: float

    saved_state: ClassVar = declared("slope", "intercept")

    @classmethod
    def fit(cls, cosines: Array, truth: Array, rng: np.random.Generator) -> Self:
        from sklearn.linear_model import LogisticRegression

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
