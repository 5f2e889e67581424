"""Where the table is in a delimited text: its separator, quoting, title rows and header.

The sniffers of Python and of CleverCSV are not used, since they take the wrong separator below a
title, in one column of prose, and beside decimal commas or lists of tags.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import dropwhile, islice
from operator import and_, not_
from typing import Any

from lowdim.io.delimited.header import (
    Row,
    is_header,
    is_upper_row,
    is_usual_name,
    joined_header,
    names_numbers,
    numeric_columns,
)
from lowdim.tables.numbers import looks_like_number

# On a tie the earlier wins: commas also stand inside numbers and sentences, and tabs do not.
SEPARATORS = "\t;|,"
NO_SEPARATOR = "\x1f"
SAMPLED_CHARACTERS = 2**20
SAMPLED_ROWS = 300
LONGEST_CELL = 2**30


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoted: bool = True
    quote: str = '"'
    escape: str | None = None

    def rows(self, text: str, strict: bool = False) -> Iterator[tuple[int, Row]]:
        """Each row that is not blank, with the number of its first line."""
        csv.field_size_limit(max(LONGEST_CELL, csv.field_size_limit()))
        quoting = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        options: dict[str, Any] = {
            "delimiter": self.separator,
            "quoting": quoting,
            "quotechar": self.quote,
            "escapechar": self.escape,
            # So that a quote after a space opens a cell. Without one, the spaces are kept.
            "skipinitialspace": self.separator == " " or f" {self.quote}" in text,
        }
        file = io.StringIO(text, newline="")
        lines = file.readlines() if strict else []
        reader, start = csv.reader(lines if strict else file, **options), 0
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
    """A quoted cell is not closed. The argument is the line on which its row begins."""


@dataclass(frozen=True)
class TableLayout:
    dialect: Dialect
    first_line: int  # of the table, header included
    body_line: int
    width: int
    used_width: int  # less empty columns at the right, which Excel writes in some rows only
    header: Row | None
    titles: Row | None  # the header before its cells were trimmed


def find_layout(text: str, has_header: bool | None, dialect: Dialect) -> TableLayout | None:
    """The layout of the table that this text begins, or None if it is all blank."""
    text = text.rstrip("\0\x1a\r\n")
    sample = text[:SAMPLED_CHARACTERS]
    numbered = list(islice(dialect.rows(sample), SAMPLED_ROWS))
    if len(text) > len(sample) and len(numbered) > 1:
        numbered.pop()  # it may be cut off
    if not numbered:
        return None
    rows = [[cell.strip() for cell in row] for _, row in numbered]
    width = _usual_width(rows)
    if has_header is not False:
        _uncomment_header(rows, width)
    start = _titles(rows, width)
    if has_header is not False and start and is_upper_row(rows[start - 1], rows[start]):
        start -= 1
    first, body = rows[start], rows[start + 1 :]
    if len(first) == width - 1 and any(len(row) == width and row[-1] for row in body):
        raw_rows = [row for _, row in numbered[start + 1 :]]
        if dialect.separator == "," and not _have_row_names(first, raw_rows, sample):
            width -= 1  # commas inside text that lacks quotes, which the reader will point out
        else:
            first, has_header = ["", *first], True  # R writes no name above its row names
    if has_header is None:
        has_header = is_header([first, *body])
    if has_header and len(first) > width and any(first[width:]):
        width = len(first)
    header = (first + [""] * width)[:width] if has_header else None
    height = int(has_header)
    if header and (joined := joined_header(header, body)):
        header, height = joined, 2
        if _filled(body[1]) == 1 < width - 1 and body[1][0] and not looks_like_number(body[1][0]):
            header[0], height = body[1][0], 3  # pandas names the index on a line of its own
    used = max(
        (len(list(dropwhile(not_, reversed(x)))) for x in rows[start + height :]), default=width
    )
    below = numbered[start + height :]
    body_line = below[0][0] if below else numbered[start][0] + 1 + "".join(first).count("\n")
    untrimmed = [""] * (len(first) - len(rows[start])) + numbered[start][1] + [""] * width
    is_as_written = height == 1 and len(rows[start]) == len(numbered[start][1])
    titles = untrimmed[:width] if is_as_written else header
    return TableLayout(
        dialect, numbered[start][0], body_line, width, min(used, width), header, titles
    )


def _uncomment_header(rows: list[Row], width: int) -> None:
    """Take the comment mark off the last such line, if it names the columns, as NumPy's does."""
    count = next((at for at, row in enumerate(rows) if not row[0].startswith(("#", "%"))), 0)
    if not count or names_numbers(rows[count:]) or not numeric_columns(rows[count - 1 :]):
        return
    first, *rest = rows[count - 1]
    if name := first.lstrip("#% "):
        # The mark may be part of a name, as in "# of items" and "% fat".
        if first.startswith(("%", "# of ")) or any(cell.startswith("#") for cell in rest):
            return
        rest = [name, *rest]
    if len(rest) == width and names_numbers([rest, *rows[count:]]):
        rows[count - 1] = rest


def _have_row_names(header: Row, rows: list[Row], text: str) -> bool:
    """Whether each row's extra cell is its name, and not the work of a comma in a value."""
    if {len(row) for row in rows} != {len(header) + 1} or len({x[0] for x in rows}) < len(rows):
        return False
    if text.startswith('"') and f'\n"{rows[0][0]}",' in text:
        return True
    columns = list(zip(*rows, strict=True))
    are_whole = [all(re.fullmatch(r"-?\d+", cell) for cell in column) for column in columns[1:]]
    has_prose = any(" " in cell for row in rows for cell in row[1:])
    may_be_decimals = 0 < sum(map(and_, are_whole, are_whole[1:])) < 3
    return not (has_prose or may_be_decimals or is_usual_name(header[0]))


