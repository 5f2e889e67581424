"""Maps as pictures."""

import textwrap
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.offsetbox import AnnotationBbox, OffsetImage

from lowdim.cluster.regions import Region
from lowdim.colors import PALETTE, Coloring
from lowdim.plot.axes import BESIDE, CENTERED, new_axes, shortened
from lowdim.rows.blocks import dense
from lowdim.runtime.checks import check_matrix
from lowdim.runtime.errors import InputError
from lowdim.runtime.types import Array
from lowdim.tables.groups import Groups

THUMBNAIL_POINTS = 15
THUMBNAILS_ACROSS = 14
MOST_DOTS, PIXELS_ACROSS = 200_000, 900
NAME_FRAME = {"boxstyle": "round,pad=0.2", "facecolor": "white", "alpha": 0.75, "linewidth": 0}
NAME_STYLE: Any = {**CENTERED, "fontsize": 8, "weight": "bold", "parse_math": False}


def scatter(
    coordinates: Any,
    labels: Any = None,
    *,
    images: Any = None,
    regions: Sequence[Region] = (),
    title: str | None = None,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the first two columns of `coordinates`, coloured by label.

    Some of the `images`, one for each row, are shown as thumbnails. `regions` are a Map's.
    """
    points = dense(check_matrix(coordinates))[:, :2]
    if points.shape[1] < 2:
        raise InputError("A picture needs two columns of coordinates.")
    (ax,) = new_axes(1, ax)
    coloring = None if labels is None else Coloring.of(_groups(labels, len(points)))
    codes = coloring.codes if coloring else np.zeros(len(points), int)
    colors = to_rgba_array(coloring.colors if coloring else PALETTE)[codes]

    order = drawing_order(len(points))
    side = 72 * min(ax.bbox.size) / ax.figure.dpi  # in typographic points
    size = float(np.clip(max(25_000 / len(points), 200 / len(points) ** 0.5), 0.15, 30))
    size *= min(1, side / 330) ** 2
    if len(points) <= MOST_DOTS:
        ax.scatter(
            points[order, 0], points[order, 1], c=colors[order], s=size, alpha=0.8, linewidths=0,
            rasterized=len(points) > 10_000,
        )  # fmt: skip
    else:
        _add_density(ax, points, colors)
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_axis_off()  # the units of a map mean nothing
    if title:
        ax.set_title(title, parse_math=False)
    boxes = _add_names(ax, points, regions, side)
    if images is not None:
        _add_thumbnails(ax, points, np.asarray(images), colors, boxes)
    if coloring and legend:
        add_legend(ax, coloring)
    return ax


def side_by_side(
    maps: Mapping[str, Any],
    labels: Any = None,
    *,
    images: Any = None,
    regions: Sequence[Region] = (),
    ax: Any = None,
) -> list[Axes]:
    """Draw maps of the same rows, each under its name. `ax` is a sequence of axes, one for each."""
    axes = new_axes(len(maps), ax)
    draw = partial(scatter, labels=labels, images=images, regions=regions)
    for each, (name, coordinates) in zip(axes, maps.items(), strict=True):
        draw(coordinates, title=name, legend=each is axes[-1], ax=each)
    return axes


def _groups(labels: Any, count: int) -> Groups:
    """The rows' groups: by label or, for measurements, by range."""
    are_floats = isinstance(labels, list) and all(isinstance(x, float) for x in labels)
    if getattr(labels, "shape", None) == (count,) or (are_floats and len(labels) == count):
        values = np.asarray(labels)
        if values.dtype.kind == "f" and (values[np.isfinite(values)] % 1).any():
            return Groups.of_numbers(values)
    return Groups.of(labels, count)


def drawing_order(count: int) -> Array:
    """A random order, so that no label hides another."""
    return np.random.default_rng(0).permutation(count)


def _add_density(ax: Axes, points: Array, colors: Array) -> None:
    """Draw each pixel in the mean colour of its points, the more solid the more it has."""
    low, side = points.min(axis=0), np.ptp(points, axis=0).max() or 1
    across, up = ((points - low) / side * (PIXELS_ACROSS - 1)).astype(np.intp).T
    shape = up.max() + 1, across.max() + 1
    sums = [np.bincount(up * shape[1] + across, part, np.prod(shape)) for part in colors.T]
    counts = sums[3]
    opacity = 1 - np.exp(-1.5 * counts / np.median(counts[counts > 0]))
    image = np.column_stack([*(sums[:3] / np.maximum(counts, 1)), opacity]).reshape(*shape, 4)
    (left, bottom), (right, top) = low, points.max(axis=0)
    ax.imshow(image.clip(0, 1), origin="lower", extent=(left, right, bottom, top))


def _add_names(ax: Axes, points: Array, regions: Sequence[Region], side: float) -> list[Array]:
    """Draw the regions' names, largest first and none overlapping. Returns their boxes."""
    boxes: list[Array] = []
    unit = np.ptp(points, axis=0).max() / min(420, 1.1 * side) or 1  # about a typographic point
    for region in regions:
        lines = textwrap.wrap(region.name, 18, break_long_words=False)
        size = unit * np.array([5.2 * max(map(len, lines)) + 8, 10.5 * len(lines) + 6])
        best = region.spot(points, np.ptp(points, axis=0).max())
        for nudge in 0, 0.7, -0.7, 1.3, -1.3:
            spot = best + np.array([0, nudge * size[1]])
            if not _is_covered(spot, size, boxes):
                ax.text(spot[0], spot[1], "\n".join(lines), bbox=NAME_FRAME, zorder=4, **NAME_STYLE)
                boxes.append(np.array([spot, size]))
                break
    return boxes


def _is_covered(spot: Array, size: Any, boxes: list[Array]) -> bool:
    return any((2 * np.abs(spot - middle) < size + other).all() for middle, other in boxes)


def add_legend(ax: Axes, coloring: Coloring) -> None:
    dots = [Line2D([], [], marker="o", linestyle="", color=color) for color in coloring.colors]
    # Names go in afterwards: Matplotlib would typeset "$5 or $6", and may drop "_other".
    key = ax.legend(dots, ["name"] * len(dots), handletextpad=0.1, **BESIDE)
    for text, name in zip(key.get_texts(), coloring.names, strict=True):
        text.set(text=shortened(name), parse_math=False)


def _add_thumbnails(
    ax: Axes, points: Array, images: Array, colors: Array, boxes: list[Array]
) -> None:
    if len(images) != len(points) or images.ndim not in (3, 4):
        raise InputError(
            f"images must be shaped ({len(points)}, height, width), not {images.shape}."
        )
    gap = np.ptp(points, axis=0).max() / THUMBNAILS_ACROSS
    shown: list[int] = []
    for row in drawing_order(len(points))[:5000]:
        is_apart = np.abs(points[shown] - points[row]).max(axis=1).min(initial=np.inf) > gap
        if is_apart and not _is_covered(points[row], gap / 2, boxes):
            shown.append(row)
    for row in shown:
        image = OffsetImage(
            images[row] / (images[row].max() or 1),
            zoom=THUMBNAIL_POINTS / max(images.shape[1:3]),
            cmap="gray_r",
        )
        frame = {"edgecolor": colors[row], "linewidth": 1.3}
        ax.add_artist(AnnotationBbox(image, tuple(points[row]), pad=0.1, bboxprops=frame))
