"""Bytes to text. Nothing is guessed, since every detector garbles some ordinary files."""

import codecs
from typing import Any

from lowdim.io.source import JUDGED_BYTES, Source
from lowdim.runtime.errors import InputError

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
ADVICE = "Name its --encoding: Excel's plain CSV needs --encoding cp1252."


class EncodingError(InputError):
    """The bytes are not text in the encoding that they were taken to have."""


def encoding_of(data: Any, given: str | None) -> str:
    return next((_MARKS[mark] for mark in _MARKS if data[: len(mark)] == mark), given or "utf-8")


def is_binary(data: bytes, encoding: str | None) -> bool:
    """Text has hardly a zero byte, unless its characters are wider than a byte."""
    wide = any(bits in encoding_of(data, encoding) for bits in ("16", "32"))
    return not wide and 500 * data.rstrip(b"\0").count(0) > max(len(data), 500)


def decode(data: Any, name: str, encoding: str | None, first_line: int = 1) -> str:
    try:
        return str(data, encoding := encoding_of(data, encoding)).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"There is no encoding called {encoding!r}.") from None
    except UnicodeError as error:
        raise undecodable(error, name, str(encoding), first_line) from None


def undecodable(error: Any, name: str, encoding: str, first_line: int) -> EncodingError:
    before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
    line = first_line + (before.count(b"\n") or before.count(b"\r"))
    return EncodingError(f"{name}, line {line}: this is not {encoding} text. {ADVICE}")


def sample_of(source: Source, encoding: str | None) -> tuple[str, str]:
    """The beginning of a text, to judge its layout by, and its encoding."""
    encoding = encoding_of(start := _start(source.data, JUDGED_BYTES), encoding)
    return decode(start, source.name, encoding), encoding


def _start(data: Any, size: int) -> bytes:
    """The first bytes, up to this many, cut between two characters."""
    ends = (at for at in range(size, 0, -2) if at >= len(data) or max(data[at : at + 2]) < 0x80)
    return bytes(data[: next(ends, size)])
