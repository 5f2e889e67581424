"""From the cells of a table to a Dataset: roles, ids, labels and texts."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from lowdim.features.roles import (
    CATEGORY,
    ID,
    IGNORED,
    LABEL,
    NUMBER,
    TEXT,
    infer_roles,
    is_numeric,
    role_of,
)
from lowdim.features.table import check_columns, joined_texts, written
from lowdim.io.dataset import Dataset, Options, numbered
from lowdim.io.numbers import parse_columns
from lowdim.io.spelling import one_spelling
from lowdim.io.table_labels import labels_of
from lowdim.runtime.errors import InputError, listed


def dataset_of(
    cells: pa.Table, separator: str, name: str, options: Options, notes: list[str]
) -> Dataset:
    given = _given_roles(cells.column_names, name, options)
    given, options = _with_remembered(given, cells, name, options)
    remarks: dict[str, str] = {}
    table = parse_columns(cells, options.missing, separator, remarks)
    roles = _all_roles(table, given, only_given=bool(options.features or options.text))
    for column in (column for column, role in roles.items() if role in (CATEGORY, LABEL)):
        position = table.column_names.index(column)
        table = table.set_column(position, column, one_spelling(column, table[column], notes))

    dataset = Dataset(
        numbered(len(table)),
        table=table,
        cells=cells,
        roles=roles,
        options=options,
        notes=notes,
        name=name,
    )
    # Notes quote values and reach the page, so they speak only of columns that are in use.
    notes += [remarks[column] for column in dataset.columns(NUMBER) if column in remarks]
    notes += _stand_ins(table.select(dataset.columns(NUMBER)))
    for column in sorted(dataset.columns(ID), key=lambda column: column not in given):
        ids = [cell.strip() for cell in written(cells[column]).to_pylist()]
        if column in given or len(set(ids)) == len(ids):
            dataset.ids = ids
            break
    if texts := dataset.columns(TEXT):
        dataset.texts = joined_texts(cells, texts)
    if labels := dataset.columns(LABEL):
        dataset.labels = labels_of(table.select(labels), cells, name, options)
    return dataset


def _given_roles(names: list[str], source: str, options: Options) -> dict[str, str]:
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
            name = (
                names[int(column) - 1]
                if by_number
                else column
                if column in names
                else " ".join(column.split())
            )
            check_columns([name], names, source)
            if given.setdefault(name, role) != role:
                raise InputError(f"The column {name!r} is given two roles. Keep one.")
    namesakes = [name for name in names if given.get(re.sub(r" \(\d+\)$", "", name)) == IGNORED]
    return dict.fromkeys(namesakes, IGNORED) | given


def _with_remembered(
    given: dict[str, str], cells: pa.Table, source: str, options: Options
) -> tuple[dict[str, str], Options]:
    """Columns have the roles that they had in training, unless the caller says otherwise."""
    if not options.remembered.get("roles"):
        return given, options
    options = replace(
        options,
        missing=options.missing or options.remembered["missing"],
        label_separator=options.remembered["label_separator"]
        if options.label_separator is None
        else options.label_separator,
    )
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


def _all_roles(table: pa.Table, given: dict[str, str], only_given: bool) -> dict[str, str]:
    for column, role in given.items():
        if role == NUMBER and not is_numeric(table[column]):
            given[column] = TEXT if role_of(column, table[column]) == TEXT else CATEGORY
    roles = infer_roles(table, given)
    if only_given:  # naming the columns to compare by leaves out the others
        for column, role in roles.items():
            if column not in given and role != LABEL and column.lower() != "id":
                roles[column] = IGNORED
    return roles


def _stand_ins(numbers: pa.Table) -> list[str]:
    """Notes on values such as -200 or 9999 that lie far beyond all others, and recur."""
    suspects: dict[int, list[str]] = {}
    for name in numbers.column_names[:200]:
        values = numbers[name].drop_null().to_numpy()
        for extreme in {values.min(), values.max()} if len(values) else ():
            others = values[values != extreme]
            if len(values) - len(others) < 3 or not len(others) or extreme != round(extreme):
                continue
            below = extreme <= -9 and others.min() > extreme / 4
            if below or (re.fullmatch("99+", str(int(extreme))) and extreme > 2 * others.max()):
                suspects.setdefault(int(extreme), []).append(name)
    return [
        f"{value} in {listed(names, 3)} may stand for a gap, and would draw a false cluster. If "
        f"so, add --missing={value}."
        for value, names in suspects.items()
    ]
