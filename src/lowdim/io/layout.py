"""Where the table is in a delimited text: its separator, quoting, title rows and header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import dropwhile, islice
from operator import not_
from typing import Any

from lowdim.io.numbers import GAPS, looks_like_number

# On a tie the earlier wins: commas also stand inside numbers and sentences, and tabs do not.
SEPARATORS = "\t;|,"
NO_SEPARATOR = "\x1f"
SAMPLED_CHARACTERS = 2**21
SAMPLED_ROWS = 300
LONGEST_CELL = 2**30

Row = list[str]


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoted: bool = True

    def rows(self, text: str, strict: bool = False) -> Iterator[tuple[int, Row]]:
        """Each row that is not blank, with the number of its first line."""
        csv.field_size_limit(max(LONGEST_CELL, csv.field_size_limit()))
        quoting = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        options: dict[str, Any] = {
            "delimiter": self.separator,
            "quoting": quoting,
            "skipinitialspace": True,
        }
        lines = io.StringIO(text, newline="").readlines()
        reader, start = csv.reader(lines, **options), 0
        for row in reader:
            # A stray quote does harm only where it swallows lines, or the end of the file.
            if strict and (reader.line_num > start + 1 or reader.line_num == len(lines)):
                tidied = (re.sub(r'" +', '"', line) for line in lines[start : reader.line_num])
                try:
                    list(csv.reader(tidied, strict=True, **options))
                except csv.Error:
                    raise UnbalancedQuoteError(start + 1) from None
            if any(map(str.strip, row)):
                yield start + 1, row
            start = reader.line_num


class UnbalancedQuoteError(Exception):
    """Its argument is the line on which the row begins."""


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    first_line: int  # of the table, header included
    width: int
    used_width: int  # less empty columns at the right, which Excel writes in some rows only
    header: Row | None


def find_layout(text: str, has_header: bool | None) -> Layout | None:
    """None if there is nothing but blanks."""
    sample = text[:SAMPLED_CHARACTERS]
    dialect = _dialect(text, sample)
    numbered = list(islice(dialect.rows(sample), SAMPLED_ROWS))
    if len(text) > len(sample) and len(numbered) > 1:
        numbered.pop()  # it may be cut off
    if not numbered:
        return None
    rows = [[cell.strip() for cell in row] for _, row in numbered]
    width = _usual_width(rows)
    typical = sorted(map(_filled, rows))[len(rows) // 2]
    start = next((at for at, row in enumerate(rows) if not _is_title(row, width, typical)), 0)
    while len(rows[start]) < width and _names_numbers(rows[start + 1 :]):
        start += 1  # a title with a comma in it, above the true header
    first, body = rows[start], rows[start + 1 :]
    if len(first) == width - 1 and all(len(row) == width and row[-1] for row in body):
        first = ["", *first]  # R writes no name above its row names
        has_header = True
    if has_header is None:
        has_header = _is_header(first, body)
    if has_header and len(first) > width and any(first[width:]):
        width = len(first)
    header = (first + [""] * width)[:width] if has_header else None
    used = max(
        (len(list(dropwhile(not_, reversed(row)))) for row in rows[start + has_header :]),
        default=width,
    )
    return Layout(dialect, numbered[start][0], width, min(used, width), header)


def _dialect(text: str, sample: str) -> Dialect:
    def regularity(dialect: Dialect) -> float:
        rows = [row for _, row in islice(dialect.rows(sample), SAMPLED_ROWS)]
        width = _usual_width(rows)
        if width < 2:
            return 0
        return sum(len(row) == width for row in rows) / len(rows)

    if declared := re.match(r"sep=(.)\r?\n", sample):  # Excel's hint, which then counts as a title
        return Dialect(declared[1])
    candidates = [Dialect(separator) for separator in SEPARATORS if separator in sample]
    scores = {dialect: regularity(dialect) for dialect in candidates}
    plain_tabs = Dialect("\t", quoted=False)
    if "\t" in sample and regularity(plain_tabs) > 0.95 and not _quotes_fields(text):
        return plain_tabs
    best = max(scores.values(), default=0)
    if not best:
        return Dialect(NO_SEPARATOR)
    return next(dialect for dialect, score in scores.items() if score >= best - 0.05)


def _quotes_fields(text: str) -> bool:
    """In tab-separated text a quote is often just a character, and then it need not be closed."""
    if '"' not in text:
        return True
    try:
        quoted = sum(1 for _ in Dialect("\t").rows(text, strict=True))
    except UnbalancedQuoteError:
        return False
    widths = [len(row) for _, row in Dialect("\t", quoted=False).rows(text)]
    return quoted == len(widths) or len(set(widths)) > 1


def _usual_width(rows: list[Row]) -> int:
    """The commonest number of cells; of equally common ones, the earliest above one."""
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width], width > 1), default=0)


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _is_title(row: Row, width: int, typical: int) -> bool:
    first = next(cell for cell in row if cell)
    if looks_like_number(first) and len(row) == width:
        return False
    if len(row) < width - 1 or first.startswith(("# ", "sep=")):
        return True
    lone = _filled(row) == 1 and typical > 1 and (bool(row[0]) or typical > 2)
    return lone or 2 * _filled(row) < typical


def _columns(rows: list[Row]) -> list[tuple[str, list[str]]]:
    """Each cell of the first row, with the filled cells below it."""
    return [
        (head, [row[at] for row in rows[1:] if at < len(row) and row[at].lower() not in GAPS])
        for at, head in enumerate(rows[0] if rows else ())
    ]


def _numeric_columns(rows: list[Row]) -> list[tuple[str, list[str]]]:
    return [
        (head, cells)
        for head, cells in _columns(rows)
        if 2 * sum(map(looks_like_number, cells)) > len(cells)
    ]


def _names_numbers(rows: list[Row]) -> bool:
    """Whether the first row has a word above a column of numbers."""
    return any(
        head.lower() not in GAPS and not looks_like_number(head)
        for head, _ in _numeric_columns(rows)
    )


def is_units_row(rows: list[Row]) -> bool:
    """Whether the first of the rows below a header holds "kg", "cm" and the like."""
    worded = [head for head, _ in _numeric_columns(rows) if head.lower() not in GAPS]
    return len(worded) > 1 and not any(map(looks_like_number, rows[0]))


def _is_header(first: Row, body: list[Row]) -> bool:
    if _names_numbers([first, *body]):
        return True
    columns, numeric = _columns([first, *body]), _numeric_columns([first, *body])
    heads = [head for head, _ in numeric if head.lower() not in GAPS]
    if heads:
        return _are_numbered_names(heads, numeric)
    if any(head in cells for head, cells in columns if head):
        return False
    if any(len(head.split()) > 5 and not head.endswith(("?", ":")) for head in first):
        return False  # a sentence, and no survey's question
    return not all(map(looks_like_number, first))


def _are_numbered_names(heads: list[str], numeric: list[tuple[str, list[str]]]) -> bool:
    """Years, or 0, 1, 2 and so on, above cells that are nothing of the kind."""
    if not all(head.isdecimal() for head in heads):
        return False
    numbers = [int(head) for head in heads]
    if numbers in (list(range(len(heads))), list(range(1, len(heads) + 1))):
        return len(heads) > 3 or not all(cell.isdecimal() for _, cells in numeric for cell in cells)

    def is_year(cell: str) -> bool:
        return bool(re.fullmatch(r"(18|19|20)\d\d", cell))

    below = [cell for _, cells in numeric for cell in cells]
    return (
        len(set(heads)) == len(heads)
        and all(map(is_year, heads))
        and 2 * sum(map(is_year, below)) < len(below)
    )
