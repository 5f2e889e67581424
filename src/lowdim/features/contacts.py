"""Finding e-mail addresses and phone numbers in texts, and writing over them.

One pass over UTF-8 bytes serves the tokenizer, pages and reports alike. It looks a bounded way
around each "@" and each run of digits, so its time is linear whatever the text.
"""

import string
from collections.abc import Iterable, Sequence

import numpy as np

from lowdim.features.utf8 import decoded, next_of, with_terminators
from lowdim.runtime.jit import inline, kernel
from lowdim.runtime.threads import parallel_map, spans
from lowdim.runtime.types import Array

STAR, ZERO, AT, PLUS, DOT, DASH, SLASH, COLON, SPACE, OPEN, CLOSE, PERCENT = b"*0@+.-/: ()%"
APOSTROPHE = ord("'")
FEWEST_DIGITS, MOST_DIGITS = 7, 15
# After a cue, and any fillers, every number of the right length is taken for a phone number.
_CUES = "call cell contact dial fax handy mob mobil mobile ph phone tel telefon telephone whatsapp"
_FILLERS = "at is me my no nr number on to us"
# A word's key is its first seven letters, as one integer.
_CUE_KEYS, _FILLER_KEYS = (
    np.array([int.from_bytes(word[:7].encode()) for word in words.split()])
    for words in (_CUES, _FILLERS)
)
_BEGINNINGS = (ZERO, ZERO + 9), (AT, AT), (PERCENT, PERCENT)
CUE_REACH = 28  # bytes
# A shape has the length of each group of digits in one hexadecimal place: 0x334 is 555-010-0199.
_PHONE_SHAPES = np.array([0x334, 0x344, 0x37, 0x55, 0x254, 0x13322])
_DATE_SHAPES = np.array([0x422, 0x224, 0x214, 0x124, 0x114, 0x222])


def _table_of(members: Iterable[int]) -> Array:
    """A lookup table by byte, which compiles much faster than a test of membership."""
    return np.isin(np.arange(256), list(members))


_IS_DIGIT, _IS_LETTER = _table_of(string.digits.encode()), _table_of(string.ascii_letters.encode())
# The first of a letter's two bytes. Scripts that have no spaces take three, and so end an address.
_BEGINS_ACCENTED = _table_of(range(0xC3, 0xE0))
_IS_MAILBOX_SIGN, _IS_DOMAIN_SIGN = _table_of(b".-+_*"), _table_of(b"-_")
_IS_SEPARATOR, _IS_JOINER, _BEGINS_CODE = _table_of(b" -/()"), _table_of(b".-/:_"), _table_of(b"#$")


def masked(texts: Sequence[str], bare_numbers: bool = True) -> list[str]:
    """The texts with stars in place of addresses, and of the digits of phone numbers.

    With `bare_numbers`, so are ten to twelve digits in a row that could be a phone number. That
    suits everything but ids.

    >>> masked(["Write to jo@example.org or ring +44 7700 900123 about order 5512."])
    ['Write to **@*********** or ring +** **** ****** about order 5512.']
    """

    def of_some(span: slice) -> Sequence[str]:
        letters = np.frombuffer(with_terminators(texts[span]), np.uint8).copy()
        if not overwrite_contacts(letters, STAR, bare_numbers):
            return texts[span]
        return decoded(letters.tobytes())

    return [text for some in parallel_map(of_some, spans(len(texts), 4096)) for text in some]


