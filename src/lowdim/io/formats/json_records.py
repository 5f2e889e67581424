"""JSON and JSON Lines, in the shapes that hold a table."""

import json
import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from lowdim.io.cells import Cells
from lowdim.io.dataset import numbered
from lowdim.io.decoding import decode, sample_of
from lowdim.io.delimited.pieces import pieces_of
from lowdim.io.formats.json_shapes import rows_in
from lowdim.io.limits import MOST_COLUMNS, MOST_NESTED
from lowdim.io.options import Options
from lowdim.io.originals import Original
from lowdim.io.source import Source
from lowdim.runtime.errors import InputError, counted
from lowdim.runtime.memory import check_fits
from lowdim.tables.frames import cells_of, column_of

Columns = dict[str, list[Any]]

_BETWEEN = re.compile(r"[\s,\0\x1a\x1e\ufeff]*")
_TOO_DEEP = f"is nested deeper than the limit of {MOST_NESTED} levels."


def read_json(source: Source, options: Options) -> Iterator[Cells]:
    for data, line, _ in pieces_of(source, sample_of(source, options.encoding)[1]):
        text = decode(data, source.name, "utf-8", line)
        yield _cells_of(text, source.name, line, lines=source.is_streamed)


def has_a_record_a_line(source: Source, options: Options) -> bool:
    """Whether this JSON can be cut into blocks at line breaks, whatever its name."""
    first, _, rest = sample_of(source, options.encoding)[0].lstrip().partition("\n")
    return first.startswith("{") and first.rstrip().endswith("}") and bool(rest.strip())


def _cells_of(text: str, name: str, first_line: int, lines: bool) -> Cells:
    """The table in some JSON. With `lines`, each value is one row, even if it is alone."""
    notes: list[str] = []
    try:
        values = list(_values(text))
        if not values:
            raise InputError(f"{name} is empty.")
        is_whole = len(values) == 1 and not lines and not re.search(r"\.(jsonl|ndjson)\b", name)
        one_list = len(values) == 1 and isinstance(values[0], list) and not lines
        columns = _columns(
            rows_in(values[0], name, notes) if is_whole or one_list else values, name
        )
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {error.lineno + first_line - 1}: this is not JSON, or it is cut off "
            f"({error.msg.removesuffix(' at')}, column {error.colno})."
        ) from None
    except InputError:
        raise
    except ValueError:  # Python's own limit, which keeps the time linear
        raise InputError(f"{name} has a number with too many digits. Put it in quotes.") from None
    except RecursionError:
        raise InputError(f"{name} {_TOO_DEEP}") from None
    if not columns:
        raise InputError(f"{name} has no rows.")
    names = [key.encode(errors="replace").decode() for key in columns]
    table = cells_of(pa.table(list(map(column_of, columns.values())), names))
    original = Original(dict(zip(table.column_names, columns.values(), strict=True)))
    return Cells(table, notes, original)


def _values(text: str) -> Iterator[Any]:
    """The JSON values in the text, whether or not each has a line to itself."""
    decoder, at = json.JSONDecoder(strict=False), 0
    while (between := _BETWEEN.match(text, at)) and between.end() < len(text):
        try:
            value, at = decoder.raw_decode(text, between.end())
        except json.JSONDecodeError as error:
            # A line that is cut off runs on into the next, which would get the blame.
            is_line = (
                at and "\n" in text[between.end() : error.pos] and text[between.end() + 1] != "\n"
            )
            raise (
                json.JSONDecodeError(error.msg, text, between.end()) if is_line else error
            ) from None
        yield value


def _columns(rows: list[Any], name: str) -> Columns:
    rows = [row for row in rows if row is not None]
    kinds = {type(row) if isinstance(row, dict | list) else str for row in rows}
    if len(kinds) > 1:
        odd = next(at for at, row in enumerate(rows, 1) if type(row) is not type(rows[0]))
        raise InputError(f"{name}: row {odd} is not of the same form as row 1. Mend or remove it.")
    if kinds == {str}:
        return {"text" if isinstance(rows[0], str) else "1": rows}
    if kinds == {list}:
        are_alike = len(set(map(len, rows))) == 1 < len(rows[0])
        if are_alike and {type(x) for row in rows for x in row} <= {int, float}:
            return {"X": rows}  # an array, whose columns share a unit
        rows = _named(rows, name)
    columns: Columns = {}
    for number, row in enumerate(rows):
        for key, value in _flat(row, "", 1):
            if key not in columns:
                if len(columns) == MOST_COLUMNS:
                    raise InputError(f"{name} has more than the limit of {MOST_COLUMNS:,} keys.")
                check_fits(32 * len(rows) * len(columns), name, "Its rows share too few keys.")
                columns[key] = [None] * len(rows)
            columns[key][number] = value
    return columns


def _named(rows: list[list[Any]], name: str) -> list[dict[str, Any]]:
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise InputError(
                f"{name}: row {number} has {counted(len(row), 'value')} where the first has "
                f"{len(rows[0])}."
            )
    words = [[isinstance(cell, str) for cell in row] for row in rows[:2]]
    has_header = len(rows) > 1 and all(words[0]) and not all(words[1])
    names = rows[0] if has_header else numbered(len(rows[0]))
    return [dict(zip(names, row, strict=True)) for row in rows[has_header:]]


def _flat(record: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    """A record's keys and values, where nested objects give keys such as "address.town"."""
    if depth > MOST_NESTED:
        raise RecursionError
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.", depth + 1)
            continue
        if isinstance(value, list) and value and isinstance(value[0], list | dict):
            _check_depth(value, depth + 1)
            value = json.dumps(value, ensure_ascii=False)
        # MongoDB wraps a value in its type, as in {"$date": "2009-04-01"}.
        is_wrapper = prefix and key.startswith("$") and len(record) == 1
        yield prefix[:-1] if is_wrapper else prefix + key, value


def _check_depth(value: Any, depth: int) -> None:
    if isinstance(value, list | dict):
        if depth > MOST_NESTED:
            raise RecursionError
        for part in value.values() if isinstance(value, dict) else value:
            _check_depth(part, depth + 1)
