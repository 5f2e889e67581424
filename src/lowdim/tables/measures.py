"""A column of numbers: its values, its summary, and which others share its unit."""

import re
from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lowdim.runtime.errors import InputError, listed
from lowdim.runtime.types import Array
from lowdim.tables.columns import is_numeric
from lowdim.tables.dates import days_in
from lowdim.tables.numbers import looks_like_number
from lowdim.tables.roles import DATE, role_of
from lowdim.tables.sampling import sampled


def numbers_in(table: pa.Table, name: str, orders: dict[str, bool] | None = None) -> Array:
    """A column as floats, with NaN for gaps. Dates count in days."""
    column = table[name]
    if is_numeric(column) or column.null_count == len(column):
        wanted = column.type if column.type == pa.float32() else pa.float64()
        return column.cast(wanted, safe=False).to_numpy()
    if role_of(name, sampled(table.select([name]))[0]) == DATE:
        return days_in(column, name, orders)
    cells = [str(x) for x in pc.unique(column.drop_null()[:1000]).to_pylist()]
    words = [x for x in cells if not looks_like_number(x)] or cells
    raise InputError(f"The column {name!r} should hold numbers, but holds {listed(words, 3)}.")


def summary_of(column: Array) -> list[float]:
    """The median, mean, standard deviation, least and most, and how many values and gaps."""
    values = column[np.isfinite(column)].astype(np.float64, copy=False)
    counts = [len(values), len(column) - len(values)]
    if not len(values):
        return [0, 0, 0, np.inf, -np.inf, *counts]
    low, high = values.min(), values.max()
    spread = (values / (high - low)).std() * (high - low) if high > low else 0
    return [np.median(values), values.mean() if high > low else low, spread, low, high, *counts]


def have_one_unit(ranges: Array, leeway: float) -> bool:
    """Whether columns are many, and nearly all within a factor of `leeway` of the widest.

    Pixels, embeddings and components are. Standardising those one by one would blow up their noise.
    """
    varying = ranges[ranges > 0] if ranges.any() else ranges
    return len(ranges) >= 10 and bool(np.quantile(varying, 0.15) >= ranges.max() / leeway)


def sharing_a_unit(names: list[str], ranges: Array) -> list[list[int]]:
    """The groups of columns that have one unit, among those whose names differ only in a number."""
    alike = defaultdict(list)
    for position, name in enumerate(names):
        alike[re.sub(r"[\d.]+", "", name)].append(position)
    return [some for some in alike.values() if have_one_unit(ranges[some], leeway=40)]
