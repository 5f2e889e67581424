"""From the cells of a table to a Dataset: roles, ids, labels and texts."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from lowdim.io.dataset import Cells, Dataset, Options, numbered
from lowdim.io.table_labels import labels_of
from lowdim.runtime.errors import InputError, listed
from lowdim.runtime.threads import parallel_map
from lowdim.tables.columns import check_columns, is_numeric, joined_texts, sampled, written
from lowdim.tables.numbers import parse_columns
from lowdim.tables.pandas_index import index_columns
from lowdim.tables.private import contact_columns, masked_column
from lowdim.tables.roles import (
    CATEGORY,
    ID,
    IGNORED,
    LABEL,
    NUMBER,
    TEXT,
    VECTOR,
    all_roles,
    are_distinct,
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
    named = [x for x, role in flagged.items() if role != IGNORED]
    named += [x for x in options.remembered.get("named", ()) if x in given and x not in flagged]
    # A model cannot do without the texts and labels that it was trained on.
    settled = {*named, *(x for x, role in given.items() if role in (TEXT, LABEL, IGNORED))}
    private = _private_columns(found, table, settled, notes)
    given = dict.fromkeys(index_columns(cells), ID) | given | dict.fromkeys(private, IGNORED)
    roles = all_roles(table, given, bool(options.features), bool(options.text))
    dataset = Dataset(
        cells=cells, roles=roles, options=options, notes=notes, name=name, marks=marks, named=named
    )
    dataset.original = found.original if options.verbatim else None

    spelled: dict[str, list[str]] = {column: [] for column in dataset.columns(CATEGORY, LABEL)}
    respelled = parallel_map(
        lambda x: one_spelling(x, table[x] if x in named else masked_column(table[x]), spelled[x]),
        list(spelled),
    )
    columns = dict(zip(table.column_names, table.columns, strict=True))
    dataset.table = table = pa.table(columns | dict(zip(spelled, respelled, strict=True)))
    # Notes quote values and reach the page, so they speak only of columns that are in use.
    notes += [note for some in spelled.values() for note in some]
    notes += [remarks[column] for column in dataset.columns(NUMBER) if column in remarks]
    notes += _stand_ins(sampled(table.select(dataset.columns(NUMBER)[:200])))
    notes += [f"The distances come from {column!r} alone." for column in dataset.columns(VECTOR)]

    key = next((x for x, role in flagged.items() if role == ID), key)
    spares = [x for x in dataset.columns(IGNORED) if given.get(x) != IGNORED or x in private]
    earlier: Any = options.remembered.get("id")
    if roles.get(earlier) == IGNORED and earlier not in flagged:
        spares, private = [earlier, *spares], [earlier, *private]
    finder = partial(_id_column, key, cells, table, dataset.columns(ID), spares, private)
    dataset.id_column, dataset.ids = finder, partial(_ids, cells, finder)
    dataset.image_shape = options.image_shape
    if texts := dataset.columns(TEXT):
        dataset.texts = partial(joined_texts, cells, texts)
    if labels := dataset.columns(LABEL):
        dataset.labels = labels_of(table.select(labels), cells, name, options)
    return dataset


def _private_columns(
    found: Cells, parsed: pa.Table, settled: set[str], notes: list[str]
) -> list[str]:
    hidden = [name for name in found.original.hidden if name not in settled]
    others = (x for x in parsed.column_names if x not in settled and x not in hidden)
    contacts = contact_columns(found.table, parsed, others)
    for names, reason in (
        (hidden, "Hidden in the workbook"),
        (contacts, "Addresses or phone numbers"),
    ):
        if names:
            notes.append(f"{reason}, and so left out unless a flag names them: {listed(names)}.")
    return hidden + contacts


def _id_column(
    key: str | None,
    cells: pa.Table,
    parsed: pa.Table,
    ids: list[str],
    spares: list[str],
    private: list[str],
) -> str | None:
    """The first that tells all rows apart. One that is left out of pages may still name them."""
    others = (x for x in spares if x in private or role_of(x, sampled(parsed[x])) == ID)
    return key or next((name for name in chain(ids, others) if are_distinct(cells[name])), None)


def _ids(cells: pa.Table, find_column: Callable[[], str | None]) -> list[str]:
    return ids_in(cells[name]) if (name := find_column()) else numbered(len(cells))


def ids_in(column: Any) -> list[str]:
    return pc.utf8_trim_whitespace(written(column)).to_pylist()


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
