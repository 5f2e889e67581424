"""NN-descent: a neighbour of a neighbour is likely to be a neighbour.

It finds the neighbours of an index's own rows from a small share of all pairs, even where they are
wide and do not cluster, as sentence embeddings are. Each round joins every row's neighbours with
each other (`local_join`), and keeps the pairs that are nearer than those known.

Departures from the usual method, as pynndescent has it:
- The first lists come from a short search of an IVF index, and not from random projection trees.
- Distances are between 8-bit codes (`codes`), and the lists are reranked exactly at the end.
- No neighbours are sampled. The rounds reach further down the lists, and furthest for remote rows,
  until a sample, whose true neighbours are known, has the wanted recall.
- Offers are merged in a fixed order, so the result does not depend on the number of threads.
"""

import numpy as np

from lowdim.neighbors.codes import Codes
from lowdim.neighbors.ivf import IVFIndex
from lowdim.neighbors.local_join import is_listed, join
from lowdim.neighbors.metrics import SQUARED
from lowdim.neighbors.rerank import reranked
from lowdim.neighbors.top_k import EXACT, HIGHEST_RECALL, Effort, Nearest, padded, without_own
from lowdim.runtime.jit import inline, kernel
from lowdim.runtime.permutations import inverse
from lowdim.runtime.progress import progress
from lowdim.runtime.simd import WIDTH, load, shift_in, splat, store, where
from lowdim.runtime.threads import parallel_map, spans, thread_count
from lowdim.runtime.types import Array

# An IVF search that compares each row with fewer others than this is the quicker.
DESCENT_FROM = 20_000
FIRST_SEARCH = Effort(0.99, 8000, is_rough=True)
# A round joins the first entries of each list. Their number is its reach.
FIRST_REACH, LONGEST_REACH = 24, 64
UNREACHED = 8  # entries that a list keeps beyond its reach, for the next round
# The fifth of the rows whose neighbours are farthest has most of the misses. So rows at these
# quantiles of that distance get these multiples of the reach.
RADIUS_QUANTILES, REACH_FACTORS = (0, 0.5, 0.8, 1), (0.4, 0.7, 1.5, 2.5)
MOST_NEIGHBORS = 128  # beyond which most of the time would go into keeping the lists sorted
MOST_ROUNDS = 10
SPARE = 4  # more entries than wanted are reranked, since codes may swap the last few
# Codes rank a row's neighbours well if they are off by less than this share of the distance.
LARGEST_ERROR = 0.05
CHECKED_ROWS = 600  # misses gather in a few rows, so a sample this large is off by about 0.002
PAIRS_PER_TASK, TASKS_AT_ONCE = 2**19, 32


class DescendingIndex(IVFIndex):
    """An IVF index of wide rows, whose own neighbours NN-descent finds where cells prune little."""

    def __init__(self, points: Array, rng: np.random.Generator) -> None:
        super().__init__(points, SQUARED, rng)
        self.points, self._rng = points, rng

    def around(self, rows: Array, count: int, effort: Effort) -> Nearest:
        # A descent is of all rows, and so pays only if all are wanted.
        suits = len(rows) == len(self.points) and count <= MOST_NEIGHBORS and effort.recall < 1
        if suits and self.plan(count, effort).compared > DESCENT_FROM:
            descent = NNDescent(self, count, self._rng)
            if descent.reaches(min(effort.recall, HIGHEST_RECALL)):
                found, is_doubtful = descent.reranked(rows)
                found.put(is_doubtful, self.in_cells(rows[is_doubtful], count, effort))
                return found
        return self.in_cells(rows, count, effort)

    def in_cells(self, rows: Array, count: int, effort: Effort) -> Nearest:
        if len(rows) < len(self.points):
            return self.search(self.points[rows], count, effort, rows)
        # Searching for all in their own order spares a copy of them.
        found = self.search(self.points, count, effort, np.arange(len(rows)))
        return Nearest(found.indices[rows], found.distances[rows])


