"""Random projection trees, whose leaves give NN-descent its first neighbours.

Each node halves its rows along the line between two of them, so the tree is balanced and is held
as no more than an order of the rows.
"""

import numpy as np

from lowdim.neighbors.codes import Codes, dot, prefetch_row
from lowdim.runtime.jit import kernel
from lowdim.runtime.types import Array

LARGEST_LEAF = 128


def leaves_of_a_tree(codes: Codes, rng: np.random.Generator) -> Array:
    """(leaves, size) row numbers, with -1 in spare places. Close leaves have close numbers."""
    rows, leaves = len(codes.scales), 1
    order, sides = np.arange(rows, dtype=np.int32), np.empty(rows, np.float32)
    while True:
        edges = np.arange(leaves + 1) * rows // leaves
        sizes = np.diff(edges)
        is_filled = np.arange(sizes.max()) < sizes[:, None]
        nodes = np.full(is_filled.shape, -1, np.int32)
        nodes[is_filled] = order
        if sizes.max() <= LARGEST_LEAF:
            return nodes
        first = rng.integers(sizes)
        second = (first + rng.integers(1, sizes)) % sizes
        _project(codes, order, edges, order[edges[:-1] + first], order[edges[:-1] + second], sides)
        by_node = np.full(nodes.shape, np.inf, np.float32)
        by_node[is_filled] = sides
        # Nodes differ in size by one at most, so these places hold every node's median and end.
        places = {(sizes.min() - 1) // 2, sizes.max() // 2, nodes.shape[1] - 1}
        ranked = np.argpartition(by_node, sorted(places), axis=1)
        order, leaves = np.take_along_axis(nodes, ranked, axis=1)[is_filled], 2 * leaves


@kernel
def _project(
    codes: Codes, order: Array, edges: Array, firsts: Array, seconds: Array, sides: Array
) -> None:
    """Write how far each row lies along the line between its node's two rows."""
    values, scales, _ = codes
    direction = np.empty(values.shape[1], np.int16)
    for node in range(len(firsts)):
        first, second = firsts[node], seconds[node]
        share = scales[first] / (scales[first] + scales[second])
        for column in range(len(direction)):
            direction[column] = share * values[first, column] - (1 - share) * values[second, column]
        for at in range(edges[node], edges[node + 1]):
            prefetch_row(values, order[min(at + 4, len(order) - 1)])
            sides[at] = dot(direction, values, order[at]) * scales[order[at]]
