"""Excel and OpenDocument workbooks. A sheet is read as if it had been saved as CSV."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from typing import Any

import python_calamine as calamine

from lowdim.io.cells import Cells
from lowdim.io.delimited.layout import Dialect
from lowdim.io.delimited.reader import read_delimited
from lowdim.io.formats.sheet_details import SheetDetails, column_number, details_of
from lowdim.io.limits import check_size
from lowdim.io.options import Options
from lowdim.io.originals import as_text, is_zero_padded
from lowdim.io.source import Source
from lowdim.runtime.errors import InputError, counted, listed
from lowdim.runtime.memory import check_fits

BYTES_PER_CELL = 100
_WITH_COMMA = re.compile(r"^\W{0,3}[\d.]{1,20},\d{1,20}\D{0,8}$")


def read_workbook(source: Source, options: Options) -> Iterator[Cells]:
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
        rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    except calamine.PasswordError:
        raise InputError(f"{source.name} is protected by a password. Save it without.") from None
    except calamine.CalamineError:
        raise InputError(f"{source.name} is cut off or damaged, or is not a workbook.") from None

    details = _details(source, sheet, options)
    # A value that is merged over several rows is that of each.
    for (top, column), (bottom, _) in details.merged:
        for row in rows[top + 1 : bottom + 1] if column < len(rows[0]) else ():
            row[column] = rows[top][column]
    for at, column in details.uncalculated:
        if at < len(rows) and column < len(rows[0]):
            rows[at][column] = ""
    cells = _cells_of(rows, details, source.name, options)
    if details.uncalculated:
        cells.notes.append(
            f"Taken as gaps: {counted(len(details.uncalculated), 'formula')} with no stored value. "
            "To have them calculated, open the workbook in a spreadsheet program and save it."
        )
    if details.hidden_rows:
        cells.notes.append(f"Read too, though hidden: {counted(details.hidden_rows, 'row')}.")
    if others := [other.name for other in sheets if other is not sheet and other.height]:
        hint = f"Read the sheet {sheet.name!r}. --sheet picks another: {listed(others)}."
        cells.notes.insert(0, hint)
    yield cells


def _details(source: Source, sheet: Any, options: Options) -> SheetDetails:
    try:
        details = details_of(source, sheet.name, options.verbatim)
    except MemoryError:
        raise
    except Exception:  # the parsers meet damage with errors of every kind
        raise InputError(
            f"{source.name} is damaged, so its hidden columns cannot be told from the rest. Open "
            "it, and save it again as .xlsx."
        ) from None
    with suppress(calamine.MergedCellsNotSupported, calamine.MergedCellsNotLoaded):
        details.merged += sheet.merged_cell_ranges or ()
    return details


def _cells_of(rows: list[list[Any]], details: SheetDetails, name: str, options: Options) -> Cells:
    texts = [list(map(_as_written, row)) for row in rows]
    typed = _protect_typed_numbers(rows, texts, options.remembered.get("marks", {}))
    for (row, column), code in details.formats.items():
        if is_zero_padded(code) and row < len(rows) and column < len(rows[0]):
            texts[row][column] = as_text(rows[row][column], code)
    csv.writer(text := io.StringIO()).writerows(texts)
    saved = Source(name, None, text.getvalue().encode())
    (cells,) = read_delimited(saved, replace(options, encoding="utf-8"), Dialect(","))

    assert cells.rows is not None
    columns = dict(zip(cells.table.column_names, cells.places or (), strict=True))
    hidden = [name for name, at in columns.items() if at in details.hidden_columns]
    original = replace(cells.original, hidden=hidden)
    if options.verbatim:
        kept = (cells.rows + _row_at_line(texts, cells.body_line)).tolist()
        values = {name: [rows[row][at] for row in kept] for name, at in columns.items()}
        formats = {x: [details.formats.get((row, at)) for row in kept] for x, at in columns.items()}
        original = replace(original, values=values, formats=formats)
    marks = {name: "." for name, at in columns.items() if at in typed}
    return replace(cells, original=original, marks=cells.marks | marks)


def _protect_typed_numbers(
    rows: list[list[Any]], texts: list[list[Any]], marks: dict[str, str]
) -> list[int]:
    """Keep 1.125 from being read as a thousand, where a column has decimal commas.

    There it gets a fourth decimal. Returns the other columns that have such a number.
    """
    others = []
    for at, column in enumerate(zip(*rows, strict=True)):
        floats = (row for row, x in enumerate(column) if type(x) is float and 1 < abs(x) < 1000)
        if not (doubtful := [row for row in floats if texts[row][at][-4:-3] == "."]):
            continue
        if any(type(x) is str and (_WITH_COMMA.search(x) or marks.get(x) == ",") for x in column):
            for row in doubtful:
                texts[row][at] += "0"
        else:
            others.append(at)
    return others


def _row_at_line(rows: list[list[Any]], line: int) -> int:
    """Which row begins at this line of the CSV, where a cell may take several lines."""
    heights = (1 + len(re.findall(r"\r\n?|\n", ",".join(map(str, row)))) for row in rows)
    return next(at for at, start in enumerate(accumulate(heights, initial=1)) if start >= line)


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
        # Fifteen digits are all that a spreadsheet shows, but ids may differ in later ones.
        return as_text(value) if value.is_integer() else f"{value:.15g}"
    if isinstance(value, calamine.CellError):
        return ""
    return str(value).upper() if isinstance(value, bool) else value


def _check_extent(source: Source) -> None:
    """Refuse a sheet whose farthest cell would make calamine run out of memory and die."""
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
    return column_number(last) * max((int(row) for _, row in places), default=0)
