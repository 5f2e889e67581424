"""A column of categories, or of lists of them, against those that a fit has kept."""

import zlib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lowdim.features.labels import loose_key
from lowdim.runtime.types import Array
from lowdim.tables.columns import Column, coded, is_list, is_numeric
from lowdim.tables.private import masked_strings
from lowdim.tables.roles import FEW_VALUES
from lowdim.tables.spelling import respelled, spellings_of, value_counts


def _entries(column: Column) -> tuple[Array, list[str], Array]:
    """The row of each filled entry, the distinct values, and each entry's place among those."""
    listing = is_list(column)
    values, codes = coded(pc.list_flatten(column) if listing else column)
    rows = np.arange(len(column))
    if listing:
        rows = rows.repeat(pc.fill_null(pc.list_value_length(column), 0).to_numpy())
    filled = np.array([*(bool(value.strip()) for value in values), False])[codes]
    return rows[filled], values, codes[filled]


def commonest(column: Column) -> list[str]:
    if not (is_numeric(column) or pa.types.is_nested(column.type)):
        column = respelled(column, spellings_of("", value_counts(column), (), []))
    _, values, codes = _entries(column)
    counts = np.bincount(codes, minlength=len(values))
    kinds: dict[str, str] = {}
    for count, value in sorted(zip(-counts, values, strict=True)):
        if count:
            kinds.setdefault(loose_key(value), value.strip())
    return _without_contacts(list(kinds.values())[:FEW_VALUES])


def _without_contacts(values: list[str]) -> list[str]:
    """A value with an address in it is masked, and told from others by a short digest."""
    return [
        value if hidden == value else f"*** {zlib.crc32(loose_key(value).encode()) % 2**24:06x}"
        for value, hidden in zip(values, masked_strings(values), strict=True)
    ]


def places_among(column: Column, known: list[str]) -> tuple[Array, Array]:
    """The row of each filled entry, and its place among the known categories, or -1."""
    rows, values, codes = _entries(column)
    place_of = {loose_key(value): place for place, value in enumerate(known)}
    places = np.array([place_of.get(loose_key(value), -1) for value in values], int)
    if len(unknown := np.flatnonzero(places < 0)):
        digests = _without_contacts([values[at] for at in unknown])
        places[unknown] = [place_of.get(digest, -1) for digest in digests]
    return rows, places[codes]
