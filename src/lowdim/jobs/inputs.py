"""From a Dataset to what a new model, or a saved one, takes."""

import warnings
from collections.abc import Iterable, Iterator
from os import PathLike
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.pipeline import Pipeline

from lowdim.features.roles import NUMBER
from lowdim.features.table import TableEncoder, check_columns, numbers_in
from lowdim.features.text import TextVectorizer, check_texts
from lowdim.io.arrays import dataset_of_matrix
from lowdim.io.dataset import Dataset, numbered
from lowdim.io.frames import is_frame, read_frame
from lowdim.io.read import options_from, read
from lowdim.rows.blocks import dense
from lowdim.runtime.errors import InputError, counted, listed
from lowdim.runtime.estimator import ReadsTexts
from lowdim.runtime.types import Array, Matrix

Steps = list[tuple[str, Any]]


def as_dataset(data: Any, flags: dict[str, Any], like: Any = None) -> Dataset:
    """From a path, a frame, a Dataset, a list of texts, or rows of numbers."""
    if isinstance(data, str | PathLike):
        return read(data, like=like, **flags)
    if is_frame(data):
        return read_frame(data, options_from(flags, like))
    if flags.keys() - {"scale"} or (flags and isinstance(data, Dataset)):
        raise InputError(f"{min(flags)}= says how to read a file or a frame, and this is neither.")
    if isinstance(data, Dataset):
        return data
    if not sp.issparse(data):
        data = list(data) if isinstance(data, Iterator) else data
        if (
            len(getattr(data, "shape", "1")) == 1
            and isinstance(data, Iterable)
            and any(isinstance(item, str) for item in data)
        ):
            return Dataset(numbered(len(list(data))), texts=check_texts(data))
        try:
            data = np.asarray(data)
        except ValueError:
            raise InputError("The rows are not all of one length.") from None
    return dataset_of_matrix(data, None, "The data", options_from(flags, like))


def encoded(dataset: Dataset, notes: list[str], scale: str | None = None) -> tuple[Steps, Matrix]:
    """The rows as numbers, and the fitted step, if any, that made them so."""
    if dataset.is_tabular:
        encoder = TableEncoder(dataset.roles, scale=scale or dataset.options.scale).fit(
            dataset.table
        )
        if encoder.numbers_:
            notes.append(
                "Numbers were standardised."
                if encoder.standardized_
                else "Numbers keep their own scale."
            )
        table: Any = dataset.table
        if gaps := {name: count for name in encoder.numbers_ if (count := table[name].null_count)}:
            notes.append(
                f"{counted(sum(gaps.values()), 'gap')} in {listed(gaps, 3)}: the column's median "
                "stands in."
            )
        return [("encode", encoder)], encoder.transform(dataset.table)
    if dataset.texts is None:
        return [], dataset.matrix
    vectorizer = TextVectorizer(sublinear_tf=True)
    terms = vectorizer.fit_transform(dataset.texts)
    if empty := int(np.count_nonzero(np.diff(terms.indptr) == 0)):
        notes.append(f"With no term to go by: {counted(empty, 'text')}, all in one place.")
    return [("encode", vectorizer)], terms


def input_for(model: Any, dataset: Dataset) -> Any:
    """The part of the dataset that a fitted model takes."""
    first = model[0] if isinstance(model, Pipeline) else model
    if isinstance(first, ReadsTexts):
        return dataset.require_texts()
    if isinstance(first, TableEncoder):
        if dataset.table is None:
            raise InputError(
                f"The model was fitted on the columns of a table, and {dataset.name} has none."
            )
        return dataset.table
    if dataset.matrix is not None:
        return dataset.matrix
    if dataset.table is None:
        raise InputError(f"The model was fitted on numbers, and {dataset.name} holds texts.")
    if hasattr(first, "feature_names_in_"):
        names = list(first.feature_names_in_)
    elif all(map(str.isdecimal, dataset.roles)):
        names = dataset.columns(NUMBER)
    else:
        raise InputError(
            f"The model was fitted on an array, so the named columns of {dataset.name} cannot be "
            "matched to it. "
            "Give an array, or a table with no header."
        )
    check_columns(names, dataset.table.column_names)
    return np.column_stack([numbers_in(dataset.table, name) for name in names])


def apply(model: Any, dataset: Dataset) -> Array:
    """Transform the dataset with a fitted model, fitting nothing."""
    if not hasattr(model, "transform"):
        raise InputError("This model is a categoriser. Use it with predict or evaluate.")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")  # matched above
        return dense(model.transform(input_for(model, dataset)))
