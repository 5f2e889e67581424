"""Lists of strings that were written into cells, such as "['login', 'billing']"."""

import ast
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lowdim.tables.columns import LISTS, Column, coded, share_matching

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ITEM = rf"{_QUOTED}|-?\d+|[A-Za-z][^\[\],'\"]*"
_LIST = rf"^\s*(\[\s*(({_ITEM})[,\s]*)*\]|[({{]\s*(({_QUOTED})[,\s]*)*[)}}])\s*$"


def are_lists(values: Column) -> bool:
    """Whether these filled cells are lists, as Python, NumPy and JSON write them."""
    return bool(len(values)) and (
        share_matching(values[:20], r"^[\[({]") > 0 and share_matching(values, _LIST) >= 0.9
    )


def parse_lists(column: Column) -> Column:
    """A cell that is no list becomes a list of one."""
    values, codes = coded(column)
    is_list = pc.match_substring_regex(pa.array(values, pa.string()), _LIST).to_pylist()
    lists = [
        list(map(_unquoted, re.findall(_ITEM, cell)))
        if listed
        else [cell]
        if cell.strip()
        else None
        for cell, listed in zip(values, is_list, strict=True)
    ]
    return pa.chunked_array([pa.array([*lists, None], LISTS).take(np.mod(codes, len(lists) + 1))])


def _unquoted(item: str) -> str:
    if "\\" not in item:
        return item[1:-1] if item[0] in "'\"" else item
    try:
        # JSON spells a character past U+FFFF as two surrogates.
        return ast.literal_eval(item).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    except (SyntaxError, ValueError):
        return item[1:-1]
