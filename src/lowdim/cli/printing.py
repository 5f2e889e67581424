"""Results go to standard output, and notes to standard error."""

import json
import re
import sys
from argparse import Namespace
from typing import Any


def note(args: Namespace, text: str) -> None:
    if not args.quiet:
        print(_printable(text), file=sys.stderr)


def result(args: Namespace, record: dict[str, Any], text: str) -> None:
    print(json.dumps(record) if args.json else _printable(text))


def _printable(text: str) -> str:
    """Labels come from the data, and must neither steer the terminal nor defeat its encoding."""
    encoding = sys.stdout.encoding or "utf-8"
    harmless = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)
    return harmless.encode(encoding, "replace").decode(encoding)


def as_text(finding: str, tables: list[Any], written: Any) -> str:
    lines = [finding]
    for table in tables:
        if table.rows:
            lines += ["", f"{table.title}. {table.remark}" if table.remark else table.title]
            lines += aligned([table.header, *table.rows], table.sides)
    return "\n".join([*lines, "", f"Wrote {written}"] if written else lines)


def aligned(rows: list[list[str]], sides: str) -> list[str]:
    """Lines of a table. `sides` has < or > for each column."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            f"{cell:{side}{width}}" for cell, side, width in zip(row, sides, widths, strict=True)
        ).rstrip()
        for row in rows
    ]
