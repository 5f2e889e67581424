"""Stacking: from several kinds of held-out score to calibrated probabilities."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import scipy
from scipy.special import expit, log_expit, log_softmax, softmax

from lowdim.runtime.state import Saved, declared
from lowdim.runtime.types import Array

MOST_PAIRS = 600_000  # of a row and a label
# How firmly the factors stay at their usual values, and the labels' offsets at zero.
FACTOR_PRIOR, OFFSET_PRIOR = 1.0, 3.0


@dataclass(frozen=True, eq=False)
class Blend:
    """A logistic regression with a factor for each kind of score, and an offset for each label."""

    factors: Array
    offsets: Array
    exclusive: bool  # whether a row has exactly one label

    saved_state: ClassVar = declared(
        Saved("factors", "factors"), Saved("offsets", "labels"), "exclusive"
    )

    @classmethod
    def fit(
        cls, scores: Array, truth: Array, usual: Array, exclusive: bool, rng: np.random.Generator
    ) -> Self:
        """`scores` are (kinds, rows, labels), from models that did not see those rows."""
        # A label's only example was judged by SVMs that had none, and would teach distrust.
        rows = np.flatnonzero(~truth[:, truth.sum(axis=0) == 1].any(axis=1))
        if not len(rows):
            return cls(usual, np.zeros(truth.shape[1]), exclusive)
        rows = np.sort(rng.permutation(rows)[: max(500, MOST_PAIRS // truth.shape[1])])
        flat, truth = scores[:, rows].reshape(len(scores), -1).astype(np.float64), truth[rows]
        start = np.append(usual, np.zeros(truth.shape[1]))
        penalties = np.append(
            np.full(len(usual), FACTOR_PRIOR), np.full(truth.shape[1], OFFSET_PRIOR)
        )
        # The factors bear on every label, so they take smaller steps than the offsets.
        steps = np.append(np.full(len(usual), truth.shape[1] ** -0.5), np.ones(truth.shape[1]))

        def loss(moves: Array) -> tuple[float, Array]:
            away = moves * steps
            factors, offsets = np.split(start + away, [len(usual)])
            logits = (factors @ flat).reshape(truth.shape) + offsets
            if exclusive:
                logs = log_softmax(logits, axis=1)
                log_loss, errors = -logs[truth].sum(), np.exp(logs) - truth
            else:
                logs = log_expit(logits)
                log_loss, errors = logits[~truth].sum() - logs.sum(), np.exp(logs) - truth
            gradient = np.append(flat @ errors.reshape(-1), errors.sum(axis=0)) + penalties * away
            return log_loss + penalties @ away**2 / 2, gradient * steps

        # A score never speaks against its label, however few rows there are to learn from.
        least = (0.1 * usual - usual) / steps[: len(usual)]
        bounds = [(x, None) for x in least] + [(None, None)] * truth.shape[1]
        options = {"maxiter": 40, "ftol": 1e-5}
        moves = scipy.optimize.minimize(
            loss, 0 * start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
        ).x
        factors, offsets = np.split(start + moves * steps, [len(usual)])
        return cls(factors, offsets, exclusive)

    def __call__(self, scores: Array) -> Array:
        logits = sum(factor * kind for factor, kind in zip(self.factors, scores, strict=True))
        logits = logits + self.offsets
        return softmax(logits, axis=1) if self.exclusive else expit(logits)
