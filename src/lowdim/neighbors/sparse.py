"""Search among sparse rows: exactly, or through the strongest entries of each column."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from lowdim.neighbors.impact_order import ImpactOrder, shortlist_length
from lowdim.neighbors.inverted_index import Compressed, Measured, scan_all, sizes_of
from lowdim.neighbors.metrics import ANGULAR, FARTHEST_QUERY, SUMMANDS, as_distances, power_for
from lowdim.neighbors.reservoir import Reservoirs
from lowdim.neighbors.top_k import CHECKED_ROWS, EXACT_ROWS, HIGHEST_RECALL, Effort, Nearest
from lowdim.rows.lengths import unit_rows
from lowdim.rows.products import kernel_arrays
from lowdim.runtime.permutations import inverse, stable_order
from lowdim.runtime.progress import progress
from lowdim.runtime.threads import even_spans, parallel_map
from lowdim.runtime.types import Array, Matrix, Sparse

LEAST_BUDGET, NEAREST = 445, 16
COMMON = 500  # rows with a value in a column
# The cost of reading an entry, of a block of its row's sketch, and of reranking a row. An entry
# of the exact search costs 1.
READING_COST, SKETCH_COST, RANKING_COST = 4, 3, 60


class SparseIndex:
    def __init__(self, X: Matrix, metric: str) -> None:
        self._X, self._metric, self._summand = X, metric, SUMMANDS[metric]
        self._budgets: dict[tuple[int, Effort], int | None] = {}
        self._power = 0
        if metric not in (*ANGULAR, "jaccard") and X.nnz:
            typical = np.median(np.abs(X.data[:: 1 + X.nnz // 999]))
            self._power = power_for(float(np.abs(X.data).max()), float(typical))
        rows, self._rows = self._prepare(X)
        self._columns = Compressed(*kernel_arrays(rows.T.tocsr()))
        self.order = np.arange(X.shape[0], dtype=np.int32)

    def _prepare(self, X: Matrix) -> tuple[Sparse, Measured]:
        rows = sp.csr_array(X != 0 if self._metric == "jaccard" else X, dtype=np.float64, copy=True)
        rows.eliminate_zeros()
        means = np.zeros(rows.shape[0])
        if self._metric in ANGULAR:
            rows = unit_rows(rows)
            if self._metric == "correlation":
                means = rows.sum(axis=1) / np.sqrt(rows.shape[1])
                spread = np.sqrt(np.maximum(1 - means**2, 0))
                factors = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-7)
                rows, means = (sp.diags_array(factors) @ rows).tocsr(), means * factors
                rows.eliminate_zeros()
            # Rows with no direction get one of their own, at right angles to all others.
            blank = sp.csr_array(np.diff(rows.indptr)[:, None] == 0, dtype=np.float64)
            rows = sp.hstack([rows, blank], format="csr")
        rows.data = np.ldexp(rows.data, self._power).clip(-FARTHEST_QUERY, FARTHEST_QUERY)
        lines = Compressed(*kernel_arrays(rows))
        return rows, Measured(lines, sizes_of(self._summand, lines), means)

    @cached_property
    def _impact_order(self) -> ImpactOrder:
        return ImpactOrder(self._rows, self._columns, self._summand, self._metric == "cosine")

    @cached_property
    def _topics(self) -> Array:
        """For each row, a strong column that many share. Rows of one topic read the same lists."""
        starts, places, values = self._rows.lines
        shared = np.sqrt(np.diff(self._columns.starts).clip(max=COMMON))[places]
        strengths = (np.abs(values) * shared).astype(np.float32).view(np.int32).astype(np.int64)
        return np.maximum.reduceat(np.append(strengths << 32 | places, 0), starts[:-1]).astype("i4")

    @cached_property
    def _usual_length(self) -> float:
        return max(1.0, float(np.median(np.diff(self._rows.lines.starts))))

    def search(self, queries: Matrix, count: int, effort: Effort) -> Nearest:
        measured, chosen = self._prepare(queries)[1], np.arange(queries.shape[0])
        return self._search(measured, chosen, count, self._budget(count, effort))

    def around(self, rows: Array, count: int, effort: Effort) -> Nearest:
        if (budget := self._budget(count, effort)) is None:
            return self._search(self._rows, rows, count, None)
        order = stable_order(self._topics[rows])
        found, places = self._search(self._rows, rows[order], count, budget), inverse(order)
        return Nearest(found.indices[places], found.distances[places])

    def _budget(self, count: int, effort: Effort) -> int | None:
        """How many entries to read for each query, or None for all."""
        if len(self.order) <= EXACT_ROWS or effort.recall >= 1:
            return None
        if (count, effort) not in self._budgets:
            self._budgets[count, effort] = self._least_budget(count, effort)
        return self._budgets[count, effort]

    def _least_budget(self, count: int, effort: Effort) -> int | None:
        """The least budget that reaches the recall on a sample, or None if none is cheap."""
        if not (budgets := list(self._worthwhile_budgets(count))):
            return None
        # Short lists need a larger sample, to hold as many neighbours.
        count = max(count, 2)
        size = CHECKED_ROWS * max(1, NEAREST // count)
        sample = np.random.default_rng(0).choice(len(self.order), size, replace=False)
        true = self._search(self._rows, sample, count, None).distances

        allowed, before = 1 - min(effort.recall, HIGHEST_RECALL), None
        for budget in budgets:
            found = self._search(self._rows, sample, count, budget).distances
            # Past its cap on effort, a search need only find the nearest few, which shape a map.
            judged = count if budget < effort.most_compared else min(count, NEAREST)
            missed = np.mean(found[:, 1:judged] > true[:, judged - 1 : judged] * (1 + 1e-6))
            if missed <= allowed:
                # Between two budgets, the share that is missed falls about as a power.
                shares, ends = zip(
                    (max(missed, allowed / 9), budget), before or (1, budget), strict=True
                )
                return round(np.exp(np.interp(np.log(allowed), np.log(shares), np.log(ends))))
            before = missed, budget
        return None

    def _worthwhile_budgets(self, count: int) -> Iterator[int]:
        """The budgets that clearly cost less than the exact search, the smallest first."""
        rows, budget = len(self.order), LEAST_BUDGET
        shared = np.square(np.diff(self._columns.starts), dtype=float).sum() / rows
        ranking = RANKING_COST + 4 * len(self._columns.places) / rows

        def pays(blocks: int) -> bool:
            reading = (READING_COST + SKETCH_COST * blocks) * budget
            cost = reading + ranking * shortlist_length(count, budget, blocks > 0)
            return bool(cost < 0.7 * shared + 0.5 * rows)

        if not (pays(blocks=0) or pays(blocks=1)):
            return  # without the cost of making the impact order, which shows the true blocks
        while pays(self._impact_order.blocks):
            yield budget
            budget += budget // 2

    def _search(self, queries: Measured, chosen: Array, count: int, budget: int | None) -> Nearest:
        found, chosen = Nearest.empty(len(chosen), count), chosen.astype(np.int64)
        most = 256 + len(self._columns.starts) // 1024  # a task clears a value for each column
        tasks = [
            (places[span], own)
            for places, own in self._by_length(queries, chosen, budget)
            for span in even_spans(
                len(places), max(4, min(2**25 // (own or len(self.order)), most))
            )
        ]

        def search_some(task: tuple[Array, int | None]) -> None:
            some, best = chosen[task[0]], Reservoirs.empty(len(task[0]), count)
            if task[1] is None:
                scan_all(self._summand, some, queries, self._rows, self._columns, best)
            else:
                self._impact_order.search(some, queries, task[1], best)
            found.put(task[0], best.nearest())
            advance()

        with progress("Neighbours", len(tasks)) as advance:
            parallel_map(search_some, tasks)
        indices, sums = found
        return Nearest(indices, as_distances(sums, self._metric, self._power, self._X))

    def _by_length(
        self, queries: Measured, chosen: Array, budget: int | None
    ) -> Iterator[tuple[Array, int | None]]:
        """Places among the chosen, and their budget, which doubles with a query's length."""
        if budget is None:
            yield np.arange(len(chosen)), None
            return
        starts = queries.lines.starts
        multiples = (starts[chosen + 1] - starts[chosen]) / self._usual_length
        doublings = np.log2(np.maximum(multiples, 1)).astype(int)
        for times in np.unique(doublings).tolist():
            is_dear = times > 0 and READING_COST * budget << times > len(self.order)
            yield np.flatnonzero(doublings == times), None if is_dear else budget << times
