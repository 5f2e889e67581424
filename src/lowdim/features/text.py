"""Texts as tf-idf rows."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, count
from numbers import Integral
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from lowdim.features.cleaning import SAMPLED_TEXTS, Cleaner, sample_of
from lowdim.features.encoder import Encoder
from lowdim.features.function_words import dropped_words, languages_in
from lowdim.features.labels import is_blank
from lowdim.features.mail import gist
from lowdim.features.stemming import STEMMER_VERSION, as_fitted
from lowdim.features.steps import skipped
from lowdim.features.terms import LANGUAGES, Analyzer, Counts, Usage, smoothed_idf, stop_list
from lowdim.features.utf8 import BLOCK_CHARACTERS, encoded_parts, lowest_by_checksum, text_spans
from lowdim.features.weighing import tf_idf
from lowdim.rows.blocks import stacked
from lowdim.rows.dask import DaskBlocks, blockwise, no_sparse_rows
from lowdim.rows.outside import Blocks
from lowdim.runtime.checks import check_count, check_number, is_dask
from lowdim.runtime.errors import InputError, check_choice, listed
from lowdim.runtime.estimator import GivesSparseRows, ReadsTexts, threaded
from lowdim.runtime.progress import progress
from lowdim.runtime.state import Lengths, Saved, declared
from lowdim.runtime.types import Array, Sparse

RARE_TERMS_DROPPED_FROM = 500  # documents


def check_texts(texts: Any) -> list[str]:
    """A list of strings, in which a missing text is an empty one."""
    if getattr(texts, "ndim", 1) == 2 and texts.shape[1] == 1:
        texts = np.asarray(texts)[:, 0]
    single = isinstance(texts, str | bytes | PathLike | Mapping) or not isinstance(texts, Iterable)
    if single or len(getattr(texts, "shape", "1")) != 1:
        raise InputError(
            f"Expected a list or a column of texts, not a {type(texts).__name__}. "
            "Put a single text in a list, and open a file with lowdim.read."
        )
    checked = texts.to_pylist() if hasattr(texts, "to_pylist") else list(texts)
    for position, text in enumerate(() if set(map(type, checked)) == {str} else checked):
        if not isinstance(text, str):
            if not is_blank(text):
                raise InputError(f"Text {position} is of the type {type(text).__name__}, not str.")
            checked[position] = ""
    if not checked:
        raise InputError("There are no texts.")
    return checked


def _sample_of_block(_: int, texts: Any) -> list[str]:
    return sample_of(check_texts(texts)) if len(texts) else []


@dataclass(eq=False, repr=False, kw_only=True)
class TextVectorizer(ReadsTexts, GivesSparseRows, Encoder):
    """Weigh the terms of each text by their count times their inverse document frequency.

    A term is the stem of a lower-cased word of two characters or more that is not a number or a
    stop word. In scripts without spaces, such as Chinese and Thai, it is a pair of characters.
    E-mail addresses and phone numbers give no terms. Nor do markup, links, quoted replies,
    signatures, and lines that many of the texts repeat.

    Parameters
    ----------
    language : str
        Whose stems and stop words to use, by its English name in lower case.
    stop_words : "auto", a language, a list of words, or None
        "auto" is the function words of `language` and of any other that the texts are written in,
        less negations. A language's name gives its published list.
    stem : bool
    min_df, max_df : int or float
        Keep the terms that are in this many documents, as a count or as a share. With
        `min_df="auto"`, a corpus of 500 documents or more drops the terms that only one has.
    ngram_range : (int, int)
        The fewest and the most words in a term, up to 5. Stop words between them are passed over.
    sublinear_tf : bool
        Use 1 + log(count) in place of the count.
    norm : "l2", "l1" or None
        Scale each row to length one.
    addresses : bool
        If false, a mail counts without its headers, but for the subject, and without lines that
        have an address. Those would group mails by where they came from.
    skip : a step's name, a list of them, "all" or None
        What to leave in the texts: "markup", "links", "quotes", "signatures" or "boilerplate".

    Attributes
    ----------
    vocabulary_ : dict from term to column, in alphabetical order
    idf_ : array (n_terms,)
    words_ : list of str
        For each column, its term as it was most often written: "economy" for "economi".
    languages_ : list of str
        `language`, and any others that were found in the texts.

    Examples
    --------
    >>> TextVectorizer().fit(["The maps", "mapping rows"]).vocabulary_
    {'map': 0, 'row': 1}
    """

    language: str = "english"
    stop_words: Any = "auto"
    stem: bool = True
    min_df: int | float | str = "auto"
    max_df: int | float = 1.0
    ngram_range: tuple[int, int] = (1, 1)
    sublinear_tf: bool = False
    norm: str | None = "l2"
    addresses: bool = True
    skip: Any = None
    n_jobs: int | None = -1
    verbose: bool | None = None

    saved_state: ClassVar = declared(
        "vocabulary_",
        "words_",
        Saved("idf_", "terms"),
        "_stop_words",
        "_hides_contacts",
        "_stemming",
        Saved("_cleaner", part=Cleaner, optional=True),
        Saved("_spells_negations", optional=True),
        Saved("languages_", optional=True),
    )
    # For a model whose file has neither.
    _cleaner = Cleaner()
    _spells_negations = False

    def _is_consistent(self, lengths: Lengths) -> bool:
        return list(self.vocabulary_.values()) == list(range(lengths["terms"]))

    @threaded
    def fit(self, X: Any, y: Any = None) -> Self:
        blocks = DaskBlocks.of(X) if is_dask(X) else X
        if not isinstance(blocks, Blocks):
            self._learn(Usage.merged(list(map(Usage.of, self._settled_counts(check_texts(X))))))
        else:
            self._settle(blocks.fold(_sample_of_block, lambda x: sample_of(list(chain(*x)))))
            self._learn(blocks.fold(lambda _, texts: self._usage_of(texts), Usage.merged))
        return self

    @threaded
    def fit_transform(self, X: Any, y: Any = None) -> Sparse:
        if is_dask(X):
            return self.fit(X).transform(X)
        parts = list(self._settled_counts(check_texts(X)))
        columns = self._learn(Usage.merged(list(map(Usage.of, parts))))
        if len(parts) == 1:
            return self._weigh(parts[0].matrix, columns)
        return stacked(list(map(self._weigh_by_name, parts)))

    @blockwise(no_sparse_rows)
    @threaded
    def transform(self, X: Any) -> Sparse:
        check_is_fitted(self)
        return stacked(list(map(self._weigh_by_name, self._counts(check_texts(X)))))

    def _settled_counts(self, texts: list[str]) -> Iterator[Counts]:
        if not self.addresses or len(text_spans(texts, BLOCK_CHARACTERS)) > 1:
            self._settle(sample_of(texts))
            return self._counts(texts)
        # Texts that fit in one block are encoded only once.
        self._settle(lowest_by_checksum(encoded := encoded_parts(texts), SAMPLED_TEXTS))
        return iter([self._count(encoded)])

    def _settle(self, sample: list[str]) -> None:
        """Decide how to read texts, from a sample of them."""
        if self.norm is not None:
            check_choice("norm", self.norm, ("l2", "l1"))
        check_choice("language", self.language, LANGUAGES)
        is_auto = isinstance(self.stop_words, str) and self.stop_words == "auto"
        self._cleaner, sample = Cleaner.fit(self._bodies(sample), skipped(self.skip), self.language)
        self._spells_negations = is_auto
        self.languages_ = languages_in(sample, self.language)
        # Kept with the model, so that it reads new texts alike whatever list a library ships later.
        self._stop_words = sorted(
            dropped_words(self.languages_, sample)
            if is_auto
            else stop_list(self.stop_words, self.language)
        )
        self._hides_contacts = True
        self._stemming: tuple[str, bool, dict[str, str]] = STEMMER_VERSION, bool(self.stem), {}

    def cleaned(self, texts: list[str]) -> list[str]:
        """What of each text gives terms."""
        return self._cleaner(self._bodies(texts))

    @property
    def treatments(self) -> list[str]:
        """What the fit left out of the texts, and in how many of them."""
        shares = self._cleaner.shares.items()
        return [f"{step} (in {share:.0%})" for step, share in shares if share >= 0.005]

    @property
    def notes(self) -> list[str]:
        notes = [f"Left out of the texts: {', '.join(x)}." for x in [self.treatments] if x]
        if others := getattr(self, "languages_", [])[1:]:
            notes.append(f"Also found in the texts: {listed(others)}. --language picks the stems.")
        return notes

    def analyzer(self) -> Analyzer:
        """What cuts texts into this model's terms, under whichever stemmer is installed."""
        if self._stemming[0] != STEMMER_VERSION:
            terms = list(self.vocabulary_)
            found = as_fitted(self.words_, terms, self.language) if self.stem else (False, {})
            self._stemming = STEMMER_VERSION, *found
        _, stem, renamed = self._stemming
        stopped = frozenset(self._stop_words)
        return Analyzer(
            stopped,
            self.language,
            stem,
            False,
            self._hides_contacts,
            renamed,
            self._spells_negations,
        )

    def _usage_of(self, texts: Any) -> Usage:
        parts = self._counts(check_texts(texts)) if len(texts) else []
        return Usage.merged(list(map(Usage.of, parts)))

    def _learn(self, usage: Usage) -> Array:
        """Choose the vocabulary. Returns the column of each of the terms, or -1."""
        if not usage.terms:
            raise InputError(
                "The texts have no terms: only stop words, numbers and single letters. If those "
                'carry the meaning, make a word of each, such as "gradeA" for "A".'
            )
        kept = np.flatnonzero(self._within_limits(usage.frequencies, usage.documents))
        terms = list(map(usage.terms.__getitem__, kept.tolist()))
        order = sorted(range(len(terms)), key=terms.__getitem__)
        kept = kept[order]
        self.vocabulary_ = dict(zip(map(terms.__getitem__, order), count()))
        self.words_ = usage.words[kept].tolist()
        self.idf_ = smoothed_idf(usage.frequencies[kept], usage.documents)
        columns = np.full(len(usage.terms), -1, np.int32)
        columns[kept] = np.arange(len(kept))
        return columns

    def _weigh_by_name(self, counts: Counts) -> Sparse:
        columns = [self.vocabulary_.get(term, -1) for term in counts.terms]
        return self._weigh(counts.matrix, np.array(columns, np.int32))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self)
        return np.array(list(self.vocabulary_), dtype=object)

    def _counts(self, texts: list[str]) -> Iterator[Counts]:
        blocks = text_spans(texts, BLOCK_CHARACTERS)
        with progress("Terms", len(blocks)) as advance:
            for block in blocks:
                yield self._count(encoded_parts(self._bodies(texts[block])))
                advance()

    def _bodies(self, texts: list[str]) -> list[str]:
        return texts if self.addresses else list(map(gist, texts))

    def _count(self, encoded: list[bytes]) -> Counts:
        if np.shape(self.ngram_range) != (2,):
            raise InputError(
                f"ngram_range must be a pair such as (1, 2), not {self.ngram_range!r}."
            )
        fewest = check_count("ngram_range", self.ngram_range[0])
        most = int(check_number("The end of ngram_range", self.ngram_range[1], fewest, 5))
        return self.analyzer().count(self._cleaner.of_encoded(encoded), (fewest, most))

    def _within_limits(self, frequencies: Array, documents: int) -> Array:
        def limit(name: str, value: Any) -> float:
            if isinstance(value, Integral):
                return check_count(name, value, 0)
            return check_number(name, value, 0, 1) * documents

        kept = frequencies <= limit("max_df", self.max_df)
        if self.min_df != "auto":
            kept &= frequencies >= limit("min_df", self.min_df)
        elif documents >= RARE_TERMS_DROPPED_FROM and (frequencies[kept] > 1).any():
            kept &= frequencies > 1
        if not kept.any():
            raise InputError(
                f"No term is between min_df={self.min_df} and max_df={self.max_df}. Widen them."
            )
        return kept

    def _weigh(self, counts: Sparse, columns: Array) -> Sparse:
        return tf_idf(counts, columns, self.idf_, self.sublinear_tf, self.norm)
