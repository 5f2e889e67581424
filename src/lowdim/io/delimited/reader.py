"""CSV, TSV and their relatives."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.csv

from lowdim.io.dataset import Cells, Options
from lowdim.io.decoding import decode, is_binary, sample_of
from lowdim.io.delimited.column_types import ColumnTypes
from lowdim.io.delimited.header import Row
from lowdim.io.delimited.layout import (
    Dialect,
    TableLayout,
    UnbalancedQuoteError,
    find_dialect,
    find_layout,
)
from lowdim.io.delimited.pieces import Piece
from lowdim.io.delimited.quoting import Quoting, quotes_tabbed_cells, quoting_of
from lowdim.io.delimited.tidying import tidied
from lowdim.io.originals import Original
from lowdim.io.source import Source
from lowdim.runtime.errors import InputError, counted

LONGEST_FOOTNOTES = 2000
CELLS_PER_BATCH = 2**20
# From this many bytes on, it pays to let Arrow convert the columns that the first rows show plain.
TYPED_FROM = 2**22


def read_delimited(
    source: Source, options: Options, dialect: Dialect | None = None, is_whole: bool = True
) -> Cells:
    sample, encoding = sample_of(source, options.encoding)
    if is_binary(source.data[: 2**20], options.encoding):
        raise InputError(f"{source.name} is not a text file. If it is one, name its --encoding.")
    data = source.data
    if not re.fullmatch(r"(?i)utf[-_]?8([-_]sig)?|ascii", encoding):
        data = decode(data, source.name, encoding).encode()
    body = memoryview(data)[3 * (data[:3] == "\ufeff".encode()) : len(data) - _padding(data)]
    dialect = dialect or find_dialect(sample, lambda: quotes_tabbed_cells(body))
    layout = find_layout(sample, options.header, dialect)
    if layout is None:
        raise InputError(f"{source.name} is empty.")
    text = Delimited(layout, source.name, quoting_of(body, dialect.separator))
    cells = text.tidy_cells(body, layout.body_line - 1, 1, options, is_whole)
    if not len(cells.table):
        raise InputError(f"{source.name} has a header but no rows.")
    if layout.first_line > 1:
        cells.notes.insert(0, f"Skipped {counted(layout.first_line - 1, 'line')} above the table.")
    if layout.header is None:
        cells.notes.append(
            "The table has no header, so its columns are numbered. If it has one, add --header."
        )
    has_mark = source.start.startswith(codecs.BOM_UTF8)
    return replace(cells, original=replace(cells.original, has_byte_order_mark=has_mark))


def more_cells(piece: Piece, layout: TableLayout, name: str, options: Options) -> Cells | None:
    """From later lines of a file. None if they are all blank."""
    body = memoryview(piece.data)[: len(piece.data) - _padding(piece.data)]
    text = Delimited(layout, name, quoting_of(body, layout.dialect.separator))
    cells = text.tidy_cells(body, 0, piece.line, options, piece.is_last)
    return cells if len(cells.table) else None


def _padding(data: Any) -> int:
    """How many bytes at the end are only empty rows."""
    tail = data[-(2**20) :]
    filled = len(tail.rstrip(b"\0\x1a\r\n,;|\t "))
    return len(tail) - filled - len(re.split(rb"[\r\n\0\x1a]", tail[filled:], maxsplit=1)[0])


@dataclass(frozen=True)
class Delimited:
    """Cuts UTF-8 text of a known layout into cells."""

    layout: TableLayout
    name: str
    quoting: Quoting

    def tidy_cells(
        self, data: memoryview, skipped: int, first_line: int, options: Options, is_end: bool
    ) -> Cells:
        """Below `skipped` lines of the data, which begin at the file's `first_line`."""
        footnotes = self._footnotes(bytes(data[-LONGEST_FOOTNOTES:])) if is_end else b""
        table, marks = self._cells(data[: len(data) - len(footnotes)], skipped, first_line, options)
        table, notes, rows, columns = tidied(table, self.layout.header, first_line == 1, is_end)
        if footnotes:
            notes.append("Skipped the footnotes below the table.")
        separator, header = self.layout.dialect.separator, self.layout.titles
        titles = {
            x: header[at] for x, at in zip(table.column_names, columns, strict=True) if header
        }
        original = Original(titles=titles, separator=separator)
        return Cells(table, notes, separator, marks, self.layout, original, (rows, columns))

    def _footnotes(self, end: bytes) -> bytes:
        """Last lines of one cell each, from one that begins as a footnote does."""
        mark = re.escape(self.layout.dialect.separator)
        line = rf'(?:"[^"\n]*"|[^"\n{mark}]*){mark}*\r?(?:\n|\Z)'
        begins = rf'(?:(?="?(?i:sources?|notes?|quelle) ?:)|{mark}*\r?\n(?="?[*#\xa9]))'
        found = re.search(rf"\n{begins}(?:{line}){{1,12}}\Z".encode(), end)
        return found[0] if found and self.layout.width > 2 else b""

    def _cells(
        self, data: memoryview, skipped: int, first_line: int, options: Options
    ) -> tuple[pa.Table, dict[str, str]]:
        dialect = self.layout.dialect
        if self.quoting.is_sound or not dialect.quoted:
            types = ColumnTypes()
            if len(data) > TYPED_FROM and not options.verbatim:
                start = bytes(data[: TYPED_FROM // 4]).decode(errors="replace")
                rows = [row for line, row in dialect.rows(start) if line > skipped][:-1]
                types = ColumnTypes.judged(rows[:1000], self.layout, options)
            while True:
                try:
                    cells = self._by_arrow(data, skipped, types)
                    if types.kept_every_row(cells):
                        return cells, types.marks
                    types = ColumnTypes()
                except pa.ArrowInvalid as error:
                    if (fewer := types.without_cause_of(error)) is None:
                        break
                    types = fewer
        return self._row_by_row(decode(data, self.name, "utf-8"), skipped, first_line), {}

    def _by_arrow(self, data: memoryview, skipped: int, types: ColumnTypes) -> pa.Table:
        dialect, names = self.layout.dialect, list(map(str, range(self.layout.width)))
        if dialect.separator == " " and re.search(rb"  |^ | $", data, re.MULTILINE):
            raise pa.ArrowInvalid("The columns are padded.")
        block = max(2**20, 2**12 * len(names))
        return pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)),
            pyarrow.csv.ReadOptions(column_names=names, skip_rows=skipped, block_size=block),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator,
                quote_char='"' if dialect.quoted else False,
                newlines_in_values=dialect.quoted and self.quoting.spans_lines,
            ),
            types.conversion(names),
        )

    def _row_by_row(self, text: str, skipped: int, first_line: int) -> pa.Table:
        width = self.layout.width
        rows = self._whole_rows(text, skipped, first_line - 1)
        schema = pa.schema([(str(column), pa.string()) for column in range(width)])
        batches = []
        try:
            while batch := list(islice(rows, CELLS_PER_BATCH // width + 1)):
                batches.append(pa.record_batch(list(zip(*batch, strict=True)), schema))
        except UnbalancedQuoteError as error:
            raise InputError(
                f"{self.name}, line {error.args[0] + first_line - 1}: a quoted cell is not closed "
                "properly. The file may be cut off; a quote inside a quoted cell is written "
                'twice ("").'
            ) from None
        return pa.Table.from_batches(batches, schema)

    def _whole_rows(self, text: str, skipped: int, earlier_lines: int) -> Iterator[Row]:
        width, used = self.layout.width, self.layout.used_width
        for line, row in self.layout.dialect.rows(text, strict=True):
            if line <= skipped:
                continue
            if len(row) < used or any(map(str.strip, row[width:])):
                raise InputError(
                    f"{self.name}, line {line + earlier_lines}: {counted(len(row), 'cell')} where "
                    f"the table has {width}. Mend that line; text with the separator in it needs "
                    "quotes."
                )
            yield row[:width] + [""] * (width - len(row))
