"""Many texts as one run of UTF-8, each followed by a NUL, which kernels can scan on any thread."""

from collections.abc import Sequence

import numpy as np

from lowdim.runtime.jit import inline, kernel
from lowdim.runtime.simd import lowest_bit
from lowdim.runtime.simd_bytes import MATCHED_BYTES, bytes_between, eight_bytes
from lowdim.runtime.threads import even_spans, parallel_map, thread_count
from lowdim.runtime.types import Array

# A block is held in memory at once, and each of its parts goes to one thread.
BLOCK_CHARACTERS, PART_CHARACTERS, SHARED_FROM = 2**26, 2**21, 2**18
_EACH_BYTE = np.uint64(0x0101010101010101)


def text_spans(texts: Sequence[str], characters: int, least: int | None = None) -> list[slice]:
    """Parts of about this many characters, to judge by a sample.

    They may be as small as `least`, where a thread would otherwise be idle.
    """
    step = 1 + len(texts) // 2000
    estimate = step * sum(map(len, texts[::step])) + len(texts) + 1
    characters = min(characters, max(least or characters, estimate // thread_count()))
    return even_spans(len(texts) or 1, 1 + len(texts) * characters // estimate)


def with_terminators(texts: Sequence[str]) -> bytes:
    """The texts in UTF-8, each followed by a NUL."""
    try:
        joined = b"\0".join([*map(str.encode, texts), b""])
    except UnicodeEncodeError:  # half of a surrogate pair
        joined = "\0".join([*texts, ""]).encode(errors="replace")
    if np.count_nonzero(np.frombuffer(joined, np.uint8)) == len(joined) - len(texts):
        return joined
    return with_terminators([text.replace("\0", " ") for text in texts])


def encoded_parts(texts: Sequence[str]) -> list[bytes]:
    return [
        with_terminators(texts[span]) for span in text_spans(texts, PART_CHARACTERS, SHARED_FROM)
    ]


def decoded(part: bytes) -> list[str]:
    return [text.decode() for text in part.split(b"\0")[:-1]]


def ends_in(letters: Array) -> Array:
    ends = np.empty(len(letters) - np.count_nonzero(letters), np.int64)
    _list_ends(letters, ends)
    return ends


@kernel
def _list_ends(text: Array, ends: Array) -> None:
    at = -1
    for number in range(len(ends)):
        ends[number] = at = next_of(text, at + 1, ((0, 0),))


def lowest_by_checksum(parts: list[bytes], count: int) -> list[str]:
    """So many of the distinct texts, which are the same in any order and any parts."""

    def of_part(part: bytes) -> tuple[Array, Array, Array]:
        ends = ends_in(letters := np.frombuffer(part, np.uint8))
        starts = np.append(0, ends + 1)[:-1]
        return _checksums(letters, starts), starts, ends

    found = parallel_map(of_part, parts)
    keys, starts, ends = map(np.concatenate, zip(*found, strict=True))
    part_of = np.repeat(np.arange(len(parts)), [len(each[0]) for each in found])
    # Sorting the keys alone is many times as fast as sorting their places.
    ordered = np.sort(keys)
    lowest = np.append(ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]])[:count]
    low = np.flatnonzero(keys <= lowest.max(initial=0))
    chosen = low[np.unique(keys[low], return_index=True)[1]]
    places = zip(*(x[chosen].tolist() for x in (part_of, starts, ends)), strict=True)
    return [parts[part][start:end].decode() for part, start, end in places]


@kernel
def _checksums(text: Array, starts: Array) -> Array:
    keys = np.empty(len(starts), np.uint64)
    for number, start in enumerate(starts):
        keys[number] = hash_to_nul(text, start)
    return keys


@inline
def next_of(text: Array, at: int, ranges: tuple[tuple[int, int], ...]) -> int:
    """The next place of a byte in any of these ranges, ends included, or else the length."""
    while at + MATCHED_BYTES <= len(text):
        bits = 0
        for low, high in ranges:
            bits |= bytes_between(text, at, low, high)
        if bits:
            return at + lowest_bit(bits)
        at += MATCHED_BYTES
    for place in range(at, len(text)):
        for low, high in ranges:
            if low <= text[place] <= high:
                return place
    return len(text)


@inline
def hash_to_nul(text: Array, at: int) -> np.uint64:
    """A 64-bit hash of the bytes before the next NUL, taken eight at a time."""
    key = np.uint64(0)
    while True:
        if at + 8 <= len(text):
            eight = eight_bytes(text, at)
        else:
            eight = np.uint64(0)
            for place in range(len(text) - 1, at - 1, -1):
                eight = eight << np.uint64(8) | text[place]
        # The lowest bit of this is the top bit of the first NUL, if there is one.
        nuls = (eight - _EACH_BYTE) & ~eight & (_EACH_BYTE << np.uint64(7))
        key = (key ^ (eight & (nuls ^ (nuls - np.uint64(1))))) * np.uint64(0x9E3779B97F4A7C15)
        key = (key ^ (key >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
        if nuls:
            return key
        key, at = key ^ (key >> np.uint64(32)), at + 8
