"""Truncated SVD of rows in blocks: the solver under PCA, LSI and every PCA initialisation.

With a short side, it takes the eigenvectors of the Gram matrix. Otherwise it iterates from a random
start (`subspace`), as in Halko, Martinsson and Tropp, "Finding structure with randomness", 2009.

Departures: it uses block Krylov or shifted subspace iteration, and stops when the eigenvalues
settle, not after a fixed number of passes.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import scipy.sparse as sp

from lowdim.linear.subspace import iterate, leading_eigenvectors, svd_from_gram, tall_gram
from lowdim.rows.blocks import MappedRows, MemoryRows, Rows, times_power_of_two
from lowdim.rows.products import SLABS, gram, product, transposed
from lowdim.runtime.state import Saved, declared
from lowdim.runtime.threads import spans
from lowdim.runtime.types import Array, Matrix

# Up to this side a Gram matrix is cheap to form and to decompose, and the answer is exact.
EXACT_SIDE = 1000
ROUGH_EXACT_SIDE = 128
OVERSAMPLING = 10
# With singular values further apart than this, a Gram matrix has lost digits of the small ones.
STEEP = 300
# Up to this many values, float64 costs no time that anyone would notice.
ALWAYS_PRECISE = 2**17


@dataclass(frozen=True)
class Spectrum:
    axes: Array  # (count, columns), orthonormal rows
    singular_values: Array  # largest first
    total: float  # the root of the sum of all squared singular values, kept or not
    mean: Array  # of the rows, whether or not it was subtracted
    next_value: float = 0.0  # the largest singular value that was left out, if it is known

    saved_state: ClassVar = declared(
        Saved("axes", "carried features"),
        Saved("singular_values", "carried"),
        "total",
        Saved("mean", "features"),
        "next_value",
    )

    @property
    def shares(self) -> Array:
        return (self.singular_values / (self.total or 1)) ** 2

    @property
    def steep(self) -> bool:
        return bool(self.singular_values[0] > STEEP * self.singular_values[-1])


def leading_axes(
    rows: Rows,
    count: int,
    rng: np.random.Generator,
    *,
    center: bool,
    rough: bool = False,
    exact_side: int = 0,
) -> Spectrum:
    """The `count` leading right singular vectors, of the rows or of their deviations from the mean.

    `rough` is for a starting layout, where two digits are plenty. `exact_side` widens the exact
    route, which reads the rows only once, for rows that are costly to read.
    """
    sample = rows.sample(65, rng)
    # Dense rows lose a typical row first, so that an offset costs no precision. Sparse rows must
    # stay sparse: all of their mean is accounted for afterwards, as is the rest of a dense one.
    shift = None
    if center and not sp.issparse(sample):
        ordered = np.sort(sample, axis=0)
        middle = ordered[len(sample) // 2]
        shift = None if rows.shape[0] > 10_000 and _straddles_zero(ordered) else middle
    power = int(np.frexp(abs(sample if shift is None else sample - shift).max())[1])
    power = power if abs(power) > 8 else 0
    in_memory = isinstance(rows, MemoryRows)
    exact_side = exact_side or (0 if in_memory or sp.issparse(sample) else 2 * EXACT_SIDE)
    side = min(rows.shape) if in_memory else rows.shape[1]
    exact = side <= max(ROUGH_EXACT_SIDE if rough else EXACT_SIDE, 3 * count, exact_side)
    # Few axes get a tighter tolerance: their passes are cheap, and people look at each one.
    if rough:
        tolerance = max(1e-4, 1e-6 * count**2)
    elif center:
        tolerance = float(np.clip(2e-7 * count**2, 1e-5, 1e-3))
    else:
        tolerance = float(np.clip(2e-6 * count**2, 5e-5, 1e-2))

    def solve(dtype: np.dtype) -> Spectrum:
        scaled = _rescaled(rows, shift, power, dtype)
        problem = _Problem(scaled, count, center, exact, sp.issparse(sample), tolerance, rng)
        is_wide = in_memory and rows.shape[0] < rows.shape[1]
        return problem.by_rows() if is_wide else problem.by_columns()

    def offset_of(found: Spectrum) -> float:
        return float(np.sqrt(rows.shape[0]) * np.linalg.norm(found.mean))

    def lacks_digits(found: Spectrum) -> bool:
        return found.steep or (late_centring and offset_of(found) > 30 * found.singular_values[-1])

    late_centring = center and sp.issparse(sample)
    small = rows.shape[0] * rows.shape[1] <= ALWAYS_PRECISE
    dtype = np.dtype(np.float64) if small or (exact and late_centring) else rows.dtype
    found = None
    if dtype != np.float64:
        # A far row that the sample missed may overflow float32.
        with suppress(ValueError), np.errstate(over="ignore", invalid="ignore"):
            found = solve(dtype)
    if found is None or not np.isfinite(found.total) or (not rough and lacks_digits(found)):
        found = solve(np.dtype(np.float64))

    values, total = found.singular_values, found.total
    noise = values[0] * 8 * np.finfo(rows.dtype).eps
    if late_centring:
        noise = max(noise, 1e-7 * offset_of(found))
    return Spectrum(
        _with_fixed_signs(found.axes).astype(rows.dtype),
        np.ldexp(np.where(values > noise, values, 0), power),
        float(np.ldexp(total if total > noise else 0, power)),
        np.ldexp(found.mean, power) + (0 if shift is None else shift),
    )


def _straddles_zero(ordered: Array) -> bool:
    """Whether no column of these sorted ones lies farther from zero than it is wide."""
    return bool((np.abs(ordered[len(ordered) // 2]) <= ordered[-1] - ordered[0]).all())


def _rescaled(rows: Rows, shift: Array | None, power: int, dtype: np.dtype) -> Rows:
    """`(rows - shift) / 2**power`, whose squares neither overflow nor vanish."""
    if shift is None and power == 0 and dtype == rows.dtype:
        return rows

    def change(block: Matrix) -> Matrix:
        block = block.astype(dtype) if shift is None else np.subtract(block, shift, dtype=dtype)
        if power:
            values = block.data if sp.issparse(block) else block
            times_power_of_two(values, -power, out=values)
        return block

    return MappedRows(rows, change, dtype)


def _with_fixed_signs(axes: Array) -> Array:
    """Make each axis's largest entry positive; of near ties, which rounding reorders, the first."""
    sizes = np.abs(axes)
    largest = (sizes >= sizes.max(axis=1, keepdims=True) * (1 - 1e-5)).argmax(axis=1)
    return axes * np.sign(axes[np.arange(len(axes)), largest])[:, None]


