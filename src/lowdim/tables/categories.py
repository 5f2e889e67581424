"""A column of categories, or of lists of them, against those that a fit has kept."""

import hashlib
import zlib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from lowdim.features.labels import loose_key
from lowdim.runtime.types import Array, Sparse
from lowdim.tables.columns import Column, coded, is_list, is_numeric
from lowdim.tables.private import masked_strings
from lowdim.tables.spelling import respelled, spellings_of, value_counts

CODE_LENGTH = 64


def _entries(column: Column) -> tuple[Array, list[str], Array]:
    """The row of each filled entry, the distinct values, and each entry's place among those."""
    listing = is_list(column)
    values, codes = coded(pc.list_flatten(column) if listing else column)
    rows = np.arange(len(column))
    if listing:
        rows = rows.repeat(pc.fill_null(pc.list_value_length(column), 0).to_numpy())
    filled = np.array([*(bool(value.strip()) for value in values), False])[codes]
    return rows[filled], values, codes[filled]


def commonest(column: Column, most: int) -> tuple[list[str], int]:
    """Returns at most so many categories, and the number of all."""
    if not (is_numeric(column) or pa.types.is_nested(column.type)):
        column = respelled(column, spellings_of("", value_counts(column), (), []))
    _, values, codes = _entries(column)
    counts = np.bincount(codes, minlength=len(values))
    kinds: dict[str, str] = {}
    for count, value in sorted(zip(-counts, values, strict=True)):
        if count:
            kinds.setdefault(loose_key(value), value.strip())
    return _without_contacts(list(kinds.values())[:most]), len(kinds)


def _without_contacts(values: list[str]) -> list[str]:
    """A value with an address in it is masked, and told from others by a short digest."""
    return [
        value if hidden == value else f"*** {zlib.crc32(loose_key(value).encode()) % 2**24:06x}"
        for value, hidden in zip(values, masked_strings(values), strict=True)
    ]


def _places(values: list[str], known: list[str]) -> Array:
    """Each value's place among the known categories, or -1."""
    place_of = {loose_key(value): place for place, value in enumerate(known)}
    places = np.array([place_of.get(loose_key(value), -1) for value in values], int)
    if len(unknown := np.flatnonzero(places < 0)):
        digests = _without_contacts([values[at] for at in unknown])
        places[unknown] = [place_of.get(digest, -1) for digest in digests]
    return places


def count_unknown(column: Column, known: list[str]) -> int:
    _, values, codes = _entries(column)
    return int(np.count_nonzero(_places(values, known)[codes] < 0))


def fill_categories(block: Array, column: Column, known: list[str]) -> None:
    """Put the categories into a block of zeros, which has a column for each known one.

    If it is wider, any other category is a unit vector of random signs in the columns left over.
    Those are as good as orthogonal, so it is as far from the rest as with a column of its own.
    """
    rows, values, codes = _entries(column)
    places = _places(values, known)
    has_column = places[codes] >= 0
    block[rows[has_column], places[codes[has_column]]] = 1
    if block.shape[1] > len(known):
        keys = (loose_key(value).encode() for value in values)
        digests = b"".join(hashlib.blake2b(x, digest_size=CODE_LENGTH // 8).digest() for x in keys)
        bits = np.unpackbits(np.frombuffer(digests, np.uint8)).reshape(-1, CODE_LENGTH)
        signs = (2.0 * bits - 1) / np.sqrt(CODE_LENGTH)
        others = _ticks(rows[~has_column], codes[~has_column], (len(column), len(values)))
        block[:, len(known) :] = others @ signs


def one_hot(column: Column, known: list[str]) -> Sparse:
    rows, values, codes = _entries(column)
    places = _places(values, known)[codes]
    return _ticks(rows[places >= 0], places[places >= 0], (len(column), len(known)))


def _ticks(rows: Array, columns: Array, shape: tuple[int, int]) -> Sparse:
    entries = np.ones(len(rows), bool), (rows.astype(np.int32), columns.astype(np.int32))
    return sp.csr_array(entries, shape).astype(np.float32)
