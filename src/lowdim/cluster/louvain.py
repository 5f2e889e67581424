"""Nested communities of the kNN graph.

The Louvain method moves each node to the neighbouring community that most raises the modularity

    Q = sum over communities of (weight inside / total) - resolution * (volume / total)^2

and then repeats on the graph of communities. It runs at a high resolution for the finest level.
Coarser levels merge the communities whose connection most exceeds what chance would give.
"""

import numpy as np
import scipy.sparse as sp

from lowdim.runtime.checks import frozen
from lowdim.runtime.jit import kernel
from lowdim.runtime.types import Array, Sparse

SWEEPS = 4
MOST_FINE, MOST_COARSE = 250, 16
COARSE_RESOLUTION = 0.7
NOTABLE = 0.01  # of the rows; a smaller group does not count towards the most that are coarse


def nested_groups(neighbors: Array, rng: np.random.Generator) -> list[Array]:
    """Each row's community at up to three levels, coarsest first.

    Communities are numbered from the largest, and rows of tiny ones get -1.
    """
    rows, count = neighbors.shape
    ones, starts = np.ones(neighbors.size, np.float32), np.arange(rows + 1) * count
    adjacency = sp.csr_array((ones, neighbors.reshape(-1), starts), shape=(rows, rows))
    fine, adjacency = _louvain(
        adjacency + adjacency.T, float(np.clip(np.sqrt(rows) / 10, 2, 16)), rng
    )
    sizes = np.bincount(fine)
    largest = np.argsort(-sizes, kind="stable")[:MOST_FINE]
    place = np.full(len(sizes), -1)
    place[largest] = np.arange(len(largest))
    least = max(3, rows // 250)
    history = _merges(adjacency[largest][:, largest].toarray())

    coarse, finest = history[-1], history[0]
    chosen = [coarse]
    if len(history) > 4 * len(set(coarse)):
        between = round(np.sqrt(len(finest) * len(set(coarse))))
        chosen.append(history[len(finest) - between])
    if len(history) > 1:
        chosen.append(finest)
    return [
        _by_size(np.append(groups, -1)[place[fine]], least if groups is coarse else 3)
        for groups in chosen
    ]


def _louvain(
    adjacency: Sparse, resolution: float, rng: np.random.Generator
) -> tuple[Array, Sparse]:
    """Returns each row's community, and the adjacency matrix of the communities."""
    groups = np.arange(adjacency.shape[0])
    while True:
        count, volumes = adjacency.shape[0], adjacency.sum(axis=1, dtype=np.float64)
        joined = _join_best(
            frozen(adjacency.indptr, np.int64), frozen(adjacency.indices, np.int32),
            frozen(adjacency.data),
            volumes, resolution / volumes.sum(), rng.permutation(count),
        )  # fmt: skip
        distinct, joined = np.unique(joined, return_inverse=True)
        if len(distinct) == count:
            return groups, adjacency
        members = sp.csr_array((np.ones(count, np.float32), (joined, np.arange(count))))
        groups, adjacency = joined[groups], members @ adjacency @ members.T.tocsr()


@kernel
def _join_best(
    starts: Array, others: Array, weights: Array, volumes: Array, penalty: float, order: Array
) -> Array:
    """Move each node to the neighbouring community that raises the modularity most."""
    groups, totals, links = np.arange(len(order)), volumes.copy(), np.zeros(len(order))
    for _ in range(SWEEPS):
        for node in order:
            best = groups[node]
            totals[best] -= volumes[node]
            for at in range(starts[node], starts[node + 1]):
                links[groups[others[at]]] += weights[at] * (others[at] != node)
            most = links[best] - penalty * volumes[node] * totals[best]
            for at in range(starts[node], starts[node + 1]):
                group = groups[others[at]]
                gain = links[group] - penalty * volumes[node] * totals[group]
                if links[group] and gain > most:
                    best, most = group, gain
                links[group] = 0
            groups[node] = best
            totals[best] += volumes[node]
    return groups


def _merges(adjacency: Array) -> list[Array]:
    """The groups after each greedy merger, until only a few weakly connected ones are left."""
    groups = np.arange(len(adjacency))
    history, volumes = [groups], adjacency.sum(axis=1)
    while True:
        np.fill_diagonal(adjacency, 0)
        shares = volumes / volumes.sum()
        strengths = adjacency / np.maximum(np.outer(volumes, shares), 1e-9)
        is_crowded = np.count_nonzero(shares >= NOTABLE) > MOST_COARSE
        # Among the pairs that are linked strongly enough, small ones go first, to keep sizes even.
        priorities = strengths * (strengths > COARSE_RESOLUTION * (not is_crowded))
        priorities /= np.maximum(np.add.outer(shares, shares), NOTABLE)
        kept, gone = np.unravel_index(priorities.argmax(), adjacency.shape)
        if not priorities[kept, gone]:
            return history
        for totals in volumes, adjacency, adjacency.T:
            totals[kept] += totals[gone]
            totals[gone] = 0
        groups = np.where(groups == gone, kept, groups)
        history.append(groups)


def _by_size(groups: Array, least: int) -> Array:
    sizes = np.bincount(groups + 1)[1:]
    places = np.argsort(np.argsort(-sizes, kind="stable"))
    return np.append(np.where(sizes >= least, places, -1), -1)[groups].astype(np.int16)
