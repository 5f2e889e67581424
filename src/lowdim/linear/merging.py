"""Incremental PCA: the SVD of the earlier axes, a batch's, and the shift between their means."""

from dataclasses import replace

import numpy as np

from lowdim.linear.svd import Spectrum, leading_axes
from lowdim.rows.blocks import MemoryRows, Rows

EXACT_COLUMNS, LEAST_KEPT = 256, 128


def axes_to_carry(wanted: int, columns: int) -> int:
    """How many axes to keep between batches: all if they are few, else some to spare."""
    return columns if columns <= EXACT_COLUMNS else min(columns, max(LEAST_KEPT, 2 * wanted))


def merged(
    earlier: Spectrum | None, seen: int, batch: Rows, count: int, rng: np.random.Generator
) -> Spectrum:
    """The `count` leading axes of the `seen` rows behind `earlier` and the batch together."""
    later, size = leading_axes(batch, min(count, *batch.shape), rng, center=True), batch.shape[0]
    if earlier is None:
        return later
    # These few rows have the scatter of both sets, and that between their means.
    between = np.sqrt(seen * size / (seen + size)) * (later.mean - earlier.mean)
    stand_ins = np.vstack(
        [*(x.singular_values[:, None] * x.axes for x in (earlier, later)), between]
    )
    found = leading_axes(MemoryRows(stand_ins), min(count, *stand_ins.shape), rng, center=False)
    return replace(
        found,
        axes=found.axes.astype(earlier.axes.dtype),
        total=float(np.hypot.reduce([earlier.total, later.total, *between])),
        mean=earlier.mean + (later.mean - earlier.mean) * size / (seen + size),
    )
