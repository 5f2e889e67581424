"""The fast pass over texts: cut them into chunks, and number each distinct chunk.

A chunk is a run of bytes between ASCII spaces and punctuation. Everything that needs to know about
Unicode or a language then runs once for each distinct chunk, not once for each occurrence.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lowdim.runtime.jit import kernel
from lowdim.runtime.types import Array

NEWLINE = ord("\n")
# Each byte in lower case, or 0 for a byte that ends a chunk.
_FOLDED = np.array(
    [byte if byte > 127 else ord(chr(byte).lower()) * chr(byte).isalnum() for byte in range(256)],
    np.uint8,
)


class Chunks(NamedTuple):
    distinct: str  # each followed by a newline
    numbers: Array  # of every chunk of every text, in order
    starts: Array  # text i has numbers[starts[i] : starts[i + 1]]


def split(texts: Sequence[str]) -> Chunks:
    encoded = [text.encode(errors="replace") for text in texts]
    ends = np.cumsum(np.fromiter(map(len, encoded), np.int64) + 1)
    joined = np.frombuffer(b"\n".join([*encoded, b""]), np.uint8)
    spelled, numbers = np.empty(len(joined), np.uint8), np.empty(len(joined) // 2, np.int32)
    starts = np.zeros(len(texts) + 1, np.int64)
    length = _number_chunks(joined, ends, _FOLDED, spelled, numbers, starts)
    return Chunks(spelled[:length].tobytes().decode(), numbers[: starts[-1]], starts)


@kernel
def _grown(table: Array) -> Array:
    larger = np.zeros((4 * len(table), 2), np.uint64)
    mask = np.uint64(len(larger) - 1)
    for old in range(len(table)):
        if table[old, 1]:
            slot = (table[old, 0] >> np.uint64(32)) & mask
            while larger[slot, 1]:
                slot = (slot + np.uint64(1)) & mask
            larger[slot, 0], larger[slot, 1] = table[old, 0], table[old, 1]
    return larger


@kernel
def _number_chunks(
    text: Array, ends: Array, folded: Array, spelled: Array, numbers: Array, starts: Array
) -> int:
    # A slot holds a chunk's 64-bit hash, which stands for it, and its number plus one.
    table = np.zeros((256, 2), np.uint64)
    one = np.uint64(1)
    at, distinct, length, count = np.uint64(0), 0, 0, 0
    for document in range(len(ends)):
        while at < np.uint64(ends[document]):
            if 2 * distinct >= len(table):
                table = _grown(table)
            mask, room = np.uint64(len(table) - 1), len(table) // 2
            while at < np.uint64(ends[document]) and distinct < room:
                first, key = at, np.uint64(0)
                while folded[text[at]]:
                    key = (key ^ (key >> np.uint64(29)) ^ folded[text[at]]) * np.uint64(
                        0x9E3779B97F4A7C15
                    )
                    at += one
                if at > first:
                    slot = (key >> np.uint64(32)) & mask
                    while table[slot, 1] and table[slot, 0] != key:
                        slot = (slot + one) & mask
                    if not table[slot, 1]:
                        distinct += 1
                        table[slot, 0], table[slot, 1] = key, distinct
                        for position in range(first, at):
                            spelled[length] = folded[text[position]]
                            length += 1
                        spelled[length] = NEWLINE
                        length += 1
                    numbers[count] = table[slot, 1] - one
                    count += 1
                at += one
        starts[document + 1] = count
    return length
