"""A table as an Excel workbook, in which each cell is what it was and text stays text."""

import datetime
import functools
import io
import math
import re
from collections.abc import Iterable
from decimal import Decimal
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, NamedTuple

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from lowdim.io.originals import NumberFormat, as_text
from lowdim.runtime.errors import InputError

MOST_ROWS, MOST_COLUMNS, LONGEST_CELL = 2**20 - 1, 2**14, 2**15 - 1
EXACT_DIGITS = 15  # Excel rounds a longer number, such as an id
FIRST_DAY = datetime.date(1900, 3, 1)  # before it, spreadsheets disagree on what day a number is
_TIME_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


class SheetColumn(NamedTuple):
    title: str
    values: list[Any]
    formats: list[NumberFormat] | None = None
    is_hidden: bool = False


def too_large(what: str) -> InputError:
    return InputError(
        f"{what} does not fit in a workbook, which holds {MOST_ROWS:,} rows, {MOST_COLUMNS:,} "
        f"columns and {LONGEST_CELL:,} characters a cell. Write a .csv file."
    )


def write_workbook(blocks: Iterable[list[SheetColumn]], file: BinaryIO) -> None:
    # The library keeps rows in temporary files, and would leave them behind after a failure.
    with TemporaryDirectory(prefix="lowdim-", ignore_cleanup_errors=True) as folder:
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        book = xlsxwriter.Workbook(packed := io.BytesIO(), options)
        sheet = _Sheet(book)
        for columns in blocks:
            sheet.append(columns)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
    file.write(packed.getbuffer())


class _Sheet:
    def __init__(self, book: Any) -> None:
        self._sheet, self._rows = book.add_worksheet(), 0
        self._sheet.freeze_panes(1, 0)
        self._style = functools.cache(lambda code: code and book.add_format({"num_format": code}))

    def append(self, columns: list[SheetColumn]) -> None:
        if len(columns) > MOST_COLUMNS:
            raise too_large(f"A table of {len(columns):,} columns")
        if not self._rows:
            for at, column in enumerate(columns):
                # Excel shows #### for a date that is wider than its column.
                has_dates = any(isinstance(x, datetime.date) for x in column.values[:100])
                if has_dates or column.is_hidden:
                    self._sheet.set_column(at, at, 19, None, {"hidden": column.is_hidden})
            self._write_row((column.title, None) for column in columns)
        cells = (zip(x.values, x.formats or [None] * len(x.values), strict=True) for x in columns)
        for row in zip(*cells, strict=True):
            self._write_row(row)

    def _write_row(self, cells: Iterable[tuple[Any, NumberFormat]]) -> None:
        for column, (value, code) in enumerate(cells):
            if value is not None and value != "" and self._write(column, value, code):
                raise too_large(f"Row {self._rows:,}")
        self._rows += 1

    def _write(self, column: int, value: Any, code: NumberFormat) -> int:
        """Returns the library's code for a cell that does not fit, or 0."""
        sheet, row = self._sheet, self._rows
        if isinstance(value, bool):
            return sheet.write_boolean(row, column, value)
        if _is_exact_number(value):
            if isinstance(value, Decimal):
                code = decimals_format(f"{value:f}")
            return sheet.write_number(row, column, _AllDigits(value), self._style(code))
        if _is_plain_time(value):
            usual = next(x for kind, x in _TIME_FORMATS.items() if isinstance(value, kind))
            return sheet.write_datetime(row, column, value, self._style(code or usual))
        return sheet.write_string(row, column, as_text(value), self._style(code))


def _is_exact_number(value: Any) -> bool:
    if isinstance(value, Decimal):
        return value.is_finite() and len(value.as_tuple().digits) <= EXACT_DIGITS
    if isinstance(value, int):
        return abs(value) < 10**EXACT_DIGITS
    return isinstance(value, float) and math.isfinite(value)


def _is_plain_time(value: Any) -> bool:
    """Whether a workbook can hold this time. It has no zones and no negative times."""
    if isinstance(value, datetime.timedelta):
        return value.days >= 0
    if getattr(value, "tzinfo", None) is not None:
        return False
    if isinstance(value, datetime.date):
        return value.toordinal() >= FIRST_DAY.toordinal()
    return isinstance(value, datetime.time)


class _AllDigits(float):
    """XlsxWriter writes 16 digits of a number, and a double may need 17."""

    def __format__(self, _: str) -> str:
        return float.__repr__(self).removesuffix(".0").upper()


def decimals_format(number: str) -> NumberFormat:
    """What shows a number with as many decimals as it was written with, as in 1.10."""
    decimals = re.split("[.,]", number)[1:]
    return f"0.{'0' * len(decimals[0])}" if decimals else None
