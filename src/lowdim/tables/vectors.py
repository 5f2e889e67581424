"""Columns in which every cell is a list of numbers of one length, such as an embedding."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lowdim.runtime.errors import InputError
from lowdim.runtime.types import Array
from lowdim.tables.columns import Column, is_vector, share_matching

_NUMBER = r"([-+]?[0-9.]+([eE][-+]?[0-9]+)?|nan)"
_WRITTEN = rf"^\s*(\[\s*{_NUMBER}([,\s]+{_NUMBER})+\s*\])?\s*$"


def as_vectors(lists: Column) -> Column | None:
    """Lists of numbers as vectors, or None unless all filled ones have one length above 1."""
    lengths = pc.list_value_length(lists)
    sizes = set(pc.unique(lengths).to_pylist()) - {None, 0}
    if len(sizes) != 1 or sizes == {1}:
        return None
    if pc.min(lengths).as_py() == 0:
        lists = pc.if_else(pc.equal(lengths, 0), None, lists)
    element = pa.float32() if lists.type.value_type.bit_width <= 32 else pa.float64()
    return lists.cast(pa.list_(element, sizes.pop()), safe=False)


def parse_vectors(cells: Column) -> Column | None:
    """Vectors from "[0.5, 1.5]" or "[0.5 1.5]", as pandas writes them, or else None."""
    sample = cells.filter(pc.match_substring_regex(cells, r"\S"))[:50]
    if share_matching(sample, r"\[") == 0 or share_matching(sample, _WRITTEN) < 1:
        return None
    inner = pc.ascii_trim_whitespace(
        pc.replace_substring(pc.ascii_trim(cells, "[] \r\n"), ",", " ")
    )
    parts = pc.ascii_split_whitespace(pc.if_else(pc.equal(inner, ""), None, inner))
    try:
        return as_vectors(parts.cast(pa.list_(pa.float64())))
    except pa.ArrowInvalid:
        return None


def are_shortened(cells: Column) -> bool:
    """Whether they are arrays that NumPy has printed with dots in place of their middle."""
    pattern = rf"^\s*\[\s*({_NUMBER}[,\s]+)+\.\.\.[,\s]"
    return cells.type == pa.string() and share_matching(cells[:50].drop_null(), pattern) > 0


def vectors_in(table: pa.Table, name: str) -> Array:
    """(rows, length), with NaN for gaps."""
    column = table[name]
    if not is_vector(column):
        raise InputError(f"The column {name!r} should hold lists of numbers, all of one length.")
    values = pc.list_flatten(column).to_numpy().reshape(-1, column.type.list_size)
    if not column.null_count:
        return values
    rows = np.full((len(column), values.shape[1]), np.nan, values.dtype)
    rows[column.is_valid().to_numpy()] = values
    return rows
