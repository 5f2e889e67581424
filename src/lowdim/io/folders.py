"""A folder or archive of texts: flat, or with a folder for each label."""

import re
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path
from typing import Any

from lowdim.io.dataset import Dataset, Options
from lowdim.io.decoding import decode, is_binary
from lowdim.io.members import is_our_page, may_be_document, members
from lowdim.io.reuters import read_reuters
from lowdim.runtime.errors import InputError, counted, listed

Parts = tuple[str, ...]

_SPLITS = "train|test|dev|val"


def read_folder(path: Path, options: Options) -> Dataset:
    files: dict[Parts, bytes] = {}
    skipped = []
    for member in members(path):
        if not may_be_document(member.parts):
            skipped.append(member.name)
        else:
            files[member.parts] = member.read()
    if sgml := [
        ("/".join(parts), data)
        for parts, data in files.items()
        if parts[-1].lower().endswith(".sgm")
    ]:
        return read_reuters(sgml, str(path), options.split)

    notes: list[str] = []
    documents: dict[Any, tuple[str, str, list[str]]] = {}
    for parts, (side, label) in sorted(_places(files, path, options.split, notes).items()):
        name = "/".join(parts)
        data = files.pop(parts)
        if is_binary(data, options.encoding) or is_our_page(data):
            skipped.append(name)
            continue
        text = decode(data, name, options.encoding)
        # One file name with one text, under several labels, is one document.
        key = (side, parts[-1], text) if label else name
        labels = documents.setdefault(key, (name, text, []))[2]
        labels += [label] if label and label not in labels else []

    if not documents:
        found = f", only {listed(sorted(skipped), 3)}" if skipped else ""
        raise InputError(f"{path} holds no plain text files{found}.")
    if skipped:
        notes.append(
            f"Skipped {counted(len(skipped), 'file')} as not plain text, or not data: "
            f"{listed(sorted(skipped), 3)}."
        )
    ids, texts, lists = map(list, zip(*documents.values(), strict=True))
    return Dataset(ids, _as_labels(lists), texts, notes=notes, name=str(path))


def _as_labels(lists: list[Any]) -> list[Any] | None:
    most = max(map(len, lists))
    if not most:
        return None
    return [(some if most > 1 else some[0]) if some else None for some in lists]


def _places(
    files: Iterable[Parts], path: Path, split: str | None, notes: list[str]
) -> dict[Parts, tuple[str, str | None]]:
    """For each wanted file, its split and its label, as the folders above it give them."""
    paths, packed = list(files), path.is_file()  # an archive's top folder is no label
    levels = zip(*(parts[:-1] for parts in paths), strict=False)
    depth = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))  # folders above all
    if split is not None:
        level = next(
            (
                at
                for at in range(depth + 1)
                if any(_is_split(parts, at, re.escape(split)) for parts in paths)
            ),
            None,
        )
        if level is None:
            raise InputError(
                f"{path} has no folder with {split!r} in its name, so --split cannot be used."
            )
        paths, depth = (
            [parts for parts in paths if _is_split(parts, level, re.escape(split))],
            level + 1,
        )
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
