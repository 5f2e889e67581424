"""The linear SVMs' features of a text: tf-idf of stems, of bigrams and of character 4-grams."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import scipy.sparse as sp

from lowdim.features.terms import Analyzer, Tokens, smoothed_idf
from lowdim.rows.blocks import MemoryRows
from lowdim.rows.lengths import with_unit_lengths
from lowdim.runtime.errors import InputError
from lowdim.runtime.state import Lengths, Saved, declared
from lowdim.runtime.types import Array, Sparse

# A text's first words are most often its title, and count this many times.
LEAD, LEAD_WEIGHT = 15, 3.0
BIGRAM_WEIGHT, CHAR_NGRAM_WEIGHT = 0.5, 0.5
CHAR_NGRAM = 4  # letters
BIAS = 0.3
MOST_COLUMNS = 400_000  # of each kind
RARE_DROPPED_FROM = 1000  # texts; bigrams and ngrams that only one has are then left out
FIRST_IDEOGRAPH = 0x2E80


@dataclass(frozen=True, eq=False)
class TextFeatures:
    """A sorted array of 64-bit hashes stands for the vocabulary of each kind of feature."""

    analyzer: Analyzer
    keys: list[Array]  # of terms, bigrams and ngrams
    idf: Array

    saved_state: ClassVar = declared(Saved("analyzer", part=Analyzer), "keys", Saved("idf", "keys"))

    def _is_consistent(self, lengths: Lengths) -> bool:
        inputs = sum(map(len, self.keys)) + 1
        return lengths["keys"] + 1 == inputs == lengths.setdefault("inputs", inputs)

    @classmethod
    def fit(cls, texts: list[str], analyzer: Analyzer) -> tuple[Self, Sparse]:
        tokens = analyzer.tokens(texts)
        if not tokens.terms:
            raise InputError("The texts have no terms: only single letters and punctuation.")
        keys, blocks, frequencies = [], [], []
        for kind, (seen, counts) in enumerate(_counted(tokens)):
            having = np.bincount(counts.indices, minlength=len(seen))
            least = 2 if kind and len(texts) >= RARE_DROPPED_FROM else 1
            kept = np.argsort(-having, kind="stable")[: min(MOST_COLUMNS, np.sum(having >= least))]
            kept = kept[np.argsort(seen[kept])]
            keys.append(seen[kept])
            blocks.append(counts[:, kept])
            frequencies.append(having[kept])
        fitted = cls(analyzer, keys, smoothed_idf(np.concatenate(frequencies), len(texts)))
        return fitted, fitted._weighed(blocks)

    def __call__(self, texts: list[str]) -> Sparse:
        return self._of(self.analyzer.tokens(texts))

    def _of(self, tokens: Tokens) -> Sparse:
        counted = zip(_counted(tokens), self.keys, strict=True)
        return self._weighed([counts @ _matching(seen, known) for (seen, counts), known in counted])

    def _weighed(self, blocks: list[Sparse]) -> Sparse:
        idfs = np.split(self.idf, np.cumsum([len(known) for known in self.keys])[:-1])
        weighed = []
        for block, idf, weight in zip(
            blocks, idfs, (1, BIGRAM_WEIGHT, CHAR_NGRAM_WEIGHT), strict=True
        ):
            values = with_unit_lengths((1 + np.log(block.data)) * idf[block.indices], block.indptr)
            weighed.append(
                sp.csr_array((weight * values, block.indices, block.indptr), block.shape)
            )
        return with_bias(*weighed)

    def credit(self, text: str, weights: Array) -> tuple[list[str], Array]:
        """The text's words, and (words, labels): how much each added to each score."""
        tokens = self.analyzer.tokens([text])
        values = self._of(tokens).toarray()[0]
        credits = np.zeros((len(tokens.terms), weights.shape[1]))
        first = 0
        for (seen, owners), known in zip(_owners(tokens), self.keys, strict=True):
            found = _matching(seen, known).tocoo()
            columns, shares = first + found.col, owners[:, found.row]
            gains = values[columns, None] * weights[columns]
            credits += shares @ (gains / np.maximum(shares.sum(axis=0), 1)[:, None])
            first += len(known)
        return tokens.words.tolist(), credits


def with_bias(*blocks: Sparse) -> Sparse:
    bias = sp.csr_array(np.full((blocks[0].shape[0], 1), BIAS, np.float32))
    return sp.hstack([*blocks, bias], format="csr", dtype=np.float32)


