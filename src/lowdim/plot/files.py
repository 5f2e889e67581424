"""Pictures written straight to a file, with no screen involved."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lowdim.io.output import replacing


@contextmanager
def picture(path: Path, panels: int = 1) -> Iterator[list[Axes]]:
    figure = Figure(figsize=(7 * panels + 2, 7), layout="constrained")
    yield list(figure.subplots(1, panels, squeeze=False)[0])
    with replacing(path) as file:
        _save(figure, file, path.suffix[1:].lower())


def svg_of(draw: Callable[..., Any], subject: Any) -> bytes:
    figure, file = Figure(figsize=(6, 4.8), layout="constrained"), io.BytesIO()
    draw(subject, ax=figure.subplots())
    _save(figure, file, "svg")
    return file.getvalue()


def _save(figure: Figure, file: BinaryIO, kind: str) -> None:
    # Text stays text in an SVG, so that the reader's fonts draw any script.
    with warnings.catch_warnings(), rc_context({"svg.fonttype": "none"}):
        warnings.filterwarnings("ignore", "Glyph .* missing")  # one warning for every character
        figure.savefig(file, format=kind, dpi=150)
