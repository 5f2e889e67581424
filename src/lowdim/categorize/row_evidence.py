"""What the linear machines see of a row of numbers: the row, and its likeness to some others."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp

from lowdim.categorize.evidence import with_bias
from lowdim.linear.kernels import Kernel, spread
from lowdim.linear.projection import project
from lowdim.linear.svd import leading_axes
from lowdim.rows.blocks import MemoryRows
from lowdim.runtime.types import Array, Matrix, Sparse

LANDMARKS = 1000
COMPONENTS = 200
LINEAR_WEIGHT = 0.5
SAMPLED_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class RowEvidence:
    """Principal components, and an RBF kernel among those by Nystrom's approximation."""

    divisors: Array
    mean: Array
    axes: Array
    kernel: Kernel
    landmarks: Array
    whitening: Array

    @classmethod
    def fit(cls, X: Matrix, rng: np.random.Generator) -> Self:
        sample = MemoryRows(X).sample(SAMPLED_ROWS, rng).astype(np.float64)
        divisors = _divisors(sample)
        sample = _divided(sample, divisors)
        found = leading_axes(
            MemoryRows(sample), min(COMPONENTS, *sample.shape), rng, center=True, rough=True
        )
        scores = project(sample, found.axes, found.mean)
        center, size = spread(scores, about_mean=True)
        kernel = Kernel("rbf", center, 1 / (size or 1))
        landmarks = MemoryRows(scores).sample(LANDMARKS, rng)
        values, vectors = np.linalg.eigh(kernel(*[kernel.prepare(landmarks)] * 2))
        kept = values > 1e-5 * values[-1]
        return cls(
            divisors,
            found.mean,
            found.axes,
            kernel,
            landmarks,
            vectors[:, kept] / np.sqrt(values[kept]),
        )

    def __call__(self, X: Matrix) -> tuple[Array, Sparse]:
        """The rows' components, and the evidence."""
        rows = MemoryRows(X).stack(
            lambda block: project(
                _divided(block.astype(np.float64), self.divisors), self.axes, self.mean
            )
        )
        landmarks = self.kernel.prepare(self.landmarks)

        def of_some(block: Array) -> Sparse:
            likeness = self.kernel(self.kernel.prepare(block), landmarks) @ self.whitening
            both = np.hstack(
                [np.clip(LINEAR_WEIGHT * self.kernel.scale * block, -1e3, 1e3), likeness]
            )
            return with_bias(sp.csr_array(both.astype(np.float32)))

        return rows, MemoryRows(rows, 1024).stack(of_some)


def _divisors(sample: Matrix) -> Array:
    """Each column's spread, unless they are many and alike, as pixels are, or sparse."""
    if sp.issparse(sample):
        return np.ones(sample.shape[1])
    ranges = np.ptp(sample, axis=0)
    if len(ranges) >= 20 and _are_alike(ranges[ranges > 0]):
        return np.ones(len(ranges))
    ranges[ranges == 0] = 1
    spreads = (sample / ranges).std(axis=0) * ranges
    return np.where(np.ptp(sample, axis=0) > 0, spreads, 1)


def _are_alike(ranges: Array) -> bool:
    """A few may be slight, as a picture's corners are."""
    return not len(ranges) or bool(np.quantile(ranges, 0.15) >= ranges.max() / 5)


def _divided(rows: Matrix, divisors: Array) -> Matrix:
    return rows @ sp.diags_array(1 / divisors) if sp.issparse(rows) else rows / divisors
