"""Columns whose numbers are written in more than one way, and how to bring them to one."""

import re

import pyarrow.compute as pc

from lowdim.tables.columns import Column, share_matching
from lowdim.tables.numbers import MOSTLY, unit_of

type Rewrites = tuple[tuple[str, str], ...]  # patterns, each with what takes its place

_CURRENCIES = "$\u20ac\u00a3\u00a5"
_DASH_FOR_ZERO = rf"^([{_CURRENCIES}] *-|- *[{_CURRENCIES}])$"  # as accounting formats show it
_FRACTION = r"^-?(0?[.,]\d+|[01]([.,]0+)?)$"


def rewritten(column: Column, rewrites: Rewrites) -> Column:
    for pattern, replacement in rewrites:
        trimmed = pc.utf8_trim_whitespace(column)
        column = pc.replace_substring_regex(trimmed, pattern, replacement)
    return column


def rewrites_for(values: Column) -> tuple[Rewrites, str | None]:
    """What makes these filled cells numbers on one scale, and a remark if that was a judgement."""
    if unit := unit_of(values):
        return ((unit, ""),), None
    if share_matching(values[:200], r"^\PL+$") < 0.5 or not share_matching(values, "[^0-9.-]"):
        return (), None
    if share_matching(values, f"[{_CURRENCIES}]"):
        return _for_amounts(values)
    if 0 < share_matching(values, "%$") < 1:
        has_large = share_matching(values, r"^-?([2-9]|\d\d).*%$") > 0
        are_fractions = share_matching(values, f"{_FRACTION}|%$") == 1
        if has_large and are_fractions and share_matching(values, r"^-?0?[.,]\d+$"):
            return ((r"\s?%$", "e-2"),), "mixes fractions and percentages. 45% was read as 0.45"
    # Each of 1.234 and 2,721 could be read either way, but they will hardly be meant differently.
    points, commas = (share_matching(values, rf"^-?\d{{1,3}}[{x}]\d{{3}}$") for x in ".,")
    if points and commas and points + commas >= MOSTLY and not share_matching(values, "[.,].*[.,]"):
        rare, usual = ".," if points < commas else ",."
        return (
            (f"[{rare}]", usual),
        ), f"has {rare!r} in place of {usual!r} in some numbers. They were read alike"
    return (), None


def _for_amounts(values: Column) -> tuple[Rewrites, str | None]:
    shares = {sign: share_matching(values, re.escape(sign)) for sign in _CURRENCIES}
    usual, *others = sorted(filter(shares.get, shares), key=shares.__getitem__, reverse=True)
    zeros = ((_DASH_FOR_ZERO, "0"),)
    if not others:
        return zeros, None
    rarer = " or ".join(others)
    remark = f"mixes currencies. Amounts in {rarer} are gaps, since most are in {usual}"
    return (*zeros, (f"^.*[{''.join(others)}].*$", "")), remark
