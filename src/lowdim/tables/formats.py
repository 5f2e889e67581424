"""How the cells of each column are written, judged by a sample, and parsing them accordingly."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lowdim.runtime.threads import parallel_map
from lowdim.tables import durations
from lowdim.tables import numbers as number
from lowdim.tables.columns import (
    CATEGORIES,
    LISTS,
    Column,
    as_strings,
    as_type,
    is_numeric,
    recoded,
    share_matching,
)
from lowdim.tables.lists import are_lists, parse_lists
from lowdim.tables.notations import Rewrites, rewrites_for, rewritten
from lowdim.tables.sampling import SAMPLED_ROWS, sampled
from lowdim.tables.spelling import Spellings, respelled
from lowdim.tables.vectors import parse_vectors

_FLOAT, _WHOLE = pa.float64().id, pa.int64().id
MANY_COLUMNS = 1000


class Format(NamedTuple):
    """How a column is written. One with none of these holds plain words."""

    mark: str | None = None  # the decimal mark, if it holds numbers
    is_mark_guessed: bool = False  # since every number could be read with either mark
    rewrites: Rewrites = ()  # that take away a unit, or bring the numbers to one notation
    nested: pa.DataType | None = None  # the type of its vectors or lists
    spellings: Spellings | None = None  # of its categories
    is_free_text: bool = False  # such as messages or ids, of which no trimmed copy is made
    gaps: tuple[str, ...] = ()  # numbers that stand for a gap in this column alone


_PLAIN_NUMBERS = Format(".")


def formats_of(
    sample: pa.Table,
    missing: Collection[str] = (),
    separator: str = ",",
    notes: dict[str, str] | None = None,
    *,
    numbers: Collection[str] = (),
    words: Collection[str] = (),
    marks: dict[str, str] | None = None,
    evident: Iterable[str] = (),
    has_declared_types: bool = True,
) -> dict[str, Format]:
    """Each column's format. `numbers` are known to hold numbers, and `words` to hold none.

    `marks` has the decimal marks that columns had earlier, and gains those that are found. The
    `evident` marks are those of columns that have been parsed already. With `has_declared_types`, a
    column of categories is one by its owner's choice, even if they are numbers.
    """
    notes, marks = ({} if given is None else given for given in (notes, marks))
    formats, possible, evident = {}, {}, list(evident)
    for name, column in zip(sample.column_names, sample.itercolumns(), strict=True):
        if is_numeric(column) or pa.types.is_nested(column.type):
            formats[name] = _PLAIN_NUMBERS if is_numeric(column) else Format(nested=column.type)
            continue
        is_declared = column.type == CATEGORIES and has_declared_types and name not in numbers
        formats[name] = Format(is_free_text=_is_free_text(column := as_strings(column), missing))
        values = number.filled(number.with_nulls(column, missing))
        if are_lists(values) and parse_vectors(column) is None:
            formats[name] = Format(nested=LISTS)
        if name in words or is_declared or formats[name].nested:
            continue
        if durations.are_durations(name, values, marks):
            formats[name] = Format(durations.MARK)
            marks[name] = durations.MARK
            continue
        rewrites, remark = rewrites_for(values)
        if rewrites:
            values = number.filled(rewritten(values, rewrites))
        if some := number.possible_marks(values, name in numbers):
            possible[name] = some, rewrites, values
            if remark:
                notes[name] = f"{name!r} {remark}."
            evident += some if len(some) == 1 else []
        elif (vectors := parse_vectors(column)) is not None:
            formats[name] = Format(nested=vectors.type)
    # "1,234" means one thing or another, so a column of only such values follows the others.
    usual = max(sorted(set(evident)), key=evident.count, default=None)
    for name, (some, rewrites, values) in possible.items():
        mark = some[0] if len(some) == 1 else marks.get(name, usual)
        is_guessed = len(some) > 1 and name not in marks and share_matching(values, "[.,]") > 0
        if mark := mark or number.likelier_mark(name, values, separator, notes):
            marks[name] = mark
        formats[name] = Format(mark or ("," if separator == ";" else "."), is_guessed, rewrites)
    return formats


def parsed(
    cells: pa.Table, formats: dict[str, Format], missing: Collection[str], notes: dict[str, str]
) -> pa.Table:
    """Numbers, vectors, lists, categories, or trimmed text, with nulls for gaps."""

    def parse(name: str) -> Column:
        column, (mark, _, rewrites, nested, spellings, is_free_text, gaps) = (
            cells[name],
            formats[name],
        )
        if mark == durations.MARK and not is_numeric(column):
            return durations.in_seconds(name, column, notes)
        if mark is not None:
            if not is_numeric(column):
                column = rewritten(as_strings(column), rewrites)
                column = number.parse_numbers(name, column, mark, missing, notes)
            return number.without_stand_ins(column, [*missing, *gaps])
        if nested is not None:
            return _as_nested(column, nested)
        if spellings is not None:
            return respelled(column, spellings)
        if column.type == CATEGORIES:
            return recoded(
                column, lambda x: number.with_nulls(pa.array(x, "str"), missing).tolist()
            )
        column = as_strings(column)
        return _blanks_as_nulls(column) if is_free_text else number.with_nulls(column, missing)

    # A call for each column would be most of the time that a wide table of plain numbers takes.
    names, types = cells.column_names, cells.schema.types
    floats = cells.select([at for at, kind in enumerate(types) if kind.id == _FLOAT])
    has_nan = floats.num_columns < MANY_COLUMNS or any(
        np.isnan(x.to_tensor(null_to_nan=True, row_major=False)).sum()
        > sum(y.null_count for y in x.itercolumns())
        for x in floats.to_batches()
    )
    plain = () if missing else (_WHOLE,) if has_nan else (_FLOAT, _WHOLE)
    rest = [
        x for x, kind in zip(names, types, strict=True) if kind.id not in plain or formats[x].gaps
    ]
    columns = dict(zip(rest, parallel_map(parse, rest), strict=True))
    if len(rest) > len(names) / MANY_COLUMNS:
        return pa.table([columns[x] if x in columns else cells[x] for x in names], names)
    for name, column in columns.items():
        cells = cells.set_column(names.index(name), name, column)
    return cells


def parse_columns(cells: pa.Table, **known: Any) -> pa.Table:
    """A whole table, parsed. The keywords are those of `formats_of`."""
    is_plain = all(is_numeric(x) or pa.types.is_nested(x.type) for x in cells.columns)
    return parsed(cells, formats_of(cells if is_plain else sampled(cells), **known), (), {})


def _is_free_text(sample: Column, missing: Collection[str]) -> bool:
    """Whether the cells are many and varied, and either long or in no need of trimming."""
    if missing or 2 * pc.count_distinct(sample).as_py() <= SAMPLED_ROWS:
        return False
    return pc.mean(pc.utf8_length(sample)).as_py() > 40 or not share_matching(sample, r"^\s|\s$")


def _as_nested(column: Column, kind: pa.DataType) -> Column:
    """The column as vectors or lists. One that does not fit is refused only if it is used."""
    if pa.types.is_fixed_size_list(kind) and not pa.types.is_nested(column.type):
        column = parse_vectors(strings := as_strings(column)) or number.with_nulls(strings, ())
    elif kind == LISTS and not pa.types.is_nested(column.type) and are_lists(_filled(column)):
        return parse_lists(column)
    with suppress(pa.ArrowException):
        return as_type(column, kind)
    return column


def _filled(column: Column) -> Column:
    return number.filled(as_strings(column))


def _blanks_as_nulls(column: Column) -> Column:
    """The column with nulls for empty strings, without a copy of the text."""

    def of(chunk: Any) -> Any:
        _, offsets, letters = chunk.buffers()
        filled = pc.and_kleene(chunk.is_valid(), pc.greater(pc.binary_length(chunk), 0))
        if chunk.offset or filled.offset:
            return pc.if_else(filled, chunk, None)
        return pa.Array.from_buffers(
            chunk.type, len(chunk), [filled.buffers()[1], offsets, letters]
        )

    return pa.chunked_array(map(of, column.chunks), column.type)