def is_table(text: str) -> bool:
    """Whether a text file holds columns, and not a document a line."""
    sample = text[:SAMPLED_CHARACTERS]
    dialect = find_dialect(sample, lambda: False)
    rows = [[cell.strip() for cell in row] for _, row in islice(dialect.rows(sample), SAMPLED_ROWS)]
    width = _usual_width(rows)
    regular = [row for row in rows if len(row) == width]
    if len(regular) < 0.9 * len(rows) - 1 or not regular:
        return False
    named = width > 1 and (dialect.separator == "\t" or all(map(is_usual_name, regular[0])))
    return named or bool(numeric_columns(regular))


def find_dialect(text: str, quotes_tabbed: Callable[[], bool]) -> Dialect:
    """The dialect of the file that this text begins.

    `quotes_tabbed` says whether the whole file quotes its cells, and is asked only if it has tabs.
    """
    sample = text[:SAMPLED_CHARACTERS].rstrip("\0\x1a\r\n")

    def regularity(dialect: Dialect) -> float:
        rows = [row for _, row in islice(dialect.rows(sample), SAMPLED_ROWS)]
        width = _usual_width(rows)
        return sum(len(row) == width for row in rows) / len(rows) if width > 1 else 0

    if declared := re.match(r"sep=(.)\r?\n", sample):  # Excel's hint, which then counts as a title
        return Dialect(declared[1])
    lines = sample.split("\n", 20)[:20]
    if re.fullmatch(r"(?i)texts?|messages?|sentences?|comments?|reviews?", lines[0].strip()):
        return Dialect(NO_SEPARATOR)  # one column, whatever commas its sentences have
    if _is_prose_below_a_name(lines):
        return Dialect(NO_SEPARATOR)
    spaced_numbers = r" *[-+.\deE]+( +([-+.\deE]+|nan))+\s*"
    is_in_quotes = "".join(lines).count('"') % 2 or '"[' in "".join(lines)
    if len(lines) > 1 and not is_in_quotes and re.fullmatch(spaced_numbers, lines[-1] or lines[-2]):
        return Dialect(" ")  # as numpy.savetxt writes
    plain_tabs = Dialect("\t", quoted=False)
    if "\t" in sample and regularity(plain_tabs) > 0.95 and not quotes_tabbed():
        return plain_tabs
    for mark in SEPARATORS:
        if mark in sample and _quotes_with_apostrophes(
            sample.split("\n", SAMPLED_ROWS)[:SAMPLED_ROWS], mark
        ):
            apostrophes = Dialect(mark, True, "'", "\\" if "\\'" in sample else None)
            if regularity(apostrophes) >= max(0.9, regularity(Dialect(mark))):
                return apostrophes
    scores = {mark: regularity(Dialect(mark)) for mark in SEPARATORS if mark in sample}
    best = max(scores.values(), default=0)
    if not scores and regularity(Dialect(" ")) > 0.9:  # as R's write.table writes
        rows = [row for _, row in islice(Dialect(" ").rows(sample), 1, SAMPLED_ROWS)]
        if rows and 3 * len(numeric_columns(rows)) >= len(rows[0]):
            return Dialect(" ")
    if not best:
        return Dialect(NO_SEPARATOR)
    likely = [mark for mark, score in scores.items() if score >= best - 0.05]
    # A mark between the tags of every row looks regular too, but splits no header.
    if len(likely) > 1 and likely[0] not in lines[0] and not _has_header(sample, likely[0]):
        likely = [mark for mark in likely if scores[mark] == 1] or likely
    return Dialect(likely[0])


def _quotes_with_apostrophes(lines: list[str], separator: str) -> bool:
    """Whether cells begin and end with one, and none with a quotation mark."""
    text, mark = "\n".join(lines)[:20_000], re.escape(separator)
    if "'" not in text or re.search(rf'(?m)(^|{mark}) ?"', text):
        return False
    quoted = re.findall(rf"(?m)(?:^|{mark}) ?'((?:[^'\\\n]|''|\\.)*+)'(?=\r?$|{mark})", text)
    return 2 * len(quoted) >= len(lines) or any(separator in cell for cell in quoted)


def _has_header(sample: str, separator: str) -> bool:
    layout = find_layout(sample, None, Dialect(separator))
    return bool(layout and layout.header)


def _is_prose_below_a_name(lines: list[str]) -> bool:
    if len(lines) < 3 or not re.fullmatch(r"\w+", lines[0].strip()):
        return False
    below = "\n".join(lines[1:])
    return ", " in below and not re.search(r",\S|, [-\d]|[;|\t]", below)


def _usual_width(rows: list[Row]) -> int:
    """The commonest number of cells; of equally common ones, the earliest above one."""
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width], width > 1), default=0)


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _titles(rows: list[Row], width: int) -> int:
    """How many rows stand above the table."""
    typical = sorted(map(_filled, rows))[len(rows) // 2]
    count = next((at for at, row in enumerate(rows) if not _is_title(row, width, typical)), 0)
    while len(rows[count]) < width and names_numbers(rows[count + 1 :]):
        count += 1  # a title with a comma in it, above the true header
    # With no header below it, a row of the table's width is data with gaps.
    while count and len(rows[count - 1]) == width and not is_header(rows[count:]):
        count -= 1
    return count


def _is_title(row: Row, width: int, typical: int) -> bool:
    first = next(cell for cell in row if cell)
    if looks_like_number(first) and len(row) == width:
        return False
    if len(row) < width - 1 or first.startswith(("# ", "sep=")):
        return True
    lone = _filled(row) == 1 and typical > 1 and (bool(row[0]) or typical > 2)
    return lone or 2 * _filled(row) < typical
