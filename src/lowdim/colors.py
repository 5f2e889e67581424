"""One colour for each group of rows, the same in pictures and on pages."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lowdim.runtime.types import Array
from lowdim.tables.groups import Groups, naturally

# The first seven are Okabe and Ito's, which stay apart under the common colour blindnesses.
PALETTE = (
    "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#d6c520",
    "#7a4fc9", "#8c5a2b", "#c2185b", "#7cb518", "#1b9aaa", "#ff8a80", "#44518f",
    "#b39ddb", "#556b2f", "#e040fb", "#c9a77c", "#5fe0b7", "#8b1e1e",
)  # fmt: skip
# From low to high it grows steadily lighter, so its order needs no colour vision.
RAMP = "#3b2f80", "#2a6f9e", "#1fa187", "#86c943", "#f2c40f"
OTHER, BLANK = "#8e949c", "#c5c9cf"


def ramp(count: int) -> list[str]:
    stops = np.array([list(bytes.fromhex(color[1:])) for color in RAMP])
    places = np.linspace(0, len(RAMP) - 1, count)
    mixed = np.array([np.interp(places, range(len(RAMP)), part) for part in stops.T], np.uint8)
    return [f"#{bytes(color).hex()}" for color in np.ascontiguousarray(mixed.T)]


@dataclass(frozen=True, eq=False)
class Coloring:
    codes: Array  # for each row, its place in the lists below
    names: list[str]
    colors: list[str]

    @classmethod
    def of(cls, groups: Groups) -> Self:
        """Groups beyond the palette share a grey."""
        shown = list(range(len(groups.names)))
        if not groups.ordered:
            shown = sorted(shown[: len(PALETTE)], key=lambda at: naturally(groups.names[at]))
        code_of = np.append(np.full(len(groups.names), len(shown)), len(shown) + 1)
        code_of[shown] = np.arange(len(shown))
        names = [*(groups.names[at] for at in shown), "(other)", "(none)"]
        colors = [*(ramp(len(shown)) if groups.ordered else PALETTE[: len(shown)]), OTHER, BLANK]
        codes = code_of[groups.codes]
        used = np.flatnonzero(np.bincount(codes))
        codes = np.searchsorted(used, codes).astype(np.uint8)
        return cls(codes, [names[at] for at in used], [colors[at] for at in used])
