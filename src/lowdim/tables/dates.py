"""Dates and times as people write them."""

import re
from datetime import datetime, timedelta

import numpy as np
from dateutil import parser

from lowdim.runtime.errors import InputError
from lowdim.runtime.types import Array
from lowdim.tables.columns import Column, coded

_MONTH = (
    r"(j[aä]n|f[eé][bv]|m[aä]r|a[pbv]r|ma[yig]|ju[nli]|a[uog][gûo]|se[pt]|o[ckt]t|nov|d[eéi][czs]|ene)"
    r"[a-zéû]*[.]?"
)
_DAY = (
    r"\d{4}[-/.]\d\d?([-/.]\d\d?)?|\d\d?[-/.] ?\d\d?[-/.] ?\d{2,4}"
    r"|\d\d?/\d{4}|\d{4}年\d\d?月\d\d?日"
    rf"|(\w+,? )?(\d\d?(st|nd|rd|th)?[-./ ]*)?{_MONTH}[-/ ]?(\d\d?(st|nd|rd|th)?,? )?\d{{2,4}}"
)
_TIME = r"\d\d?(:\d\d(:[\d.]+)?|[.]\d\d[.]\d\d) ?([ap]m)? ?(z|utc|gmt|[+-][\d:]+)?"
DATE_PATTERN = rf"(?i)^(({_DAY})(,?[T ]{_TIME})?|{_TIME})$"

_EPOCH = datetime(1970, 1, 1)


def days_in(column: Column, name: str, orders: dict[str, bool] | None = None) -> Array:
    """Days since 1970, with NaN for gaps.

    `orders` says of columns that were seen before whether the day came first, and gains this one.
    """
    (values, codes), orders = coded(column), {} if orders is None else orders
    day_first = orders[name] = _is_day_first(values, name, orders.get(name))

    def days(value: str) -> float:
        if not re.match(DATE_PATTERN, value):
            return np.nan
        value = re.sub(r"^(\d\d?)\.(\d\d)\.(\d\d)$", r"\1:\2:\3", value) if not day_first else value
        try:
            moment = parser.parse(
                value.upper(), default=_EPOCH,
                dayfirst=day_first and not value[:4].isdecimal(),
            )  # fmt: skip
        except (ValueError, OverflowError):
            raise InputError(f"{name!r} has the date {value!r}. Write it as 2024-01-31.") from None
        offset = moment.utcoffset() or timedelta()
        return (moment.replace(tzinfo=None) - _EPOCH - offset).total_seconds() / 86_400

    return np.array([*map(days, values), np.nan])[codes]


def _is_day_first(values: list[str], name: str, earlier: bool | None) -> bool:
    found = [match for value in values if (match := re.match(r"(\d\d?)([-/.]) ?(\d\d?)\2", value))]
    if not found or any(int(match[3]) > 12 for match in found):
        return bool(earlier and not found)
    if not any(int(match[1]) > 12 or match[2] == "." for match in found):
        if earlier is not None:
            return earlier
        raise InputError(
            f"In {name!r}, {found[0].string!r} may have the day first or the month. "
            "Write the dates as 2024-01-31."
        )
    return True
