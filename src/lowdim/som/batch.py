"""Batch training: each neuron becomes the mean of the rows that fell near it on the grid."""

import numpy as np
import scipy.sparse as sp

from lowdim.linear.svd import leading_axes
from lowdim.rows.blocks import MemoryRows, Rows, dense
from lowdim.rows.products import product
from lowdim.runtime.progress import progress
from lowdim.runtime.types import Array, Matrix
from lowdim.som.grid import Grid, Neurons

# While the neighbourhood is wide every neuron averages thousands of rows, and a sample will do.
SAMPLE_PER_NEURON = 6
SMALLEST_SAMPLE = 2000
EPOCHS_ON_ALL_ROWS = 3


def train_batch(
    rows: Rows, grid: Grid, epochs: int, final_radius: float, rng: np.random.Generator
) -> Array:
    sample_size = max(SMALLEST_SAMPLE, SAMPLE_PER_NEURON * len(grid.positions))
    weights = principal_plane(MemoryRows(rows.sample(sample_size, rng)), grid, rng)
    with progress("SOM", epochs) as advance:
        for epoch in range(epochs):
            some = (
                rows
                if epoch >= epochs - EPOCHS_ON_ALL_ROWS
                else MemoryRows(rows.sample(sample_size, rng))
            )
            radius = grid.radius(final_radius, (epoch + 1) / epochs)
            weights = batch_epoch(some, weights, grid, radius)
            advance()
    return weights


def principal_plane(rows: Rows, grid: Grid, rng: np.random.Generator) -> Array:
    """The grid spread over the two leading components, its longer side along the first."""
    found = leading_axes(rows, min(2, *rows.shape), rng, center=True, rough=True)
    offsets = grid.positions - grid.positions.mean(axis=0)
    offsets /= np.maximum(np.abs(offsets).max(axis=0), 1e-9)
    offsets = offsets if grid.rows >= grid.columns else offsets[:, ::-1]
    spread = found.singular_values / np.sqrt(rows.shape[0])
    return found.mean + (offsets[:, : len(spread)] * spread) @ found.axes


def batch_epoch(rows: Rows, weights: Array, grid: Grid, radius: float) -> Array:
    neurons = Neurons(weights)

    def sums_and_hits(block: Matrix) -> Array:
        winners, count = neurons.nearest(block)[0][:, 0], block.shape[0]
        won = sp.csc_array((np.ones(count), winners, np.arange(count + 1)), (len(weights), count))
        return np.column_stack([dense(won @ block), np.bincount(winners, minlength=len(weights))])

    totals = rows.sum(sums_and_hits)
    hit = np.flatnonzero(totals[:, -1])
    squares = grid.squared_distances[:, hit]
    # Measured from each neuron's nearest hit, so that its weights never all underflow.
    closeness = np.exp((squares.min(axis=1, keepdims=True) - squares) / (2 * radius**2))
    closeness[closeness < 1e-30] = 0
    blurred = product(closeness, totals[hit])
    return blurred[:, :-1] / blurred[:, -1:]
