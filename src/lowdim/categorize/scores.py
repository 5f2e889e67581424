"""How well predicted labels match the true ones."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from typing import Any, ClassVar

import numpy as np

from lowdim.features.labels import Labels, loose_key
from lowdim.runtime.errors import InputError, listed
from lowdim.runtime.state import Saved, declared
from lowdim.runtime.types import Array

NONE = "(none)"  # what a missed label was taken for, or a false one stood in for


def f1(right: float, predicted: float, true: float) -> float:
    return 2 * right / (predicted + true) if right else 0.0


@dataclass(frozen=True)
class LabelScore:
    precision: float
    recall: float
    f1: float
    support: int

    saved_state: ClassVar = declared("precision", "recall", "f1", "support")


@dataclass(frozen=True)
class Confusion:
    true: str
    predicted: str
    count: int

    saved_state: ClassVar = declared("true", "predicted", "count")


@dataclass(frozen=True)
class Suspect:
    row: int
    given: list[Any]
    likely: list[Any]
    doubt: float  # the model's probability that the given labels are wrong

    saved_state: ClassVar = declared("row", "given", "likely", "doubt")


@dataclass(frozen=True)
class Evaluation:
    documents: int
    micro_precision: float
    micro_recall: float
    micro_f1: float
    macro_precision: float
    macro_recall: float
    macro_f1: float
    per_label: dict[str, LabelScore] = field(repr=False)  # most frequent first
    confusions: list[Confusion] = field(repr=False)  # likewise
    unknown_labels: list[str]  # which the model has never seen; they count as missed
    scored: Array = field(repr=False, compare=False)  # which of the labelled rows
    suspects: list[Suspect] = field(default_factory=list, repr=False)  # the likeliest first
    seen_in_training: int = 0

    saved_state: ClassVar = declared(
        "documents", "micro_precision", "micro_recall", "micro_f1", "macro_precision",
        "macro_recall", "macro_f1", "unknown_labels", "scored", "seen_in_training",
        Saved("per_label", part=LabelScore), Saved("confusions", part=Confusion),
        Saved("suspects", part=Suspect),
    )  # fmt: skip


def score(
    truth: Labels,
    predictions: Sequence[list[Any]],
    classes: Sequence[Any],
    left_out: Collection[Any] = (),
    labelled_only: bool = False,
) -> tuple[Evaluation, Array]:
    """Score a list of labels for each labelled row. Also says which row has which of the classes.

    Labels `left_out` on purpose do not count. With `labelled_only`, only the `classes` count, and
    only the rows that have one of them.
    """
    column = {_name(label): number for number, label in enumerate(classes)}
    ignored = set(map(_name, left_out))
    as_learned = {loose_key(name): name for name in column.keys() | ignored}

    @cache
    def named(label: Any) -> str:
        name = _name(label)
        return name if name in column else as_learned.get(loose_key(name), name)

    given, scored = np.zeros((len(predictions), len(classes)), bool), []
    outcomes: Counter[tuple[frozenset[str], frozenset[str]]] = Counter()
    for row, (labels, guesses) in enumerate(zip(truth.lists, predictions, strict=True)):
        actual = frozenset(map(named, labels)) - ignored
        known = actual.intersection(column) if not actual <= column.keys() else actual
        for name in known:
            given[row, column[name]] = True
        if known or not labelled_only:
            outcomes[known if labelled_only else actual, frozenset(map(named, guesses))] += 1
            scored.append(row)
    if not scored:
        raise InputError(f"No document has one of the model's labels: {listed(classes)}.")
    return _tallied(outcomes, column.keys(), np.array(scored)), given


def _tallied(outcomes: Counter[Any], known: Collection[str], scored: Array) -> Evaluation:
    right, predicted, true = Counter[str](), Counter[str](), Counter[str]()
    confused: Counter[tuple[str, str]] = Counter()
    for (actual, guessed), count in outcomes.items():
        for tally, names in (right, actual & guessed), (predicted, guessed), (true, actual):
            tally.update(dict.fromkeys(names, count))
        if actual != guessed:
            pairs = product(sorted(actual - guessed) or [NONE], sorted(guessed - actual) or [NONE])
            confused.update(dict.fromkeys(pairs, count))

    def figures(right: int, predicted: int, true: int) -> tuple[float, float, float]:
        return right / (predicted or 1), right / (true or 1), f1(right, predicted, true)

    names = sorted(true | predicted, key=lambda name: (-true[name], name))
    each = {name: figures(right[name], predicted[name], true[name]) for name in names}
    macro = np.mean(list(each.values()) or [(0, 0, 0)], axis=0).tolist()
    return Evaluation(
        len(scored),
        *figures(right.total(), predicted.total(), true.total()),
        macro[0],
        macro[1],
        macro[2],
        {name: LabelScore(*each[name], true[name]) for name in names},
        [Confusion(*pair, count) for pair, count in confused.most_common()],
        sorted(set(true) - set(known)),
        scored,
    )


def _name(label: Any) -> str:
    """A file gives "3" for the label that Python code gave as 3, or through pandas as 3.0."""
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)
