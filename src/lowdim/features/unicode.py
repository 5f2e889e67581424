"""Unicode normalisation in linear time."""

import unicodedata
from typing import Literal

import regex

# Normalising sorts each run of combining marks, in quadratic time. No script needs more than 30 in
# a row, which is also the limit of Unicode's stream-safe format.
_TOO_MANY_MARKS = regex.compile(r"([\p{M}\uff9e\uff9f]{30})[\p{M}\uff9e\uff9f]++")


def normalized(form: Literal["NFC", "NFKC"], text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize(form, _TOO_MANY_MARKS.sub(r"\1", text) if len(text) > 30 else text)
