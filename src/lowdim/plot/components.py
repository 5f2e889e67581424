"""Pictures of a fitted PCA or LSI."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from sklearn.utils.validation import check_is_fitted

from lowdim.colors import OTHER, PALETTE
from lowdim.linear.rank import above_noise
from lowdim.plot.axes import BESIDE, chart, literal
from lowdim.plot.scatter import scatter
from lowdim.rows.blocks import dense
from lowdim.runtime.checks import check_matrix
from lowdim.runtime.errors import InputError
from lowdim.runtime.types import Array


def spectrum(model: Any, *, ax: Axes | None = None) -> Axes:
    """Each component's share of the variance, their running total, and where noise begins."""
    check_is_fitted(model)
    shares = np.asarray(model.explained_variance_ratio_)
    numbers = np.arange(1, len(shares) + 1)
    ax = chart(ax, "Variance explained", "component")
    ax.bar(numbers, shares, width=0.8 if len(shares) < 80 else 1, color=PALETTE[0], label="each")
    ax.plot(numbers, shares.cumsum(), color=PALETTE[1], label="cumulative")
    if hasattr(model, "n_samples_"):
        cut = above_noise(shares, (model.n_samples_ - 1, model.n_features_in_))
        if 0 < cut < len(shares):
            ax.axvline(cut + 0.5, color=OTHER, linestyle="--", label=f"suggested cut: {cut}")
    ax.set_ylim(0, 1.02)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(frameon=False, loc="center right")
    return ax


def loadings(
    model: Any,
    names: Sequence[str] | None = None,
    *,
    components: int = 6,
    features: int = 20,
    ax: Axes | None = None,
) -> Axes:
    """How much the weightiest features count in each of the first components."""
    check_is_fitted(model)
    weights, names = model.components_[:components], _names(model, names)
    shown = np.argsort(-np.abs(weights).max(axis=0), kind="stable")[:features]
    shown = shown[np.argsort(np.abs(weights[:, shown]).argmax(axis=0), kind="stable")]
    ax, reach = chart(ax, "Loadings", "component"), np.abs(weights).max()
    image = ax.imshow(weights[:, shown].T, cmap="RdBu_r", vmin=-reach, vmax=reach, aspect="auto")
    ax.set_xticks(range(len(weights)), [str(number + 1) for number in range(len(weights))])
    ax.set_yticks(range(len(shown)), [literal(names[at]) for at in shown])
    ax.figure.colorbar(image, ax=ax)
    return ax


def _names(model: Any, names: Any) -> list[str]:
    names = getattr(model, "feature_names_in_", None) if names is None else names
    names = getattr(names, "words_", names)  # of a TextVectorizer
    count = model.components_.shape[1]
    if names is not None and len(names) != count:
        raise InputError(f"There are {count:,} columns but {len(names):,} names.")
    return [f"column {at + 1}" for at in range(count)] if names is None else list(names)


def principal_axes(
    pca: Any,
    X: Any,
    labels: Any = None,
    *,
    columns: tuple[int, int] = (0, 1),
    ax: Axes | None = None,
) -> Axes:
    """Two columns of the data, with the first axes as arrows two standard deviations long."""
    check_is_fitted(pca)
    X, chosen, names = check_matrix(X), list(columns), _names(pca, None)
    if not 0 <= min(chosen) <= max(chosen) < X.shape[1] == len(names):
        raise InputError(
            f"X must have the model's {len(names)} columns, and `columns` two of them."
        )
    ax = scatter(dense(X[:, chosen]), labels, ax=ax)
    ax.set_axis_on()
    chart(ax, "Principal axes", *(literal(names[at]) for at in chosen))
    middle = pca.mean_[chosen]
    first_two = zip(pca.components_[:2], pca.explained_variance_, strict=False)
    for number, (axis, variance) in enumerate(first_two):
        tip = tuple(middle + 2 * np.sqrt(variance) * axis[chosen])
        arrow = {"arrowstyle": "-|>", "linewidth": 2, "color": "k", "shrinkA": 0}
        ax.annotate("", tip, tuple(middle), arrowprops=arrow)
        ax.annotate(f"PC {number + 1}", tip, (4, 4), textcoords="offset points", weight="bold")
        ax.update_datalim([tip])
    ax.autoscale_view()
    return ax


def denoising(
    before: Any,
    after: Any,
    *,
    image_shape: tuple[int, ...] | None = None,
    count: int = 8,
    ax: Axes | None = None,
) -> Axes:
    """The first rows before and after: as images if they have an `image_shape`, else as curves."""
    before, after = (dense(check_matrix(rows)[:count]) for rows in (before, after))
    if before.shape != after.shape or (image_shape and np.prod(image_shape) != before.shape[1]):
        raise InputError("The rows before and after must be of one size, and fill the image_shape.")
    ax = chart(ax, "Before and after denoising")
    if image_shape is not None:
        _image_strips(ax, np.stack([before, after]).reshape(2, len(before), *image_shape))
        return ax
    offsets = -np.ptp(before) * 0.7 * np.arange(len(before))[:, None]
    for rows, color, name in (before, OTHER, "before"), (after, PALETTE[0], "after"):
        ax.plot((rows + offsets).T, color=color, linewidth=1)[0].set_label(name)
    ax.set(xlabel="column", yticks=[])
    ax.legend(**BESIDE)
    return ax


def _image_strips(ax: Axes, images: Array) -> None:
    low, high = np.quantile(images, [0.01, 0.99])
    shares = np.clip((images - low) / (high - low or 1), 0, 1)
    framed = np.pad(
        shares,
        [(0, 0), (0, 0), (1, 1), (1, 1), (0, 0)][: images.ndim],
        constant_values=images.ndim > 4,
    )
    ax.imshow(np.vstack([np.hstack(strip) for strip in framed]), cmap="gray_r")
    ax.set_yticks(framed.shape[2] * np.array([0.5, 1.5]), ["before", "after"])
    ax.set_xticks([])
    ax.spines[:].set_visible(False)
