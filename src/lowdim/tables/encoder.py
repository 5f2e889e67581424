"""A table of mixed columns as numbers that can be compared."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pyarrow as pa
from sklearn.utils.validation import check_is_fitted

from lowdim.features.encoder import Encoder
from lowdim.features.topics import fit_topics, topic_vectorizer
from lowdim.rows.dask import blockwise, no_rows
from lowdim.rows.lengths import unit_rows
from lowdim.runtime.checks import record_columns, refuse_lazy, validated
from lowdim.runtime.errors import InputError, check_choice, counted, listed
from lowdim.runtime.estimator import plain_output
from lowdim.runtime.memory import check_fits
from lowdim.runtime.state import INPUT_COLUMNS, Saved, declared
from lowdim.runtime.threads import parallel_map, spans
from lowdim.runtime.types import Array
from lowdim.tables.categories import commonest, places_among
from lowdim.tables.columns import check_columns, joined_texts
from lowdim.tables.formats import parse_columns
from lowdim.tables.frames import cells_of, is_frame
from lowdim.tables.measures import numbers_in, sharing_a_unit, summary_of
from lowdim.tables.pandas_index import index_columns
from lowdim.tables.private import private_columns
from lowdim.tables.roles import (
    CATEGORY,
    FEW_VALUES,
    ID,
    IGNORED,
    LABEL,
    NUMBER,
    ROLES,
    TEXT,
    VECTOR,
    all_roles,
    role_of,
)
from lowdim.tables.sampling import sampled
from lowdim.tables.vectors import vectors_in

SCALES = ("auto", "standard", "none")
TEXT_COMPONENTS = 50
SHORTEST_EMBEDDING = 16  # shorter vectors are positions or measurements


@dataclass(eq=False, repr=False)
class TableEncoder(Encoder):
    """Encode the columns of a table by their roles, and later find them again by name.

    Two standardised numbers, two different categories and two unrelated texts are all about
    equally far apart. A gap among numbers is filled with the column's median. A column of vectors
    is used alone. Ids, dates, addresses, phone numbers, a pandas index and a column named "label",
    "class" or "target" are left out.

    Parameters
    ----------
    columns : list of names, dict from name to role, or None
        A list names the only columns to use. A dict gives some their roles: "number", "category",
        "text", "vector", "date", "label", "id" or "ignored". Other roles are inferred.
    ignore : list of names, or None
    scale : "auto", "standard" or "none"
        "auto" standardises numbers, but ten or more that share a unit keep their proportions.

    Attributes
    ----------
    roles_ : dict from each column's name to its role
    gaps_ : dict from a column's name to how many of its cells were filled in

    Examples
    --------
    >>> table = pa.table({"mass": [1.0, None, 3.0], "kind": ["a", "b", "a"]})
    >>> TableEncoder().fit_transform(table).tolist()
    [[-1.0, 1.0, 0.0], [0.0, 0.0, 1.0], [1.0, 1.0, 0.0]]
    """

    columns: Any = None
    _: KW_ONLY
    ignore: Any = None
    scale: str = "auto"

    reads: ClassVar[str] = "table"
    saved_state: ClassVar = INPUT_COLUMNS | declared(
        "roles_", "vectors_", "numbers_", "texts_", "categories_", "vectorizer_", "lsi_", "gaps_",
        Saved("fill_", "numbers"), Saved("offset_", "numbers"), Saved("divisor_", "numbers"),
        "standardized_", "_marks", "_day_first",
    )  # fmt: skip

    @plain_output()
    def fit(self, X: Any, y: Any = None) -> Self:
        check_choice("scale", self.scale, SCALES)
        refuse_lazy(X, self)
        table = self._table(X, fitting=True)
        # "1,234" and "01/02/2024" must mean in a later table what they meant in this one.
        self._marks: dict[str, str] = {}
        self._day_first: dict[str, bool] = {}
        self.roles_ = self._roles(table) if is_frame(X) else self._roles(table, NUMBER)
        vectors, *others = (
            [name for name, role in self.roles_.items() if role == wanted]
            for wanted in (VECTOR, NUMBER, CATEGORY, TEXT)
        )
        self.vectors_ = vectors
        self.numbers_, categories, self.texts_ = ([], [], []) if vectors else others
        if not (vectors or any(others)):
            raise InputError(
                "No column holds numbers, categories or text to compare the rows by. "
                "Name some with --features or --text."
            )
        self.categories_ = {x: commonest(table[x]) for x in categories}
        self.vectorizer_ = self.lsi_ = None
        if self.texts_:
            self.vectorizer_ = topic_vectorizer()
            terms = self.vectorizer_.fit_transform(joined_texts(table, self.texts_))
            self.lsi_ = fit_topics(terms, TEXT_COMPONENTS)
        measures = self.measure(table)
        self.fill_ = measures[:, 0].copy()
        return self.rescale([measures])

    def _table(self, X: Any, fitting: bool) -> pa.Table:
        if is_frame(X):
            table = cells_of(X)
            if fitting:
                record_columns(self, table.num_columns, table.column_names)
                return table
            used = [*self.vectors_, *self.numbers_, *self.categories_, *self.texts_]
            check_columns(used, table.column_names)
            return table
        if not fitting and hasattr(self, "feature_names_in_"):
            raise InputError("The columns are matched by name, so give a table, not an array.")
        X = validated(X, self, fitting, dtype=[np.float64, np.float32], ensure_all_finite=False)
        return pa.table(list(X.T), [f"x{column}" for column in range(X.shape[1])])

    def _roles(self, table: pa.Table, default: str | None = None) -> dict[str, str]:
        named = not isinstance(self.columns, Mapping | None)
        given = dict.fromkeys(_names(self.columns), NUMBER) if named else dict(self.columns or {})
        given |= dict.fromkeys(_names(self.ignore), IGNORED)
        check_columns(given, table.column_names)
        for role in given.values():
            check_choice("A role", role, ROLES)
        if default:
            return dict.fromkeys(table.column_names, IGNORED if named else default) | given
        if len(given) == table.num_columns and not named:
            return given
        # A category is lost to the distances only if its name says plainly that it is the answer.
        parsed = parse_columns(sample := sampled(table))
        private = private_columns(sample, parsed, [], given, [])
        given = dict.fromkeys(index_columns(table), ID) | dict.fromkeys(private, IGNORED) | given
        roles = all_roles(parsed, given, named, False, len(table))
        guessed = [name for name, role in roles.items() if role == LABEL and name not in given]
        return roles | {
            name: IGNORED if named else role_of(name, parsed[name])
            for name in guessed
            if name.lower() not in ("label", "labels", "class", "target")
        }

    def _numbers(self, table: pa.Table, fitting: bool = False) -> list[Array]:
        """Each number that a row has, as a column."""
        if self.vectors_:
            parsed = parse_columns(table.select(self.vectors_))
            if parsed[0].null_count == len(table) and hasattr(self, "fill_"):
                return list(np.full((len(self.fill_), len(table)), np.nan))
            return [column for name in self.vectors_ for column in vectors_in(parsed, name).T]
        marks: Any = self._marks if fitting else dict(self._marks)
        orders = self._day_first if fitting else dict(self._day_first)
        parsed = parse_columns(table.select(self.numbers_), numbers=self.numbers_, marks=marks)
        return [numbers_in(parsed, name, orders) for name in self.numbers_]

    def measure(self, table: pa.Table) -> Array:
        """What `rescale` needs to know of the numbers in one block of a table."""
        return np.reshape(parallel_map(summary_of, self._numbers(table, True)), (-1, 7))

    def rescale(self, measures: list[Array]) -> Self:
        """Take the numbers' means and spreads from these blocks."""
        _, middles, deviations, lows, highs, counts, gaps = np.moveaxis(np.array(measures), 2, 0)
        shares, gaps = counts / np.maximum(counts.sum(axis=0), 1), gaps.sum(axis=0)
        ranges = np.maximum(highs.max(axis=0) - lows.min(axis=0), 0)
        means = (shares * middles).sum(axis=0)
        spreads = np.hypot.reduce(np.sqrt(shares) * np.hypot(deviations, middles - means))
        spreads *= ranges > 0
        alone = not (self.categories_ or self.texts_)
        owners = zip(self.numbers_ or self.vectors_[:1] * len(gaps), gaps, strict=True)
        self.gaps_ = {name: int(count) for name, count in owners if count}
        groups = []
        if self.scale == "auto":
            everything = [list(range(len(means)))]
            groups = everything if self.vectors_ else sharing_a_unit(self.numbers_, ranges)
        self.standardized_ = self.scale != "none" and sum(map(len, groups)) < len(means)
        if self.scale == "none" or (alone and [len(group) for group in groups] == [len(means)]):
            self.offset_, self.divisor_ = np.zeros_like(means), np.ones_like(means)
            return self
        for group in groups:
            spreads[group] = spreads[group].mean()
        self.offset_, self.divisor_ = means, np.where(spreads > 0, spreads, 1)
        return self

    @blockwise(no_rows)
    @plain_output()
    def transform(self, X: Any) -> Array:
        check_is_fitted(self)
        table = self._table(X, fitting=False)
        numbers, width = self._numbers(table), len(self.get_feature_names_out())
        if len(numbers) != len(self.fill_):
            raise InputError(
                f"{listed(self.vectors_)} has {len(numbers)} numbers a row, not {len(self.fill_)}."
            )
        check_fits(8 * len(table) * width, "The encoded table", "Leave out some columns or rows.")
        single = numbers and all(column.dtype == np.float32 for column in numbers)
        rows = np.zeros((len(table), width), np.float32 if single else np.float64)

        def encode_numbers(span: slice) -> None:
            block = np.array([column[span] for column in numbers]).T
            filled = np.where(np.isfinite(block), block, self.fill_)
            rows[span, : len(numbers)] = (filled - self.offset_) / self.divisor_

        parallel_map(encode_numbers, spans(len(table), 4096) if numbers else [])
        first = len(numbers)
        for name, known in self.categories_.items():
            cells, places = places_among(table[name], known)
            rows[cells[places >= 0], first + places[places >= 0]] = 1
            first += len(known)
        if self.vectorizer_ is not None and self.lsi_ is not None:
            terms = self.vectorizer_.transform(joined_texts(table, self.texts_))
            rows[:, first:] = unit_rows(self.lsi_.transform(terms))
        return rows

    @property
    def usual_metric(self) -> str:
        return "cosine" if self.vectors_ and len(self.fill_) >= SHORTEST_EMBEDDING else "euclidean"

    @property
    def notes(self) -> list[str]:
        scale = "were standardised" if self.standardized_ else "keep their own scale"
        return ([f"Numbers {scale}."] if self.numbers_ else []) + gap_notes(self.gaps_)

    def unseen(self, table: pa.Table) -> dict[str, int]:
        """For each column of few categories, how many cells hold one that the fit never saw."""
        counts = {
            name: int(np.count_nonzero(places_among(table[name], known)[1] < 0))
            for name, known in self.categories_.items()
            if len(known) < FEW_VALUES
        }
        return {name: count for name, count in counts.items() if count}

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self)
        names = self.numbers_ or [f"{self.vectors_[0]}[{at}]" for at in range(len(self.fill_))]
        names = names + [f"{name}={x}" for name, known in self.categories_.items() for x in known]
        topics = 0 if self.lsi_ is None else len(self.lsi_.components_)
        return np.array(names + [f"text{topic}" for topic in range(topics)], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def gap_notes(gaps: dict[str, int]) -> list[str]:
    count = counted(sum(gaps.values()), "gap")
    return [f"{count} in {listed(gaps, 3)}: the column's median stands in."] if gaps else []


def _names(given: Any) -> list[str]:
    return [] if given is None else [given] if isinstance(given, str) else list(map(str, given))
