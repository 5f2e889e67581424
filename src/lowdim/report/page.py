"""A map as one HTML file that opens from disk."""

import base64
import hashlib
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup

from lowdim.io.dataset import Dataset, numbered
from lowdim.plot.colors import Coloring
from lowdim.runtime.errors import counted
from lowdim.runtime.types import Array
from lowdim.tables.columns import written
from lowdim.tables.roles import CATEGORY, DATE, ID, LABEL, NUMBER

SCRIPTS = ("camera.js", "painter.js", "gestures.js", "main.js")
MOST_COLUMNS = 12
LONGEST_TEXT = 240
# A page is made to be sent, so what it says about its rows is held to about this many characters.
BUDGET = 8_000_000


def map_page(
    coordinates: Array, dataset: Dataset, title: str, subtitle: str, notes: list[str]
) -> str:
    viewer = files("lowdim.report") / "viewer"
    script = "\n".join((viewer / name).read_text("utf-8") for name in SCRIPTS)
    spread = np.ptp(coordinates, axis=0).max() or 1
    data = {
        "points": _packed(((coordinates - coordinates.min(axis=0)) / spread).astype("<f4")),
        "ids": None if dataset.ids == numbered(len(dataset)) else dataset.ids,
        "colorings": [
            {
                "title": name,
                "names": coloring.names,
                "colors": coloring.colors,
                "codes": _packed(coloring.codes),
            }
            for name, coloring in colorings(dataset).items()
        ],
        "fields": list(_fields(dataset).items()),
    }
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment.from_string((viewer / "page.html").read_text("utf-8")).render(
        title=title,
        subtitle=subtitle,
        notes=notes,
        data=data,
        style=Markup((viewer / "page.css").read_text("utf-8")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def contents(dataset: Dataset) -> str:
    """What of the data the page holds, for someone who is about to send it."""
    parts = ["ids"]
    if dataset.labels is not None:
        parts.append("labels")
    if columns := _shown_columns(dataset):
        parts.append(counted(len(columns), "column"))
    if dataset.texts is not None:
        parts.append(f"the first {_text_length(dataset)} characters of each text")
    return f"The page holds: points, {', '.join(parts)}."


def colorings(dataset: Dataset) -> dict[str, Coloring]:
    """By the label first, then by each column of categories."""
    values = {} if dataset.labels is None else {_label_title(dataset): dataset.labels}
    if dataset.table is not None:
        names = [name for name in _shown_columns(dataset) if dataset.roles[name] == CATEGORY]
        values |= {name: dataset.table[name] for name in names}
    return {name: Coloring.of(column, len(dataset)) for name, column in values.items()}


def _label_title(dataset: Dataset) -> str:
    return ", ".join(dataset.columns(LABEL)) or "label"


def _shown_columns(dataset: Dataset) -> list[str]:
    if dataset.cells is None:
        return []
    names = dataset.columns(CATEGORY) + dataset.columns(ID, DATE, NUMBER)
    chosen = set(names[: max(1, min(MOST_COLUMNS, BUDGET // (16 * len(dataset))))])
    return [
        name
        for name in dataset.roles
        if name in chosen and written(dataset.cells[name]).to_pylist() != dataset.ids
    ]


def _text_length(dataset: Dataset) -> int:
    return max(20, min(LONGEST_TEXT, BUDGET // len(dataset)))


def _fields(dataset: Dataset) -> dict[str, list[Any]]:
    """What the hover card says of each row. Text has no name above it."""
    fields: dict[str, list[Any]] = {}
    if (labels := dataset.label_texts()) is not None:
        fields[_label_title(dataset)] = labels
    if dataset.cells is not None:
        fields |= {
            name: [_start(cell, 60) for cell in written(dataset.cells[name]).to_pylist()]
            for name in _shown_columns(dataset)
        }
    if dataset.texts is not None:
        fields[""] = [_start(text, _text_length(dataset)) for text in dataset.texts]
    return fields


def _start(text: str, length: int) -> str:
    start = " ".join(text[:length].split())
    return f"{start}\u2026" if len(text) > length else start


def _packed(array: Array) -> str:
    return base64.b64encode(array.tobytes()).decode()
