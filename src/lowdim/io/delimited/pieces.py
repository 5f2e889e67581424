"""A large text file, in pieces that end where a row does."""

import codecs
import gzip
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from lowdim.io.decoding import JUDGED_BYTES, sample_of
from lowdim.io.delimited.layout import Dialect
from lowdim.io.delimited.quoting import quoting_of
from lowdim.io.source import GZIP, Source
from lowdim.runtime.errors import InputError

BLOCK_BYTES = 2**24


class Piece(NamedTuple):
    data: bytes  # in UTF-8
    line: int  # the number of its first
    is_last: bool


def _opened(path: Path) -> Any:
    return gzip.open(path) if Source(str(path), path).start.startswith(GZIP) else path.open("rb")


def start_of(path: Path) -> Source:
    with _opened(path) as file:
        return Source(str(path), None, file.read(JUDGED_BYTES + 2))


def line_end(data: bytes, before: int | None = None) -> int:
    # A last carriage return may be half of a line's end.
    return data.rfind(b"\n", 0, before) + 1 or data.rfind(b"\r", 0, before or -1) + 1


def row_end(dialect: Dialect, data: bytes) -> int:
    """After the last line break that is outside quotes."""
    end = line_end(data)
    quotes = data.count(b'"', 0, end) * dialect.quoted
    while quotes % 2:
        start = line_end(data, data.rfind(b'"', 0, end) + 1)
        quotes, end = quotes - data.count(b'"', start, end), start
    rows = memoryview(data)[:end]
    if not dialect.quoted or (end and quoting_of(rows, dialect.separator).is_sound):
        return end
    # With a stray quote about, only reading the rows tells where the last one begins.
    last = max((line for line, _ in dialect.rows(data.decode(errors="replace"))), default=1)
    return sum(map(len, data.splitlines(keepends=True)[: last - 1]))


def pieces_of(
    path: Path, encoding: str | None, end_of: Callable[[bytes], int] = line_end
) -> Iterator[Piece]:
    encoding = sample_of(start_of(path), encoding)[1]
    decoder, rest, line = codecs.getincrementaldecoder(encoding)(), b"", 1
    with _opened(path) as file:
        while data := file.read(BLOCK_BYTES):
            is_last = not file.peek(1)
            try:
                rest += decoder.decode(data, is_last).encode()
            except UnicodeError as error:
                raise InputError(
                    f"{path} is not {encoding} text ({error}). Name its --encoding."
                ) from None
            end = len(rest) if is_last else end_of(rest)
            piece, rest = rest[:end], rest[end:]
            if piece.strip(b" \t\r\n\0\x1a"):
                yield Piece(piece, line, is_last)
            line += piece.count(b"\n") + piece.count(b"\r") - piece.count(b"\r\n")
