"""The model file: a zip of JSON and .npy arrays. Loading one runs no code from it.

docs/model-files.md describes the format.
"""

import dataclasses
import hashlib
import json
import zipfile
from importlib import import_module
from os import PathLike
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from lowdim.features.contacts import masked
from lowdim.io.arrays import read_npy
from lowdim.io.dataset import Dataset
from lowdim.io.limits import DAMAGE, check_size
from lowdim.io.model_parts import HOMES, check_part
from lowdim.io.output import MANIFEST, check_model_output, replacing
from lowdim.io.read import check_exists
from lowdim.io.sharing import shareable
from lowdim.runtime.checks import check_fitted
from lowdim.runtime.errors import InputError
from lowdim.runtime.types import Array

VERSION = 1
_MALFORMED = (
    OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError, ArithmeticError,
    SyntaxError, TokenError, pa.ArrowException,
)  # fmt: skip


def save(model: Any, path: str | PathLike[str]) -> None:
    """Write a fitted lowdim estimator, a Pipeline of them, or a Map, as one file."""
    path = Path(path).expanduser()
    check_model_output(path)
    arrays: list[Array] = []
    manifest = {
        "format": "lowdim",
        "version": VERSION,
        "model": _encode(model, arrays, "the model"),
    }
    if hasattr(model, "fit"):
        check_fitted(model)
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        # Entries carry no time, so that one model always gives one file.
        archive.writestr(zipfile.ZipInfo(MANIFEST), json.dumps(manifest), zipfile.ZIP_DEFLATED)
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as entry:
                np.save(entry, array, allow_pickle=False)
        archive.comment = _seal(archive)


def load(path: str | PathLike[str]) -> Any:
    """Read a file that `save` wrote."""
    path = Path(path).expanduser()
    check_exists(path)
    try:
        with zipfile.ZipFile(path) as archive:
            check_size(sum(entry.file_size for entry in archive.infolist()), str(path))
            manifest = json.loads(archive.read(MANIFEST))
            if manifest["version"] > VERSION:
                raise InputError(
                    f"{path} is from a newer lowdim (format {manifest['version']}). Upgrade to "
                    "open it."
                )
            if archive.comment != _seal(archive):
                raise ValueError
            model = _decode(manifest["model"], archive)
            if not hasattr(model, "fit") and type(model).__name__ != "Map":
                raise ValueError
            return model
    except InputError:
        raise
    except (PermissionError, IsADirectoryError) as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (*DAMAGE, *_MALFORMED):
        raise InputError(
            f"{path} is not a lowdim model, or it has been cut off or altered."
        ) from None


def _class(name: str) -> Any:
    return getattr(import_module(HOMES[name]), name)


def _seal(archive: zipfile.ZipFile) -> bytes:
    """The zip checks each entry against its checksum, and this checks the checksums."""
    entries = [(entry.filename, entry.file_size, entry.CRC) for entry in archive.infolist()]
    return hashlib.sha256(json.dumps(entries).encode()).hexdigest().encode()


def _encode(value: Any, arrays: list[Array], place: str) -> Any:
    def each(values: Any) -> list[Any]:
        return [_encode(item, arrays, place) for item in values]

    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return each(masked(value) if place == "notes" else value)  # which may quote a file's name
    if isinstance(value, tuple):
        return {"tuple": each(value)}
    if isinstance(value, set | frozenset):
        return {"set": each(sorted(value))}
    if isinstance(value, dict):
        return {"keys": each(value), "values": each(value.values())}
    if isinstance(value, np.ndarray) and value.dtype == object:
        return {"objects": each(value)}
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if isinstance(value, pa.Table):
        with pa.ipc.new_stream(sink := pa.BufferOutputStream(), value.schema) as stream:
            stream.write_table(value)
        return {"table": each([np.frombuffer(sink.getvalue(), np.uint8)])[0]}
    if isinstance(value, Dataset):
        value = shareable(value)
    if sp.issparse(value):
        rows = value.tocsr()
        return {"csr": each([rows.data, rows.indices, rows.indptr]), "shape": each(rows.shape)}
    if isinstance(value, np.random.Generator | np.random.RandomState) or place == "callback":
        return None  # they served the fit, and are no part of its result
    name = type(value).__name__
    if name not in HOMES or _class(name) is not type(value):
        raise InputError(
            f"Cannot save {place}: {name} is not a part that lowdim made. Use pickle or joblib for "
            "it."
        )
    names = (
        [field.name for field in dataclasses.fields(value)]
        if dataclasses.is_dataclass(value)
        else vars(value)
    )
    return {
        "class": name,
        "state": {key: _encode(getattr(value, key), arrays, key) for key in names},
    }


def _decode(value: Any, archive: zipfile.ZipFile) -> Any:
    match value:
        case list():
            return [_decode(item, archive) for item in value]
        case {"tuple": items}:
            return tuple(_decode(items, archive))
        case {"set": items}:
            return frozenset(_decode(items, archive))
        case {"keys": keys, "values": values}:
            return dict(zip(_decode(keys, archive), _decode(values, archive), strict=True))
        case {"objects": items}:
            return np.array(_decode(items, archive), dtype=object)
        case {"array": int(number)}:
            with archive.open(f"{number}.npy") as entry:
                array = read_npy(entry, "The model")
                if entry.read(1):
                    raise ValueError
            return array
        case {"table": stream}:
            table = pa.ipc.open_stream(pa.py_buffer(_decode(stream, archive))).read_all()
            table.validate(full=True)
            return table
        case {"csr": parts, "shape": shape}:
            rows = sp.csr_array(tuple(_decode(parts, archive)), shape=tuple(shape))
            rows.check_format(full_check=True)
            return rows
        case {"class": name, "state": state}:
            kind = _class(name)
            state = {key: _decode(item, archive) for key, item in state.items()}
            if hasattr(kind, "__dataclass_fields__"):
                return check_part(kind(**state))
            model: Any = object.__new__(kind)
            vars(model).update(state)
            return check_part(model)
        case dict():
            raise ValueError
    return value
