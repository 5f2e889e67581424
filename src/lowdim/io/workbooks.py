"""Excel and OpenDocument workbooks. A sheet is read as if it had been saved as CSV."""

import csv
import io
import re
import zipfile
from dataclasses import replace
from functools import reduce
from typing import Any

import python_calamine as calamine

from lowdim.io.dataset import Cells, Options
from lowdim.io.delimited import read_delimited
from lowdim.io.layout import Dialect
from lowdim.io.limits import check_size
from lowdim.io.source import Source
from lowdim.runtime.errors import InputError, listed
from lowdim.runtime.memory import check_fits

BYTES_PER_CELL = 100


def read_workbook(source: Source, options: Options) -> Cells:
    if source.start.startswith(b"PK"):
        _check_extent(source)
    try:
        with source.open() as file:
            book = calamine.load_workbook(file)
        sheets = _sheets(book, source.name, options.sheet)
        largest = max((sheet.height * sheet.width for sheet in sheets), default=0)
        if not largest:
            raise InputError(f"{source.name} is empty.")
        # The first, unless it is a mere cover or a list of contents.
        sheet = next(sheet for sheet in sheets if 4 * sheet.height * sheet.width >= largest)
        rows = sheet.to_python(skip_empty_area=False)
    except calamine.PasswordError:
        raise InputError(f"{source.name} is protected by a password. Save it without.") from None
    except calamine.CalamineError:
        raise InputError(f"{source.name} is cut off or damaged, or is not a workbook.") from None

    # A value that is merged over several rows is that of each.
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1] if column < len(rows[0]) else ():
            row[column] = rows[top][column]
    text = io.StringIO()
    csv.writer(text).writerows(map(_as_written, row) for row in rows)
    saved = Source(source.name, None, text.getvalue().encode())
    cells = read_delimited(saved, replace(options, encoding="utf-8"), Dialect(","))
    if others := [other.name for other in sheets if other is not sheet and other.height]:
        cells.notes.insert(
            0, f"Read the sheet {sheet.name!r}. --sheet picks another: {listed(others)}."
        )
    return cells


def _sheets(book: Any, source: str, wanted: str | None) -> list[Any]:
    entries = [
        each for each in book.sheets_metadata if each.typ == calamine.SheetTypeEnum.WorkSheet
    ]
    names = [entry.name for entry in entries]
    if wanted is None:
        chosen = [
            each.name for each in entries if each.visible == calamine.SheetVisibleEnum.Visible
        ]
    else:
        chosen = [name for name in names if name.strip().lower() == wanted.strip().lower()]
        chosen = chosen or [name for at, name in enumerate(names, 1) if str(at) == wanted]
        if not chosen:
            raise InputError(f"{source} has no sheet {wanted!r}. Its sheets are {listed(names)}.")
    return [_sheet(book, name) for name in chosen]


def _sheet(book: Any, name: str) -> Any:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except calamine.MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _as_written(value: Any) -> Any:
    if isinstance(value, float):
        return f"{value:.15g}"  # all the digits that a spreadsheet shows
    return str(value).upper() if isinstance(value, bool) else value


def _check_extent(source: Source) -> None:
    """The library makes room for every cell up to the farthest one, and dies if there is none."""
    with source.open() as file, zipfile.ZipFile(file) as archive:
        check_size(sum(entry.file_size for entry in archive.infolist()), source.name)
        for name in filter(re.compile(r"xl/worksheets/[^/]*\.xml").fullmatch, archive.namelist()):
            with archive.open(name) as sheet:
                corner = re.findall(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4096))
            if corner and _cells_up_to(corner) > 2**24:  # it may count cells that are only coloured
                filled = re.findall(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>', archive.read(name))
                size = BYTES_PER_CELL * _cells_up_to(filled)
                check_fits(size, source.name, "Delete any stray cells far from the table.")


def _cells_up_to(places: list[tuple[bytes, bytes]]) -> int:
    last = max((letters for letters, _ in places), key=lambda x: (len(x), x), default=b"")
    columns = reduce(lambda number, letter: 26 * number + letter - 64, last, 0)
    return columns * max((int(row) for _, row in places), default=0)
