"""How faithful a map is to the rows that it was made from."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import scipy.sparse as sp

from lowdim.neighbors.graph import NeighborGraph, build_index, nearest_others, neighbor_graph
from lowdim.neighbors.top_k import EXACT, Effort, Nearest
from lowdim.quality.structure import is_like_noise
from lowdim.rows.blocks import dense
from lowdim.runtime.checks import check_count, check_matrix, generator
from lowdim.runtime.errors import InputError
from lowdim.runtime.state import declared
from lowdim.runtime.threads import parallel_map, spans, using_threads
from lowdim.runtime.types import Array, Matrix
from lowdim.tables.groups import Groups

NEIGHBORS = 10
# Up to this many rows, each is ranked against all. Beyond, this many are, against random others.
RANKED_ROWS = 2000
REFERENCES, ROWS_AT_ONCE = 400, 50
TRIPLETS_PER_ROW = 100
GOOD, FAIR = 0.95, 0.78  # trustworthiness
# A map that keeps this much shows what there is, even if the columns are independent.
CLEAR_KEPT = 0.95
CLEAR_TRIPLETS = 0.75


@dataclass(frozen=True, eq=False)
class Assessment:
    """Every figure runs from 0 to 1, and higher is better."""

    neighbors_kept: float  # of a row's true neighbours, the share that are so on the map
    trustworthiness: float  # how near its neighbours on the map truly are; 0.5 is chance
    triplet_accuracy: float  # how often the map has the nearer of two rows right; 0.5 is chance
    verdict: str  # "good", "fair" or "weak"
    explanation: str
    per_row: Array = field(repr=False)  # neighbours kept
    trustworthiness_per_row: Array = field(repr=False)  # NaN for rows outside the sample
    triplets_per_row: Array = field(repr=False)  # likewise
    label_agreement: float | None = None  # of neighbours on the map, the share with the row's label

    saved_state: ClassVar = declared(
        "neighbors_kept", "trustworthiness", "triplet_accuracy", "verdict", "explanation",
        "per_row", "trustworthiness_per_row", "triplets_per_row", "label_agreement",
    )  # fmt: skip

    def __str__(self) -> str:
        return f"This map is {self.verdict}. {self.explanation}"


def assess(
    X: Any,
    Y: Any,
    labels: Any = None,
    *,
    metric: str | None = None,
    n_neighbors: int = NEIGHBORS,
    graph: NeighborGraph | None = None,
    random_state: Any = 0,
    n_jobs: int | None = -1,
) -> Assessment:
    """Judge the map `Y`, from any tool, against the rows `X` under `metric`.

    A `graph` of X saves the search for neighbours, and its metric is the default; without one,
    that is Euclidean. `n_neighbors` shrinks to fit a small input.

    >>> rows = np.random.default_rng(0).random((200, 2))
    >>> assess(rows, 3 * rows).neighbors_kept
    1.0
    """
    with using_threads(n_jobs):
        X, Y, rng = check_matrix(X, min_rows=2), dense(check_matrix(Y)), generator(random_state)
        rows, metric = X.shape[0], metric or getattr(graph, "metric", None) or "euclidean"
        if len(Y) != rows:
            raise InputError(f"The data has {rows:,} rows, but the map has {len(Y):,}.")
        count = min(check_count("n_neighbors", n_neighbors), max(1, (rows - 1) // 2))
        if graph is None:
            graph = neighbor_graph(X, count, metric, random_state=rng)
        elif len(graph.indices) != rows or graph.indices.shape[1] < count:
            raise InputError(f"The graph must have {rows:,} rows and {count} neighbours or more.")
        index = build_index(Y, "euclidean", rng)
        on_map = nearest_others(index, np.arange(rows), count, Effort(0.999)).indices

        kept = _kept(Nearest(graph.indices, graph.distances).first(count), on_map, Y)
        trust, triplets = _ranked(X, Y, on_map, metric, rng)
        figures = (
            float(kept.mean(dtype=float)),
            float(np.nanmean(trust)),
            float(np.nanmean(triplets)),
        )
        verdict = _verdict(
            *figures, count, figures[0] < CLEAR_KEPT and is_like_noise(X, metric, rng)
        )
        agreement = None if labels is None else _agreement(Groups.of(labels, rows).codes, on_map)
        return Assessment(*figures, *verdict, kept, trust, triplets, agreement)


def _kept(true: Nearest, on_map: Array, Y: Array) -> Array:
    def of_some(span: slice) -> Array:
        near = true.indices[span]
        found = (near[:, :, None] == on_map[span, None, :]).any(axis=2)
        # Which of a crowd of copies count as the nearest is chance. It is enough that they meet.
        crowded = np.flatnonzero(true.distances[span, -1] == 0)
        found[crowded] |= (Y[near[crowded]] == Y[span][crowded, None]).all(axis=2)
        return found.mean(axis=1, dtype=np.float32)

    return np.concatenate(parallel_map(of_some, spans(len(Y), 8192)))


def _ranked(
    X: Matrix, Y: Array, on_map: Array, metric: str, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Each sampled row's trustworthiness and triplet accuracy."""
    rows, count = on_map.shape
    sample, is_exact = rng.permutation(rows)[:RANKED_ROWS], rows <= RANKED_ROWS
    trust, triplets = np.full((2, rows), np.nan)
    Y = (Y - Y[0]).astype(np.float64) / (float(np.ptp(Y)) or 1)

    def rank(task: tuple[slice, np.random.Generator]) -> None:
        some, own_rng = sample[task[0]], task[1]
        others = np.arange(rows) if is_exact else own_rng.choice(rows, REFERENCES, replace=False)
        columns = np.union1d(others, on_map[some])
        order, distances = _by_distance(X, some, columns, metric)
        counted = np.isin(columns, others)[order] & (columns[order] != some[:, None])
        nearer = (counted.cumsum(axis=1) - counted) * ((rows - 1) / counted.sum(axis=1))[:, None]
        ranks = np.empty_like(nearer)
        np.put_along_axis(ranks, order, 1 + nearer, axis=1)
        ranks = np.take_along_axis(ranks, np.searchsorted(columns, on_map[some]), axis=1)
        worst = count * max(2 * rows - 3 * count - 1, 1) / 2
        trust[some] = np.maximum(1 - np.maximum(ranks - count, 0).sum(axis=1) / worst, 0)

        places = np.argsort(~counted, axis=1, kind="stable")
        pairs = own_rng.integers(max(1, len(others) - 1), size=(2, len(some), TRIPLETS_PER_ROW))
        b, c = (np.take_along_axis(places, picks, axis=1) for picks in pairs)
        true_b, true_c = (np.take_along_axis(distances, at, axis=1) for at in (b, c))
        shown_b, shown_c = (
            np.linalg.norm(Y[columns[np.take_along_axis(order, at, 1)]] - Y[some, None], axis=2)
            for at in (b, c)
        )
        agrees, differ = (true_b < true_c) == (shown_b < shown_c), b != c
        triplets[some] = ((agrees & differ).sum(axis=1) + 1e-9) / (differ.sum(axis=1) + 1e-9)

    parts = spans(len(sample), 5 * ROWS_AT_ONCE if is_exact else ROWS_AT_ONCE)
    parallel_map(rank, list(zip(parts, rng.spawn(len(parts)), strict=True)))
    return trust, triplets


