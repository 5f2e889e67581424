"""Filling gaps with values that rows like this one have.

One value for every gap, such as the median, makes rows with gaps alike, and they form islands. So
this is stochastic imputation, from a mixture of Gaussians that is fitted by EM on the values that
are there (Ghahramani and Jordan, 1994). A row's own values seed its draws, so it gets the same
ones alone as in any batch.
"""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from scipy.special import ndtri, softmax

from lowdim.runtime.state import Saved, declared
from lowdim.runtime.types import Array

FEWEST_ROWS = 50
MOST_COMPONENTS, ROWS_PER_COMPONENT = 24, 30
ROUNDS = 25
SAMPLED_VALUES = 2**19
# Each component counts this many rows of the whole as its own, so that none shrinks to one person.
PRIOR_ROWS = 0.3
_ODD = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Imputer:
    weights: Array
    means: Array
    deviations: Array

    saved_state: ClassVar = declared(
        Saved("weights", "components"),
        Saved("means", "components numbers"),
        Saved("deviations", "components numbers"),
    )

    @classmethod
    def fit(cls, rows: Array) -> Self:
        """`rows` have NaN for gaps. Their order does not matter."""
        order = _uniform(np.nan_to_num(rows), 1)[:, 0].argsort()
        rows = rows[order[: max(500, SAMPLED_VALUES // rows.shape[1])]]
        known = np.isfinite(rows)
        masked = np.ma.masked_array(rows, ~known, np.float64)
        middle, spread = masked.mean(axis=0).filled(0), masked.std(axis=0).filled(0)
        spread[spread == 0] = 1e-9
        values = np.where(known, (rows - middle) / spread, 0)
        count = int(np.clip(len(rows) // ROWS_PER_COMPONENT, 2, MOST_COMPONENTS))
        fullest = np.argsort(-known.sum(axis=1), kind="stable")[:count]
        mixture = cls(np.ones(count), values[fullest], np.ones((count, rows.shape[1])))
        for _ in range(ROUNDS):
            shares = mixture._posterior(values, known).T
            sizes = shares @ known + PRIOR_ROWS
            means = shares @ values / sizes
            variances = (shares @ values**2 + PRIOR_ROWS) / sizes - means**2
            mixture = cls(shares.sum(axis=1) + PRIOR_ROWS, means, np.sqrt(variances + 0.01))
        return cls(mixture.weights, middle + spread * mixture.means, spread * mixture.deviations)

    def _posterior(self, values: Array, known: Array) -> Array:
        """(rows, components), by the values that are known. The others must be zero."""
        precisions = self.deviations**-2.0
        constants = self.means**2 * precisions / 2 + np.log(self.deviations)
        logs = values @ (self.means * precisions).T - values**2 @ precisions.T / 2
        return softmax(logs - known @ constants.T + np.log(self.weights), axis=1)

    def filled(self, rows: Array) -> Array:
        """Rows that each have a gap, with those filled."""
        known = np.isfinite(rows)
        origin = self.means[0]  # which keeps the squares of large values from cancelling
        centred = Imputer(self.weights, self.means - origin, self.deviations)
        shares = centred._posterior(np.where(known, rows - origin, 0), known)
        # Squared, so that a row is seldom sent to a group that is only just possible for it.
        shares = shares**2 / np.sum(shares**2, axis=1, keepdims=True)
        draws = _uniform(np.where(known, rows, 0), rows.shape[1] + 1)
        chosen = (shares.cumsum(axis=1)[:, :-1] < draws[:, :1]).sum(axis=1)
        drawn = self.means[chosen] + self.deviations[chosen] * ndtri(draws[:, 1:])
        # A row that lacks little is best served by the likeliest values, and joins no island.
        likeliest = shares @ self.means
        lacking = np.minimum(2 * (~known).mean(axis=1, keepdims=True), 1)
        return np.where(known, rows, likeliest + lacking * (drawn - likeliest))


def _uniform(rows: Array, count: int) -> Array:
    """So many numbers between 0 and 1 for each row, which depend on its values alone."""

    def mixed(keys: Array) -> Array:
        keys = (keys ^ (keys >> np.uint64(32))) * _ODD
        return (keys ^ (keys >> np.uint64(29))) * _ODD

    bits = (rows + 0.0).astype(np.float32).view(np.uint32).astype(np.uint64)
    places = np.arange(1, rows.shape[1] + count + 1, dtype=np.uint64) * _ODD
    keys = mixed(bits + places[: rows.shape[1]]).sum(axis=1, keepdims=True)
    return ((mixed(keys + places[:count]) >> np.uint64(40)) + 0.5) / 2**24
