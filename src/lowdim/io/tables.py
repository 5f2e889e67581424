"""From the cells of a table to a Dataset: roles, ids, labels and texts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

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
from lowdim.features.table import check_columns, joined_texts
from lowdim.io.dataset import Dataset, Options, numbered
from lowdim.io.numbers import parse_columns
from lowdim.io.spelling import one_spelling
from lowdim.runtime.errors import InputError, counted, listed


def dataset_of(
    cells: pa.Table, separator: str, name: str, options: Options, notes: list[str]
) -> Dataset:
    options = _with_remembered(options, cells.column_names)
    given = _given_roles(cells.column_names, name, options)
    table = parse_columns(cells, options.missing, separator, notes)
    for column, role in given.items():
        if role == NUMBER and not is_numeric(table[column]):
            given[column] = TEXT if role_of(column, table[column]) == TEXT else CATEGORY
    roles = infer_roles(table, given)
    # Naming the columns to compare by leaves out the others.
    unnamed = (NUMBER, CATEGORY, TEXT) if options.features or options.text else ()
    roles = {
        c: IGNORED if c not in given and role in unnamed else role for c, role in roles.items()
    }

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
    for column in sorted(dataset.columns(ID), key=lambda column: column not in given):
        ids = [cell.strip() for cell in cells[column].to_pylist()]
        if column in given or len(set(ids)) == len(ids):
            dataset.ids = ids
            break
    if texts := dataset.columns(TEXT):
        dataset.texts = joined_texts(cells, texts)
    if labels := dataset.columns(LABEL):
        dataset.labels = _labels(table.select(labels), cells, options.label_separator)
        _check_unsplit(dataset.labels, name, options)
    if gaps := {c: table[c].null_count for c in dataset.columns(NUMBER) if table[c].null_count}:
        notes.append(
            f"{counted(sum(gaps.values()), 'gap')} in {listed(gaps, 3)}: the column's median "
            "stands in."
        )
    return dataset


def _with_remembered(options: Options, names: list[str]) -> Options:
    """Columns have the roles that they had in training, unless the caller says otherwise."""
    remembered = dict(options.remembered)
    free = set(names) - {
        *options.text,
        *options.features,
        *options.label,
        *options.ignore,
        options.id,
    }
    if not (options.text or free >= set(remembered.get("text", ()))):
        return options
    for flag in ("text", "label"):
        remembered[flag] = remembered.get(flag) if free >= set(remembered.get(flag, ())) else None
    return replace(
        options,
        **{
            flag: value
            for flag, value in remembered.items()
            if value and not getattr(options, flag)
        },
    )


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
            name = names[int(column) - 1] if by_number else " ".join(column.split())
            try:
                check_columns([name], names)
            except InputError as error:
                raise InputError(f"{source}: {error}") from None
            if given.setdefault(name, role) != role:
                raise InputError(f"The column {name!r} is given two roles. Keep one.")
    return given


def _check_unsplit(labels: list[Any], name: str, options: Options) -> None:
    """Refuse "wheat;corn" beside "wheat" and "corn": it may be one label or two."""
    distinct = {label for label in labels if isinstance(label, str)}
    for separator in ";|," if options.label_separator is None else "":
        for label in sorted(label for label in distinct if separator in label):
            if all(part.strip() in distinct for part in label.split(separator)):
                raise InputError(
                    f"{name} has the label {label!r}, which may be several. Say so with "
                    f"--label-separator '{separator}', or keep it whole with --label-separator ''."
                )


def _labels(columns: pa.Table, cells: pa.Table, separator: str | None) -> list[Any]:
    if separator:  # as written: "1,2" is two labels, not a number
        written = zip(*(cells[name].to_pylist() for name in columns.column_names), strict=True)
        lists = (
            [part.strip() for cell in row for part in cell.split(separator)] for row in written
        )
        return [list(dict.fromkeys(filter(None, some))) or None for some in lists]

    rows = list(
        zip(*(column.cast(pa.string()).to_pylist() for column in columns.columns), strict=True)
    )
    if columns.num_columns == 1:
        return [row[0] for row in rows]
    if {cell for row in rows for cell in row} <= {
        "0",
        "1",
        None,
    }:  # a column of ticks for each label
        names = columns.column_names
        return [
            [name for name, cell in zip(names, row, strict=True) if cell == "1"]
            if any(row)
            else None
            for row in rows
        ]
    return [list(dict.fromkeys(filter(None, row))) or None for row in rows]
