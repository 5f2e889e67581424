"""The linear SVMs' features of a row: principal components, and an RBF kernel's Nystrom map."""

from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np
import scipy.sparse as sp

from lowdim.categorize.text_features import BIAS
from lowdim.linear.kernels import Kernel, nystrom_whitening, spread
from lowdim.linear.projection import project
from lowdim.linear.svd import leading_axes
from lowdim.rows.blocks import MemoryRows
from lowdim.runtime.memory import check_fits
from lowdim.runtime.state import Lengths, Saved, are_indices_below, declared
from lowdim.runtime.threads import parallel_map, spans
from lowdim.runtime.types import Array, Matrix, Sparse
from lowdim.tables.measures import have_one_unit

LANDMARKS = 1000
COMPONENTS = 200
LINEAR_WEIGHT = 0.5
SAMPLED_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class RowFeatures:
    """Principal components, and an RBF kernel among those by Nystrom's approximation."""

    divisors: Array
    mean: Array
    axes: Array
    kernel: Kernel
    landmarks: Array
    whitening: Array
    # Sparse columns of 0 and 1, which the SVMs also get whole: components lose rare categories.
    indicators: Array = field(default_factory=lambda: np.empty(0, int))

    saved_state: ClassVar = declared(
        Saved("divisors", "features"),
        Saved("mean", "features"),
        Saved("axes", "components features"),
        Saved("kernel", part=Kernel),
        Saved("landmarks", "landmarks components"),
        Saved("whitening", "landmarks whitened"),
        "indicators",
    )

    def _is_consistent(self, lengths: Lengths) -> bool:
        inputs = lengths["components"] + lengths["whitened"] + 1 + len(self.indicators)
        if len(self.indicators) and not are_indices_below(self.indicators, lengths["features"]):
            return False
        is_centred = getattr(self.kernel.center, "shape", None) == (lengths["components"],)
        return is_centred and lengths.setdefault("inputs", inputs) == inputs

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
        prepared = kernel.prepare(landmarks)
        whitening = nystrom_whitening(kernel(prepared, prepared), 1e-5)
        return cls(divisors, found.mean, found.axes, kernel, landmarks, whitening, _indicators(X))

    def __call__(self, X: Matrix) -> tuple[Array, Sparse]:
        """Returns the rows' principal components, and their features for the SVMs."""

        def components(block: Matrix) -> Array:
            return project(_divided(block.astype(np.float64), self.divisors), self.axes, self.mean)

        rows, landmarks = MemoryRows(X).stack(components), self.kernel.prepare(self.landmarks)
        count, width = len(rows), rows.shape[1] + self.whitening.shape[1] + 1
        check_fits(8 * count * width, "Training", "Train on a sample of the rows.")
        values = np.full((count, width), BIAS, np.float32)

        def fill(span: slice) -> None:
            linear = np.clip(LINEAR_WEIGHT * self.kernel.scale * rows[span], -1e3, 1e3)
            likeness = self.kernel(self.kernel.prepare(rows[span]), landmarks) @ self.whitening
            np.concatenate([linear, likeness], axis=1, out=values[span, :-1], casting="same_kind")

        parallel_map(fill, spans(count, 512))
        columns = np.tile(np.arange(width, dtype=np.int32), count)
        starts = (np.arange(count + 1) * width).astype(np.int32 if values.size < 2**31 else int)
        features = sp.csr_array((values.reshape(-1), columns, starts), values.shape)
        if len(self.indicators):
            ticks = sp.csr_array(X[:, self.indicators])
            features = sp.hstack([ticks, features], format="csr", dtype=np.float32)
        return rows, features


def _indicators(X: Matrix) -> Array:
    if not sp.issparse(X):
        return np.empty(0, int)
    return np.setdiff1d(X.indices[X.data == 1], X.indices[X.data != 1])


def _divisors(sample: Matrix) -> Array:
    """Each column's standard deviation, or ones if the rows are sparse or share a unit."""
    # With no names to go by, the ranges must be closer than those of a table's columns.
    if sp.issparse(sample) or have_one_unit(ranges := np.ptp(sample, axis=0), leeway=5):
        return np.ones(sample.shape[1])
    return np.where(ranges > 0, (sample / np.where(ranges > 0, ranges, 1)).std(axis=0) * ranges, 1)


def _divided(rows: Matrix, divisors: Array) -> Matrix:
    return rows @ sp.diags_array(1 / divisors) if sp.issparse(rows) else rows / divisors
