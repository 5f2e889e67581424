"""Lines and sentences that many texts repeat, such as disclaimers and "Sent from my phone".

A passage is known by a hash of its letters. Words that have a digit or an "@" are left out of that,
so the lines of one template are one passage whatever numbers they carry. An export may have lost
its line breaks, so the end of a sentence, from any capital on, is a passage too. So is
the label of a field, up to its colon.
"""

from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from lowdim.features.chunks import FOLDED, NEWLINE, SPACE
from lowdim.features.contacts import AT, COLON, ZERO
from lowdim.features.utf8 import with_terminators
from lowdim.runtime.jit import inline, kernel
from lowdim.runtime.types import Array, Sparse

FEWEST_TEXTS, LEAST_SHARE = 4, 0.01  # that must have a passage for it to count as repeated
LEAST_LABELLED = 0.05  # the same for a label, since a rare one is a topic, as in "Excel: no sums"
KEEPING_CONTENT = 0.8  # the share of texts that must have something besides repeated passages
FEWEST_ALTERNATIVES = 8
LONGEST_PHRASE = 24  # bytes in a greeting, or in the value of a field
WRAPPED_FROM = 55  # characters in a line. Mail programs wrap at 72 or so.
WIDE_LEAD = 0xE3
FEWEST_WORDS = 3  # in the end of a sentence
_IS_CAPITAL = np.isin(np.arange(256), range(ord("A"), ord("Z") + 1))
_IS_SMALL = np.isin(np.arange(256), range(ord("a"), ord("z") + 1))
_WIDE_STOPS = [stop.encode() for stop in "\u3002\uff01\uff1f\uff0c\uff1a"]  # which no space follows
_ENDS_SENTENCE = np.isin(np.arange(256), list(b".!?|:"))


class Passages(NamedTuple):
    texts: list[str]
    letters: Array  # the texts in UTF-8, each followed by a NUL
    keys: Array
    spans: Array  # (passages, 3): its text, its start and its end

    @classmethod
    def of(cls, texts: list[str]) -> Self:
        encoded = with_terminators(texts)
        for stop in _WIDE_STOPS:
            # A search for one byte is many times as fast as a search for three.
            encoded = encoded.replace(stop, b".  ") if stop[0] in encoded else encoded
        letters = np.frombuffer(encoded, np.uint8)
        most = np.count_nonzero(letters <= SPACE) + 1
        keys, spans = np.empty(most, np.uint64), np.empty((most, 3), np.int64)
        count = _cut(letters, len(texts), keys, spans) if len(texts) else 0
        return cls(texts, letters, keys[:count][::-1], spans[:count][::-1])

    def repeated(self) -> tuple[Array, Sparse]:
        """The sorted keys of the repeated ones, and which texts have each, as (passages, texts)."""
        texts, text_of = len(self.texts), self.spans[:, 0]
        distinct, numbers = np.unique(self.keys, return_inverse=True)
        entries = np.ones(len(numbers), bool), (numbers, text_of)
        holders = sp.csr_array(entries, (len(distinct), texts))
        counts = np.diff(holders.indptr)
        # Where whole texts are made of stock sentences, those are the content, and only commoner
        # ones can be boilerplate.
        rarest = np.minimum.reduceat(counts[numbers], self._firsts())
        content = np.quantile(rarest, KEEPING_CONTENT) if len(rarest) else 0
        is_repeated = counts >= max(FEWEST_TEXTS, LEAST_SHARE * texts, 2 * content)
        labels = numbers[self.letters[self.spans[:, 2] - 1] == COLON]
        is_repeated[labels] &= counts[labels] >= LEAST_LABELLED * texts
        return distinct[is_repeated], holders[np.flatnonzero(is_repeated)].astype(np.float32)

    def without(self, keys: Array, counts: Array) -> list[str]:
        """The texts with a blank line for each of these passages. Each keeps its rarest one."""
        if not len(keys):
            return self.texts
        places = np.minimum(np.searchsorted(keys, self.keys), len(keys) - 1)
        commonness, firsts = np.where(keys[places] == self.keys, counts[places], 0), self._firsts()
        rarest = np.minimum.reduceat(commonness, firsts).repeat(np.diff(firsts, append=len(places)))
        dropped, kept = self.spans[commonness > rarest], self.letters.copy()
        _blank(kept, dropped)
        texts, parts = self.texts.copy(), kept.tobytes().split(b"\0")
        for at in set(dropped[:, 0].tolist()):
            texts[at] = parts[at].decode()
        return texts

    def are_opening_sentences(self, keys: Array) -> Array:
        """Which of these sorted keys are mostly sentences, before anything of their text's own."""
        is_among, (text_of, starts, ends) = np.isin(self.keys, keys), self.spans.T
        own_start = np.full(len(self.texts), len(self.letters))
        np.minimum.at(own_start, text_of[~is_among], starts[~is_among])
        is_sentence = (ends - starts > LONGEST_PHRASE) | np.isin(
            self.letters[ends - 1], list(b".?")
        )
        votes = np.where(is_sentence & (starts < own_start[text_of]), 1, -1)[is_among]
        return np.bincount(np.searchsorted(keys, self.keys[is_among]), votes, len(keys)) > 0

    def _firsts(self) -> Array:
        """The first passage of each text that has any."""
        return np.flatnonzero(np.diff(self.spans[:, 0], prepend=-1))


