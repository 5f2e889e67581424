"""Rows in named groups: by their label, by a category, or by the range that a number falls in."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from lowdim.features.labels import Labels
from lowdim.runtime.errors import InputError
from lowdim.runtime.types import Array, Sparse
from lowdim.tables.columns import coded, is_list
from lowdim.tables.frames import column_of

MOST_GROUPS = 200
RANGES = 8


@dataclass(frozen=True, eq=False)
class Groups:
    names: list[str]  # the commonest first or, if `ordered`, the lowest
    codes: Array  # each row's place among the names; -1 for a gap
    ordered: bool = False

    @classmethod
    def of(cls, values: Any, count: int) -> Self:
        """The rows by label, or by the commonest of several. The rarest labels are "(other)"."""
        column = values if isinstance(values, pa.Array | pa.ChunkedArray) else None
        if isinstance(values, list) and len(values) == count:
            column = column_of(values)
        if column is None or is_list(column):
            labels = Labels.parse(values, count)
            rank = {label: place for place, label in enumerate(labels.by_frequency())}
            lists = labels.by_row(count, as_lists=True)
            column = column_of([min(x or (), key=rank.__getitem__, default=None) for x in lists])
        if len(column) != count:
            raise InputError(f"There are {count:,} rows but {len(column):,} labels.")
        names, codes = coded(column)
        sizes = np.bincount(codes + 1, minlength=len(names) + 1)[1:]
        sizes[[at for at, name in enumerate(names) if name.strip() in ("", "nan")]] = 0
        order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        place = np.full(len(names) + 1, -1)
        place[order] = np.minimum(np.arange(len(order)), MOST_GROUPS)
        kept = [names[at] for at in order[:MOST_GROUPS]]
        return cls([*kept, "(other)"] if len(order) > MOST_GROUPS else kept, place[codes])

    @classmethod
    def of_numbers(cls, values: Array, written: Any = "{:,.10g}".format) -> Self:
        """Each value if they are few, or else ranges with round ends and about equal counts."""
        known = np.isfinite(values)
        sample = values[known][:: 1 + len(values) // 20_000].astype(np.float64)
        edges = np.unique(sample)
        if len(edges) > 0 and len(edges) <= 12 and np.isin(values[known], edges).all():
            names = [written(edge).replace(",", "") for edge in edges]
            edges = edges[1:]
        elif len(edges):
            edges = _rounded(np.quantile(sample, np.arange(1, RANGES) / RANGES), edges[0])
            ends = list(map(written, edges))
            names = [f"{low} to {high}" for low, high in pairwise(ends)]
            names = [f"under {ends[0]}", *names, f"{ends[-1]} and over"] if ends else ["any"]
        else:
            names = []
        return cls(names, np.where(known, np.searchsorted(edges, values, "right"), -1), True)

    def indicator(self) -> Sparse:
        rows = np.flatnonzero(self.codes >= 0)
        shape = len(self.codes), len(self.names)
        return sp.csr_array((np.ones(len(rows), np.float32), (rows, self.codes[rows])), shape=shape)


def _rounded(edges: Array, lowest: float) -> Array:
    """The edges, rounded to no more digits than tell each from its neighbours."""
    edges = np.unique(edges[edges > lowest]) if edges[-1] > lowest else np.array([])
    gaps = np.diff(edges, prepend=lowest)
    nearest = np.minimum(gaps, np.append(gaps[1:], np.inf)[: len(gaps)])
    digits = -np.floor(np.log10(nearest / 2))
    return np.unique([round(float(x), int(n)) for x, n in zip(edges, digits, strict=True)])


def naturally(name: str) -> list[Any]:
    """A sort key that puts 2 before 10."""
    parts = re.split(r"(\d{1,18})", name.lower())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)]
