"""Texts as tf-idf rows."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from numbers import Integral
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse as sp
from sklearn.utils.validation import check_is_fitted

from lowdim.features.chunks import text_spans
from lowdim.features.encoder import Encoder
from lowdim.features.labels import is_blank
from lowdim.features.mail import gist
from lowdim.features.stemming import STEMMER_VERSION, as_fitted
from lowdim.features.terms import Analyzer, Counts, Usage, smoothed_idf, stop_list
from lowdim.rows.blocks import MemoryRows, stacked
from lowdim.rows.dask import DaskBlocks, blockwise, no_sparse_rows
from lowdim.rows.lengths import with_unit_lengths
from lowdim.rows.outside import Blocks
from lowdim.runtime.checks import check_count, check_number, is_dask
from lowdim.runtime.errors import InputError, check_choice
from lowdim.runtime.estimator import GivesSparseRows, ReadsTexts, threaded
from lowdim.runtime.progress import progress
from lowdim.runtime.state import Lengths, Saved, declared
from lowdim.runtime.types import Array, Sparse

BLOCK_CHARACTERS = 2**26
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


@dataclass(eq=False, repr=False, kw_only=True)
class TextVectorizer(ReadsTexts, GivesSparseRows, Encoder):
    """Weigh the terms of each text by their count times their inverse document frequency.

    A term is the stem of a lower-cased word of two characters or more that is not a number or a
    stop word. In scripts without spaces, such as Chinese and Thai, it is a pair of characters.
    E-mail addresses and phone numbers give no terms.

    Parameters
    ----------
    language : str
        Whose stems and stop words to use, by its English name in lower case.
    stop_words : "auto", a language, a list of words, or None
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

    Attributes
    ----------
    vocabulary_ : dict from term to column, in alphabetical order
    idf_ : array (n_terms,)
    words_ : list of str
        For each column, its term as it was most often written: "economy" for "economi".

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
    n_jobs: int | None = -1
    verbose: bool | None = None

    saved_state: ClassVar = declared(
        "vocabulary_",
        "words_",
        Saved("idf_", "terms"),
        "_stop_words",
        "_hides_contacts",
        "_stemming",
    )

    def _is_consistent(self, lengths: Lengths) -> bool:
        return list(self.vocabulary_.values()) == list(range(lengths["terms"]))

    @threaded
    def fit(self, X: Any, y: Any = None) -> Self:
        blocks = DaskBlocks.of(X) if is_dask(X) else X
        self._settle()
        if not isinstance(blocks, Blocks):
            self._learn(self._usage_of(check_texts(X)))
        else:
            self._learn(blocks.fold(lambda _, texts: self._usage_of(texts), Usage.merged))
        return self

    @threaded
    def fit_transform(self, X: Any, y: Any = None) -> Sparse:
        if is_dask(X):
            return self.fit(X).transform(X)
        self._settle()
        parts = list(self._counts(check_texts(X)))
        columns = self._learn(Usage.merged(list(map(Usage.of, parts))))
        if len(parts) == 1:
            return self._weigh(parts[0].matrix, columns)
        return stacked(list(map(self._weigh_by_name, parts)))

    @blockwise(no_sparse_rows)
    @threaded
    def transform(self, X: Any) -> Sparse:
        check_is_fitted(self)
        return stacked(list(map(self._weigh_by_name, self._counts(check_texts(X)))))

    def _settle(self) -> None:
        if self.norm is not None:
            check_choice("norm", self.norm, ("l2", "l1"))
        # Kept with the model, so that it reads new texts alike whatever list a library ships later.
        self._stop_words = sorted(stop_list(self.stop_words, self.language))
        self._hides_contacts = True
        self._stemming: tuple[str, bool, dict[str, str]] = STEMMER_VERSION, bool(self.stem), {}

    def analyzer(self) -> Analyzer:
        """What cuts texts into this model's terms, under whichever stemmer is installed."""
        if self._stemming[0] != STEMMER_VERSION:
            terms = list(self.vocabulary_)
            found = as_fitted(self.words_, terms, self.language) if self.stem else (False, {})
            self._stemming = STEMMER_VERSION, *found
        _, stem, renamed = self._stemming
        stopped = frozenset(self._stop_words)
        return Analyzer(stopped, self.language, stem, False, self._hides_contacts, renamed)

    def _usage_of(self, texts: Any) -> Usage:
        parts = self._counts(check_texts(texts)) if len(texts) else []
        return Usage.merged(list(map(Usage.of, parts)))

    def _learn(self, usage: Usage) -> Array:
        """Choose the vocabulary. Returns the column of each of the terms, or -1."""
        if not usage.terms:
            raise InputError(
                "The texts have no terms: only stop words, numbers and single letters. "
                "If those carry the meaning, pass stop_words=None."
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
        if np.shape(self.ngram_range) != (2,):
            raise InputError(
                f"ngram_range must be a pair such as (1, 2), not {self.ngram_range!r}."
            )
        fewest = check_count("ngram_range", self.ngram_range[0])
        most = int(check_number("The end of ngram_range", self.ngram_range[1], fewest, 5))
        analyzer = self.analyzer()
        texts = texts if self.addresses else list(map(gist, texts))
        blocks = text_spans(texts, BLOCK_CHARACTERS)
        with progress("Terms", len(blocks)) as advance:
            for block in blocks:
                yield analyzer.count(texts[block], (fewest, most))
                advance()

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
        """Tf-idf rows. `columns` has the column for each of the counted terms, or -1 to drop it."""
        weighed = MemoryRows(counts).stack(lambda block: self._weigh_block(block, columns))
        return sp.csr_matrix(weighed)  # a matrix, as scikit-learn's vectorizers give

    def _weigh_block(self, counts: Sparse, columns: Array) -> Sparse:
        indices = columns[counts.indices]
        kept = indices >= 0
        earlier = np.concatenate([np.zeros(1, np.int32), np.cumsum(kept, dtype=np.int32)])
        starts, indices, values = earlier[counts.indptr], indices[kept], counts.data[kept]
        values = (1 + np.log(values) if self.sublinear_tf else values) * self.idf_[indices]
        if self.norm:
            values = with_unit_lengths(values, starts, 1 if self.norm == "l1" else 2)
        rows = sp.csr_matrix((values, indices, starts), (counts.shape[0], len(self.idf_)))
        # Transposing twice sorts in linear time, but visits every column.
        return rows.tocsc().tocsr() if rows.nnz > rows.shape[1] // 4 else rows.sorted_indices()