@kernel
def overwrite_contacts(text: Array, digit: int, bare_numbers: bool) -> bool:
    """Put stars over addresses, and `digit` over phone numbers. Returns whether there were any.

    `text` must end in a NUL, at which every look ahead stops, and every look back from its start.
    """
    at, last_phone_end, found = 0, 0, False
    while True:
        at = next_of(text, at, _BEGINNINGS)
        if at >= len(text):
            return found
        byte = text[at]
        if byte == AT or (byte == PERCENT and text[at + 1] == ZERO + 4 and text[at + 2] == ZERO):
            after = at + (1 if byte == AT else 3)  # a link spells the @ as %40
            start, end = _mailbox_start(text, at), _domain_end(text, after)
            if start < at and end > after:
                for place in range(start, end):
                    text[place] = text[place] if at <= place < after else STAR
                found = True
            at = after if byte == AT else at + 1
        elif _IS_DIGIT[byte]:
            end = _phone_end(text, at, 0 < last_phone_end == at - 1, bare_numbers)
            for place in range(at, end):
                text[place] = digit if _IS_DIGIT[text[place]] else text[place]
            if end > at:
                at, last_phone_end, found = end, end, True
            while _IS_DIGIT[text[at]]:
                at += 1
        else:
            at += 1


@inline
def _mailbox_start(text: Array, at: int) -> int:
    while True:
        byte = text[at - 1]
        is_sign = _IS_MAILBOX_SIGN[byte]
        is_in_name = byte == APOSTROPHE and _IS_LETTER[text[at - 2]]
        if _IS_LETTER[byte] or _IS_DIGIT[byte] or is_sign or is_in_name:
            at -= 1
        elif byte > 127 and _BEGINS_ACCENTED[text[at - 2]]:
            at -= 2
        elif byte > 127 and text[at - 3] == 0xE1 and 0xB8 <= text[at - 2] <= 0xBB:
            at -= 3  # Latin with two accents, as in Vietnamese
        else:
            return at


@inline
def _domain_end(text: Array, start: int) -> int:
    """The end of the last part that follows a dot and begins with two letters, or `start`."""
    if _IS_DIGIT[text[start]] and text[start + 1] == ord("x") and text[start + 2] == DOT:
        return start  # an image for a sharper screen, such as icon@2x.png
    at, end, last_dot, leading_letters = start, start, -1, 0
    while True:
        byte = text[at]
        size = 2 if _BEGINS_ACCENTED[byte] else 1
        if byte == DOT and at > start and at - 1 != last_dot:
            last_dot, leading_letters = at, 0
        elif _IS_LETTER[byte] or size == 2:
            leading_letters += size * (at == last_dot + 1 + leading_letters)
        elif not (_IS_DIGIT[byte] or _IS_DOMAIN_SIGN[byte]):
            return end
        at += size
        if last_dot > 0 and leading_letters >= 2 and byte != DASH:
            end = at


@inline
def _next_group(text: Array, at: int, may_be_padded: bool) -> int:
    """Where the digits go on after up to four separators, or else `at`."""
    start, spaces = at, 0
    for _ in range(4):
        byte = text[at]
        if byte == 0xC2 and text[at + 1] == 0xA0:  # a no-break space
            at, spaces = at + 2, spaces + 1
        elif (
            byte == 0xE2 and text[at + 1] == 0x80 and (text[at + 2] <= 0x93 or text[at + 2] == 0xAF)
        ):
            at += 3  # a thin space, or a dash
        elif _IS_SEPARATOR[byte] or (byte == DOT and at == start):
            at, spaces = at + 1, spaces + (byte == SPACE)
        else:
            break
    is_padding = spaces > 1 and at - start == spaces and not may_be_padded
    ends_sentence = text[start] == DOT and at > start + 1
    return at if _IS_DIGIT[text[at]] and not (is_padding or ends_sentence) else start


@inline
def _follows_cue(text: Array, at: int) -> bool:
    key, letters, is_cued = 0, 0, False
    for place in range(max(0, at - CUE_REACH), at + 1):
        byte = text[place]
        if _IS_LETTER[byte]:
            key, letters = key if letters >= 7 else 256 * key + (byte | 0x20), letters + 1
            continue
        if letters:
            is_cued = _is_among(key, _CUE_KEYS) or (is_cued and _is_among(key, _FILLER_KEYS))
        key, letters = 0, 0
        is_cued &= byte != 0 and (place == at or not _IS_DIGIT[byte])
    return is_cued


