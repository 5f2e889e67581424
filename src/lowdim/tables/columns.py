"""Small things to ask of an Arrow column, or do to one."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lowdim.runtime.errors import InputError, listed, nearest_name
from lowdim.runtime.types import Array

Column: TypeAlias = Any  # an Arrow array, chunked or not; Arrow ships no types

# What a column holds is judged by this many of its cells.
SAMPLED_ROWS, SAMPLED_RUNS = 10_000, 20
CATEGORIES = pa.dictionary(pa.int32(), pa.string())


def is_numeric(column: Column) -> bool:
    return pa.types.is_integer(column.type) or pa.types.is_floating(column.type)


def is_vector(column: Column) -> bool:
    return pa.types.is_fixed_size_list(column.type)


def is_list(column: Column) -> bool:
    """Whether each cell holds any number of strings."""
    return pa.types.is_list(column.type)


def sampled(rows: Any) -> Any:
    """Of a column or a table: runs of rows from end to end, or all if they are few."""
    if len(rows) <= SAMPLED_ROWS:
        return rows
    length = SAMPLED_ROWS // SAMPLED_RUNS
    starts = np.linspace(0, len(rows) - length, SAMPLED_RUNS).astype(int)
    runs = [rows.slice(start, length) for start in starts]
    if isinstance(rows, pa.Table):
        return pa.concat_tables(runs).combine_chunks()
    return pa.chunked_array([chunk for run in runs for chunk in getattr(run, "chunks", [run])])


def share_matching(cells: Column, pattern: str) -> float:
    return pc.mean(pc.match_substring_regex(cells, pattern)).as_py() or 0.0


def as_strings(column: Column) -> Column:
    """With gaps as nulls."""
    if is_vector(column) or is_list(column):
        return pc.binary_join(column.cast(pa.list_(pa.string())), ";")
    return column.cast(pa.string())


def written(column: Column) -> Column:
    """With gaps as empty strings."""
    return pc.fill_null(as_strings(column), "")


def coded(column: Column) -> tuple[list[str], Array]:
    """The values of a column as strings, and each cell's place among them, or -1 for a gap."""
    if not pa.types.is_dictionary(column.type):
        column = as_strings(column).dictionary_encode()
    column = _in_one_piece(column)
    return column.dictionary.to_pylist(), pc.fill_null(column.indices, -1).to_numpy()


def _in_one_piece(column: Column) -> Column:
    chunks = getattr(column, "chunks", [column])
    return chunks[0] if len(chunks) == 1 else column.combine_chunks()


def recoded(column: Column, change: Callable[[Column], list[str | None]]) -> Column:
    """Categories, changed once for each distinct value. `change` gets a dictionary array."""
    if column.type != CATEGORIES:
        column = as_strings(column).dictionary_encode()
    changed = change(column := _in_one_piece(column))
    if changed != column.dictionary.to_pylist():
        new = pa.array(changed, pa.string()).dictionary_encode()
        column = pa.DictionaryArray.from_arrays(new.indices.take(column.indices), new.dictionary)
    return pa.chunked_array([column])


def joined_texts(table: pa.Table, names: list[str]) -> list[str]:
    return pc.binary_join_element_wise(*(written(table[name]) for name in names), "\n").to_pylist()


def check_columns(wanted: Iterable[str], names: list[str], source: str = "The table") -> None:
    present = set(names)
    for name in wanted:
        if name not in present:
            nearest = nearest_name(name, names)
            hint = f"Did you mean {nearest!r}?" if nearest else f"The columns are {listed(names)}."
            raise InputError(f"{source} has no column {name!r}. {hint}")
