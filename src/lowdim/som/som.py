"""Kohonen's self-organising map.

Each row's best-matching unit (BMU) is its nearest neuron. Training moves every neuron towards the
rows whose BMUs lie near it on the grid, under the neighbourhood h = exp(-distance^2 / (2 r^2)),
whose radius r shrinks. `batch` and `online` have the two update rules.
"""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np

from lowdim.rows.blocks import MemoryRows
from lowdim.rows.dask import as_rows, blockwise, no_rows
from lowdim.runtime.checks import check_count, check_matrix, check_number, generator
from lowdim.runtime.errors import InputError, check_choice
from lowdim.runtime.estimator import Reducer, threaded
from lowdim.runtime.memory import check_fits
from lowdim.runtime.state import INPUT_COLUMNS, Lengths, Saved, declared
from lowdim.runtime.types import Array, Matrix
from lowdim.som.batch import totals_of, train_batch, train_further
from lowdim.som.grid import Grid, Neurons
from lowdim.som.online import train_online

TRAININGS = ("batch", "online")


@dataclass(eq=False, repr=False)
class SOM(Reducer):
    """A grid of neurons, each standing for the rows nearest to it, with neighbours alike.

    Parameters
    ----------
    shape : (rows, columns)
    topology : "rectangular" or "hexagonal"
    training : "batch" or "online"
        Batch training starts from the principal plane. Online training starts from random rows,
        learns from one row at a time, and is much slower.
    n_epochs : int
        Passes over the data, during which the neighbourhood shrinks.
    final_radius : float
        Of the Gaussian neighbourhood, in neurons. Smaller fits the rows better; larger is smoother.
    tol : float
        Online training stops once an epoch moves the neurons less than this share of their spread.

    Attributes
    ----------
    weights_ : array (rows, columns, n_features)
    u_matrix_ : array (rows, columns)
        Each neuron's mean distance to the neurons that touch it.

    Examples
    --------
    >>> SOM((1, 2), final_radius=0.1).fit([[0.0], [1.0], [10.0], [11.0]]).weights_.ravel().round(1)
    array([ 0.5, 10.5])
    """

    shape: tuple[int, int] = (10, 10)
    _: KW_ONLY
    topology: str = "rectangular"
    training: str = "batch"
    n_epochs: int = 20
    final_radius: float = 1.0
    tol: float = 0.01
    random_state: Any = 0
    n_jobs: int | None = -1
    verbose: bool | None = None

    _n_features_out = 2

    saved_state: ClassVar = INPUT_COLUMNS | declared(
        Saved("weights_", "down across features"),
        Saved("_means", "neurons features"),
        Saved("_hits", "neurons"),
        "n_iter_",
    )

    def _is_consistent(self, lengths: Lengths) -> bool:
        return lengths["neurons"] == lengths["down"] * lengths["across"]

    @threaded
    def fit(self, X: Any, y: Any = None) -> Self:
        rows, rng = as_rows(X, self), generator(self.random_state)
        grid = Grid.checked(self.shape, self.topology)
        check_choice("training", self.training, TRAININGS)
        check_fits(64 * len(grid.positions) * rows.shape[1], "This map", "Reduce the rows first.")
        epochs = check_count("n_epochs", self.n_epochs)
        radius = check_number("final_radius", self.final_radius, 0.01)
        if self.training == "batch":
            weights, totals = train_batch(rows, grid, epochs, radius, rng)
        elif isinstance(rows, MemoryRows):
            tol = check_number("tol", self.tol, 0)
            weights, epochs = train_online(rows.matrix, grid, epochs, radius, tol, rng)
            totals = totals_of(rows, weights)
        else:
            raise InputError("Online training needs its rows in memory. Use training='batch'.")
        self._keep(weights, totals, (grid.rows, grid.columns), rows.dtype)
        self.n_iter_ = epochs
        return self

    @threaded
    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Take in another batch of rows, by the batch rule. All rows so far count alike."""
        if not hasattr(self, "weights_"):
            return self.fit(X)
        batch, hits = MemoryRows(check_matrix(X, self, fitting=False)), self._hits
        earlier = np.column_stack([self._means * hits[:, None], hits])
        weights, totals = train_further(
            batch, self._neurons.weights, earlier, self._grid, self.final_radius
        )
        self._keep(weights, totals, self.weights_.shape[:2], self.weights_.dtype)
        return self

    def _keep(self, weights: Array, totals: Array, shape: Any, dtype: Any) -> None:
        self.weights_, self._hits = weights.reshape(*shape, -1).astype(dtype), totals[:, -1].copy()
        self._means = (totals[:, :-1] / np.maximum(totals[:, -1:], 1)).astype(dtype)

    @blockwise(lambda model, X: np.empty(0, np.intp))
    @threaded
    def predict(self, X: Any) -> Array:
        """The number of each row's nearest neuron, counting row by row."""
        return self._nearest(check_matrix(X, self, fitting=False))[:, 0]

    @blockwise(no_rows)
    @threaded
    def transform(self, X: Any) -> Array:
        """The position of each row's nearest neuron: down, then across."""
        X = check_matrix(X, self, fitting=False)
        return self._grid.positions[self._nearest(X)[:, 0]].astype(X.dtype)

    @threaded
    def quantization_error(self, X: Any) -> float:
        """The mean distance from a row to its nearest neuron."""
        X, neurons = check_matrix(X, self, fitting=False), self._neurons
        return float(
            MemoryRows(X).stack(lambda block: neurons.nearest(block)[1]).mean(dtype=np.float64)
        )

    @threaded
    def topographic_error(self, X: Any) -> float:
        """The share of rows whose two nearest neurons do not touch."""
        first, second = self._nearest(check_matrix(X, self, fitting=False), 2).T
        return float(1 - self._grid.touching()[first, second].mean())

    @property
    def u_matrix_(self) -> Array:
        weights = self._neurons.weights.astype(np.float64)
        means = [
            np.linalg.norm(weights[around] - neuron, axis=1).mean()
            for neuron, around in zip(weights, self._grid.touching(), strict=True)
        ]
        return np.reshape(means, self.weights_.shape[:2])

    @property
    def _grid(self) -> Grid:
        return Grid.checked(self.weights_.shape[:2], self.topology)

    @property
    def _neurons(self) -> Neurons:
        return Neurons(self.weights_.reshape(-1, self.weights_.shape[2]))

    def _nearest(self, X: Matrix, count: int = 1) -> Array:
        neurons = self._neurons
        return MemoryRows(X).stack(lambda block: neurons.nearest(block, count)[0]).astype(np.intp)
