"""The tables of a folder as the blocks of one, each read by its own conventions."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from urllib.parse import unquote

import pyarrow as pa

from lowdim.io.cells import Cells
from lowdim.io.options import Options
from lowdim.io.table_labels import HELD_OUT, is_all_unlabelled, label_columns
from lowdim.tables.columns import as_strings, share_matching
from lowdim.tables.formats import formats_of
from lowdim.tables.numbers import with_marks_swapped
from lowdim.tables.sampling import sampled

Parts = tuple[str, ...]

_WITH_MARK = r"^\D{{0,4}}[\d., ]*\d[{}]\d+\D{{0,8}}$"
_PARTITION = re.compile(r"([^=]+)=(.*)")
_HELD_OUT = re.compile(rf"(?i)(^|/)(data_?|split=)?({HELD_OUT})([\d_-]|of|set|data)*[./]")


def without_partitions(parts: Parts) -> Parts:
    """The path less folders named key=value, which are columns and not labels."""
    return (*(part for part in parts[:-1] if not _PARTITION.fullmatch(part)), parts[-1])


def with_partitions(cells: Cells, parts: Parts) -> Cells:
    table, places = cells.table, cells.places
    for found in filter(None, map(_PARTITION.fullmatch, parts[:-1])):
        name, value = map(unquote, found.groups())
        if name not in table.column_names:
            cell = pa.scalar(None if value == "__HIVE_DEFAULT_PARTITION__" else value, pa.string())
            table = table.append_column(name, pa.repeat(cell, len(table)))
            places = places and [*places, places[-1] + 1]
    return replace(cells, table=table, places=places)


def unlabelled_in(
    parts: Parts, first: Cells, blocks: Callable[[], Iterator[Cells]], options: Options
) -> frozenset[str]:
    """The label columns that are -1 throughout this file, if it is named as a held-out split."""
    names = label_columns(first.table.column_names, options.label)
    return frozenset(
        name
        for name in (names if _HELD_OUT.search("/".join(parts)) else ())
        if is_all_unlabelled(first.table[name])
        and all(is_all_unlabelled(x.table[name]) for x in blocks() if name in x.table.column_names)
    )


class SharedMarks:
    """Respells each file's numbers with the decimal marks that the first to have them uses."""

    def __init__(self) -> None:
        # For each column: its mark, whether that was a guess, and the separator of that file.
        self._first: dict[str, tuple[str, bool, str]] = {}

    def columns_to_swap(self, cells: Cells) -> list[str]:
        """Those of a file's columns that have the other mark, to judge by its first block."""
        separator, top = cells.original.separator, cells.table[:100]
        strings = [x for column in top.columns if column.type == pa.string() for x in column.chunks]
        has_commas = share_matching(pa.chunked_array(strings, pa.string()), _WITH_MARK.format(","))
        marks = dict.fromkeys(top.column_names, (".", False))  # which spares most files a look
        if has_commas or separator == ";":
            formats = formats_of(sampled(cells.table), separator=separator).items()
            marks = {
                name: (x.mark, x.is_mark_guessed) for name, x in formats if x.mark in (".", ",")
            }
        swapped = []
        for name, (mark, is_guess) in marks.items():
            usual, was_guess, its = self._first.setdefault(name, (mark, is_guess, separator))
            if mark != usual and not ((is_guess or was_guess) and separator == its):
                swapped.append(name)
        return swapped


def with_swapped(cells: Cells, names: list[str]) -> Cells:
    table, values = cells.table, dict(cells.original.values)
    for name in set(names) & set(table.column_names):
        if share_matching(column := as_strings(table[name]), _WITH_MARK.format(".,")):
            values.setdefault(name, table[name])  # so that it is handed back as it was
            table = table.set_column(
                table.column_names.index(name), name, with_marks_swapped(column)
            )
    return replace(cells, table=table, original=replace(cells.original, values=values))
