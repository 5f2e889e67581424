"""What a file says of its cells beyond their text, so that they can be written out unchanged."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import chain
from typing import Any

import pyarrow as pa

from lowdim.tables.columns import Column, as_strings

NumberFormat = str | int | None  # a code such as "0.00", or the number of one built into Excel


@dataclass(frozen=True)
class Original:
    """The cells' types and formats, and the header. Each dict has some columns, by name."""

    # From a format that has types: Arrow columns, or lists where a column's types may be mixed.
    values: dict[str, Any] = field(default_factory=dict)
    formats: dict[str, list[NumberFormat]] = field(default_factory=dict)
    titles: dict[str, str] = field(default_factory=dict)  # as the header has them
    hidden: list[str] = field(default_factory=list)
    separator: str = ","
    has_byte_order_mark: bool = False  # which tells Excel that a CSV file is in UTF-8


def joined_originals(parts: Sequence[Original], tables: Sequence[pa.Table]) -> Original:
    """The originals of several tables, one below the other."""

    def values(name: str) -> Any:
        columns: list[Any] = [
            part.values[name] if name in part.values
            else table[name] if name in table.column_names
            else [None] * len(table)
            for part, table in zip(parts, tables, strict=True)
        ]  # fmt: skip
        kinds = {getattr(column, "type", None) for column in columns}
        if len(kinds) == 1 and kinds != {None}:
            return pa.chunked_array([chunk for x in columns for chunk in x.chunks], kinds.pop())
        return list(chain.from_iterable(map(python_values, columns)))

    def formats(name: str) -> list[NumberFormat]:
        pairs = zip(parts, tables, strict=True)
        return [x for part, table in pairs for x in part.formats.get(name, [None] * len(table))]

    return Original(
        {name: values(name) for name in {name for part in parts for name in part.values}},
        {name: formats(name) for name in {name for part in parts for name in part.formats}},
        {name: title for part in parts[::-1] for name, title in part.titles.items()},
        sorted({name for part in parts for name in part.hidden}),
        parts[0].separator,
        parts[0].has_byte_order_mark,
    )


def python_values(column: Any) -> list[Any]:
    if isinstance(column, list):
        return column
    kind = column.type
    if pa.types.is_floating(kind) and kind != pa.float64():
        # By way of their shortest spelling, or 0.1 would become 0.10000000149011612.
        return column.cast(pa.float32()).cast(pa.string()).cast(pa.float64()).to_pylist()
    if pa.types.is_temporal(kind) and getattr(kind, "unit", None) == "ns":
        try:
            return column.cast(pa.type_for_alias(str(kind).replace("[ns", "[us"))).to_pylist()
        except (pa.ArrowException, ValueError):  # it is finer than Python's times, or has a zone
            return column.cast(pa.string()).to_pylist()
    try:
        return column.to_pylist()
    except (OverflowError, ValueError):  # a date past the year 9999, which stands for "never"
        return list(map(_python_value, column))


def _python_value(cell: Any) -> Any:
    try:
        return cell.as_py()
    except (OverflowError, ValueError):
        return cell.cast(pa.string()).as_py()


def as_texts(column: Any, formats: list[NumberFormat] | None = None) -> Column:
    """The cells as CSV holds them."""
    if not isinstance(column, list):
        kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
        is_plain = pa.types.is_primitive(kind) or kind in (pa.string(), pa.large_string())
        if is_plain and not (pa.types.is_duration(kind) or pa.types.is_interval(kind)):
            return as_strings(column)
    elif formats is None:  # from JSON, which unlike a workbook tells 2.0 from 2
        column = [repr(value) if type(value) is float else value for value in column]
    values = python_values(column)
    return pa.array(map(as_text, values, formats or [None] * len(values)), pa.string())


def as_text(value: Any, number_format: NumberFormat = None) -> str | None:
    match value:
        case None:
            return None
        case str():
            return value if value.isascii() else value.encode(errors="replace").decode()
        case bool():
            return str(value).lower()
        case float() | int() if is_zero_padded(number_format) and value >= 0 and not value % 1:
            return str(int(value)).zfill(len(str(number_format)))
        case float():
            return str(int(value)) if value.is_integer() and abs(value) < 1e21 else repr(value)
        case Decimal():
            return f"{value:f}"
        case bytes():
            return value.decode(errors="backslashreplace")
        case list() | dict():
            return as_text(json.dumps(value, ensure_ascii=False, default=as_text))
    return str(getattr(value, "value", value))  # an error such as #N/A has its text there


def is_zero_padded(number_format: NumberFormat) -> bool:
    """Whether a workbook shows 123 as 00123, the usual way to keep a postcode or an id."""
    return isinstance(number_format, str) and bool(re.fullmatch("00+", number_format))
