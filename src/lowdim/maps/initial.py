"""Where the points of a map start."""

from typing import Any

import numpy as np

from lowdim.linear.projection import project
from lowdim.linear.svd import leading_axes
from lowdim.neighbors.metrics import ANGULAR
from lowdim.rows.blocks import MemoryRows, dense, unit_rows
from lowdim.runtime.checks import check_matrix
from lowdim.runtime.errors import InputError, check_choice
from lowdim.runtime.types import Array, Matrix

STARTS = ("pca", "random")
SAMPLED_ROWS = 4096
# In typical distances from the middle: how far a row may steer the axes, or start, from the rest.
FAR = 10


def given_start(init: Any, rows: int, columns: int) -> Array | None:
    """The caller's own coordinates, or None if `init` names a method."""
    if isinstance(init, str):
        check_choice("init", init, STARTS)
        return None
    start = dense(check_matrix(init))
    if start.shape != (rows, columns):
        raise InputError(f"init must have the shape {(rows, columns)}, not {start.shape}.")
    return start


def principal_start(X: Matrix, metric: str, columns: int, rng: np.random.Generator) -> Array:
    """The leading principal components, scaled so that the first has unit variance."""
    X = unit_rows(X) if metric in ANGULAR else X
    sample = MemoryRows(X).sample(SAMPLED_ROWS, rng)
    for _ in range(2):
        count = min(columns, *sample.shape)
        found = leading_axes(MemoryRows(sample), count, rng, center=True, rough=True)
        ordinary = _remoteness(project(sample, found.axes, found.mean))[1] <= FAR
        if ordinary.all():
            break
        sample = sample[np.flatnonzero(ordinary)]

    scores, remoteness = _remoteness(project(X, found.axes, found.mean))
    scores /= np.maximum(remoteness / FAR, 1)[:, None]
    scores = np.pad(scores / (scores[:, 0].std() or 1), [(0, 0), (0, columns - count)])
    # Points on a line, or on one spot, would stay there for ever without a nudge.
    return scores + 1e-3 * rng.standard_normal(scores.shape)


def _remoteness(scores: Array) -> tuple[Array, Array]:
    """Scores about their middle, and each row's distance from it, in typical distances."""
    scores = scores - np.median(scores, axis=0).astype(np.float64)
    distances = np.abs(scores).max(axis=1)
    typical = np.quantile(distances, 0.75, method="lower") or distances.max() or 1
    return scores / typical, distances / typical
