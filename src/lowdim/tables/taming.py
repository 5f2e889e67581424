"""What is done to one column of numbers before it is scaled: stand-ins, skew and far outliers."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, takewhile
from typing import ClassVar, Self

import numpy as np

from lowdim.runtime.errors import counted
from lowdim.runtime.state import declared
from lowdim.runtime.types import Array

FEWEST_ROWS, FEWEST_VALUES = 20, 10  # with fewer, a column's shape cannot be judged
# The fences stand this many spans of the middle four fifths outside that span, which for a normal
# distribution is six and a half standard deviations from the mean.
FENCE = 2
LEAST_GAIN = 0.3  # in nats a row. A log-normal column has that from a sigma of about 0.8.
# The top 15% of the values must take this share of the range, where a normal column's take 0.23.
LEAST_TAIL = 0.3
MOST_CODES = 5  # at one end of a column
FEWEST_CODED_COLUMNS = 3
_FELLOW = re.compile(r"-?(9+[678]|66|77|88)")  # a code only beside a more evident one
_CODE = re.compile(
    r"-?(9{2,}(\.9+)?|7{3,}|8{3,}|99+[78]|3276[78]|[\d.]+e\+[23]\d)|-(9|77|88|[12]00+)|65535"
)


@dataclass(frozen=True)
class Taming:
    lowest: float = 0.0  # of the measured values, which stands for one below the limit
    highest: float = 0.0
    stand_ins: list[float] = field(default_factory=list)
    log_scale: float | None = None  # c in asinh(x / c), a log that also takes zeros and negatives
    fences: tuple[float, float] | None = None  # after any log
    spots_codes: bool = False  # whether a code such as -999 beyond the fences is a gap too

    saved_state: ClassVar = declared(
        "lowest", "highest", "stand_ins", "log_scale", "fences", "spots_codes"
    )

    @classmethod
    def fit(cls, column: Array, skip: Collection[str], codes: Sequence[float] = ()) -> Self:
        """The stand-ins, beside these known ones, and the range. `shaped` adds to that."""
        values = np.sort(column[np.isfinite(column)].astype(np.float64))
        values, stand_ins = values[~np.isin(values, codes)] if codes else values, list(codes)
        while "stand-ins" not in skip and (found := _stand_ins(values)):
            stand_ins += found
            values = values[~np.isin(values, found)]
        return cls(float(values[0]), float(values[-1]), stand_ins) if len(values) else cls()

    def shaped(self, column: Array, skip: Collection[str]) -> Self:
        """With a log and fences, where the column's values call for them."""
        values, taming = _known(self(column)), self
        if len(values) < FEWEST_ROWS:
            return self
        if "logs" not in skip and (found := gain_from_log(values))[0] > LEAST_GAIN:
            taming = replace(self, log_scale=found[1])
            values = np.arcsinh(values / found[1])
        if "outliers" in skip:
            return taming
        return replace(taming, fences=_fences(values), spots_codes="stand-ins" not in skip)

    def __call__(self, column: Array, clip: bool = False) -> Array:
        """The values, with NaN for gaps.

        Past a fence they grow only by their log, so far rows stay the farthest. With `clip` they
        stop there, which is how they count towards the column's mean and spread.
        """
        if np.isinf(column := self.without_stand_ins(column)).any():
            column = np.nan_to_num(column, nan=np.nan, neginf=self.lowest, posinf=self.highest)
        given = column
        if self.log_scale is not None:
            column = np.arcsinh(column / self.log_scale)
        if self.fences is None or not len(far := self.beyond_fences(column)):
            return column
        (low, high), column = self.fences, column.copy()
        nearest, unit = np.clip(column[far], low, high), (high - low) / 20
        excess = 0 if clip else column[far] - nearest
        column[far] = nearest + np.sign(excess) * unit * np.log1p(np.abs(excess) / unit)
        if self.spots_codes:  # which the fit may never have met
            codes = [x for x in np.unique(given[far]).tolist() if _is_code(x) and x != -100]
            column[far[np.isin(given[far], codes)]] = np.nan
        return column

    def without_stand_ins(self, column: Array) -> Array:
        if not self.stand_ins:
            return column
        return np.where(np.isin(column, np.array(self.stand_ins, column.dtype)), np.nan, column)

    def tally(self, column: Array) -> list[float]:
        """The least and the greatest measured value, and how many are far, and off the scale."""
        column = self.without_stand_ins(column)
        measured = column[np.isfinite(column)]
        far = len(self.beyond_fences(self(measured))) if self.fences else 0
        ends = measured.min(initial=np.inf), measured.max(initial=-np.inf)
        return [*ends, far, np.isinf(column).sum()]

    def described(self, far: int, off_the_scale: int) -> list[str]:
        done = [f"stand-in {value:g} taken for a gap" for value in self.stand_ins]
        if off_the_scale:
            done.append(
                f"{counted(off_the_scale, 'value')} off the scale set to the nearest measured"
            )
        done += ["logs taken"] if self.log_scale else []
        return done + ([f"{counted(far, 'outlier')} drawn in"] if far else [])

    def beyond_fences(self, tamed: Array) -> Array:
        low, high = self.fences or (-np.inf, np.inf)
        return np.flatnonzero((tamed < low) | (tamed > high))


