"""Gradients over chosen pairs of points.

These are the attractive forces of all three methods, UMAP's negative samples, and PaCMAP's further
pairs. Only t-SNE's repulsion, which is between all pairs, is elsewhere.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from lowdim.maps.layout import Task
from lowdim.neighbors.top_k import padded
from lowdim.runtime.jit import inline, kernel, variant
from lowdim.runtime.simd import WIDTH, Lanes, aligned, gather_pairs, load, prefetch, splat, store
from lowdim.runtime.simd_math import rough_power
from lowdim.runtime.threads import even_spans, parallel_map
from lowdim.runtime.types import Array, Sparse

PAIRS_PER_TASK = 2**18
# Sources of more values than this overflow the cache, and are fetched this many entries ahead.
CACHED_VALUES, AHEAD = 2**19, 256
WINDOW = 256  # rows, which are sorted by their number of pairs, and which a task takes whole

TSNE_ATTRACTION, PACMAP_PAIR, UMAP_ATTRACTION, UMAP_REPULSION = range(4)


class Loss(NamedTuple):
    """A pair's loss as a function of its squared distance s, times `scale`.

    TSNE_ATTRACTION   log(1 + s) / 2
    PACMAP_PAIR       (1 + s) / (a + 1 + s)
    UMAP_ATTRACTION   -log(q), where q = 1 / (1 + a * s**b)
    UMAP_REPULSION    -log(1 - q)
    """

    kind: int
    scale: float = 1.0
    a: float = 0.0
    b: float = 0.0
    softening: float = 0.0  # added to s in UMAP's repulsion, in place of gradient clipping


@inline
def _strength(kind: int, a: float, b: float, softening: float, squared: Lanes) -> Lanes:
    """The gradient of the loss, over the offset between the two points."""
    if kind == TSNE_ATTRACTION:
        return 1 / (1 + squared)
    if kind == PACMAP_PAIR:
        shifted = squared + (a + 1)
        return 2 * a / (shifted * shifted)
    # With r = s**(1 - b) / a, q is r / (s + r). That small power suffers little from a rough log.
    squared += 1e-12
    rest = rough_power(squared, 1 - b) * (1 / a)
    if kind == UMAP_ATTRACTION:
        return 2 * b / (squared + rest)
    return -2 * b * rest / ((squared + softening) * (squared + rest))


class Pairs:
    """Row i of `weights` lists the sources that act on point i, and how hard.

    They are held in the sliced ELLPACK format (SELL-C-sigma). A slice is sixteen `rows` of like
    length, one in each SIMD lane. Its entries begin at its `starts`, with the first pair of each
    row, then the second of each, and so on. Spare entries have no weight.
    """

    def __init__(self, weights: Sparse) -> None:
        count, starts = weights.shape[0], weights.indptr.astype(np.int64)
        sizes = np.pad(np.diff(starts), (0, -count % WINDOW))
        places = np.argsort(-sizes.reshape(-1, WINDOW), kind="stable")
        rows = (places + np.arange(0, len(sizes), WINDOW)[:, None]).ravel()[: padded(count)]
        self.starts = np.append(0, WIDTH * sizes[rows[::WIDTH]].cumsum())
        self.rows, self.count = np.minimum(rows, count - 1).astype(np.int32), int(self.starts[-1])
        self.others = aligned((self.count,), np.int32)
        self.weights = aligned((self.count,), np.float32)

        def fill(span: slice) -> None:
            own, first = rows[WIDTH * span.start : WIDTH * span.stop], WIDTH * span.start
            entries = slice(starts[first], starts[min(WIDTH * span.stop, count)])
            begins = starts[np.minimum(own, count)] - starts[first]
            given = weights.indices[entries].astype(np.int32), weights.data[entries].astype("f4")
            _fill(begins, sizes[own], *given, self.starts[span.start :], self.others, self.weights)

        parallel_map(fill, slice_spans([self]))


@kernel
def _fill(
    begins: Array, sizes: Array, indices: Array, data: Array, starts: Array, others: Array,
    weights: Array,
) -> None:  # fmt: skip
    for row in range(len(sizes)):
        first, last = starts[row // WIDTH] + row % WIDTH, starts[row // WIDTH + 1]
        for rank, at in enumerate(range(first, last, WIDTH)):
            others[at] = indices[begins[row] + rank] if rank < sizes[row] else 0
            weights[at] = data[begins[row] + rank] if rank < sizes[row] else 0


class Runs:
    """Point i meets the `length` sources from `begins[i]` on, each with the weight `weights[i]`.

    Over shuffled sources that is a random sample, which takes no memory to list.
    """

    def __init__(self, begins: Array, length: int, weights: Array) -> None:
        size = padded(len(begins))
        self.rows = np.minimum(np.arange(size, dtype=np.int32), len(begins) - 1)
        self.starts, self.count = length * np.arange(0, size + 1, WIDTH), length * size
        self.others = begins[self.rows].astype(np.int32)
        self.weights = np.pad(weights.astype(np.float32), (0, size - len(begins)))


type Force = tuple[Pairs | Runs, Loss, Array]  # the pairs, their loss, and the sources


def slice_spans(pairs: list[Pairs | Runs]) -> list[slice]:
    """The slices that each task takes."""
    rows, count = len(pairs[0].rows), sum(each.count for each in pairs)
    windows = max(1, PAIRS_PER_TASK * rows // (WINDOW * max(1, count)))
    size = WINDOW // WIDTH
    tasks = even_spans(-(-rows // WINDOW), windows)
    return [slice(size * span.start, min(size * span.stop, rows // WIDTH)) for span in tasks]


def force_tasks(forces: list[Force], points: Array, gradient: Array) -> list[Task]:
    """Work that adds the gradient of each force's loss to `gradient`."""

    def add(span: slice) -> None:
        for pairs, (kind, *numbers), sources in forces:
            are_runs = isinstance(pairs, Runs)
            is_large = not are_runs and sources.size > CACHED_VALUES
            _force_kernel(kind, are_runs, len(points) == 1, is_large)(
                span.start, span.stop, pairs.rows, pairs.starts, pairs.others, pairs.weights,
                *map(float, numbers), points, sources, gradient,
            )  # fmt: skip

    return [partial(add, span) for span in slice_spans([force[0] for force in forces])]


