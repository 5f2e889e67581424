"""From a labelled dataset to a model, and from a model to its scores on one."""

from dataclasses import asdict, replace
from typing import Any

from lowdim.categorize.categorizer import Categorizer
from lowdim.categorize.scores import Evaluation
from lowdim.categorize.som_classifier import SOMClassifier
from lowdim.features.labels import Labels
from lowdim.io.dataset import Dataset, numbered
from lowdim.io.sharing import shareable_ids
from lowdim.jobs.features import Features, text_decides, unused_notes
from lowdim.jobs.fitted import FittedJob, Steps
from lowdim.persistence.records import parameters_of
from lowdim.runtime.errors import InputError

MOST_CATEGORIES = 100_000  # of a column. A linear model needs a weight for each.


def train(
    dataset: Dataset, notes: list[str], labelled_only: bool = False, **settings: Any
) -> FittedJob:
    """A Categorizer for texts, else a SOMClassifier, behind a TableEncoder if there are columns.

    With `labelled_only`, rows that have none of the `top` labels are passed over.
    """
    labels = dataset.require_labels()
    labels = with_a_label(labels, settings.get("top")) if labelled_only else labels
    if text_decides(dataset):
        options = dataset.options
        settings |= {"language": options.language or "english", "skip": options.skip or None}
        steps: Steps = []
        classifier: Any = Categorizer(**settings).fit(dataset.texts, labels)
        notes += unused_notes(dataset) + classifier.vectorizer_.notes
    else:
        if unused := sorted(settings.keys() - parameters_of(SOMClassifier)):
            raise InputError(f"{dataset.name} is no corpus of texts, so {unused[0]} cannot be set.")
        features = Features.fit(dataset, notes, max_categories=MOST_CATEGORIES)
        steps, classifier = features.steps, SOMClassifier(**settings).fit(features.rows, labels)
    ids = shareable_ids(dataset)
    training_ids = None if ids == numbered(len(dataset)) else ids
    return FittedJob([*steps, ("classify", classifier)], dataset.as_remembered(), training_ids)


def with_a_label(labels: list[Any], top: int | None) -> list[Any]:
    """The labels, with None for the rows that have none of the `top` most frequent."""
    parsed = Labels.parse(labels, len(labels))
    kept = parsed.only(parsed.by_frequency()[:top])
    return [x if x != [] else None for x in kept.by_row(len(labels), parsed.several)]


def evaluate(job: FittedJob, dataset: Dataset, labelled_only: bool) -> Evaluation:
    labels = dataset.require_labels()
    return job.last.evaluate(Features.of(job, dataset).rows, labels, labelled_only=labelled_only)


def as_record(scores: Evaluation, dataset: Dataset) -> dict[str, Any]:
    """The scores as a record for JSON, with suspects by their ids."""
    record = asdict(replace(scores, suspects=[]))
    del record["scored"]
    return record | {"suspects": [dataset.ids[suspect.row] for suspect in scores.suspects]}
