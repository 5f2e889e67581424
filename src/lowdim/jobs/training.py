"""From a labelled dataset to a model, and from a model to its scores on one."""

from dataclasses import asdict, replace
from typing import Any

from lowdim.categorize.categorizer import Categorizer
from lowdim.categorize.scores import Evaluation
from lowdim.categorize.som_classifier import SOMClassifier
from lowdim.features.labels import Labels
from lowdim.io.dataset import Dataset, numbered
from lowdim.io.sharing import shareable_ids
from lowdim.jobs.inputs import encoded, prepared_for
from lowdim.jobs.models import last_step, parameters_of, pipeline_of
from lowdim.runtime.errors import InputError, listed
from lowdim.tables.roles import CATEGORY, NUMBER


def train(dataset: Dataset, notes: list[str], labelled_only: bool = False, **settings: Any) -> Any:
    """A Categorizer for texts, else a SOMClassifier, behind a TableEncoder if there are columns.

    With `labelled_only`, rows that have none of the `top` labels are passed over.
    """
    labels = dataset.require_labels()
    labels = with_a_label(labels, settings.get("top")) if labelled_only else labels
    if dataset.texts is not None and dataset.vectors() is None and not dataset.options.features:
        if unused := dataset.columns(NUMBER, CATEGORY):
            notes.append(
                f"Learned from the text alone. To use {listed(unused, 3)} too, name them with "
                "--features, and the text with --text."
            )
        model: Any = Categorizer(**settings).fit(dataset.texts, labels)
    else:
        if unused := sorted(settings.keys() - parameters_of(SOMClassifier)):
            raise InputError(f"{dataset.name} is no corpus of texts, so {unused[0]} cannot be set.")
        steps, rows = encoded(dataset, notes)
        model = SOMClassifier(**settings).fit(rows, labels)
        model = pipeline_of([*steps, ("classify", model)]) if steps else model
    ids = shareable_ids(dataset)
    model.training_ids_ = None if ids == numbered(len(dataset)) else ids
    model.input_flags_ = dataset.as_remembered()
    return model


def with_a_label(labels: list[Any], top: int | None) -> list[Any]:
    """With None for the rows that have none of the `top` most frequent labels."""
    parsed = Labels.parse(labels, len(labels))
    kept = parsed.only(parsed.by_frequency()[:top])
    narrowed: list[Any] = [None] * len(labels)
    for row, some in zip(kept.rows, kept.lists, strict=True):
        narrowed[row] = (some if parsed.several else some[0]) if some else None
    return narrowed


def evaluate(model: Any, dataset: Dataset, labelled_only: bool) -> Evaluation:
    labels = dataset.require_labels()
    return last_step(model).evaluate(
        prepared_for(model, dataset), labels, labelled_only=labelled_only
    )


def as_record(scores: Evaluation, dataset: Dataset) -> dict[str, Any]:
    """For JSON, with suspects by their ids."""
    record = asdict(replace(scores, suspects=[]))
    del record["scored"]
    return record | {"suspects": [dataset.ids[suspect.row] for suspect in scores.suspects]}
