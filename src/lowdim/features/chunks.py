"""The fast pass over texts: cut them into chunks, and number each distinct chunk.

A chunk is a run of bytes between spaces, common punctuation and emoji. Everything that needs to
know about Unicode or a language then runs once for each distinct chunk, not for each occurrence.
"""

from itertools import compress
from typing import NamedTuple

import numpy as np

from lowdim.features.contacts import APOSTROPHE, ZERO, overwrite_contacts
from lowdim.features.utf8 import ends_in, hash_to_nul, next_of
from lowdim.runtime.jit import inline, kernel
from lowdim.runtime.simd import lowest_bit, prefetch
from lowdim.runtime.simd_bytes import MATCHED_BYTES, bytes_between
from lowdim.runtime.threads import parallel_map
from lowdim.runtime.types import Array

NEWLINE, SPACE = b"\n "
_NOT = np.frombuffer(b"not", np.uint8)
# Each byte in lower case, or 0 for a byte that ends a chunk.
FOLDED = np.array(
    [byte if byte > 127 else ord(chr(byte).lower()) * chr(byte).isalnum() for byte in range(256)],
    np.uint8,
)
_SYMBOLS = (APOSTROPHE, APOSTROPHE), (0xE2, 0xF0)  # the ranges of their first bytes
BATCH = 64  # chunks, whose slots are fetched from memory together


class Chunks(NamedTuple):
    spelled: bytes  # the distinct chunks in the order they first come, each followed by a newline
    uses: Array  # how often each of those comes
    numbers: Array  # of every chunk of every text, in order
    starts: Array  # text i has numbers[starts[i] : starts[i + 1]]


def split(encoded: list[bytes], hide_contacts: bool, spell_negations: bool = False) -> Chunks:
    parts = parallel_map(lambda part: _split(part, hide_contacts, spell_negations), encoded)
    if len(parts) == 1:
        return parts[0]
    # Each part has numbered its own chunks. Its list of them is one more text to number.
    merged = _split(b"".join(part.spelled + b"\0" for part in parts))
    uses = np.bincount(merged.numbers, np.concatenate([part.uses for part in parts]))
    offsets = np.cumsum([0, *(len(part.numbers) for part in parts)])
    numbers = np.empty(offsets[-1], merged.numbers.dtype)

    def renumber(at: int) -> None:
        _renumber(parts[at].numbers, merged.numbers[merged.starts[at] :], numbers[offsets[at] :])

    parallel_map(renumber, range(len(parts)))
    lengths = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
    return Chunks(merged.spelled, uses, numbers, lengths.cumsum())


def numbered(terms: list[str]) -> tuple[list[str], Array]:
    """The distinct terms, in the order they come, and each term's place among them."""
    # The full stop keeps an empty term from vanishing.
    joined = np.frombuffer(".\0".join([*terms, ""]).encode(), np.uint8).copy()
    numbers = _numbered(joined, np.array([len(joined)])).numbers
    is_new = np.diff(np.maximum.accumulate(numbers), prepend=-1) > 0
    return list(compress(terms, is_new.tolist())), numbers


def _split(encoded: bytes, hide_contacts: bool = False, spell_negations: bool = False) -> Chunks:
    joined = np.frombuffer(encoded, np.uint8).copy()
    if hide_contacts:
        # Zeros keep the fact that a text has a phone number, which tells spam from the rest.
        overwrite_contacts(joined, ZERO, True)
    _blank_symbols(joined, spell_negations)
    ends = ends_in(joined)
    _fold(joined)
    return _numbered(joined, ends)