def are_alternatives(holders: Sparse) -> Array:
    """Which passages are among many of which most texts have just one, as with stock questions."""
    rows = np.split(holders.indices, holders.indptr[1:-1])[: holders.shape[0]]
    is_taken, exclusive = np.zeros(holders.shape[1], bool), set()
    for row in sorted(rows, key=len, reverse=True):
        if is_taken[row].mean() < 0.1:
            is_taken[row] = True
            exclusive.add(row.tobytes())  # by its texts, which the end of a sentence shares with it
    are_many = len(exclusive) >= FEWEST_ALTERNATIVES and is_taken.mean() > 0.5
    return np.array([are_many and row.tobytes() in exclusive for row in rows], bool)


@kernel
def _blank(letters: Array, spans: Array) -> None:
    for _, start, end in spans:
        letters[start:end] = SPACE
        letters[start] = NEWLINE


@inline
def _is_wrapped(letters: Array, at: int) -> bool:
    """Whether a line break is within a sentence: after a full line, and before a small letter."""
    if at < WRAPPED_FROM or not _IS_SMALL[letters[at + 1]]:
        return False
    is_full = True
    for byte in letters[at - WRAPPED_FROM : at]:
        is_full &= (byte != NEWLINE) & (byte != 0)
    return is_full


@kernel
def _cut(letters: Array, texts: int, keys: Array, spans: Array) -> int:
    """Runs backwards, so that the key of a sentence's end is a step on the way to its own."""
    zero, odd = np.uint64(0), np.uint64(0x9E3779B97F4A7C15)
    key, after_word = zero, zero  # the hash so far, and what it was before this word
    varies = False  # whether this word has a digit or an "@"
    words, end = 0, 0  # of this sentence
    text, count = texts, 0
    for at in range(len(letters) - 1, -2, -1):
        byte = letters[at]  # before the first comes the last, which is a NUL
        if byte > AT:
            key = (key ^ (key >> np.uint64(29)) ^ FOLDED[byte]) * odd if FOLDED[byte] else key
            if byte >= WIDE_LEAD:  # in a script without spaces, each character is a word
                after_word, varies = key, False
        elif byte > SPACE:
            varies |= byte == AT or ZERO <= byte < ZERO + 10
        else:
            words += not varies and key != after_word
            after_word = key = after_word if varies else key
            is_break = byte == 0 or (byte == NEWLINE and not _is_wrapped(letters, at))
            is_label = 0 < words <= 2 and letters[end - 1] == COLON and _IS_CAPITAL[letters[at + 1]]
            is_whole = is_break or is_label or _ENDS_SENTENCE[letters[at - 1]]
            is_end = words >= FEWEST_WORDS and not varies and _IS_CAPITAL[letters[at + 1]]
            if key and (is_whole or (is_end and letters[at + 2] > AT)):
                keys[count] = key
                spans[count, 0], spans[count, 1], spans[count, 2] = text, at + 1, end
                count += 1
            varies = False
            if is_whole:
                key, after_word, words, end, text = zero, zero, 0, at, text - (byte == 0)
    return count
