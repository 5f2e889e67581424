"""A two-level self-organising map as a picture: a square cell for each neuron, and a dot a row."""

from typing import Any

import numpy as np

from lowdim.runtime.types import Array
from lowdim.som.hierarchy import HierarchicalSOM

GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
FILLED = 0.84  # of a cell's width


def settings_for(rows: int) -> dict[str, Any]:
    """About five times the root of the rows in neurons, and no more than a screen can show."""
    neurons = np.clip(5 * np.sqrt(rows), 4, 750)
    shape = max(2, round(np.sqrt(neurons / 1.2))), max(2, round(np.sqrt(neurons * 1.2)))
    return {"shape": shape, "crowded": max(16, round(2 * rows / neurons))}


def dots(som: HierarchicalSOM, neurons: Array, child_neurons: Array) -> Array:
    """Across and up. The rows of one neuron wind out from its middle, so that each can be seen."""
    columns = som.root_.weights_.shape[1]
    middles = np.column_stack([neurons % columns, neurons // columns]).astype(np.float64)
    room = np.full(len(neurons), FILLED)
    for neuron, child in som.children_.items():
        members, shape = neurons == neuron, np.array(child.weights_.shape[1::-1])
        places = np.column_stack(np.divmod(child_neurons[members], shape[0])[::-1])
        middles[members] += FILLED * ((places + 0.5) / shape - 0.5)
        room[members] /= shape.max()
    _, group, sizes = np.unique(
        neurons * 2**20 + child_neurons, return_inverse=True, return_counts=True
    )
    rank = np.argsort(np.argsort(group, kind="stable")) - (sizes.cumsum() - sizes)[group]
    reach = room / 2 * np.sqrt(rank / np.maximum(sizes[group], 8))
    turn = np.column_stack([np.cos(rank * GOLDEN_ANGLE), np.sin(rank * GOLDEN_ANGLE)])
    return (middles + reach[:, None] * turn) * [1, -1]
