"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5, 1 234,5, $12, 12% and <0.01."""

import re
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lowdim.features.roles import is_numeric, share_matching
from lowdim.runtime.errors import counted, listed

GAPS = frozenset([
    "", "na", "n/a", "n.a.", "nan", "null", "none", "missing", "?", "-", "--", "\u2013", "\u2014",
    ".", "..", "...", "#n/a", "#div/0!", "#value!", "#num!", "#ref!", "n.d.", "inf", "-inf",
    "+inf", "infinity", "-infinity",
])  # fmt: skip
# A column with fewer numbers than this among its cells is not a column of numbers.
MOSTLY = 0.9

_SPACES = " '\u00a0\u202f\u2019"
_UNITS = "[$\u20ac\u00a3\u00a5%]"


def _pattern(decimal: str, thousands: str) -> str:
    in_lakhs = f"([{thousands}][0-9]{{2}})*[{thousands}][0-9]{{3}}"
    in_thousands = f"([{thousands}{_SPACES}][0-9]{{3}})+"
    whole = f"[1-9][0-9]{{0,2}}({in_lakhs}|{in_thousands})|[0-9]+"
    digits = f"(({whole})([{decimal}][0-9]*)?|[{decimal}][0-9]+)([eE][+-]?[0-9]+)?"
    unit = f"[{_SPACES}]?{_UNITS}?[{_SPACES}]?"
    return f"^(([<>] ?)?[+\u2212-]?{unit}-?{digits}{unit}|[(]{unit}{digits}{unit}[)])$"


_STYLES = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_ANY_STYLE = re.compile("|".join(_STYLES.values()))
_CODE = r"^0[0-9]+$"  # such as 007, whose zeros a number would lose


def looks_like_number(cell: str) -> bool:
    return bool(_ANY_STYLE.match(cell))


def parse_columns(
    cells: pa.Table, missing: Collection[str], separator: str, notes: dict[str, str]
) -> pa.Table:
    """Trimmed text with nulls for blanks, or numbers wherever a column holds them."""
    columns = dict(zip(cells.column_names, cells.columns, strict=True))
    typed = {name: _with_nulls(c, missing) for name, c in columns.items() if not is_numeric(c)}
    columns |= typed
    votes = {name: _vote(column) for name, column in typed.items()}
    # "1,234" means one thing or another, so a column of only such values follows the others.
    evident = [marks[0] for marks in votes.values() if len(marks) == 1]
    usual = max(sorted(set(evident)), key=evident.count) if evident else None
    stand_ins = [
        float(value.replace(",", "."))
        for value in missing
        if re.fullmatch(r"-?\d+([.,]\d+)?", value)
    ]
    for name, marks in votes.items():
        if not marks:
            continue
        mark = (
            marks[0]
            if len(marks) == 1
            else usual or _likelier_mark(name, columns[name], separator, notes)
        )
        columns[name] = _parse(name, columns[name], mark, stand_ins, notes)
    for name in columns.keys() - typed.keys() if stand_ins else ():  # a frame's own numbers
        gaps = pc.is_in(columns[name].cast(pa.float64()), pa.array(stand_ins))
        columns[name] = pc.if_else(gaps, None, columns[name])
    return pa.table(columns)


def _with_nulls(column: pa.ChunkedArray, missing: Collection[str]) -> pa.ChunkedArray:
    trimmed = pc.utf8_trim_whitespace(column)
    if not pc.all(pc.string_is_ascii(trimmed)).as_py():
        full_width = pc.match_substring_regex(trimmed, "^[\uff0b-\uff19,.0-9-]+$")
        trimmed = pc.if_else(full_width, pc.utf8_normalize(trimmed, "NFKC"), trimmed)
    return pc.if_else(pc.is_in(trimmed, pa.array(["", *missing])), None, trimmed)


def _filled(column: pa.ChunkedArray) -> pa.ChunkedArray:
    column = column.drop_null()
    return column.filter(pc.invert(pc.is_in(pc.ascii_lower(column), pa.array(list(GAPS)))))


def _are_codes(values: pa.ChunkedArray) -> bool:
    padded = share_matching(values, _CODE)
    return padded >= 0.05 or (padded > 0 and len(pc.unique(pc.utf8_length(values))) == 1)


def _vote(column: pa.ChunkedArray) -> list[str]:
    """The decimal marks under which the column holds numbers."""
    values = _filled(column if len(column) < 1000 else pc.unique(column))
    if not len(values) or _are_codes(values):
        return []
    if len(values) < 1000 and share_matching(values, _ANY_STYLE.pattern) < 1:
        values = _filled(column)  # among few distinct values, one stray word would weigh too much
    shares = {mark: share_matching(values, pattern) for mark, pattern in _STYLES.items()}
    return [mark for mark, share in shares.items() if share >= max(MOSTLY, *shares.values())]


def _likelier_mark(
    name: str, column: pa.ChunkedArray, separator: str, notes: dict[str, str]
) -> str:
    example = column.filter(pc.match_substring(column, ","))[:1]
    if not len(example):
        return "."
    mark = "," if separator == ";" else "."
    meaning = "a decimal mark" if mark == "," else "a thousands separator"
    notes[name] = f"In {name!r}, the comma of {listed(example)} was read as {meaning}."
    return mark


def _parse(
    name: str, column: pa.ChunkedArray, mark: str, stand_ins: list[float], notes: dict[str, str]
) -> pa.Array:
    # Each distinct spelling is parsed once.
    encoded = pc.dictionary_encode(column).combine_chunks()
    spellings = encoded.dictionary
    valid = pc.match_substring_regex(spellings, _STYLES[mark])
    strays = _filled(spellings.filter(pc.invert(valid)))
    if len(strays):
        count = pc.sum(pc.is_in(column, strays)).as_py()
        notes[name] = (
            f"{name!r} has {counted(count, 'non-number')}, taken as missing: {listed(strays, 3)}."
        )
    plain = pc.if_else(valid, spellings, None)
    if share_matching(plain, "[^0-9eE.-]" if mark == "." else "[^0-9eE-]") > 0:
        plain = pc.replace_substring_regex(plain, "[(\u2212]", "-")
        plain = pc.replace_substring(
            pc.replace_substring_regex(plain, f"[^0-9eE{mark}-]", ""), ",", "."
        )
        plain = pc.replace_substring(plain, "--", "-")
    values = plain.cast(pa.float64()).to_numpy(zero_copy_only=False)
    gaps = ~np.isfinite(values) | np.isin(values, stand_ins)
    values = np.where(gaps, 0, values)
    whole = (values == values.round()).all() and np.abs(values).max() < 2**63
    return pa.array(values.astype(np.int64) if whole else values, mask=gaps).take(encoded.indices)
