"""The neighbour graph, which one search makes and any number of maps can use."""

from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import scipy.sparse as sp

from lowdim.neighbors.dense import DenseIndex
from lowdim.neighbors.metrics import METRICS
from lowdim.neighbors.precomputed import PrecomputedIndex
from lowdim.neighbors.sparse import SparseIndex
from lowdim.neighbors.top_k import Effort, Nearest, without_own
from lowdim.runtime.checks import check_count, check_matrix, generator
from lowdim.runtime.errors import InputError, check_choice
from lowdim.runtime.memory import check_fits
from lowdim.runtime.progress import showing_progress
from lowdim.runtime.threads import using_threads
from lowdim.runtime.types import Array, Matrix

DEFAULT_NEIGHBORS = 15
# The share of shared columns from which a dense search is the quicker. Bits are cheap to compare.
DENSE_FROM, DENSE_BITS_FROM = 0.04, 0.0025


@dataclass(frozen=True, eq=False)
class NeighborGraph:
    """Each row's nearest other rows, nearest first. Both arrays are (rows, n_neighbors)."""

    indices: Array
    distances: Array
    # The rows in an order that keeps neighbours close together, and so close in memory.
    order: Array | None = field(default=None, repr=False)
    metric: str | None = None


class Index(Protocol):
    @property
    def order(self) -> Array:
        """The rows in an order that keeps neighbours close together."""

    def search(self, queries: Matrix, count: int, effort: Effort) -> Nearest:
        """The nearest rows to each query."""

    def around(self, rows: Array, count: int, effort: Effort) -> Nearest:
        """The nearest rows to the index's own rows with these numbers, themselves included."""


def build_index(X: Matrix, metric: str, rng: np.random.Generator) -> Index:
    check_choice("metric", metric, METRICS)
    if metric == "precomputed":
        return PrecomputedIndex(X)
    least = DENSE_BITS_FROM if metric == "jaccard" else DENSE_FROM
    if (sp.issparse(X) or metric == "jaccard") and _shared_columns(X) < least:
        return SparseIndex(X, metric)
    return DenseIndex(X, metric, rng)


def _shared_columns(X: Matrix) -> float:
    """The share of the columns in which two rows both have a value, on average."""
    sample = X[:: 1 + X.shape[0] // 2000] != 0
    return float(np.square(sample.sum(axis=0) / sample.shape[0]).mean())


def nearest_others(index: Index, rows: Array, count: int, effort: Effort) -> Nearest:
    return without_own(index.around(rows, count + 1, effort), rows)


def neighbor_graph(
    X: Any,
    n_neighbors: int = DEFAULT_NEIGHBORS,
    metric: str = "euclidean",
    *,
    random_state: Any = 0,
    n_jobs: int | None = -1,
    verbose: bool | None = None,
) -> NeighborGraph:
    """Find each row's nearest other rows.

    The search is exact for up to 4,096 rows. Beyond that it checks itself on a sample, and looks
    far enough to find 98% to 99% of the true neighbours.

    `metric` is euclidean, cosine, correlation, manhattan, hamming, jaccard or precomputed.
    The default `n_neighbors` shrinks to fit a small input.

    >>> neighbor_graph([[0.0], [1.0], [3.0]], n_neighbors=1).indices.ravel().tolist()
    [1, 0, 1]
    """
    with using_threads(n_jobs), showing_progress(verbose):
        X = check_matrix(X, min_rows=2)
        count, others = check_count("n_neighbors", n_neighbors), X.shape[0] - 1
        if count > others and count != DEFAULT_NEIGHBORS:
            raise InputError(f"n_neighbors is {count}, but each row has only {others} others.")
        check_fits(24 * X.shape[0] * min(count, others), "This graph", "Ask for fewer neighbours.")
        index = build_index(X, metric, generator(random_state))
        found = nearest_others(index, np.arange(X.shape[0]), min(count, others), Effort())
        return NeighborGraph(found.indices.copy(), found.distances.copy(), index.order, metric)
