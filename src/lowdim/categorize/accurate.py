"""The accurate recipe: a linear SVM for each label, stacked with a SOM of the SVMs' scores.

The SVMs are cross-validated (`svm`). A SOM learns from their held-out scores, and counts the labels
of the rows on each neuron. A logistic regression turns the scores and those counts into calibrated
probabilities (`blend`).
"""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import scipy.sparse as sp
from scipy.special import expit

from lowdim.categorize import svm
from lowdim.categorize.blend import Blend
from lowdim.categorize.classic import shape_for
from lowdim.categorize.verdicts import Verdicts, highest, micro_f1, summed_over_duplicates
from lowdim.rows.lengths import unit_rows
from lowdim.rows.products import product
from lowdim.runtime.state import Lengths, Saved, declared
from lowdim.runtime.types import Array, Sparse
from lowdim.som.grid import Neurons
from lowdim.som.som import SOM

STEEPNESS = 4.0  # the slope of the sigmoid from an SVM's score to a rough probability
CONTENT_WEIGHT, CONTENT_COLUMNS = 0.5, 50
FINAL_RADIUS = 0.5
NEAREST_NEURONS, FALL_OFF = 10, 10.0
# The blend's factors before any row is seen: the score, its margin, the SOM's label share.
USUAL_FACTORS = np.array([STEEPNESS, 0, 0])
THRESHOLDS = np.arange(20, 61, 5) / 100


@dataclass(frozen=True, eq=False)
class Accurate:
    weights: Array  # (features, labels)
    som: SOM
    counts: Array  # (neurons, labels + 1): the training rows with each label, and all of them
    blend: Blend
    threshold: float
    at_least_one: bool

    saved_state: ClassVar = declared(
        Saved("weights", "inputs labels"),
        "som",
        Saved("counts", "neurons tallies"),
        Saved("blend", part=Blend),
        "threshold",
        "at_least_one",
    )

    def _is_consistent(self, lengths: Lengths) -> bool:
        expected = len(USUAL_FACTORS), int(np.prod(self.shape)), lengths["labels"] + 1
        return (lengths["factors"], lengths["neurons"], lengths["tallies"]) == expected

    @classmethod
    def fit(
        cls,
        rows: Array,
        features: Sparse,
        truth: Array,
        duplicate_keys: Array,
        settings: svm.Settings,
        exclusive: bool,
        threshold: float | None,
        training: str,
        rng: np.random.Generator,
    ) -> tuple[Self, Verdicts, Array]:
        """Returns the fitted recipe, each row's held-out verdict, and probabilities for suspects.

        A row's verdict comes from SVMs that saw neither it nor its duplicates. The probabilities
        are those by which a label is best judged to be wrong.
        """
        folds = svm.folds_for(truth, rng, duplicate_keys)
        weights, scores = svm.train(features, truth, folds, settings, rng)
        som_input = _som_input(rows, scores)
        shape, seed = shape_for(len(truth)), int(rng.integers(2**31))
        som = SOM(shape, training=training, final_radius=FINAL_RADIUS, random_state=seed)
        som.fit(som_input)
        near, own = _neuron_weights(som, som_input), np.column_stack([truth, np.ones(len(truth))])
        bmus = _bmus(near)
        counts = sp.csr_array((own[:, -1], (bmus, np.arange(len(bmus)))), near.shape[::-1]) @ own
        # Each row is taken out of the neuron that it fell on, and so are its copies.
        left_out = near.data[near.indptr[:-1], None] * summed_over_duplicates(own, duplicate_keys)
        inputs = _blend_input(scores, near @ counts - left_out)
        blend = Blend.fit(inputs, truth, USUAL_FACTORS, exclusive, rng)
        rule = (0.5, True) if exclusive else _best_rule(blend(inputs), truth, threshold)
        fitted = cls(weights, som, counts.astype(np.float32), blend, *rule)
        second = svm.second_opinion(features, truth, folds, settings, scores, rng)
        verdicts = fitted._decide(inputs, bmus)
        if second is scores:
            return fitted, verdicts, verdicts.probabilities
        inputs = _blend_input(
            second, counts=0 * own
        )  # without the map, which knows the doubted labels
        return fitted, verdicts, Blend.fit(inputs, truth, USUAL_FACTORS, exclusive, rng)(inputs)

    def __call__(self, rows: Array, features: Sparse | None) -> Verdicts:
        scores = product(features, self.weights)
        near = _neuron_weights(self.som, _som_input(rows, scores))
        return self._decide(_blend_input(scores, near @ self.counts), _bmus(near))

    def _decide(self, inputs: Array, neurons: Array) -> Verdicts:
        probabilities = self.blend(inputs)
        threshold = np.inf if self.blend.exclusive else self.threshold
        chosen = _chosen(probabilities, threshold, self.at_least_one)
        return Verdicts(probabilities, probabilities, chosen, neurons)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.som.weights_.shape[:2]


def _som_input(rows: Array, scores: Array) -> Array:
    """The SOM's input: each row's rough probabilities, beside some of its content.

    So rows with the same likely labels lie together, and among those, rows of like content.
    """
    content = CONTENT_WEIGHT * unit_rows(rows[:, :CONTENT_COLUMNS])
    return np.hstack([unit_rows(expit(STEEPNESS * scores)), content], dtype=np.float32)


def _neuron_weights(som: SOM, som_input: Array) -> Sparse:
    """The (rows, neurons) Gaussian weights of each row's nearest neurons, its BMU first."""
    neurons = Neurons(som.weights_.reshape(-1, som_input.shape[1]))
    indices, distances = neurons.nearest(som_input, NEAREST_NEURONS)
    weights = np.exp(-FALL_OFF * (distances**2 - distances[:, :1] ** 2))
    starts = np.arange(len(som_input) + 1) * NEAREST_NEURONS
    return sp.csr_array(
        (weights.ravel(), indices.ravel(), starts), (len(som_input), len(neurons.weights))
    )


def _bmus(near: Sparse) -> Array:
    return near.indices[near.indptr[:-1]]


def _blend_input(scores: Array, counts: Array) -> Array:
    """The blend's (3, rows, labels) input: each score, its margin, and the SOM's label share."""
    top = np.sort(np.pad(scores, [(0, 0), (0, 1)], constant_values=-1), axis=1)[:, -2:]
    rival = np.where(scores == top[:, 1:], top[:, :1], top[:, 1:])
    shares = (np.maximum(counts[:, :-1], 0) + 0.05) / (counts[:, -1:] + 1)
    return np.array([scores, scores - rival, np.sqrt(shares) - 0.5], np.float32)


def _chosen(probabilities: Array, threshold: float, at_least_one: bool) -> Array:
    return (probabilities >= threshold) | (at_least_one & highest(probabilities))


def _best_rule(probabilities: Array, truth: Array, threshold: float | None) -> tuple[float, bool]:
    """The threshold, and whether a row always gets a label, as nearly all in training do."""
    at_least_one = bool(truth.any(axis=1).mean() > 0.99)
    if threshold is None:
        found = np.array(
            [micro_f1(_chosen(probabilities, cut, at_least_one), truth) for cut in THRESHOLDS]
        )
        # Of those that do about as well, the lowest, which serves rare labels best.
        threshold = float(THRESHOLDS[np.argmax(found >= found.max() - 0.001)])
    return threshold, at_least_one
