"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5, 1 234,5, $12, 12% and <0.01."""

import re
from collections.abc import Collection
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lowdim.runtime.errors import counted, listed
from lowdim.runtime.types import Array
from lowdim.tables.columns import Column, share_matching
from lowdim.tables.private import masked_strings

MISSING_VALUES = frozenset([
    "", "na", "n/a", "n.a.", "nan", "null", "none", "missing", "?", "-", "--", "\u2013", "\u2014",
    ".", "..", "...", "#n/a", "#div/0!", "#value!", "#num!", "#ref!",
])  # fmt: skip
# What stands for a value below or above all that could be measured.
_BELOW = (
    r"(?i)^([-\x{2212}](inf(inity)?|\x{221e})|n\.?d\.?|bdl|blq|bql|bloq|blod|l?lo[dq]|nq|trace"
    r"|< ?\pL.*|below \pL.*|not detected|undetect(ed|able)|too low)$"
)
_ABOVE = r"(?i)^(\+?(inf(inity)?|\x{221e})|alq|uloq|> ?\pL+|above \D+|too high|undetermined)$"
# The commonest of those words, which like a gap is no sign of a header.
NO_VALUES = MISSING_VALUES | {"inf", "-inf", "+inf", "infinity", "-infinity", "nd", "n.d.", "blq"}
# A column with fewer numbers than this among its cells is not a column of numbers.
MOSTLY = 0.9

_MISSING = pa.array(sorted(MISSING_VALUES))
_SPACES = " '\u00a0\u202f\u2019"
CURRENCIES = "$\u20ac\u00a3\u00a5"
_UNITS = f"[{CURRENCIES}%]"


def _pattern(decimal: str, thousands: str) -> str:
    in_lakhs = f"([{thousands}][0-9]{{2}})*[{thousands}][0-9]{{3}}"
    in_thousands = f"([{thousands}{_SPACES}][0-9]{{3}})+"
    whole = f"[1-9][0-9]{{0,2}}({in_lakhs}|{in_thousands})|[0-9]+"
    digits = f"(({whole})([{decimal}][0-9]*)?|[{decimal}][0-9]+)([eE][+-]?[0-9]+)?"
    unit = f"[{_SPACES}]?{_UNITS}?[{_SPACES}]?"
    return f"^(([<>] ?)?[+\u2212-]?{unit}-?{digits}{unit}|[(]{unit}{digits}{unit}[)])$"


_STYLES = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_ANY_STYLE = re.compile("|".join(_STYLES.values()))
_WITH_UNIT = re.compile(
    r"(?:((?:USD|EUR|GBP|CHF|JPY|CAD|AUD|SEK|NOK|DKK|PLN|INR|CNY|kr\.?|[A-Z]{1,2}\$)) ?)?"
    r"[-+]?\d[\d.,' ]*?(?: ?((?:[^\W\d]|\u00b0)(?:[^\W\d]|[/\u00b2\u00b3]){0,6}))?"
)
_PLAIN = r"^-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?$"
_WHOLE_OR_THOUSANDS = r"^-?([0-9]+|[1-9][0-9]{0,2}\.[0-9]{3})$"
_CODE = r"^0[0-9]+$"  # such as 007, whose zeros a number would lose
_LONG_CODE = r"^[0-9]{15,}[1-9]0{0,3}$"  # whose last digits a float would lose


def looks_like_number(cell: str) -> bool:
    return bool(_ANY_STYLE.match(cell))


def without_stand_ins(column: Column, missing: Collection[str]) -> Column:
    """Numbers with nulls for the `missing` values, and for NaN."""
    numbers = (value for value in missing if re.fullmatch(r"-?\d+([.,]\d+)?", value))
    if stand_ins := [float(value.replace(",", ".")) for value in numbers]:
        gaps = pc.is_in(column.cast(pa.float64(), safe=False), pa.array(stand_ins))
        column = pc.if_else(gaps, None, column)
    if pa.types.is_floating(column.type) and not np.isfinite(pc.sum(column, min_count=0).as_py()):
        column = pc.if_else(pc.is_nan(column), None, column)
    return column


def with_nulls(column: Column, missing: Collection[str]) -> Column:
    trimmed = pc.utf8_trim_whitespace(column)
    return pc.if_else(pc.is_in(trimmed, pa.array(["", *missing])), None, trimmed)


def _in_plain_digits(column: Column) -> Column:
    full_width = pc.match_substring_regex(column, "^[\uff0b-\uff19,.0-9-]+$")
    # Only those cells, since normalising a heap of combining marks takes quadratic time.
    return pc.coalesce(pc.utf8_normalize(pc.if_else(full_width, column, None), "NFKC"), column)


def filled(column: Column) -> Column:
    """The cells that are neither gaps nor off the scale."""
    column = column.drop_null()
    column = column.filter(pc.invert(pc.is_in(pc.ascii_lower(column), _MISSING)))
    if not len(column) or share_matching(column, r"^[^<bB]*\d") == 1:
        return column
    return column.filter(pc.invert(pc.match_substring_regex(column, f"{_BELOW}|{_ABOVE}")))


def _are_codes(values: Column) -> bool:
    padded, lengths = share_matching(values, _CODE), pc.unique(pc.utf8_length(values)).to_pylist()
    if max(lengths) > 15 and share_matching(values, _LONG_CODE) >= 0.5:
        return True
    return max(lengths) > 2 and (padded >= 0.05 or (padded > 0 and len(lengths) == 1))


