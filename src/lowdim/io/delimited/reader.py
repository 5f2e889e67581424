"""CSV, TSV and their relatives."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.csv

from lowdim.io.cells import Cells
from lowdim.io.decoding import decode, is_binary, sample_of
from lowdim.io.delimited.column_types import WIDE, ColumnTypes
from lowdim.io.delimited.header import Row
from lowdim.io.delimited.layout import (
    Dialect,
    TableLayout,
    UnbalancedQuoteError,
    find_dialect,
    find_layout,
)
from lowdim.io.delimited.pieces import Piece, pieces_of, row_end
from lowdim.io.delimited.quoting import Quoting, quotes_tabbed_cells, quoting_of
from lowdim.io.delimited.tidying import tidied
from lowdim.io.delimited.totals import without_totals
from lowdim.io.options import Options
from lowdim.io.originals import Original
from lowdim.io.source import Source
from lowdim.runtime.errors import InputError, counted
from lowdim.runtime.threads import parallel_map
from lowdim.tables.columns import CATEGORIES

LONGEST_FOOTNOTES = 2000
CELLS_PER_BATCH = 2**20
# From this many bytes on, it pays to let Arrow convert the columns that a sample shows plain.
TYPED_FROM = 2**22


def read_delimited(
    source: Source, options: Options, dialect: Dialect | None = None
) -> Iterator[Cells]:
    sample, encoding = sample_of(source, options.encoding)
    if is_binary(source.data[: 2**20], options.encoding):
        raise InputError(f"{source.name} is not a text file. If it is one, name its --encoding.")
    dialect = dialect or find_dialect(sample, partial(_quotes_tabbed_cells, source, encoding))
    if (layout := find_layout(sample, options.header, dialect)) is None:
        raise InputError(f"{source.name} is empty.")
    notes, rows, has_mark = [], 0, source.start.startswith(codecs.BOM_UTF8)
    if layout.first_line > 1:
        notes.append(f"Skipped {counted(layout.first_line - 1, 'line')} above the table.")
    if layout.header is None:
        notes.append(
            "The table has no header, so its columns are numbered. If it has one, add --header."
        )

    def blocks(with_last: bool) -> Iterator[Cells]:
        is_start = True
        for piece in pieces_of(source, encoding, partial(row_end, dialect)):
            if piece.is_last and not with_last:
                return
            body = _body(piece)
            text = Delimited(layout, source.name, quoting_of(body, dialect.separator), piece.line)
            if len(cells := text.tidy_cells(body, options, is_start, piece.is_last)):
                yield without_totals(cells, partial(blocks, False)) if piece.is_last else cells
                is_start = False

    for cells in blocks(with_last=True):
        original = replace(cells.original, has_byte_order_mark=has_mark)
        yield replace(cells, notes=notes + cells.notes, original=original)
        rows += len(cells)
    if not rows:
        raise InputError(f"{source.name} has a header but no rows.")


def _quotes_tabbed_cells(source: Source, encoding: str) -> bool:
    """Whether quotes enclose cells throughout. One stray quote shows that they do not."""
    pieces = pieces_of(source, encoding, partial(row_end, Dialect("\t")))
    return all(quotes_tabbed_cells(_body(piece)) for piece in pieces)


def _body(piece: Piece) -> memoryview:
    """The piece without a byte-order mark, and without empty rows at its end."""
    start = 3 if piece.data[:3] == codecs.BOM_UTF8 else 0
    return memoryview(piece.data)[start : len(piece.data) - _padding(piece.data)]


def _with_whole_categories(cells: pa.Table) -> pa.Table:
    """Arrow gives each chunk a dictionary of its own, which every later step would merge anew."""
    columns = parallel_map(
        lambda x: x.combine_chunks() if x.type == CATEGORIES else x, cells.columns
    )
    return pa.table(columns, cells.column_names)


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
    first_line: int  # of the file, at which this text begins

    @property
    def _skipped(self) -> int:
        """How many of this text's lines stand above the table's body."""
        return max(0, self.layout.body_line - self.first_line)

    def tidy_cells(self, data: memoryview, options: Options, is_start: bool, is_end: bool) -> Cells:
        footnotes = self._footnotes(bytes(data[-LONGEST_FOOTNOTES:])) if is_end else b""
        table, marks = self._cells(data[: len(data) - len(footnotes)], options)
        table, notes, rows, places = tidied(table, self.layout.header, is_start)
        if footnotes:
            notes.append("Skipped the footnotes below the table.")
        header = self.layout.titles
        titles = {x: header[at] for x, at in zip(table.column_names, places, strict=True) if header}
        original = Original(titles=titles, separator=self.layout.dialect.separator)
        return Cells(table, notes, original, [], None, marks, places, rows, self.layout.body_line)

    def _footnotes(self, end: bytes) -> bytes:
        """The last lines, if each has one cell and the first begins as a footnote does."""
        mark = re.escape(self.layout.dialect.separator)
        line = rf'(?:"[^"\n]*"|[^"\n{mark}]*){mark}*\r?(?:\n|\Z)'
        begins = rf'(?:(?="?(?i:sources?|notes?|quelle) ?:)|{mark}*\r?\n(?="?[*#\xa9]))'
        found = re.search(rf"\n{begins}(?:{line}){{1,12}}\Z".encode(), end)
        return found[0] if found and self.layout.width > 2 else b""

    def _cells(self, data: memoryview, options: Options) -> tuple[pa.Table, dict[str, str]]:
        dialect = self.layout.dialect
        if (self.quoting.is_sound and dialect.quote == '"') or not dialect.quoted:
            is_large = len(data) > TYPED_FROM or self.layout.width >= WIDE
            is_typed = is_large and not options.verbatim
            types = ColumnTypes.judged(data, self.layout, options) if is_typed else ColumnTypes()
            while True:
                try:
                    cells = self._by_arrow(data, types)
                    if types.kept_every_row(cells):
                        has_categories = CATEGORIES in types.types.values()
                        return _with_whole_categories(
                            cells
                        ) if has_categories else cells, types.marks
                    types = ColumnTypes()
                except pa.ArrowInvalid as error:
                    if (fewer := types.without_cause_of(error)) is None:
                        break
                    types = fewer
        return self._row_by_row(decode(data, self.name, "utf-8", self.first_line)), {}

    def _by_arrow(self, data: memoryview, types: ColumnTypes) -> pa.Table:
        dialect, names = self.layout.dialect, list(map(str, range(self.layout.width)))
        if dialect.separator == " " and re.search(rb"  |^ | $", data, re.MULTILINE):
            raise pa.ArrowInvalid("The columns are padded.")
        block = max(2**20, 2**12 * len(names))
        return pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)),
            pyarrow.csv.ReadOptions(
                column_names=names,
                skip_rows=self._skipped,
                block_size=block,
                use_threads=len(names) < WIDE or len(data) > block,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator,
                quote_char='"' if dialect.quoted else False,
                newlines_in_values=dialect.quoted and self.quoting.spans_lines,
            ),
            types.conversion(names),
        )

    def _row_by_row(self, text: str) -> pa.Table:
        width, rows = self.layout.width, self._whole_rows(text)
        schema = pa.schema([(str(column), pa.string()) for column in range(width)])
        batches = []
        try:
            while batch := list(islice(rows, CELLS_PER_BATCH // width + 1)):
                batches.append(pa.record_batch(list(zip(*batch, strict=True)), schema))
        except UnbalancedQuoteError as error:
            raise InputError(
                f"{self.name}, line {error.args[0] + self.first_line - 1}: a quoted cell is not "
                "closed properly. The file may be cut off; a quote inside a quoted cell is written "
                'twice ("").'
            ) from None
        return pa.Table.from_batches(batches, schema)

    def _whole_rows(self, text: str) -> Iterator[Row]:
        width, used = self.layout.width, self.layout.used_width
        for line, row in self.layout.dialect.rows(text, strict=True):
            if line <= self._skipped:
                continue
            if len(row) < used or any(map(str.strip, row[width:])):
                raise InputError(
                    f"{self.name}, line {line + self.first_line - 1}: {counted(len(row), 'cell')} "
                    f"where the table has {width}. Mend that line; text with the separator in it "
                    "needs quotes."
                )
            yield row[:width] + [""] * (width - len(row))
