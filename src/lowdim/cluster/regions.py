"""Named groups of alike rows, at up to three levels of detail."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
import scipy.sparse as sp

from lowdim.cluster.louvain import nested_groups
from lowdim.cluster.traits import Traits
from lowdim.runtime.state import Saved, declared
from lowdim.runtime.types import Array

MOST_PHRASES = 3
NAME_LENGTH = 44
SAMPLED_MEMBERS = 150


@dataclass(frozen=True, eq=False)
class Region:
    name: str
    rows: Array = field(repr=False)
    level: int = 0  # 0 is the coarsest
    parts: list["Region"] = field(default_factory=list, repr=False)  # those of the next level

    saved_state: ClassVar = declared("name", "rows", "level", Saved("parts", part=lambda: Region))

    @property
    def size(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"<Region {self.name!r} of {self.size:,} rows>"

    def spot(self, coordinates: Array, width: float) -> Array:
        """Where its name goes on a map of this width: where its points are densest, or above."""
        points = coordinates[self.rows[:: 1 + self.size // SAMPLED_MEMBERS], :2]
        distances = np.hypot(*(np.subtract.outer(axis, axis) for axis in points.T))
        nearest = distances.argsort(axis=1)[:, : 1 + len(points) // 2]
        best = np.take_along_axis(distances, nearest, axis=1).sum(axis=1).argmin()
        spot, close = np.median(points[nearest[best]], axis=0), points[distances[best] < width / 12]
        would_hide_them = np.ptp(close[:, 1]) < width / 16 and len(close) > 0.8 * len(points)
        if would_hide_them:
            spot[1] = close[:, 1].max() + width / 45
        return spot


def by_level(regions: list[Region]) -> list[list[Region]]:
    levels = []
    while regions:
        levels.append(regions)
        regions = [part for region in regions for part in region.parts]
    return levels


def find_regions(neighbors: Array, traits: list[Traits], rng: np.random.Generator) -> list[Region]:
    """The coarsest, largest first. Earlier `traits` have the first say in a name."""
    whole = Region("", np.arange(len(neighbors)))
    # For each row, its region on the level above, and the phrases of that region's name.
    above: list[tuple[Region, list[str]]] = [(whole, [])]
    codes_above = np.zeros(len(neighbors), int)
    for level, codes in enumerate(nested_groups(neighbors, rng)):
        rows = np.flatnonzero((codes >= 0) & (codes_above >= 0))
        if not len(rows):
            break
        numbers = np.unique(codes[rows], return_inverse=True)[1]
        ones = np.ones(len(rows), np.float32)
        members = sp.csr_array((ones, (numbers, rows)), shape=(numbers.max() + 1, len(codes)))
        said = [each.phrases(members) for each in traits]
        taken: set[str] = set()
        found = []
        for number, own in enumerate(np.split(members.indices, members.indptr[1:-1])):
            parent, phrases = above[codes_above[own[0]]]
            name = parent.name
            if not level or parent.size > len(own):
                offers = [(each, some[number]) for each, some in zip(traits, said, strict=True)]
                phrases = _chosen(offers, phrases, taken)
                name = ", ".join(phrases) or "no clear trait"
            parent.parts.append(Region(name := _distinct(name, taken), own, level))
            taken.add(name)
            found.append((parent.parts[-1], phrases))
        above, codes_above = found, np.full(len(codes), -1)
        codes_above[rows] = numbers
    return whole.parts


def _chosen(
    offers: list[tuple[Traits, list[str]]], inherited: list[str], taken: set[str]
) -> list[str]:
    """The phrases of one name. It avoids its parent's, and adds one if the name is taken."""
    phrases: list[str] = []
    spare: list[str] = []
    for traits, offered in offers:
        fresh = (
            offered[:1] if traits.always_said else [x for x in offered if x not in inherited[:2]]
        )
        room = 0 if traits.last_resort and (phrases and not inherited) else traits.most
        phrases, spare = phrases + fresh[:room], spare + fresh[room:]
    phrases, spare = phrases[:MOST_PHRASES], phrases[MOST_PHRASES:] + spare
    while len(phrases) > 1 and len(", ".join(phrases)) > NAME_LENGTH:
        spare.insert(0, phrases.pop())
    used = [set(name.split(", ")) for name in taken]  # the order of phrases does not count
    if set(phrases) in used:
        other = next((x for x in spare if {*phrases, x} not in used), None)
        phrases += [other] if other else []
    return phrases or inherited


def _distinct(name: str, taken: set[str]) -> str:
    names = (name if number == 1 else f"{name} ({number})" for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)
