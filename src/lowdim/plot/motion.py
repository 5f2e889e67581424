"""A layout in the making."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.axes import Axes
from sklearn.base import clone

from lowdim.plot.scatter import drawing_order, scatter
from lowdim.runtime.checks import check_count
from lowdim.runtime.errors import InputError
from lowdim.runtime.types import Array

MOST_POINTS = 20_000


def animation(
    mapper: Any,
    X: Any,
    labels: Any = None,
    *,
    every: int = 10,
    path: str | PathLike[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Fit a copy of a TSNE, UMAP or PaCMAP, and show its points after `every` so many steps.

    The axes' `animation` plays it. With a `path`, it is also saved as a GIF.
    """

    if "callback" not in getattr(mapper, "get_params", dict)():
        raise InputError(f"A {type(mapper).__name__} takes no steps. Give a TSNE, UMAP or PaCMAP.")
    every, frames = check_count("every", every), {}

    def sampled(points: Any) -> Any:
        return points[:: 1 + len(points) // MOST_POINTS]

    def keep(step: int, points: Array) -> None:
        if step % every == 0:
            frames[step + 1] = sampled(points)[:, :2].copy()

    fitted = clone(mapper).set_params(callback=keep).fit(X)
    frames[fitted.n_iter_] = last = sampled(fitted.embedding_)[:, :2]
    axes = scatter(last, None if labels is None else sampled(list(labels)), ax=ax)
    dots, order = axes.collections[-1], drawing_order(len(last))

    def show(step: int) -> list[Any]:
        # Each frame fills the picture, or the first, which are tiny, would show nothing.
        points = frames[step] - frames[step].mean(axis=0)
        dots.set_offsets((points * np.abs(last).max() / (np.abs(points).max() or 1))[order])
        axes.set_title(f"Step {step}")
        return [dots]

    playing = FuncAnimation(axes.figure, show, list(frames), interval=80)  # type: ignore[arg-type]
    axes.animation = playing  # type: ignore[attr-defined]
    if path is not None:
        playing.save(Path(path).expanduser(), writer="pillow", dpi=80)
    return axes
