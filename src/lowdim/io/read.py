"""Any supported file or folder, as a Dataset."""

import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

from lowdim.io.cells import TABLES, read_cells
from lowdim.io.dataset import Dataset, Options, numbered
from lowdim.io.decoding import decode, sample_of
from lowdim.io.delimited.layout import is_table
from lowdim.io.folders import read_folder
from lowdim.io.formats.arrays import read_arrays, read_matrix_market
from lowdim.io.formats.h5ad import read_h5ad
from lowdim.io.formats.reuters import read_reuters
from lowdim.io.limits import DAMAGE
from lowdim.io.members import ARCHIVES, Member, members
from lowdim.io.source import STANDARD_INPUT, Source, ending_of
from lowdim.io.tables import dataset_of
from lowdim.runtime.errors import InputError, check_choice, counted, nearest_name
from lowdim.runtime.threads import using_threads
from lowdim.tables.encoder import SCALES
from lowdim.tables.roles import LABEL

_REPEATABLE = ("text", "features", "label", "ignore", "missing")
_FOR_TABLES = (*_REPEATABLE, "id", "label_separator")
_ARRAYS = {".npy": read_arrays, ".npz": read_arrays, ".mtx": read_matrix_market, ".h5ad": read_h5ad}
_DOCUMENTS = (".pdf", ".docx", ".png", ".jpg", ".jpeg")
_JSON_START = r'\s*((\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*\[\s*[-\d"]|\[[-\d., e]+\]\s*[\n,]\s*\[)'
_PLAIN = (".txt", ".text", ".dat", ".data", ".log", "")
# Where the first bytes tell the format, they count for more than the name.
_SIGNATURES = {
    b"\x93NUMPY": ".npy",
    b"PAR1": ".parquet",
    b"%%MatrixMarket": ".mtx",
    b"\x89HDF": ".h5ad",
    b"\xd0\xcf\x11\xe0": ".xls",
    b"<!DOCTYPE lewis": ".sgm",
}


def read(path: str | PathLike[str], *, like: Any = None, **flags: Any) -> Dataset:
    """Read a table, an array, texts or images, from a file, a folder, an archive or "-".

    The keywords are the command's input flags: `text`, `features`, `label`, `ignore` and `missing`
    (one value or a list), `id`, `label_separator`, `header`, `scale`, `split`, `sheet`, `encoding`,
    `image_shape` and `keep_contacts`. With `like`, a model that the command trained, columns keep
    the roles that they had then.
    """
    path, options = Path(path).expanduser(), options_from(flags, like)
    if path != STANDARD_INPUT:
        check_exists(path)
    with reading(path), using_threads(None):
        dataset = _read(path, options)
    dataset.path = None if path == STANDARD_INPUT else path.absolute()
    dataset.options = replace(dataset.options, keep_contacts=options.keep_contacts)

    flag = next((name for name in _FOR_TABLES if getattr(options, name)), None)
    if flag and dataset.cells is None:
        raise InputError(f"{path} has no columns, so --{flag.replace('_', '-')} cannot be used.")
    if blanks := _unlabelled(dataset):
        dataset.notes.append(f"Not labelled yet: {counted(blanks, 'row')}.")
    return dataset


def _unlabelled(dataset: Dataset) -> int:
    table: Any = dataset.table
    if (names := dataset.columns(LABEL)) and not any(table[name].null_count for name in names):
        return 0  # which spares making the list
    return (dataset.labels or []).count(None)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except DAMAGE:
        raise InputError(f"{path} is cut off or damaged, and cannot be unpacked.") from None
    except OSError as error:
        raise InputError(
            f"Cannot read {error.filename or path}: {error.strerror or error}."
        ) from None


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
    model = getattr(like, "model", like)  # a Map stands for its own
    flags = {**flags, "remembered": getattr(model, "input_flags_", None)}
    if unknown := flags.keys() - {field.name for field in fields(Options)}:
        raise TypeError(f"read() got an unexpected keyword argument {min(unknown)!r}")
    given = {name: value for name, value in flags.items() if value is not None}
    for name in given.keys() & _REPEATABLE:
        several = isinstance(given[name], Iterable) and not isinstance(given[name], str)
        given[name] = list(map(str, given[name] if several else [given[name]]))
    for name in given.keys() & {"id", "sheet"}:
        given[name] = str(given[name])
    if "image_shape" in given:
        given["image_shape"] = _image_shape(given["image_shape"])
    check_choice("scale", given.get("scale", "auto"), SCALES)
    return Options(**given)


def _image_shape(shape: Any) -> tuple[int, ...]:
    text = shape if isinstance(shape, str) else "x".join(map(str, shape))
    if not re.fullmatch(r"[1-9]\d{0,3}x[1-9]\d{0,3}(x3)?", text):
        raise InputError(f"An image's shape is such as 28x28, or 32x32x3 in colour, not {shape!r}.")
    return tuple(map(int, text.split("x")))


def _read(path: Path, options: Options) -> Dataset:
    if path.is_dir() or path.name.lower().endswith(ARCHIVES):
        return read_folder(members(path), path, options)
    if ending_of(path.name) in _DOCUMENTS:
        return read_folder([Member((path.name,), path.read_bytes)], path, options)
    source = Source.at(path)
    kind = format_of(source, options)
    if kind == ".sgm":
        return read_reuters([(source.name, source.data[:])], source.name, options.split)
    if options.split is not None:
        raise InputError(f"{source.name} has no splits, so --split cannot be used.")
    if kind in _ARRAYS:
        return _ARRAYS[kind](source, options)
    if kind == ".txt":
        return lines_of(decode(source.data, source.name, options.encoding), source.name)
    if kind not in TABLES:
        raise InputError(
            f"Cannot read {path}: lowdim reads CSV, TSV, Excel, Parquet, JSON, JSON Lines, .npy, "
            ".npz, .mtx, .h5ad, .txt and .sgm files, and folders or archives."
        )
    return dataset_of(read_cells(source, kind, options), source.name, options)


def format_of(source: Source, options: Options) -> str:
    """The usual ending of the format that these bytes are in. ".txt" is a document a line."""
    for signature, ending in _SIGNATURES.items():
        if source.start.startswith(signature):
            return ending
    if source.start.startswith(b"PK\x03\x04"):
        with source.open() as file, zipfile.ZipFile(file) as archive:
            return ".npz" if archive.namelist()[0].endswith(".npy") else ".xlsx"
    if source.ending == ".xls":
        if source.start.lstrip().startswith(b"<"):
            raise InputError(
                f"{source.name} is a web page. Open it in Excel, and save it as .xlsx."
            )
        return ".csv"  # text that some program has named so, for Excel to open
    if source.ending not in _PLAIN:
        return source.ending
    sample = sample_of(source, options.encoding)[0]
    if re.match(_JSON_START, sample):
        return ".json"
    wanted = options.header or any(getattr(options, flag) for flag in _FOR_TABLES)
    return ".csv" if wanted or is_table(sample) else ".txt"


def lines_of(text: str, name: str, first: int = 1) -> Dataset:
    """A document a line, whose id is the line's number."""
    lines = re.split(r"\r\n?|\n", text.rstrip("\0\x1a"))
    documents = {
        id_: line
        for id_, line in zip(numbered(len(lines), first), lines, strict=True)
        if line.strip()
    }
    if not documents:
        raise InputError(f"{name} is empty.")
    return Dataset(list(documents), texts=list(documents.values()), name=name)
