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

FIRST_GUESS = 64
MOST_AUTOMATIC = 512  # where the whole spectrum is too costly to have


def wanted_axes(rows: Rows, n_components: Any, rng: np.random.Generator, center: bool) -> Spectrum:
    """`n_components` is a count, a share of the energy to reach, "auto", or None for all."""
    if n_components == "auto":
        shape = rows.shape[0] - center, rows.shape[1]
        return _first_enough(
            rows, lambda found: above_noise(found, shape), rng, center, MOST_AUTOMATIC
        )
    if isinstance(n_components, Real) and not isinstance(n_components, Integral):
        share = float(n_components)
        if not 0 < share < 1:
            raise InputError(f"n_components must be a count, or a share below 1, not {share}.")
        return _first_enough(
            rows, lambda found: _reaching(found, share), rng, center, min(rows.shape)
        )
    return leading_axes(rows, checked_components(n_components, rows.shape), rng, center=center)


def checked_components(n_components: Any, shape: tuple[int, int]) -> int:
    count = min(shape) if n_components is None else check_count("n_components", n_components)
    if count > min(shape):
        raise InputError(
            f"Cannot keep {count} components of data with n_samples={shape[0]} and "
            f"n_features={shape[1]}. Ask for at most {min(shape)}."
        )
    return count


def _first_enough(
    rows: Rows, needed: Callable[[Spectrum], int], rng: np.random.Generator, center: bool, most: int
) -> Spectrum:
    """Find more and more axes, until fewer than all of them are needed."""
    side = min(rows.shape)
    count = side if side <= EXACT_SIDE else FIRST_GUESS
    while True:
        found = leading_axes(rows, count, rng, center=center)
        kept = max(1, needed(found)) if found.total else 1
        if kept < count or count >= min(most, side):
            return replace(
                found,
                axes=found.axes[:kept].copy(),
                singular_values=found.singular_values[:kept],
                next_value=found.singular_values[kept:].max(initial=0),
            )
        count = min(2 * count, side)


def _reaching(found: Spectrum, share: float) -> int:
    return int(np.searchsorted(found.shares.cumsum(), share, "right")) + 1


def above_noise(found: Spectrum, shape: tuple[int, int]) -> int:
    """How many singular values pass Gavish and Donoho's threshold for white noise.

    The noise is measured in what the signal leaves, so the two are found in turn until they agree.
    """
    short, long = sorted(shape)
    if short < 2:
        return 1
    ratio, shares = short / long, found.shares
    factor = 2 * (ratio + 1) + 8 * ratio / (ratio + 1 + np.sqrt(ratio**2 + 14 * ratio + 1))
    count, whole = min(short // 2, len(shares)), len(shares) >= short
    for _ in range(short):
        rest = shares[count:].sum() if whole else max(1 - shares[:count].sum(), 1e-6)
        noise = rest / ((short - count) * (long - count))
        before, count = count, min(int(np.count_nonzero(shares > factor * long * noise)), short - 1)
        if count == before:
            break
    return count