@cache
def _force_kernel(kind: int, are_runs: bool, is_flat: bool, is_large: bool) -> Callable[..., None]:
    def add_forces(
        first: int, last: int, rows: Array, starts: Array, others: Array, weights: Array,
        scale: float, a: float, b: float, softening: float, points: Array, sources: Array,
        out: Array,
    ) -> None:  # fmt: skip
        # Each point writes only its own force, so the result does not depend on the thread count.
        planes = 1 if is_flat else len(points)
        sums = np.empty(planes * 2 * WIDTH, np.float32)
        offsets = np.empty(planes * 2 * WIDTH, np.float32)
        for own in range(first * WIDTH, last * WIDTH, WIDTH):
            start, stop = starts[own // WIDTH], starts[own // WIDTH + 1]
            x, y = gather_pairs(points, 0, rows, own)
            sum_x = sum_y = splat(0)
            if not is_flat:
                sums[:] = 0
            for entry in range(start, stop, WIDTH):
                at, shift = (own, (entry - start) // WIDTH) if are_runs else (entry, 0)
                if is_large:
                    soon = np.uint64(min(entry + AHEAD, len(others) - WIDTH))
                    for lane in range(WIDTH):
                        prefetch(sources, 2 * np.uint32(others[soon + np.uint64(lane)]))
                u, v = gather_pairs(sources, shift, others, at)
                dx, dy = x - u, y - v
                squared = dx * dx + dy * dy
                if not is_flat:
                    for plane in range(1, planes):
                        here = gather_pairs(points, plane * points.shape[1], rows, own)
                        u, v = gather_pairs(sources, plane * sources.shape[1] + shift, others, at)
                        u, v = here[0] - u, here[1] - v
                        store(offsets, 2 * plane * WIDTH, u)
                        store(offsets, (2 * plane + 1) * WIDTH, v)
                        squared += u * u + v * v
                strength = load(weights, at) * _strength(kind, a, b, softening, squared)
                sum_x += strength * dx
                sum_y += strength * dy
                if not is_flat:
                    for axis in range(2 * WIDTH, sums.size, WIDTH):
                        store(sums, axis, load(sums, axis) + strength * load(offsets, axis))
            store(sums, 0, sum_x)
            store(sums, WIDTH, sum_y)
            for plane in range(planes):
                for lane in range(WIDTH):
                    row = np.uint32(rows[own + lane])
                    out[plane, row, 0] += np.float32(scale) * sums[2 * plane * WIDTH + lane]
                    out[plane, row, 1] += np.float32(scale) * sums[(2 * plane + 1) * WIDTH + lane]

    return variant(add_forces, kind, are_runs, is_flat, is_large)
