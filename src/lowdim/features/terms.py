"""From texts to counts of terms, by one set of rules for every script."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress
from typing import Any, ClassVar, NamedTuple

import numpy as np
import regex
import scipy.sparse as sp
import Stemmer
import stop_words

from lowdim.features.chunks import NEWLINE, Chunks, numbered, split
from lowdim.features.stemming import stems_of
from lowdim.features.term_counts import term_counts
from lowdim.features.unicode import normalized
from lowdim.features.utf8 import encoded_parts, with_terminators
from lowdim.runtime.errors import InputError, check_choice
from lowdim.runtime.state import declared
from lowdim.runtime.types import Array, Sparse

LANGUAGES = tuple(sorted({*Stemmer.algorithms(), *stop_words.AVAILABLE_LANGUAGES}))

_UNSPACED = (
    r"[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&\p{L}]"
)
_SPACED = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
_SIGN = rf"{_UNSPACED}\p{{M}}*+"  # one character, with its vowel and tone marks
_SPACED_WORD = rf"[a-z0-9]{{2,}}+(?![\p{{L}}\p{{N}}\p{{M}}])|{_SPACED}[{_SPACED}\p{{M}}]++"
# A newline, which ends a chunk; a word of two characters or more; or, in scripts that are written
# without spaces, each pair of characters, and a character that stands alone.
_TERM = rf"\n|{_SPACED_WORD}|{_SIGN}{_SIGN}|(?<!{_UNSPACED}\p{{M}}*){_SIGN}"
# Pairs overlap, so a pair is looked at and only its first character is passed.
_WORD = regex.compile(rf"(?=[\n\p{{L}}\p{{N}}])(?=({_TERM}))(?:{_SIGN}|\1)", regex.VERSION1)
_INVISIBLE = regex.compile(r"[\u00ad\u0640\u200c\u200d\u2060\ufe00-\ufe0f\ufeff]")
_CONTRACTED = [
    "aren", "couldn", "didn", "doesn", "don", "hadn", "hasn", "isn", "ll", "shouldn", "ve", "wasn",
    "weren", "wouldn",
]  # fmt: skip
_NEGATED = frozenset([
    "arent", "cannot", "cant", "couldnt", "didnt", "doesnt", "dont", "hasnt", "havent", "isnt",
    "wasnt", "wont", "wouldnt",
])  # fmt: skip
_WORD_THAT_COUNTS, _END = 1, 2
_PHRASE = re.compile(r"\w[ -]\w")


def words_in(text: str) -> list[str]:
    text = _INVISIBLE.sub("", text).replace("\u2122", " ")  # NFKC would spell it out, as TM
    # The lower case of the dotted capital I would keep the dot as a second character.
    return _WORD.findall(normalized("NFKC", text).lower().replace("i\u0307", "i"))


def stop_list(choice: Any, language: str) -> frozenset[str]:
    """`choice` is "auto" for the language's own, a language, a list of words, or None."""
    check_choice("language", language, LANGUAGES)
    words: Iterable[str] = ()
    if isinstance(choice, str):
        check_choice("stop_words", choice, ("auto", *LANGUAGES))
        name = language if choice == "auto" else choice
        if name in ("english", "porter"):
            from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

            words = [*ENGLISH_STOP_WORDS, *_CONTRACTED]
        elif (name := name.removesuffix("_porter")) in stop_words.AVAILABLE_LANGUAGES:
            words = stop_words.get_stop_words(name)
    elif isinstance(choice, Collection) and all(isinstance(word, str) for word in choice):
        words = choice
    elif choice is not None:
        raise InputError(f"stop_words must be a language, a list of words or None, not {choice!r}.")
    # A phrase such as "new york" is no term, and stops neither of its words.
    return frozenset(words_in(" ".join(word for word in words if not _PHRASE.search(word))))


