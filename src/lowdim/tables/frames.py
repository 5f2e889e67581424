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
from lowdim.tables.vectors import as_vectors

_LISTS = pa.ListType, pa.LargeListType, pa.FixedSizeListType


def is_frame(data: Any) -> bool:
    return hasattr(data, "__arrow_c_stream__") and len(getattr(data, "shape", ())) == 2


def cells_of(frame: Any) -> pa.Table:
    """Numbers, strings, categories, lists of strings and vectors, under distinct names."""
    if hasattr(frame, "iloc"):
        frame = _from_pandas(frame)
    table = frame if isinstance(frame, pa.Table) else pa.table(frame)
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    if not (len(table) and table.num_columns):
        raise InputError("The table is empty.")
    names = ["index" if name == "__index_level_0__" else name for name in table.column_names]
    return pa.table(list(map(_plain, table.columns)), names=distinct_names(names))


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
    if frame.index.name is not None or frame.index.dtype.kind not in "iu":
        columns.append((str(frame.index.name or "index"), frame.index.to_flat_index()))
    return pa.table([converted(series) for _, series in columns], [name for name, _ in columns])


def _plain(column: Column) -> Column:
    kind = column.type
    if pa.types.is_decimal(kind) or pa.types.is_float16(kind):
        return column.cast(pa.float64())
    if is_numeric(column) or kind == CATEGORIES:
        return column
    if pa.types.is_duration(kind):
        return column.cast(pa.int64())
    if pa.types.is_dictionary(kind):
        return column.cast(kind.value_type).cast(pa.string()).dictionary_encode()
    if isinstance(kind, _LISTS) and not pa.types.is_nested(kind.value_type):
        numeric = pa.types.is_integer(kind.value_type) or pa.types.is_floating(kind.value_type)
        vectors = as_vectors(column) if numeric else None
        return column.cast(pa.list_(pa.string())) if vectors is None else vectors
    if pa.types.is_nested(kind) or pa.types.is_binary(kind) or pa.types.is_large_binary(kind):
        return pa.array(map(_as_text, column.to_pylist()), pa.string())
    return pc.cast(column, pa.string())


def column_of(values: Sequence[Any]) -> Column:
    """From Python values of any mix of types."""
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
    return pa.array(map(_as_text, values), pa.string())


def _as_text(value: Any) -> str | None:
    if isinstance(value, bytes):
        return value.decode(errors="replace") if b"\0" not in value else None
    if isinstance(value, bool | dict | list | np.bool_):
        value = json.dumps(value, ensure_ascii=False, default=str)
    return None if is_blank(value) else str(value).encode(errors="replace").decode()
