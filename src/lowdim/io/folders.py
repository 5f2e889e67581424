"""A folder or archive of texts, images or tables: flat, or with a folder for each label."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import takewhile
from pathlib import Path
from typing import Any

from lowdim.io import source as sources
from lowdim.io.cells import Cells
from lowdim.io.dataset import Dataset, Opened
from lowdim.io.decoding import EncodingError
from lowdim.io.file_formats import TABLES, read_cells, streamed_if_possible, unpacked_size
from lowdim.io.folder_tables import (
    Parts,
    SharedMarks,
    unlabelled_in,
    with_partitions,
    with_swapped,
    without_partitions,
)
from lowdim.io.formats import images
from lowdim.io.formats.arrays import dataset_of_matrix
from lowdim.io.formats.cell_ranger import read_trio, trio_in
from lowdim.io.formats.documents import text_of
from lowdim.io.formats.json_records import read_json
from lowdim.io.formats.reuters import read_reuters
from lowdim.io.members import Member, is_clutter
from lowdim.io.options import Options
from lowdim.io.schema import read_table
from lowdim.io.source import Source, ending_of
from lowdim.runtime.errors import InputError, counted, listed

Places = dict[Parts, tuple[str, str | None]]  # each file's split and label

_ADVICE = "Name their --encoding, such as cp1252."
_SPLITS = "(train(ing)?|test(ing)?|dev|val(id(ation)?)?)(set|data)?(?-i:(?![a-z]))"


def kind_of(parts: Parts) -> str | None:
    ending = ending_of(parts[-1])
    if is_clutter(parts):
        return None
    return "tables" if ending in TABLES else "images" if ending in images.ENDINGS else "texts"


class Folder:
    """Read as the kind of file that it has most of. The others are skipped, and counted."""

    def __init__(
        self, members: Iterable[Member], path: Path, options: Options, streams_from: float
    ) -> None:
        self._path, self._options, self._notes = path, options, list[str]()
        self._shape = options.image_shape or options.remembered.get("image_shape")
        self._files: dict[Parts, Any] = {}  # bytes or a small image, or a function that gives that
        kinds, is_packed = {}, not path.is_dir()
        for member in members:
            kinds[member.parts] = kind = kind_of(member.parts)
            load = partial(self._small_image, member) if kind == "images" else member.read
            # An archive can be read only in its own order.
            self._files[member.parts] = load() if kind and is_packed else load
        self._kind = max(("tables", "texts", "images"), key=Counter(kinds.values()).__getitem__)
        self._wanted = sorted(parts for parts in kinds if kinds[parts] == self._kind)
        self._skipped = {"/".join(parts) for parts in kinds if kinds[parts] != self._kind}
        self._undecodable: set[str] = set()
        self._sgml = [x for x in kinds if kinds[x] and x[-1].lower().endswith(".sgm")]
        sizes = (unpacked_size(path.joinpath(*parts)) for parts in self._wanted)
        has_matrix = any(ending_of(parts[-1]) == ".mtx" for parts in kinds)
        can_stream = not (is_packed or self._sgml or has_matrix or self._kind == "images")
        self.is_streamed = can_stream and streams_from < math.inf and sum(sizes) >= streams_from

    def _file(self, parts: Parts) -> Any:
        return found() if callable(found := self._files[parts]) else found

    def _small_image(self, member: Member) -> Any:
        return images.small_image(member.read(), self._shape)

    def opened(self) -> Opened:
        name, options = str(self._path), self._options
        named = {"/".join(parts): parts for parts in self._files}
        if trio := trio_in(named, name):
            counts = read_trio(trio, lambda x: self._file(named[x]), name, options)
            return Opened(lambda: [counts])
        if self._sgml:
            files = [("/".join(parts), self._file(parts)) for parts in self._sgml]
            return Opened(lambda: [read_reuters(files, name, options)])
        if self._kind == "tables" and self._wanted:
            tables = partial(self._cells, self._table_folders())
            found = read_table(tables, name, options, self.is_streamed)
        else:
            found = self._documents()
        has_splits = options.split is None and all(
            any(_is_split(x, level, side) for x in self._wanted for level in range(len(x) - 2))
            for side in ("train", "test")
        )

        def datasets() -> Iterator[Dataset]:
            for dataset in found.blocks():
                dataset.notes, dataset.has_splits = dataset.notes + self._notes, has_splits
                yield dataset

        return found._replace(blocks=datasets)

    def _note_skipped(self) -> None:
        if skipped := sorted(self._skipped):
            cause = f"as not {self._kind}, or not readable as such: {listed(skipped, 3)}"
            self._notes.append(f"Skipped {counted(len(skipped), 'file')} {cause}.")
        if names := sorted(self._undecodable):
            cause = f"as not {self._options.encoding or 'UTF-8'}: {listed(names, 3)}"
            self._notes.append(f"Skipped {counted(len(names), 'file')} {cause}. {_ADVICE}")

    def _table_folders(self) -> dict[Parts, str | None]:
        """The tables to read, each with the label that its folder gives it."""
        wanted, split = self._wanted, self._options.split
        if split is not None:
            word = re.compile(f"(?<![a-z])(?i:{re.escape(split)})")
            if not (wanted := [parts for parts in wanted if word.search("/".join(parts))]):
                raise InputError(f"{self._path} has no table with {split!r} in its name.")
        if len(wanted) > 1:
            self._notes.append(f"Read {len(wanted):,} tables as one.")
        self._note_skipped()
        places = places_of(map(without_partitions, wanted), self._path, None, [])
        return {parts: places[without_partitions(parts)][1] for parts in wanted}

    def _cells(self, folders: dict[Parts, str | None], options: Options) -> Iterator[Cells]:
        first, are_labels = next(iter(folders)), len(set(folders.values())) > 1
        are_records = all(TABLES[ending_of(parts[-1])] is read_json for parts in folders)
        expected, marks = set[str](), SharedMarks()
        if len(folders) > 1 and not self.is_streamed:
            # Cells that Arrow had parsed in one file could not be joined to the text of another.
            options = replace(options, verbatim=True)
        for parts, folder in folders.items():
            if self.is_streamed:
                source = streamed_if_possible(self._path.joinpath(*parts), options)
            else:
                source = Source.of("/".join(parts), self._file(parts))
            blocks = partial(read_cells, source, source.ending, options)
            for number, cells in enumerate(blocks()):
                if not number:
                    swapped = marks.columns_to_swap(cells) if len(folders) > 1 else []
                    unlabelled = cells.unlabelled | unlabelled_in(parts, cells, blocks, options)
                cells = with_partitions(with_swapped(cells, swapped), parts)
                names = {x for x in cells.table.column_names if not x.startswith("unnamed ")}
                odd = sorted(names ^ (expected := expected or names))
                if odd and not number and not (are_records and names & expected):
                    raise InputError(
                        f"{'/'.join(parts)} and {'/'.join(first)} differ in the columns "
                        f"{listed(odd)}, so {self._path} is not one table. Name one file."
                    )
                labels = [folder] * len(cells) if are_labels else None
                yield replace(cells, folders=labels, unlabelled=unlabelled)

    def _content(self, parts: Parts) -> Any:
        """A text or an image, or None for a file that cannot be read."""
        found, name = self._file(parts), "/".join(parts)
        try:
            found = (
                found if self._kind == "images" else text_of(name, found, self._options.encoding)
            )
        except EncodingError:
            self._undecodable.add(name)
            return None
        if isinstance(found, str) and found.startswith("__label__"):
            raise InputError(f"{name} has a document a line, in fastText's format. Name that file.")
        if found is None:
            self._skipped.add(name)
        return found

    def _documents(self) -> Opened:
        places = places_of(self._wanted, self._path, self._options.split, self._notes)
        content = self._content if self.is_streamed else cache(self._content)
        namesakes = Counter((side, parts[-1]) for parts, (side, _) in places.items())
        documents: dict[Any, tuple[Parts, list[str]]] = {}
        for parts, (side, label) in places.items():
            key: Any = parts
            if namesakes[side, parts[-1]] > 1 or not self.is_streamed:
                if (found := content(parts)) is None:
                    continue
                if label:  # one file name with one content, under several labels, is one document
                    digest = hash(found if isinstance(found, str) else found.tobytes())
                    key = side, parts[-1], digest
            some = documents.setdefault(key, (parts, []))[1]
            some += [label] if label and label not in some else []
        labels = _as_labels([some for _, some in documents.values()])

        def blocks() -> Iterator[Dataset]:
            rows: list[tuple[str, Any, Any]] = []
            size, most = 0, sources.BLOCK_BYTES if self.is_streamed else math.inf
            for at, (parts, _) in enumerate(documents.values()):
                if (found := content(parts)) is not None:
                    if size > most:
                        yield self._dataset_of(rows, labels is not None)
                        rows, size = [], 0
                    rows.append(("/".join(parts), labels and labels[at], found))
                    size += len(found) if self.is_streamed else 0
            self._note_skipped()
            yield self._dataset_of(rows, labels is not None)

        return Opened(blocks, len(documents))

    def _dataset_of(self, rows: list[tuple[str, Any, Any]], has_labels: bool) -> Dataset:
        name = str(self._path)
        if not rows and self._undecodable:
            raise InputError(f"The texts in {name} are not in UTF-8. {_ADVICE}")
        if not rows:
            found = f", only {listed(sorted(self._skipped), 3)}" if self._skipped else ""
            raise InputError(f"{name} holds no texts, images or tables that can be read{found}.")
        ids, labels, contents = map(list, zip(*rows, strict=True))
        dataset = Dataset(texts=contents, options=self._options, name=name)
        if self._kind == "images":
            pixels = images.pixels_of(contents, self._shape)
            dataset = dataset_of_matrix(pixels, None, name, self._options)
        dataset.ids, dataset.labels = ids, labels if has_labels else None
        return dataset


def _as_labels(lists: list[Any]) -> list[Any] | None:
    most = max(map(len, lists), default=0)
    if not most:
        return None
    return [(some if most > 1 else some[0]) if some else None for some in lists]


def places_of(files: Iterable[Parts], path: Path, split: str | None, notes: list[str]) -> Places:
    """For each wanted file, its split and its label, as the folders above it give them."""
    paths, packed = list(files), path.is_file()  # an archive's top folder is no label
    levels = zip(*(parts[:-1] for parts in paths), strict=False)
    depth = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))  # folders above all
    if split is not None:
        word = re.escape(split)
        named = (at for at in range(depth + 1) if any(_is_split(x, at, word) for x in paths))
        level = next(named, None)
        if level is None:
            raise InputError(
                f"{path} has no folder with {split!r} in its name, so --split cannot be used."
            )
        paths, depth = [parts for parts in paths if _is_split(parts, level, word)], level + 1
        return {parts: (split, parts[depth] if len(parts) > depth + 1 else None) for parts in paths}

    nested = [parts for parts in paths if len(parts) > depth + 1]
    sides = {parts[depth] for parts in nested}
    has_splits = any(len(parts) > depth + 2 for parts in nested) and all(
        _is_split(parts, depth, _SPLITS) for parts in nested
    )
    if has_splits:
        notes.append(
            f"Read {listed(sorted(sides))} together. --split train or --split test picks one."
        )
    level = depth + has_splits
    if not nested and depth > packed:
        level -= 1  # all in one folder, which is their label
    return {
        parts: ("/".join(parts[:level]), parts[level]) if len(parts) > level + 1 else ("", None)
        for parts in paths
    }


def _is_split(parts: Parts, level: int, words: str) -> bool:
    """Whether the folder at this level is named like "train", "20news-train" or "TrainingSet"."""
    return len(parts) > level + 1 and bool(re.search(f"(?<![a-z])(?i:{words})", parts[level]))
