"""A table, or a block of one, as its file has it: before its columns are parsed or have roles."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import pyarrow as pa

from lowdim.io.originals import Original, joined_originals
from lowdim.runtime.types import Array
from lowdim.tables.columns import joined
from lowdim.tables.frames import flattened, simplified
from lowdim.tables.pandas_index import index_columns
from lowdim.tables.sampling import rows_at


@dataclass(frozen=True)
class Cells:
    table: pa.Table
    notes: list[str] = field(default_factory=list)
    original: Original = field(default_factory=Original)
    index: list[str] = field(default_factory=list)  # the columns that were a pandas index
    folders: list[str | None] | None = None  # each row's, if its table lies in a label's folder
    # The rest are of delimited text.
    marks: dict[str, str] = field(default_factory=dict)  # of the columns that Arrow has parsed
    places: list[int] | None = None  # of the columns, among those that the file has
    rows: Array | None = None  # likewise, counting from `body_line`
    body_line: int = 1
    unlabelled: frozenset[str] = frozenset()  # the columns in which -1 is known to mean no label

    @classmethod
    def of_frame(cls, frame: Any, notes: Sequence[str] = ()) -> Self:
        table = flattened(frame, notes := list(notes))
        values = dict(zip(table.column_names, table.columns, strict=True))
        return cls(simplified(table), notes, Original(values), index_columns(table))

    def __len__(self) -> int:
        return len(self.table)

    def without_values(self) -> Self:
        """The cells without what only serves to write them out again."""
        original = replace(self.original, values={}, formats={})
        return replace(self, original=original, folders=None, rows=None)

    def sampled(self, rows: Array) -> Self:
        return replace(self.without_values(), table=rows_at(self.table, rows))


def joined_cells(parts: Sequence[Cells]) -> Cells:
    """The blocks one below the other, with every column that any of them has."""
    if len(parts) == 1:
        return parts[0]
    places: dict[str, int] = {}
    for part in parts:
        for at, name in enumerate(part.table.column_names):
            places.setdefault(name, part.places[at] if part.places else len(places))
    tables = [part.table for part in parts]
    return Cells(
        joined(tables).select(sorted(places, key=places.__getitem__)),
        list(dict.fromkeys(note for part in parts for note in part.notes)),
        joined_originals([part.original for part in parts], tables),
        parts[0].index,
        parts[0].folders and [folder for part in parts for folder in part.folders or ()],
        places=parts[0].places and sorted(places.values()),
        unlabelled=frozenset().union(*(part.unlabelled for part in parts)),
    )
