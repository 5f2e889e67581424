"""Whether a delimited text can be left to Arrow, which lets a stray quote swallow rows."""

from typing import NamedTuple

import numpy as np

from lowdim.runtime.jit import kernel
from lowdim.runtime.simd import lowest_bit
from lowdim.runtime.simd_bytes import MATCHED_BYTES, bytes_between
from lowdim.runtime.threads import parallel_map, spans
from lowdim.runtime.types import Array

QUOTE, NEWLINE = b'"\n'


class Quoting(NamedTuple):
    is_sound: bool  # every quote opens a cell, closes one or is doubled
    spans_lines: bool  # which Arrow is slower to allow for


def quoting_of(data: memoryview, separator: str) -> Quoting:
    if data.obj.find(b'"') < 0:  # type: ignore[attr-defined]
        return Quoting(True, False)
    # A quote that opens or closes a cell has no inner byte on its outer side.
    letters, is_inner_byte = np.frombuffer(data, np.uint8), np.ones(256, np.uint8)
    is_inner_byte[list(f'{separator}"\r\n'.encode())] = 0

    def look(span: slice) -> tuple[int, Array]:
        counts = np.zeros((2, 2), np.int64)
        return _tally(letters, span.start, span.stop, is_inner_byte, counts), counts

    inside, totals = 0, np.zeros(2, np.int64)
    for flips, counts in parallel_map(look, spans(len(letters), 2**22)):
        totals, inside = totals + counts[inside], inside ^ flips
    return Quoting(not (totals[0] or inside), bool(totals[1]))


def quotes_tabbed_cells(data: memoryview) -> bool:
    """Whether quotes enclose cells. Among tabs they are often just characters."""
    quoting = quoting_of(data, "\t")
    if not (quoting.is_sound and quoting.spans_lines):
        return quoting.is_sound
    lines = bytes(data).splitlines()
    return len({line.count(b"\t") for line in lines if line.strip()}) > 1


@kernel
def _tally(letters: Array, start: int, stop: int, is_inner_byte: Array, counts: Array) -> int:
    """Count misplaced quotes and quoted line breaks, for a start outside quotes and inside."""
    flipped = 0
    for first in range(start, stop, MATCHED_BYTES):
        marks = (1 << min(stop - first, MATCHED_BYTES)) - 1
        if first + MATCHED_BYTES <= stop:
            marks = bytes_between(letters, first, QUOTE, QUOTE)
            marks |= bytes_between(letters, first, NEWLINE, NEWLINE)
        while marks:
            at = first + lowest_bit(marks)
            marks &= marks - 1
            if letters[at] == QUOTE:
                counts[flipped, 0] += is_inner_byte[letters[max(at - 1, 0)]]
                counts[1 - flipped, 0] += is_inner_byte[letters[min(at + 1, len(letters) - 1)]]
                flipped = 1 - flipped
            else:
                counts[1 - flipped, 1] += letters[at] == NEWLINE
    return flipped
