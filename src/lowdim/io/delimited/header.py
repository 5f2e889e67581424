"""Whether a row of a table names its columns, or is data."""

import re
from statistics import median

import numpy as np

from lowdim.tables.dates import DATE_PATTERN
from lowdim.tables.numbers import NO_VALUES, looks_like_number

Row = list[str]
Column = tuple[str, list[str]]  # the first row's cell, and the filled cells below it

_SURVEY_WORDS = {"Response", "Open-Ended Response"}  # SurveyMonkey's, below a plain question
_CODE = re.compile(r"[QV]\d[\w.]*")
JUDGED_COLUMNS = 1000
LONGEST_NAME = 80  # the pattern below takes cubic time on a longer run of underscores
_USUAL_NAME = re.compile(
    r"(\w+[ _]){0,2}(id|name|text|body|title|subject|content|message|description|comment|review"
    r"|sentence|label|class|category|topic|tag|target|date|timestamp)s?",
    re.IGNORECASE,
)
_UNIT = re.compile(
    r"[(\[].*[)\]]|(?i:years|months|hours|minutes|seconds|count|percent|degrees|[a-z]*met[er]{2}s)"
    r"|(?![-+.\d<>\u2264\u2265]|[-+]?(?i:inf)|.*[^\W\d]{5}|[^\W\d]+\d{2}).{1,16}"
)


def is_usual_name(cell: str) -> bool:
    return len(cell) <= LONGEST_NAME and bool(_USUAL_NAME.fullmatch(cell))


def is_header(rows: list[Row]) -> bool:
    """Whether the first of the rows names the columns."""
    if names_numbers(rows):
        return True
    numbered = [column for column in numeric_columns(rows) if column[0].lower() not in NO_VALUES]
    if numbered:
        return _are_numbered_names(numbered)
    evidence = sum(_evidence(*column) for column in _columns(rows) if column[0])
    return evidence >= 0 and not all(map(looks_like_number, rows[0]))


def names_numbers(rows: list[Row]) -> bool:
    """Whether the first row has a word above a column of numbers."""
    return any(
        head.lower() not in NO_VALUES and not looks_like_number(head)
        for head, _ in numeric_columns(rows)
    )


def is_units_row(rows: list[Row]) -> bool:
    """Whether the first of the rows below a header holds "kg", "cm" and the like."""
    units = [head for head, _ in numeric_columns(rows) if head.lower() not in NO_VALUES]
    filled = [cell for cell in rows[0] if cell.lower() not in NO_VALUES] if units else []
    is_evident = len(set(units)) > 1 or len(units) == len(filled) > 0
    are_units = all(_UNIT.fullmatch(cell) and not looks_like_number(cell) for cell in filled)
    return is_evident and len(rows[0]) > 1 and are_units


def is_upper_row(row: Row, header: Row) -> bool:
    """Whether a row that looks like a title names groups of the columns that the header names."""
    needs_more = len(set(header)) < len(header) or "" in header[1:]
    has_names = sum(map(bool, row)) > 1 and not any(map(looks_like_number, row))
    return len(row) == len(header) and needs_more and has_names


def joined_header(header: Row, rows: list[Row]) -> Row | None:
    """The names, if the first of these rows is the header's second. Surveys have two."""
    if len(rows) < 3 or len(rows[0]) != len(header) or rows[1][0].startswith('{"ImportId"'):
        return None
    second, columns = rows[0], _columns(rows)
    typed = [head for head, cells in columns if 2 * sum(map(_is_value, cells)) > len(cells)]
    words = {head for head in typed if head.lower() not in NO_VALUES}
    if not typed or any(map(_is_value, second[:JUDGED_COLUMNS])):
        return None
    # An answer comes again below, among others. Below a check box's name stands only that name.
    if any(head in cells and len(set(cells)) > 1 for head, cells in columns):
        return None
    fills_in = any(lower and not upper for upper, lower in zip(header[1:], second[1:], strict=True))
    is_grouped = fills_in or len(set(named := list(filter(None, header)))) < len(named)
    is_survey = any(head in _SURVEY_WORDS and head not in cells for head, cells in columns)
    # Words above two columns of numbers could be one row's excuses, unless codes stand above them.
    are_codes = 2 * sum(bool(_CODE.fullmatch(name)) for name in header) > len(header)
    is_full = len(words) == len(typed) > (0 if are_codes else 3) and all(second)
    is_survey &= len(words) < len(typed) or is_grouped
    if not (is_survey or is_full or (is_grouped and (words or fills_in))):
        return None
    if is_units_row(rows) and not is_grouped:
        return None
    names, group = [], ""
    for upper, lower in zip(header, second, strict=True):
        group = upper or group  # a name over several columns is written above the first
        names.append(
            f"{group}: {lower}".lstrip(": ") if lower and lower not in _SURVEY_WORDS else upper
        )
    return names


