"""A folder or archive of texts, images or tables: flat, or with a folder for each label."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from lowdim.io.cells import TABLES, read_cells
from lowdim.io.dataset import Cells, Dataset, Options
from lowdim.io.formats import images
from lowdim.io.formats.arrays import dataset_of_matrix
from lowdim.io.formats.documents import text_of
from lowdim.io.formats.reuters import read_reuters
from lowdim.io.members import Member, is_clutter
from lowdim.io.originals import Original, joined_originals
from lowdim.io.source import Source, ending_of
from lowdim.io.tables import dataset_of
from lowdim.runtime.errors import InputError, counted, listed
from lowdim.tables.columns import as_strings

Parts = tuple[str, ...]
Places = dict[Parts, tuple[str, str | None]]  # each file's split and label

_SPLITS = "(train(ing)?|test(ing)?|dev|val(id(ation)?)?)(set|data)?(?-i:(?![a-z]))"


def kind_of(parts: Parts) -> str | None:
    ending = ending_of(parts[-1])
    if is_clutter(parts):
        return None
    return "tables" if ending in TABLES else "images" if ending in images.ENDINGS else "texts"


def read_folder(members: Iterable[Member], path: Path, options: Options) -> Dataset:
    """Of the kind of file that it has most of. The others are skipped, and counted."""
    shape = options.image_shape or options.remembered.get("image_shape")
    files: dict[Parts, Any] = {}
    kinds = {}
    for member in members:
        kinds[member.parts] = kind = kind_of(member.parts)
        if kind is not None:
            data = member.read()
            files[member.parts] = images.small_image(data, shape) if kind == "images" else data
    if sgml := [("/".join(at), files[at]) for at in files if at[-1].lower().endswith(".sgm")]:
        return read_reuters(sgml, str(path), options.split)

    counts = Counter(kinds.values())
    kind = max(("tables", "texts", "images"), key=counts.__getitem__)
    notes: list[str] = []
    skipped = ["/".join(parts) for parts in kinds if kinds[parts] != kind]
    wanted = [parts for parts in files if kinds[parts] == kind]
    if kind == "tables" and wanted:
        dataset = _one_table({parts: files[parts] for parts in sorted(wanted)}, path, options)
    else:
        places = places_of(wanted, path, options.split, notes)

        def content(parts: Parts) -> Any:
            found = files.pop(parts)
            return found if kind == "images" else text_of("/".join(parts), found, options.encoding)

        ids, contents, labels = _documents(places, content, skipped)
        if not ids:
            found = f", only {listed(sorted(skipped), 3)}" if skipped else ""
            raise InputError(f"{path} holds no texts, images or tables that can be read{found}.")
        if kind == "images":
            dataset = dataset_of_matrix(images.pixels_of(contents, shape), None, str(path), options)
            dataset.ids, dataset.labels = ids, labels
        else:
            dataset = Dataset(ids, labels, contents, options=options, name=str(path))
    if skipped:
        notes.append(
            f"Skipped {counted(len(skipped), 'file')} as not {kind}, or not readable as such: "
            f"{listed(sorted(skipped), 3)}."
        )
    dataset.notes += notes
    dataset.has_splits = options.split is None and all(
        any(_is_split(parts, level, side) for parts in wanted for level in range(len(parts) - 2))
        for side in ("train", "test")
    )
    return dataset


def _documents(
    places: Places, content: Callable[[Parts], Any], skipped: list[str]
) -> tuple[list[str], list[Any], list[Any] | None]:
    documents: dict[Any, tuple[str, Any, list[str]]] = {}
    for parts, (side, label) in sorted(places.items()):
        name, found = "/".join(parts), content(parts)
        if found is None:
            skipped.append(name)
            continue
        # One file name with one text, under several labels, is one document.
        content_key = found if isinstance(found, str) else found.tobytes()
        key = (side, parts[-1], content_key) if label else name
        labels = documents.setdefault(key, (name, found, []))[2]
        labels += [label] if label and label not in labels else []
    if not documents:
        return [], [], None
    ids, contents, lists = map(list, zip(*documents.values(), strict=True))
    return ids, contents, _as_labels(lists)


def _one_table(files: dict[Parts, bytes], path: Path, options: Options) -> Dataset:
    if options.split is not None:
        word = re.compile(f"(?<![a-z])(?i:{re.escape(options.split)})")
        files = {parts: data for parts, data in files.items() if word.search("/".join(parts))}
        if not files:
            raise InputError(f"{path} has no table with {options.split!r} in its name.")
    sources = [Source.of("/".join(parts), data) for parts, data in files.items()]
    parts = [read_cells(source, source.ending, options) for source in sources]
    names = parts[0].table.column_names
    records = all(source.ending in (".json", ".jsonl", ".ndjson") for source in sources)
    for source, part in zip(sources, parts, strict=True):
        odd = set(names) ^ set(part.table.column_names)
        if odd and not (records and set(names) & set(part.table.column_names)):
            raise InputError(
                f"{source.name} and {sources[0].name} differ in the columns {listed(sorted(odd))}, "
                f"so {path} is not one table. Name one file."
            )
    tables = [part.table for part in parts]
    notes = list(dict.fromkeys(note for part in parts for note in part.notes))
    if len(parts) > 1:
        notes.append(f"Read {len(parts):,} tables as one.")
    originals = [
        x.original if options.verbatim else Original(hidden=x.original.hidden) for x in parts
    ]
    original = joined_originals(originals, tables)
    whole = Cells(joined(tables), notes, parts[0].separator, original=original)
    dataset = dataset_of(whole, str(path), options)
    folders = [place[1] for place in places_of(files, path, None, []).values()]
    if dataset.labels is None and len(set(folders)) > 1:
        dataset.labels = np.repeat(np.array(folders, object), list(map(len, tables))).tolist()
    return dataset


def joined(tables: list[pa.Table]) -> pa.Table:
    """A column whose type differs between them becomes text, to be understood anew."""
    types = {(field.name, field.type) for table in tables for field in table.schema}
    mixed = {name for name, count in Counter(name for name, _ in types).items() if count > 1}
    alike = [
        pa.table({c: as_strings(table[c]) if c in mixed else table[c] for c in table.column_names})
        for table in tables
    ]
    return pa.concat_tables(alike, promote_options="default")


def _as_labels(lists: list[Any]) -> list[Any] | None:
    most = max(map(len, lists))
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
