"""Any supported file or folder, as a Dataset."""

import gzip
import re
from collections.abc import Iterable
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any

from lowdim.features.table import SCALES
from lowdim.io.arrays import read_arrays
from lowdim.io.dataset import Dataset, Options, numbered
from lowdim.io.decoding import decode
from lowdim.io.delimited import read_delimited
from lowdim.io.folders import read_folder
from lowdim.io.layout import is_table
from lowdim.io.limits import DAMAGE, check_size
from lowdim.io.members import ARCHIVES
from lowdim.io.reuters import read_reuters
from lowdim.runtime.errors import InputError, check_choice, counted, nearest_name

_REPEATABLE = ("text", "features", "label", "ignore", "missing")
_FOR_TABLES = (*_REPEATABLE, "id", "label_separator")


def read(path: str | PathLike[str], *, like: Any = None, **flags: Any) -> Dataset:
    """Read a table, an array, texts in folders or an archive, or Reuters-21578.

    The keywords are the command's input flags: `text`, `features`, `label`, `ignore` and `missing`
    (one value or a list), `id`, `label_separator`, `header`, `scale`, `split` and `encoding`.
    With `like`, a model that the command trained, columns keep the roles that they had then.
    """
    path, options = Path(path).expanduser(), options_from(flags, like)
    check_exists(path)
    try:
        dataset = _read(path, options)
    except DAMAGE:
        raise InputError(f"{path} is cut off or damaged, and cannot be unpacked.") from None
    except OSError as error:
        raise InputError(
            f"Cannot read {error.filename or path}: {error.strerror or error}."
        ) from None

    if dataset.cells is None and (
        flag := next((f for f in _FOR_TABLES if getattr(options, f)), None)
    ):
        raise InputError(f"{path} has no columns, so --{flag.replace('_', '-')} cannot be used.")
    if dataset.labels is not None and (blanks := dataset.labels.count(None)):
        dataset.notes.append(f"Not labelled yet: {counted(blanks, 'row')}.")
    return dataset


def check_exists(path: Path) -> None:
    if not path.exists():
        beside = [entry.name for entry in path.parent.iterdir()] if path.parent.is_dir() else []
        nearest = nearest_name(path.name, beside[:10_000])
        raise InputError(
            f"There is no file or folder {path}."
            + (f" Did you mean {path.parent / nearest}?" if nearest else "")
        )
    if path.is_file() and not path.stat().st_size:
        raise InputError(f"{path} is empty.")


def options_from(flags: dict[str, Any], like: Any) -> Options:
    flags = {**flags, "remembered": getattr(like, "input_flags_", None)}
    if unknown := flags.keys() - {field.name for field in fields(Options)}:
        raise TypeError(f"read() got an unexpected keyword argument {min(unknown)!r}")
    given = {name: value for name, value in flags.items() if value is not None}
    for name in given.keys() & _REPEATABLE:
        several = isinstance(given[name], Iterable) and not isinstance(given[name], str)
        given[name] = list(map(str, given[name] if several else [given[name]]))
    if "id" in given:
        given["id"] = str(given["id"])
    check_choice("scale", given.get("scale", "auto"), SCALES)
    return Options(**given)


def _read(path: Path, options: Options) -> Dataset:
    name = path.name.lower()
    if path.is_dir() or name.endswith(ARCHIVES):
        return read_folder(path, options)
    ending = Path(name.removesuffix(".gz")).suffix
    if ending == ".sgm":
        return read_reuters([(str(path), _contents(path))], str(path), options.split)
    if options.split is not None:
        raise InputError(f"{path} has no splits, so --split cannot be used.")
    if name.endswith((".npy", ".npz")):
        return read_arrays(path, options)
    if ending in (".csv", ".tsv", ".tab", ".psv", ""):
        return read_delimited(_contents(path), str(path), options)
    if ending == ".txt":
        return _read_lines(_contents(path), str(path), options)
    raise InputError(
        f"Cannot read {path}: lowdim reads .csv, .tsv, .txt, .npy, .npz and .sgm files, and "
        "folders or archives of texts."
    )


def _contents(path: Path) -> bytes:
    if path.suffix.lower() != ".gz":
        return path.read_bytes()
    with gzip.open(path) as file:
        pieces: list[bytes] = []
        while piece := file.read(2**26):
            pieces.append(piece)
            check_size(file.tell(), str(path))
    return b"".join(pieces)


def _read_lines(data: bytes, name: str, options: Options) -> Dataset:
    """A document a line, unless it is a table: spreadsheets save tab-separated text as .txt."""
    text = decode(data, name, options.encoding)
    if is_table(text) or any(getattr(options, flag) for flag in _FOR_TABLES):
        return read_delimited(data, name, options)
    lines = re.split(r"\r\n?|\n", text)
    documents = {
        id_: line for id_, line in zip(numbered(len(lines)), lines, strict=True) if line.strip()
    }
    if not documents:
        raise InputError(f"{name} is empty.")
    return Dataset(list(documents), texts=list(documents.values()), name=name)