def _counted(tokens: Tokens) -> list[tuple[Array, Sparse]]:
    """For terms, bigrams and character 4-grams: their hashes, and each text's counts."""
    sequence, starts, count = tokens.sequence, tokens.starts, len(tokens.terms)
    lengths = np.diff(starts)
    places = np.arange(len(sequence)) - np.repeat(starts[:-1], lengths)
    weights = np.where(places < LEAD, np.float32(LEAD_WEIGHT), np.float32(1))
    term_keys, ngram_keys, ngrams = _spelled(tokens.terms)
    terms = _summed(weights, sequence, starts, count)

    seconds = np.flatnonzero(places)
    bigram_keys, bigrams = np.unique(
        _bigram_keys(term_keys, sequence, seconds), return_inverse=True
    )
    bigram_starts = np.append(0, np.maximum(lengths - 1, 0).cumsum())
    return [
        (term_keys, terms),
        (bigram_keys, _summed(weights[seconds], bigrams, bigram_starts, len(bigram_keys))),
        (ngram_keys, MemoryRows(terms).stack(lambda block: block @ ngrams)),
    ]


def _owners(tokens: Tokens) -> list[tuple[Array, Sparse]]:
    """For each kind of feature of one text: its hashes, and which terms each was made from."""
    sequence, count = tokens.sequence, len(tokens.terms)
    term_keys, ngram_keys, ngrams = _spelled(tokens.terms)
    seconds = np.arange(1, len(sequence))
    bigram_keys, bigrams = np.unique(
        _bigram_keys(term_keys, sequence, seconds), return_inverse=True
    )
    both = np.concatenate([sequence[:-1], sequence[1:]]), np.tile(bigrams, 2)
    halves = sp.csr_array((np.ones(len(both[0])), both), shape=(count, len(bigram_keys)))
    return [
        (term_keys, sp.eye_array(count, format="csr")),
        (bigram_keys, halves),
        (ngram_keys, ngrams),
    ]


_ODD = np.uint64(0x9E3779B97F4A7C15)


def _mixed(keys: Array) -> Array:
    return (keys ^ (keys >> np.uint64(31))) * _ODD


def _bigram_keys(term_keys: Array, sequence: Array, seconds: Array) -> Array:
    return _mixed(term_keys)[sequence[seconds - 1]] + term_keys[sequence[seconds]]


def _spelled(terms: list[str]) -> tuple[Array, Array, Sparse]:
    """Returns the terms' hashes, their character 4-grams' hashes, and (terms, 4-grams).

    A 4-gram may include a word's ends, and an ideograph counts by itself. All digits are alike, so
    that a phone number is known for one though it was never seen.
    """
    letters = np.frombuffer(" ".join(["", *terms, " " * CHAR_NGRAM]).encode("utf-32-le"), np.uint32)
    spaces = np.flatnonzero(letters == ord(" "))[: len(terms) + 1]
    term_of = np.repeat(np.arange(len(terms)), np.diff(spaces))
    places = np.arange(len(term_of))
    codes = letters.astype(np.uint64)
    placed = _mixed(_mixed(codes[places] + ((places - spaces[term_of]) << 21).astype(np.uint64)))
    term_keys = np.add.reduceat(placed, spaces[:-1]) if terms else placed

    shapes = np.where((letters >= ord("0")) & (letters <= ord("9")), np.uint64(ord("0")), codes)
    keys = shapes[places]
    for offset in range(1, CHAR_NGRAM):
        keys = _mixed(keys) + shapes[places + offset]
    is_ideograph = letters[places] >= FIRST_IDEOGRAPH
    is_in_word = places + CHAR_NGRAM - 1 <= spaces[term_of + 1]
    kept = is_ideograph | (is_in_word & (letters[places + 1] < FIRST_IDEOGRAPH))
    ngram_keys, ngrams = np.unique(
        np.where(is_ideograph, codes[places], keys)[kept], return_inverse=True
    )
    starts = np.searchsorted(term_of[kept], np.arange(len(terms) + 1))
    return (
        term_keys,
        ngram_keys,
        _summed(np.ones(len(ngrams), np.float32), ngrams, starts, len(ngram_keys)),
    )


def _summed(values: Array, columns: Array, starts: Array, width: int) -> Sparse:
    """A CSR matrix with a row's repeated columns added up. A product does so without sorting."""
    entries = values, columns.astype(np.int32), starts.astype(np.int32)
    same = sp.eye_array(width, dtype=np.float32, format="csr")
    return MemoryRows(sp.csr_array(entries, (len(starts) - 1, width))).stack(
        lambda block: block @ same
    )


def _matching(seen: Array, known: Array) -> Sparse:
    """(seen, known), with 1 where the keys are the same."""
    places = np.searchsorted(known, seen)
    same = places < len(known)
    same[same] = known[places[same]] == seen[same]
    starts = np.append(0, same.cumsum()).astype(np.int32)
    entries = np.ones(starts[-1], np.float32), places[same].astype(np.int32), starts
    return sp.csr_array(entries, (len(seen), len(known)))