def _column_sums(block: Matrix) -> Array:
    ones = np.ones(block.shape[0], block.dtype)
    return product(block.T, ones[:, None])[:, 0] if sp.issparse(block) else ones @ block


def _squares(block: Matrix) -> float:
    values = block.data if sp.issparse(block) else block.reshape(-1)
    return sum(float(values[part] @ values[part]) for part in spans(len(values), 2**16))


@dataclass(frozen=True)
class _Problem:
    rows: Rows
    count: int
    center: bool
    exact: bool
    sparse: bool
    tolerance: float
    rng: np.random.Generator

    @property
    def width(self) -> int:
        """How many vectors to iterate on. For sparse rows, a whole slab costs no more than part."""
        width = self.count + OVERSAMPLING
        if self.sparse:
            slabs = (slab for slab in SLABS if min(2 * self.count, width) <= slab < width + 8)
            width = next(slabs, width)
        return min(width, *self.rows.shape)

    @property
    def leans(self) -> bool:
        """Whether to start from the mean, which is near the first axis of counts of terms."""
        return self.sparse and not self.center and self.width <= SLABS[1]

    def by_columns(self) -> Spectrum:
        """Work on columns x columns, which needs nothing but sums over blocks."""
        height = self.rows.shape[0]
        if self.exact:
            sums = self.rows.sum(lambda block: np.vstack([gram(block), _column_sums(block)]))
            mean = sums[-1] / height
            scatter = sums[:-1] - self.center * height * np.outer(mean, mean)
            total = np.sqrt(max(np.trace(scatter), 0))
            squares, basis = leading_eigenvectors(scatter, self.count)
            found = Spectrum(basis.T, np.sqrt(np.maximum(squares, 0)), total, mean)
            if not found.steep or self.rows.dtype != np.float64:
                return found
            removed = mean * self.center
        else:
            mean, total = self._moments()
            removed = (mean * self.center).astype(self.rows.dtype)

            def times(basis: Array) -> Array:
                image = self.rows.gram_times(basis)
                return image - np.outer(height * removed, removed @ basis) if self.center else image

            start = self._random(len(mean))
            start = _leaning(start, mean) if self.leans else start
            basis = iterate(times, start, self.count, self.tolerance, self.sparse)

        offset = removed @ basis
        values, rotation = svd_from_gram(self.rows.sum(lambda b: gram(product(b, basis) - offset)))
        axes = product(basis, rotation[:, : self.count]).T
        return Spectrum(axes, values[: self.count], total, mean)

    def by_rows(self) -> Spectrum:
        """Work on rows x rows, for a wide matrix in memory."""
        mean, total = self._moments()
        X = self.rows.matrix if isinstance(self.rows, MemoryRows) else self.rows.stack(lambda b: b)
        flipped = transposed(X, X.shape[0] if self.exact else self.width)

        def centered(columns: Array) -> Array:
            return columns - columns.mean(axis=0) if self.center else columns

        def times(basis: Array) -> Array:
            return centered(product(X, product(flipped, centered(basis))))

        if self.exact:
            similarities = centered(centered(MemoryRows(flipped).sum(gram)).T)
            basis = leading_eigenvectors(similarities, self.count)[1]
        else:
            start = self._random(X.shape[0])
            start = _leaning(start, product(X, mean[:, None])[:, 0]) if self.leans else start
            basis = iterate(times, start, self.count, self.tolerance, self.sparse)

        directions = product(flipped, centered(basis))
        values, rotation = svd_from_gram(tall_gram(directions))
        values, rotation = values[: self.count], rotation[:, : self.count]
        found = Spectrum(np.empty(0), values, total, mean)
        if found.steep or not values[-1]:  # past the rank, any orthogonal direction will do
            return replace(found, axes=np.linalg.qr(product(directions, rotation))[0].T)
        return replace(found, axes=product(directions, rotation / values).T)

    def _moments(self) -> tuple[Array, float]:
        sums = self.rows.sum(lambda block: np.append(_column_sums(block), _squares(block)))
        mean = sums[:-1] / self.rows.shape[0]
        return mean, np.sqrt(max(sums[-1] - self.center * self.rows.shape[0] * (mean @ mean), 0))

    def _random(self, length: int) -> Array:
        start = self.rng.random((length, self.width), np.float32) - 0.5
        return start.astype(self.rows.dtype, copy=False)


def _leaning(start: Array, mean: Array) -> Array:
    """A random start that is weighted towards the mean, where the axes of term counts lie."""
    if usual := np.abs(mean).mean():
        weights = (mean / usual).astype(start.dtype)
        start *= np.sqrt(np.abs(weights))[:, None] + 0.05
        length = np.linalg.norm(start[:, 0])
        start[:, 0] = weights * (length / np.linalg.norm(weights)) + start[:, 0] / 20
    return start
