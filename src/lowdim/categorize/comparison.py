"""LSI, random mapping and both together, side by side: what each costs, and what it is worth."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from lowdim.categorize.categorizer import REDUCERS, new_reducer, new_vectorizer
from lowdim.categorize.labelling import taken
from lowdim.categorize.scores import Evaluation, score
from lowdim.categorize.som_classifier import SOMClassifier
from lowdim.categorize.verdicts import SWEEP, highest, micro_f1
from lowdim.features.labels import Labels
from lowdim.rows.lengths import unit_rows
from lowdim.runtime.progress import progress
from lowdim.runtime.types import Array, Sparse

SIZES = 1 / 8, 1 / 4, 1 / 2, 1
LEAST_DIFFERENCE = 0.005


@dataclass(frozen=True)
class Run:
    reducer: str
    k: int
    seed: int
    reduce_seconds: float
    micro_f1: float
    macro_f1: float
    threshold: float  # learned from the training texts
    f1_by_threshold: dict[str, float]  # on the test texts, to look at and not to choose by


@dataclass(frozen=True)
class Cost:
    reducer: str
    documents: int
    reduce_seconds: float


@dataclass(frozen=True)
class Comparison:
    runs: list[Run]
    costs: list[Cost]  # at the largest k
    baseline_micro_f1: float  # of a linear SVM on all terms
    baseline_macro_f1: float
    recipe: str
    trained_on: int
    tested_on: int
    terms: int
    multilabel: bool = True  # if not, the highest score wins and no threshold is used

    def of(self, reducer: str, k: int, figure: str = "micro_f1") -> Array:
        """A figure for each seed."""
        return np.array(
            [getattr(run, figure) for run in self.runs if (run.reducer, run.k) == (reducer, k)]
        )

    @property
    def settings(self) -> list[tuple[str, int]]:
        return list(dict.fromkeys((run.reducer, run.k) for run in self.runs))

    @property
    def best(self) -> tuple[str, int]:
        return max(self.settings, key=lambda setting: self.of(*setting).mean())

    @property
    def smallest(self) -> tuple[str, int]:
        """The smallest k that trails the best by no more than its seeds differ."""
        best = self.of(*self.best)
        least = best.mean() - max(best.std(), LEAST_DIFFERENCE)
        enough = [setting for setting in self.settings if self.of(*setting).mean() >= least]
        return min(enough, key=lambda setting: (setting[1], -self.of(*setting).mean()))

    @property
    def finding(self) -> str:
        best, smallest = self.best, self.smallest
        top, small = (f"{reducer} at k = {k}" for reducer, k in (best, smallest))
        size = f"{small} is as good ({self.of(*smallest).mean():.3f})"
        return (
            f"The best is {top}, with a micro-F1 of {self.of(*best).mean():.3f}. "
            f"{'No smaller k is as good' if best == smallest else size}. "
            f"A linear SVM on all terms gets {self.baseline_micro_f1:.3f}."
        )


def compare(
    train: tuple[list[str], list[Any]],
    test: tuple[list[str], list[Any]],
    ks: Sequence[int],
    seeds: Sequence[int],
    *,
    recipe: str = "classic",
    top: int | None = None,
    normalize: bool = True,
    training: str = "batch",
    n_random: int | None = None,
    language: str = "english",
    skip: Any = None,
) -> Comparison:
    """Scores are on the test texts that have one of the learned labels."""
    known, asked = (Labels.parse(labels, len(texts)) for texts, labels in (train, test))
    vectorizer = new_vectorizer(recipe, len(known.rows), language, skip)
    terms = vectorizer.fit_transform(taken(train[0], known.rows))
    new_terms = vectorizer.transform(taken(test[0], asked.rows))
    labels = taken(train[1], known.rows)
    ks = sorted({min(k, *terms.shape) for k in ks})  # LSI can have no more

    def reduced(name: str, k: int, seed: int, rows: Sparse) -> tuple[Any, Array, float]:
        reducer, start = new_reducer(name, k, n_random, rows.shape, seed), time.perf_counter()
        return reducer, reducer.fit_transform(rows), round(time.perf_counter() - start, 5)

    runs, scaled = [], unit_rows if normalize else np.asarray
    with progress("Comparing", len(REDUCERS) * len(ks) * len(seeds)) as advance:
        for name, k in product(REDUCERS, ks):
            reduced(name, k, 0, terms[:500])  # so that no time includes loading a kernel
            for seed in seeds:
                reducer, rows, seconds = reduced(name, k, seed, terms)
                model = SOMClassifier(recipe, training=training, top=top, random_state=seed)
                model.fit(scaled(rows), labels)
                verdicts = model.judge(scaled(reducer.transform(new_terms)))[0]
                scores, truth = score(
                    asked, model.label_lists(verdicts), model.classes_.tolist(), (), True
                )
                strengths, truth = verdicts.strengths[scores.scored], truth[scores.scored]
                sweep = {f"{cut:.2f}": micro_f1(strengths >= cut, truth) for cut in SWEEP}
                figures = scores.micro_f1, scores.macro_f1, model.threshold_
                runs.append(Run(name, k, seed, seconds, *figures, sweep))
                advance()

    sizes = sorted({max(1, round(share * len(labels))) for share in SIZES})
    costs = [
        Cost(name, size, reduced(name, max(ks), 0, terms[:size])[2])
        for name in REDUCERS
        for size in sizes
    ]
    svm = _linear_svm(unit_rows(terms), known, unit_rows(new_terms), asked, model)
    shape = len(labels), svm.documents, terms.shape[1]
    return Comparison(runs, costs, svm.micro_f1, svm.macro_f1, recipe, *shape, model.multilabel_)


def _linear_svm(
    terms: Sparse, known: Labels, new_terms: Sparse, asked: Labels, like: SOMClassifier
) -> Evaluation:
    """scikit-learn's, on its defaults, one for each label."""
    from sklearn.svm import LinearSVC

    classes = like.classes_.tolist()
    truth = known.only(classes).indicator(classes).toarray() > 0
    scores = np.column_stack([
        LinearSVC(random_state=0).fit(terms, has).decision_function(new_terms)
        if not has.all() else np.ones(new_terms.shape[0])
        for has in truth.T
    ])  # fmt: skip
    chosen = scores > 0 if like.multilabel_ else highest(scores)
    return score(asked, [like.classes_[row].tolist() for row in chosen], classes, (), True)[0]
