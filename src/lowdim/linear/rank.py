"""How many axes to keep: a count, a share of the energy, or as many as stand above the noise."""

from collections.abc import Callable
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from lowdim.linear.svd import EXACT_SIDE, Spectrum, leading_axes
from lowdim.rows.blocks import Rows
from lowdim.runtime.checks import check_count
from lowdim.runtime.errors import InputError
from lowdim.runtime.memory import check_fits
from lowdim.runtime.types import Array

FADED = 30
FIRST_GUESS = 64
MOST_AUTOMATIC = 512  # where the whole spectrum is too costly to have


def wanted_axes(
    rows: Rows, n_components: Any, rng: np.random.Generator, center: bool, exact_side: int = 0
) -> Spectrum:
    """The leading axes, by a count, a share of the energy to reach, "auto", or None for all."""

    def find(count: int) -> Spectrum:
        return leading_axes(rows, count, rng, center=center, exact_side=exact_side)

    if (needed := _rule(n_components, rows.shape, center)) is None:
        return find(checked_components(n_components, rows.shape))
    # Find more and more axes, until fewer than all of them are needed.
    side = min(rows.shape)
    count = side if side <= max(EXACT_SIDE, exact_side) else FIRST_GUESS
    most = min(MOST_AUTOMATIC, side) if n_components == "auto" else side
    while True:
        found = find(count)
        kept = max(1, needed(found)) if found.total else 1
        if kept < count or count >= most:
            return _first(found, kept)
        count = min(2 * count, side)


def _rule(
    n_components: Any, shape: tuple[int, int], center: bool
) -> Callable[[Spectrum], int] | None:
    """How many of some axes are needed, unless that is a plain count."""
    if n_components == "auto":
        return lambda found: above_noise(found.shares, (shape[0] - center, shape[1]))
    if not isinstance(n_components, Real) or isinstance(n_components, Integral):
        return None
    if not 0 < (share := float(n_components)) < 1:
        raise InputError(f"n_components must be a count, or a share below 1, not {share}.")
    return lambda found: _reaching(found, share)


def wanted_of(found: Spectrum, n_components: Any, shape: tuple[int, int]) -> Spectrum:
    """The first of these centred axes, as many as `n_components` asks for."""
    needed = _rule(n_components, shape, True)
    return _first(
        found, max(1, needed(found)) if needed else checked_components(n_components, shape)
    )


def _first(found: Spectrum, count: int) -> Spectrum:
    return replace(
        found,
        axes=found.axes[:count].copy(),
        singular_values=found.singular_values[:count],
        next_value=found.singular_values[count:].max(initial=0),
    )


def checked_components(n_components: Any, shape: tuple[int, int]) -> int:
    count = min(shape) if n_components is None else check_count("n_components", n_components)
    if count > min(shape):
        raise InputError(
            f"Cannot keep {count} components of data with n_samples={shape[0]} and "
            f"n_features={shape[1]}. Ask for at most {min(shape)}."
        )
    check_fits(40 * count * shape[1], f"Finding {count:,} components", "Ask for fewer.")
    return count


def _reaching(found: Spectrum, share: float) -> int:
    return int(np.searchsorted(found.shares.cumsum(), share, "right")) + 1


def above_noise(shares: Array, shape: tuple[int, int]) -> int:
    """How many singular values pass Gavish and Donoho's threshold for white noise.

    The noise is measured in what the signal leaves, so the two are found in turn until they agree.
    """
    short, long = sorted(shape)
    if short < 2:
        return 1
    ratio = short / long
    factor = 2 * (ratio + 1) + 8 * ratio / (ratio + 1 + np.sqrt(ratio**2 + 14 * ratio + 1))
    count, whole = min(short // 2, len(shares)), len(shares) >= short
    for _ in range(short):
        rest = shares[count:].sum() if whole else max(1 - shares[:count].sum(), 1e-6)
        noise = rest / ((short - count) * (long - count))
        before, count = count, min(int(np.count_nonzero(shares > factor * long * noise)), short - 1)
        if count == before:
            break
    # A spectrum that only fades has no floor to find, and its middle must serve as one.
    if count > short // 2 and shares[count - 1] < shares[short // 2] / FADED:
        return int(np.count_nonzero(shares > factor * shares[short // 2]))
    return count
