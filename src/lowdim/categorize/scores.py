"""How well predicted labels match the true ones."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from lowdim.features.labels import Labels, spelling_key
from lowdim.runtime.errors import InputError, listed


def f1(right: float, predicted: float, true: float) -> float:
    return 2 * right / (predicted + true) if right else 0.0


@dataclass(frozen=True)
class LabelScore:
    precision: float
    recall: float
    f1: float
    support: int


@dataclass(frozen=True)
class Evaluation:
    documents: int
    micro_f1: float
    macro_f1: float
    per_label: dict[str, LabelScore]  # most frequent first
    unknown_labels: list[str]  # which the model has never seen; they count as missed


def score(
    truth: Labels,
    predictions: Sequence[Any],
    classes: Collection[Any],
    left_out: Collection[Any] = (),
    labelled_only: bool = False,
) -> Evaluation:
    """Score one prediction for each labelled row. Labels `left_out` on purpose do not count.

    With `labelled_only`, only the `classes` count, and only the rows that have one of them.
    """
    known, ignored = set(map(_name, classes)), set(map(_name, left_out))
    as_learned = {_key(name): name for name in known | ignored}

    def named(label: Any) -> str:
        name = _name(label)
        return name if name in known else as_learned.get(_key(name), name)

    right: Counter[str] = Counter()
    predicted: Counter[str] = Counter()
    true: Counter[str] = Counter()
    documents = 0
    for labels, guess in zip(truth.lists, predictions, strict=True):
        actual = set(map(named, labels)) - ignored
        if labelled_only and not (actual := actual & known):
            continue
        guessed = set(map(_name, guess if isinstance(guess, list) else [guess]))
        right.update(actual & guessed)
        predicted.update(guessed)
        true.update(actual)
        documents += 1
    if not documents:
        raise InputError(f"No document has one of the model's labels: {listed(classes)}.")

    per_label = {
        name: LabelScore(
            right[name] / (predicted[name] or 1),
            right[name] / (true[name] or 1),
            f1(right[name], predicted[name], true[name]),
            true[name],
        )
        for name in sorted(true | predicted, key=lambda name: (-true[name], name))
    }
    micro = f1(right.total(), predicted.total(), true.total())
    macro = sum(label.f1 for label in per_label.values()) / (len(per_label) or 1)
    return Evaluation(documents, micro, macro, per_label, sorted(set(true) - known))


def _name(label: Any) -> str:
    """A file gives "3" for the label that Python code gave as 3, or through pandas as 3.0."""
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


def _key(name: str) -> str:
    key = spelling_key(name)
    return {"true": "1", "false": "0"}.get(key, key)
