"""The cells of one large file, a block at a time."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from lowdim.io.dataset import Cells, Options
from lowdim.io.decoding import decode, sample_of
from lowdim.io.delimited.layout import Dialect, UnbalancedQuoteError, find_dialect
from lowdim.io.delimited.pieces import pieces_of, row_end, start_of
from lowdim.io.delimited.quoting import quotes_tabbed_cells
from lowdim.io.delimited.reader import more_cells, read_delimited
from lowdim.io.formats.json_records import cells_of_json
from lowdim.io.formats.parquet import parquet_blocks
from lowdim.io.source import Source
from lowdim.runtime.errors import InputError

DELIMITED, LINES = (".csv", ".tsv", ".tab", ".psv"), (".jsonl", ".ndjson")


def cells_in(path: Path, kind: str, options: Callable[[], Options]) -> Iterator[Cells]:
    """The `options` come to hold what the first block has shown."""
    if kind in LINES:
        for data, line, _ in pieces_of(path, options().encoding):
            yield cells_of_json(decode(data, str(path), "utf-8"), str(path), line, lines=True)
    elif kind in DELIMITED:
        yield from _delimited(path, options)
    else:
        yield from parquet_blocks(path)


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
