"""What a job has fitted: its steps, how it read its input, and what it knows of its own result."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from sklearn.pipeline import Pipeline

from lowdim.categorize.labelling import Labelling
from lowdim.runtime.errors import counted
from lowdim.runtime.types import Array

Steps = list[tuple[str, Any]]
SAVED_SETTINGS = "A saved model has its own method and settings. Leave those out."

# Users are handed a scikit-learn estimator, which carries each field as one of these attributes.
_ATTRIBUTES = {
    "schema": "input_flags_",
    "training_ids": "training_ids_",
    "metric": "metric_",
    "backdrop": "backdrop_",
    "reach": "reach_",
    "verdict": "verdict_",
}


@dataclass(frozen=True, eq=False)
class FittedJob:
    steps: Steps
    schema: Mapping[str, Any] = field(default_factory=dict)  # from `Dataset.as_remembered`
    training_ids: list[str] | None = None  # of a categoriser, unless they are the row numbers
    # The rest are of a map.
    metric: str | None = None
    backdrop: Array | None = None  # some of its points, to draw behind new rows
    reach: tuple[Array, float] | None = None  # its rows' mean, and how far from that they go
    verdict: tuple[str, str] | None = None  # and the explanation

    @classmethod
    def of(cls, model: Any) -> Self:
        """The job behind an estimator, a Pipeline or a Map, whether or not a job made it."""
        model = getattr(model, "model", model)
        steps = model.steps if isinstance(model, Pipeline) else [("only", model)]
        known = {name: getattr(model, key, None) for name, key in _ATTRIBUTES.items()}
        return cls(steps, **{name: value for name, value in known.items() if value is not None})

    def as_model(self) -> Any:
        """A Pipeline or, for a categoriser that needs no step before it, the estimator itself."""
        model = self.last if self.is_categorizer and len(self.steps) == 1 else Pipeline(self.steps)
        for name, key in _ATTRIBUTES.items():
            if (value := getattr(self, name)) is not None:
                setattr(model, key, value)
        return model

    @property
    def first(self) -> Any:
        return self.steps[0][1]

    @property
    def last(self) -> Any:
        return self.steps[-1][1]

    @property
    def is_categorizer(self) -> bool:
        return isinstance(self.last, Labelling)

    def contents(self, with_dataset: bool = False) -> str:
        """A sentence on what its file reveals, for someone who is about to send it."""
        held = ["the whole dataset, less its ignored columns"] if with_dataset else []
        if self.schema.get("roles") or self.schema.get("matrix_columns"):
            held.append("column names")
        held += [phrase for _, step in self.steps for phrase in _revealed_by(step)]
        if self.training_ids:
            held.append("the training rows' ids")
        if self.backdrop is not None:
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
    elif hasattr(step, "_reference_set"):
        yield "every training row as numbers"
    elif getattr(step, "_basis", None) is not None:
        yield "training rows as numbers"
    elif hasattr(step, "components_"):
        yield "components"
    elif hasattr(step, "root_") or hasattr(step, "weights_"):
        yield "means of groups of rows"
