"""NN-descent: a neighbour of a neighbour is likely to be a neighbour.

It finds the neighbours of an index's own rows from a small share of all pairs, even where they are
wide and do not cluster, as sentence embeddings are. Each round joins every row's neighbours with
each other (`local_join`), and keeps the pairs that are nearer than those known.

Departures from the usual method, as pynndescent has it:
- Distances are between 8-bit codes (`codes`), and the lists are reranked exactly at the end.
- No neighbours are sampled. The rounds reach further down the lists until a sample, whose true
  neighbours are known, has the wanted recall.
- Offers are merged in a fixed order, so the result does not depend on the number of threads.
"""

import numpy as np

from lowdim.neighbors.codes import Codes
from lowdim.neighbors.flat import FlatIndex
from lowdim.neighbors.forest import leaves_of_a_tree
from lowdim.neighbors.local_join import join
from lowdim.neighbors.rerank import reranked
from lowdim.neighbors.top_k import Effort, Nearest, insert, is_listed
from lowdim.runtime.jit import kernel
from lowdim.runtime.progress import progress
from lowdim.runtime.threads import parallel_map, spans, thread_count
from lowdim.runtime.types import Array

TREES = 8
# A round joins the first entries of each list. Their number is its reach.
FIRST_REACH, LONGEST_REACH, REACH_STEP = 16, 64, 8
MOST_NEIGHBORS = 128  # beyond which most of the time would go into keeping the lists sorted
MOST_ROUNDS = 10
SPARE = 4  # more entries than wanted are reranked, since codes may swap the last few
# Codes rank neighbours well if their step is below this share of the neighbours' distance.
COARSEST_STEP = 0.03
MOST_TOO_CLOSE = 0.25  # the share of rows that may fail that test
# No higher recall is sought, since the last few neighbours take whole further rounds.
HIGHEST_RECALL = 0.984
CHECKED_ROWS = 600  # misses gather in a few rows, so a sample this large is off by about 0.002
HOPELESS = 0.5  # a recall after three rounds that shows the method not to suit the rows
# A cap on the rows compared is meant for an IVF index. Joined pairs are likelier to be near, so the
# cap on those is this many times lower, though never below so many for each neighbour wanted.
PAIR_WORTH, LEAST_PAIRS = 6, 50
PAIRS_PER_TASK, TASKS_AT_ONCE = 2**19, 32