def unit_of(values: Column) -> str | None:
    """A pattern for the unit or currency that nearly all of the numbers have, if they have one."""
    matches = (_WITH_UNIT.fullmatch(x) for x in values[:5].to_pylist() if len(x) < 40)
    if (found := next((x for x in matches if x and (x[1] or x[2])), None)) is None:
        return None
    pattern = f"^{re.escape(found[1])} ?" if found[1] else f" ?{re.escape(found[2])}$"
    return pattern if share_matching(values, pattern) >= MOSTLY else None


def possible_marks(values: Column, expected: bool) -> list[str]:
    """The decimal marks under which these filled cells are numbers."""
    if not len(values):
        return list(_STYLES) if expected else []
    if share_matching(values, _PLAIN) == 1:  # the usual case, which needs no costly pattern
        return list(_STYLES) if share_matching(values, _WHOLE_OR_THOUSANDS) == 1 else ["."]
    if share_matching(values[:200], r"^\PL*(\pL\PL*)?$") < 0.2:
        return []  # words, which need no closer look
    values = _in_plain_digits(values)
    if _are_codes(values) and not expected:
        return []
    shares = {mark: share_matching(values, pattern) for mark, pattern in _STYLES.items()}
    least = 0.5 if expected or _has_one_word(values) else MOSTLY
    if max(shares.values()) < least and share_matching(values, _ANY_STYLE.pattern) < MOSTLY:
        return []
    return [mark for mark, share in shares.items() if share == max(shares.values())]


def _has_one_word(values: Column) -> bool:
    """Whether varied numbers share the column with one word, such as "below the limit"."""
    words = values.filter(pc.match_substring_regex(values, r"^\PN+$"))
    numbers = max(share_matching(values, pattern) for pattern in _STYLES.values())
    is_all = numbers + len(words) / len(values) >= MOSTLY
    return is_all and pc.count_distinct(words).as_py() == 1 < pc.count_distinct(values).as_py() / 12


def likelier_mark(name: str, column: Column, separator: str, notes: dict[str, str]) -> str | None:
    """The decimal mark for values such as 1,234 or 1.234, or None if there are none."""
    column = column.cast(pa.string())
    example = column.filter(pc.match_substring_regex(column, r"\d[.,]\d"))[:1].to_pylist()
    if not example:
        return None
    has_comma, mark = "," in example[0], "," if separator == ";" else "."
    if has_comma or separator == ";":
        meaning = "a decimal mark" if has_comma == (mark == ",") else "a thousands separator"
        sign = "comma" if has_comma else "point"
        notes[name] = f"In {name!r}, the {sign} of {listed(example)} was read as {meaning}."
    return mark


def parse_numbers(
    name: str, column: Column, mark: str, missing: Collection[str], notes: dict[str, str]
) -> Column:
    if mark == "." and not missing:
        with suppress(pa.ArrowInvalid):
            return column.cast(pa.int64())
        with suppress(pa.ArrowInvalid):
            if not pc.any(pc.starts_with(column, "+")).as_py():
                return _as_column(column.cast(pa.float64()).to_numpy())
    # Each distinct spelling is parsed once.
    column = with_nulls(column, missing)
    encoded = pc.dictionary_encode(column).combine_chunks()
    spellings = _in_plain_digits(encoded.dictionary)
    # A cell that can be read only with the other mark, such as 1,5 among points, is read so.
    valid = pc.match_substring_regex(spellings, _STYLES[mark])
    if not pc.all(valid).as_py():
        is_swapped = pc.and_not(pc.match_substring_regex(spellings, _ANY_STYLE.pattern), valid)
        spellings = pc.if_else(is_swapped, with_marks_swapped(spellings), spellings)
        valid = pc.or_(valid, is_swapped)
    is_phone_number = pc.match_substring_regex(spellings, r"^\+[1-9][0-9]{10,14}$")
    if (
        pc.any(is_phone_number).as_py()
        and pc.mean(is_phone_number.take(encoded.indices)).as_py() < 0.5
    ):
        valid = pc.and_not(valid, is_phone_number)  # typed into the wrong column
    strays = filled(spellings.filter(pc.invert(valid)))
    if len(strays):
        count = pc.sum(pc.is_in(column, strays)).as_py()
        examples = listed(masked_strings(strays.to_pylist()), 3)
        notes[name] = f"{name!r} has {counted(count, 'non-number')}, taken as missing: {examples}."
    plain = pc.if_else(valid, spellings, None)
    if share_matching(plain, "[^0-9eE.-]" if mark == "." else "[^0-9eE-]") > 0:
        plain = pc.replace_substring_regex(plain, "[(\u2212]", "-")
        plain = pc.replace_substring(
            pc.replace_substring_regex(plain, f"[^0-9eE{mark}-]", ""), ",", "."
        )
        plain = pc.replace_substring(plain, "--", "-")
    values = plain.cast(pa.float64()).to_numpy(zero_copy_only=False)
    for pattern, end in ((_BELOW, -np.inf), (_ABOVE, np.inf)) if plain.null_count else ():
        values = np.where(np.asarray(pc.match_substring_regex(spellings, pattern)), end, values)
    return pa.chunked_array([_as_column(values).take(encoded.indices)])


def with_marks_swapped(column: Column) -> Column:
    for old, new in (".", "\0"), (",", "."), ("\0", ","):
        column = pc.replace_substring(column, old, new)
    return column


def _as_column(values: Array) -> Column:
    """The values with nulls for gaps, as integers if they are all whole."""
    gaps = np.isnan(values)
    values = np.where(gaps, 0, values)
    whole = (values == values.round()).all() and np.abs(values).max(initial=0) < 2**63
    return pa.array(values.astype(np.int64) if whole else values, mask=gaps)
