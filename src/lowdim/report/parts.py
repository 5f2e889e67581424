"""The arrays and strings of a page, each compressed by itself to be opened when needed."""

import base64
import zlib
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lowdim.runtime.threads import parallel_map, spans
from lowdim.runtime.types import Array
from lowdim.tables.columns import Column

PIECE = 2**20


def packed(data: bytes) -> list[bytes]:
    level = 4 if len(data) < 2**24 else 1
    return parallel_map(lambda span: zlib.compress(data[span], level), spans(len(data), PIECE))


def as_bytes(integers: Array) -> bytes:
    """The integers' lowest bytes, then all the next, and so on, which compresses better."""
    flat = np.ascontiguousarray(integers, integers.dtype.newbyteorder("<")).reshape(-1)
    return flat.view(np.uint8).reshape(len(flat), flat.itemsize).T.tobytes()


def as_lines(cells: Column, length: int) -> bytes:
    """The start of each string on a line of its own."""
    cells = pc.fill_null(cells, "").cast(pa.large_string())
    ends = pc.if_else(pc.greater(pc.utf8_length(cells), length), "\u2026\n", "\n")
    starts = pc.utf8_slice_codeunits(cells, 0, length)
    for line_break in "\n", "\r":
        starts = pc.replace_substring(starts, line_break, " ")
    lines = pc.binary_join_element_wise(starts, ends.cast(cells.type), pa.scalar("", cells.type))
    lines = lines.combine_chunks() if isinstance(lines, pa.ChunkedArray) else lines
    return lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()].to_pybytes()


@dataclass
class Parts:
    pieces: list[list[bytes]] = field(default_factory=list)

    @property
    def size(self) -> int:
        return sum(len(piece) for part in self.pieces for piece in part)

    def add(self, data: bytes | Array, room: float = np.inf) -> int | None:
        """The part's number, or None if it needs more than `room`."""
        part = packed(data if isinstance(data, bytes) else as_bytes(data))
        if sum(map(len, part)) > room:
            return None
        self.pieces.append(part)
        return len(self.pieces) - 1

    def texts(self) -> list[str]:
        return [" ".join(base64.b64encode(x).decode() for x in part) for part in self.pieces]
