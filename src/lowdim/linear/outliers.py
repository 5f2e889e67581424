"""Rows that lie far from the rest, and principal components that they do not steer."""

from collections.abc import Callable

import numpy as np

from lowdim.linear.projection import project
from lowdim.linear.svd import Spectrum
from lowdim.rows.blocks import MemoryRows
from lowdim.rows.lengths import distances_to, middle_of
from lowdim.runtime.types import Array, Matrix

FIRST_TRUSTED = 0.75
# In robust standard deviations above the median score.
CUTOFF = 5
ROUNDS = 3


def outlier_scores(X: Matrix, axes: Array, mean: Array, variances: Array, rest: float) -> Array:
    """The larger of a row's distances along the axes and off them, each in its usual size.

    `rest` is the variance that the axes leave.
    """
    floor = 1e-10 * (variances.sum() + rest) or 1.0

    def score(block: Matrix) -> Array:
        block = block.astype(np.float64)
        along = np.square(project(block, axes, mean))
        off = np.maximum(distances_to(mean, block) ** 2 - along.sum(axis=1), 0)
        least = max(floor, 100 * np.finfo(axes.dtype).eps * variances.sum())
        return np.sqrt(np.maximum((along / (variances + floor)).mean(axis=1), off / (rest + least)))

    return MemoryRows(X).stack(score)


def fit_without_outliers(
    X: Matrix, fit: Callable[[Matrix], Spectrum], least: int
) -> tuple[Spectrum, Array]:
    """Returns a fit of the ordinary rows, and those rows.

    It starts from the rows nearest the median, and then refits on all that the last fit finds
    ordinary.
    """
    count = X.shape[0]
    scores = distances_to(middle_of(X), X)
    enough = min(count, least)
    limit = np.quantile(_distinct(scores), FIRST_TRUSTED, method="higher")
    trusted = np.flatnonzero(scores <= max(limit * (1 + 1e-6), np.sort(scores)[enough - 1]))
    found = fit(X[trusted])
    for _ in range(ROUNDS):
        variances = found.singular_values**2 / len(trusted)
        rest = max(found.total**2 / len(trusted) - variances.sum(), 0)
        scores = outlier_scores(X, found.axes, found.mean, variances, rest)
        typical = np.median(distinct := _distinct(scores))
        limit = typical + CUTOFF * 1.4826 * np.median(np.abs(distinct - typical))
        limit = max(
            limit, 2 * typical, np.sort(scores)[max(enough, int(FIRST_TRUSTED * count)) - 1]
        )
        before, trusted = trusted, np.flatnonzero(scores <= limit)
        if np.array_equal(trusted, before):
            break
        found = fit(X[trusted])
    return found, trusted


def _distinct(scores: Array) -> Array:
    """The distinct scores, or a crowd of blank rows would make all others look far."""
    ordered = np.sort(scores)
    distinct = ordered[np.append(True, np.diff(ordered) > 1e-9 * np.abs(ordered[1:]))]
    return distinct if len(distinct) >= 20 else ordered


def steering_rows(scores: Array) -> tuple[int, Array] | None:
    """The first component that owes most of its variance to a few rows, and those rows."""
    few = len(scores) // 50
    for component in range(min(scores.shape[1], 3) if few else 0):
        squares = np.square(
            scores[:, component] - np.median(scores[:, component]), dtype=np.float64
        )
        order = np.argsort(-squares)[:few]
        needed = int(np.searchsorted(squares[order].cumsum(), 0.6 * squares.sum())) + 1
        if needed <= few and squares.any():
            return component, order[:needed]
    return None
