"""Bytes to text."""

import codecs
from typing import Any

import charset_normalizer

from lowdim.io.source import JUDGED_BYTES, Source
from lowdim.runtime.errors import InputError

# Left to choose among all encodings, the library takes short Western texts for others.
LIKELY_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]


def is_binary(data: bytes, encoding: str | None) -> bool:
    """Text has hardly a zero byte, unless its characters are wider than a byte."""
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or "16" in (encoding or "")
    return not wide and 500 * data.rstrip(b"\0").count(0) > max(len(data), 500)


def decode(data: Any, name: str, encoding: str | None) -> str:
    encoding = encoding or encoding_of(_start(data, JUDGED_BYTES))
    try:
        return str(data, encoding).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"There is no encoding called {encoding!r}.") from None
    except UnicodeError as error:
        raise InputError(f"{name} is not {encoding} text ({error}). Name its --encoding.") from None


def encoding_of(data: bytes) -> str:
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=LIKELY_ENCODINGS, threshold=1.0, preemptive_behaviour=False
    )
    # Not its `best`, which takes UTF-8 that mixes scripts for Windows-1252.
    possible = [name for match in matches for name in match.could_be_from_charset]
    return min(possible, key=LIKELY_ENCODINGS.index, default="utf_8")


def sample_of(source: Source, encoding: str | None) -> tuple[str, str]:
    """The beginning of a text, to judge its layout by, and its encoding."""
    start = _start(source.data, JUDGED_BYTES)
    encoding = encoding or encoding_of(start)
    return decode(start, source.name, encoding), encoding


def _start(data: Any, size: int) -> bytes:
    """The first bytes, up to this many, cut between two characters."""
    ends = (at for at in range(size, 0, -2) if at >= len(data) or max(data[at : at + 2]) < 0x80)
    return bytes(data[: next(ends, size)])
