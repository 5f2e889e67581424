"""Every metric as a sum over the coordinates' differences, once the rows are prepared for it."""

import numpy as np

from lowdim.rows.blocks import MemoryRows, dense, times_power_of_two
from lowdim.rows.lengths import unit_rows
from lowdim.runtime.threads import parallel_map, spans
from lowdim.runtime.types import Array, Matrix

# What the kernels sum over the coordinates. The last two count unequal values.
SQUARED, ABSOLUTE, HAMMING, JACCARD = range(4)
SUMMANDS = {
    "euclidean": SQUARED,
    "cosine": SQUARED,
    "correlation": SQUARED,
    "manhattan": ABSOLUTE,
    "hamming": HAMMING,
    "jaccard": JACCARD,
}
ANGULAR = ("cosine", "correlation")
METRICS = (*SUMMANDS, "precomputed")

# Prepared values reach 2**20, which leaves their squares room in float32 on both sides.
WORKING_POWER = 20
WIDEST_RANGE = 2.0**55
FARTHEST_QUERY = 2.0**52


def power_for(largest: float, typical: float = 0) -> int:
    """The power of two, which changes no digit, that brings `largest` to the working size.

    If that would leave too little of a `typical` value, the largest ones are clipped instead.
    """
    largest = min(largest, typical * WIDEST_RANGE) if typical else largest
    return WORKING_POWER - int(np.frexp(largest)[1])


def as_distances(sums: Array, metric: str, power: int, like: Matrix) -> Array:
    """Sums over rows that were scaled by 2**power, in the units and type of `like`."""
    sums = sums.astype(like.dtype, copy=False)
    if metric == "hamming":
        return sums / like.shape[1]
    if metric == "jaccard":
        return sums
    if metric in ANGULAR:
        return times_power_of_two(sums, -2 * power - 1)
    return times_power_of_two(np.sqrt(sums) if metric == "euclidean" else sums, -power)


def _range(X: Matrix) -> float:
    ends = MemoryRows(X, max(1, 2**17 // X.shape[1])).stack(
        lambda block: np.array([block.min(), block.max()])
    )
    return float(ends.max()) - float(ends.min())


class Space:
    """Moves dense rows to where float32 measures them well, whatever their offset and scale."""

    def __init__(self, X: Matrix, metric: str) -> None:
        self.metric = metric
        # A median, because one far row would drag a mean away from all the others.
        sample = self._comparable(dense(X[:: max(1, X.shape[0] // 64)]))
        self.center = np.sort(sample, axis=0)[len(sample) // 2]
        if metric == "jaccard":  # zeros must stay zeros
            self.center, self.power = np.zeros_like(self.center), 0
        elif metric in ANGULAR or metric == "hamming":
            self.power = power_for(2)
        else:
            typical = np.sort(np.abs(sample - self.center).max(axis=1))[len(sample) * 3 // 4]
            self.power = power_for(_range(X), float(typical))

    def _comparable(self, block: Array) -> Array:
        if self.metric == "hamming":
            # Only equality counts, and float32 would merge large codes, so hash them to 24 bits.
            bits = np.add(block, 0.0, dtype=np.float64).view(np.uint64)
            return ((bits ^ (bits >> 32)) * np.uint64(0x9E3779B97F4A7C15) >> 40) * 2.0**-24
        if self.metric == "jaccard":
            return (block != 0).astype(np.float32)
        if self.metric not in ANGULAR:
            return block
        block = block.astype(np.float64)
        if self.metric == "correlation":
            block -= block[:, :1].copy()  # leaves a constant row exactly zero
            block -= block.mean(axis=1, keepdims=True)
        # Rows with no direction get one of their own, at right angles to all others.
        return np.column_stack([unit_rows(block), ~block.any(axis=1)])

    def prepare(self, X: Matrix, rows: Array | None = None) -> Array:
        """All rows of X, or those with these numbers."""
        points = np.empty((X.shape[0] if rows is None else len(rows), len(self.center)), np.float32)

        def prepare_some(span: slice) -> None:
            given = dense(X[span if rows is None else rows[span]])
            with np.errstate(over="ignore"):
                block = self._comparable(given) - self.center
                times_power_of_two(block, self.power, out=block)
            np.clip(block, -FARTHEST_QUERY, FARTHEST_QUERY, out=points[span])

        parallel_map(prepare_some, spans(len(points), max(1, 2**17 // X.shape[1])))
        return points

    def restore(self, points: Array) -> Array:
        """Undo `prepare`, for a metric that is not angular."""
        return times_power_of_two(points.astype(np.float64), -self.power) + self.center
