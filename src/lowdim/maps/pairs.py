"""Gradients over chosen pairs of points.

These are the attractive forces of all three methods, UMAP's negative samples, and PaCMAP's further
pairs. Only t-SNE's repulsion, which is between all pairs, is elsewhere.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from lowdim.maps.layout import Task
from lowdim.runtime import simd
from lowdim.runtime.jit import inline, kernel
from lowdim.runtime.simd import WIDTH, Lanes, lane_numbers, load, splat, total, where
from lowdim.runtime.simd_math import exp2, log2
from lowdim.runtime.threads import spans
from lowdim.runtime.types import Array, Sparse

PAIRS_PER_TASK = 2**18

TSNE_ATTRACTION, PACMAP_PAIR, UMAP_ATTRACTION, UMAP_REPULSION = range(4)
# This keeps UMAP's repulsion between close points below about 4, in place of gradient clipping.
SOFTENING = 0.04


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


@inline
def _strength(kind: int, a: float, b: float, squared: Lanes) -> Lanes:
    """The gradient of the loss, over the offset between the two points."""
    if kind == TSNE_ATTRACTION:
        return 1 / (1 + squared)
    if kind == PACMAP_PAIR:
        shifted = squared + (a + 1)
        return 2 * a / (shifted * shifted)
    squared += 1e-12
    spread = a * exp2(b * log2(squared))
    if kind == UMAP_ATTRACTION:
        return 2 * b * spread / (squared * (1 + spread))
    return -2 * b / ((squared + SOFTENING) * (1 + spread))


class Pairs:
    """Row i of `weights` lists the sources that act on point i, and how hard."""

    def __init__(self, weights: Sparse) -> None:
        starts = weights.indptr.astype(np.int64)
        self.begins, self.ends, self.count = starts[:-1], starts[1:], weights.nnz
        # Lanes read past the end of a row, so the last row needs something to read.
        self.others = _padded(weights.indices, np.int32)
        self.weights = _padded(weights.data, np.float32)


def _padded(values: Array, dtype: type) -> Array:
    padded: Array = np.zeros(len(values) + WIDTH, dtype)
    for span in spans(len(values), 2**22):  # in parts, between which Ctrl-C is heard
        padded[span] = values[span]
    return padded


class Runs:
    """Point i meets the `length` sources from `begins[i]` on, each with the weight `weights[i]`.

    Over shuffled sources that is a random sample, and it is read in one piece. The sources must
    go on to a whole number of lanes past every beginning.
    """

    def __init__(self, begins: Array, length: int, weights: Array) -> None:
        self.begins, self.count = begins.astype(np.int64, copy=False), len(begins) * length
        self.ends = self.begins + length
        self.others, self.weights = np.empty(0, np.int32), weights.astype(np.float32, copy=False)


type Force = tuple[Pairs | Runs, Loss, Array]  # the pairs, their loss, and the sources


def row_spans(pairs: list[Pairs | Runs]) -> list[slice]:
    rows, count = len(pairs[0].begins), sum(each.count for each in pairs)
    return spans(rows, max(1, PAIRS_PER_TASK * rows // max(1, count)))


def force_tasks(forces: list[Force], points: Array, gradient: Array) -> list[Task]:
    """Work that adds the gradient of each force's loss to `gradient`."""

    def add(span: slice) -> None:
        for pairs, (kind, scale, a, b), sources in forces:
            _add_forces(
                span.start, span.stop, pairs.begins, pairs.ends, pairs.others, pairs.weights,
                kind, float(scale), float(a), float(b), points, sources, gradient,
            )  # fmt: skip

    return [partial(add, span) for span in row_spans([force[0] for force in forces])]


@inline
def _offsets(x: float, y: float, sources: Array, others: Array, at: int) -> tuple[Lanes, Lanes]:
    if len(others):
        other_x, other_y = simd.gather_pairs(sources, others, at)
    else:
        other_x, other_y = simd.unzip(load(sources, 2 * at), load(sources, 2 * at + WIDTH))
    return x - other_x, y - other_y


@kernel
def _add_forces(
    first: int,
    last: int,
    begins: Array,
    ends: Array,
    others: Array,
    weights: Array,
    kind: int,
    scale: float,
    a: float,
    b: float,
    points: Array,
    sources: Array,
    out: Array,
) -> None:
    # Each point writes only its own force, so the result does not depend on the thread count.
    planes, flat = len(points), sources[0]
    for row in range(first, last):
        x, y, end = points[0, row, 0], points[0, row, 1], ends[row]
        sum_x = sum_y = splat(0)
        for at in range(begins[row], end, WIDTH):
            dx, dy = _offsets(x, y, flat, others, at)
            squared = dx * dx + dy * dy
            for plane in range(1, planes):
                u, v = points[plane, row, 0], points[plane, row, 1]
                du, dv = _offsets(u, v, sources[plane], others, at)
                squared += du * du + dv * dv
            weight = load(weights, at) if len(others) else splat(weights[row])
            strength = where(lane_numbers() < end - at, weight * _strength(kind, a, b, squared), 0)
            sum_x += strength * dx
            sum_y += strength * dy
            for plane in range(1, planes):
                u, v = points[plane, row, 0], points[plane, row, 1]
                du, dv = _offsets(u, v, sources[plane], others, at)
                out[plane, row, 0] += scale * total(strength * du)
                out[plane, row, 1] += scale * total(strength * dv)
        out[0, row, 0] += np.float32(scale) * total(sum_x)
        out[0, row, 1] += np.float32(scale) * total(sum_y)
