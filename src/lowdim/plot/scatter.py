"""Maps as pictures."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.offsetbox import AnnotationBbox, OffsetImage

from lowdim.plot.colors import PALETTE, Coloring
from lowdim.rows.blocks import dense
from lowdim.runtime.checks import check_matrix
from lowdim.runtime.errors import InputError
from lowdim.runtime.types import Array

THUMBNAIL_POINTS = 15
THUMBNAILS_ACROSS = 14
LONGEST_NAME = 32


def scatter(
    coordinates: Any,
    labels: Any = None,
    *,
    images: Any = None,
    title: str | None = None,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the first two columns of `coordinates`, coloured by label.

    Some of the `images`, one for each row, are shown as thumbnails.
    """
    points = dense(check_matrix(coordinates))[:, :2]
    if points.shape[1] < 2:
        raise InputError("A picture needs two columns of coordinates.")
    ax = _new_axes(1)[0] if ax is None else ax
    coloring = None if labels is None else Coloring.of(labels, len(points))
    colors = (
        to_rgba_array(coloring.colors)[coloring.codes]
        if coloring
        else to_rgba_array([PALETTE[0]] * len(points))
    )

    order = np.random.default_rng(0).permutation(len(points))  # so that no label hides another
    size = float(np.clip(max(25_000 / len(points), 200 / len(points) ** 0.5), 0.15, 30))
    ax.scatter(
        points[order, 0],
        points[order, 1],
        c=colors[order],
        s=size,
        alpha=0.8,
        linewidths=0,
        rasterized=len(points) > 10_000,
    )
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_axis_off()  # the units of a map mean nothing
    if title:
        ax.set_title(title, parse_math=False)
    if images is not None:
        _add_thumbnails(ax, points, np.asarray(images), colors, order)
    if coloring and legend:
        _add_legend(ax, coloring)
    return ax


def side_by_side(
    maps: Mapping[str, Any], labels: Any = None, *, images: Any = None, ax: Any = None
) -> list[Axes]:
    """Draw maps of the same rows, each under its name. `ax` is a sequence of axes, one for each."""
    axes = _new_axes(len(maps)) if ax is None else list(np.ravel(ax))
    if len(axes) != len(maps):
        raise InputError(f"There are {len(maps)} maps but {len(axes)} axes.")
    for each, (name, coordinates) in zip(axes, maps.items(), strict=True):
        scatter(coordinates, labels, images=images, title=name, legend=each is axes[-1], ax=each)
    return axes


def _new_axes(count: int) -> list[Axes]:
    import matplotlib.pyplot as plt  # only now, since it picks a screen to draw on

    return list(
        plt.subplots(1, count, figsize=(6 * count + 1.5, 6), layout="constrained", squeeze=False)[
            1
        ][0]
    )


def _add_legend(ax: Axes, coloring: Coloring) -> None:
    dots = [Line2D([], [], marker="o", linestyle="", color=color) for color in coloring.colors]
    # Names go in afterwards: Matplotlib would typeset "$5 or $6", and may drop "_other".
    key = ax.legend(
        dots,
        ["name"] * len(dots),
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        frameon=False,
        handletextpad=0.1,
    )
    for text, name in zip(key.get_texts(), coloring.names, strict=True):
        text.set(
            text=name if len(name) <= LONGEST_NAME else f"{name[:LONGEST_NAME]}\u2026",
            parse_math=False,
        )


def _add_thumbnails(ax: Axes, points: Array, images: Array, colors: Array, order: Array) -> None:
    if len(images) != len(points) or images.ndim not in (3, 4):
        raise InputError(
            f"images must be shaped ({len(points)}, height, width), not {images.shape}."
        )
    gap = np.ptp(points, axis=0).max() / THUMBNAILS_ACROSS
    shown = [order[0]]
    for row in order[:5000]:
        if np.abs(points[shown] - points[row]).max(axis=1).min() > gap:
            shown.append(row)
    for row in shown:
        image = OffsetImage(
            images[row], zoom=THUMBNAIL_POINTS / max(images.shape[1:3]), cmap="gray_r"
        )
        frame = {"edgecolor": colors[row], "linewidth": 1.3}
        ax.add_artist(AnnotationBbox(image, tuple(points[row]), pad=0.1, bboxprops=frame))
