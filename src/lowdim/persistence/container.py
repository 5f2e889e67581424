"""The model file as plain data: a zip of JSON and .npy arrays, whose reading runs no code.

docs/model-files.md describes the format.
"""

import hashlib
import json
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from lowdim.io.formats.arrays import read_npy
from lowdim.io.output import MANIFEST
from lowdim.runtime.types import Array

_SCALARS = {str, int, float, bool, type(None)}


@dataclass(frozen=True)
class Record:
    """An object as data. A public model has a `tag`; a part of one is known by its place."""

    tag: str | None
    state: dict[str, Any] | None  # None for an estimator that is not fitted
    parameters: dict[str, Any] = field(default_factory=dict)
    attributes: dict[str, Any] = field(default_factory=dict)  # that the user has set on it


def mapped(function: Callable[[Any], Any], value: Any) -> Any:
    """A list, tuple or dict with `function` applied to each value, or else the value itself."""
    if isinstance(value, dict):
        return dict(zip(value, mapped(function, list(value.values())), strict=True))
    if not isinstance(value, list | tuple) or set(map(type, value)) <= _SCALARS:
        return value
    return tuple(map(function, value)) if isinstance(value, tuple) else list(map(function, value))


def write(record: Record, version: int, file: BinaryIO) -> None:
    arrays: list[Array] = []
    manifest = {"format": "lowdim", "version": version, "model": _to_json(record, arrays)}
    with zipfile.ZipFile(file, "w") as archive:
        # Entries carry no time, so that one model always gives one file.
        archive.writestr(zipfile.ZipInfo(MANIFEST), json.dumps(manifest), zipfile.ZIP_DEFLATED)
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as entry:
                np.save(entry, array, allow_pickle=False)
        archive.comment = seal_of(archive)


def seal_of(archive: zipfile.ZipFile) -> bytes:
    """The zip checks each entry against its checksum, and this checks the checksums."""
    entries = [(entry.filename, entry.file_size, entry.CRC) for entry in archive.infolist()]
    return hashlib.sha256(json.dumps(entries).encode()).hexdigest().encode()


def _to_json(value: Any, arrays: list[Array]) -> Any:
    def each(values: Any) -> Any:
        return mapped(lambda item: _to_json(item, arrays), values)

    match value:
        case np.generic():
            return value.item()
        case list():
            return each(value)
        case tuple():
            return {"tuple": each(list(value))}
        case set() | frozenset():
            return {"set": each(sorted(value))}
        case dict():
            return {"keys": each(list(value)), "values": each(list(value.values()))}
        case np.ndarray() if value.dtype == object:
            return {"objects": each(list(value))}
        case np.ndarray():
            arrays.append(value)
            return {"array": len(arrays) - 1}
        case pa.Table():
            with pa.ipc.new_stream(sink := pa.BufferOutputStream(), value.schema) as stream:
                stream.write_table(value)
            return {"table": _to_json(np.frombuffer(sink.getvalue(), np.uint8), arrays)}
        case Record(tag=None):
            return {"part": each(value.state)}
        case Record():
            contents = "parameters", "state", "attributes"
            return {"model": value.tag} | {name: each(getattr(value, name)) for name in contents}
    if sp.issparse(value):
        rows = value.tocsr()
        return {"csr": each([rows.data, rows.indices, rows.indptr]), "shape": each(rows.shape)}
    return value


def from_json(value: Any, archive: zipfile.ZipFile) -> Any:
    def each(values: Any) -> Any:
        return mapped(lambda item: from_json(item, archive), values)

    match value:
        case {"tuple": items}:
            return tuple(each(items))
        case {"set": items}:
            return frozenset(each(items))
        case {"keys": keys, "values": values}:
            return dict(zip(each(keys), each(values), strict=True))
        case {"objects": items}:
            return np.array(each(items), dtype=object)
        case {"array": int(number)}:
            with archive.open(f"{number}.npy") as entry:
                array = read_npy(entry, "The model")
                if entry.read(1):
                    raise ValueError
            return array
        case {"table": stream}:
            table = pa.ipc.open_stream(pa.py_buffer(from_json(stream, archive))).read_all()
            table.validate(full=True)
            return table
        case {"csr": parts, "shape": shape}:
            rows = sp.csr_array(tuple(each(parts)), shape=tuple(shape))
            rows.check_format(full_check=True)
            return rows
        case {"part": state}:
            return Record(None, each(state))
        case {"model": str(tag), "state": state, "parameters": given, "attributes": attributes}:
            return Record(tag, each(state), each(given), each(attributes))
        case {"class": str(name), "state": state}:  # format 1, which its migration takes from here
            return Record(name, each(state))
        case dict():
            raise ValueError
    return each(value)
