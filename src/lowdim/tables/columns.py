"""Small things to ask of an Arrow column, or do to one."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from lowdim.runtime.errors import InputError, listed, nearest_name
from lowdim.runtime.types import Array

type Column = Any  # an Arrow array, chunked or not; Arrow ships no types

CATEGORIES, LISTS = pa.dictionary(pa.int32(), pa.string()), pa.list_(pa.string())
_NUMERIC = {
    pa.type_for_alias(x).id
    for x in ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8")
}


def is_numeric(column: Column) -> bool:
    return column.type.id in _NUMERIC


def is_vector(column: Column) -> bool:
    return pa.types.is_fixed_size_list(column.type)


def is_list(column: Column) -> bool:
    """Whether each cell holds any number of strings."""
    return pa.types.is_list(column.type)


def share_matching(cells: Column, pattern: str) -> float:
    return pc.mean(pc.match_substring_regex(cells, pattern)).as_py() or 0.0


def as_strings(column: Column) -> Column:
    """The cells as strings, with gaps as nulls."""
    if is_vector(column) or is_list(column):
        return pc.binary_join(column.cast(LISTS), ";")
    return column.cast(pa.string())


def written(column: Column) -> Column:
    """The cells as strings, with gaps as empty ones."""
    return pc.fill_null(as_strings(column), "")


def trimmed(column: Column) -> list[str]:
    return pc.utf8_trim_whitespace(written(column)).to_pylist()


def as_type(column: Column, kind: pa.DataType) -> Column:
    """The column cast, where a lone value becomes a list of one, and gaps take any type."""
    if column.type == kind:
        return column
    if column.null_count == len(column):
        return pa.chunked_array([pa.nulls(len(column), kind)])
    if kind == LISTS and not pa.types.is_nested(column.type):
        return pc.split_pattern(as_strings(column), "\0")
    return as_strings(column) if kind == pa.string() else column.cast(kind)


def joined(tables: Sequence[pa.Table]) -> pa.Table:
    """The tables one below the other. A column of differing types becomes text, or lists."""
    seen: dict[str, set[pa.DataType]] = {}
    for table in tables:
        for name, column in zip(table.column_names, table.columns, strict=True):
            kinds = seen.setdefault(name, set())
            if column.null_count < len(column):
                kinds.add(column.type)

    def common(kinds: set[pa.DataType]) -> pa.DataType:
        if len(kinds) == 1:
            return next(iter(kinds))
        return LISTS if any(map(pa.types.is_nested, kinds)) else pa.string()

    types = {name: common(kinds) for name, kinds in seen.items()}
    alike = [pa.table({x: as_type(t[x], types[x]) for x in t.column_names}) for t in tables]
    return pa.concat_tables(alike, promote_options="default")


def coded(column: Column) -> tuple[list[str], Array]:
    """The values of a column as strings, and each cell's place among them, or -1 for a gap."""
    if not pa.types.is_dictionary(column.type):
        column = as_strings(column).dictionary_encode()
    column = _in_one_piece(column)
    return column.dictionary.to_pylist(), pc.fill_null(column.indices, -1).to_numpy()


def _in_one_piece(column: Column) -> Column:
    chunks = getattr(column, "chunks", [column])
    return chunks[0] if len(chunks) == 1 else column.combine_chunks()


def recoded(column: Column, change: Callable[[list[str]], Sequence[str | None]]) -> Column:
    """The column as categories, with `change` applied once to the list of distinct values."""
    if column.type != CATEGORIES:
        column = as_strings(column).dictionary_encode()
    values = (column := _in_one_piece(column)).dictionary.to_pylist()
    if (changed := change(values)) != values:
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
