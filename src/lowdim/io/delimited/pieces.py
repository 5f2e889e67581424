"""A text in UTF-8, whole or in pieces that end where a row does."""

import codecs
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from lowdim.io import source as sources
from lowdim.io.decoding import decode, undecodable
from lowdim.io.delimited.layout import Dialect
from lowdim.io.delimited.quoting import quoting_of
from lowdim.io.source import Source

SHORTEST_END = 2**16


class Piece(NamedTuple):
    data: Any  # bytes, or a memory map
    line: int  # the number of its first
    is_last: bool


def line_end(data: bytes, before: int | None = None) -> int:
    # A last carriage return may be half of a line's end.
    return data.rfind(b"\n", 0, before) + 1 or data.rfind(b"\r", 0, before or -1) + 1


def row_end(dialect: Dialect, data: bytes) -> int:
    """The position after the last line break that is outside quotes."""
    end = line_end(data)
    quotes = _count(memoryview(data)[:end], b'"') if dialect.quoted else 0
    while quotes % 2:
        start = line_end(data, data.rfind(b'"', 0, end) + 1)
        quotes, end = quotes - data.count(b'"', start, end), start
    rows = memoryview(data)[:end]
    if not dialect.quoted or (
        end and dialect.quote == '"' and quoting_of(rows, dialect.separator).is_sound
    ):
        return end
    # With a stray quote about, only reading the rows tells where the last one begins.
    last = max((line for line, _ in dialect.rows(data.decode(errors="replace"))), default=1)
    return sum(map(len, data.splitlines(keepends=True)[: last - 1]))


def pieces_of(
    source: Source, encoding: str, end_of: Callable[[bytes], int] = line_end
) -> Iterator[Piece]:
    """The last piece is never short, so that it holds all that stands below a table."""
    is_utf_8 = re.fullmatch(r"(?i)utf[-_]?8([-_]sig)?|ascii", encoding)
    if not source.is_streamed:
        data = source.data if is_utf_8 else decode(source.data, source.name, encoding).encode()
        yield Piece(data, 1, True)
        return
    decoder, rest, line, is_last = codecs.getincrementaldecoder(encoding)(), b"", 1, False
    shortest, ahead = min(SHORTEST_END, sources.BLOCK_BYTES), b""
    with source.open() as file:
        while not is_last:
            data, ahead = ahead + file.read(sources.BLOCK_BYTES - len(ahead)), file.read(shortest)
            data += ahead if (is_last := len(ahead) < shortest) else b""
            try:
                rest += data if is_utf_8 else decoder.decode(data, is_last).encode()
            except UnicodeError as error:
                first = line + rest.count(b"\n")
                raise undecodable(error, source.name, encoding, first) from None
            end = len(rest) if is_last else end_of(rest)
            piece, rest = rest[:end], rest[end:]
            if re.search(rb"[^ \t\r\n\0\x1a]", piece):
                yield Piece(piece, line, is_last)
            line += _count(piece, b"\n")
            if b"\r" in piece:
                line += _count(piece, b"\r") - piece.count(b"\r\n")


def _count(data: Any, byte: bytes) -> int:
    """As `bytes.count`, and several times as fast."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(byte)))
