"""A uniform sample of rows that come in blocks, which does not depend on where the blocks end."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lowdim.runtime.checks import generator
from lowdim.runtime.types import Array
from lowdim.tables.columns import is_numeric, is_vector, written

SAMPLED_ROWS = 10_000  # what a column holds is judged by this many of its cells


def reservoir_sample(
    blocks: Iterable[Any],
    take: Callable[[Any, Array], Any],
    size: Callable[[Any], int] = lambda block: SAMPLED_ROWS,
    seed: Any = 0,
) -> tuple[list[Any], int]:
    """Returns the sampled rows of each block, and the number of all rows.

    Each row draws a key, and the lowest keys win. There are as many winners as the least `size` of
    any block.
    """
    rng, most, bound, rows = generator(seed), 2**62, 1.0, 0
    lowest, kept = np.empty(0, np.float32), []

    def winners(part: Any, keys: Array) -> tuple[Any, Array]:
        places = np.flatnonzero(keys < bound)
        return part if len(places) == len(keys) else take(part, places), keys[places]

    for block in blocks:
        keys = rng.random(len(block), np.float32)
        most, rows = min(most, size(block)), rows + len(block)
        # Hardly any key above this could win, and leaving them out spares sorting them all.
        bound = min(bound, (2 * most + 100) / max(1, rows))
        if len(lowest := np.append(lowest, keys[keys < bound])) > most:
            *_, bound = lowest = np.partition(lowest, most)[: most + 1]
            lowest = lowest[:most]
        kept.append(winners(block, keys))
        if sum(len(keys) for _, keys in kept) > 2 * most:
            kept = [winners(*each) for each in kept]
    return [winners(*each)[0] for each in kept], rows


def rows_at(table: pa.Table, rows: Array) -> pa.Table:
    """The rows with these rising numbers. Arrow's own `take` would first copy the whole table."""
    batches = table.to_batches()
    starts = np.cumsum([0, *map(len, batches)])
    parts = np.split(rows, np.searchsorted(rows, starts[1:-1]))
    taken = (x.take(own - start) for x, own, start in zip(batches, parts, starts, strict=False))
    return pa.Table.from_batches(taken, table.schema).combine_chunks()


def in_canonical_order(table: pa.Table) -> pa.Table:
    """The rows in a random order that depends only on what they hold.

    So any rule gives the same answer for a sorted file as for a shuffled one, and the first rows
    are a fair sample of the rest.
    """
    keys = [x if is_numeric(x) else written(x) for x in table.columns[:100] if not is_vector(x)]
    names = list(map(str, range(len(keys))))
    order = np.random.default_rng(0).permutation(len(table))
    if keys:
        ranked = pc.sort_indices(pa.table(keys, names), [(name, "ascending") for name in names])
        order = ranked.to_numpy()[order]
    return table.take(order) if table.num_columns else table


def sampled(table: pa.Table) -> pa.Table:
    return in_canonical_order(reservoir_sample([table], rows_at)[0][0])
