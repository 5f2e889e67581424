"""A table of mixed columns as numbers that can be compared."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sklearn.base import BaseEstimator, TransformerMixin

from lowdim.features.labels import spelling_key
from lowdim.features.roles import CATEGORY, FEW_VALUES, NUMBER, TEXT, is_numeric
from lowdim.features.text import TextVectorizer
from lowdim.linear.lsi import LSI
from lowdim.rows.blocks import unit_rows
from lowdim.runtime.errors import InputError, check_choice, listed, nearest_name
from lowdim.runtime.types import Array

SCALES = ("auto", "standard", "none")
TEXT_COMPONENTS = 50


def check_columns(wanted: Iterable[str], names: list[str], source: str = "The table") -> None:
    present = set(names)
    for name in wanted:
        if name not in present:
            nearest = nearest_name(name, names)
            hint = f"Did you mean {nearest!r}?" if nearest else f"The columns are {listed(names)}."
            raise InputError(f"{source} has no column {name!r}. {hint}")


def written(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.fill_null(column.cast(pa.string()), "")


def joined_texts(table: pa.Table, names: list[str]) -> list[str]:
    return pc.binary_join_element_wise(*(written(table[name]) for name in names), "\n").to_pylist()


class TableEncoder(TransformerMixin, BaseEstimator):
    """Encode the columns of an Arrow table by their roles, and later find them again by name.

    Two standardised numbers, two different categories and two unrelated texts are all about
    equally far apart. A gap among numbers is filled with the column's median.
    """

    def __init__(self, columns: Mapping[str, str], *, scale: str = "auto") -> None:
        self.columns = columns
        self.scale = scale

    def fit(self, X: pa.Table, y: Any = None) -> Self:
        check_choice("scale", self.scale, SCALES)
        self.numbers_, categories, self.texts_ = (
            [name for name, role in self.columns.items() if role == wanted]
            for wanted in (NUMBER, CATEGORY, TEXT)
        )
        if not (self.numbers_ or categories or self.texts_):
            raise InputError(
                "No column holds numbers, categories or text to compare the rows by. "
                "Name some with --features or --text."
            )
        self.categories_ = {name: _commonest(X[name]) for name in categories}
        self.vectorizer_ = self.lsi_ = None
        if self.texts_:
            self.vectorizer_ = TextVectorizer(sublinear_tf=True)
            terms = self.vectorizer_.fit_transform(joined_texts(X, self.texts_))
            self.lsi_ = LSI(min(TEXT_COMPONENTS, *terms.shape)).fit(terms)
        self._fit_numbers(X, alone=not (categories or self.texts_))
        return self

    def _fit_numbers(self, table: pa.Table, alone: bool) -> None:
        statistics = np.zeros((len(self.numbers_), 4))
        for row, name in zip(statistics, self.numbers_, strict=True):
            values = numbers_in(table, name)
            values = values[np.isfinite(values)]
            if len(values) and (size := np.ptp(values)):
                row[:] = np.median(values), values.mean(), (values / size).std() * size, size
            elif len(values):
                row[:2] = values[0]
        self.fill_, means, spreads, ranges = statistics.T.copy()
        groups = _sharing_a_unit(self.numbers_, ranges) if self.scale == "auto" else []
        self.standardized_ = self.scale != "none" and sum(map(len, groups)) < len(self.numbers_)
        if self.scale == "none" or (alone and [len(group) for group in groups] == [len(means)]):
            self.offset_, self.divisor_ = np.zeros_like(means), np.ones_like(means)
            return
        for group in groups:
            spreads[group] = spreads[group].mean()
        self.offset_, self.divisor_ = means, np.where(spreads > 0, spreads, 1)

    def transform(self, X: pa.Table) -> Array:
        check_columns([*self.numbers_, *self.categories_, *self.texts_], X.column_names)
        columns = []
        for name, fill, offset, divisor in zip(
            self.numbers_, self.fill_, self.offset_, self.divisor_, strict=True
        ):
            values = numbers_in(X, name)
            columns.append((np.where(np.isfinite(values), values, fill) - offset) / divisor)
        for name, known in self.categories_.items():
            code_of = {spelling_key(value): code for code, value in enumerate(known)}
            cells = written(X[name]).dictionary_encode().combine_chunks()
            found = [code_of.get(spelling_key(value), -1) for value in cells.dictionary.to_pylist()]
            codes = np.array(found)[cells.indices.to_numpy()]
            columns.extend(codes == code for code in range(len(known)))
        if self.vectorizer_ is not None and self.lsi_ is not None:
            terms = self.vectorizer_.transform(joined_texts(X, self.texts_))
            columns.extend(unit_rows(self.lsi_.transform(terms)).T)
        return np.ascontiguousarray(np.array(columns, np.float64).T)


def numbers_in(table: pa.Table, name: str) -> Array:
    column = table[name]
    if not is_numeric(column) and column.null_count < len(column):
        raise InputError(
            f"The column {name!r} should hold numbers, but holds "
            f"{listed(column.drop_null()[:3], 3)}."
        )
    return column.cast(pa.float64(), safe=False).to_numpy()


def _commonest(column: pa.ChunkedArray) -> list[str]:
    counts = pc.value_counts(column.cast(pa.string()).drop_null()).to_pylist()
    counts.sort(key=lambda entry: (-entry["counts"], entry["values"]))
    return [entry["values"] for entry in counts[:FEW_VALUES]]


def _sharing_a_unit(names: list[str], ranges: Array) -> list[list[int]]:
    """Pixels, embeddings, components: standardising those one by one would blow up their noise."""
    alike = defaultdict(list)
    for position, name in enumerate(names):
        alike[re.sub(r"[\d.]+", "", name)].append(position)
    return [
        some
        for some in alike.values()
        if len(some) >= 10 and np.median(ranges[some]) >= ranges[some].max() / 20
    ]
