"""Scores as one self-contained page: the finding, then figures, then tables."""

import base64
from collections.abc import Callable
from pathlib import Path
from typing import Any

from lowdim import plot
from lowdim.categorize.comparison import Comparison
from lowdim.categorize.scores import Evaluation
from lowdim.features.contacts import masked
from lowdim.io.dataset import Dataset
from lowdim.io.output import replacing
from lowdim.plot.files import svg_of
from lowdim.report import tables
from lowdim.report.contents import masking_of
from lowdim.report.templates import render
from lowdim.runtime.errors import counted

LISTED, LETTERS = 200, 300


def write_evaluation(
    path: Path, title: str, scores: Evaluation, dataset: Dataset, notes: list[str]
) -> str:
    """Returns a sentence on what the report holds, for someone who is about to send it."""
    figures = {"F1 of each label": plot.f1_by_label, "Confusions": plot.confusion}
    listed = tables.of_evaluation(scores, dataset, LISTED, LETTERS)
    listed[1] = listed[1]._replace(rows=listed[1].rows[:20])
    _write(path, title, tables.finding(scores), notes, figures, scores, listed)
    held = "The report holds: the labels, their scores"
    if not (suspects := len(listed[2].rows)):
        return f"{held}."
    held += f", and the ids of {counted(suspects, 'disputed row')}"
    if dataset.texts is None:
        return f"{held}."
    return f"{held}, with the first {LETTERS} characters of each text{masking_of(dataset)}."


def write_comparison(path: Path, title: str, found: Comparison, notes: list[str]) -> str:
    """Returns a sentence on what the report holds."""
    figures = {
        "F1 against k": plot.f1_by_k,
        "F1 against the threshold": plot.f1_by_threshold,
        "Cost against k": plot.cost_by_k,
        "Cost against the size of the corpus": plot.cost_by_size,
    }
    notes = [*notes, "The sweep of thresholds is on test data. It is shown, and chooses nothing."]
    _write(path, title, found.finding, notes, figures, found, tables.of_comparison(found))
    return "The report holds: scores and times, and no row of the data."


def _write(
    path: Path,
    title: str,
    finding: str,
    notes: list[str],
    figures: dict[str, Callable[..., Any]],
    subject: Any,
    listed: list[tables.Table],
) -> None:
    images = {
        name: base64.b64encode(svg_of(draw, subject)).decode() for name, draw in figures.items()
    }
    values = {"title": title, "finding": finding, "notes": masked(notes)}
    page = render("report.html", figures=images, tables=listed, **values)
    with replacing(path) as file:
        file.write(page.encode(errors="replace"))
