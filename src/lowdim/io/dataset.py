"""What the reader gives: rows with their ids, labels, texts, numbers and columns."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pyarrow as pa

from lowdim.features.contacts import masked
from lowdim.features.labels import Labels
from lowdim.io.options import Options
from lowdim.io.originals import Original
from lowdim.rows.blocks import dense
from lowdim.runtime.errors import InputError, listed
from lowdim.runtime.estimator import plain_output
from lowdim.runtime.on_demand import OnDemand
from lowdim.runtime.state import Saved, declared
from lowdim.runtime.types import Array, Matrix
from lowdim.tables.encoder import TableEncoder
from lowdim.tables.measures import numbers_in
from lowdim.tables.private import masked_column
from lowdim.tables.roles import CATEGORY, IGNORED, LABEL, NUMBER, TEXT, VECTOR, label_candidates
from lowdim.tables.sampling import sampled
from lowdim.tables.vectors import vectors_in

ROW_FIELDS = "ids", "labels", "texts", "matrix", "table", "cells"  # with an entry for each row


@dataclass(eq=False, repr=False)
class Dataset:
    """Rows with ids, and whichever of labels, texts, numbers and columns their source had.

    A row's label is a value, a list of values, or None if it is not labelled yet.
    """

    # Millions of Python strings take longer to make than a table takes to read.
    ids: OnDemand = OnDemand()
    labels: OnDemand = OnDemand()
    texts: OnDemand = OnDemand()
    matrix: Matrix | None = None  # numbers that came as an array, and alone give the distances
    table: pa.Table | None = None  # columns, with numbers parsed and gaps as nulls
    cells: pa.Table | None = None  # the same columns as they were written
    roles: dict[str, str] = field(default_factory=dict)
    options: Options = field(default_factory=Options)
    notes: list[str] = field(default_factory=list)
    name: str = "The data"
    matrix_name: str | None = None
    matrix_columns: list[str] | None = None
    image_shape: tuple[int, ...] | None = None  # if each row of numbers is an image
    marks: dict[str, str] = field(default_factory=dict)  # the decimal mark of each column
    has_splits: bool = False  # whether it is a train and a test split, read together
    origin: Any = None  # the AnnData that it was read from
    basis: list[int] | None = None  # fingerprints of an AnnData's reduced matrix
    original: Original | None = None  # under `verbatim`
    path: Path | None = None  # that it was read from, which no output may replace
    id_column: OnDemand = OnDemand()  # the name of the column that gives the ids, if one does
    named: list[str] = field(default_factory=list)  # columns that a flag names, here or in training
    has_given_labels: bool = False  # whether the caller passed the labels in
    text_columns: list[str] = field(default_factory=list)  # in the order that they are joined
    has_side_text: bool = False  # whether its text is a mere remark beside its measurements
    may_be_counts: bool = False  # whether its matrix is of a format that often holds raw counts
    is_open_ended: bool = False  # whether its matrix lacks any last columns that are all zeros
    gap_shares: Array | None = None  # of each row of its matrix, if gaps in that were filled

    saved_state: ClassVar = declared(
        "ids", "labels", "texts", "matrix", "table", "cells", "roles", "name", "matrix_name",
        "matrix_columns", "image_shape", "marks", "has_splits", "basis", "id_column", "named",
        "has_given_labels", "has_side_text", "may_be_counts",
        Saved("options", part=Options), Saved("notes", prepare=masked),
    )  # fmt: skip

    def __len__(self) -> int:
        if self.table is not None:
            return len(self.table)
        return len(self.ids) if self.matrix is None else self.matrix.shape[0]

    def __repr__(self) -> str:
        parts = [name for name in ROW_FIELDS[1:-1] if getattr(self, name) is not None]
        return f"<Dataset of {len(self):,} rows with {', '.join(parts)}>"

    @cached_property
    @plain_output()
    def features(self) -> Matrix | None:
        """The rows as comparable numbers, or None if there is only text."""
        if not self.is_tabular:
            return self.matrix
        return self.table_encoder().fit_transform(self.table)

    def table_encoder(self) -> TableEncoder:
        roles = self.roles | dict.fromkeys(
            self.columns(TEXT) if self.has_side_text else (), IGNORED
        )
        scale, skip, language = self.options.scale, self.options.skip, self.options.language
        return TableEncoder(roles, scale=scale, skip=skip or None, language=language)

    @property
    def is_tabular(self) -> bool:
        """Whether its rows are compared by their columns, and not by text alone."""
        if self.table is None or self.matrix is not None:
            return False
        return bool(self.columns(NUMBER, CATEGORY, VECTOR) or not self.columns(TEXT))

    @property
    def label_title(self) -> str:
        return ", ".join(name for name in self.columns(LABEL) if not name.isdecimal()) or "label"

    def vectors(self) -> Matrix | None:
        """The matrix, or the column of vectors, that alone gives the distances."""
        names = self.columns(VECTOR)
        return np.nan_to_num(vectors_in(self.table, names[0])) if names else self.matrix

    def images(self) -> Array | None:
        """(rows, height, width), or with a last axis of colours, if the rows are images."""
        if self.image_shape is None:
            return None
        rows = self.vectors()
        if rows is None and (names := self.columns(NUMBER)):
            rows = np.column_stack([numbers_in(self.table, name) for name in names])
        if rows is None or rows.shape[1] != math.prod(self.image_shape):
            raise InputError(
                f"An image of {' x '.join(map(str, self.image_shape))} takes "
                f"{math.prod(self.image_shape):,} numbers, and the rows of {self.name} have "
                f"{0 if rows is None else rows.shape[1]:,}."
            )
        return dense(rows).reshape(-1, *self.image_shape)

    def columns(self, *roles: str) -> list[str]:
        return [name for name, role in self.roles.items() if role in roles]

    def without_ignored(self) -> "Dataset":
        ignored = self.columns(IGNORED)
        table, cells = (
            x if x is None else x.drop_columns(ignored) for x in (self.table, self.cells)
        )
        roles = {name: role for name, role in self.roles.items() if role != IGNORED}
        return replace(self, table=table, cells=cells, roles=roles, origin=None, original=None)

    @property
    def has_guessed_labels(self) -> bool:
        """Whether the labels are the cells of a column that the user did not name as the label."""
        return bool(self.columns(LABEL)) and not (self.options.label or self.has_given_labels)

    def with_labels(self, labels: Any) -> "Dataset":
        parsed = Labels.parse(labels, len(self))
        return replace(self, labels=parsed.by_row(len(self), parsed.several), has_given_labels=True)

    def label_texts(self) -> list[str | None] | None:
        """Each row's labels as one string."""
        if self.labels is None:
            return None
        if set(map(type, self.labels)) <= {str, type(None)}:
            return list(self.labels)
        lists = (label if isinstance(label, list | None) else [label] for label in self.labels)
        return [None if some is None else ";".join(map(str, some)) for some in lists]

    def likeliest_grouping(self) -> Any:
        """What to colour a picture by: the labels, or else the first column of categories."""
        if self.labels is not None or self.table is None or not self.columns(CATEGORY):
            return self.labels
        name = self.columns(CATEGORY)[0]
        column = self.table[name]
        return column if name in self.named else masked_column(column, bare_numbers=True)

    def as_remembered(self) -> dict[str, Any]:
        """What a model notes, as its `input_flags_`, for `read(path, like=model)`."""
        return {
            "roles": self.roles,
            "named": self.named,
            "texts": self.text_columns,
            "id": self.id_column,
            "basis": self.basis,
            "label_separator": self.options.label_separator,
            "missing": list(self.options.missing),
            "marks": self.marks,
            "matrix": self.matrix_name,
            "matrix_columns": self.matrix_columns,
            "image_shape": self.image_shape,
        }

    def taken(self, rows: Array) -> "Dataset":
        def of(part: Any) -> Any:
            if isinstance(part, list):
                return [part[row] for row in rows]
            if isinstance(part, pa.Table):
                return part.take(rows)
            return None if part is None else part[rows]

        parts = {name: of(getattr(self, name)) for name in ROW_FIELDS}
        return replace(self, original=None, gap_shares=None, **parts)

    def require_texts(self) -> list[str]:
        if self.texts is not None:
            return self.texts
        if self.table is None:
            raise InputError(f"{self.name} holds numbers, and this needs texts.")
        raise InputError(
            f"{self.name} has no evident column of text. Name one with --text: "
            f"{listed(self.roles)}."
        )

    def require_labels(self) -> list[Any]:
        if self.labels is not None:
            return self.labels
        if self.table is None:
            raise InputError(
                f"{self.name} has no labels. Put each label's texts in a folder of that name."
            )
        candidates = label_candidates(sampled(self.table), self.roles) or self.roles
        raise InputError(
            f"{self.name} has no evident label column. Name it with --label: {listed(candidates)}."
        )


class Opened(NamedTuple):
    """An input that is ready to be read. The last two fields are of a streamed one."""

    blocks: Callable[[], Iterable[Dataset]]  # each call is a new pass
    rows: int = 0  # about how many
    sample: Dataset | None = None  # that a table's schema was decided by


def numbered(count: int, first: int = 1) -> list[str]:
    """Ids for rows that have none."""
    return list(map(str, range(first, first + count)))