def _by_distance(X: Matrix, rows: Array, others: Array, metric: str) -> Nearest:
    """For each of the rows, all of the others, nearest first."""
    if metric != "precomputed":
        index = build_index(X[others], metric, np.random.default_rng(0))
        return index.search(X[rows], len(others), EXACT)
    distances = dense(X[rows][:, others])
    if sp.issparse(X):
        distances[distances == 0] = np.inf  # a pair that is not listed is far apart
    return Nearest(distances.argsort(axis=1, kind="stable"), np.sort(distances, axis=1))


def _agreement(codes: Array, on_map: Array) -> float | None:
    around = codes[on_map]
    known = (codes[:, None] >= 0) & (around >= 0)
    return float((around == codes[:, None])[known].mean()) if known.any() else None


def _verdict(
    kept: float, trust: float, triplets: float, count: int, is_noise: bool
) -> tuple[str, str]:
    if is_noise:
        return "weak", (
            "The rows hold no more pattern than they do with each column shuffled, so any "
            "islands are the work of chance."
        )
    if trust < FAIR:
        return "weak", "The layout often puts distant rows together. Do not trust its groups."
    whole = "mostly" if triplets >= CLEAR_TRIPLETS else "roughly" if triplets >= 0.62 else "not"
    detail = (
        f"It keeps about {kept * count:.0f} of each row's {count} nearest neighbours, and the "
        f"overall arrangement is {whole} to scale."
    )
    if trust < GOOD:
        return (
            "fair",
            f"The layout mostly follows the distances, but distant rows overlap. {detail}",
        )
    return "good", f"The layout is faithful to the distances between the rows. {detail}"
