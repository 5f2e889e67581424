"""A corpus in two parts, to compare reducers on."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lowdim.categorize.labelling import taken
from lowdim.io.dataset import Dataset
from lowdim.runtime.errors import counted

HELD_OUT = 0.25

Split = tuple[list[str], list[Any]]


def two_parts(
    dataset: Dataset, read: Callable[[str], Dataset], seed: int, notes: list[str]
) -> tuple[Split, Split]:
    """A train and a test split: the input's own, from `read`, or else a random quarter."""
    texts, labels = dataset.require_texts(), dataset.require_labels()
    if dataset.has_splits:
        train, test = read("train"), read("test")
        notes.append("Trained on the input's train split, and tested on its test split.")
        return (train.texts, train.require_labels()), (test.texts, test.require_labels())
    labelled = np.flatnonzero([label is not None for label in labels])
    # Copies of a text go to the same side, or the test would hold texts that were learned.
    distinct = list(dict.fromkeys(texts[row].strip() for row in labelled))
    order = np.random.default_rng(seed).permutation(len(distinct))
    held_out = {distinct[at] for at in order[: max(1, int(HELD_OUT * len(order)))]}
    is_tested = np.array([texts[row].strip() in held_out for row in labelled], bool)
    tested, trained = labelled[is_tested], labelled[~is_tested]
    notes += [*dataset.notes, f"Held out {counted(len(tested), 'document')} at random, to test on."]
    first, second = ((taken(texts, rows), taken(labels, rows)) for rows in (trained, tested))
    return first, second
