"""The passes over a whole table that its schema is decided by."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lowdim.io.cells import Cells, joined_cells
from lowdim.runtime.threads import parallel_map
from lowdim.runtime.types import Array
from lowdim.tables.columns import Column, is_numeric, share_matching, trimmed, written
from lowdim.tables.sampling import in_canonical_order, reservoir_sample
from lowdim.tables.spelling import value_counts

CellPass = Callable[[], Iterable[Cells]]

RARE = 30  # fewer cells than this of some kind may be in one sample and not in another
MOST_ADDED, MOST_ADDED_FOR_A_COLUMN = 2000, 100
_MARK = r"\d[.,]\d"
_EITHER_MARK = r"^\D*[1-9]\d{0,2}[.,]\d{3}\D*$"  # as in 1,234 and 1.234


def sample_cells(blocks: CellPass) -> tuple[Cells, int]:
    """Returns a sample of the rows in canonical order, and the number of all rows.

    A few cells can decide a column: its only values, a rare class, or the numbers that show its
    decimal mark. Chance must not, so a second pass adds the rows that have such cells.
    """
    parts, rows = reservoir_sample(map(Cells.without_values, blocks()), Cells.sampled)
    sample = joined_cells(parts)
    names = sample.table.column_names if rows > len(sample) else []
    tests = {name: test for name in names if (test := _test_for_rare_cells(sample.table[name]))}
    if tests:
        room = dict.fromkeys(tests, min(MOST_ADDED_FOR_A_COLUMN, 1 + MOST_ADDED // len(tests)))
        is_rare = np.any([test(sample.table[name]) for name, test in tests.items()], axis=0)
        parts = [sample.sampled(np.flatnonzero(~is_rare))]
        for block in blocks():
            found = np.empty(0, int)
            for name in filter(room.get, tests.keys() & block.table.column_names):
                own = np.flatnonzero(tests[name](block.table[name]))[: room[name]]
                found, room[name] = np.union1d(found, own), room[name] - len(own)
            parts.append(block.sampled(found))
        sample = replace(sample, table=joined_cells(parts).table)
    return replace(sample, table=in_canonical_order(sample.table)), rows


def _test_for_rare_cells(sample: Column) -> Callable[[Column], Array] | None:
    """A function that marks the cells which could decide this column, if the sample has few."""
    if len(sample) - sample.null_count < RARE:
        return lambda column: np.asarray(column.is_valid())
    if pa.types.is_nested(sample.type):
        return None
    # Most columns show their variety at once, which spares spelling out all of their numbers.
    if is_numeric(sample) and pc.count_distinct(sample).as_py() > RARE + 1:
        return None
    counts = value_counts(cells := written(sample))
    usual = ["", max(counts, key=lambda cell: (bool(cell), counts[cell]))]
    if np.sum(_are_other(cells, usual)) < RARE:
        return lambda column: _are_other(written(column), usual)
    is_doubtful = not is_numeric(sample) and share_matching(cells, _EITHER_MARK) > 0
    return _show_their_mark if is_doubtful and np.sum(_show_their_mark(cells)) < RARE else None


def _are_other(cells: Column, usual: list[str]) -> Array:
    return ~np.asarray(pc.is_in(cells, pa.array(usual)))


def _show_their_mark(column: Column) -> Array:
    """Which cells are numbers that can be read with only one decimal mark, such as 0.624."""
    cells = written(column)
    has_mark, is_either = (pc.match_substring_regex(cells, x) for x in (_MARK, _EITHER_MARK))
    return np.asarray(pc.and_not(has_mark, is_either))


def count_values(blocks: CellPass, names: Iterable[str]) -> dict[str, Counter[str]]:
    counts = {name: Counter[str]() for name in names}
    for block in blocks() if counts else ():
        present = list(counts.keys() & block.table.column_names)
        found = parallel_map(value_counts, block.table.select(present).columns)
        for name, more in zip(present, found, strict=True):
            counts[name].update(more)
    return counts


def first_distinct(blocks: CellPass, names: Iterable[str]) -> str | None:
    """The first of these columns that tells all rows apart. It holds only a hash of each cell."""

    def hashes(block: Cells, name: str) -> Any:
        cells = (
            trimmed(block.table[name]) if name in block.table.column_names else [""] * len(block)
        )
        return np.fromiter(map(hash, cells), np.int64)

    def is_distinct(name: str) -> bool:
        ordered = np.sort(np.concatenate([hashes(block, name) for block in blocks()]))
        return bool((ordered[1:] != ordered[:-1]).all())

    return next(filter(is_distinct, names), None)
