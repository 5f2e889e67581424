"""Last rows that sum up the others, told from data that is only named so by doing the sum."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa

from lowdim.io.cells import Cells
from lowdim.io.delimited.header import Row
from lowdim.io.delimited.tidying import rows_of
from lowdim.runtime.types import Array
from lowdim.tables.formats import formats_of, parsed
from lowdim.tables.numbers import MISSING_VALUES, looks_like_number
from lowdim.tables.sampling import sampled

_TOTAL = re.compile(r"(?i)((grand )?totals?|all|sum(me|a)?|gesamt\w*|totaal|totale|\u5408\u8ba1)\b")
_MEAN = re.compile(r"(?i)(average|mean)\b")
MOST_ROWS = 3
TOLERANCE = 0.005  # for a sum of values that have been rounded since


def without_totals(last: Cells, earlier: Callable[[], Iterable[Cells]]) -> Cells:
    """The last block without them. The `earlier` blocks are read only if a row is named so."""
    table, words = last.table, list[str]()
    texts = table.select([x.name for x in table.schema if not pa.types.is_primitive(x.type)])
    while texts.num_columns and len(words) < min(MOST_ROWS, len(table) - 2):
        if (word := _word_of(rows_of(texts[-1 - len(words) :][:1])[0])) is None:
            break
        words.append(word)
    if not words:
        return last
    body = table[: -len(words)]
    formats = formats_of(sampled(body), separator=last.original.separator, has_declared_types=False)
    names = [name for name in table.column_names if formats[name].mark]

    def numbers(cells: pa.Table) -> Array:
        found = parsed(cells.select([x for x in names if x in cells.column_names]), formats, (), {})
        values = np.full((len(names), len(cells)), np.nan)
        for name in found.column_names:
            values[names.index(name)] = found[name].cast(pa.float64(), safe=False).to_numpy()
        return values

    sums, counts = np.zeros((2, len(names)))
    for values in map(numbers, chain((block.table for block in earlier()), [body])):
        sums += np.where(np.isfinite(values), values, 0).sum(axis=1)
        counts += np.isfinite(values).sum(axis=1)
    notes, means = list(last.notes), sums / np.maximum(counts, 1)
    for word, stated in zip(words, numbers(table[-len(words) :]).T[::-1], strict=True):
        rounding = np.where(stated % 1 == 0, 0.5, 0.05)
        is_sum, is_half, is_mean = (
            np.abs(stated - x) <= TOLERANCE * np.abs(x) + rounding for x in (sums, sums / 2, means)
        )  # subtotals among the rows double the sum
        agrees = is_mean if _MEAN.fullmatch(word) else is_sum | (is_half & (counts > 10))
        given = np.isfinite(stated).sum()
        sums_up = agrees.any() and 2 * np.sum(agrees | is_mean) >= given
        is_bare = names and not given and "".join(rows_of(table[-1:])[0]).strip(":") == word
        if not (sums_up or is_bare):
            break
        notes.append(f"Skipped the row {word!r} at the end, which sums up the others.")
        table = table[:-1]
    assert last.rows is not None
    return replace(last, table=table, notes=notes, rows=last.rows[: len(table)])


def _word_of(row: Row) -> str | None:
    """The word by which a row is named so. Only that is quoted, since notes reach the page."""
    words = [x for x in row if x.lower() not in MISSING_VALUES and not looks_like_number(x)]
    found = [_TOTAL.match(word) or _MEAN.match(word) for word in words]
    return found[0][0] if found and found[0] and all(found) else None
