"""A job's model: one estimator, or a Pipeline of them."""

import inspect
from typing import Any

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


def parameters_of(kind: Any) -> set[str]:
    return set(inspect.signature(kind).parameters)
