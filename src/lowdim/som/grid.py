"""Where the neurons of a self-organising map lie, and which of them a row is nearest to."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy.sparse as sp

from lowdim.neighbors.dense import DenseIndex
from lowdim.neighbors.top_k import EXACT, ROUGH
from lowdim.rows.lengths import squared_lengths
from lowdim.rows.products import product
from lowdim.runtime.checks import check_count
from lowdim.runtime.errors import InputError, check_choice
from lowdim.runtime.types import Array, Matrix

TOPOLOGIES = ("rectangular", "hexagonal")
MOST_NEURONS = 10_000
# A matrix product is faster than an index until the rows repay building one. That costs as much as
# multiplying the weights by this many rows, and this many multiplications besides.
INDEX_ROWS, INDEX_MULTIPLICATIONS = 200, 2**23


@dataclass(frozen=True)
class Grid:
    rows: int
    columns: int
    topology: str

    @classmethod
    def checked(cls, shape: Any, topology: str) -> Self:
        check_choice("topology", topology, TOPOLOGIES)
        if np.shape(shape) != (2,):
            raise InputError(f"shape must be (rows, columns), such as (25, 20), not {shape!r}.")
        rows, columns = (check_count("Each side of shape", side) for side in shape)
        if not 2 <= rows * columns <= MOST_NEURONS:
            raise InputError(f"A map has 2 to {MOST_NEURONS:,} neurons, not {rows * columns:,}.")
        return cls(rows, columns, topology)

    @cached_property
    def positions(self) -> Array:
        """(neurons, 2), down and across, with neighbours one apart."""
        down, across = np.indices((self.rows, self.columns), float).reshape(2, -1)
        if self.topology == "hexagonal":
            down, across = down * np.sqrt(0.75), across + down % 2 / 2
        return np.column_stack([down, across])

    @cached_property
    def squared_distances(self) -> Array:
        down, across = (np.square(np.subtract.outer(axis, axis)) for axis in self.positions.T)
        return np.add(down, across, out=down)

    def touching(self) -> Array:
        """(neurons, neurons): the six around each hexagon, or the eight around each square."""
        return (self.squared_distances > 0) & (self.squared_distances < 2.5)

    def radius(self, final: float, progress: Any) -> Any:
        """The neighbourhood's radius, as `progress` goes from 0 to 1."""
        first = max(max(self.rows, self.columns) / 3, final)
        return first * (final / first) ** progress


class Neurons:
    """(neurons, features) weights, ready to be searched."""

    def __init__(self, weights: Array) -> None:
        self.weights = weights

    @cached_property
    def _index(self) -> DenseIndex:
        return DenseIndex(self.weights, "euclidean")

    @cached_property
    def _rough_index(self) -> DenseIndex:
        return DenseIndex(self.weights, "euclidean", is_rough=True)

    def bmus(self, block: Matrix) -> Array:
        """Each row's best-matching unit, for training, in which a near tie may go either way."""
        saved = (block.shape[0] - INDEX_ROWS) * self.weights.size
        if sp.issparse(block):
            return self.nearest(block)[0][:, 0]
        if saved > INDEX_MULTIPLICATIONS:
            return self._rough_index.search(block, 1, ROUGH).indices[:, 0]
        origin = np.sort(block[:3], axis=0)[len(block[:3]) // 2]
        rows, weights = block - origin, self.weights - origin
        scale = max(np.abs(rows).max(), np.abs(weights).max()) or 1
        return _partial_squares(rows / scale, weights / scale).argmin(axis=1)

    def nearest(self, block: Matrix, count: int = 1) -> tuple[Array, Array]:
        """The numbers of each row's nearest neurons, and their distances."""
        if not sp.issparse(block):
            return self._index.search(block, count, EXACT)
        block = block.astype(np.float64)
        squares = _partial_squares(block, self.weights.astype(np.float64, copy=False))
        order = squares.argmin(axis=1)[:, None] if count == 1 else squares.argsort(kind="stable")
        squares = np.take_along_axis(squares, order[:, :count], axis=1)
        return order[:, :count], np.sqrt(np.maximum(squares + squared_lengths(block)[:, None], 0))


def _partial_squares(rows: Matrix, weights: Array) -> Array:
    """(rows, neurons): the squared distances, less each row's own squared length."""
    squares = product(rows, -2 * weights.T) if sp.issparse(rows) else rows @ (-2 * weights.T)
    return np.add(squares, squared_lengths(weights), out=squares)