def _known(column: Array) -> Array:
    return np.sort(column[np.isfinite(column)].astype(np.float64))


def _at(ordered: Array, *shares: float) -> Array:
    return ordered[np.round(np.multiply(shares, len(ordered) - 1)).astype(int)]


def _is_code(value: float) -> bool:
    return bool(_CODE.fullmatch(f"{value:.7g}"))


def _stand_ins(ordered: Array) -> list[float]:
    """Codes at either end, which recur and lie far from all else: -200, or 97, 98 and 99."""
    if len(ordered) < 6:
        return []
    distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    for outermost in distinct[:MOST_CODES].tolist(), distinct[::-1][:MOST_CODES].tolist():
        if not (_is_code(outermost[0]) or outermost[0] in (-1, 98)):
            continue
        fellows = takewhile(lambda x: _is_code(x) or _FELLOW.fullmatch(f"{x:g}"), outermost[1:])
        for codes in accumulate(([x] for x in fellows), initial=outermost[:1]):
            others = ordered[~np.isin(ordered, codes)]
            if len(others) < len(ordered) - 1 and _stands_apart(codes[-1], others):
                return codes
    return []


def _stands_apart(code: float, others: Array) -> bool:
    if not len(others) or others[0] == others[-1] or (code < 0) != (code < others[0]):
        return False
    if code > 0:  # among a few values 99 may be a price, unless they are the steps of a scale
        is_scale = others[-1] <= 10 and not (others % 1).any()
        is_varied = len(np.unique(others)) >= FEWEST_VALUES
        return bool((is_scale or is_varied) and code > 2 * _at(others, 0.99)[0] > 0)
    if code == -1:  # which is also a true value, next to 0
        return bool(others[0] >= 5)
    # A loss of 100% is a true value too.
    return bool(code / 4 < others[0] and not (code == -100 and others[0] < 0))


def survey_codes(columns: list[Array]) -> list[list[float]]:
    """For each column, small negative codes below answers that begin at 1.

    In one column those may be floors or returns, so several columns must have the same ones.
    """

    def codes_in(column: Array) -> list[float]:
        if not -9 <= np.fmin.reduce(column, initial=0) < 0:
            return []
        distinct = np.unique(column[np.isfinite(column)])
        codes, answers = distinct[distinct < 0], distinct[distinct >= 0]
        if (distinct % 1).any() or len(codes) > MOST_CODES or len(answers) < 2:
            return []
        # A scale from -3 to 3 may lack its 0, but is even.
        is_apart = codes[-1] <= -7 or (answers[0] >= 1 and answers[-1] > 1 - codes[0])
        return codes.tolist() if is_apart else []

    found = list(map(codes_in, columns))
    sets = Counter(map(tuple, found))
    shared = {code for codes in sets if sets[codes] >= FEWEST_CODED_COLUMNS for code in codes}
    return [codes if shared.issuperset(codes) else [] for codes in found]


def gain_from_log(ordered: Array) -> tuple[float, float]:
    """How much likelier the values are under a log-normal than under a normal, and the log's scale.

    This is the Box-Cox criterion, with the ends clipped so that a few far values do not decide.
    """
    low, high = _at(ordered, 0.025, 0.975)
    inner, middle = _at(ordered, 0.85, 0.925) if high > -low else -_at(ordered, 0.15, 0.075)
    tail = max(high, -low) - inner
    # A group at the far end skews a column too, but has no long and even tail.
    is_tail = tail > LEAST_TAIL * (high - low) and 0.05 * tail < middle - inner < 0.75 * tail
    if not is_tail or len(np.unique(ordered)) < FEWEST_VALUES:
        return 0.0, 1.0
    sizes = np.sort(np.abs(ordered[ordered != 0]))
    scale = float(_at(sizes, 0.025 if low > 0 or high < 0 else 0.1)[0])
    values = np.clip(ordered, low, high) / scale
    stretch = np.log(np.hypot(values, 1)).mean()
    return float(np.log(values.std() / np.arcsinh(values).std()) - stretch), scale


def _fences(ordered: Array) -> tuple[float, float] | None:
    low, middle, high = _at(ordered, 0.1, 0.5, 0.9)
    if len(distinct := np.unique(ordered)) < FEWEST_VALUES:  # a rare step of a scale is no outlier
        first, last = _at(distinct, 0.25, 0.75)
        low, high = min(low, first), max(high, last)
    elif low == high:  # nearly all are one value, so the others show what is usual
        others = ordered[ordered != middle]
        low, high = np.sort([middle, *_at(others, 0.1, 0.9)])[::2] if len(others) else (low, high)
    # The long side of a skewed column has true values far out, so there the span is taken
    # as twice the distance from the median to that side's end.
    below, above = (FENCE * max(high - low, 2 * side) for side in (middle - low, high - middle))
    return (float(low - below), float(high + above)) if high > low else None