def _numbered(joined: Array, ends: Array) -> Chunks:
    firsts = np.empty(len(joined) // 2 + 1, np.int32 if len(joined) < 2**31 else np.int64)
    firsts = firsts[: _list_chunks(joined, firsts)]
    starts = np.append(0, np.searchsorted(firsts, ends.astype(firsts.dtype)))
    spelled = np.empty(len(joined), np.uint8)
    uses = np.empty(len(firsts), np.int64)
    length, distinct = _number_chunks(joined, firsts, spelled, uses)
    return Chunks(spelled[:length].tobytes(), uses[:distinct], firsts, starts)


@kernel
def _blank_symbols(text: Array, spell_negations: bool) -> None:
    """Dashes, curly quotes and emoji. A word that they touch would be a chunk of its own."""
    at = 0
    while True:
        at = next_of(text, at, _SYMBOLS)
        if at == len(text):
            return
        if spell_negations:
            _spell_negation(text, at)
        if text[at] == 0xE2 and text[at + 1] == 0x80 and 0x90 <= text[at + 2] <= 0xA7:
            text[at : at + 3] = SPACE  # U+2010 to U+2027
        elif text[at] == 0xF0 and text[at + 1] == 0x9F and 0x8C <= text[at + 2] <= 0xAB:
            text[at : at + 4] = SPACE  # U+1F300 to U+1FAFF
        at += 1


@inline
def _spell_negation(text: Array, at: int) -> None:
    """Write "not" over a word that ends in "n't" here. The apostrophe would leave only "can"."""
    is_curly = text[at] == 0xE2 and text[at + 1] == 0x80 and text[at + 2] == 0x99
    last = at + (3 if is_curly else 1)
    if not (is_curly or text[at] == APOSTROPHE) or FOLDED[text[at - 1]] != _NOT[0]:
        return
    if FOLDED[text[last]] == _NOT[2] and not FOLDED[text[last + 1]]:
        first = at
        while FOLDED[text[first - 1]] > ZERO + 9 and text[first - 1] < 128:
            first -= 1
        text[first:last] = SPACE
        text[last - 2], text[last - 1] = _NOT[0], _NOT[1]


@kernel
def _fold(text: Array) -> None:
    """As `FOLDED` would, but by arithmetic, which takes many bytes at a time."""
    for at in range(len(text)):
        byte = text[at]
        is_letter = np.uint8((byte | 0x20) - ord("a")) < 26
        is_kept = (byte > 127) | (np.uint8(byte - ZERO) < 10)
        text[at] = byte | 0x20 if is_letter else byte if is_kept else 0


@kernel
def _list_chunks(text: Array, firsts: Array) -> int:
    """Where each run of bytes between NULs begins. Returns how many there are."""
    count, follows_nul = 0, 1
    whole = len(text) - len(text) % MATCHED_BYTES
    for start in range(0, whole, MATCHED_BYTES):
        nuls = bytes_between(text, start, 0, 0)
        bits = ((nuls << 1) | follows_nul) & ~nuls & (2**MATCHED_BYTES - 1)
        follows_nul = nuls >> (MATCHED_BYTES - 1)
        while True:  # eight at a time, since a loop's end costs more than a few idle turns
            for _ in range(8):
                firsts[np.uint64(count)] = start + lowest_bit(bits | 2**MATCHED_BYTES)
                count, bits = count + (bits != 0), bits & (bits - 1)
            if not bits:
                break
    for at in range(whole, len(text)):
        if text[at] and not text[at - 1]:
            firsts[count], count = at, count + 1
    return count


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
def _number_chunks(text: Array, firsts: Array, spelled: Array, uses: Array) -> tuple[int, int]:
    """Write each chunk's number over its place in `firsts`, spell the new ones, and count all."""
    # A slot holds a chunk's 64-bit hash, which stands for it, and its number plus one.
    table = np.zeros((256, 2), np.uint64)
    keys, one = np.empty(BATCH, np.uint64), np.uint64(1)
    distinct, length = 0, 0
    for start in range(0, len(firsts), BATCH):
        if 2 * (distinct + BATCH) > len(table):
            table = _grown(table)
        batch, mask = firsts[start : start + BATCH], np.uint64(len(table) - 1)
        for chunk in range(len(batch)):
            keys[chunk] = key = hash_to_nul(text, batch[chunk])
            prefetch(table, 2 * np.int64((key >> np.uint64(32)) & mask))
        for chunk in range(len(batch)):
            key = keys[chunk]
            slot = (key >> np.uint64(32)) & mask
            while table[slot, 0] != key and table[slot, 1]:
                slot = (slot + one) & mask
            if not table[slot, 1]:
                at, uses[distinct] = batch[chunk], 0
                distinct += 1
                table[slot, 0], table[slot, 1] = key, distinct
                while text[at]:
                    spelled[length] = text[at]
                    at, length = at + 1, length + 1
                spelled[length] = NEWLINE
                length += 1
            batch[chunk] = number = table[slot, 1] - one
            uses[number] += 1
    return length, distinct


@kernel
def _renumber(numbers: Array, anew: Array, out: Array) -> None:
    for at in range(len(numbers)):
        out[at] = anew[np.uint32(numbers[at])]
