"""CSV, TSV and their relatives."""

from collections.abc import Iterator
from functools import reduce
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from lowdim.io.dataset import Dataset, Options
from lowdim.io.decoding import decode, is_binary
from lowdim.io.header import Row, is_units_row
from lowdim.io.layout import Layout, UnbalancedQuoteError, find_layout
from lowdim.io.tables import dataset_of
from lowdim.runtime.errors import InputError, counted, listed

CELLS_PER_BATCH = 2**20


def read_delimited(data: bytes, name: str, options: Options) -> Dataset:
    if is_binary(data, options.encoding):
        raise InputError(f"{name} is not a text file. If it is one, name its --encoding.")
    text = decode(data, name, options.encoding).rstrip("\0\x1a\r\n")
    layout = find_layout(text, options.header)
    if layout is None:
        raise InputError(f"{name} is empty.")
    notes = []
    if layout.first_line > 1:
        notes.append(f"Skipped {counted(layout.first_line - 1, 'line')} above the table.")
    if layout.header is None:
        notes.append(
            "The table has no header, so its columns are numbered. If it has one, add --header."
        )

    blank = layout.dialect.separator * (layout.width - 1)
    body = text.rstrip(f"{blank}\r\n")
    if blank and (blanks := body.count(f"\n{blank}\n") + body.count(f"\n{blank}\r")):
        notes.append(f"Skipped {counted(blanks, 'row')} with every cell empty.")

    cells = _regular_cells(text, layout)
    if cells is None:
        cells = _cells_row_by_row(text, layout, name)
    if layout.header is not None:
        cells = _without_more_headers(cells, layout.header, notes)
    cells = _without_blanks(cells, layout.header)
    if not len(cells):
        raise InputError(f"{name} has a header but no rows.")
    return dataset_of(cells, layout.dialect.separator, name, options, notes)


def _regular_cells(text: str, layout: Layout) -> pa.Table | None:
    """The fast way, if each line is one whole row. Then no row can be lost to a stray quote."""
    dialect, skipped = layout.dialect, layout.first_line - (layout.header is None)
    if dialect.separator == " " and "  " in text:
        return None
    if dialect.quoted and '"' in text and (text.count('"') % 2 or f'{dialect.separator} "' in text):
        return None
    names = list(map(str, range(layout.width)))
    try:
        cells = pyarrow.csv.read_csv(
            pa.BufferReader(text.encode()),
            pyarrow.csv.ReadOptions(column_names=names, skip_rows=skipped, block_size=2**24),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator,
                quote_char='"' if dialect.quoted else False,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    one_line_header = not any("\n" in cell for cell in layout.header or ())
    return cells if one_line_header and len(cells) + skipped == text.count("\n") + 1 else None


def _cells_row_by_row(text: str, layout: Layout, name: str) -> pa.Table:
    rows = _whole_rows(text, layout, name)
    schema = pa.schema([(str(column), pa.string()) for column in range(layout.width)])
    batches = []
    try:
        while batch := list(islice(rows, CELLS_PER_BATCH // layout.width + 1)):
            batches.append(pa.record_batch(list(zip(*batch, strict=True)), schema))
    except UnbalancedQuoteError as error:
        raise InputError(
            f"{name}, line {error}: a quoted cell is not closed properly. The file may be cut off; "
            'a quote inside a quoted cell is written twice ("").'
        ) from None
    return pa.Table.from_batches(batches, schema)


def _whole_rows(text: str, layout: Layout, name: str) -> Iterator[Row]:
    rows = (
        (line, row)
        for line, row in layout.dialect.rows(text, strict=True)
        if line >= layout.first_line
    )
    for line, row in islice(rows, layout.header is not None, None):
        if len(row) < layout.used_width or any(map(str.strip, row[layout.width :])):
            raise InputError(
                f"{name}, line {line}: {counted(len(row), 'cell')} where the table has "
                f"{layout.width}. Mend that line; text with the separator in it needs quotes."
            )
        yield row[: layout.width] + [""] * (layout.width - len(row))


def _without_more_headers(cells: pa.Table, header: Row, notes: list[str]) -> pa.Table:
    """Drop a row of units, and the header wherever files were joined end to end."""
    top = [list(map(str.strip, row)) for row in zip(*cells[:20].to_pydict().values(), strict=True)]
    if is_units_row(top):
        notes.append(f"Skipped a row of units below the header: {listed(filter(None, top[0]), 3)}.")
        cells = cells[1:]
    same = (pc.equal(column, name) for column, name in zip(cells.columns, header, strict=True))
    repeats = reduce(pc.and_, islice(same, 8))
    if len(header) > 1 and pc.any(repeats).as_py():
        notes.append(f"Skipped {counted(pc.sum(repeats).as_py(), 'repeat')} of the header.")
        cells = cells.filter(pc.invert(repeats))
    return cells


def _without_blanks(cells: pa.Table, header: Row | None) -> pa.Table:
    """Drop empty rows, and empty columns that have no name; give the rest distinct names."""
    filled = [pc.not_equal(pc.ascii_trim_whitespace(column), "") for column in cells.columns]
    kept: dict[str, pa.ChunkedArray] = {}
    for position, column in enumerate(cells.columns):
        name = " ".join(header[position].split()) if header else ""
        if name or pc.any(filled[position]).as_py():
            name = name or (f"unnamed {position + 1}" if header else str(position + 1))
            while name in kept:
                name = f"{name} ({position + 1})"
            kept[name] = column
    any_filled = reduce(pc.or_, filled)
    return pa.table(kept) if pc.all(any_filled).as_py() else pa.table(kept).filter(any_filled)
