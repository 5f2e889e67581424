"""The roles that flags, or a model's training table, give to columns."""

from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from lowdim.io.options import Options
from lowdim.runtime.errors import InputError
from lowdim.tables.columns import check_columns, written
from lowdim.tables.roles import CATEGORY, ID, IGNORED, LABEL, NUMBER, TEXT, namesakes, role_of


def flagged_roles(names: list[str], source: str, options: Options) -> dict[str, str]:
    flags: dict[str, Sequence[str]] = {
        TEXT: options.text,
        NUMBER: options.features,
        LABEL: options.label,
        ID: [] if options.id is None else [options.id],
        IGNORED: options.ignore,
    }
    given: dict[str, str] = {}
    for role, columns in flags.items():
        for column in columns:
            by_number = (
                column not in names and column.isdecimal() and 1 <= int(column) <= len(names)
            )
            name = column if column in names else " ".join(column.split())
            name = names[int(column) - 1] if by_number else name
            if name not in names:  # it may be the upper of two header rows, or have a comment mark
                fuller = [x for x in names if x.startswith(f"{name}: ") or x == name.lstrip("#% ")]
                name = fuller[0] if len(fuller) == 1 else name
            if role == IGNORED and (nested := [x for x in names if x.startswith(f"{name}.")]):
                given |= dict.fromkeys(nested, IGNORED)
                if name not in names:
                    continue
            check_columns([name], names, source)
            if given.setdefault(name, role) != role:
                raise InputError(f"The column {name!r} is given two roles. Keep one.")
    shared = (name for name, role in given.items() if role in (IGNORED, LABEL))
    return {other: given[name] for name in shared for other in namesakes(name, names)} | given


def with_remembered(
    given: dict[str, str], cells: pa.Table, source: str, options: Options
) -> tuple[dict[str, str], Options]:
    """The given roles and options, with those of training wherever no flag overrules."""
    if not options.remembered.get("roles"):
        return given, options
    options = replace(options, missing=options.missing or options.remembered["missing"])
    if options.label_separator is None:
        options = replace(options, label_separator=options.remembered["label_separator"])
    old, names = options.remembered["roles"], cells.column_names
    texts = [] if options.text else [column for column, role in old.items() if role == TEXT]
    if all(map(str.isdecimal, names)):  # a number is no name: it counts only in a like table
        like = list(old) == names and all(role_of(c, written(cells[c])) != CATEGORY for c in texts)
        if not like:
            return given, options
    elif not all(map(str.isdecimal, old)) and len(names) > 1:
        check_columns(texts, names, source)
    overruled = set(given.values()) - {IGNORED}
    kept = {c: role for c, role in old.items() if c in names and role not in {NUMBER, *overruled}}
    return kept | given, options
