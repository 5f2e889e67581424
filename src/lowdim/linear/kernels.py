"""The similarity functions of kernel PCA, and whole matrices of them."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import scipy.sparse as sp

from lowdim.rows.blocks import MemoryRows, dense
from lowdim.rows.lengths import squared_lengths
from lowdim.runtime.errors import InputError
from lowdim.runtime.state import declared
from lowdim.runtime.threads import parallel_map, spans
from lowdim.runtime.types import Array, Matrix

TILE = 720
FAR = 10


@dataclass(frozen=True, eq=False)
class Kernel:
    """rbf, poly or sigmoid, of rows less `center` and times `scale`, which is the root of gamma."""

    name: str
    center: Array | None
    scale: float
    degree: float = 3
    coef0: float = 1

    saved_state: ClassVar = declared("name", "center", "scale", "degree", "coef0")

    @property
    def is_positive(self) -> bool:
        whole = self.degree == round(self.degree)
        return self.name == "rbf" or (self.name == "poly" and self.coef0 >= 0 and whole)

    def prepare(self, X: Matrix) -> "Prepared":
        if self.center is None:
            rows = X * X.dtype.type(self.scale)
        else:
            rows = dense(X) - self.center.astype(X.dtype)
            rows *= X.dtype.type(self.scale)
        return Prepared(rows, squared_lengths(rows))

    def __call__(self, first: "Prepared", second: "Prepared") -> Array:
        values = dense(first.rows @ second.rows.T)
        if self.name == "rbf":
            values += values
            values -= first.squares[:, None]
            values -= second.squares
            # Far below this the values would be subnormal, and slow every product that follows.
            return np.exp(np.clip(values, -60, 0, out=values), out=values)
        values += self.coef0
        if self.name == "sigmoid":
            return np.tanh(values, out=values)
        with np.errstate(all="ignore"):
            values **= self.degree
        if not np.isfinite(values).all():
            raise InputError(
                "The polynomial kernel is not finite. Lower gamma, or use a whole degree."
            )
        return values


@dataclass(frozen=True)
class Prepared:
    rows: Matrix
    squares: Array

    def __getitem__(self, some: slice) -> "Prepared":
        return Prepared(self.rows[some], self.squares[some])


def spread(X: Matrix, about_mean: bool) -> tuple[Array | None, float]:
    """A centre, unless the rows must stay as they are, and their root mean square distance."""
    sample = X[:: 1 + X.shape[0] // 2000].astype(np.float64)
    squares = squared_lengths(sample if sp.issparse(X) else sample - np.median(sample[::8], axis=0))
    if usual := np.quantile(squares, 0.9):  # a few far rows would set the scale for all
        sample = sample[np.flatnonzero(squares <= FAR**2 * usual)]
    mean = MemoryRows(sample).sum(lambda block: block.sum(axis=0)) / sample.shape[0]
    if about_mean and not sp.issparse(X):
        center = mean.astype(X.dtype)
        return center, float(np.sqrt(squared_lengths(sample - center).mean()))
    return None, float(np.sqrt(max(squared_lengths(sample).mean() - about_mean * (mean @ mean), 0)))


def nystrom_whitening(among_landmarks: Array, floor: float) -> Array:
    """The landmarks' kernel matrix to the power of -1/2, up to a rotation.

    A row's kernel with the landmarks, times this, gives its Nystrom features. Eigenvalues below
    `floor` times the largest are left out, since they would magnify rounding errors.
    """
    values, vectors = np.linalg.eigh(among_landmarks.astype(np.float64))
    kept = values > floor * max(values[-1], 0)
    return vectors[:, kept] / np.sqrt(values[kept])


class KernelMatrix:
    """The kernel between all rows. It is symmetric, so only the tiles of one half are made."""

    def __init__(self, kernel: Kernel, rows: Prepared) -> None:
        self.shape, self.dtype = (len(rows.squares),) * 2, rows.rows.dtype
        parts = spans(self.shape[0], TILE)
        self._places = [(down, across) for at, down in enumerate(parts) for across in parts[at:]]
        self._tiles = parallel_map(
            lambda place: kernel(rows[place[0]], rows[place[1]]), self._places
        )

    def trace(self) -> float:
        tiles = zip(self._places, self._tiles, strict=True)
        return sum(float(tile.trace()) for (down, across), tile in tiles if down == across)

    def __matmul__(self, columns: Array) -> Array:
        columns = columns.astype(self.dtype, copy=False)

        def multiply(at: int) -> tuple[Array, Array | None]:
            (down, across), tile = self._places[at], self._tiles[at]
            return tile @ columns[across], None if down == across else tile.T @ columns[down]

        result = np.zeros_like(columns)
        products = parallel_map(multiply, range(len(self._tiles)))
        for (down, across), (direct, mirrored) in zip(self._places, products, strict=True):
            result[down] += direct
            if mirrored is not None:
                result[across] += mirrored
        return result
