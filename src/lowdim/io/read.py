"""The one reader: any supported file or folder as a series of Datasets, most often of one."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any

from lowdim.io.dataset import Dataset, Opened
from lowdim.io.file_formats import (
    TABLES,
    format_of,
    read_cells,
    streamed_if_possible,
    unpacked_size,
)
from lowdim.io.folders import Folder
from lowdim.io.formats.arrays import array_blocks, read_arrays, read_matrix_market
from lowdim.io.formats.cell_ranger import read_trio, trio_in
from lowdim.io.formats.documents import read_lines
from lowdim.io.formats.h5ad import read_h5ad
from lowdim.io.formats.line_formats import read_libsvm
from lowdim.io.formats.reuters import read_reuters
from lowdim.io.limits import DAMAGE
from lowdim.io.members import ARCHIVES, Member, members
from lowdim.io.options import Options
from lowdim.io.schema import read_table
from lowdim.io.source import STANDARD_INPUT, Source, ending_of
from lowdim.runtime.errors import InputError, counted, nearest_name
from lowdim.runtime.threads import using_threads
from lowdim.tables.roles import LABEL

IN_BLOCKS = "The input was read a block at a time."
MOST_NOTES = 20  # from then on, further blocks add none
_ARRAYS = {
    ".npy": read_arrays,
    ".npz": read_arrays,
    ".mtx": read_matrix_market,
    ".h5ad": read_h5ad,
    ".svm": read_libsvm,
}
_DOCUMENTS = (".pdf", ".docx", ".png", ".jpg", ".jpeg")


def read(path: str | PathLike[str], *, like: Any = None, **flags: Any) -> Dataset:
    """Read a table, an array, texts or images, from a file, a folder, an archive or "-".

    The keywords are the command's input flags: `text`, `features`, `label`, `ignore` and `missing`
    (one value or a list), `id`, `label_separator`, `header`, `scale`, `skip`, `language`, `split`,
    `sheet`, `encoding`, `image_shape` and `keep_contacts`. With `like`, a model that the command
    trained, columns keep the roles that they had then.
    """
    return Reader(path, Options.of(flags, like)).first


class Reader:
    """The rows of an input, a block at a time. Each iteration is a new pass.

    An input of fewer than `streams_from` bytes, or of a format that cannot be read in parts, is one
    block, and is read only once. `rows` and `notes` are final after a whole pass.
    """

    def __init__(
        self, path: str | PathLike[str], options: Options, streams_from: float = math.inf
    ) -> None:
        self.path, self._options = Path(path).expanduser(), options
        self.notes: list[str] = []
        if self.path != STANDARD_INPUT:
            check_exists(self.path)
        with _reading(self.path), using_threads(None):
            self.is_streamed, opened = _opened(self.path, options, streams_from)
            self._pass, self.rows, self.sample = opened
            if not self.is_streamed:
                (whole,) = self
                whole.notes, self._pass = self.notes, lambda: [whole]

    @cached_property
    def first(self) -> Dataset:
        return next(iter(self))

    def __iter__(self) -> Iterator[Dataset]:
        notes, rows, unlabelled = dict.fromkeys([IN_BLOCKS] if self.is_streamed else []), 0, 0
        with _reading(self.path):
            for block in self._pass():
                if (flag := self._options.column_flag) and block.cells is None:
                    flag = f"--{flag.replace('_', '-')}"
                    raise InputError(f"{self.path} has no columns, so {flag} cannot be used.")
                block.path = None if self.path == STANDARD_INPUT else self.path.absolute()
                notes |= dict.fromkeys(block.notes if len(notes) < MOST_NOTES else ())
                rows, unlabelled = rows + len(block), unlabelled + _unlabelled(block)
                yield block
        if unlabelled:
            notes[f"Not labelled yet: {counted(unlabelled, 'row')}."] = None
        self.rows, self.notes = rows, list(notes)


def _opened(path: Path, options: Options, streams_from: float) -> tuple[bool, Opened]:
    """Returns whether the input is streamed, and the way to its blocks."""
    is_document = ending_of(path.name) in _DOCUMENTS and not path.is_dir()
    if is_document or path.is_dir() or path.name.lower().endswith(ARCHIVES):
        files = [Member((path.name,), path.read_bytes)] if is_document else members(path)
        folder = Folder(files, path, options, streams_from)
        return folder.is_streamed, folder.opened()
    if ending_of(path.name) == ".mtx":
        beside = [x.name for x in path.parent.glob("*.tsv*")]
        if trio := trio_in([path.name, *beside], str(path.parent)):
            counts = read_trio(trio, lambda x: path.with_name(x).read_bytes(), str(path), options)
            return False, Opened(lambda: [counts])
    is_large = path != STANDARD_INPUT and path.is_file() and unpacked_size(path) >= streams_from
    source = streamed_if_possible(path, options) if is_large else Source.at(path)
    return source.is_streamed, _opened_file(source, format_of(source, options), options)


def _opened_file(source: Source, kind: str, options: Options) -> Opened:
    if kind == ".sgm":
        stories = read_reuters([(source.name, source.data[:])], source.name, options)
        return Opened(lambda: [stories])
    if options.split is not None:
        raise InputError(f"{source.name} has no splits, so --split cannot be used.")
    if kind in TABLES:
        blocks = partial(read_cells, source, kind)
        return read_table(blocks, source.name, options, source.is_streamed)
    if kind == ".txt":
        lines = partial(read_lines, source, options)
        return Opened(lines, sum(map(len, lines())) if source.is_streamed else 0)
    if kind not in _ARRAYS:
        raise InputError(
            f"Cannot read {source.name}: lowdim reads CSV, TSV, Excel, Parquet, JSON, JSON Lines, "
            ".npy, .npz, .mtx, .h5ad, .txt, .vec, .svm and .sgm files, and folders or archives."
        )
    if source.is_streamed:
        return array_blocks(source, options)
    return Opened(lambda: [_ARRAYS[kind](source, options)])


def _unlabelled(dataset: Dataset) -> int:
    table: Any = dataset.table
    if (names := dataset.columns(LABEL)) and not any(table[name].null_count for name in names):
        return 0  # which spares making the list
    return (dataset.labels or []).count(None)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except DAMAGE:
        raise InputError(f"{path} is cut off or damaged, and cannot be unpacked.") from None
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"Cannot read {error.filename or path}: {cause}.") from None


def check_exists(path: Path) -> None:
    if not path.exists():
        beside = [entry.name for entry in path.parent.iterdir()] if path.parent.is_dir() else []
        nearest = nearest_name(path.name, beside[:10_000])
        hint = f" Did you mean {path.parent / nearest}?" if nearest else ""
        raise InputError(f"There is no file or folder {path}.{hint}")
    if path.is_file() and not path.stat().st_size:
        raise InputError(f"{path} is empty.")
