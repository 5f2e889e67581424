"""The user's own table, cell for cell, with columns of results after it."""

import io
import re
from collections.abc import Collection
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from lowdim.io.dataset import Dataset
from lowdim.io.originals import Original, as_texts, python_values
from lowdim.io.output import write_csv
from lowdim.io.spreadsheets import EXACT_DIGITS, SheetColumn, decimals_format
from lowdim.tables.columns import is_numeric
from lowdim.tables.roles import IGNORED, NUMBER

Results = dict[str, list[Any]]

_PLAIN = {mark: re.compile(rf"-?(0|[1-9][0-9]*)(\{mark}[0-9]+)?") for mark in ".,"}


def as_csv(dataset: Dataset, results: Results) -> tuple[bytes, bytes]:
    """The header and the rows. A file of semicolons stays one, and keeps its decimal commas."""
    original, cells = dataset.original or Original(), _cells(dataset)
    separator = ";" if original.separator == ";" else ","
    has_commas = separator == ";" and "." not in _decimal_marks(dataset)
    columns = [
        as_texts(original.values.get(name, cells[name]), original.formats.get(name))
        for name in cells.column_names
    ]
    for column in map(pa.array, results.values()):
        if has_commas and is_numeric(column):
            column = pc.replace_substring(column.cast(pa.string()), ".", ",")
        columns.append(column)
    table = pa.table(columns, _titles(cells, original, results))
    write_csv(table[:0], header := io.BytesIO(), True, separator)
    write_csv(table, rows := io.BytesIO(), False, separator)
    return header.getvalue(), rows.getvalue()


def as_sheet(dataset: Dataset, results: Results, measured: Collection[str]) -> list[SheetColumn]:
    """The columns of a workbook. `measured` are those that the model reads as numbers."""
    original, cells = dataset.original or Original(), _cells(dataset)
    titles, columns = iter(_titles(cells, original, results)), []
    for name in cells.column_names:
        values = python_values(original.values.get(name, cells[name]))
        formats = original.formats.get(name)
        if name not in original.values and _are_numbers(dataset, name, values, name in measured):
            formats = [decimals_format(x) if _ends_in_zero(x) else None for x in values]
            values = [_as_number(cell, dataset.marks.get(name, ".")) for cell in values]
        columns.append(SheetColumn(next(titles), values, formats, name in original.hidden))
    return columns + list(map(SheetColumn, titles, results.values()))


def _cells(dataset: Dataset) -> pa.Table:
    return pa.table({"id": dataset.ids}) if dataset.cells is None else dataset.cells


def _titles(cells: pa.Table, original: Original, results: Results) -> list[str]:
    titles = [original.titles.get(name, name) for name in cells.column_names]
    for at, title in enumerate(titles):
        if title in results:  # the input is an earlier output: keep both
            others = (f"{title}_{number}" for number in range(1, len(titles) + 2))
            titles[at] = next(other for other in others if other not in titles)
    return [*titles, *results]


def _decimal_marks(dataset: Dataset) -> set[str]:
    """The decimal marks that the cells show, and not just those that a model remembers."""
    cells = _cells(dataset)
    return {
        mark
        for name, mark in dataset.marks.items()
        if name in cells.column_names
        and any(mark in str(x) for x in cells[name][:1000].to_pylist())
    }


def _are_numbers(dataset: Dataset, name: str, cells: list[Any], is_measured: bool) -> bool:
    """Whether a column of delimited text is better written as numbers.

    That is so if the model measures by it, or if a spreadsheet would spell every cell as it stands.
    """
    if dataset.table is None or not is_numeric(dataset.table[name]):
        return False
    if is_measured:
        return True
    mark = dataset.marks.get(name, ".")
    return dataset.roles[name] in (NUMBER, IGNORED) and all(
        isinstance(_as_number(cell, mark), float) and not _ends_in_zero(cell)
        for cell in cells
        if cell
    )


def _ends_in_zero(cell: Any) -> bool:
    return isinstance(cell, str) and cell.endswith("0") and ("." in cell or "," in cell)


def _as_number(cell: Any, mark: str) -> Any:
    """The cell itself if a number would lose a unit, a sign or a digit of it."""
    if (
        not isinstance(cell, str)
        or cell == "-0"
        or mark not in _PLAIN
        or not _PLAIN[mark].fullmatch(cell)
    ):
        return cell
    number = float(written := cell.replace(",", "."))
    digits = len(written.replace(".", "").lstrip("-0"))
    is_a_double = "." in written and repr(number) == written
    return number if digits <= EXACT_DIGITS or is_a_double else cell
