"""The cells of one large file, a block at a time."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet

from lowdim.io import pieces
from lowdim.io.dataset import Cells, Options
from lowdim.io.decoding import decode, sample_of
from lowdim.io.delimited import more_cells, read_delimited
from lowdim.io.layout import Dialect, UnbalancedQuoteError, find_dialect
from lowdim.io.pieces import pieces_of, row_end, start_of
from lowdim.io.quoting import quotes_tabbed_cells
from lowdim.io.records import cells_of_json
from lowdim.io.source import Source
from lowdim.runtime.errors import InputError
from lowdim.tables.frames import cells_of

DELIMITED, LINES = (".csv", ".tsv", ".tab", ".psv"), (".jsonl", ".ndjson")


def cells_in(path: Path, kind: str, options: Callable[[], Options]) -> Iterator[Cells]:
    """The `options` come to hold what the first block has shown."""
    if kind in LINES:
        for data, line, _ in pieces_of(path, options().encoding):
            yield cells_of_json(decode(data, str(path), "utf-8"), str(path), line, lines=True)
    elif kind in DELIMITED:
        yield from _delimited(path, options)
    else:
        yield from _row_groups(path)


def _delimited(path: Path, options: Callable[[], Options]) -> Iterator[Cells]:
    name, encoding = str(path), options().encoding
    dialect = find_dialect(
        sample_of(start_of(path), encoding)[0], lambda: _quotes_tabbed_cells(path, encoding)
    )
    rest = pieces_of(path, encoding, partial(row_end, dialect))
    if (first := next(rest, None)) is None:
        raise InputError(f"{path} is empty.")
    in_utf8 = replace(options(), encoding="utf-8")
    yield (cells := read_delimited(Source(name, None, first.data), in_utf8, dialect, first.is_last))
    yield from filter(None, (more_cells(piece, cells.layout, name, options()) for piece in rest))


def _quotes_tabbed_cells(path: Path, encoding: str | None) -> bool:
    """One stray quote, however late, shows that quotes are only characters."""
    every = pieces_of(path, encoding, partial(row_end, Dialect("\t")))
    try:
        return all(quotes_tabbed_cells(memoryview(piece.data)) for piece in every)
    except UnbalancedQuoteError:
        return False


def _row_groups(path: Path) -> Iterator[Cells]:
    try:
        file = pyarrow.parquet.ParquetFile(path, buffer_size=2**20, pre_buffer=False)
        # The first rows show what is repeated or packed on disk, and the metadata what grows later.
        groups = list(map(file.metadata.row_group, range(file.num_row_groups)))
        sample = next(file.iter_batches(1000), None)
        sizes = [group.total_byte_size / max(1, group.num_rows) for group in groups]
        widest = max([1, *sizes, sample.nbytes / len(sample) if sample else 1])
        for batch in file.iter_batches(1 + int(pieces.BLOCK_BYTES / widest), use_threads=False):
            yield Cells(cells_of(pa.Table.from_batches([batch], file.schema_arrow)))
    except pa.ArrowException:
        raise InputError(f"{path} is cut off or damaged, or is not Parquet.") from None