def smoothed_idf(frequencies: Array, documents: int) -> Array:
    """Inverse document frequencies as in scikit-learn: ln((1 + n) / (1 + df)) + 1."""
    return (np.log((1 + documents) / (1 + frequencies)) + 1).astype(np.float32)


class Counts(NamedTuple):
    matrix: Sparse  # (texts, terms)
    terms: list[str]
    words: Array  # for each term, how it is most often written


class Usage(NamedTuple):
    """How many of some documents have each term."""

    terms: list[str]
    words: Array
    frequencies: Array
    documents: int

    @classmethod
    def of(cls, counts: Counts) -> "Usage":
        frequencies = np.bincount(counts.matrix.indices, minlength=len(counts.terms))
        return cls(counts.terms, counts.words, frequencies, counts.matrix.shape[0])

    @classmethod
    def merged(cls, parts: "list[Usage]") -> "Usage":
        if len(parts) < 2:
            return parts[0] if parts else cls([], np.empty(0, object), np.empty(0, int), 0)
        terms, words, frequencies, documents = zip(*parts, strict=True)
        distinct, numbers = numbered(list(chain(*terms)))
        firsts = np.unique(numbers, return_index=True)[1]
        totals = np.bincount(numbers, np.concatenate(frequencies)).astype(int)
        return cls(distinct, np.concatenate(words)[firsts], totals, sum(documents))


class Tokens(NamedTuple):
    sequence: Array  # of every term of every text, its place in `terms`
    starts: Array  # text i has sequence[starts[i] : starts[i + 1]]
    terms: list[str]
    words: Array


@dataclass(frozen=True)
class Analyzer:
    stop_words: frozenset[str]
    language: str
    stem: bool = True
    numbers: bool = False  # whether a number is a term
    hides_contacts: bool = False  # whether addresses and phone numbers are kept out of the terms
    # Where the installed stemmer differs from that of a fit: its stems, and the fit's for them.
    renamed: dict[str, str] = field(default_factory=dict)
    spells_negations: bool = False  # whether "can't" and the like count as "not"

    saved_state: ClassVar = declared("stop_words", "language", "stem", "numbers", "hides_contacts")

    def count(self, encoded: list[bytes], sizes: tuple[int, int] = (1, 1)) -> Counts:
        """How often each text has each of the runs of so many terms that occur in these texts."""
        if sizes != (1, 1):
            return _ngrams(self._tokens(encoded), sizes)
        chunks, terms_by_chunk, terms, words = self._cut(encoded)
        return Counts(term_counts(chunks, terms_by_chunk), terms, words)

    def tokens(self, texts: Sequence[str]) -> Tokens:
        return self._tokens(encoded_parts(texts))

    def _tokens(self, encoded: list[bytes]) -> Tokens:
        chunks, terms_by_chunk, terms, words = self._cut(encoded)
        in_order = terms_by_chunk[chunks.numbers]
        return Tokens(in_order.indices, in_order.indptr[chunks.starts], terms, words)

    def _cut(self, encoded: list[bytes]) -> tuple[Chunks, Sparse, list[str], Array]:
        """The chunks, (chunks, terms), the terms, and how each is most often written."""
        if self.language == "turkish":  # where the lower case of "I" has no dot
            encoded = [part.replace(b"I", "\u0131".encode()) for part in encoded]
        # As a first text, the plain stop words get the first numbers.
        first = with_terminators([" ".join(filter(str.isascii, self.stop_words))])
        encoded = [first + encoded[0], *encoded[1:]]
        chunks = split(encoded, self.hides_contacts, self.spells_negations)
        words, words_by_chunk = self._words(chunks.spelled, stopped := chunks.starts[1])
        chunks = chunks._replace(
            numbers=chunks.numbers[stopped:], starts=chunks.starts[1:] - stopped
        )
        stems = stems_of(words, self.language) if self.stem else words.copy()
        if self.spells_negations:
            for at in compress(range(len(words)), map(_NEGATED.__contains__, words)):
                stems[at] = "not"
        if self.renamed:
            stems = [self.renamed.get(stem, stem) for stem in stems]
        if self.numbers:
            stems = [stem or "_" for stem in stems]
        terms, term_of_word = numbered(stems)
        uses = chunks.uses @ words_by_chunk
        # A word's rank is by its uses, and then by how early it came.
        best = np.full(len(terms), -len(words), np.int64)
        np.maximum.at(
            best, term_of_word, uses.astype(np.int64) * len(words) - np.arange(len(words))
        )
        commonest = -best % max(1, len(words))
        by_chunk = _ones(term_of_word[words_by_chunk.indices], words_by_chunk.indptr, len(terms))
        return chunks, by_chunk, terms, np.fromiter(words, object, len(words))[commonest]

    def _words(self, spelled: bytes, stopped: int) -> tuple[list[str], Sparse]:
        """The words that count, and which of them each chunk has, in order.

        The first `stopped` chunks are stop words.
        """
        letters = np.frombuffer(spelled, np.uint8)
        sizes = np.diff(np.flatnonzero(letters == NEWLINE), prepend=-1)
        highest = np.maximum.reduceat(letters, sizes.cumsum() - sizes) if len(sizes) else sizes
        # A chunk in ASCII is a word as it stands, which spares most of them any work in Python.
        intricate, plain = highest > 127, (highest <= 127) & (self.numbers | (highest >= ord("a")))
        plain &= (sizes > 2) | (highest <= ord("9"))
        plain[:stopped] = False
        words = letters[np.repeat(plain, sizes)].tobytes().decode().split()

        found = words_in(letters[np.repeat(intricate, sizes)].tobytes().decode())
        skipped = self.stop_words
        kind = np.array(
            [
                _END if word == "\n" else not (word in skipped or word.isdecimal() > self.numbers)
                for word in found
            ],
            np.uint8,
        )
        counts = plain.astype(np.int32)
        counts[intricate] = np.diff(np.cumsum(kind == _WORD_THAT_COUNTS)[kind == _END], prepend=0)
        words += compress(found, (kind == _WORD_THAT_COUNTS).tolist())
        places = np.empty(len(words), np.int32)
        places[np.argsort(np.repeat(intricate, counts), kind="stable")] = np.arange(len(words))
        return words, _ones(places, np.append(0, counts.cumsum()), len(words))


