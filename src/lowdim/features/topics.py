"""Texts as topics: tf-idf, and then LSI, which finds what texts with few common terms share."""

from typing import Any

from lowdim.features.text import TextVectorizer
from lowdim.linear.lsi import LSI
from lowdim.runtime.types import Sparse


def topic_vectorizer(language: str | None, skip: Any) -> TextVectorizer:
    language = language or "english"
    return TextVectorizer(language=language, sublinear_tf=True, addresses=False, skip=skip or None)


def fit_topics(terms: Sparse, count: int, seed: Any = 0) -> LSI:
    return LSI(min(count, *terms.shape), random_state=seed).fit(terms)
