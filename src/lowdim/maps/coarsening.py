"""Graph coarsening, for a layout that is made at several levels, the coarsest first.

Most of a layout's steps go into moving whole regions past each other. A graph of a quarter of the
points does that at a quarter of the cost, and leaves the full graph only the detail to settle.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from lowdim.maps.affinities import symmetrize
from lowdim.runtime.jit import kernel
from lowdim.runtime.threads import parallel_map, spans
from lowdim.runtime.types import Array, Sparse

SEED_SHARE = 0.25
POINTS_PER_TASK = 2**14


class Coarse(NamedTuple):
    affinities: Sparse  # among the seeds
    seeds: Array  # the points that stand for the others
    parents: Array  # for each point, the number among the seeds of the one that stands for it


def coarsened(affinities: Sparse, rng: np.random.Generator) -> Coarse:
    """Each point joins the random seed that it is most drawn to, or is a seed if it has none."""
    count = affinities.shape[0]
    is_seed, parents = rng.random(count) < SEED_SHARE, np.arange(count, dtype=np.int32)
    arrays = affinities.indptr.astype(np.int64), affinities.indices, affinities.data
    parallel_map(
        lambda span: _join_seeds(span.start, span.stop, *arrays, is_seed, parents),
        spans(count, POINTS_PER_TASK),
    )
    is_seed = parents == np.arange(count)
    seeds, parents = np.flatnonzero(is_seed), (is_seed.cumsum(dtype=np.int32) - 1)[parents]
    # A seed's own edges are a fair sample of those of the points that it stands for.
    own = affinities[seeds]
    ends = parents[own.indices]
    halves = own.data / 2 * (ends != np.arange(len(seeds)).repeat(np.diff(own.indptr)))
    directed = sp.csr_array((halves, ends, own.indptr), shape=(len(seeds), len(seeds)))
    # Transposing is the quickest way to sort the columns.
    return Coarse(symmetrize(directed.T.tocsr()), seeds, parents)


@kernel
def _join_seeds(
    first: int, last: int, starts: Array, others: Array, weights: Array, is_seed: Array,
    parents: Array,
) -> None:  # fmt: skip
    for point in range(first, last):
        if not is_seed[point]:
            strongest, parent = np.float32(0), np.int32(point)
            for entry in range(np.uint64(starts[point]), np.uint64(starts[point + 1])):
                weight = weights[entry] * np.float32(is_seed[np.uint32(others[entry])])
                parent = np.int32(others[entry]) if weight > strongest else parent
                strongest = max(strongest, weight)
            parents[point] = parent


def interpolated(affinities: Sparse, parents: Array, coarse_points: Array) -> Array:
    """Each point at the weighted mean of the places of its neighbours' seeds."""
    # Its own seed counts a little, for the sake of a point that has no neighbours.
    planes, own_weight = coarse_points.take(parents, axis=1), np.float32(1e-3)
    sums = np.stack([affinities @ plane for plane in planes]) + own_weight * planes
    return sums / (affinities.sum(axis=1)[:, None] + own_weight)
