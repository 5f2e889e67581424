"""What each column of a table is for."""

import re
from collections.abc import Collection, Iterable, Mapping
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lowdim.runtime.types import Array
from lowdim.tables.columns import (
    Column,
    as_strings,
    coded,
    is_list,
    is_numeric,
    is_vector,
    share_matching,
    written,
)
from lowdim.tables.dates import DATE_PATTERN

NUMBER, CATEGORY, DATE, TEXT = "number", "category", "date", "text"
VECTOR, LABEL, ID, IGNORED = "vector", "label", "id", "ignored"
ROLES = NUMBER, CATEGORY, DATE, TEXT, VECTOR, LABEL, ID, IGNORED

SAMPLED_CELLS = 2000
FEW_VALUES = 50

_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|guid)|index|key|row|name|unnamed.*|nr\.?|no\.?|#)|.*[a-z](Id|ID)"
)
_ID_ENDING = r"(?i)([\W_]n[or]|number|(user|cust|customer|order|item|product)id)$"
_DENSE_ID_ENDING = r"(?i)(id|n[or]|number)$"
_LABEL_NAME = re.compile(r"labels?|class(es)?|categor(y|ies)|target|topics?|tags?", re.IGNORECASE)
_TEXT_NAME = re.compile(
    r"text|body|content|title|message|description|comment|review", re.IGNORECASE
)
_DATE_NAME = re.compile(
    r"(?i:(.*[\W_])?(date|datum|timestamp)|day|when|.*ed_at|date[\W_].*)|.*[a-z](Date|At)"
)
# As spreadsheets count days, as 20240131, and as seconds and milliseconds since 1970.
_NUMBERED_DATES = (20_000, 60_000), (1900_00_00, 2100_00_00), (3e8, 3e9), (3e11, 3e12)
# Three words, or a few characters of a script that has no spaces.
_PROSE = r"\pL\S*[\s\pZ]+\S+[\s\pZ]+\S*\pL|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{4}"


def is_label_name(name: str) -> bool:
    return bool(_LABEL_NAME.fullmatch(name))


def is_text_name(name: str) -> bool:
    return bool(_TEXT_NAME.fullmatch(name))


def is_id_name(name: str) -> bool:
    """Whether the name says outright that it is an id, as "ticket_id" does and "name" does not."""
    return bool(_ID_NAME.fullmatch(name)) and name.lower().endswith("id")


def all_roles(
    table: pa.Table, given: Mapping[str, str], features_named: bool, texts_named: bool, rows: int
) -> dict[str, str]:
    """The role of each column, from a sample of a table of so many `rows`.

    Naming the columns to compare by leaves out the others. A feature is given as NUMBER.
    """
    given = dict(given)
    for name, role in given.items():
        if role == NUMBER and not is_numeric(table[name]):
            found = role_of(name, table[name])
            given[name] = {DATE: NUMBER, TEXT: TEXT, VECTOR: VECTOR}.get(found, CATEGORY)
    roles = infer_roles(table, given, rows)
    spared = {LABEL} if features_named else {LABEL, VECTOR}
    if features_named or texts_named:
        ids = (name for name, role in roles.items() if role == ID and is_id_name(name))
        key = next((x for x in ids if x in given or are_distinct(table[x])), None)
        for name in roles.keys() - given.keys():
            if roles[name] not in spared and name != key and name.lower() != "id":
                roles[name] = IGNORED
    vectors = [name for name, role in roles.items() if role == VECTOR]
    vectors.sort(key=lambda name: (name not in given, -getattr(table[name].type, "list_size", 0)))
    return roles | dict.fromkeys(vectors[1:], IGNORED)


def id_candidates(
    cells: pa.Table,
    parsed: pa.Table,
    roles: Mapping[str, str],
    given: Mapping[str, str],
    spare: Collection[str],
    rows: int,
) -> list[str]:
    """The columns of ids that tell the sampled rows apart, and then ignored ones that may serve.

    Those are the `spare` ones, and any that would have been an id and was not `given` another role.
    Their values stay off pages.
    """

    def may_serve(name: str) -> bool:
        return name in spare or (name not in given and role_of(name, parsed[name], rows) == ID)

    ids, ignored = ([x for x in roles if roles[x] == role] for role in (ID, IGNORED))
    return [name for name in chain(ids, filter(may_serve, ignored)) if are_distinct(cells[name])]


def are_distinct(column: pa.ChunkedArray) -> bool:
    return pc.count_distinct(written(column)).as_py() == len(column)


def infer_roles(table: pa.Table, given: Mapping[str, str], rows: int = 0) -> dict[str, str]:
    """The role of every column. Those that are `given` stand."""
    roles = {x: given.get(x) or role_of(x, table[x], rows) for x in table.column_names}
    if LABEL not in roles.values():
        free = {name: role for name, role in roles.items() if name not in given}
        candidates = label_candidates(table, free)
        named = [name for name in candidates if is_label_name(name)]
        # Beside texts, a lone column of repeated values can be nothing else.
        others = [name for name, role in roles.items() if role in (NUMBER, CATEGORY)]
        evident = named or (candidates if TEXT in roles.values() and len(others) == 1 else [])
        evident = [name for name in evident if name.lower() in ("label", "labels")] or evident
        if len(evident) == 1:
            roles |= dict.fromkeys([evident[0], *namesakes(evident[0], free)], LABEL)
    # The label in other words, such as label_text beside label, would map rows by the answer.
    for label in [name for name, role in roles.items() if role == LABEL]:
        for name in roles.keys() - given.keys():
            related = name != label and (
                label.lower() in name.lower() or name.lower() in label.lower()
            )
            if related and roles[name] in (NUMBER, CATEGORY) and _are_twins(table, label, name):
                roles[name] = IGNORED
    return roles


