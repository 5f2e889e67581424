"""From a model to the record of its parameters and declared state, and back."""

import dataclasses
import inspect
from importlib import import_module
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.sparse as sp
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from lowdim.persistence.container import Record, mapped
from lowdim.runtime.errors import InputError
from lowdim.runtime.state import Lengths, Saved, State, declared

_DATA = str, int, float, type(None), np.generic, np.ndarray, set, frozenset, pa.Table
# What any estimator may have beside its own state: the choice that `set_output` made, and what
# a job adds to the model that it fits.
_SHARED_STATE = declared(
    *(
        Saved(name, optional=True)
        for name in ("input_flags_", "training_ids_", "metric_", "backdrop_", "reach_", "verdict_")
    ),
    output=Saved("_sklearn_output_config", optional=True),
)


class NewerModelError(Exception):
    """The file has a parameter or a value that this version does not know."""


def class_of(tag: str) -> Any:
    """The class with this tag, or None. Tags are exported names, which do not change."""
    if tag == "Pipeline":
        return Pipeline
    package = import_module("lowdim")
    kind = getattr(package, tag) if tag in package.__all__ else None
    return kind if hasattr(kind, "saved_state") else None


def parameters_of(kind: Any) -> set[str]:
    return set(inspect.signature(kind).parameters)


def state_of(kind: Any) -> State:
    own = getattr(kind, "saved_state", {})
    return own | _SHARED_STATE if issubclass(kind, BaseEstimator) else own


def to_record(value: Any, place: str = "the model", part: Any = None) -> Any:
    """The value with a record in place of each model in it, and of each instance of `part`."""
    if isinstance(value, _DATA) or sp.issparse(value):
        return value
    if isinstance(value, list | tuple | dict):
        return mapped(lambda item: to_record(item, place, part), value)
    if isinstance(value, np.random.Generator | np.random.RandomState) or place == "callback":
        return None  # they served the fit, and are no part of its result
    kind = type(value)
    if kind is part:
        return Record(None, _saved_values(value))
    if class_of(kind.__name__) is not kind:
        raise InputError(
            f"Cannot save {place}: {kind.__name__} is not a part that lowdim made. Use pickle or "
            "joblib for it."
        )
    if not isinstance(value, BaseEstimator):
        return Record(kind.__name__, _saved_values(value))
    parameters = value.get_params(deep=False)
    known = {*parameters, *(entry.attribute for entry in state_of(kind).values())}
    others = {k: v for k, v in vars(value).items() if k not in known and not k.startswith("_")}
    parameters, others = ({k: to_record(v, k) for k, v in x.items()} for x in (parameters, others))
    return Record(kind.__name__, _saved_values(value) or None, parameters, others)


def _saved_values(owner: Any) -> dict[str, Any]:
    values = {}
    for name, entry in state_of(type(owner)).items():
        if isinstance(owner, BaseEstimator) and entry.attribute not in vars(owner):
            continue
        value, part = getattr(owner, entry.attribute), _part_of(entry)
        # An attribute that may hold one of several classes has an entry for each.
        if not (part and dataclasses.is_dataclass(value) and type(value) is not part):
            values[name] = to_record(entry.prepare(value) if entry.prepare else value, name, part)
    return values


def _part_of(entry: Saved) -> Any:
    return entry.part() if inspect.isfunction(entry.part) else entry.part


def from_record(value: Any, part: Any = None, lengths: Lengths | None = None) -> Any:
    """The value that a record stands for. A state that does not fit raises ValueError."""
    if not isinstance(value, Record):
        return mapped(lambda item: from_record(item, part, lengths), value)
    kind, state = part if value.tag is None else class_of(value.tag), value.state or {}
    declaration = state_of(kind)
    if state.keys() - declaration.keys() or value.parameters.keys() - parameters_of(kind):
        raise NewerModelError
    if value.tag is not None or lengths is None:  # a part shares the axes of its model
        lengths = {"features": state["n_features_in"]} if "n_features_in" in state else {}
    values = {}
    for name, saved in state.items():
        entry = declaration[name]
        values[entry.attribute] = from_record(saved, _part_of(entry), lengths)
        if entry.axes is not None and not (saved is None and entry.optional):
            _check_array(saved, entry.axes.split(), lengths)

    if not issubclass(kind, BaseEstimator):
        built = kind(**values)
    else:
        built = kind(**from_record(value.parameters))
        vars(built).update(from_record(value.attributes), **values)
        if not any(name.endswith("_") for name in values):
            return built  # it is not fitted, but is only a parameter of another
        if any(not (entry.optional or name in state) for name, entry in declaration.items()):
            raise ValueError
    if hasattr(built, "_is_consistent") and not built._is_consistent(lengths):
        raise ValueError
    return built


def _check_array(array: Any, axes: list[str], lengths: Lengths) -> None:
    sizes = zip(axes, array.shape, strict=True)
    if any(lengths.setdefault(axis, length) != length for axis, length in sizes):
        raise ValueError
    if isinstance(array, np.ndarray) and array.dtype.kind == "f" and not np.isfinite(array).all():
        raise ValueError
