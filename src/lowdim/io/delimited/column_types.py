"""Which columns of a large delimited file Arrow can convert as it reads, to judge by some rows."""

import random
import re
from dataclasses import dataclass, field, replace
from typing import Any, Self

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
from lowdim.tables.roles import ID, NUMBER, is_label_name, role_of

_MISSING_VALUES = sorted(
    {spell(gap) for gap in MISSING_VALUES for spell in (str, str.upper, str.title)} | {"NaN"}
)
MOST_RETRIES = 2
WINDOWS, ROWS_PER_WINDOW = 40, 12


@dataclass(frozen=True)
class ColumnTypes:
    types: dict[str, Any] = field(default_factory=dict)  # by position; the rest are strings
    decimal_mark: str = "."
    marks: dict[str, str] = field(default_factory=dict)  # by name, of the converted columns
    retries: int = 0

    @classmethod
    def judged(cls, data: memoryview, layout: TableLayout, options: Options) -> Self:
        if len(rows := _rows_from_all_over(data, layout)) < 10:
            return cls()
        keys = list(map(str, range(layout.width)))
        cells = pa.table(list(map(list, zip(*rows, strict=True))), keys)
        names = [x.strip() for x in layout.header] if layout.header else numbered(layout.width)
        earlier = options.remembered.get("marks", {})
        marks = {
            key: earlier[name] for key, name in zip(keys, names, strict=True) if name in earlier
        }
        formats = formats_of(cells, separator=layout.dialect.separator, marks=marks)
        table = parsed(cells, formats, (), {})
        mark = "," if "," in marks.values() and layout.dialect.separator != "," else "."
        # Ids and labels count as they were written.
        roles = options.remembered.get("roles", {})
        as_written = {*options.label, *options.text, options.id}
        as_written |= {name for name, role in roles.items() if role != NUMBER}

        types = {}
        for position, (key, name) in enumerate(zip(keys, names, strict=True)):
            column, numbers = cells[key], table[key]
            if not is_numeric(numbers):
                repeats = 4 * pc.count_distinct(column).as_py() < len(rows)
                if repeats and numbers.null_count < len(rows):
                    types[key] = CATEGORIES
            elif (
                not ({name, str(position + 1)} & as_written or is_label_name(name))
                and role_of(name, numbers) != ID
                and marks.get(key, mark) == mark
                and not formats[key].is_mark_guessed
                and _are_plain(column, mark)
            ):
                types[key] = pa.float64() if share_matching(column, r"\d[.,eE]") else pa.int64()
        if list(types.values()) == [pa.int64()]:
            return cls()  # beside texts, such a column may be the label
        named = dict(zip(keys, names, strict=True))
        floats = (key for key in types if types[key] == pa.float64() and key in marks)
        return cls(types, mark, {named[key]: marks[key] for key in floats})

    def conversion(self, names: list[str]) -> Any:
        return pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()) | self.types,
            null_values=_MISSING_VALUES,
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
        numbers = [column for column in cells.columns if is_numeric(column)]
        if not numbers or not all(column.null_count for column in numbers):
            return True
        return not len(blank_rows(cells))


def _rows_from_all_over(data: memoryview, layout: TableLayout) -> list[Row]:
    """Rows from windows all over the text.

    A window that begins inside a quoted cell gives rows of another width, which are left out.
    """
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
    return share_matching(filled, rf"^ *(-?(0|[1-9]\d*)(\{mark}\d+)?([eE][-+]?\d+)?)? *$") == 1
