"""The seam from a Dataset to rows of numbers, from which every job gets its features."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from lowdim.features.encoder import Encoder
from lowdim.features.topics import fit_topics, topic_vectorizer
from lowdim.io.dataset import Dataset
from lowdim.jobs.fitted import FittedJob, Steps
from lowdim.jobs.inputs import input_for
from lowdim.runtime.errors import counted
from lowdim.runtime.types import Matrix
from lowdim.tables.encoder import TableEncoder

TOPICS = 100


def text_decides(dataset: Dataset, is_supervised: bool = False) -> bool:
    """Whether rows are compared by their texts alone. Otherwise a text counts as one column.

    A categoriser learns from the text even beside other columns, unless --features names those.
    """
    if dataset.texts is None or dataset.vectors() is not None:
        return False
    return not (dataset.options.features if is_supervised else dataset.is_tabular)


def new_encoder(dataset: Dataset, scale: str | None = None) -> Encoder | None:
    """The unfitted first step for this dataset, or None for an array, which needs none."""
    if dataset.matrix is not None:
        return None
    if text_decides(dataset):
        return topic_vectorizer()
    return TableEncoder(dataset.roles, scale=scale or dataset.options.scale)


@dataclass(frozen=True)
class Features:
    steps: Steps  # that make the rows from a dataset
    rows: Matrix
    metric: str
    terms: Matrix | None = None  # the encoder's rows, if its columns are terms

    @classmethod
    def fit(cls, dataset: Dataset, notes: list[str], metric: str | None = None) -> Self:
        encoder = new_encoder(dataset, "none" if metric in ("precomputed", "jaccard") else None)
        if encoder is None:
            return cls([], dataset.matrix, metric or "euclidean")
        rows = encoder.fit_transform(getattr(dataset, encoder.reads))
        terms = rows if hasattr(encoder, "words_") else None
        notes += encoder.notes
        if terms is not None and (empty := int(np.sum(np.diff(terms.indptr) == 0))):
            notes.append(f"With no term to go by: {counted(empty, 'text')}, all in one place.")
        return cls([("encode", encoder)], rows, metric or encoder.usual_metric, terms)

    @classmethod
    def of(cls, job: FittedJob, dataset: Dataset) -> Self:
        """What the last step of a fitted job takes."""
        rows, terms = input_for(job, dataset), None
        for _, step in job.steps[:-1]:
            rows = step.transform(rows)
            terms = rows if hasattr(step, "words_") else terms
        metric = job.metric or getattr(job.last, "metric", "euclidean")
        return cls(job.steps[:-1], rows, metric, terms)

    @property
    def encoder(self) -> Any:
        return self.steps[0][1] if self.steps else None

    def as_topics(self, seed: Any) -> Self:
        """The features with topics in place of terms, if those are many and under cosine."""
        if self.terms is None or self.metric != "cosine" or min(self.terms.shape) <= TOPICS:
            return self
        lsi = fit_topics(self.terms, TOPICS, seed)
        return replace(self, steps=[*self.steps, ("reduce", lsi)], rows=lsi.transform(self.terms))
