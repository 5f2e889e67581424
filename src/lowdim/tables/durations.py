"""Lengths of time as people and programs write them: 26:15:00, 1 day, 2:15:00, 2h 15m, PT2H15M."""

import re

import numpy as np
import pyarrow as pa

from lowdim.tables.columns import Column, coded, share_matching

MARK = ":"  # what stands for a column of durations among the decimal marks of columns
_ON_A_CLOCK = r"(?:(-?\d+) days?,? \+?)?(?:(\d+):)?(\d+):(\d\d(?:\.\d+)?)"
_IN_UNITS = (
    r"P?(?:(\d+) ?d(?:ays?)?)?[T ]?(?:(\d+) ?h(?:rs?|ours?)?)? ?"
    r"(?:(\d+) ?m(?:ins?|inutes?)?)? ?(?:(\d+(?:\.\d+)?) ?s(?:ecs?|econds?)?)?"
)
_DURATION = rf"(?i)^(?:{_ON_A_CLOCK}|{_IN_UNITS})$"
# No time of day has days or 24 hours, and no code or number with a unit has two units.
_EVIDENT = r"(?i)day.*:|^(2[4-9]|[3-9]\d|\d{3,}):|^P\d*D?T\d|\d ?[dhm][a-z]* ?\d+ ?[hms]"
_NAME = re.compile(
    r"(?i)durat|dauer|durée|elapsed|length|spent|taken|(run|wait|lap|handl)\w* ?time"
)


def are_durations(name: str, values: Column, marks: dict[str, str]) -> bool:
    """Whether these filled cells are lengths of time, and not times of day."""
    if share_matching(values[:100], r"(?i)\d ?[:dhms]") < 0.5:
        return marks.get(name) == MARK and not len(values)
    is_evident = marks.get(name) == MARK or _NAME.search(name) or share_matching(values, _EVIDENT)
    return bool(is_evident) and share_matching(values, _DURATION) >= 0.9


def in_seconds(column: Column) -> Column:
    def seconds(cell: str) -> float:
        found = len(cell) < 60 and re.match(_DURATION, cell.strip())
        if not found or not any(found.groups()):
            return np.nan
        parts = [float(part or 0) for part in found.groups()]
        return float(np.dot(parts, [86_400, 3600, 60, 1] * 2))

    values, codes = coded(column)
    return pa.chunked_array(
        [pa.array(np.array([*map(seconds, values), np.nan])[codes], from_pandas=True)]
    )