def _ngrams(tokens: Tokens, sizes: tuple[int, int]) -> Counts:
    """Runs of terms that follow each other in one text, once stop words are gone."""
    sequence, starts, terms, words = *tokens[:3], tokens.words.tolist()
    text_of = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    positions, runs, run_terms, run_words = np.arange(len(sequence)), sequence, terms, words
    parts = []
    for size in range(1, sizes[1] + 1):
        if size > 1:
            fits = positions + size <= starts[text_of[positions] + 1]
            positions = positions[fits]
            codes = runs[fits].astype(np.int64) * len(terms) + sequence[positions + size - 1]
            distinct, runs = np.unique(codes, return_inverse=True)
            pairs = list(
                zip(*(part.tolist() for part in np.divmod(distinct, len(terms) or 1)), strict=True)
            )
            run_terms = [f"{run_terms[head]} {terms[last]}" for head, last in pairs]
            run_words = [f"{run_words[head]} {words[last]}" for head, last in pairs]
        if size >= sizes[0]:
            matrix = _ones(
                runs.astype(np.int32), np.searchsorted(positions, starts), len(run_terms)
            )
            matrix.sum_duplicates()
            parts.append((matrix, run_terms, run_words))
    matrices, all_terms, all_words = zip(*parts, strict=True)
    return Counts(
        sp.hstack(matrices, format="csr"),
        list(chain(*all_terms)),
        np.fromiter(chain(*all_words), object),
    )


def _ones(columns: Array, starts: Array, width: int) -> Sparse:
    values = np.ones(len(columns), np.float32)
    return sp.csr_array((values, columns, starts.astype(np.int32)), shape=(len(starts) - 1, width))
