"""Pictures written straight to a file, with no screen involved."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lowdim.io.output import replacing


@contextmanager
def picture(path: Path, panels: int = 1) -> Iterator[list[Axes]]:
    figure = Figure(figsize=(7 * panels + 2, 7), layout="constrained")
    yield list(figure.subplots(1, panels, squeeze=False)[0])
    with replacing(path) as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # one warning for every character
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=150)
