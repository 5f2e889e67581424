"""From texts to counts of terms, by one set of rules for every script."""

import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import regex
import scipy.sparse as sp
import Stemmer
import stop_words
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from lowdim.features.chunks import split
from lowdim.runtime.errors import InputError, check_choice
from lowdim.runtime.types import Sparse

LANGUAGES = tuple(sorted({*Stemmer.algorithms(), *stop_words.AVAILABLE_LANGUAGES}))

_UNSPACED = (
    r"[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&\p{L}]"
)
_SPACED = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
_SIGN = rf"{_UNSPACED}\p{{M}}*+"  # one character, with its vowel and tone marks
# A newline, which ends a chunk; a word of two characters or more; or, in scripts that are written
# without spaces, each pair of characters, and a character that stands alone.
_WORD = regex.compile(
    rf"(?|(\n|[a-z0-9]{{2,}}+(?=\n)|{_SPACED}[{_SPACED}\p{{M}}]++)"
    rf"|(?=({_SIGN}{_SIGN})){_SIGN}|(?<!{_UNSPACED}\p{{M}}*)({_SIGN}))",
    regex.VERSION1,
)
_INVISIBLE = regex.compile(r"[\u00ad\u200c\u200d\u2060\ufe00-\ufe0f\ufeff]")


def words_in(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).lower())


def stop_list(choice: Any, language: str) -> frozenset[str]:
    """`choice` is "auto" for the language's own, a language, a list of words, or None."""
    check_choice("language", language, LANGUAGES)
    words: Iterable[str] = ()
    if isinstance(choice, str):
        check_choice("stop_words", choice, ("auto", *LANGUAGES))
        name = language if choice == "auto" else choice
        if name in ("english", "porter"):
            words = ENGLISH_STOP_WORDS
        elif name in stop_words.AVAILABLE_LANGUAGES:
            words = stop_words.get_stop_words(name)
    elif isinstance(choice, Collection) and all(isinstance(word, str) for word in choice):
        words = choice
    elif choice is not None:
        raise InputError(f"stop_words must be a language, a list of words or None, not {choice!r}.")
    return frozenset(words_in(" ".join(words)))


@dataclass(frozen=True)
class Analyzer:
    stop_words: frozenset[str]
    stemmer: str | None

    def count(self, texts: Sequence[str], vocabulary: dict[str, int], grow: bool) -> Sparse:
        """How often each text has each term. New terms join the vocabulary if it may `grow`."""
        chunks = split(texts)
        words = words_in(chunks.distinct)
        useful = [word for word in dict.fromkeys(words) if self._is_useful(word)]
        terms = Stemmer.Stemmer(self.stemmer, 0).stemWords(useful) if self.stemmer else useful
        if grow:
            numbers = [vocabulary.setdefault(term, len(vocabulary)) for term in terms]
        else:
            numbers = [vocabulary.get(term, _NO_TERM) for term in terms]
        number_of = dict(zip(useful, numbers, strict=True))
        number_of["\n"] = _END_OF_CHUNK

        sequence = np.array([number_of.get(word, _NO_TERM) for word in words], np.int32)
        is_term = sequence >= 0
        starts = np.concatenate([[0], np.cumsum(is_term)[sequence == _END_OF_CHUNK]])
        terms_by_chunk = _ones(sequence[is_term], starts, len(vocabulary))
        return _ones(chunks.numbers, chunks.starts, len(starts) - 1) @ terms_by_chunk

    def _is_useful(self, word: str) -> bool:
        return word not in self.stop_words and not word.isdecimal() and word != "\n"


_NO_TERM, _END_OF_CHUNK = -1, -2


def _ones(columns: Any, starts: Any, width: int) -> Sparse:
    values = np.ones(len(columns), np.float32)
    return sp.csr_array((values, columns, starts.astype(np.int32)), shape=(len(starts) - 1, width))
