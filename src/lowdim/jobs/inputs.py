"""From whatever a caller passes to a Dataset, and from that to what a fitted model takes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from typing import Any, Self

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from lowdim.features.counts import are_logs
from lowdim.features.steps import skipped
from lowdim.features.text import check_texts
from lowdim.io.cells import Cells
from lowdim.io.dataset import Dataset, numbered
from lowdim.io.formats.arrays import dataset_of_matrix
from lowdim.io.formats.h5ad import dataset_of_anndata, is_anndata
from lowdim.io.options import Options
from lowdim.io.read import Reader, read
from lowdim.io.schema import dataset_of
from lowdim.jobs.fitted import FittedJob
from lowdim.rows.outside import in_order
from lowdim.runtime.errors import InputError, counted, listed
from lowdim.runtime.types import Array, Matrix
from lowdim.tables.columns import check_columns
from lowdim.tables.encoder import TableEncoder, gap_notes
from lowdim.tables.frames import is_frame
from lowdim.tables.measures import numbers_in
from lowdim.tables.roles import NUMBER, VECTOR
from lowdim.tables.vectors import vectors_in

MOST_ABSENT_GENES = 0.1  # as a share. Each file drops the genes that it hardly detects.


def as_dataset(data: Any, flags: dict[str, Any], like: Any = None) -> Dataset:
    """The Dataset of a path, a frame, an AnnData, a list of texts, or rows of numbers."""
    if isinstance(data, str | PathLike):
        return read(data, like=like, **flags)
    if is_frame(data):
        return dataset_of(Cells.of_frame(data), "The data", Options.of(flags, like))
    if is_anndata(data):
        return dataset_of_anndata(data, "The data", Options.of(flags, like))
    if flags.keys() - {"scale", "image_shape", "keep_contacts", "skip", "language"} or (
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
            texts, options = check_texts(data), Options.of(flags, like)
            return Dataset(numbered(len(texts)), texts=texts, options=options)
        try:
            is_masked = np.ma.is_masked(data)
            data = data.astype(float).filled(np.nan) if is_masked else np.asarray(data)
        except ValueError:
            raise InputError("The rows are not all of one length.") from None
    return dataset_of_matrix(data, None, "The data", Options.of(flags, like))


@dataclass
class ImputationCounts:
    """What a fitted model had to make up for in new rows, counted by column."""

    gaps: Counter[str] = field(default_factory=Counter)
    unseen: Counter[str] = field(default_factory=Counter)
    absent_genes: int = 0
    filling: str = ""  # how the gaps were filled

    @classmethod
    def of(cls, job: FittedJob, dataset: Dataset) -> Self:
        encoder, table = job.first, dataset.table
        if not isinstance(encoder, TableEncoder) or table is None:
            places = _gene_places(job, dataset)
            return cls(absent_genes=0 if places is None else int(np.sum(places < 0)))
        gaps = {name: table[name].null_count for name in encoder.vectors_}
        tamed = zip(encoder.numbers_, encoder.tamed(table) if encoder.numbers_ else (), strict=True)
        gaps |= {name: int(np.isnan(column).sum()) for name, column in tamed}
        return cls(+Counter(gaps), Counter(encoder.unseen(table)), filling=encoder.filling)

    def add(self, other: Self) -> None:
        self.gaps, self.filling = self.gaps + other.gaps, other.filling
        self.unseen += other.unseen
        self.absent_genes = max(self.absent_genes, other.absent_genes)

    @property
    def notes(self) -> list[str]:
        unseen = (
            f"{counted(self.unseen.total(), 'cell')} in {listed(self.unseen, 3)} with a category "
            "that the model never saw, which counts as none."
        )
        notes = gap_notes(self.gaps, self.filling) + ([unseen] if self.unseen else [])
        if self.absent_genes:
            notes.append(
                f"Not in this file, and taken as zero: {counted(self.absent_genes, 'gene')}."
            )
        return notes


def input_for(job: FittedJob, dataset: Dataset) -> Any:
    """The part of the dataset that a fitted model takes."""
    reads = getattr(first := job.first, "reads", "matrix")
    language, skip = dataset.options.language, set(dataset.options.skip)
    own_language = getattr(first, "language", language) or "english"
    if language not in (None, own_language) or skip - skipped(getattr(first, "skip", "all")):
        raise InputError(
            "A saved model prepares rows as it did in its fit. Leave out --language and --skip."
        )
    if reads == "texts":
        return dataset.require_texts()
    if reads == "table":
        if dataset.table is None:
            raise InputError(
                f"The model was fitted on the columns of a table, and {dataset.name} has none."
            )
        return dataset.table
    if dataset.matrix is not None:
        if getattr(first, "were_whole_", False) and are_logs(dataset.matrix):
            raise InputError(
                f"The model was fitted on raw counts, and those of {dataset.name} look normalised. "
                "Name the raw ones with --features."
            )
        if dataset.is_open_ended and (width := getattr(first, "n_features_in_", None)):
            places = np.arange(width)
            return _columns_at(
                dataset.matrix, np.where(places < dataset.matrix.shape[1], places, -1)
            )
        genes = _gene_places(job, dataset)
        return dataset.matrix if genes is None else _columns_at(dataset.matrix, genes)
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
            "matched to it. Give an array, or a table with no header."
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
    """The matrix's columns at these places, with zeros where a place is -1."""
    columns, present = matrix[:, np.maximum(places, 0)], (places >= 0).astype(matrix.dtype)
    return columns @ sp.diags_array(present) if sp.issparse(columns) else columns * present


def over_blocks(
    function: Callable[[FittedJob, Dataset], Any],
    job: FittedJob,
    source: Reader,
    client: Any,
    notes: list[str],
) -> Iterator[Any]:
    """`function` of each block, here or on a cluster. At the end, `notes` says what was imputed."""
    imputed, call = ImputationCounts(), partial(_with_imputation_counts, function, job)
    for result, more in in_order(call, zip(source, strict=True), client):
        imputed.add(more)
        yield result
    notes += source.notes + imputed.notes


def _with_imputation_counts(function: Any, job: FittedJob, block: Dataset) -> tuple[Any, Any]:
    return function(job, block), ImputationCounts.of(job, block)
