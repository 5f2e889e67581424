"""A table's numbers, from as they were read to where they can be compared."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from lowdim.features.counts import are_raw_counts, usual_total
from lowdim.runtime.state import Lengths, Saved, declared
from lowdim.runtime.types import Array
from lowdim.tables import imputing
from lowdim.tables.imputing import Imputer
from lowdim.tables.measures import sharing_a_unit
from lowdim.tables.sampling import reservoir_sample
from lowdim.tables.taming import LEAST_GAIN, Taming, gain_from_log, survey_codes

FEWEST_COUNTED_COLUMNS = 50  # among fewer, whole numbers are more likely of several kinds
FEW_GAPS = 0.01  # the share of rows, up to which the median serves


@dataclass(frozen=True, eq=False)
class Preparation:
    tamings: list[Taming] = field(default_factory=list)  # one for each column, or none at all
    imputer: Imputer | None = None
    total: float | None = None  # that each row is scaled to, if the numbers are raw counts
    left_out: list[int] = field(default_factory=list)  # the columns beside counts that are none

    saved_state: ClassVar = declared(
        Saved("tamings", part=Taming), Saved("imputer", part=Imputer), "total", "left_out"
    )

    def _is_consistent(self, lengths: Lengths) -> bool:
        count = len(self.tamings)
        if not set(self.left_out) <= set(range(count)):
            return False
        return not count or lengths.setdefault("numbers", count) == count

    @classmethod
    def fit(cls, names: list[str], columns: list[Array], scale: str, skip: Collection[str]) -> Self:
        (rows,), _ = reservoir_sample([np.arange(len(columns[0]))], np.take)
        columns = [column[rows] for column in columns]
        may_be_counts = scale == "auto" and len(names) >= FEWEST_COUNTED_COLUMNS
        if scale == "counts" or (may_be_counts and "counts" not in skip):
            counts = np.nan_to_num(np.array(columns).T, posinf=0, neginf=0)
            others = _no_counts(counts) if may_be_counts else []
            counts[:, others] = 0
            if scale == "counts" or (len(others) <= len(names) / 20 and are_raw_counts(counts)):
                return cls([Taming()] * len(names), None, usual_total(counts), others)
        codes = [[]] * len(columns) if "stand-ins" in skip else survey_codes(columns)
        tamings = [Taming.fit(x, skip, known) for x, known in zip(columns, codes, strict=True)]
        for at in _of_their_own_unit(names, columns, tamings) if scale == "auto" else ():
            tamings[at] = tamings[at].shaped(columns[at], skip)
        tamed = np.array(cls(tamings).tamed(columns)).T
        has_gaps = np.isnan(tamed).any(axis=1).mean() > FEW_GAPS
        can_impute = len(rows) >= imputing.FEWEST_ROWS and len(names) > 1 and "gaps" not in skip
        return cls(tamings, Imputer.fit(tamed) if has_gaps and can_impute else None)

    def tamed(self, columns: list[Array]) -> list[Array]:
        if not self.tamings:
            return columns
        tamed = [taming(column) for taming, column in zip(self.tamings, columns, strict=True)]
        for at in self.left_out:
            tamed[at] = np.zeros_like(tamed[at])
        return tamed

    def filled(self, block: Array, medians: Array) -> Array:
        """Rows of tamed numbers, with no gaps."""
        if (known := np.isfinite(block)).all():
            return block
        if self.imputer is None:
            return np.where(known, block, medians)
        lacking = ~known.all(axis=1)
        block[lacking] = self.imputer.filled(block[lacking])
        return block

    def with_ranges(self, lows: Array, highs: Array) -> Self:
        """With each column's least and greatest value, as all rows show them."""
        return replace(self, tamings=[
            replace(taming, lowest=float(low), highest=float(high)) if low <= high else taming
            for taming, low, high in zip(self.tamings, lows, highs, strict=False)
        ])  # fmt: skip


def _no_counts(values: Array) -> list[int]:
    """The columns that describe the counts, such as a share, a year or each row's total."""
    sums = values.sum(axis=0)
    is_level = values.min(axis=0) > 0.9 * values.max(axis=0)
    is_odd = ((values < 0) | (values % 1 != 0)).any(axis=0) | (sums > sums.sum() / 4) | is_level
    return np.flatnonzero(is_odd).tolist()


def _of_their_own_unit(names: list[str], columns: list[Array], tamings: list[Taming]) -> list[int]:
    """All columns but those such as pixels, which share a unit and so stay as they are."""

    def is_skewed(at: int) -> bool:
        values = np.sort(tamings[at](columns[at]))
        values = values[np.isfinite(values)]
        return bool(
            len(values) and np.mean(values > 0) > 0.8 and gain_from_log(values)[0] > LEAST_GAIN
        )

    groups = sharing_a_unit(names, np.array([x.highest - x.lowest for x in tamings]))
    plain = (x for x in groups if np.mean(list(map(is_skewed, x[:: 1 + len(x) // 20]))) < 0.5)
    return sorted(set(range(len(names))).difference(*plain))
