"""Bytes to text."""

import codecs

import charset_normalizer

from lowdim.runtime.errors import InputError

# Left to choose among all encodings, the library takes short Western texts for others.
LIKELY_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]


def is_binary(data: bytes, encoding: str | None) -> bool:
    """Text has no zero bytes, unless its characters are wider than a byte."""
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or "16" in (encoding or "")
    return not wide and b"\0" in data.rstrip(b"\0")


def decode(data: bytes, name: str, encoding: str | None) -> str:
    if encoding is None:
        best = charset_normalizer.from_bytes(
            data, cp_isolation=LIKELY_ENCODINGS, threshold=1.0, preemptive_behaviour=False
        ).best()
        encoding = best.encoding if best else "utf_8"
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"There is no encoding called {encoding!r}.") from None
    except UnicodeError as error:
        raise InputError(f"{name} is not {encoding} text ({error}). Name its --encoding.") from None
