"""A job's model: one estimator, or a Pipeline of them."""

import inspect
from collections.abc import Iterator
from typing import Any

from lowdim.runtime.errors import counted

Steps = list[tuple[str, Any]]


def pipeline_of(steps: Steps, **learned: Any) -> Any:
    from sklearn.pipeline import Pipeline  # only now: a job that saves no model never needs it

    model = Pipeline(steps)
    vars(model).update(learned)
    return model


def steps_of(model: Any) -> Steps:
    return getattr(model, "steps", [("only", model)])


def first_step(model: Any) -> Any:
    return steps_of(model)[0][1]


def last_step(model: Any) -> Any:
    return steps_of(model)[-1][1]


def contents_of(model: Any) -> str:
    """A sentence on what a model's file reveals, for someone who is about to send it."""
    held = ["the whole dataset, less its ignored columns"] if hasattr(model, "dataset") else []
    model = getattr(model, "model", model)
    flags = getattr(model, "input_flags_", {})
    if flags.get("roles") or flags.get("matrix_columns"):
        held.append("column names")
    held += [phrase for _, step in steps_of(model) for phrase in _revealed_by(step)]
    if getattr(model, "training_ids_", None):
        held.append("the training rows' ids")
    if hasattr(model, "backdrop_"):
        held.append("the map's points")
    return f"The model holds: {', '.join(dict.fromkeys(held or ['components']))}."


def _revealed_by(step: Any) -> Iterator[str]:
    words = getattr(getattr(step, "vectorizer_", None) or step, "words_", None)
    if words is not None:
        yield f"{counted(len(words), 'word')} of the texts"
    if getattr(step, "categories_", None):
        yield "category values"
    if getattr(step, "numbers_", None):
        yield "medians and means"
    if hasattr(step, "classes_"):
        yield counted(len(step.classes_), "label")
        yield "a reduced copy of each training row"
    elif hasattr(step, "_anchors"):
        yield "every training row as numbers"
    elif getattr(step, "_basis", None) is not None:
        yield "training rows as numbers"
    elif hasattr(step, "components_"):
        yield "components"
    elif hasattr(step, "root_") or hasattr(step, "weights_"):
        yield "means of groups of rows"


def parameters_of(kind: Any) -> set[str]:
    return set(inspect.signature(kind).parameters)
