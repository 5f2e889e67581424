"""The batch SOM rule: w_k = sum_i h(k, BMU_i) x_i / sum_i h(k, BMU_i).

Departure: all but the last few epochs use a sample of the rows.
"""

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
POOLED_SAMPLES = 4  # drawn at once, since a draw may be a pass over a file or a cluster
LATER_EPOCHS = 5
FEW_HITS = 200  # neurons with rows, below which summing over just those is the quicker
LEAST_CLOSENESS = 1e-30  # below which products could be denormal, and so slow


def train_batch(
    rows: Rows, grid: Grid, epochs: int, final_radius: float, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The weights, and for each neuron the sum of its rows and their count."""
    sample_size = max(SMALLEST_SAMPLE, SAMPLE_PER_NEURON * len(grid.positions))
    pool = MemoryRows(rows.sample(POOLED_SAMPLES * sample_size, rng))
    weights = principal_plane(MemoryRows(pool.sample(sample_size, rng)), grid, rng)
    with progress("SOM", epochs) as advance:
        for epoch in range(epochs):
            is_late = epoch >= epochs - EPOCHS_ON_ALL_ROWS
            totals = totals_of(
                rows if is_late else MemoryRows(pool.sample(sample_size, rng)), weights
            )
            weights = blurred(totals, grid, grid.radius(final_radius, (epoch + 1) / epochs))
            advance()
    return weights, totals


def train_further(
    batch: Rows, weights: Array, earlier: Array, grid: Grid, final_radius: float
) -> tuple[Array, Array]:
    """The weights and totals after another batch. `earlier` totals stand for their rows.

    The larger the batch's share of all rows, the wider the neighbourhood starts.
    """
    earlier = earlier[earlier[:, -1] > 0]
    old_share = earlier[:, -1].sum() / (earlier[:, -1].sum() + batch.shape[0])
    for done in np.linspace(np.sqrt(old_share), 1, LATER_EPOCHS):
        totals = totals_of(batch, weights)
        np.add.at(totals, Neurons(weights).bmus(earlier[:, :-1] / earlier[:, -1:]), earlier)
        weights = blurred(totals, grid, grid.radius(final_radius, done))
    return weights, totals


def principal_plane(rows: Rows, grid: Grid, rng: np.random.Generator) -> Array:
    """The grid spread over the two leading components, its longer side along the first."""
    found = leading_axes(rows, min(2, *rows.shape), rng, center=True, rough=True)
    offsets = grid.positions - grid.positions.mean(axis=0)
    offsets /= np.maximum(np.abs(offsets).max(axis=0), 1e-9)
    offsets = offsets if grid.rows >= grid.columns else offsets[:, ::-1]
    spread = found.singular_values / np.sqrt(rows.shape[0])
    return found.mean + (offsets[:, : len(spread)] * spread) @ found.axes


def totals_of(rows: Rows, weights: Array) -> Array:
    """For each neuron, the sum of the rows that have it as their BMU, and their count."""
    neurons = Neurons(weights)

    def sums_and_hits(block: Matrix) -> Array:
        bmus, count = neurons.bmus(block), block.shape[0]
        won = sp.csc_array((np.ones(count), bmus, np.arange(count + 1)), (len(weights), count))
        return np.column_stack([dense(won @ block), np.bincount(bmus, minlength=len(weights))])

    return rows.sum(sums_and_hits)


def blurred(totals: Array, grid: Grid, radius: float) -> Array:
    """The new weights: each neuron's mean of the totals, under a Gaussian neighbourhood."""
    hit = np.flatnonzero(totals[:, -1])

    def directly(neurons: Array | slice) -> Array:
        # Measured from each neuron's nearest hit, so that its weights never all underflow.
        squares = grid.squared_distances[neurons][:, hit]
        closeness = _gaussian(squares - squares.min(axis=1, keepdims=True), radius)
        return product(closeness, totals[hit])

    sums = directly(slice(None)) if len(hit) < FEW_HITS else _along_each_axis(totals, grid, radius)
    if len(far_from_all := np.flatnonzero(sums[:, -1] < np.sqrt(LEAST_CLOSENESS))):
        sums[far_from_all] = directly(far_from_all)
    return sums[:, :-1] / sums[:, -1:]


def _along_each_axis(totals: Array, grid: Grid, radius: float) -> Array:
    """The Gaussian is a product of one down the grid and one across, so each is applied in turn."""
    (downs, row), (acrosses, column) = (np.unique(x, return_inverse=True) for x in grid.positions.T)
    sums = np.zeros((len(downs), len(acrosses), totals.shape[1]))
    sums[row, column] = totals
    down, across = (_gaussian(np.subtract.outer(x, x) ** 2, radius) for x in (downs, acrosses))
    return (down @ (across @ sums).reshape(len(downs), -1)).reshape(sums.shape)[row, column]


def _gaussian(squares: Array, radius: float) -> Array:
    closeness = np.exp(squares / (-2 * radius**2))
    return np.where(closeness < LEAST_CLOSENESS, 0, closeness)
