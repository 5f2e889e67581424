"""Where the rows are in one JSON value."""

import json
from collections.abc import Iterator
from typing import Any

from lowdim.runtime.errors import InputError, listed

MANY_KEYS = 30


def rows_in(value: Any, name: str, notes: list[str]) -> list[Any]:
    """The rows of a list, or of an object that holds rows or columns, or is one row."""
    if isinstance(value, list):
        is_paged = len(value) == 2 and isinstance(value[0], dict) and _is_table(value[1])
        return value[1] if is_paged else value
    if not isinstance(value, dict):
        return [value]
    if {"columns", "data"} <= value.keys() and _is_table(value["data"]):  # pandas' "split"
        rows = [dict(zip(map(str, value["columns"]), row, strict=False)) for row in value["data"]]
        indexed = zip(value.get("index", ()), rows, strict=False)
        return [{"index": at} | row for at, row in indexed] or rows
    parts = list(value.values())
    are_texts = all(isinstance(part, str) and " " in part for part in parts)
    if len(parts) > 2 and are_texts and _are_numbered(value):
        return [{"id": key, "text": part} for key, part in value.items()]

    whole, tables = _size(value), dict(_tables(value, ""))
    sizes = sorted(map(_size, tables.values()), reverse=True)
    lists = {key: part for key, part in value.items() if isinstance(part, list)}
    are_alike = len(lists) > 1 and len(set(map(len, lists.values()))) == 1
    has_records = any(isinstance(x, dict) for part in lists.values() for x in part[:1])
    if are_alike and not has_records and 3 * _size(lists) > 2 * whole:
        return _from_lists(lists, notes)
    if sizes and 2 * sizes[0] > whole and 3 * sum(sizes[1:]) < sizes[0]:
        return max(tables.values(), key=_size)
    if len(parts) > 1 and all(isinstance(part, dict) for part in parts):
        return _from_objects(value, notes)
    if len(sizes) > 1 and 2 * sum(sizes) > whole:
        raise InputError(f"{name} holds several tables: {listed(tables)}. Save the one to use.")
    return rows_in(parts[0], name, notes) if len(parts) == 1 else [value]


def _size(value: Any) -> int:
    """About how long the value is as text."""
    if isinstance(value, dict):
        return sum(len(key) + _size(part) for key, part in value.items())
    if isinstance(value, list):
        return len(json.dumps(value[:20])) * len(value) // max(1, len(value[:20]))
    return len(str(value))


def _is_table(value: Any) -> bool:
    return (
        isinstance(value, list) and bool(value) and all(isinstance(x, dict | list) for x in value)
    )


def _tables(value: dict[str, Any], prefix: str) -> Iterator[tuple[str, list[Any]]]:
    for key, part in value.items():
        if _is_table(part):
            yield prefix + key, part
        elif isinstance(part, dict):
            yield from _tables(part, f"{prefix}{key}.")


def _are_numbered(keys: Any) -> bool:
    return all(key[-1:].isdecimal() for key in keys)


def _from_lists(lists: dict[str, list[Any]], notes: list[str]) -> list[Any]:
    first = next(iter(lists.values()))
    if all(type(x) is float for part in lists.values() for x in part[:9]):
        by_row = len(lists) > MANY_KEYS and (len(lists) > len(first) or not _are_numbered(lists))
        notes.append(f"Each key was read as a {'row' if by_row else 'column'}.")
        if by_row:
            return [{"id": key, "vector": part} for key, part in lists.items()]
    return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]


def _from_objects(value: dict[str, dict[str, Any]], notes: list[str]) -> list[Any]:
    parts = list(value.values())
    # A column's cells are of one kind, and a row's need not be.
    is_mixed = len({isinstance(x, str) for x in parts[0].values() if x is not None}) > 1
    across = len({isinstance(x, str) for part in parts for x in list(part.values())[:1]}) > 1
    numbered = [all(map(str.isdecimal, keys)) for keys in (value, parts[0])]
    by_row = is_mixed or (
        not across and not numbered[1] and (numbered[0] or len(parts) > len(parts[0]))
    )
    if not (is_mixed or across or any(numbered)):
        notes.append(f"Each key was read as a {'row' if by_row else 'column'}.")
    if by_row:
        return [{"id": key} | part for key, part in value.items()]
    keys = dict.fromkeys(key for part in parts for key in part)
    return [{"index": key} | {c: part.get(key) for c, part in value.items()} for key in keys]
