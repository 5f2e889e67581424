"""What a recipe makes of some rows."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from lowdim.categorize.scores import f1
from lowdim.runtime.types import Array

SWEEP = np.arange(1, 31) / 100


@dataclass(frozen=True, eq=False)
class Verdicts:
    """A recipe's output. All but `neurons` are (rows, labels)."""

    strengths: Array  # what the threshold applies to: cosines, or the probabilities themselves
    probabilities: Array
    chosen: Array
    neurons: Array  # each row's, in the first-level map


def summed_over_duplicates(values: Array, duplicate_keys: Array) -> Array:
    """For each row, the sum of the values of all rows that are copies of it, itself included."""
    group = np.unique(duplicate_keys, return_inverse=True)[1]
    members = sp.csr_array((np.ones(len(group)), (group, np.arange(len(group)))))
    return (members @ values)[group]


def highest(strengths: Array) -> Array:
    return strengths.argmax(axis=1)[:, None] == np.arange(strengths.shape[1])


def micro_f1(chosen: Array, truth: Array) -> float:
    return f1(*(int(np.count_nonzero(flags)) for flags in (chosen & truth, chosen, truth)))


def best_threshold(strengths: Array, truth: Array, candidates: Array = SWEEP) -> float:
    """The candidate with the highest micro-F1."""
    return float(candidates[np.argmax([micro_f1(strengths >= cut, truth) for cut in candidates])])
