"""The earlier messages that a reply or a forwarded mail carries with it."""

import re

from lowdim.features.salutations import GREETING, without_salutations

_WROTE_WORDS = "wrote", "a écrit", "escribió", "escreveu", "ha scritto"
_WROTE_BEFORE_A_NAME = "schrieb", "schreef"
_SENT_WORDS = "Sent", "Gesendet", "Envoyé", "Enviado", "Enviado el", "Date", "Datum"
_ORIGINAL_WORDS = (
    "Original Message", "Original message", "Ursprüngliche Nachricht", "Message d'origine",
    "Message d\u2019origine", "Mensaje original",
)  # fmt: skip
_COLONS = ":", " :", "\xa0:", "\u202f:"  # French puts a no-break space before one
# An edit below changes no text that lacks its cues.
HISTORY_CUES = (
    *(word + colon for word in _WROTE_WORDS + _SENT_WORDS for colon in _COLONS),
    *_WROTE_BEFORE_A_NAME,
    *(dashes + words[:2] for words in _ORIGINAL_WORDS for dashes in ("--", "-- ")),
)
FORWARD_CUES, REPLY_LINE_CUES = ("- Forwarded", "Begin forwarded"), ("above this line",)
QUOTE_CUES = "\n>", " >", "\t>", "\0>"

_COLON = f"(?:{'|'.join(_COLONS)})"
_WROTE = (
    rf"(?:{'|'.join(_WROTE_WORDS)}|(?:{'|'.join(_WROTE_BEFORE_A_NAME)}) [^\n]{{1,100}}){_COLON}"
)
_ON = r"(?:On|Am|Le|El|Em|Il|Op) "
_WRAPPED_ADDRESS = r"\n[^\s@]{1,64}+@\S{1,80}+"
_ATTRIBUTION = rf"{_ON}(?=[^\n]{{0,40}}\d)[^\n]{{1,160}}?(?:{_WRAPPED_ADDRESS})?\s{_WROTE}"
_DATED = r"(?=[^\n]{0,60}?(?:\d{4}|\d[:/]\d|@))"
_ORIGINAL = rf"-{{2,20}}+ ?(?:{'|'.join(_ORIGINAL_WORDS)})"
_SENT = rf"(?:{'|'.join(_SENT_WORDS)}){_COLON}"
_HISTORY = re.compile(
    rf"\n[ \t]{{0,8}}+(?:(?P<attribution>(?:> ?)?{_ATTRIBUTION})|{_ORIGINAL}"
    rf"|(?:From|Von|De){_COLON} [^\n]{{1,200}}+\n ?{_SENT}[^\n]{{1,80}}+"
    rf"\n ?(?:To|An|À|Para|Cc|Subject){_COLON})"
)
_INLINE_HISTORY = re.compile(
    rf" (?:(?P<attribution>{_DATED}{_ATTRIBUTION})|{_ORIGINAL}|From: [^\n]{{1,120}}? {_SENT})"
)
_QUOTE_ABOVE = re.compile(rf"{_DATED}{_ATTRIBUTION} > ")
# A help desk's mark, below which it puts the thread so far.
_REPLY_LINE = re.compile(
    r"(?i)(?:\n|[-#=_*]{2}) ?(?:please )?(?:(?:type|write|enter) your )?(?:reply|respond|write)"
    r" above this line"
)
_FORWARDED = re.compile(
    r"(?:-- Forwarded [Mm]essage -{2,20}+|Begin forwarded message:)\s{0,8}+"
    r"(?:(?:From|Date|Sent|Subject|To|Cc|Reply-To): [^\n]*+\n)*+"
)
# What someone writes above a message that they pass on, which is then the one that matters.
_COVER_NOTE = re.compile(
    r"(?i)\b(?:fyi|fwd?|forward\w*|below|(?:can|could) you (?:take|handle)|take a look)\b"
)
LONGEST_COVER_NOTE = 8  # words
_QUOTED_RUN = re.compile(r"(?:\s*+>[^\n]*+)++")
_QUOTED_LINE = re.compile(r"\n[ \t]{0,8}+>(?![=\d])([^\n]*+)")


def without_forwarding(text: str) -> str:
    """A forwarded message without its headers, or the short note that passes it on."""
    forward = _FORWARDED.search(text)
    if not forward or _HISTORY.search(text, 0, forward.start()):
        return text
    note = without_salutations(text[: forward.start()].rstrip("- \r\n"))
    is_short = len(note.split()) <= LONGEST_COVER_NOTE
    return ("" if is_short else f"{note}\n\n") + text[forward.end() :] or text


def above_reply_line(text: str) -> str:
    if not (mark := ("this line" in text or "THIS LINE" in text) and _REPLY_LINE.search(text)):
        return text
    above = text[: mark.start()].rstrip("-#=_* \t\r\n")
    return above if above and not GREETING.fullmatch(f"{above}\n") else text


def without_history(text: str) -> str:
    """The text without the earlier messages that a mail program has put below it."""
    found = _HISTORY.search(text) or (
        _may_have_inline_history(text) and _INLINE_HISTORY.search(text)
    )
    if not found:
        # On one line, an answer below its quote begins somewhere after the last mark.
        is_below = "\n" not in text and " > " in text and _QUOTE_ABOVE.match(text)
        return text.rpartition(" > ")[2] if is_below else text
    # Where the quoted lines are marked, the writer may have gone on below them.
    quoted = found["attribution"] and _QUOTED_RUN.match(text, found.end())
    own = text[: found.start()] + (text[quoted.end() :] if quoted else "")
    is_passed_on = (
        _COVER_NOTE.search(own) and len(without_salutations(own).split()) <= LONGEST_COVER_NOTE
    )
    return own if own.strip() and not is_passed_on else text


def _may_have_inline_history(text: str) -> bool:
    return "\n" not in text.strip() and ("From: " in text or "wrote:" in text or "-----" in text)


def quoted_in(text: str) -> str:
    return "\n".join(_QUOTED_LINE.findall(f"\n{text}"))


def without_quoted_lines(text: str) -> str:
    own, count = _QUOTED_LINE.subn("", f"\n{text}")
    return own if count and own.strip() else text
