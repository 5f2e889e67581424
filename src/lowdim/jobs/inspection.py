"""How a file was understood, and what in it would mislead."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lowdim.features.contacts import masked
from lowdim.features.labels import Labels
from lowdim.io.dataset import Dataset
from lowdim.jobs.account import deciding_notes_of_sample
from lowdim.jobs.features import Features
from lowdim.jobs.fitted import FittedJob
from lowdim.neighbors.duplicates import distinct_rows
from lowdim.rows.blocks import dense
from lowdim.rows.lengths import distances_to, middle_of
from lowdim.runtime.errors import InputError, counted, listed
from lowdim.runtime.types import Array
from lowdim.tables.columns import as_strings, coded, is_numeric, is_vector
from lowdim.tables.measures import numbers_in
from lowdim.tables.roles import (
    CATEGORY,
    DATE,
    IGNORED,
    LABEL,
    NUMBER,
    TEXT,
    VECTOR,
    label_candidates,
)
from lowdim.tables.sampling import sampled

# In spans of the middle nine tenths of the values, beyond either end of those.
FAR = 10
LONGEST_SUMMARY = 46
_USUAL = dict.fromkeys([NUMBER, CATEGORY, DATE, LABEL], "only colours") | {TEXT: "only shown"}


@dataclass(frozen=True)
class Column:
    name: str
    role: str
    missing: int
    summary: str = ""
    treatment: str = ""  # what a map would do with it


@dataclass(frozen=True)
class Inspection:
    rows: int
    columns: list[Column]
    labels: dict[str, int]
    notes: list[str]


def inspect_dataset(dataset: Dataset) -> Inspection:
    columns = [_column(dataset.table, name, role) for name, role in dataset.roles.items()]
    if dataset.matrix is not None:
        size = counted(dataset.matrix.shape[1], "number")
        columns.insert(0, Column(dataset.matrix_name or "X", VECTOR, 0, size))
    elif dataset.table is None:
        columns.append(Column("text", TEXT, sum(not text.strip() for text in dataset.texts)))
    counts: Counter[str] = Counter()
    notes = list(dataset.notes)
    treatments = _treatments(dataset, notes)
    columns = [
        replace(x, treatment=treatments.get(x.name) or _USUAL.get(x.role, "")) for x in columns
    ]
    if dataset.labels is not None:
        lists = Labels.parse(dataset.labels, len(dataset)).lists
        counts.update(str(label) for some in lists for label in some)
    elif dataset.roles and (candidates := label_candidates(sampled(dataset.table), dataset.roles)):
        notes.append(f"No column is evidently the label. --label may name {listed(candidates)}.")
    notes += _constants(dataset) + _duplicates(dataset) + _outliers(dataset, treatments)
    return Inspection(len(dataset), columns, dict(counts.most_common()), notes)


def _treatments(dataset: Dataset, notes: list[str]) -> dict[str, str]:
    """What a map would do with each column that gives the distances. Adds which decide most."""
    try:
        features = Features.fit(dataset, notes)
    except InputError as error:  # how the file was read is still worth showing
        notes.append(str(error))
        return {}
    notes += deciding_notes_of_sample(features)
    encoder = features.encoder
    if features.terms is not None:
        notes += _cleaned_example(dataset, encoder)
        done = ", ".join(["tf-idf", *(f"less {step}" for step in encoder.treatments)])
        return dict.fromkeys(dataset.columns(TEXT) or ["text"], done)
    if dataset.matrix is not None:
        return {dataset.matrix_name or "X": "normalised counts" if encoder else "as it is"}
    found = {name: ", ".join(steps) for name, steps in encoder.treatments_.items()}
    return dict.fromkeys(encoder.vectors_, "as it is") | found


def _cleaned_example(dataset: Dataset, vectorizer: Any) -> list[str]:
    """What is left of a text that loses a typical amount, so that a user can check the cleaning."""
    texts = dataset.texts[:200]
    cleaned = [" ".join(text.split()) for text in vectorizer.cleaned(texts)]
    lost = [len(old.split()) - len(new.split()) for old, new in zip(texts, cleaned, strict=True)]
    if not (changed := sorted((count, row) for row, count in enumerate(lost) if count > 0)):
        return []
    count, row = changed[len(changed) // 2]
    left = masked([cleaned[row][:1000]])[0][:200]
    return [f"For example, row {row + 1} loses {counted(count, 'word')}, and keeps: {left!r}"]


def _column(table: Any, name: str, role: str) -> Column:
    column = table[name]
    if role == IGNORED:
        summary = ""
    elif is_vector(column):
        summary = counted(column.type.list_size, "number")
    elif role == NUMBER and is_numeric(column) and column.null_count < len(column):
        summary = " to ".join(f"{end:g}" for end in pc.min_max(column).as_py().values())
    else:
        examples = pc.unique(as_strings(column[:1000]).drop_null()).to_pylist()
        summary = listed(examples[:3]) + (", ..." if examples[3:] else "")
        summary = (
            summary if len(summary) <= LONGEST_SUMMARY else f"{summary[: LONGEST_SUMMARY - 3]}..."
        )
    return Column(name, role, column.null_count, summary)


def _constants(dataset: Dataset) -> list[str]:
    if dataset.matrix is not None:
        highest, lowest = (dense(end(axis=0)) for end in (dataset.matrix.max, dataset.matrix.min))
        count = int(np.count_nonzero(highest == lowest))
        return [f"The same in every row: {counted(count, 'column')}."] if count else []
    table: Any = dataset.table
    names = [name for name in dataset.columns(NUMBER, CATEGORY) if _is_constant(table[name])]
    return [f"Constant, and so of no use: {listed(names)}."] if names else []


def _is_constant(column: Any) -> bool:
    return all(len(pc.unique(as_strings(some).drop_null())) <= 1 for some in (column[:50], column))


def _numbers(dataset: Dataset) -> dict[str, Array]:
    """The columns that give the distances, as numbers. Any code will do for a word."""
    table: pa.Table = dataset.table
    return {
        name: numbers_in(table, name) if is_numeric(table[name]) else coded(table[name])[1]
        for name in dataset.columns(NUMBER, CATEGORY, TEXT)
    }


def _duplicates(dataset: Dataset) -> list[str]:
    if (rows := dataset.vectors()) is not None:
        distinct = len(distinct_rows(rows, "euclidean")[0])
    elif dataset.table is None:
        distinct = len(set(dataset.texts))
    elif columns := list(_numbers(dataset).values()):
        distinct = len(distinct_rows(np.column_stack(columns), "euclidean")[0])
    else:
        return []
    if distinct == len(dataset):
        return []
    copies = counted(len(dataset) - distinct, "row")
    return [f"Duplicates of an earlier row: {copies}. On a map they share its point."]


def _outliers(dataset: Dataset, treatments: dict[str, str]) -> list[str]:
    if (rows := dataset.vectors()) is not None:
        columns = {"the rows' distances from the middle": distances_to(middle_of(rows), rows)}
    else:
        table: Any = dataset.table
        names = [name for name in dataset.columns(NUMBER) if is_numeric(table[name])]
        columns = {
            repr(name): numbers_in(table, name)
            for name in names
            if "stand-in" not in treatments.get(name, "")
        }
    notes = []
    for name, values in columns.items():
        if np.count_nonzero(known := np.isfinite(values)) >= 20:
            low, high = np.quantile(values[known], [0.05, 0.95], method="nearest")
            far = np.flatnonzero(
                known & (np.maximum(values - high, low - values) > FAR * (high - low))
            )
            if len(far) and high > low:
                ids = listed([dataset.ids[row] for row in far], 3)
                notes.append(f"Far outliers in {name}: {counted(len(far), 'row')} ({ids}).")
    if len(notes) > 5:
        notes[5:] = [f"{len(notes) - 5} more columns have far outliers."]
    return notes


def inspect_model(model: Any) -> dict[str, Any]:
    """A record of the model's steps, the columns that it wants, and its labels."""
    job = FittedJob.of(model)
    steps = [step for _, step in job.steps]
    roles = job.schema.get("roles") or getattr(job.first, "roles_", {})
    return {
        "model": [type(step).__name__ for step in steps],
        "parameters": [
            {key: value for key, value in step.get_params(deep=False).items() if _is_plain(value)}
            for step in steps
        ],
        "columns": [{"name": name, "role": role} for name, role in roles.items()],
        "labels": getattr(steps[-1], "classes_", np.empty(0)).tolist(),
        "preparation": _preparation_of(job.first),
        "holds_training_rows": any(vars(x).keys() & {"_reference_set", "_basis"} for x in steps),
        "holds": job.contents(with_dataset=hasattr(model, "dataset")),
    }


def _preparation_of(step: Any) -> list[str]:
    encoder = step if hasattr(step, "notes") else getattr(step, "vectorizer_", None)
    return getattr(encoder, "notes", [])


def _is_plain(value: Any) -> bool:
    return isinstance(value, str | int | float | tuple)
