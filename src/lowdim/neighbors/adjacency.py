"""The nearest centroids to a row, from among those that are adjacent to its own cell's.

An index of the centroids costs each row more as the cells grow in number. This costs the same at
any size, and misses a few of the farther cells.
"""

import numpy as np

from lowdim.neighbors.flat import FlatIndex, Probes
from lowdim.neighbors.top_k import Nearest
from lowdim.runtime.permutations import stable_order
from lowdim.runtime.threads import parallel_map, spans
from lowdim.runtime.types import Array

QUERIES_PER_TASK = 2048


def nearest_adjacent(
    centroids: Array, adjacent: Array, summand: int, queries: Array, cells: Array, count: int
) -> Nearest:
    """Query i lies in `cells[i]`, and row c of `adjacent` lists the centroids nearest to c's."""
    found, order = Nearest.empty(len(queries), count), stable_order(cells)

    def search_some(span: slice) -> None:
        chosen = order[span]
        own, group_of_query = np.unique(cells[chosen], return_inverse=True)
        listed, groups = adjacent[own].ravel(), np.arange(len(own)).repeat(adjacent.shape[1])
        probes = Probes.all_of(group_of_query.astype(np.int32)[:, None])
        index = FlatIndex(centroids.take(listed, axis=0), summand, groups)
        places, distances = index.search(queries.take(chosen, axis=0), count, probes)
        found.put(chosen, Nearest(listed[places], distances))

    parallel_map(search_some, spans(len(queries), QUERIES_PER_TASK))
    return found
