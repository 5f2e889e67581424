"""The labels in a table's label columns."""

import re
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from lowdim.features.roles import is_numeric
from lowdim.features.table import written
from lowdim.io.dataset import Options
from lowdim.io.numbers import GAPS, looks_like_number
from lowdim.runtime.errors import InputError

TICKS = {"1": True, "true": True, "yes": True, "x": True, "0": False, "false": False, "no": False}


def labels_of(columns: pa.Table, cells: pa.Table, name: str, options: Options) -> list[Any]:
    """One label for each row or, from several columns or with a separator, a list."""
    names, separator = columns.column_names, options.label_separator
    if separator:  # as written: "1,2" is two labels, not a number
        rows = zip(*(written(cells[column]).to_pylist() for column in names), strict=True)
        lists = ([part.strip() for cell in row for part in cell.split(separator)] for row in rows)
        return [
            [x for x in dict.fromkeys(some) if x and x not in options.missing] or None
            for some in lists
        ]

    values = [_as_labels(columns[column], cells[column], options.missing) for column in names]
    if len(names) == 1:
        if separator is None:
            _check_unsplit(values[0], name)
        return values[0]
    by_row = list(zip(*values, strict=True))
    if {cell.lower() for row in by_row for cell in row if cell} <= TICKS.keys():
        return [
            [
                column
                for column, cell in zip(names, row, strict=True)
                if cell and TICKS[cell.lower()]
            ]
            if any(row)
            else None
            for row in by_row
        ]
    return [list(dict.fromkeys(filter(None, row))) or None for row in by_row]


def _as_labels(
    parsed: pa.ChunkedArray, cells: pa.ChunkedArray, missing: Sequence[str]
) -> list[Any]:
    if not is_numeric(parsed):
        return parsed.to_pylist()
    # Sections 1.1 and 1.10 are two labels, but pandas writes the class 3 as 3.0 beside a gap.
    typed = [cell.strip() for cell in written(cells).to_pylist()]
    typed = (
        [re.sub(r"\.0+$", "", cell) for cell in typed]
        if pa.types.is_integer(parsed.type)
        else typed
    )
    gaps = parsed.is_null().to_pylist()
    return [
        None if cell in missing or (gap and not _is_word(cell)) else cell
        for cell, gap in zip(typed, gaps, strict=True)
    ]


def _is_word(cell: str) -> bool:
    """Such as the class "other" among numbered ones."""
    return cell.lower() not in GAPS and not looks_like_number(cell)


def _check_unsplit(labels: list[Any], name: str) -> None:
    """Refuse "wheat;corn" beside "wheat" and "corn": it may be one label or two."""
    distinct = set(labels) - {None}
    for separator in ";|,":
        for label in sorted(label for label in distinct if separator in label):
            if all(part.strip() in distinct for part in label.split(separator)):
                raise InputError(
                    f"{name} has the label {label!r}, which may be several. Say so with "
                    f"--label-separator '{separator}', or keep it whole with --label-separator ''."
                )
