"""A table as an Excel workbook, in which text stays text."""

from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import pyarrow as pa
import xlsxwriter

from lowdim.runtime.errors import InputError
from lowdim.tables.columns import is_numeric

# Some rows of a table, and some of their columns parsed. Where those have a gap, the cell stays.
Block = tuple[pa.Table, dict[str, Any]]


def write_workbook(blocks: Iterable[Block], file: BinaryIO) -> None:
    with xlsxwriter.Workbook(file, {"constant_memory": True, "nan_inf_to_errors": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for row, cells in enumerate(_rows(blocks)):
            for column, cell in enumerate(cells):
                if cell not in (None, "") and _write(sheet, row, column, cell):
                    raise InputError(
                        f"Row {row:,} does not fit in a workbook, which holds 1,048,575 rows, "
                        "16,384 columns and 32,767 characters a cell. Write a .csv file."
                    )


def _write(sheet: Any, row: int, column: int, cell: Any) -> int:
    # Excel would round a longer whole number, such as an id.
    if isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < 10**15):
        return sheet.write_number(row, column, cell)
    return sheet.write_string(row, column, str(cell))


def _rows(blocks: Iterable[Block]) -> Iterator[Iterable[Any]]:
    for number, (table, parsed) in enumerate(blocks):
        yield from [table.column_names] * (not number)
        columns = table.to_pydict()
        for name in (name for name in parsed.keys() & columns if is_numeric(parsed[name])):
            pairs = zip(columns[name], parsed[name].to_pylist(), strict=True)
            columns[name] = [cell if value is None else value for cell, value in pairs]
        yield from zip(*columns.values(), strict=True)
