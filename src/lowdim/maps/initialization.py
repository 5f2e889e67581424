"""Initialisation by PCA, spectral embedding or chance, with unit variance in the first column."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from lowdim.linear.projection import project
from lowdim.linear.svd import leading_axes
from lowdim.neighbors.metrics import ANGULAR
from lowdim.rows.blocks import MemoryRows, dense
from lowdim.rows.lengths import unit_rows
from lowdim.runtime.checks import check_matrix
from lowdim.runtime.errors import InputError, check_choice
from lowdim.runtime.types import Array, Matrix, Sparse

SAMPLED_ROWS = 4096
# A row this many typical distances from the middle is an outlier. It is left out of the PCA, and
# starts no farther away than this.
FAR = 10
SMALLEST_SPECTRAL = 50


def checked_init(init: Any, rows: int, columns: int) -> str | Array:
    if isinstance(init, str):
        check_choice("init", init, STARTS)
        return init
    start = dense(check_matrix(init))
    if start.shape != (rows, columns):
        raise InputError(f"init must have the shape {(rows, columns)}, not {start.shape}.")
    return start.astype(np.float64)


def principal_components(
    X: Matrix, rows: Array, metric: str, columns: int, rng: np.random.Generator
) -> Array:
    """The chosen rows' PCA scores, with outliers clipped, and unit variance in the first."""
    prepared = unit_rows if metric in ANGULAR else lambda block: block
    sample = prepared(X[MemoryRows(np.sort(rows)[:, None]).sample(SAMPLED_ROWS, rng)[:, 0]])
    for _ in range(2):
        count = min(columns, *sample.shape)
        found = leading_axes(MemoryRows(sample), count, rng, center=True, rough=True)
        ordinary = _remoteness(project(sample, found.axes, found.mean))[1] <= FAR
        if ordinary.all():
            break
        sample = sample[np.flatnonzero(ordinary)]

    scores = MemoryRows(X).stack(lambda block: project(prepared(block), found.axes, found.mean))
    scores, remoteness = _remoteness(scores.take(rows, axis=0))
    scores /= np.maximum(remoteness / FAR, 1)[:, None]
    scores /= scores[:, 0].std() or 1
    return np.pad(scores.astype(np.float32, copy=False), [(0, 0), (0, columns - count)])


def _remoteness(scores: Array) -> tuple[Array, Array]:
    """Scores about their middle, and each row's distance from it, in typical distances."""
    scores = scores - np.median(scores[:: 1 + len(scores) // 1000], axis=0)
    distances = np.abs(scores[:, :2].T, order="C").max(axis=0)
    typical = np.quantile(distances, 0.75, method="lower") or distances.max() or 1
    return scores / typical, distances / typical


def _principal(components: Array, affinities: Sparse, rng: np.random.Generator) -> Array:
    # Points on a line, or on one spot, would stay there for ever without a nudge.
    return components + 1e-3 * _random(components, affinities, rng)


def _random(components: Array, affinities: Sparse, rng: np.random.Generator) -> Array:
    return rng.standard_normal(components.shape, np.float32)


def _spectral(components: Array, affinities: Sparse, rng: np.random.Generator) -> Array:
    """Laplacian eigenmaps of each connected component. PCA places the components."""
    start, columns = _principal(components, affinities, rng), components.shape[1]
    parts = sp.csgraph.connected_components(affinities, directed=False)[1]
    for part in np.flatnonzero(np.bincount(parts) >= SMALLEST_SPECTRAL + 4 * columns):
        members = np.flatnonzero(parts == part)
        if (
            modes := _laplacian_eigenvectors(affinities[members][:, members], columns, rng)
        ) is None:
            continue
        modes = np.clip(modes / modes.std(axis=0), -FAR, FAR)
        modes += 1e-3 * rng.standard_normal(modes.shape)
        start[members] = start[members].mean(axis=0) + modes * start[members, 0].std()
    return start


def _laplacian_eigenvectors(
    affinities: Sparse, count: int, rng: np.random.Generator
) -> Array | None:
    affinities = affinities.astype(np.float64)
    scaling, start = sp.diags_array(affinities.sum(axis=1) ** -0.5), rng.random(affinities.shape[0])
    normalized = scaling @ affinities @ scaling
    try:
        found = sp.linalg.eigsh(normalized, count + 1, which="LA", tol=1e-4, v0=start)
    except sp.linalg.ArpackNoConvergence:
        return None
    return found[1][:, -2::-1]


STARTS = {"pca": _principal, "spectral": _spectral, "random": _random}
