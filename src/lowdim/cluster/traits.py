"""What sets a group of rows apart, in words: its terms, its categories, its highs and lows."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import scipy.sparse as sp

from lowdim.rows.blocks import MemoryRows, dense
from lowdim.runtime.types import Array, Matrix, Sparse
from lowdim.tables.groups import Groups

OFFERED = 8
LEAST_EFFECT = 0.4  # in standard deviations
SAMPLED_ROWS = 20_000
LONGEST_WORD = 24


class Traits(Protocol):
    most: int = 3  # phrases in one name
    always_said: bool = False  # even if the region around has said it
    last_resort: bool = False

    def phrases(self, members: Sparse) -> list[list[str]]:
        """For each row of (groups, rows), what describes that group, the most telling first."""


def short(text: str) -> str:
    text = " ".join(text.split())
    # Long names often differ only at their ends.
    half = LONGEST_WORD // 2
    return text if len(text) <= LONGEST_WORD else f"{text[:half]}\u2026{text[1 - half :]}"


def _best(scores: Array, least: float) -> Array:
    top = np.argsort(-scores, kind="stable")[:OFFERED]
    return top[scores[top] > least]


@dataclass
class Terms(Traits):
    """Words that many of the group's texts have, and few others."""

    weights: Sparse
    words: list[str]
    unfit: Collection[str] = ()  # function words, which name nothing

    def __post_init__(self) -> None:
        rows = self.weights
        self._present = sp.csr_array(
            (np.ones_like(rows.data), rows.indices, rows.indptr), rows.shape
        )
        self._totals = np.bincount(rows.indices, minlength=rows.shape[1])
        # Abbreviations and codes tell a newcomer less than words do.
        self._clarity = np.array(
            [1.0 if not x.isascii() or (x.isalpha() and len(x) > 2) else 0.3 for x in self.words]
        )
        self._clarity *= [word not in self.unfit for word in self.words]

    def phrases(self, members: Sparse) -> list[list[str]]:
        counts = MemoryRows(members, 1 + members.shape[0] // 4).stack(lambda m: m @ self._present)
        sizes, found = np.diff(members.indptr), []
        for group, size in enumerate(sizes):
            entries = slice(*counts.indptr[group : group + 2])
            terms, having = counts.indices[entries], counts.data[entries]
            inside = (having - 0.5) / size
            outside = (self._totals[terms] - having + 1) / (members.shape[1] - size + 2)
            scores = inside**0.7 * np.log(inside / (outside + 0.005)) * (1 - outside) ** 2
            best = _best(scores * self._clarity[terms], 0)
            found.append([short(self.words[term]) for term in terms[best]])
        return found


@dataclass
class Label(Traits):
    """The label that most of the group has, or the two."""

    groups: Groups
    title: str
    most = 1
    always_said = True

    def phrases(self, members: Sparse) -> list[list[str]]:
        names, found = [short(name) for name in self.groups.names], []
        for shares in _shares(self.groups, members):
            first, second = (*np.argsort(-shares, kind="stable"), 0)[:2]
            # A bare number would not be read as a label.
            lead = "" if any(map(str.isalpha, names[first])) else f"{short(self.title)} "
            if shares[first] >= 0.7 or (shares[first] >= 0.45 and shares[second] < 0.2):
                found.append([f"{'mostly ' if shares[first] < 0.85 else ''}{lead}{names[first]}"])
            elif shares[first] + shares[second] >= 0.5:
                found.append([f"{lead}{names[first]} and {names[second]}"])
            else:
                found.append([])
        return found


def _shares(groups: Groups, members: Sparse) -> Array:
    """The (groups, values) share of each group's rows that have each value."""
    return dense(members @ groups.indicator()) / np.diff(members.indptr)[:, None]


@dataclass
class Columns(Traits):
    """Numbers that are high or low in the group, and categories that most of it has."""

    numbers: Matrix  # with NaN for gaps
    names: list[str]
    categories: dict[str, Groups]
    adjectives: tuple[str, str] = ("low", "high")
    most: int = 3
    last_resort: bool = False

    def phrases(self, members: Sparse) -> list[list[str]]:
        effects = self._effects(members)
        scores, phrases = [np.abs(effects)], []
        for title, groups in self.categories.items():
            shares = _shares(groups, members)
            usual = (
                np.bincount(groups.codes + 1, minlength=shares.shape[1] + 1)[1:] / members.shape[1]
            )
            scores.append(np.where(shares >= 0.7, 3.5 * (shares - usual), 0))
            is_plain = all(len(name) > 3 and name[:1].isalpha() for name in groups.names[:10])
            is_plain &= not {"true", "false"} & {name.lower() for name in groups.names[:2]}
            phrases += [
                short(x) if is_plain else f"{short(title)} {short(x)}" for x in groups.names
            ]

        def said(group: int, at: int) -> str:
            if at >= len(self.names):
                return phrases[at - len(self.names)]
            is_tick = set(np.unique(dense(self.numbers[:1000, [at]]))) == {0, 1}
            words = ("not ", "") if is_tick else [f"{word} " for word in self.adjectives]
            return f"{words[int(effects[group, at] > 0)]}{short(self.names[at])}"

        return [
            list(dict.fromkeys(said(group, at) for at in _best(row, LEAST_EFFECT)))
            for group, row in enumerate(np.hstack(scores))
        ]

    def _effects(self, members: Sparse) -> Array:
        """How far each group's mean lies from the mean of all, in standard deviations."""
        step = 1 + members.shape[1] * max(1, len(self.names) // 100) // (5 * SAMPLED_ROWS)
        members, values = members[:, ::step], self.numbers[::step].astype(np.float64)
        sizes = np.maximum(members.sum(axis=1), 1)[:, None]
        if sp.issparse(values):
            mean = values.mean(axis=0)
            spread = np.sqrt(np.maximum(values.power(2).mean(axis=0) - mean**2, 0))
            return (dense(members @ values) / sizes - mean) / np.where(spread > 0, spread, np.inf)
        known = np.isfinite(values)
        values = np.where(known, values, 0)
        values = known * (values - values.sum(axis=0) / np.maximum(known.sum(axis=0), 1))
        values /= np.maximum(np.abs(values).max(axis=0, initial=0), 1e-300)
        spread = np.sqrt(np.square(values).sum(axis=0) / np.maximum(known.sum(axis=0), 1))
        return (members @ values) / sizes / np.where(spread > 0, spread, np.inf)


def image_zones(rows: Array, shape: tuple[int, ...]) -> Columns:
    """Images as the brightness of nine zones, since pixels are too many to name."""
    down, across = (np.arange(side) * 3 // side for side in shape[:2])
    zones = np.repeat((3 * down[:, None] + across).reshape(-1), int(np.prod(shape[2:])))
    names = [
        f"{height} {side}".strip() or "middle"
        for height in ("top", "", "bottom")
        for side in ("left", "", "right")
    ]
    sums = rows @ np.eye(9, dtype=rows.dtype)[zones]
    words = ("empty", "filled") if is_ink(rows, shape) else ("dark", "bright")
    return Columns(sums, names, {}, words, most=1, last_resort=True)


def is_ink(rows: Array, shape: tuple[int, ...]) -> bool:
    """Whether the images are marks on nothing, such as handwriting, and not photographs."""
    sample = rows[:: 1 + len(rows) // 200]
    return len(shape) == 2 and bool(np.median(sample[:, [0, -1]]) <= sample.min())
