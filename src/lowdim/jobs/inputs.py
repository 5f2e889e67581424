"""From a Dataset to what a new model, or a saved one, takes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, Self

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from lowdim.features.text import TextVectorizer, check_texts
from lowdim.io.dataset import Cells, Dataset, numbered
from lowdim.io.formats.arrays import dataset_of_matrix
from lowdim.io.formats.h5ad import dataset_of_anndata, is_anndata
from lowdim.io.read import options_from, read
from lowdim.io.tables import dataset_of
from lowdim.jobs.fitted import FittedJob, Steps
from lowdim.rows.blocks import dense
from lowdim.runtime.errors import InputError, counted, listed
from lowdim.runtime.estimator import ReadsTexts
from lowdim.runtime.types import Array, Matrix
from lowdim.tables.columns import check_columns
from lowdim.tables.encoder import TableEncoder
from lowdim.tables.frames import is_frame
from lowdim.tables.measures import numbers_in
from lowdim.tables.roles import NUMBER, VECTOR
from lowdim.tables.vectors import vectors_in

MOST_ABSENT_GENES = 0.1  # as a share. Each file drops the genes that it hardly detects.


def as_dataset(data: Any, flags: dict[str, Any], like: Any = None) -> Dataset:
    """From a path, a frame, a Dataset, a list of texts, or rows of numbers."""
    if isinstance(data, str | PathLike):
        return read(data, like=like, **flags)
    if is_frame(data):
        return dataset_of(Cells.of_frame(data), "The data", options_from(flags, like))
    if is_anndata(data):
        return dataset_of_anndata(data, "The data", options_from(flags, like))
    if flags.keys() - {"scale", "image_shape", "keep_contacts"} or (
        flags and isinstance(data, Dataset)
    ):
        raise InputError(f"{min(flags)}= says how to read a file or a frame, and this is neither.")
    if isinstance(data, Dataset):
        return data
    if not sp.issparse(data):
        data = list(data) if isinstance(data, Iterator) else data
        data = data.to_pylist() if isinstance(data, pa.Array | pa.ChunkedArray) else data
        is_column = len(getattr(data, "shape", "1")) == 1 and isinstance(data, Iterable)
        if is_column and any(isinstance(item, str) for item in data):
            texts, options = check_texts(data), options_from(flags, like)
            return Dataset(numbered(len(texts)), texts=texts, options=options)
        try:
            is_masked = np.ma.is_masked(data)
            data = data.astype(float).filled(np.nan) if is_masked else np.asarray(data)
        except ValueError:
            raise InputError("The rows are not all of one length.") from None
    return dataset_of_matrix(data, None, "The data", options_from(flags, like))


def encoded(dataset: Dataset, notes: list[str], scale: str | None = None) -> tuple[Steps, Matrix]:
    """The rows as numbers, and the fitted step, if any, that made them so."""
    if dataset.is_tabular:
        encoder = TableEncoder(dataset.roles, scale=scale or dataset.options.scale).fit(
            dataset.table
        )
        notes += notes_on(encoder)
        return [("encode", encoder)], encoder.transform(dataset.table)
    if dataset.matrix is not None:
        return [], dataset.matrix
    vectorizer = for_topics()
    terms = vectorizer.fit_transform(dataset.texts)
    if empty := int(np.count_nonzero(np.diff(terms.indptr) == 0)):
        notes.append(f"With no term to go by: {counted(empty, 'text')}, all in one place.")
    return [("encode", vectorizer)], terms


def for_topics() -> TextVectorizer:
    return TextVectorizer(sublinear_tf=True, addresses=False)


def notes_on(encoder: TableEncoder) -> list[str]:
    scale = (
        "Numbers were standardised." if encoder.standardized_ else "Numbers keep their own scale."
    )
    return ([scale] if encoder.numbers_ else []) + _about_gaps(encoder.gaps_)


def _about_gaps(gaps: dict[str, int]) -> list[str]:
    count = counted(sum(gaps.values()), "gap")
    return [f"{count} in {listed(gaps, 3)}: the column's median stands in."] if gaps else []


@dataclass
class ImputationCounts:
    """What a fitted model had to make up for in new rows, counted by column."""

    gaps: Counter[str] = field(default_factory=Counter)
    unseen: Counter[str] = field(default_factory=Counter)
    absent_genes: int = 0

    @classmethod
    def of(cls, job: FittedJob, dataset: Dataset) -> Self:
        encoder, table = job.first, dataset.table
        if not isinstance(encoder, TableEncoder) or table is None:
            places = _gene_places(job, dataset)
            return cls(absent_genes=0 if places is None else int(np.sum(places < 0)))
        gaps = {name: table[name].null_count for name in encoder.numbers_ + encoder.vectors_}
        return cls(+Counter(gaps), Counter(encoder.unseen(table)))

    def add(self, other: Self) -> None:
        self.gaps += other.gaps
        self.unseen += other.unseen
        self.absent_genes = max(self.absent_genes, other.absent_genes)

    @property
    def notes(self) -> list[str]:
        unseen = (
            f"{counted(self.unseen.total(), 'cell')} in {listed(self.unseen, 3)} with a category "
            "that the model never saw, which counts as none."
        )
        notes = _about_gaps(self.gaps) + ([unseen] if self.unseen else [])
        if self.absent_genes:
            notes.append(
                f"Not in this file, and taken as zero: {counted(self.absent_genes, 'gene')}."
            )
        return notes


def input_for(job: FittedJob, dataset: Dataset) -> Any:
    """The part of the dataset that a fitted model takes."""
    first = job.first
    if isinstance(first, ReadsTexts):
        return dataset.require_texts()
    if isinstance(first, TableEncoder):
        if dataset.table is None:
            raise InputError(
                f"The model was fitted on the columns of a table, and {dataset.name} has none."
            )
        return dataset.table
    if dataset.matrix is not None:
        places = _gene_places(job, dataset)
        return dataset.matrix if places is None else _columns_at(dataset.matrix, places)
    if dataset.table is None:
        raise InputError(f"The model was fitted on numbers, and {dataset.name} holds texts.")
    if vectors := dataset.columns(VECTOR):
        return vectors_in(dataset.table, vectors[0])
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
    numbers = {name: numbers_in(dataset.table, name) for name in names}
    has_names = hasattr(first, "feature_names_in_")
    return pa.table(numbers) if has_names else np.column_stack(list(numbers.values()))


def _gene_places(job: FittedJob, dataset: Dataset) -> Array | None:
    """The dataset's column for each of the model's genes, or -1. None if there is no need."""
    wanted, names = job.schema.get("matrix_columns"), dataset.matrix_columns
    if wanted is None or names is None or wanted == names:
        return None
    # Two genes may share a symbol, and are then matched in the order that they come.
    known = defaultdict[str, list[int]](list)
    for at, name in enumerate(names):
        known[name].append(at)
    places = np.array([known[name].pop(0) if known[name] else -1 for name in wanted])
    if np.mean(places < 0) > MOST_ABSENT_GENES:
        absent = [wanted[at] for at in np.flatnonzero(places < 0)]
        raise InputError(
            f"{dataset.name} lacks {len(absent):,} of the model's {counted(len(wanted), 'gene')}: "
            f"{listed(absent, 3)}. Fit the model on the genes that both files have."
        )
    return places


def _columns_at(matrix: Matrix, places: Array) -> Matrix:
    """With zeros where a place is -1."""
    columns, present = matrix[:, np.maximum(places, 0)], (places >= 0).astype(matrix.dtype)
    return columns @ sp.diags_array(present) if sp.issparse(columns) else columns * present


def prepared_for(job: FittedJob, dataset: Dataset) -> Any:
    """What the last step of a fitted model takes."""
    rows = input_for(job, dataset)
    for _, step in job.steps[:-1]:
        rows = step.transform(rows)
    return rows


def apply(job: FittedJob, dataset: Dataset) -> Array:
    """Transform the dataset with a fitted model, fitting nothing."""
    if not hasattr(job.last, "transform"):
        raise InputError("This model is a categoriser. Use it with predict or evaluate.")
    return dense(job.last.transform(prepared_for(job, dataset)))
