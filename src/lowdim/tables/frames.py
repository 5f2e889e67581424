"""pandas, Polars and Arrow tables, as columns of the few types that lowdim knows."""

import json
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lowdim.features.labels import is_blank
from lowdim.runtime.errors import InputError
from lowdim.tables.columns import CATEGORIES, Column, is_numeric
from lowdim.tables.pandas_index import index_places, marked, range_index, with_index
from lowdim.tables.vectors import as_vectors

_LISTS = pa.ListType, pa.LargeListType, pa.FixedSizeListType


def is_frame(data: Any) -> bool:
    return hasattr(data, "__arrow_c_stream__") and len(getattr(data, "shape", ())) == 2


def cells_of(frame: Any) -> pa.Table:
    """Numbers, strings, categories, lists of strings and vectors, under distinct names."""
    return simplified(flattened(frame, []))


def flattened(frame: Any, notes: list[str]) -> pa.Table:
    """The frame's columns in their own types, with nested ones and its index among them."""
    if hasattr(frame, "iloc"):
        frame = _from_pandas(frame)
    table = frame if isinstance(frame, pa.Table) else pa.table(frame)
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    if not (len(table) and table.num_columns):
        raise InputError("The table is empty.")
    table = with_index(table, range_index(table.schema, len(table), table.columns, notes))
    names = distinct_names("index" if x == "__index_level_0__" else x for x in table.column_names)
    return marked(pa.table(table.columns, names), index_places(table))


def simplified(table: pa.Table) -> pa.Table:
    """The table with each column in one of the few types that lowdim knows."""
    columns = list(map(_plain, table.columns))
    return pa.table(columns, table.column_names, metadata=table.schema.metadata)


def distinct_names(names: Iterable[str]) -> list[str]:
    taken: dict[str, None] = {}
    for position, name in enumerate(names):
        while name in taken:
            name = f"{name} ({position + 1})"
        taken[name] = None
    return list(taken)


def _from_pandas(frame: Any) -> pa.Table:
    def converted(series: Any) -> Column:
        try:
            return pa.array(series, from_pandas=True)
        except (pa.ArrowException, OverflowError):
            return column_of(series.tolist())

    columns = [(str(name), series) for name, series in frame.items()]
    index = frame.index
    is_plain = (
        index.name is None and index.dtype.kind in "iu" and np.array_equal(index, range(len(index)))
    )
    if not is_plain:
        columns.append((str(index.name or "index"), index.to_flat_index()))
    arrays = [converted(series) for _, series in columns]
    places = [] if is_plain else [len(columns) - 1]
    return marked(pa.table(arrays, [name for name, _ in columns]), places)


def _plain(column: Column) -> Column:
    try:
        return _converted(column)
    except pa.ArrowException:  # a type that Arrow cannot write as text, such as an interval
        written = pa.array(map(_as_text, column.to_pylist()), pa.string())
        return written.dictionary_encode() if pa.types.is_dictionary(column.type) else written


def _converted(column: Column) -> Column:
    kind = column.type
    if pa.types.is_decimal(kind) and not kind.scale:
        try:
            return column.cast(pa.int64())
        except pa.ArrowInvalid:  # numbers of this length are ids, which a float would round
            return column.cast(pa.string())
    if pa.types.is_decimal(kind) or pa.types.is_float16(kind):
        return column.cast(pa.float64())
    if is_numeric(column) or kind == CATEGORIES:
        return column
    if pa.types.is_duration(kind):
        return pc.divide(
            column.cast(pa.int64()), {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}[kind.unit]
        )
    if pa.types.is_dictionary(kind):
        return column.cast(kind.value_type).cast(pa.string()).dictionary_encode()
    if isinstance(kind, _LISTS) and not pa.types.is_nested(kind.value_type):
        numeric = pa.types.is_integer(kind.value_type) or pa.types.is_floating(kind.value_type)
        vectors = as_vectors(column) if numeric else None
        return column.cast(pa.list_(pa.string())) if vectors is None else vectors
    is_binary = pa.types.is_binary(kind) or pa.types.is_large_binary(kind)
    if is_binary or pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        return pa.array(map(_as_text, column.to_pylist()), pa.string())
    return pc.cast(column, pa.string())


def column_of(values: Sequence[Any]) -> Column:
    """An Arrow column from Python values of any mix of types."""
    kinds = set(map(type, values)) - {type(None)}
    try:
        if kinds and bool not in kinds and all(issubclass(kind, Real) for kind in kinds):
            return pa.array(values)
        if kinds == {str} or kinds == {list}:
            return pa.array(values)
    except (pa.ArrowException, OverflowError, UnicodeError):
        pass  # such as integers beyond 64 bits, which are codes
    if list in kinds:  # a lone value among lists is a list of one
        lists = (x if isinstance(x, list) else None if is_blank(x) else [x] for x in values)
        return pa.array([x and list(map(_as_text, x)) for x in lists], pa.list_(pa.string()))
    # Arrow spells the floats, as it does in a block of this column that has nothing else.
    floats = pa.array([x for x in values if type(x) is float], pa.float64(), from_pandas=True)
    spelled = iter(floats.cast(pa.string()).to_pylist())
    return pa.array((next(spelled) if type(x) is float else _as_text(x) for x in values), "str")


def _as_text(value: Any) -> str | None:
    if isinstance(value, bytes):
        return value.decode(errors="replace") if b"\0" not in value else None
    if isinstance(value, bool | dict | list | np.bool_):
        value = json.dumps(value, ensure_ascii=False, default=str)
    return None if is_blank(value) else str(value).encode(errors="replace").decode()
