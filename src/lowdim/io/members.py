"""The files in a folder or an archive. An archive is read in place, never unpacked to disk."""

import os
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from lowdim.io.limits import check_size
from lowdim.runtime.errors import InputError

ARCHIVES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")

_ZIP_METHODS = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA
_CLUTTER = re.compile(
    r"(?i)(readme|licen[cs]e|copying)(\.\w+)?|thumbs\.db|desktop\.ini|_success|~\$.*|.*~"
    r"|.*\.(doc|rtf|odt|np[yz]|gif|svg|lowdim|zip)"
)


class Member(NamedTuple):
    parts: tuple[str, ...]
    read: Callable[[], bytes]  # only until the next member is asked for

    @property
    def name(self) -> str:
        return "/".join(self.parts)


def is_clutter(parts: tuple[str, ...]) -> bool:
    hidden = any(part.startswith(".") or part == "__MACOSX" for part in parts)
    return hidden or bool(_CLUTTER.fullmatch(parts[-1]))


def is_our_page(data: bytes) -> bool:
    return b'<meta name="generator" content="lowdim">' in data[:200]


def members(path: Path) -> Iterator[Member]:
    if path.is_dir():
        return _of_folder(path)
    return _of_zip(path) if path.suffix.lower() == ".zip" else _of_tar(path)


def _parts(name: str) -> tuple[str, ...]:
    name = name.encode(errors="replace").decode()  # a file's name need not be valid Unicode
    return tuple(part for part in re.split(r"[/\\]", name) if part not in ("", "."))


def _of_folder(root: Path) -> Iterator[Member]:
    def fail(error: OSError) -> None:
        raise error

    for folder, subfolders, names in os.walk(root, onerror=fail, followlinks=True):
        here = Path(folder)
        # A link to a folder above would never end, and hidden folders belong to other programs.
        subfolders[:] = [
            name for name in subfolders
            if not name.startswith(".")
            and not here.resolve().is_relative_to((here / name).resolve())
        ]  # fmt: skip
        above = _parts(str(here.relative_to(root)))
        for name in names:
            if (file := here / name).is_file():
                yield Member(above + _parts(name), file.read_bytes)


def _of_zip(path: Path) -> Iterator[Member]:
    with zipfile.ZipFile(path) as archive:
        check_size(sum(entry.file_size for entry in archive.infolist()), str(path))
        for entry in archive.infolist():
            if entry.flag_bits & 1:
                raise InputError(f"{path} is protected by a password. Unpack it first.")
            if entry.compress_type not in _ZIP_METHODS:
                method = "Deflate64" if entry.compress_type == 9 else "an unusual method"
                raise InputError(f"{path} is packed with {method}. Unpack it, and name the folder.")
            if not entry.is_dir():
                yield Member(_parts(entry.filename), partial(archive.read, entry))


def _of_tar(path: Path) -> Iterator[Member]:
    with tarfile.open(path) as archive:

        def read(entry: tarfile.TarInfo) -> bytes:
            file = archive.extractfile(entry)
            return file.read() if file else b""

        size = 0
        for entry in archive:
            size += entry.size
            check_size(size, str(path))
            if entry.isfile() or entry.islnk():
                yield Member(_parts(entry.name), partial(read, entry))
