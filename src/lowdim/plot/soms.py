"""Pictures of a self-organising map."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Wedge
from sklearn.utils.validation import check_is_fitted

from lowdim.colors import Coloring
from lowdim.plot.axes import chart
from lowdim.plot.scatter import add_legend
from lowdim.runtime.errors import InputError, check_choice
from lowdim.runtime.types import Array
from lowdim.som.grid import Grid
from lowdim.tables.groups import Groups

VIEWS = {"u_matrix": "U-matrix", "hits": "Hits", "labels": "Label shares", "plane": "Column {}"}


def som(
    model: Any,
    X: Any = None,
    labels: Any = None,
    *,
    view: str | None = None,
    column: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """A SOM, or the first level of a HierarchicalSOM.

    `view` is "u_matrix", "hits" of the rows X, the shares of their "labels", or the "plane" of one
    `column`. By default it is the last of the first three that there is data for.
    """
    check_is_fitted(model)
    model = getattr(model, "root_", model)
    view = view or ("u_matrix" if X is None else "hits" if labels is None else "labels")
    check_choice("view", view, VIEWS)
    if (view == "hits" and X is None) or (view == "labels" and (X is None or labels is None)):
        needed = "the rows X and labels" if view == "labels" else "the rows X"
        raise InputError(f"The view {view!r} needs {needed}.")
    grid = Grid.checked(model.weights_.shape[:2], model.topology)
    middles = grid.positions[:, ::-1] * [1, -1]
    corners, reach = (6, 3**-0.5) if model.topology == "hexagonal" else (4, 2**-0.5)
    angles = np.pi * (2 * np.arange(corners) + 1) / corners
    outline = reach * np.column_stack([np.cos(angles), np.sin(angles)])
    cells = PolyCollection(list(middles[:, None] + outline), edgecolors="white", linewidths=0.5)
    ax = chart(ax, VIEWS[view].format(column + 1))
    ax.add_collection(cells)
    if view == "labels":
        cells.set_facecolor("#f0f2f5")
        winners = model.predict(X)
        _add_pies(ax, middles, winners, Coloring.of(Groups.of(labels, len(winners))))
    else:
        values = model.u_matrix_ if view == "u_matrix" else model.weights_[:, :, column]
        hits = np.bincount(model.predict(X), minlength=len(middles)) if view == "hits" else None
        cells.set_array(values.reshape(-1) if hits is None else hits)
        ax.figure.colorbar(cells, ax=ax, shrink=0.8)
    ax.autoscale_view()
    ax.set_aspect("equal")
    ax.set_axis_off()
    return ax


def _add_pies(ax: Axes, middles: Array, winners: Array, coloring: Coloring) -> None:
    counts = np.zeros((len(middles), len(coloring.colors)))
    np.add.at(counts, (winners, coloring.codes), 1)
    sizes = counts.sum(axis=1)
    ends = 360 * counts.cumsum(axis=1) / np.maximum(sizes, 1)[:, None]
    for neuron, code in zip(*np.nonzero(counts), strict=True):
        radius, end = 0.48 * (sizes[neuron] / sizes.max()) ** 0.25, ends[neuron, code]
        start = end - 360 * counts[neuron, code] / sizes[neuron]
        ax.add_artist(
            Wedge(middles[neuron], radius, start, end, color=coloring.colors[code], linewidth=0)
        )
    add_legend(ax, coloring)