@inline
def _is_among(key: int, keys: Array) -> bool:
    found = False
    for other in keys:
        found |= key == other
    return found


@inline
def _phone_end(text: Array, start: int, follows_another: bool, bare_numbers: bool) -> int:
    """The end of the longest phone number that begins at this digit, or else `start`."""
    last, earlier = text[start - 1], text[start - 2]
    is_joined = _IS_JOINER[last]
    if is_joined and _IS_DIGIT[earlier] and not follows_another:
        return start  # the rest of a decimal, a date or a code
    has_plus = last == PLUS or (_IS_SEPARATOR[last] and earlier == PLUS)
    is_in_code = _IS_LETTER[last] or _BEGINS_CODE[last]
    is_in_code |= is_joined and last != COLON and _IS_LETTER[earlier]
    at, end, digits, groups, shape = start, start, 0, 0, 0
    has_area_code, has_dot = False, False
    while True:
        first = at
        while _IS_DIGIT[text[at]] and digits <= MOST_DIGITS:
            at, digits = at + 1, digits + 1
        if digits > MOST_DIGITS:
            return end
        groups, shape, size = groups + 1, 16 * shape + at - first, at - first
        if groups == 1:
            is_year = size == 4 and ZERO < text[start] <= ZERO + 2
            has_area_code = last == OPEN and text[at] == CLOSE and size > 1 and not is_year
            has_dot = text[at] == DOT
        if groups == 3 and not has_plus and _IS_JOINER[text[first - 1]]:
            goes_on = text[at] == text[first - 1] and _IS_DIGIT[text[at + 1]]
            if _is_among(shape, _DATE_SHAPES) and not goes_on:
                return end
        is_cut_short = _IS_JOINER[text[at]] and text[at] != SLASH and _IS_DIGIT[text[at + 1]]
        is_decimal = has_dot and groups == 2 and not (has_plus and 11 <= digits <= 13)
        if digits >= FEWEST_DIGITS and not (is_cut_short or is_decimal):
            if has_plus:
                is_phone = digits >= 9 and text[start] != ZERO
            elif is_in_code and groups < 3:
                is_phone = False
            elif groups == 1:
                is_phone = bare_numbers and _is_bare_phone(text, start, at)
            else:
                is_phone = _is_national(text, start, digits, groups, shape, has_area_code)
            if is_phone or (digits <= 12 and _follows_cue(text, start)):
                end = at
        following = _next_group(text, at, has_plus)
        if following == at:
            return end
        at = following


@inline
def _is_bare_phone(text: Array, start: int, end: int) -> bool:
    """Whether a run of digits has a trunk prefix, or an American or Asian length."""
    first, second, digits = text[start] - ZERO, text[start + 1] - ZERO, end - start
    if _IS_LETTER[text[end]]:
        return False
    if first == 0:
        return 10 <= digits <= 12 if second else digits > 11 and text[start + 2] != ZERO
    return digits == 10 if first > 1 else digits == 11 and second > 1


@inline
def _is_national(
    text: Array, start: int, digits: int, groups: int, shape: int, has_area_code: bool
) -> bool:
    """Whether groups of digits have a trunk prefix, an area code or a usual shape."""
    is_range = groups == 2 and text[start + (shape >> 4)] == DASH
    if is_range and 0x54 <= shape <= 0x55:  # a ZIP+4 code, or a band such as 10000-19999
        return False
    if text[start] == ZERO:
        is_international = text[start + 1] == ZERO
        leading = text[start + 2] if is_international else text[start + 1]
        return 9 <= digits <= 12 + 3 * is_international and _IS_DIGIT[leading] and leading != ZERO
    is_usual = _is_among(shape, _PHONE_SHAPES) or (shape == 0x1334 and text[start] == ZERO + 1)
    return is_usual or (has_area_code and groups <= 4 and 9 <= digits <= 12)
