"""The bytes of one input: a file, standard input or a member of an archive, gzipped or not."""

import gzip
import io
import mmap
import os
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from lowdim.io.limits import check_size
from lowdim.runtime.errors import InputError

STANDARD_INPUT = Path("-")
GZIP = b"\x1f\x8b"
MAPPED_FROM = 2**24
BLOCK_BYTES = 2**24  # of a streamed source
JUDGED_BYTES = 2**23  # the beginning of a text, which shows its layout


@dataclass(frozen=True)
class Source:
    name: str
    path: Path | None = None  # unless all of the bytes are in `content`
    content: bytes = b""
    is_streamed: bool = False  # `data` is then only the beginning, and `open` gives all

    @classmethod
    def streamed(cls, path: Path) -> Self:
        with cls(str(path), path).open() as file:
            return cls(str(path), path, file.read(JUDGED_BYTES + 2), True)

    @classmethod
    def at(cls, path: Path) -> Self:
        if path == STANDARD_INPUT:
            return cls.of("standard input", sys.stdin.buffer.read())
        if not path.is_file():  # a pipe, which can be read only once
            return cls.of(str(path), path.read_bytes())
        source = cls(str(path), path)
        return cls.of(str(path), path.read_bytes()) if source.is_gzipped else source

    @classmethod
    def of(cls, name: str, content: bytes) -> Self:
        content = _unzipped(content, name) if content.startswith(GZIP) else content
        if not content:
            raise InputError(f"{name} is empty.")
        return cls(name, None, content)

    @property
    def ending(self) -> str:
        return ending_of(self.name)

    @cached_property
    def start(self) -> bytes:
        with self.open() as file:
            return file.read(512)

    @cached_property
    def data(self) -> Any:
        """Bytes or, for a large file, a memory map that acts like them."""
        if self.path is None or self.is_streamed:
            return self.content
        with self.path.open("rb") as file:
            if self.path.stat().st_size < MAPPED_FROM:
                return file.read()
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    @cached_property
    def is_gzipped(self) -> bool:
        with io.BytesIO() if self.path is None else self.path.open("rb") as file:
            return file.read(2) == GZIP

    def open(self) -> Any:
        if self.path is None:
            return io.BytesIO(self.content)
        return gzip.open(self.path) if self.is_gzipped else self.path.open("rb")


def ending_of(name: str) -> str:
    return os.path.splitext(name.lower().removesuffix(".gz"))[1]  # noqa: PTH122  (Path is slow)


def _unzipped(packed: bytes, name: str) -> bytes:
    source, unpacked = io.BytesIO(packed), io.BytesIO()
    with gzip.open(source) as file:
        while piece := file.read(2**26):
            unpacked.write(piece)
            # At this rate it would far exceed the limit, so there is no need to wait and see.
            likely = unpacked.tell() * len(packed) // source.tell()
            check_size(max(unpacked.tell(), likely // 2), name)
    return unpacked.getvalue()
