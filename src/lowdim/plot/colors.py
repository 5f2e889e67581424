"""One colour for each label, the same in pictures and on pages."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from lowdim.features.labels import Labels
from lowdim.runtime.types import Array

# The first seven are Okabe and Ito's, which stay apart under the common colour blindnesses.
PALETTE = (
    "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#d6c520",
    "#7a4fc9", "#8c5a2b", "#c2185b", "#7cb518", "#1b9aaa", "#ff8a80", "#44518f",
    "#b39ddb", "#556b2f", "#e040fb", "#c9a77c", "#5fe0b7", "#8b1e1e",
)  # fmt: skip
OTHER, BLANK = "#8e949c", "#c5c9cf"


@dataclass(frozen=True)
class Coloring:
    codes: Array  # for each row, its place in the lists below
    names: list[str]
    colors: list[str]

    @classmethod
    def of(cls, values: Iterable[Any], count: int) -> Self:
        """A row with several labels shows its commonest. Labels beyond the palette share a grey."""
        labels = Labels.parse(values, count)
        rank = {label: place for place, label in enumerate(labels.by_frequency())}
        shown = [str(min(some, key=rank.__getitem__)) if some else None for some in labels.lists]
        commonest = Counter(filter(None, shown)).most_common(len(PALETTE))
        names = sorted((name for name, _ in commonest), key=_natural)
        code_of = {None: len(names) + 1} | {name: code for code, name in enumerate(names)}
        codes = np.full(count, len(names) + 1)
        codes[labels.rows] = [code_of.get(name, len(names)) for name in shown]

        colors, names = [*PALETTE[: len(names)], OTHER, BLANK], [*names, "(other)", "(none)"]
        used, codes = np.unique(codes, return_inverse=True)
        return cls(codes.astype(np.uint8), [names[at] for at in used], [colors[at] for at in used])


def _natural(name: str) -> list[Any]:
    """Puts 2 before 10."""
    return [
        int(part) if at % 2 else part
        for at, part in enumerate(re.split(r"(\d{1,18})", name.lower()))
    ]
