"""The labels in a table's label columns."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import partial, reduce
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lowdim.runtime.errors import InputError, listed
from lowdim.tables.columns import (
    Column,
    coded,
    is_list,
    is_numeric,
    is_vector,
    share_matching,
    written,
)
from lowdim.tables.numbers import MISSING_VALUES, looks_like_number
from lowdim.tables.roles import LABEL, is_label_name

HELD_OUT = "test(ing)?|unlabell?ed|unsup(ervised)?|predict|hold_?out"
_MINUS_ONE = r"^\s*-1(\.0+)?\s*$"
_SPLIT_NAME = re.compile(r"(?i)(data_?)?(split|(sub)?set|partition)")
TICKS = {"1": True, "true": True, "yes": True, "x": True, "0": False, "false": False, "no": False}


def labels_of(block: Any, sample: Any) -> Any:
    """A function that gives each row's label or, where rows have several, their lists."""
    names, options, cells = block.columns(LABEL), block.options, block.cells
    columns, separator = block.table.select(names), options.label_separator
    if separator:  # as written: "1,2" is two labels, not a number
        rows = zip(*(_split(cells[column], separator) for column in names), strict=True)
        return [_distinct(chain(*row), options.missing) or None for row in rows]
    if any(is_list(column) or is_vector(column) for column in columns.columns):
        rows = zip(
            *(_split(columns[x] if is_list(columns[x]) else cells[x], None) for x in names),
            strict=True,
        )
        given = reduce(pc.or_, (column.is_valid() for column in columns.columns)).to_pylist()
        lists = (_distinct(chain(*row), options.missing) for row in rows)
        return [some if is_given else None for some, is_given in zip(lists, given, strict=True)]

    def by_column(rows: Any) -> list[partial[list[Any]]]:
        whole = (pa.types.is_integer(column.type) for column in sample.table.select(names).columns)
        return [
            partial(_as_labels, rows.table[name], rows.cells[name], are_whole, options.missing)
            for name, are_whole in zip(names, whole, strict=True)
        ]

    if len(names) == 1:
        return by_column(block)[0]
    by_row = zip(*(labels() for labels in by_column(block)), strict=True)
    if {x.lower() for labels in by_column(sample) for x in labels() if x} <= TICKS.keys():
        return [_ticked(names, row) if any(row) else None for row in by_row]
    return [list(dict.fromkeys(filter(None, row))) or None for row in by_row]


def _ticked(names: list[str], row: tuple[Any, ...]) -> list[str]:
    if odd := [cell for cell in row if cell and cell.lower() not in TICKS]:
        raise InputError(f"The label columns hold ticks such as 0 and 1, but also {listed(odd)}.")
    return [name for name, cell in zip(names, row, strict=True) if cell and TICKS[cell.lower()]]


def _split(cells: Column, separator: str | None) -> list[list[str]]:
    if is_list(cells) or is_vector(cells):
        return [some or [] for some in cells.cast(pa.list_(pa.string())).to_pylist()]
    texts = written(cells).to_pylist()
    if separator is None:  # such as "[1, 2]", which was taken for a vector
        return [re.findall(r"[^][,\s]+", text) if text[:1] == "[" else [text] for text in texts]
    return [text.split(separator) for text in texts]


def _distinct(labels: Iterable[str | None], missing: Sequence[str]) -> list[str]:
    stripped = dict.fromkeys(label.strip() for label in labels if label)
    return [label for label in stripped if label and label not in missing]


def _as_labels(parsed: Column, cells: Column, are_whole: bool, missing: Sequence[str]) -> list[Any]:
    def as_written(cell: str) -> str | None:
        # Sections 1.1 and 1.10 are two labels, but pandas writes the class 3 as 3.0 beside a gap.
        cell = re.sub(r"\.0+$", "", cell.strip()) if are_whole else cell.strip()
        if are_whole and re.fullmatch(r"-?\d\.\d+[eE][-+]?\d\d?", cell):  # as NumPy writes it
            cell = str(round(float(cell)))
        return None if cell in missing or cell.lower() in MISSING_VALUES else cell

    values, codes = coded(cells if is_numeric(parsed) else parsed)
    if is_numeric(parsed) and parsed.null_count:  # a word among numbers is still a label
        is_gap = (
            np.array([*map(looks_like_number, values), True])[codes] & parsed.is_null().to_numpy()
        )
        codes = np.where(is_gap, -1, codes)
    labels = map(as_written, values) if is_numeric(parsed) else values
    return np.array([*labels, None], object)[codes].tolist()


def label_columns(names: Iterable[str], given: Collection[str]) -> list[str]:
    return [name for name in names if name in given or is_label_name(name)]


def is_all_unlabelled(column: Column) -> bool:
    return not pa.types.is_nested(column.type) and share_matching(written(column), _MINUS_ONE) == 1


def marks_unlabelled(sample: pa.Table, name: str) -> bool:
    """Whether every row has the label -1, or those of the held-out split have and no others."""
    if pa.types.is_nested(sample[name].type):
        return False
    rows = np.asarray(pc.match_substring_regex(written(sample[name]), _MINUS_ONE))
    splits = (written(sample[x]) for x in sample.column_names if _SPLIT_NAME.fullmatch(x))
    held_out = (np.asarray(pc.match_substring_regex(x, f"(?i)^({HELD_OUT})")) for x in splits)
    return bool(rows.any() and (rows.all() or any((rows == x).all() for x in held_out)))


def check_unsplit(labels: list[str], name: str) -> None:
    """Refuse "wheat;corn" beside "wheat" and "corn": it may be one label or two."""
    distinct = set(labels)
    for separator in ";|,":
        for label in (label for label in labels if separator in label):
            if all(part.strip() in distinct for part in label.split(separator)):
                raise InputError(
                    f"{name} has the label {label!r}, which may be several. Say so with "
                    f"--label-separator '{separator}', or keep it whole with --label-separator ''."
                )
