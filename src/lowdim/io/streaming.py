"""An input that is too large to read at once, as a series of Datasets."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import accumulate
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from lowdim.io.cell_blocks import DELIMITED, LINES, cells_in
from lowdim.io.dataset import Cells, Dataset, Options, numbered
from lowdim.io.decoding import decode, sample_of
from lowdim.io.delimited import pieces
from lowdim.io.delimited.pieces import pieces_of, start_of
from lowdim.io.folders import kind_of, places_of
from lowdim.io.formats.arrays import dataset_of_matrix
from lowdim.io.formats.documents import text_of
from lowdim.io.ids import ids_in
from lowdim.io.members import members
from lowdim.io.read import check_exists, format_of, lines_of, options_from, read, reading
from lowdim.io.source import STANDARD_INPUT, ending_of
from lowdim.io.tables import dataset_of
from lowdim.runtime.checks import check_matrix
from lowdim.runtime.errors import InputError, counted, listed
from lowdim.runtime.threads import spans
from lowdim.tables.columns import check_columns

LARGE = 2**28
TABLES = (*DELIMITED, *LINES, ".parquet", ".pq")
USUAL_COMPRESSION = 5
IN_BLOCKS = "The input was read a block at a time."


@dataclass(eq=False)
class Streamed:
    """Each pass reads the input again. The first block decides the columns' roles."""

    path: Path
    options: Options
    kind: str  # "texts" for a folder of documents, or else the ending of its files
    files: list[Path]
    notes: list[str] = field(default_factory=list)  # these two are whole after a full pass
    rows: int = 0

    @classmethod
    def at(cls, path: Path, options: Options, least: int = LARGE) -> "Streamed | None":
        """None if it has fewer than `least` bytes, or cannot be read in parts."""
        if path == STANDARD_INPUT or options.sheet:
            return None
        check_exists(path)
        with reading(path):
            if path.is_dir():
                kind, files = _folder(path, options)
                least = least and max(least, LARGE)
            elif path.is_file() and not options.split and not path.name.endswith(".tar.gz"):
                kind, files = _format(path, options), [path]
            else:
                return None
            packed = USUAL_COMPRESSION if kind in (".parquet", ".pq") else 1
            size = sum(
                x.stat().st_size * (USUAL_COMPRESSION if x.suffix == ".gz" else packed)
                for x in files
            )
        can_stream = kind in (*TABLES, ".txt", "texts") or (
            kind == ".npy" and options.scale != "standard"
        )
        return cls(path, options, kind, files) if can_stream and size >= least else None

    def __iter__(self) -> Iterator[Dataset]:
        notes, rows = dict.fromkeys([IN_BLOCKS, *self.notes]), 0
        blocks = {"texts": self._documents, ".txt": self._lines, ".npy": self._array}
        with reading(self.path):
            for block in blocks.get(self.kind, self._table)():
                notes |= dict.fromkeys(block.notes if len(notes) < 20 else ())
                self.notes, self.rows = list(notes), max(self.rows, rows := rows + len(block))
                block.options = replace(block.options, keep_contacts=self.options.keep_contacts)
                yield block

    def has_more_rows_than(self, limit: int) -> bool:
        """Far quicker than a pass, since it gives no column a role and stops once it knows."""
        with reading(self.path):
            return any(total > limit for total in accumulate(self._row_counts()))

    def _row_counts(self) -> Iterator[int]:
        if self.kind in ("texts", ".npy"):
            yield len(self.files if self.kind == "texts" else self._mapped())
            return
        for file in self.files:
            if self.kind in (".txt", *LINES):
                for piece in pieces_of(file, self.options.encoding):
                    yield sum(map(bool, map(bytes.strip, piece.data.splitlines())))
            else:
                yield from (len(x.table) for x in cells_in(file, self.kind, lambda: self.options))

    def _mapped(self) -> Any:
        try:
            return np.load(self.path, mmap_mode="r")
        except ValueError:
            raise InputError(f"{self.path} is cut off, or is not a file of numbers.") from None

    def _array(self) -> Iterator[Dataset]:
        shape = self._mapped().shape
        values = max(1, math.prod(shape[1:]))
        for span in spans(shape[0], max(1, pieces.BLOCK_BYTES // 2 // values)):
            # A map of its own for each block, since the pages that a map has touched stay resident.
            block = dataset_of_matrix(
                self._mapped()[span], None, str(self.path), self.options, fill=False
            )
            block.matrix = check_matrix(np.array(block.matrix, order="C"), first_row=span.start)
            block.ids = partial(numbered, len(block), span.start + 1)
            yield block

    def _lines(self) -> Iterator[Dataset]:
        for data, line, _ in pieces_of(self.path, self.options.encoding):
            yield lines_of(decode(data, str(self.path), "utf-8"), str(self.path), line)

    def _documents(self) -> Iterator[Dataset]:
        notes: list[str] = []
        by_parts = {member.parts: member for member in members(self.path)}
        wanted = [parts for parts in by_parts if kind_of(parts) == "texts"]
        skipped = ["/".join(parts) for parts in by_parts if kind_of(parts) != "texts"]
        places = sorted(places_of(wanted, self.path, self.options.split, notes).items())
        rows, size = [], 0
        for parts, (_, label) in places:
            text = text_of(name := "/".join(parts), by_parts[parts].read(), self.options.encoding)
            if text is None:
                skipped.append(name)
            else:
                rows.append((name, label, text))
            size += len(text or "")
            if (is_last := parts == places[-1][0]) and skipped:
                notes.append(f"Skipped {counted(len(skipped), 'file')}: {listed(skipped, 3)}.")
            if rows and (size > pieces.BLOCK_BYTES or is_last):
                ids, labels, texts = map(list, zip(*rows, strict=True))
                has_labels = any(place[1] for _, place in places)
                yield Dataset(
                    ids, labels if has_labels else None, texts, notes=notes, name=str(self.path)
                )
                rows, size = [], 0

    def _table(self) -> Iterator[Dataset]:
        options, count, ids, names = self.options, 0, None, self._keys
        for file in self.files:
            for cells in cells_in(file, self.kind, lambda: options):  # noqa: B023
                names = names or cells.table.column_names
                block = dataset_of(self._with_columns(cells, names, file), str(self.path), options)
                if not count:
                    ids = block.id_column
                    options = replace(options, remembered=block.as_remembered())
                else:
                    block.notes = [note for note in block.notes if "non-number" in note]
                column: Any = block.cells
                block.id_column = ids
                block.ids = (
                    partial(ids_in, column[ids])
                    if ids
                    else partial(numbered, len(block), count + 1)
                )
                count += len(block)
                yield block

    @cached_property
    def _keys(self) -> list[str]:
        """Records need not all have every key, so it takes a pass to know the columns."""
        files = self.files if self.kind in LINES else []
        tables = (
            cells.table
            for file in files
            for cells in cells_in(file, self.kind, lambda: self.options)
        )
        return list(dict.fromkeys(name for table in tables for name in table.column_names))

    def _with_columns(self, cells: Cells, names: list[str], file: Path) -> Cells:
        table = cells.table
        check_columns(
            table.column_names, names, f"The start of {self.path}, unlike {file.name} later on,"
        )
        if self.kind not in LINES:
            check_columns(
                (x for x in names if not x.startswith("unnamed")), table.column_names, str(file)
            )
        blank, present = pa.nulls(len(table), pa.string()), set(table.column_names)
        return replace(
            cells, table=pa.table([table[x] if x in present else blank for x in names], names)
        )


def opened(
    path: str | PathLike[str], flags: dict[str, Any], like: Any, least: int | None = None
) -> Dataset | Streamed:
    """The whole Dataset or, from `least` bytes on, a series of them."""
    least = LARGE if least is None else least
    streamed = Streamed.at(Path(path).expanduser(), options_from(flags, like), least)
    return streamed or read(path, like=like, **flags)


def _folder(path: Path, options: Options) -> tuple[str, list[Path]]:
    files: dict[str | None, list[Path]] = {"tables": [], "texts": [], "images": [], None: []}
    for member in sorted(members(path), key=lambda member: member.parts):
        files[kind_of(member.parts)].append(path.joinpath(*member.parts))
    kind = max(("tables", "texts", "images"), key=lambda kind: len(files[kind]))
    endings = {ending_of(file.name) for file in files[kind]}
    if kind == "tables":
        return (endings.pop() if len(endings) == 1 and not options.split else ""), files[kind]
    return "" if ".sgm" in endings else kind, files[kind]


def _format(path: Path, options: Options) -> str:
    start = start_of(path)
    is_packed_whole = path.suffix == ".gz" and start.ending not in (*DELIMITED, *LINES, ".txt")
    if is_packed_whole or start.start.startswith(b"PK"):
        return ""
    if (kind := format_of(start, options)) not in (*LINES, ".json"):
        return kind
    # Whatever its name, JSON can be cut up only if it has a record on each line.
    first = sample_of(start, options.encoding)[0].lstrip().partition("\n")
    is_by_line = first[0].startswith("{") and first[0].rstrip().endswith("}") and first[2].strip()
    return ".jsonl" if is_by_line else ""
