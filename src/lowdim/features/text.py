"""Texts as tf-idf rows."""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from numbers import Integral
from os import PathLike
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
import Stemmer
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import normalize
from sklearn.utils.validation import check_is_fitted

from lowdim.features.labels import is_blank
from lowdim.features.terms import Analyzer, stop_list
from lowdim.runtime.checks import check_count, check_number
from lowdim.runtime.errors import InputError, check_choice
from lowdim.runtime.estimator import ReadsTexts, threaded
from lowdim.runtime.progress import progress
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
    for position, text in enumerate(checked):
        if not isinstance(text, str):
            if not is_blank(text):
                raise InputError(f"Text {position} is of the type {type(text).__name__}, not str.")
            checked[position] = ""
    if not checked:
        raise InputError("There are no texts.")
    return checked


class TextVectorizer(ReadsTexts, TransformerMixin, BaseEstimator):
    """Weigh the terms of each text by their count times their inverse document frequency.

    A term is the stem of a lower-cased word of two characters or more that is not a number or a
    stop word. In scripts without spaces, such as Chinese and Thai, it is a pair of characters.

    Parameters
    ----------
    language : str
        Whose stems and stop words to use, by its English name in lower case.
    stop_words : "auto", a language, a list of words, or None
    stem : bool
    min_df, max_df : int or float
        Keep the terms that are in this many documents, as a count or as a share. With
        `min_df="auto"`, a corpus of 500 documents or more drops the terms that only one has.
    sublinear_tf : bool
        Use 1 + log(count) in place of the count.
    norm : "l2", "l1" or None
        Scale each row to length one.

    Attributes
    ----------
    vocabulary_ : dict from term to column, in alphabetical order
    idf_ : array (n_terms,)

    Examples
    --------
    >>> TextVectorizer().fit(["The maps", "mapping rows"]).vocabulary_
    {'map': 0, 'row': 1}
    """

    def __init__(
        self,
        *,
        language: str = "english",
        stop_words: Any = "auto",
        stem: bool = True,
        min_df: int | float | str = "auto",
        max_df: int | float = 1.0,
        sublinear_tf: bool = False,
        norm: str | None = "l2",
        n_jobs: int | None = -1,
        verbose: bool | None = None,
    ) -> None:
        self.language = language
        self.stop_words = stop_words
        self.stem = stem
        self.min_df = min_df
        self.max_df = max_df
        self.sublinear_tf = sublinear_tf
        self.norm = norm
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    @threaded
    def fit_transform(self, X: Any, y: Any = None) -> Sparse:
        if self.norm is not None:
            check_choice("norm", self.norm, ("l2", "l1"))
        texts = check_texts(X)
        # Kept with the model, so that it reads new texts alike whatever list a library ships later.
        self._stop_words = sorted(stop_list(self.stop_words, self.language))
        seen: dict[str, int] = {}
        counts = self._count(texts, seen, grow=True)
        if not seen:
            raise InputError(
                "The texts have no terms: only stop words, numbers and single letters. "
                "If those carry the meaning, pass stop_words=None."
            )
        frequencies = np.bincount(counts.indices, minlength=len(seen))
        kept = self._within_limits(frequencies, len(texts))
        terms = sorted(term for term, keep in zip(seen, kept.tolist(), strict=True) if keep)
        columns = np.array([seen[term] for term in terms])
        self.vocabulary_ = {term: column for column, term in enumerate(terms)}
        self.idf_ = (np.log((1 + len(texts)) / (1 + frequencies[columns])) + 1).astype(np.float32)
        return self._weigh(counts[:, columns])

    @threaded
    def transform(self, X: Any) -> Sparse:
        check_is_fitted(self)
        return self._weigh(self._count(check_texts(X), self.vocabulary_, grow=False))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self)
        return np.array(list(self.vocabulary_), dtype=object)

    def _count(self, texts: list[str], vocabulary: dict[str, int], grow: bool) -> Sparse:
        can_stem = self.stem and self.language in Stemmer.algorithms()
        analyzer = Analyzer(frozenset(self._stop_words), self.language if can_stem else None)
        block_of = np.cumsum([len(text) + 1 for text in texts]) // BLOCK_CHARACTERS
        edges = [0, *(np.flatnonzero(np.diff(block_of)) + 1), len(texts)]
        blocks = []
        with progress("Terms", len(edges) - 1) as advance:
            for start, stop in pairwise(edges):
                blocks.append(analyzer.count(texts[start:stop], vocabulary, grow))
                advance()
        for block in blocks:
            block.resize(block.shape[0], len(vocabulary))
        return sp.vstack(blocks, format="csr") if len(blocks) > 1 else blocks[0]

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

    def _weigh(self, counts: Sparse) -> Sparse:
        rows = sp.csr_matrix(counts)  # the type that scikit-learn's vectorizers give
        rows.sort_indices()
        if self.sublinear_tf:
            rows.data = 1 + np.log(rows.data)
        rows.data *= self.idf_[rows.indices]
        return normalize(rows, self.norm, copy=False) if self.norm else rows