def namesakes(name: str, names: Iterable[str]) -> list[str]:
    """The other columns that the header names alike, which lowdim or pandas has numbered."""
    return [
        x for x in names if x.startswith(name) and re.fullmatch(r" \(\d+\)|\.\d", x[len(name) :])
    ]


def _are_twins(table: pa.Table, first: str, second: str) -> bool:
    one, other = (coded(table[name])[1] for name in (first, second))
    return len(set(zip(one, other, strict=True))) == len(set(one)) == len(set(other))


def label_candidates(table: pa.Table, roles: Mapping[str, str]) -> list[str]:
    def repeats(column: pa.ChunkedArray) -> bool:
        return 1 < pc.count_distinct(column).as_py() <= min(FEW_VALUES, max(2, len(column) // 2))

    few_numbers = sum(role == NUMBER for role in roles.values()) <= FEW_VALUES

    def is_candidate(name: str, role: str) -> bool:
        if role == NUMBER and not (few_numbers or is_label_name(name)):
            return False
        column = table[name]
        if role == CATEGORY:
            return is_label_name(name) or len(pc.unique(as_strings(column))) > 1
        is_code = role == NUMBER and pa.types.is_integer(column.type)
        return (is_code or (role in (NUMBER, ID) and is_label_name(name))) and repeats(column)

    return [name for name, role in roles.items() if is_candidate(name, role)]


def role_of(name: str, column: pa.ChunkedArray, rows: int = 0) -> str:
    """A column's role, from a sample of its `rows` or from all of it."""
    if column.null_count == len(column):
        return IGNORED
    if is_numeric(column):
        values = (column.drop_null() if column.null_count else column).to_numpy()
        if not len(values := values[np.isfinite(values)]):
            return IGNORED
        return _role_of_numbers(name, values, len(column), rows or len(column))
    if is_vector(column) or is_list(column):
        return CATEGORY if is_list(column) or is_label_name(name) else VECTOR

    sample = as_strings(column).drop_null()
    if share_matching(sample.filter(pc.greater(pc.utf8_length(sample), 3)), DATE_PATTERN) >= 0.9:
        return DATE
    distinct, filled = pc.count_distinct(sample).as_py(), len(sample)
    sample, varied = sample[:SAMPLED_CELLS], distinct > filled / 2
    if _ID_NAME.fullmatch(name) and varied:
        return ID
    if is_label_name(name):
        return CATEGORY
    if distinct > FEW_VALUES and share_matching(sample, r"^\d{16,}$") >= 0.5:
        return ID
    if _TEXT_NAME.fullmatch(name) and (varied or share_matching(sample, _PROSE) >= 0.5):
        return TEXT
    if (varied or distinct > 4 * FEW_VALUES) and share_matching(sample, _PROSE) >= 0.5:
        return TEXT
    if _is_free_answer(sample):
        return TEXT
    return ID if varied and distinct > 5 else CATEGORY


def _is_free_answer(cells: Column) -> bool:
    """Whether, among stock answers such as "no" and "fine", many are prose that nobody repeats."""
    values, counts = pc.value_counts(cells).flatten()
    own = values.filter(pc.less_equal(counts, 2))
    prose = pc.sum(pc.match_substring_regex(own, _PROSE), min_count=0).as_py()
    return bool(prose >= max(10, len(cells) / 20, len(own) / 2))


def _role_of_numbers(name: str, values: Array, sampled: int, rows: int) -> str:
    may_be_date = (low < values.min() <= values.max() < high for low, high in _NUMBERED_DATES)
    if _DATE_NAME.fullmatch(name) and any(may_be_date):
        return DATE
    if (values != values.round()).any():
        return NUMBER
    # This spares most columns the rest, which matters where there are thousands.
    is_named_so = _ID_NAME.fullmatch(name) or re.search(_DENSE_ID_ENDING, name)
    if not (is_named_so or sampled - 1 <= (highest := values.max()) <= rows or highest > 10**15):
        return NUMBER
    distinct = len(np.unique(values))
    counts_rows = distinct == sampled >= 20 and values.min() >= 0 and values.max() <= rows
    if counts_rows or name in ("unnamed 1", "Unnamed: 0", "index"):
        return ID
    # Whole numbers of sixteen digits are codes, about half of which are odd. Amounts of that size
    # are rounded, and so all even.
    are_codes = values.dtype.kind in "iu" and np.mean((values > 10**15) & (values % 2 == 1)) > 0.2
    if are_codes or is_id_name(name):
        return ID if distinct > min(FEW_VALUES, len(values) / 2) else CATEGORY
    # A word that only ends so, such as "lipid" or "casino", counts if its values run densely.
    is_dense = np.ptp(values) < 3 * rows and len(values) >= 20
    may_be_id = _ID_NAME.fullmatch(name) or (
        len(values) >= 20 and re.search(_DENSE_ID_ENDING if is_dense else _ID_ENDING, name)
    )
    return ID if may_be_id and distinct >= 0.99 * len(values) else NUMBER
