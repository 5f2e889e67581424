"""What every reader gives, and what it is asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pyarrow as pa

from lowdim.features.labels import Labels
from lowdim.features.roles import CATEGORY, NUMBER, label_candidates
from lowdim.features.table import TableEncoder
from lowdim.runtime.errors import InputError, listed
from lowdim.runtime.types import Matrix


@dataclass(frozen=True)
class Options:
    """The input flags. A column is a name, or a number from 1."""

    text: Sequence[str] = ()
    features: Sequence[str] = ()
    label: Sequence[str] = ()
    ignore: Sequence[str] = ()
    missing: Sequence[str] = ()
    id: str | None = None
    label_separator: str | None = None
    header: bool | None = None
    scale: str = "auto"
    split: str | None = None
    encoding: str | None = None
    # How a model's training table was read, which holds wherever its columns recur.
    remembered: Mapping[str, Any] = field(default_factory=dict)


@dataclass(eq=False, repr=False)
class Dataset:
    """Rows with ids, and whichever of labels, texts, numbers and columns their source had.

    A row's label is a value, a list of values, or None if it is not labelled yet.
    """

    ids: list[str]
    labels: list[Any] | None = None
    texts: list[str] | None = None
    matrix: Matrix | None = None  # numbers that came as numbers
    table: pa.Table | None = None  # columns, with numbers parsed and gaps as nulls
    cells: pa.Table | None = None  # the same columns as they were written
    roles: dict[str, str] = field(default_factory=dict)
    options: Options = field(default_factory=Options)
    notes: list[str] = field(default_factory=list)
    name: str = "The data"

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        parts = [
            part
            for part in ("labels", "texts", "matrix", "table")
            if getattr(self, part) is not None
        ]
        return f"<Dataset of {len(self):,} rows with {', '.join(parts)}>"

    @cached_property
    def features(self) -> Matrix | None:
        """The rows as comparable numbers, or None if there is only text."""
        if not self.is_tabular:
            return self.matrix
        return TableEncoder(self.roles, scale=self.options.scale).fit_transform(self.table)

    @property
    def is_tabular(self) -> bool:
        """Whether its rows are compared by their columns, and not by text alone."""
        if self.table is None:
            return False
        return self.texts is None or any(role in (NUMBER, CATEGORY) for role in self.roles.values())

    def columns(self, *roles: str) -> list[str]:
        return [name for name, role in self.roles.items() if role in roles]

    def with_labels(self, labels: Any) -> "Dataset":
        parsed = Labels.parse(labels, len(self))
        plain: list[Any] = [None] * len(self)
        for row, some in zip(parsed.rows, parsed.lists, strict=True):
            plain[row] = some if parsed.several else some[0]
        return replace(self, labels=plain)

    def label_texts(self) -> list[str | None] | None:
        """Each row's labels as one string."""
        if self.labels is None:
            return None
        return [
            None
            if label is None
            else ";".join(map(str, label if isinstance(label, list) else [label]))
            for label in self.labels
        ]

    def likeliest_grouping(self) -> Any:
        """What to colour a picture by: the labels, or else the first column of categories."""
        if self.labels is None and self.table is not None and self.columns(CATEGORY):
            return self.table[self.columns(CATEGORY)[0]]
        return self.labels

    def remembered_by(self, model: Any) -> Any:
        """Note on a model which columns it learned from, for `read(path, like=model)`."""
        model.input_flags_ = {
            "roles": self.roles,
            "label_separator": self.options.label_separator,
            "missing": list(self.options.missing),
        }
        return model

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
        candidates = label_candidates(self.table, self.roles) or self.roles
        raise InputError(
            f"{self.name} has no evident label column. Name it with --label: {listed(candidates)}."
        )


def numbered(count: int) -> list[str]:
    """Ids for rows that have none."""
    return list(map(str, range(1, count + 1)))
