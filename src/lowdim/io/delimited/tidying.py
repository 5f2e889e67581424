"""What stands among a table's cells and is no part of its data."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lowdim.io.delimited.header import Row, is_units_row
from lowdim.runtime.errors import counted
from lowdim.runtime.types import Array
from lowdim.tables.columns import CATEGORIES, Column, is_numeric, written
from lowdim.tables.frames import distinct_names
from lowdim.tables.numbers import looks_like_number

_TOTAL = re.compile(
    r"(?i)((grand )?totals?|average|mean|sum(me|a)?|gesamt(summe)?|totaal|totale|\u5408\u8ba1):?"
)


class Tidied(NamedTuple):
    cells: pa.Table
    notes: list[str]
    rows: Array  # which are left, by their places before
    columns: list[int]  # likewise


def tidied(cells: pa.Table, header: Row | None, is_start: bool, is_end: bool) -> Tidied:
    """The cells less units, totals, repeated headers, empty rows and nameless empty columns.

    The notes quote no cell, since they reach the page and the cell's column may be ignored.
    """
    notes, rows = [], np.arange(len(cells), dtype=np.uint32)
    if header is not None:
        top = _rows_of(cells[:20]) if is_start else []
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
    while is_end and (word := _total_at_end(cells)) is not None:
        notes.append(f"Skipped the row {word!r} at the end, which sums up the others.")
        cells, rows = cells[:-1], rows[:-1]
    names = _names(cells, header)
    table = pa.table([cells[at] for at in names], distinct_names(names.values()))
    return Tidied(table, notes, rows, list(names))


def _total_at_end(cells: pa.Table) -> str | None:
    """The word by which the last row says that it is none of the data, if no other row does."""
    last = _rows_of(cells[-1:])[0] if len(cells) > 2 else []
    words = [(at, cell) for at, cell in enumerate(last) if cell and not looks_like_number(cell)]
    if len(words) != 1 or not _TOTAL.fullmatch(words[0][1]):
        return None
    at, word = words[0]
    has_figures = any(map(looks_like_number, last))
    return word if has_figures and _equal(cells[at], word).sum() == 1 else None


def blank_rows(cells: pa.Table) -> Array:
    return _rows_like(cells, [""] * cells.num_columns)


def _rows_of(cells: pa.Table) -> list[Row]:
    columns = (map(str.strip, written(column).to_pylist()) for column in cells.columns)
    return list(map(list, zip(*columns, strict=True)))


def _rows_like(cells: pa.Table, row: Row) -> Array:
    """The rows that begin with these cells. Text columns are slowest, so they come last."""
    pairs = sorted(
        zip(cells.columns, row, strict=False), key=lambda pair: pair[0].type == pa.string()
    )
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
    for position, column in enumerate(cells.columns):
        name = " ".join(header[position].split()) if header else ""
        if name or not all(_equal(some, "").sum() == len(some) for some in (column[:10], column)):
            names[position] = name or (f"unnamed {position + 1}" if header else str(position + 1))
    return names
