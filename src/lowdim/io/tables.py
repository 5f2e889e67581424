"""From the cells of a table to a Dataset: roles, ids, labels and texts."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import pyarrow as pa

from lowdim.io.dataset import Cells, Dataset, Options
from lowdim.io.ids import find_id_column, ids_of
from lowdim.io.table_labels import labels_of
from lowdim.runtime.errors import InputError, listed
from lowdim.runtime.threads import parallel_map
from lowdim.tables.columns import check_columns, is_numeric, joined_texts, sampled, written
from lowdim.tables.numbers import parse_columns
from lowdim.tables.pandas_index import index_columns
from lowdim.tables.private import contact_columns, has_contacts
from lowdim.tables.roles import (
    CATEGORY,
    ID,
    IGNORED,
    LABEL,
    NUMBER,
    TEXT,
    VECTOR,
    all_roles,
    role_of,
)
from lowdim.tables.spelling import one_spelling


def dataset_of(found: Cells, name: str, options: Options, key: str | None = None) -> Dataset:
    """`key` is the column that the format itself names its rows by, if it has one."""
    cells, notes = found.table, list(found.notes)
    flagged = _given_roles(cells.column_names, name, options)
    given, options = _with_remembered(flagged, cells, name, options)
    remarks: dict[str, str] = {}
    known = options.remembered.get("roles", {})
    table = parse_columns(
        cells, options.missing, found.separator, remarks,
        numbers={column for column, role in (known | given).items() if role == NUMBER},
        marks=(marks := found.marks | options.remembered.get("marks", {})),
        words={column for column, role in given.items() if role in (TEXT, CATEGORY)},
    )  # fmt: skip
    named = [column for column, role in flagged.items() if role != IGNORED]
    named += [x for x in options.remembered.get("named", ()) if x in given and x not in flagged]
    # A model cannot do without the texts and the labels that it was trained on.
    exempt = {*named, *(x for x, role in given.items() if role in (TEXT, LABEL, IGNORED))}
    private = _private_columns(found, table, exempt, notes)
    roles = dict.fromkeys(index_columns(cells), ID) | given | dict.fromkeys(private, IGNORED)
    roles = all_roles(table, roles, bool(options.features), bool(options.text))
    dataset = Dataset(
        cells=cells, roles=roles, options=options, notes=notes, name=name, marks=marks, named=named
    )
    dataset.original = found.original if options.verbatim else None

    spelled: dict[str, list[str]] = {column: [] for column in dataset.columns(CATEGORY, LABEL)}
    respelled = parallel_map(lambda c: one_spelling(c, table[c], spelled[c]), list(spelled))
    columns = dict(zip(table.column_names, table.columns, strict=True))
    dataset.table = table = pa.table(columns | dict(zip(spelled, respelled, strict=True)))
    for column in dataset.columns(LABEL):
        # A model must spell out its labels, so these would reach its file.
        if column not in given and has_contacts(table[column]):
            roles[column] = CATEGORY
            notes.append(
                f"{column!r} has an address or a phone number, so only --label makes it the label."
            )
    # Notes quote values and reach the page, so they speak only of columns that are in use.
    notes += [note for some in spelled.values() for note in some]
    notes += [remarks[column] for column in dataset.columns(NUMBER) if column in remarks]
    notes += _stand_ins(sampled(table.select(dataset.columns(NUMBER)[:200])))
    notes += [f"The distances come from {column!r} alone." for column in dataset.columns(VECTOR)]

    # The column that gave a model's ids gives them again, even if the model ignores it.
    as_in_training = {options.remembered.get("id", "")} - flagged.keys()
    refused = {column for column, role in given.items() if role == IGNORED} - as_in_training
    search = partial(find_id_column, cells, table, roles, {*private, *as_in_training}, refused)
    id_column = next((column for column, role in flagged.items() if role == ID), key) or search
    dataset.id_column, dataset.ids = id_column, partial(ids_of, cells, id_column)
    dataset.image_shape = options.image_shape
    if texts := dataset.columns(TEXT):
        dataset.texts = partial(joined_texts, cells, texts)
    if labels := dataset.columns(LABEL):
        dataset.labels = labels_of(table.select(labels), cells, name, options)
    return dataset


def _private_columns(
    found: Cells, parsed: pa.Table, exempt: set[str], notes: list[str]
) -> list[str]:
    hidden = [name for name in found.original.hidden if name not in exempt]
    others = (x for x in parsed.column_names if x not in exempt and x not in hidden)
    contacts = contact_columns(found.table, parsed, others)
    outcome = "and so kept out of pages and new models unless a flag names them"
    if hidden:
        notes.append(f"Hidden in the workbook, {outcome}: {listed(hidden)}.")
    if contacts:
        notes.append(f"Addresses or phone numbers, {outcome}: {listed(contacts)}.")
    return hidden + contacts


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
            name = column if column in names else " ".join(column.split())
            name = names[int(column) - 1] if by_number else name
            if role == IGNORED and (nested := [x for x in names if x.startswith(f"{name}.")]):
                given |= dict.fromkeys(nested, IGNORED)
                if name not in names:
                    continue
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


def _stand_ins(numbers: pa.Table) -> list[str]:
    """Notes on values such as -200 or 9999 that lie far beyond all others, and recur."""
    suspects: dict[int, list[str]] = {}
    for name in numbers.column_names:
        if not is_numeric(numbers[name]):
            continue  # dates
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
