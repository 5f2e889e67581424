"""What stands among a table's cells and is no part of its data."""

from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lowdim.io.delimited.header import Row, is_units_row
from lowdim.runtime.errors import counted
from lowdim.runtime.types import Array
from lowdim.tables.columns import CATEGORIES, Column, is_numeric, written
from lowdim.tables.frames import distinct_names

SORTED_COLUMNS = 100


class Tidied(NamedTuple):
    cells: pa.Table
    notes: list[str]
    rows: Array  # which are left, by their places before
    columns: list[int]  # likewise


def tidied(cells: pa.Table, header: Row | None, is_start: bool) -> Tidied:
    """The cells less units, repeated headers, empty rows and nameless empty columns.

    The notes quote no cell, since they reach the page and the cell's column may be ignored.
    """
    notes, rows = [], np.arange(len(cells), dtype=np.uint32)
    if header is not None:
        # A column that Arrow has converted has no unit at its top.
        top = (
            rows_of(cells[:20])
            if is_start and not any(map(is_numeric, cells.itercolumns()))
            else []
        )
        if len(top) > 1 and top[1][0].startswith('{"ImportId"'):
            notes.append("Skipped the two rows that Qualtrics writes below the header.")
            cells, rows = cells[2:], rows[2:]
        elif is_units_row(top):
            notes.append("Skipped a row of units below the header.")
            cells, rows = cells[1:], rows[1:]
        if len(header) > 1 and len(repeats := _rows_like(cells, header[:8])):
            notes.append(f"Skipped {counted(len(repeats), 'repeat')} of the header.")
            cells, rows = _without(cells, repeats), np.delete(rows, repeats)
    if len(blanks := blank_rows(cells)):
        notes.append(f"Skipped {counted(len(blanks), 'row')} with every cell empty.")
        cells, rows = _without(cells, blanks), np.delete(rows, blanks)
    names = _names(cells, header)
    table = cells.select(list(names)).rename_columns(distinct_names(names.values()))
    return Tidied(table, notes, rows, list(names))


def blank_rows(cells: pa.Table) -> Array:
    return _rows_like(cells, [""] * cells.num_columns)


def rows_of(cells: pa.Table) -> list[Row]:
    columns = (map(str.strip, written(column).to_pylist()) for column in cells.columns)
    return list(map(list, zip(*columns, strict=True)))


def _rows_like(cells: pa.Table, row: Row) -> Array:
    """The rows that begin with these cells. Text columns are slowest, so they come last."""
    top = [(cells[at], cell) for at, cell in enumerate(row[:SORTED_COLUMNS])]
    rest = ((cells[at], row[at]) for at in range(SORTED_COLUMNS, len(row)))
    pairs = chain(sorted(top, key=lambda pair: pair[0].type == pa.string()), rest)
    found = None
    for column, cell in pairs:
        same = np.flatnonzero(_equal(column if found is None else column.take(found), cell))
        found = same if found is None else found[same]
        if not len(found):
            break
    return found if found is not None else np.empty(0, int)


def _equal(column: Column, cell: str) -> Array:
    if is_numeric(column):
        return column.is_null().to_numpy() & (not cell)
    if column.type == CATEGORIES:
        values = pa.chunked_array([chunk.dictionary for chunk in column.chunks], pa.string())
        if not _equal(values, cell).any():
            return np.zeros(0, bool)
    trimmed = pc.ascii_trim_whitespace(written(column))
    return pc.equal(trimmed, cell).to_numpy()


def _without(cells: pa.Table, rows: Array) -> pa.Table:
    kept = np.ones(len(cells), bool)
    kept[rows] = False
    return cells.filter(kept)


def _names(cells: pa.Table, header: Row | None) -> dict[int, str]:
    """The name of each column that has a name or a value, by its position."""
    names = {}
    for position, column in enumerate(cells.itercolumns()):
        name = " ".join(header[position].split()) if header else ""
        if name or not all(_equal(some, "").sum() == len(some) for some in (column[:10], column)):
            names[position] = name or (f"unnamed {position + 1}" if header else str(position + 1))
    return names
