"""The seam from a Dataset to rows of numbers, from which every job gets its features."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from lowdim.features.counts import CountNormalizer, are_raw_counts
from lowdim.features.encoder import Encoder
from lowdim.features.topics import fit_topics, topic_vectorizer
from lowdim.io.dataset import Dataset
from lowdim.jobs.fitted import FittedJob, Steps
from lowdim.jobs.inputs import input_for
from lowdim.linear.pca import PCA
from lowdim.runtime.errors import counted, listed
from lowdim.runtime.types import Matrix
from lowdim.tables.roles import CATEGORY, NUMBER, TEXT

TOPICS, COUNT_COMPONENTS = 100, 50


def text_decides(dataset: Dataset) -> bool:
    """Whether rows are compared by their texts alone, and any other columns only colour them.

    They are, unless the text is a mere remark, or vectors or --features give the distances.
    """
    if dataset.texts is None or dataset.vectors() is not None:
        return False
    return not (dataset.has_side_text or (dataset.options.features and dataset.is_tabular))


def unused_notes(dataset: Dataset) -> list[str]:
    """Which columns could have counted and do not, and how to have them count."""
    if dataset.vectors() is not None:
        return []
    if text_decides(dataset) and (unused := dataset.columns(NUMBER, CATEGORY)):
        return [
            f"Rows are compared by the text alone. To use {listed(unused, 3)} too, name them with "
            "--features, and the text with --text."
        ]
    if dataset.has_side_text:
        return [
            f"Rows are compared by their other columns, not by {listed(dataset.columns(TEXT))}. "
            "To compare them by that, name it with --text."
        ]
    return []


def new_encoder(dataset: Dataset, **settings: Any) -> Encoder | None:
    """The unfitted first step for this dataset, or None for an array that needs none.

    The `settings` are for a TableEncoder.
    """
    options = dataset.options
    if dataset.matrix is not None:
        scale = settings.get("scale", options.scale)
        may_be_counts = dataset.may_be_counts and scale == "auto" and "counts" not in options.skip
        are_counts = scale == "counts" or (may_be_counts and are_raw_counts(dataset.matrix))
        return CountNormalizer() if are_counts else None
    if text_decides(dataset):
        return topic_vectorizer(options.language, options.skip)
    return dataset.table_encoder().set_params(**settings)


@dataclass(frozen=True)
class Features:
    steps: Steps  # that make the rows from a dataset
    rows: Matrix
    metric: str
    terms: Matrix | None = None  # the encoder's rows, if its columns are terms

    @classmethod
    def fit(
        cls, dataset: Dataset, notes: list[str], metric: str | None = None, **settings: Any
    ) -> Self:
        settings |= {"scale": "none"} if metric in ("precomputed", "jaccard") else {}
        encoder = new_encoder(dataset, **settings)
        if encoder is None:
            return cls([], dataset.matrix, metric or "euclidean")
        rows = encoder.fit_transform(getattr(dataset, encoder.reads))
        terms = rows if hasattr(encoder, "words_") else None
        notes += unused_notes(dataset) + encoder.notes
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

    def condensed(self, seed: Any) -> Self:
        """The features with topics in place of many terms, or components in place of counts."""
        if self.terms is not None and self.metric == "cosine" and min(self.terms.shape) > TOPICS:
            reducer: Any = fit_topics(self.terms, TOPICS, seed)
        elif getattr(self.encoder, "total_", None) and min(self.rows.shape) > COUNT_COMPONENTS:
            reducer = PCA(COUNT_COMPONENTS, random_state=seed).fit(self.rows)
        else:
            return self
        steps = [*self.steps, ("reduce", reducer)]
        return replace(self, steps=steps, rows=reducer.transform(self.rows))
