"""Columns whose numbers are written in more than one way, and how to bring them to one."""

import re
from typing import NamedTuple

import pyarrow.compute as pc

from lowdim.tables.columns import Column, share_matching
from lowdim.tables.numbers import CURRENCIES, MOSTLY, unit_of

type Rewrites = tuple[tuple[str, str], ...]  # patterns, each with what takes its place

_DASHES = (
    (rf"^([{CURRENCIES}] *-|- *[{CURRENCIES}])$", "0"),  # as accounting formats show a zero
    (r"(\d)[.,]--?$", r"\1"),  # 93.- is a whole price
    (r"^(.*\d[.,]\d\d+) ?-$", r"-\1"),  # a ledger's 16.30- is negative, but a grade's 2- is not
)
_FRACTION = r"^-?(0?[.,]\d+|[01]([.,]0+)?)$"


class Judgement(NamedTuple):
    pattern: str
    replacement: str
    remark: str


def rewritten(column: Column, rewrites: Rewrites) -> Column:
    for pattern, replacement in rewrites:
        trimmed = pc.utf8_trim_whitespace(column)
        column = pc.replace_substring_regex(trimmed, pattern, replacement)
    return column


def rewrites_for(values: Column) -> tuple[Rewrites, str]:
    """What makes these filled cells numbers on one scale, and a remark if that was a judgement."""
    if unit := unit_of(values):
        return ((unit, ""),), ""
    if share_matching(values[:200], r"^\PL+$") < 0.5 or not share_matching(values, "[^0-9.-]|-$"):
        return (), ""
    dashes = tuple(each for each in _DASHES if share_matching(values, each[0]))
    for judge in _mixed_currencies, _mixed_percentages, _mixed_marks:
        if found := judge(values):
            return (*dashes, (found.pattern, found.replacement)), found.remark
    return dashes, ""


def _mixed_currencies(values: Column) -> Judgement | None:
    shares = {sign: share_matching(values, re.escape(sign)) for sign in CURRENCIES}
    signs = sorted(filter(shares.get, shares), key=shares.__getitem__)
    if len(signs) < 2:
        return None
    remark = f"mixes currencies. Only amounts in {signs.pop()}, the commonest, count"
    return Judgement(f"^.*[{''.join(signs)}].*$", "", remark)


def _mixed_percentages(values: Column) -> Judgement | None:
    """Among 0.2% and 1.1%, a bare 0.4 is a percentage too. Among 45%, it is not."""
    has_both = share_matching(values, r"^-?([2-9]|\d\d).*%$") and share_matching(
        values, r"^-?0?[.,]\d+$"
    )
    if not has_both or share_matching(values, f"{_FRACTION}|%$") < 1:
        return None
    return Judgement(r"\s?%$", "e-2", "mixes fractions and percentages. 45% was read as 0.45")


def _mixed_marks(values: Column) -> Judgement | None:
    """Each of 1.234 and 2,721 could be read either way, but they will hardly be meant apart."""
    points, commas = (share_matching(values, rf"^-?\d{{1,3}}[{x}]\d{{3}}$") for x in ".,")
    if not points or not commas or points + commas < MOSTLY or share_matching(values, "[.,].*[.,]"):
        return None
    rare, usual = ".," if points < commas else ",."
    remark = f"has {rare!r} in place of {usual!r} in some numbers. They were read alike"
    return Judgement(f"[{rare}]", usual, remark)
