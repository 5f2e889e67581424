"""What all plots share."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from lowdim.runtime.errors import InputError

LONGEST_NAME = 32
CENTERED: Any = {"ha": "center", "va": "center"}
BESIDE: Any = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "frameon": False}  # for a legend


def new_axes(count: int, ax: Any = None, size: tuple[float, float] = (6, 6)) -> list[Axes]:
    """The caller's axes, or those of a new figure."""
    if ax is None:
        import matplotlib.pyplot as plt  # only now, since it picks a screen to draw on

        shape = size[0] * count + 1.5, size[1]
        ax = plt.subplots(1, count, figsize=shape, layout="constrained")[1]
    if len(axes := list(np.ravel(ax))) != count:
        raise InputError(f"This plot needs {count} axes, not {len(axes)}.")
    return axes


def chart(ax: Axes | None, title: str, x: str = "", y: str = "") -> Axes:
    (ax,) = new_axes(1, ax, (5, 4.2))
    ax.set(xlabel=x, ylabel=y)
    ax.set_title(title, loc="left", parse_math=False)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def shortened(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else f"{name[:LONGEST_NAME]}\u2026"


def literal(name: Any) -> str:
    """The name, shortened, and safe from being typeset as mathematics."""
    return shortened(str(name)).replace("$", r"\$")