class NNDescent:
    """The neighbours of float32 `points` among themselves, by squared Euclidean distance."""

    def __init__(self, points: Array, rng: np.random.Generator) -> None:
        self._points, self._checked = points, rng.choice(len(points), CHECKED_ROWS, replace=False)
        codes = Codes.of(points)
        trees = parallel_map(lambda own: leaves_of_a_tree(codes, own), rng.spawn(TREES))
        # Within this class rows go by their place in the first tree, which keeps neighbours close.
        self._order = trees[0][trees[0] >= 0]
        self.places = np.argsort(self._order).astype(np.int32)
        self._codes = codes.take(self._order)
        # Leaves are groups for `join`, in which every entry is new.
        self._trees = [np.where(leaves >= 0, 2 * self.places[leaves], -1) for leaves in trees]
        self._lists: dict[tuple[int, Effort], Array | None] = {}

    def around(self, rows: Array, count: int, effort: Effort) -> Nearest | None:
        """The nearest to each of these rows, itself included, or None if this method fails."""
        if (count, effort) not in self._lists:
            self._lists[count, effort] = self._descend(count, effort)
        lists = self._lists[count, effort]
        return None if lists is None else self._reranked(lists, rows, count)

    def are_too_close(self, rows: Array, squared_radii: Array) -> Array:
        """Whether each row's neighbours, within this distance, are too close for codes to rank."""
        return self._codes.scales[self.places[rows]] > COARSEST_STEP * np.sqrt(squared_radii)

    def _reranked(self, lists: Array, rows: Array, count: int) -> Nearest:
        places = self.places[rows]
        listed = np.column_stack([rows, self._order[lists[places, : count - 1 + SPARE]]])
        return reranked(self._points, self._points, rows, listed, np.argsort(places), count)

    def _descend(self, count: int, effort: Effort) -> Array | None:
        if count > MOST_NEIGHBORS:
            return None
        true = FlatIndex(self._points).search(self._points[self._checked], count).distances[:, 1:]
        radii = true[:, -1]
        if (is_too_close := self.are_too_close(self._checked, radii)).mean() > MOST_TOO_CLOSE:
            return None

        def recall() -> float:
            found = self._reranked(lists.indices, self._checked, count).distances[:, 1:]
            # Where many rows tie for the last place, any of them is a hit, and that would hide
            # the loss of the few that are nearer. So those are counted apart too.
            limits = (radii[:, None] * (1 + slack) for slack in (1e-5, -1e-4))
            counts = [
                [(x <= limit)[~is_too_close].sum() for x in (found, true)] for limit in limits
            ]
            return min(float(hits / total) for hits, total in counts if total)

        def kept_lists() -> Array | None:
            is_full = lists.indices[:, count + SPARE - 1] >= 0
            return lists.indices[:, : count + SPARE].copy() if is_full.all() else None

        rows, wanted = len(self._order), min(effort.recall, HIGHEST_RECALL)
        lists = Nearest.empty(rows, max(count + SPARE, LONGEST_REACH))
        for leaves in self._trees:
            no_reverse = np.zeros(len(leaves) + 1, np.int64), np.empty(0, np.int32)
            self._join(lists, max(count + SPARE, FIRST_REACH), leaves, *no_reverse)
        affordable = rows * max(effort.most_compared / PAIR_WORTH, LEAST_PAIRS * count)
        reach, forward, reached = FIRST_REACH, np.empty((rows, 0), np.int32), 0.0
        with progress("Neighbours", MOST_ROUNDS) as advance:
            for turn in range(MOST_ROUNDS):
                forward = _with_ages(lists.indices, reach, forward)
                kept = max(count + SPARE, min(reach + REACH_STEP, LONGEST_REACH))
                affordable -= self._join(lists, kept, forward, *_reversed(forward))
                before, reached = reached, recall()
                advance()
                # Neighbours that share no neighbours, as with one-hot rows, are found by an IVF
                # index. Any fair recall is kept, since under a cap that would do no better.
                if reached < HOPELESS and (turn >= 2 or affordable < 0):
                    return None
                if reached >= wanted or affordable < 0:
                    return kept_lists()
                if reach == LONGEST_REACH and 2 * reached - before < wanted:
                    return kept_lists() if effort.most_compared < np.inf else None
                reach = min(reach + _further(1 - before, 1 - reached, 1 - wanted), LONGEST_REACH)
        return None

    def _join(
        self, lists: Nearest, kept: int, forward: Array, starts: Array, reverse: Array
    ) -> int:
        """Improve the first `kept` of each list. Returns the number of pairs compared."""
        bounds, compared = lists.distances[:, kept - 1].copy(), 0

        def join_some(span: slice) -> tuple[Array, Array, int]:
            groups = forward[span], starts[span.start :], reverse
            return join(self._codes, *groups, lists.indices, bounds, PAIRS_PER_TASK)

        def merge_some(part: int) -> None:
            for offers, distances, _ in joined:
                _merge(offers, distances, part, parts, *lists, bounds, kept)

        parts = thread_count()
        tasks = spans(len(forward), max(1, PAIRS_PER_TASK // (2 * forward.shape[1]) ** 2))
        for wave in spans(len(tasks), TASKS_AT_ONCE):
            joined = parallel_map(join_some, tasks[wave])
            parallel_map(merge_some, range(parts))
            compared += sum(pairs for _, _, pairs in joined)
        return compared


def _further(missed_before: float, missed: float, allowed: float) -> int:
    """How much further the next round should reach, from the shares of neighbours missed."""
    # Another round at the same reach is cheap, and gains about half as much as the last one did.
    if max(missed - (missed_before - missed) / 2, missed / 2) <= allowed:
        return 0
    return REACH_STEP if missed < 4 * allowed else 2 * REACH_STEP


@kernel
def _merge(
    offers: Array,
    offered: Array,
    part: int,
    parts: int,
    indices: Array,
    distances: Array,
    bounds: Array,
    kept: int,
) -> None:
    """Take the offers to one part of the rows. Runs of 64 rows go to the parts in turn."""
    for at in range(len(offers)):
        row, other = offers[at, 0], offers[at, 1]
        is_nearer = np.uint32(row >> 6) % np.uint32(parts) == part and offered[at] < bounds[row]
        if is_nearer and not is_listed(indices, row, other):
            insert(offered[at], other, indices, distances, row)
            bounds[row] = distances[row, kept - 1]


@kernel
def _with_ages(indices: Array, reach: int, earlier: Array) -> Array:
    """The first entries of each list in the form that `join` takes, old if they are `earlier`."""
    forward = np.empty((len(indices), reach), np.int32)
    for row in range(len(indices)):
        for rank in range(reach):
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
