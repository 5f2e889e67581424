"""The benchmark page: a table for each job, under a heading that names the job and its size."""

import re
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"


def table(header, rows):
    """Markdown, with figures to the right."""
    rule = ["---"] + ["---:"] * (len(header) - 1)
    return "".join(f"| {' | '.join(map(str, cells))} |\n" for cells in [header, rule, *rows])


def publish(title, body, verdict=""):
    """Print a section, and put it on the page in place of its last version."""
    section = f"### {title}{verdict and ': ' + verdict}\n\n{body.strip()}\n\n"
    print(section, end="", flush=True)
    earlier = re.compile(rf"^### {re.escape(title)}(: .*)?\n(?:(?!#).*\n)*", re.MULTILINE)
    text, found = earlier.subn(lambda match: section, PAGE.read_text() + "\n")
    PAGE.write_text((text if found else text + section).rstrip() + "\n")
