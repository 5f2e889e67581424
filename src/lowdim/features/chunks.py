"""The fast pass over texts: cut them into chunks, and number each distinct chunk.

A chunk is a run of bytes between spaces, common punctuation and emoji. Everything that needs to
know about Unicode or a language then runs once for each distinct chunk, not for each occurrence.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lowdim.features.contacts import APOSTROPHE, ZERO, overwrite_contacts, with_terminators
from lowdim.runtime.jit import kernel
from lowdim.runtime.threads import even_spans, parallel_map
from lowdim.runtime.types import Array

NEWLINE, SPACE = b"\n "
_NOT = np.frombuffer(b"not", np.uint8)
# Each byte in lower case, or 0 for a byte that ends a chunk.
FOLDED = np.array(
    [byte if byte > 127 else ord(chr(byte).lower()) * chr(byte).isalnum() for byte in range(256)],
    np.uint8,
)
PART_CHARACTERS = 2**21


class Chunks(NamedTuple):
    spelled: bytes  # the distinct chunks in the order they first come, each followed by a newline
    numbers: Array  # of every chunk of every text, in order
    starts: Array  # text i has numbers[starts[i] : starts[i + 1]]


def text_spans(texts: Sequence[str], characters: int) -> list[slice]:
    """Parts of about this many characters, to judge by a sample."""
    step = 1 + len(texts) // 2000
    estimate = step * sum(map(len, texts[::step])) + len(texts) + 1
    return even_spans(len(texts) or 1, 1 + len(texts) * characters // estimate)


def split(texts: Sequence[str], hide_contacts: bool, spell_negations: bool = False) -> Chunks:
    parts = parallel_map(
        lambda span: _split(with_terminators(texts[span]), hide_contacts, spell_negations),
        text_spans(texts, PART_CHARACTERS),
    )
    if len(parts) == 1:
        return parts[0]
    # Each part has numbered its own chunks. Its list of them is one more text to number.
    merged = _split(b"".join(part.spelled + b"\0" for part in parts))
    numbers = parallel_map(
        lambda at: merged.numbers[merged.starts[at] :].take(parts[at].numbers), range(len(parts))
    )
    lengths = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
    return Chunks(merged.spelled, np.concatenate(numbers), lengths.cumsum())


def numbered(terms: list[str]) -> tuple[list[str], Array]:
    """The distinct terms, in the order they come, and each term's place among them."""
    # The full stop keeps an empty term from vanishing.
    joined = np.frombuffer(".\0".join([*terms, ""]).encode(), np.uint8).copy()
    found = _numbered(joined, np.array([len(joined)]), np.arange(256, dtype=np.uint8))
    return found.spelled.decode().split(".\n")[:-1], found.numbers


def _split(encoded: bytes, hide_contacts: bool = False, spell_negations: bool = False) -> Chunks:
    joined = np.frombuffer(encoded, np.uint8).copy()
    if hide_contacts:
        # Zeros keep the fact that a text has a phone number, which tells spam from the rest.
        overwrite_contacts(joined, ZERO, True)
    leads = np.flatnonzero((joined >= 0xE2) | (joined == APOSTROPHE))
    if spell_negations:
        _spell_negations(joined, leads)
    _blank_symbols(joined, leads)
    return _numbered(joined, np.flatnonzero(joined == 0) + 1, FOLDED)


def _numbered(joined: Array, ends: Array, folded: Array) -> Chunks:
    spelled, numbers = np.empty(len(joined), np.uint8), np.empty(len(joined) // 2, np.int32)
    starts = np.zeros(len(ends) + 1, np.int64)
    length = _number_chunks(joined, ends, folded, spelled, numbers, starts)
    return Chunks(spelled[:length].tobytes(), numbers[: starts[-1]], starts)


@kernel
def _spell_negations(text: Array, leads: Array) -> None:
    """Write "not" over each word that ends in "n't". The apostrophe would leave only "can"."""
    for at in leads:
        is_curly = text[at] == 0xE2 and text[at + 1] == 0x80 and text[at + 2] == 0x99
        last = at + (3 if is_curly else 1)
        if not (is_curly or text[at] == APOSTROPHE) or FOLDED[text[at - 1]] != _NOT[0]:
            continue
        if FOLDED[text[last]] == _NOT[2] and not FOLDED[text[last + 1]]:
            first = at
            while FOLDED[text[first - 1]] > ZERO + 9 and text[first - 1] < 128:
                first -= 1
            text[first:last] = SPACE
            text[last - 2], text[last - 1] = _NOT[0], _NOT[1]


@kernel
def _blank_symbols(text: Array, leads: Array) -> None:
    """Dashes, curly quotes and emoji. A word that they touch would be a chunk of its own."""
    for at in leads:
        if text[at] == 0xE2 and text[at + 1] == 0x80 and 0x90 <= text[at + 2] <= 0xA7:
            text[at : at + 3] = SPACE  # U+2010 to U+2027
        elif text[at] == 0xF0 and text[at + 1] == 0x9F and 0x8C <= text[at + 2] <= 0xAB:
            text[at : at + 4] = SPACE  # U+1F300 to U+1FAFF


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
                    key ^= (key >> np.uint64(29)) ^ folded[text[at]]
                    key *= np.uint64(0x9E3779B97F4A7C15)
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
