"""Columns of e-mail addresses or phone numbers, and such values astray in other columns."""

import re
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from lowdim.features.contacts import masked
from lowdim.tables.columns import (
    CATEGORIES,
    Column,
    as_strings,
    is_list,
    is_numeric,
    is_vector,
    recoded,
    sampled,
    share_matching,
)
from lowdim.tables.roles import is_id_name, is_text_name

JUDGED_CELLS = 300
# A name beside an address is still a column of addresses. A message with one in it is not.
LEAST_SHARE_OF_CHARACTERS = 0.35
_MAY_HOLD_CONTACT = r"@|%40|\d([^\pL\d]{0,4}\d){6}"
_PHONE_NAME = re.compile(
    r"(?:phone|telefono?|t[ée]l[ée]phone|teléfono|msisdn|whatsapp"
    r"|(?<![a-z])(?:tel|fax|mobile?|mob|cell|handy|contact|caller))"
    r"[\W_]{0,3}(?:number|nummer|num|no|nr|home|work|id|\d)?\W{0,2}$"
)


def contact_columns(cells: pa.Table, parsed: pa.Table, names: Iterable[str]) -> list[str]:
    """Those of these columns that hold addresses or phone numbers, and little else."""
    return [name for name in names if _holds_contacts(name, cells[name], parsed[name])]


def _holds_contacts(name: str, cells: Column, parsed: Column) -> bool:
    has_phone_name = bool(_PHONE_NAME.search(name[-40:].lower()))
    if is_vector(parsed) or is_text_name(name) or (is_numeric(cells) and not has_phone_name):
        return False
    if is_numeric(parsed) and not has_phone_name and not _has_long_numbers(parsed):
        return False
    filled = sampled(parsed).is_valid()
    some = as_strings(sampled(parsed if is_numeric(cells) else cells).filter(filled))
    if is_numeric(cells):
        return _has_long_numbers(parsed) and share_matching(some, r"^[\d.]+e\+|^\d+$") == 1
    some = some.take(pa.array(range(0, len(some), 1 + len(some) // JUDGED_CELLS), pa.int64()))
    if has_phone_name and share_matching(some, r"^[^\pL\d]*(\d[^\pL\d,]*){7,15}($|\pL)") >= 0.5:
        return True
    if not is_id_name(name) and share_matching(some, r"^0[1-9]\d{8,10}$") >= 0.8:
        return True  # digits alone, after the trunk prefix
    if share_matching(some, _MAY_HOLD_CONTACT) < 0.5:
        return False
    before = some.to_pylist()
    after = masked(before, bare_numbers=False)
    stars = [new.count("*") - old.count("*") for old, new in zip(before, after, strict=True)]
    are_common = 2 * sum(map(bool, stars)) >= len(stars)
    return are_common and sum(stars) >= LEAST_SHARE_OF_CHARACTERS * sum(map(len, before))


def _has_long_numbers(column: Column) -> bool:
    values = sampled(column).drop_null()[:9].to_pylist()
    return 2 * sum(value >= 10**6 for value in values) > len(values)


def masked_column(column: Column, is_prose: bool = False) -> Column:
    """The column with stars in place of any address or phone number."""
    if is_numeric(column) or is_vector(column):
        return column
    if column.type == CATEGORIES:
        return recoded(column, lambda cells: masked_column(cells.dictionary, is_prose).to_pylist())
    if (
        not is_prose
        and not pc.any(pc.match_substring_regex(as_strings(column), _MAY_HOLD_CONTACT)).as_py()
    ):
        return column
    if is_list(column):
        lists = (x and masked([y or "" for y in x], is_prose) for x in column.to_pylist())
        return pa.chunked_array([pa.array(lists, column.type)])
    hidden = pa.array(masked(pc.fill_null(column, "").to_pylist(), is_prose), column.type)
    return pc.if_else(column.is_valid(), hidden, column)