class NNDescent:
    """The `count` nearest to each of an index's rows, itself included, by squared distance.

    In the lists, rows go by their place in the index's order, which keeps neighbours close.
    """

    def __init__(self, index: DescendingIndex, count: int, rng: np.random.Generator) -> None:
        self._points, self._order, self._count = index.points, index.order, count
        self._places = inverse(self._order)
        self._codes = Codes.of(self._points, self._order)
        self._checked = rng.choice(len(self._order), CHECKED_ROWS, replace=False)
        self._true = index.in_cells(self._checked, count, EXACT).distances[:, 1:]
        known = max(count + SPARE, FIRST_REACH + UNREACHED)
        first = without_own(index.in_cells(self._order, known + 1, FIRST_SEARCH), self._order)
        self._lists = Nearest.empty(len(self._order), padded(max(known, LONGEST_REACH)))
        self._lists.indices[:, :known] = self._places[first.indices]
        self._lists.distances[:, :known] = first.distances

    def reranked(self, rows: Array) -> tuple[Nearest, Array]:
        """These rows' nearest, and whether each row's are too close for codes to have ranked."""
        places, length = self._places[rows], self._count - 1 + SPARE
        indices, guesses = (part[places, :length] for part in self._lists)
        listed, points = np.column_stack([rows, self._order[indices]]), self._points
        found, exact = reranked(points, points, rows, listed, self._count)
        errors = np.abs(exact[:, 1:] - guesses).max(axis=1)
        return found, errors > LARGEST_ERROR * found.distances[:, -1]

    def _recall(self) -> float:
        found, is_doubtful = self.reranked(self._checked)
        sides = found.distances[~is_doubtful, 1:], self._true[~is_doubtful]
        # Where many rows tie for the last place, any of them is a hit, and that would hide the loss
        # of the few that are nearer. So those are counted apart too.
        limits = (sides[1][:, -1:] * (1 + slack) for slack in (1e-5, -1e-4))
        counts = [[(side <= limit).sum() for side in sides] for limit in limits]
        return min((float(hits / total) for hits, total in counts if total), default=0.0)

    def reaches(self, wanted: float) -> bool:
        """Descend until the sample has the wanted recall. Returns False if it never will."""
        lists, reached = self._lists, self._recall()
        radii, forward = lists.distances[:, FIRST_REACH // 2], np.empty((len(self._order), 0), "i4")
        quantiles = inverse(np.argsort(radii, kind="stable")) / len(radii)
        unlimited = FIRST_REACH * np.interp(quantiles, RADIUS_QUANTILES, REACH_FACTORS)
        with progress("Neighbours", MOST_ROUNDS) as advance:
            for _ in range(MOST_ROUNDS):
                reaches = np.minimum(unlimited, LONGEST_REACH).astype(np.int32)
                forward = _with_ages(lists.indices, reaches, int(reaches.max()), forward)
                kept = np.clip(reaches + UNREACHED, self._count + SPARE, lists.indices.shape[1])
                self._join(kept, forward, *_reversed(forward))
                before, reached = reached, self._recall()
                advance()
                is_hopeless = reached + 2 * (reached - before) < wanted
                if reached >= wanted or (is_hopeless and np.median(reaches) == LONGEST_REACH):
                    break
                unlimited *= _further(1 - before, 1 - reached, 1 - wanted)
        return reached >= wanted

    def _join(self, kept: Array, forward: Array, starts: Array, reverse: Array) -> None:
        """Improve the first `kept` of each list."""
        lists = self._lists
        bounds = lists.distances[np.arange(len(kept)), kept - 1]

        def join_some(span: slice) -> tuple[Array, Array]:
            groups = forward[span], starts[span.start :], reverse
            return join(self._codes, *groups, lists.indices, bounds, PAIRS_PER_TASK)

        def merge_some(part: int) -> None:
            for offers, distances in joined:
                _merge(offers, distances, part, parts, *lists, bounds, kept)

        parts = thread_count()
        pairs = 4 * np.square(kept - UNREACHED, dtype=float).mean()  # of a row's group
        tasks = spans(len(forward), max(1, int(PAIRS_PER_TASK / pairs)))
        for wave in spans(len(tasks), TASKS_AT_ONCE):
            joined = parallel_map(join_some, tasks[wave])
            parallel_map(merge_some, range(parts))


def _further(missed_before: float, missed: float, allowed: float) -> float:
    """How many times further the next round should reach, from the shares of neighbours missed."""
    # Another round at the same reach is cheap, and gains about half as much as the last one did.
    if max(missed - (missed_before - missed) / 2, missed / 2) <= allowed:
        return 1
    return 1.3 if missed < 4 * allowed else 1.6


@kernel
def _merge(
    offers: Array,
    offered: Array,
    part: int,
    parts: int,
    indices: Array,
    distances: Array,
    bounds: Array,
    kept: Array,
) -> None:
    """Take the offers to one part of the rows. Runs of 64 rows go to the parts in turn."""
    for at in range(len(offers)):
        row, other = offers[at, 0], offers[at, 1]
        is_nearer = np.uint32(row >> 6) % np.uint32(parts) == part and offered[at] < bounds[row]
        if is_nearer and not is_listed(indices, row, other):
            _insert(offered[at], other, indices, distances, row)
            bounds[row] = distances[row, kept[row] - 1]


@inline
def _insert(distance: float, label: int, indices: Array, distances: Array, query: int) -> None:
    """Put one row into the query's list, without a branch: everything farther moves up one lane."""
    width = distances.shape[1]
    first = query * width
    before, labels_before = splat(-1), load(indices, first)
    for lane in range(first, (query + 1) * width, WIDTH):
        here, labels_here = load(distances, lane), load(indices, lane)
        below, labels_below = shift_in(before, here), shift_in(labels_before, labels_here)
        moves, follows = here > distance, below > distance
        store(distances, lane, where(moves, where(follows, below, distance), here))
        store(indices, lane, where(moves, where(follows, labels_below, label), labels_here))
        before, labels_before = here, labels_here


@kernel
def _with_ages(indices: Array, reaches: Array, width: int, earlier: Array) -> Array:
    """The first entries of each list in the form that `join` takes, old if they are `earlier`."""
    forward = np.full((len(indices), width), -1, np.int32)
    for row in range(len(indices)):
        for rank in range(reaches[row]):
            entry, is_old = np.int32(2 * indices[row, rank] + 1), False
            for at in range(earlier.shape[1]):
                is_old |= np.int32(earlier[row, at] | 1) == entry
            forward[row, rank] = entry - (not is_old)
    return forward


@kernel
def _reversed(forward: Array) -> tuple[Array, Array]:
    """Returns where each row's reverse neighbours start, and their entries."""
    starts, reverse = np.zeros(len(forward) + 2, np.int64), np.empty(forward.size, np.int32)
    for entry in forward.reshape(-1):
        starts[(entry >> 1) + 2] += entry >= 0
    for row in range(1, len(starts)):
        starts[row] += starts[row - 1]
    for row in range(len(forward)):
        for entry in forward[row]:
            if entry >= 0:
                reverse[starts[(entry >> 1) + 1]] = 2 * row + (entry & 1)
                starts[(entry >> 1) + 1] += 1
    return starts, reverse
