"""Lengths of time as people and programs write them: 26:15:00, 1 day, 2:15:00, 2h 15m, PT2H15M."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lowdim.runtime.errors import listed
from lowdim.tables.columns import Column, coded, share_matching
from lowdim.tables.numbers import filled, unit_of
from lowdim.tables.private import masked_strings

MARK = ":"  # what stands for a column of durations among the decimal marks of columns
_AMOUNT = r"(\d+(?:\.\d+)?) ?"
_ON_A_CLOCK = r"(?:(-?\d+) days?,? \+?)?(?:(\d+):)?(\d+):(\d\d(?:\.\d+)?)"
_IN_UNITS = (
    rf"P?(?:{_AMOUNT}d(?:ays?)?)?[T ]?(?:{_AMOUNT}h(?:rs?|ours?)?)? ?"
    rf"(?:{_AMOUNT}m(?:ins?|inutes?)?)? ?(?:{_AMOUNT}s(?:ecs?|econds?)?)?"
)
_DURATION = rf"(?i)^-??(?:{_ON_A_CLOCK}|{_IN_UNITS})$"
# No time of day has days or 24 hours, and no code or number with a unit has two units.
_EVIDENT = r"(?i)day.*:|^(2[4-9]|[3-9]\d|\d{3,}):\d\d:|^P\d*D?T\d|\d ?[dhm][a-z]* ?\d+ ?[hms]"
_PAST_A_DAY = r"^(2[5-9]|[3-9]\d):[0-5]\d$"
_NAME = re.compile(r"(?i)durat|dauer|durée|elapsed|length|spent|taken|(run|wait|lap|handle) ?time")


def are_durations(name: str, values: Column, marks: dict[str, str]) -> bool:
    """Whether these filled cells are lengths of time, and not times of day or metres."""
    if share_matching(values[:100], r"(?i)\d ?[:dhms]") < 0.5:
        return marks.get(name) == MARK and not len(values)
    is_named_so = _NAME.search(name) and unit_of(values) is None
    # A timetable has a few hours past 24, and a column of ratios has few values.
    are_minutes = share_matching(values, _PAST_A_DAY) > 0.2 and len(pc.unique(values)) >= 30
    is_evident = marks.get(name) == MARK or is_named_so or are_minutes
    is_evident = is_evident or share_matching(values, _EVIDENT) > 0
    return bool(is_evident) and share_matching(values, _DURATION) >= 0.9


def in_seconds(name: str, column: Column, notes: dict[str, str]) -> Column:
    """1:30 is a minute and a half, unless the column's name speaks of hours."""
    is_in_hours = re.search(r"(?i)hour|hrs|h:mm|stunde", name)

    def seconds(cell: str) -> float:
        cell = cell.strip() + ":00" * bool(is_in_hours and cell.count(":") == 1)
        found = len(cell) < 60 and re.match(_DURATION, cell)
        if not found or not any(found.groups()):
            return np.nan
        sign = -1 if cell[0] == "-" and (found[1] or "0")[0] != "-" else 1
        parts = [float(part or 0) for part in found.groups()]
        return sign * float(np.dot(parts, [86_400, 3600, 60, 1] * 2))

    values, codes = coded(column)
    lengths = np.array([*map(seconds, values), np.nan])
    strays = filled(pa.array(values, pa.string()).filter(np.isnan(lengths[:-1]))).to_pylist()
    notes[name] = f"{name!r} holds durations, which count in seconds."
    notes[name] += f" Taken as missing: {listed(masked_strings(strays), 3)}." if strays else ""
    return pa.chunked_array([pa.array(lengths[codes], from_pandas=True)])
