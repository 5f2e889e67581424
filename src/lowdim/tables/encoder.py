"""A table of mixed columns as numbers that can be compared."""

import re
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pyarrow as pa
import scipy.sparse as sp
from sklearn.utils.validation import check_is_fitted

from lowdim.features.counts import TREATMENT, log_normalized
from lowdim.features.encoder import Encoder
from lowdim.features.steps import skipped
from lowdim.features.topics import fit_topics, topic_vectorizer
from lowdim.rows.dask import blockwise, no_rows
from lowdim.rows.lengths import unit_rows
from lowdim.runtime.checks import check_count, record_columns, refuse_lazy, validated
from lowdim.runtime.errors import InputError, check_choice, counted, listed
from lowdim.runtime.estimator import plain_output
from lowdim.runtime.memory import check_fits
from lowdim.runtime.state import INPUT_COLUMNS, Saved, declared
from lowdim.runtime.threads import parallel_map, spans
from lowdim.runtime.types import Array, Matrix
from lowdim.tables.categories import CODE_LENGTH, commonest, count_unknown, fill_categories, one_hot
from lowdim.tables.columns import check_columns, joined_texts
from lowdim.tables.formats import parse_columns
from lowdim.tables.frames import cells_of, is_frame
from lowdim.tables.measures import numbers_in, sharing_a_unit, summary_of
from lowdim.tables.pandas_index import index_columns
from lowdim.tables.preparing import Preparation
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
from lowdim.tables.taming import Taming
from lowdim.tables.vectors import vectors_in

SCALES = ("auto", "standard", "counts", "none")
TEXT_COMPONENTS = 50
SHORTEST_EMBEDDING = 16  # shorter vectors are positions or measurements


