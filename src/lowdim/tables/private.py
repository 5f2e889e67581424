"""Columns of e-mail addresses or phone numbers, and such values astray in other columns."""

import re
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lowdim.features.contacts import masked
from lowdim.runtime.errors import listed
from lowdim.tables.columns import (
    CATEGORIES,
    Column,
    as_strings,
    is_list,
    is_numeric,
    is_vector,
    recoded,
    share_matching,
)
from lowdim.tables.dates import DATE_PATTERN
from lowdim.tables.roles import is_id_name, is_text_name

JUDGED_CELLS = 300
# A name beside an address is still a column of addresses. A message with one in it is not.
LEAST_SHARE_OF_CHARACTERS = 0.35
_MAY_HOLD_CONTACT = r"@|%40|\d(\D{0,4}\d){6}"
_PHONE_WORD = re.compile(
    r"(tele|t[ée]l[ée]|cell)?phones?|tel[eé]fon\w*|tel|fax|msisdn|whatsapp|mobile?|handy"
)
_PHONE_HINT = re.compile(rf"(?i){_PHONE_WORD.pattern}|cell|contact")
_NUMBER_WORDS = {"number", "numbers", "nummer", "num", "no", "nr", "home", "work"}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*")  # so that workMobile is two


def private_columns(
    cells: pa.Table, parsed: pa.Table, hidden: list[str], exempt: Collection[str], notes: list[str]
) -> list[str]:
    """The `hidden` columns, and those whose sample is addresses or phone numbers."""
    hidden = [name for name in hidden if name not in exempt]
    # Numbers that came as numbers can be phone numbers only by their column's name.
    typed = zip(cells.column_names, cells.schema.types, strict=True)
    doubtful = (x for x, kind in typed if not pa.types.is_primitive(kind) or _PHONE_HINT.search(x))
    others = (name for name in doubtful if name not in exempt and name not in hidden)
    contacts = [name for name in others if _holds_contacts(name, cells[name], parsed[name])]
    outcome = "and so kept out of pages and new models unless a flag names them"
    if hidden:
        notes.append(f"Hidden in the workbook, {outcome}: {listed(hidden)}.")
    if contacts:
        notes.append(f"Addresses or phone numbers, {outcome}: {listed(contacts)}.")
    return hidden + contacts


def _holds_contacts(name: str, cells: Column, parsed: Column) -> bool:
    if is_vector(parsed) or is_text_name(name):
        return False
    words = {word.lower() for word in _WORD.findall(name[:100])} - _NUMBER_WORDS
    names_phones = any(map(_PHONE_WORD.fullmatch, words)) or words in ({"cell"}, {"contact"})
    if is_numeric(parsed) and not (names_phones or _may_begin_with_plus(cells)):
        return False
    some = cells.filter(parsed.is_valid())[:JUDGED_CELLS]
    if names_phones and _are_of_phone_length(some, is_beyond_doubt=len(words) == 1):
        return True
    some = as_strings(some)
    if share_matching(some, _MAY_HOLD_CONTACT) < 0.5:
        return False
    if not is_id_name(name) and share_matching(some, r"^0[1-9]\d{8,10}$") >= 0.8:
        return True  # digits alone, after the trunk prefix
    before = some.to_pylist()
    after = masked(before, bare_numbers=False)
    stars = [new.count("*") - old.count("*") for old, new in zip(before, after, strict=True)]
    are_common = 2 * sum(map(bool, stars)) >= len(stars)
    return are_common and sum(stars) >= LEAST_SHARE_OF_CHARACTERS * sum(map(len, before))


def _may_begin_with_plus(cells: Column) -> bool:
    """Whether cells have a plus sign. A column of changes has a minus too."""
    start = "" if is_numeric(cells) else "".join(map(str, cells[:100].to_pylist()))
    return "+" in start and "-" not in start


def _are_of_phone_length(cells: Column, is_beyond_doubt: bool) -> bool:
    """Whether they are as long as phone numbers.

    A doubtful name, such as "sales by phone", also needs them to be alike in length.
    """
    written = [
        f"{x:.15g}" if isinstance(x, float) else str(x).removesuffix(".0")
        for x in cells.to_pylist()
    ]
    if not written or share_matching(pa.array(written), rf"{DATE_PATTERN}|^\d+[.,]\d*[1-9]$") > 0.2:
        return False
    lengths = np.array([sum(map(str.isdecimal, cell)) for cell in written])
    fit = (lengths >= 7) & (lengths <= 15)
    if is_beyond_doubt:
        return bool(fit.mean() >= 0.5)
    return bool(np.mean(fit & (lengths >= 9) & (abs(lengths - np.median(lengths)) <= 1)) >= 0.8)


def masked_strings(values: list[str], bare_numbers: bool = True) -> list[str]:
    """The values masked. A quick look first spares most tables the kernel."""
    return (
        masked(values, bare_numbers) if re.search(_MAY_HOLD_CONTACT, "\n".join(values)) else values
    )


def masked_column(column: Column, bare_numbers: bool) -> Column:
    """The column with stars in place of any address or phone number."""
    if is_numeric(column) or is_vector(column):
        return column
    if column.type == CATEGORIES:
        return recoded(column, lambda values: masked_strings(values, bare_numbers))
    if not share_matching(as_strings(column), _MAY_HOLD_CONTACT):
        return column
    if is_list(column):
        lists = (x and masked([y or "" for y in x], bare_numbers) for x in column.to_pylist())
        return pa.chunked_array([pa.array(lists, column.type)])
    hidden = pa.array(masked(pc.fill_null(column, "").to_pylist(), bare_numbers), column.type)
    return pc.if_else(column.is_valid(), hidden, column)
