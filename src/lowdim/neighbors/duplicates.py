"""Rows that a metric cannot tell apart."""

import numpy as np
import scipy.sparse as sp

from lowdim.neighbors.metrics import ANGULAR
from lowdim.neighbors.top_k import Nearest
from lowdim.rows.blocks import MemoryRows
from lowdim.rows.lengths import unit_rows
from lowdim.runtime.jit import inline, kernel
from lowdim.runtime.permutations import stable_order
from lowdim.runtime.types import Array, Matrix


def distinct_rows(X: Matrix, metric: str) -> tuple[Array, Array]:
    """Returns the distinct rows' numbers, in input order, and each row's place among those."""
    keys = _first_at_no_distance(X) if metric == "precomputed" else row_hashes(X, metric)
    if np.diff(np.sort(keys)).all():  # which is many times quicker to find out than the rest
        return np.arange(len(keys)), np.arange(len(keys))
    _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
    return np.unique(firsts[kinds], return_inverse=True)


def with_copies(near: Nearest, distinct_of_row: Array) -> Nearest:
    """Lists of distinct rows as lists of rows: each gives all its copies, until a list is full."""
    sizes = np.bincount(distinct_of_row)
    members = stable_order(distinct_of_row)
    ends, slots = sizes[near.indices].cumsum(axis=1), np.arange(near.indices.shape[1])
    ranks = np.column_stack([(ends <= slot).sum(axis=1) for slot in slots])
    last = sizes.cumsum()[np.take_along_axis(near.indices, ranks, axis=1)]
    found = members[last - np.take_along_axis(ends, ranks, axis=1) + slots]
    return Nearest(found, np.take_along_axis(near.distances, ranks, axis=1))


def _first_at_no_distance(distances: Matrix) -> Array:
    rows = np.arange(distances.shape[0])
    if sp.issparse(distances):
        return rows
    # A distance below zero shows how far rounding has moved the true zeros, in both directions.
    is_zero = distances <= 2 * max(-distances.min(), 0)
    first = is_zero.argmax(axis=1)
    return np.where(is_zero[rows, first], first, rows)


def row_hashes(X: Matrix, metric: str) -> Array:
    """64 bits that depend on a row's content alone, and not on whether it is stored sparse."""

    def hash_block(block: Matrix) -> Array:
        if metric in ANGULAR:
            block = unit_rows(block.astype(np.float64)).astype(np.float32)
        elif metric == "jaccard":
            block = block != 0
        if sp.issparse(block):
            terms = _hash_entries(block.data.astype(np.float64), block.indices.astype(np.uint64))
            sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(terms)])
            return np.diff(sums[block.indptr])
        return _hash_rows(block.astype(np.float64))

    return MemoryRows(X, max(1, 2**17 * X.shape[0] // max(1, X.size))).stack(hash_block)


class HashTable:
    """Finds rows by their hashes."""

    def __init__(self, hashes: Array) -> None:
        self._rows = np.argsort(hashes)
        self._hashes = hashes[self._rows]

    def find(self, hashes: Array) -> Array:
        """A row that has each, or -1."""
        places = np.searchsorted(self._hashes, hashes).clip(max=len(self._rows) - 1)
        return np.where(self._hashes[places] == hashes, self._rows[places], -1)


@inline
def mix(bits: np.uint64) -> np.uint64:
    """Scramble 64 bits, by the constants of SplitMix64."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline
def _hash_entry(value: float, column: int) -> np.uint64:
    bits = np.float64(value).view(np.uint64) + np.uint64(column) * np.uint64(0x9E3779B97F4A7C15)
    return mix(bits) if value != 0 else np.uint64(0)


@kernel
def _hash_rows(rows: Array) -> Array:
    hashes = np.empty(len(rows), np.uint64)
    for row in range(len(rows)):
        sums = np.uint64(0)
        for column in range(rows.shape[1]):
            sums += _hash_entry(rows[row, column], column)
        hashes[row] = sums
    return hashes


@kernel
def _hash_entries(values: Array, columns: Array) -> Array:
    hashes = np.empty(len(values), np.uint64)
    for entry in range(len(values)):
        hashes[entry] = _hash_entry(values[entry], columns[entry])
    return hashes
