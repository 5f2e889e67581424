"""The online SOM rule: for one row x at a time, w_k += rate * h(k, BMU) * (x - w_k)."""

import numpy as np

from lowdim.neighbors.metrics import Space
from lowdim.rows.blocks import dense
from lowdim.runtime.jit import kernel
from lowdim.runtime.progress import progress
from lowdim.runtime.threads import spans
from lowdim.runtime.types import Array, Matrix
from lowdim.som.grid import Grid

FIRST_RATE, LAST_RATE = 0.5, 0.01
NEGLIGIBLE = 1e-5
WORK_PER_CALL = 2**29


def train_online(
    X: Matrix, grid: Grid, epochs: int, final_radius: float, tol: float, rng: np.random.Generator
) -> tuple[Array, int]:
    """The weights, and the epochs it took until they moved less than `tol` of their spread."""
    count, neurons = X.shape[0], len(grid.positions)
    start = dense(X[rng.integers(count, size=neurons)])
    space = Space(start, "euclidean")
    weights = space.prepare(start)
    squares = grid.squared_distances.astype(np.float32)
    steps_per_epoch = max(count, neurons)
    with progress("SOM", epochs) as advance:
        for epoch in range(epochs):
            before = weights.copy()
            order = rng.permutation(steps_per_epoch) % count
            done = (epoch + np.arange(1, len(order) + 1) / len(order)) / epochs
            rates = FIRST_RATE * (LAST_RATE / FIRST_RATE) ** done
            radii = grid.radius(final_radius, done)
            for span in spans(len(order), max(1, WORK_PER_CALL // weights.size)):
                pull(weights, space.prepare(X[order[span]]), squares, rates[span], radii[span])
            advance()
            change = np.linalg.norm(weights - before, axis=1).mean()
            if change <= tol * np.linalg.norm(weights - weights.mean(axis=0), axis=1).mean():
                break
    return space.restore(weights), epoch + 1


@kernel
def pull(weights: Array, rows: Array, squared_distances: Array, rates: Array, radii: Array) -> None:
    neurons, features = weights.shape
    for step in range(len(rows)):
        bmu, least = 0, np.float32(np.inf)
        for neuron in range(neurons):
            squares = np.float32(0)
            for feature in range(features):
                gap = rows[step, feature] - weights[neuron, feature]
                squares += gap * gap
            if squares < least:
                bmu, least = neuron, squares
        for neuron in range(neurons):
            closeness = np.exp(-squared_distances[bmu, neuron] / (2 * radii[step] ** 2))
            if closeness > NEGLIGIBLE:
                share = np.float32(rates[step] * closeness)
                for feature in range(features):
                    gap = rows[step, feature] - weights[neuron, feature]
                    weights[neuron, feature] += share * gap