@dataclass(eq=False, repr=False)
class TableEncoder(Encoder):
    """Encode the columns of a table by their roles, and later find them again by name.

    Two standardised numbers, two different categories and two unrelated texts are all about
    equally far apart. Among numbers, stand-ins such as -999 are gaps, a skewed column gets logs,
    far outliers are drawn in, and gaps are filled from rows that are alike. A column of vectors is
    used alone, and as it is. Ids, dates, addresses, phone numbers, a pandas index and a column
    named "label", "class" or "target" are left out.

    Parameters
    ----------
    columns : list of names, dict from name to role, or None
        A list names the only columns to use. A dict gives some their roles: "number", "category",
        "text", "vector", "date", "label", "id" or "ignored". Other roles are inferred.
    ignore : list of names, or None
    scale : "auto", "standard", "counts" or "none"
        "auto" standardises numbers, but ten or more that share a unit keep their proportions, and
        raw counts are treated as by CountNormalizer. Only "auto" takes logs and draws in outliers.
    skip : a step's name, a list of them, "all" or None
        Of "stand-ins", "logs", "outliers", "gaps" (the median then fills them) and "counts", and
        of the steps of TextVectorizer.
    max_categories : int
        So many of a column's categories get a 0/1 column each, and the rarer ones a random unit
        vector. If over 50 get a column, the rows are sparse, and the rarer ones are left out.
    language : str or None
        Of any texts, as in TextVectorizer.

    Attributes
    ----------
    roles_ : dict from each column's name to its role
    gaps_ : dict from a column's name to how many of its cells were filled in
    treatments_ : dict from a column's name to what was done to it, in words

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
    skip: Any = None
    max_categories: int = FEW_VALUES
    language: str | None = None

    reads: ClassVar[str] = "table"
    saved_state: ClassVar = INPUT_COLUMNS | declared(
        "roles_", "vectors_", "numbers_", "texts_", "categories_", "vectorizer_", "lsi_", "gaps_",
        Saved("fill_", "numbers"), Saved("offset_", "numbers"), Saved("divisor_", "numbers"),
        "standardized_", "_marks", "_day_first", Saved("treatments_", optional=True),
        Saved("_preparation", part=Preparation, optional=True), Saved("_coded", optional=True),
    )  # fmt: skip
    # For a model whose file has none. The second is the columns whose rare categories get codes.
    _preparation = Preparation()
    _coded = frozenset[str]()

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
        self.numbers_, _, self.texts_ = ([], [], []) if vectors else others
        if not (vectors or any(others)):
            raise InputError(
                "No column holds numbers, categories or text to compare the rows by. "
                "Name some with --features or --text."
            )
        self._preparation = Preparation()
        if self.numbers_:
            numbers = self._numbers(table, fitting=True)
            # An array is taken to be prepared already.
            skip = skipped(self.skip if is_frame(X) else "all")
            self._preparation = Preparation.fit(self.numbers_, numbers, self.scale, skip)
        return self.refit(table)

    def refit(self, table: pa.Table) -> Self:
        """Learn categories, topics and scales anew, keeping the roles, logs and fences."""
        most = check_count("max_categories", self.max_categories)
        names = [x for x, role in self.roles_.items() if role == CATEGORY and not self.vectors_]
        found = {name: commonest(table[name], most) for name in names}
        self.categories_ = {name: known for name, (known, _) in found.items()}
        coded = (name for name in names if found[name][1] > most and not self._is_sparse)
        self._coded = frozenset(coded)
        self.vectorizer_ = self.lsi_ = None
        if self.texts_:
            self.vectorizer_ = topic_vectorizer(self.language, self.skip)
            terms = self.vectorizer_.fit_transform(joined_texts(table, self.texts_))
            self.lsi_ = fit_topics(terms, TEXT_COMPONENTS)
        self.treatments_ = {x: [counted(found[x][1], "kind")] for x in names}
        self.treatments_ |= {x: ["topics of its words"] for x in self.texts_}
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

    def tamed(self, table: pa.Table) -> list[Array]:
        """The numbers as they count in the distances, but unscaled, and with NaN for gaps."""
        return self._preparation.tamed(self._numbers(table))

    def measure(self, table: pa.Table) -> Array:
        """What `rescale` needs to know of the numbers in one block of a table."""
        numbers = self._numbers(table, fitting=True)

        def measured(pair: tuple[Taming, Array]) -> list[float]:
            taming, column = pair
            return [*summary_of(taming(column, clip=True)), *taming.tally(column)]

        tamings = self._preparation.tamings or [Taming()] * len(numbers)
        return np.reshape(
            parallel_map(measured, list(zip(tamings, numbers, strict=True))), (-1, 11)
        )

    def rescale(self, measures: list[Array]) -> Self:
        """Take the numbers' means and spreads from these blocks."""
        figures = np.moveaxis(np.array(measures), 2, 0)
        _, middles, deviations, lows, highs, counts, gaps, least, most, far, off = figures
        shares, gaps = counts / np.maximum(counts.sum(axis=0), 1), gaps.sum(axis=0)
        ranges = np.maximum(highs.max(axis=0) - lows.min(axis=0), 0)
        means = (shares * middles).sum(axis=0)
        spreads = np.hypot.reduce(np.sqrt(shares) * np.hypot(deviations, middles - means))
        spreads *= ranges > 0
        self._preparation = self._preparation.with_ranges(least.min(axis=0), most.max(axis=0))
        owners = zip(self.numbers_ or self.vectors_[:1] * len(gaps), gaps, strict=True)
        self.gaps_ = {name: int(count) for name, count in owners if count}
        groups = []
        if self.vectors_ or self.total_ is not None:
            groups = [] if self.scale == "standard" else [list(range(len(means)))]
        elif self.scale == "auto":
            is_shaped = [x.log_scale or x.fences for x in self._preparation.tamings]
            groups = sharing_a_unit(self.numbers_, ranges)
            groups = [x for x in groups if not (is_shaped and any(is_shaped[at] for at in x))]
        self.standardized_ = self.scale != "none" and sum(map(len, groups)) < len(means)
        is_one_group = [len(group) for group in groups] == [len(means)]
        is_alone = self.total_ is not None or not (self.categories_ or self.texts_)
        if self.scale == "none" or (is_alone and is_one_group):
            self.offset_, self.divisor_ = np.zeros_like(means), np.ones_like(means)
            usual = "as it is" if self.total_ is None else "normalised counts"
        else:
            for group in groups:
                spreads[group] = spreads[group].mean()
            self.offset_, self.divisor_ = means, np.where(spreads > 0, spreads, 1)
            usual = "standardised"
        tallies = zip(self._preparation.tamings, far.sum(axis=0), off.sum(axis=0), strict=False)
        for name, (taming, outliers, beyond) in zip(self.numbers_, tallies, strict=True):
            done = taming.described(int(outliers), int(beyond))
            filled = [f"{counted(self.gaps_[name], 'gap')} filled"] if name in self.gaps_ else []
            self.treatments_[name] = [*done, *filled, usual]
        for at in self._preparation.left_out:
            self.treatments_[self.numbers_[at]] = ["no counts, and so left out"]
        return self

    @property
    def total_(self) -> float | None:
        """What each row is scaled to, if the numbers are raw counts."""
        return self._preparation.total

    @property
    def _is_sparse(self) -> bool:
        return any(len(known) > FEW_VALUES for known in self.categories_.values())

    @property
    def widths(self) -> dict[str, int]:
        """How many of the encoded columns each of the table's gives, in their order."""
        widths = dict.fromkeys(self.numbers_, 1) | dict.fromkeys(self.vectors_[:1], len(self.fill_))
        for name, known in self.categories_.items():
            widths[name] = len(known) + CODE_LENGTH * (name in self._coded)
        if self.lsi_ is not None:
            widths[", ".join(self.texts_)] = len(self.lsi_.components_)
        return widths

    @blockwise(no_rows)
    @plain_output()
    def transform(self, X: Any) -> Matrix:
        check_is_fitted(self)
        table = self._table(X, fitting=False)
        numbers, widths = self._numbers(table), self.widths
        if len(numbers) != len(self.fill_):
            raise InputError(
                f"{listed(self.vectors_)} has {len(numbers)} numbers a row, not {len(self.fill_)}."
            )
        widths |= dict.fromkeys(self.categories_ if self._is_sparse else (), 0)
        width, first = sum(widths.values()), len(numbers)
        check_fits(8 * len(table) * width, "The encoded table", "Leave out some columns or rows.")
        single = numbers and all(column.dtype == np.float32 for column in numbers)
        rows = np.zeros((len(table), width), np.float32 if single else np.float64)
        numbers = self._preparation.tamed(numbers)

        def encode_numbers(span: slice) -> None:
            block = self._preparation.filled(np.array([x[span] for x in numbers]).T, self.fill_)
            if self.total_ is not None:
                block = log_normalized(np.maximum(block, 0), self.total_)
            rows[span, : len(numbers)] = (block - self.offset_) / self.divisor_

        parallel_map(encode_numbers, spans(len(table), 4096) if numbers else [])
        for name, known in () if self._is_sparse else self.categories_.items():
            fill_categories(rows[:, first : first + widths[name]], table[name], known)
            first += widths[name]
        if self.vectorizer_ is not None and self.lsi_ is not None:
            terms = self.vectorizer_.transform(joined_texts(table, self.texts_))
            rows[:, first:] = unit_rows(self.lsi_.transform(terms))
        if not self._is_sparse:
            return rows
        ticks = (one_hot(table[name], known) for name, known in self.categories_.items())
        before, after = map(sp.csr_array, np.hsplit(rows, [first]))
        return sp.hstack([before, *ticks, after], format="csr", dtype=rows.dtype)

    @property
    def usual_metric(self) -> str:
        return "cosine" if self.vectors_ and len(self.fill_) >= SHORTEST_EMBEDDING else "euclidean"

    @property
    def notes(self) -> list[str]:
        scale = "were standardised" if self.standardized_ else "keep their own scale"
        notes = [f"Numbers {scale if self.total_ is None else 'are ' + TREATMENT}."]
        notes = notes if self.numbers_ else []
        columns_by_step: dict[str, list[str]] = {}
        for name in self.numbers_ if hasattr(self, "treatments_") else ():
            for step in self.treatments_[name][: -1 - (name in self.gaps_)]:
                columns_by_step.setdefault(re.sub(r"^[\d,]+ (\w+?)s? ", r"\1s ", step), []).append(
                    name
                )
        if others := [self.numbers_[at] for at in self._preparation.left_out]:
            notes.append(f"No counts, and so left out of the distances: {listed(others)}.")
        notes += [f"In {listed(names, 5)}: {step}." for step, names in columns_by_step.items()]
        return notes + gap_notes(self.gaps_, self.filling) + getattr(self.vectorizer_, "notes", [])

    @property
    def filling(self) -> str:
        has_imputer = self._preparation.imputer is not None
        return "filled from like rows" if has_imputer else "the column's median stands in"

    def unseen(self, table: pa.Table) -> dict[str, int]:
        """For each column of few categories, how many cells hold one that the fit never saw."""
        counts = {
            name: count_unknown(table[name], known)
            for name, known in self.categories_.items()
            if len(known) != self.max_categories
        }
        return {name: count for name, count in counts.items() if count}

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self)
        names = list(self.numbers_) or [f"{self.vectors_[0]}[{x}]" for x in range(len(self.fill_))]
        for name, known in self.categories_.items():
            names += [f"{name}={value}" for value in known]
            names += [f"{name}[{at}]" for at in range(CODE_LENGTH * (name in self._coded))]
        topics = 0 if self.lsi_ is None else len(self.lsi_.components_)
        return np.array(names + [f"text{topic}" for topic in range(topics)], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def gap_notes(gaps: dict[str, int], filling: str) -> list[str]:
    count = counted(sum(gaps.values()), "gap")
    return [f"{count} in {listed(gaps, 3)}: {filling}."] if gaps else []


def _names(given: Any) -> list[str]:
    return [] if given is None else [given] if isinstance(given, str) else list(map(str, given))
