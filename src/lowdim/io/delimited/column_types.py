"""Which columns of a large delimited file Arrow can convert as it reads, to judge by some rows."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from lowdim.io.dataset import numbered
from lowdim.io.delimited.header import Row
from lowdim.io.delimited.layout import TableLayout
from lowdim.io.delimited.tidying import blank_rows
from lowdim.io.options import Options
from lowdim.tables.columns import CATEGORIES, is_numeric, share_matching
from lowdim.tables.formats import formats_of, parsed
from lowdim.tables.numbers import MISSING_VALUES
from lowdim.tables.roles import ID, NUMBER, is_id_name, is_label_name, role_of

_MISSING_VALUES = sorted(
    {spell(gap) for gap in MISSING_VALUES for spell in (str, str.upper, str.title)} | {"NaN"}
)
MOST_RETRIES = 2
WIDE = 1000  # columns
WINDOWS, ROWS_PER_WINDOW = 40, 12


@dataclass(frozen=True)
class ColumnTypes:
    types: dict[str, Any] = field(default_factory=dict)  # by position; the rest are strings
    decimal_mark: str = "."
    marks: dict[str, str] = field(default_factory=dict)  # by name, of the converted columns
    retries: int = 0
    gaps: Sequence[str] = tuple(_MISSING_VALUES)

    @classmethod
    def judged(cls, data: memoryview, layout: TableLayout, options: Options) -> Self:
        if len(rows := _rows_from_all_over(data, layout)) < (2 if layout.width >= WIDE else 10):
            return cls()
        names = [x.strip() for x in layout.header] if layout.header else numbered(layout.width)
        # Ids and labels count as they were written.
        roles = options.remembered.get("roles", {})
        as_written = {*options.label, *options.text, options.id}
        as_written |= {name for name, role in roles.items() if role != NUMBER}
        is_free = [
            not ({name, str(at + 1)} & as_written or is_label_name(name))
            for at, name in enumerate(names)
        ]
        evident = _evident_numbers(rows, names, is_free) if layout.width >= WIDE else {}
        keys = [key for key in map(str, range(layout.width)) if key not in evident]
        cells = pa.table([[row[int(key)] for row in rows] for key in keys], keys)
        names = [names[int(key)] for key in keys]
        earlier = options.remembered.get("marks", {})
        marks = {
            key: earlier[name] for key, name in zip(keys, names, strict=True) if name in earlier
        }
        formats = formats_of(cells, separator=layout.dialect.separator, marks=marks)
        table = parsed(cells, formats, (), {})
        has_commas = "," in marks.values() and layout.dialect.separator != ","
        mark = "," if has_commas and not evident else "."

        types = {}
        for key, name in zip(keys, names, strict=True):
            column, numbers = cells[key], table[key]
            if not is_numeric(numbers):
                repeats = 4 * pc.count_distinct(column).as_py() < len(rows)
                if repeats and numbers.null_count < len(rows):
                    types[key] = CATEGORIES
            elif (
                is_free[int(key)]
                and role_of(name, numbers) != ID
                and marks.get(key, mark) == mark
                and not formats[key].is_mark_guessed
                and _are_plain(column, mark)
            ):
                types[key] = pa.float64() if share_matching(column, r"\d[.,eE]") else pa.int64()
        if list(types.values()) == [pa.int64()] and not evident:
            return cls()  # beside texts, such a column may be the label
        named = dict(zip(keys, names, strict=True))
        floats = (key for key in types if types[key] == pa.float64() and key in marks)
        found = cls(types | evident, mark, {named[key]: marks[key] for key in floats})
        # Arrow builds a search tree of the gaps' spellings for each column.
        seen = sorted({"", *set(chain.from_iterable(rows)) & set(_MISSING_VALUES)})
        return replace(found, gaps=seen) if evident else found

    def conversion(self, names: list[str]) -> Any:
        return pyarrow.csv.ConvertOptions(
            column_types={x: kind for x in names if (kind := self.types.get(x, pa.string()))},
            null_values=self.gaps,
            true_values=[],
            false_values=[],
            decimal_point=self.decimal_mark,
        )

    def without_cause_of(self, error: Exception) -> Self | None:
        """The types less the one that a later cell did not fit, or None if none is at fault."""
        cause = re.match(r"In CSV column #(\d+)", str(error))
        if cause is None or cause[1] not in self.types:
            return None
        types = {key: kind for key, kind in self.types.items() if key != cause[1]}
        return replace(
            self, types=types if self.retries < MOST_RETRIES else {}, retries=self.retries + 1
        )

    def kept_every_row(self, cells: pa.Table) -> bool:
        """Whether no row of gaps such as NA has come to look empty, and would be dropped."""
        numbers = filter(is_numeric, cells.itercolumns())
        if not self.types or not all(column.null_count for column in numbers):
            return True
        return not len(blank_rows(cells))


def _evident_numbers(rows: list[Row], names: list[str], is_free: list[bool]) -> dict[str, None]:
    """The columns of plain numbers, found all at once, since a call for each takes too long.

    They get no type, so Arrow infers it, and a later cell that does not fit costs no retry.
    """
    cells = pa.array(list(chain.from_iterable(rows)), pa.string())
    is_gap = np.asarray(pc.is_in(cells, pa.array(_MISSING_VALUES))).reshape(len(rows), -1)
    is_plain, is_either = (
        np.asarray(pc.match_substring_regex(cells, x)).reshape(len(rows), -1)
        for x in (_plain_pattern("."), r"^ *-?[1-9]\d{0,2}\.\d{3} *$")
    )
    # Unless some number shows that a point is a decimal mark, 1.250 might be a thousand.
    is_sure = not is_either.any() or share_matching(cells, r"(^|\D)0\.|\.(\d\d?|\d{4,})$") > 0
    are_numbers = (is_plain | is_gap).all(axis=0) & ~is_gap.all(axis=0) & is_free & is_sure
    return {str(at): None for at in np.flatnonzero(are_numbers) if at and not is_id_name(names[at])}


def _plain_pattern(mark: str) -> str:
    return rf"^ *(-?(0|[1-9]\d{{0,14}})(\{mark}\d+)?([eE][-+]?\d+)?)? *$"


def _rows_from_all_over(data: memoryview, layout: TableLayout) -> list[Row]:
    """Rows from windows all over the text.

    A window that begins inside a quoted cell gives rows of another width, which are left out.
    """
    if layout.width >= WIDE:
        lines = bytes(data[: 400 * layout.width]).split(b"\n", layout.body_line + ROWS_PER_WINDOW)
        text = b"\n".join(lines[layout.body_line - 1 : -1]).decode(errors="replace")
        return [row for _, row in layout.dialect.rows(text) if len(row) == layout.width]
    size = ROWS_PER_WINDOW * len(start := bytes(data[: 2**18])) // (1 + start.count(b"\n"))
    stride = max(size, len(data) // WINDOWS)
    # A file that repeats itself would show the same rows at every even step.
    jitter = random.Random(0)
    starts = (at + jitter.randint(0, stride - size) for at in range(size, len(data), stride))
    windows = (bytes(data[at : at + size]).decode(errors="replace") for at in starts)
    found = (list(layout.dialect.rows(text.partition("\n")[2]))[:-1] for text in windows)
    return [row for rows in found for _, row in rows if len(row) == layout.width]


def _are_plain(cells: pa.ChunkedArray, mark: str) -> bool:
    """Whether each is a gap, or a number with no unit, leading zero or separator of thousands."""
    filled = cells.filter(pc.invert(pc.is_in(cells, pa.array(_MISSING_VALUES))))
    return share_matching(filled, _plain_pattern(mark)) == 1
