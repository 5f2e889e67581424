"""Which texts have any of some short strings, found in one pass without a call for each text."""

from collections.abc import Mapping, Sequence

import numpy as np

from lowdim.runtime.jit import kernel
from lowdim.runtime.types import Array

_LOWERED = np.frombuffer(bytes(range(256)).lower(), np.uint8)


class Cues:
    """Groups of strings, which match in either case. Each group has one bit of a byte as its key.

    Only the last eight bytes of a string count, and a NUL in it stands for the start of a text.
    """

    def __init__(self, groups: Mapping[int, Sequence[str]]) -> None:
        tails = [cue.encode().lower()[-8:] for group in groups.values() for cue in group]
        self._values = np.array([int.from_bytes(tail) for tail in tails], np.uint64)
        self._masks = np.array([256 ** len(tail) - 1 for tail in tails], np.uint64)
        self._bits = np.repeat(list(groups), list(map(len, groups.values()))).astype(np.uint8)
        # A string's last four bytes are two pairs, and each pair has a table of the groups that it
        # could be from. Few places pass both tables, and only those are compared with each string.
        self._by_pair = np.zeros((2, 256, 256), np.uint8)
        for tail, bit in zip(tails, self._bits, strict=True):
            places: list[int | slice] = [slice(None)] * 3 + list(tail)
            self._by_pair[0, *places[-2:]] |= bit
            self._by_pair[1, *places[-4:-2]] |= bit

    def found_in(self, letters: Array, ends: Array) -> Array:
        """For each of the texts that end at these places, the bits of the groups that it has."""
        tables = *self._by_pair.reshape(2, -1), self._values, self._masks, self._bits
        return _found_in(letters, ends, *tables)


@kernel
def _found_in(
    text: Array,
    ends: Array,
    by_last: Array,
    by_earlier: Array,
    values: Array,
    masks: Array,
    bits: Array,
) -> Array:
    found, start = np.empty(len(ends), np.uint8), 0
    for number, end in enumerate(ends):
        recent, missing = np.uint64(0), 0xFF  # the last eight bytes, and the groups not yet seen
        for at in range(np.uint64(start), np.uint64(end)):
            recent = (recent << np.uint64(8)) | _LOWERED[text[at]]
            if by_last[np.uint16(recent)] & by_earlier[np.uint16(recent >> 16)] & missing:
                for cue in range(len(values)):
                    missing &= ~(bits[cue] * (recent & masks[cue] == values[cue]))
        found[number], start = ~missing, end + 1
    return found