def _is_value(cell: str) -> bool:
    return looks_like_number(cell) or (
        len(cell) < LONGEST_NAME and bool(re.match(DATE_PATTERN, cell))
    )


def numeric_columns(rows: list[Row]) -> list[Column]:
    return [
        (head, cells)
        for head, cells in _columns(rows)
        if 2 * sum(map(looks_like_number, cells)) > len(cells)
    ]


def _columns(rows: list[Row]) -> list[Column]:
    def filled(at: int) -> list[str]:
        cells = (row[at] for row in rows[1:] if at < len(row))
        return [cell for cell in cells if cell.lower() not in NO_VALUES]

    return [(head, filled(at)) for at, head in enumerate(rows[0][:JUDGED_COLUMNS] if rows else ())]


def _evidence(head: str, cells: list[str]) -> int:
    """A score that is positive if `head` looks like a name, and negative if like data."""
    if not cells:
        return 0
    if 2 * sum(bool(re.match(DATE_PATTERN, cell)) for cell in cells) > len(cells):
        return -5 if re.match(DATE_PATTERN, head) else 5
    if "@" in head and 2 * sum("@" in cell for cell in cells) > len(cells):
        return -5  # an address above others
    if head in cells:
        return -2
    if is_usual_name(head):
        return 3
    words, usual_words = len(head.split()), median(len(cell.split()) for cell in cells)
    if usual_words >= 3:
        return -1 if words >= 3 and not head.endswith(("?", ":")) else 1
    return int(words > usual_words + 2)  # a survey's question above its answers


def _are_numbered_names(columns: list[Column]) -> bool:
    """Whether the heads are years, wavelengths or 0, 1, 2, above unlike cells."""
    try:
        heads = np.array([float(head) for head, _ in columns])
    except ValueError:
        return False
    below = [[_number(cell) for cell in cells] for _, cells in columns]
    steps = np.diff(heads)
    if not ((steps > 0).all() or (steps < 0).all()):
        return False
    whole = all(head.isdecimal() for head, _ in columns)
    if whole and heads[0] in (0, 1) and len(heads) > 1 and (steps == 1).all():
        counts_rows = below[0][:3] == [heads[0] + 1, heads[0] + 2, heads[0] + 3]
        all_whole = all(cell.isdecimal() for _, cells in columns for cell in cells)
        return (
            not all_whole
            or len(heads) > 3
            or (len(heads) == 3 and not heads[0] and not counts_rows)
        )
    # Far outside a column's own range, which a first row of data seldom is in most columns.
    low = np.array([np.nanmin([*cells, np.inf]) for cells in below])
    high = np.array([np.nanmax([*cells, -np.inf]) for cells in below])
    with np.errstate(invalid="ignore"):
        foreign = np.mean((heads < low - (high - low)) | (heads > high + (high - low)))
    if whole and heads.min() >= 1800 and heads.max() < 2100:
        return bool(np.mean((low < 1800) | (high >= 2100)) > 0.5)
    evenly = len(heads) > 4 and np.allclose(steps, steps[0], rtol=0.02)
    second = np.diff([cells[0] for cells in below])
    if evenly and not np.allclose(second, second[0], rtol=0.02):
        return True
    return bool(len(heads) > 2 and len(below[0]) >= 10 and foreign > 0.8)


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return np.nan
