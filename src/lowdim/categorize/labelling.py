"""What the categoriser of texts and the classifier of numbers have in common."""

from dataclasses import dataclass, replace
from itertools import pairwise, starmap
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from lowdim.categorize import svm
from lowdim.categorize.accurate import Accurate
from lowdim.categorize.classic import Classic
from lowdim.categorize.examples import Examples
from lowdim.categorize.row_features import RowFeatures
from lowdim.categorize.scores import Evaluation, Suspect, score
from lowdim.categorize.verdicts import Verdicts, highest
from lowdim.features.labels import Labels
from lowdim.features.utf8 import text_spans
from lowdim.neighbors.duplicates import HashTable
from lowdim.rows.dask import blockwise
from lowdim.runtime.checks import check_count, check_number
from lowdim.runtime.errors import InputError, check_choice, listed
from lowdim.runtime.estimator import threaded
from lowdim.runtime.state import Lengths, Saved, declared
from lowdim.runtime.threads import spans
from lowdim.runtime.types import Array, Matrix, Sparse

RECIPES = ("accurate", "classic")
MOST_LABELS = 5000
WORDS = 8
CHARACTERS_AT_ONCE, ROWS_AT_ONCE = 2**22, 8192


@dataclass(frozen=True, eq=False)
class Encoded:
    """An input as a recipe takes it."""

    rows: Matrix  # reduced
    features: Sparse | None  # for the accurate recipe's SVMs
    blank: Array  # which are texts with no known term


@dataclass(frozen=True)
class Reason:
    label: Any
    probability: float
    words: list[tuple[str, float]]  # that spoke for it, the strongest first


@dataclass(frozen=True)
class Similar:
    row: int  # of the training input
    labels: list[Any]
    similarity: float


@dataclass(frozen=True)
class Explanation:
    labels: list[Reason]
    neuron: tuple[int, int]  # its row and column on the map
    similar: list[Similar]


class Labelling(ClassifierMixin, BaseEstimator):
    """A subclass turns its input into rows. Labels, recipes and scores are the same for all."""

    recipe: str
    threshold: float | str
    training: str
    top: int | None

    saved_state: ClassVar = declared(
        Saved("classes_", "labels"),
        "multilabel_",
        "n_unlabelled_",
        "_left_out",
        Saved("_base_rates", "labels"),
        Saved("_examples", part=Examples),
        Saved("cross_validation_", part=Evaluation),
        accurate=Saved("_recipe", part=Accurate, optional=True),
        classic=Saved("_recipe", part=Classic, optional=True),
        row_features=Saved("_features", part=RowFeatures, optional=True),
    )

    def _is_consistent(self, lengths: Lengths) -> bool:
        return hasattr(self, "_recipe") and hasattr(self, "_features")

    def _checked(self, X: Any) -> Any:
        raise NotImplementedError

    def _encode(self, X: Any) -> Encoded:
        raise NotImplementedError

    def _keys(self, X: Any) -> Array:
        """A hash of each input."""
        raise NotImplementedError

    def _credit(self, X: Any, row: int) -> tuple[list[str], Array]:
        """The words of one text, and (words, labels): what each added to each label's score."""
        return [], np.empty((0, len(self.classes_)))

    def _learn_classes(self, y: Any, count: int) -> Labels:
        check_choice("recipe", self.recipe, RECIPES)
        if self.threshold != "auto":
            check_number("threshold", self.threshold, 0, 1)
        labels = Labels.parse(y, count)
        ranked = labels.by_frequency()
        if any(isinstance(label, float) and not label.is_integer() for label in ranked):
            raise InputError("Unknown label type: continuous. Labels are categories, not amounts.")
        top = len(ranked) if self.top is None else check_count("top", self.top)
        labels = labels.only(ranked[:top])
        classes = labels.classes()
        if len({frozenset(some) for some in labels.lists}) < 2:
            same = f"Every row has the same label: {listed(classes)}"
            found = same if classes else "No row has a label"
            raise InputError(f"{found}. Training needs examples of more than one class.")
        if len(classes) > MOST_LABELS:
            raise InputError(
                f"There are {len(classes):,} different labels, and the limit is {MOST_LABELS:,}. "
                "Check that these are the labels, or keep the most frequent with top (--top)."
            )
        self.classes_, self.multilabel_ = np.array(classes), labels.several
        self.n_unlabelled_, self._left_out = count - len(labels.rows), ranked[top:]
        return labels

    def _learn(
        self,
        seen: Encoded,
        keys: Array,
        labels: Labels,
        settings: svm.Settings,
        rng: np.random.Generator,
    ) -> None:
        truth = labels.indicator(self.classes_.tolist()).toarray() > 0
        threshold = None if self.threshold == "auto" else float(self.threshold)
        common = not self.multilabel_, threshold, self.training, rng
        self._recipe: Accurate | Classic
        if self.recipe == "classic":
            self._recipe, held_out = Classic.fit(seen.rows, truth, keys, *common)
            opinions = held_out.probabilities
        else:
            self._recipe, held_out, opinions = Accurate.fit(
                seen.rows, seen.features, truth, keys, settings, *common
            )
        self._base_rates = truth.mean(axis=0)
        self._examples = Examples.of(keys, labels.rows, seen.rows, truth, opinions)
        self.cross_validation_ = self._scored(labels, held_out, opinions, False)

    @property
    def threshold_(self) -> float:
        return self._recipe.threshold

    @property
    def som_(self) -> Any:
        return self._recipe.som

    def _judge(self, seen: Encoded) -> Verdicts:
        verdicts = self._recipe(seen.rows, seen.features)
        verdicts.strengths[seen.blank] = 0
        verdicts.probabilities[seen.blank] = self._base_rates
        verdicts.chosen[seen.blank] = highest(self._base_rates[None]) & (not self.multilabel_)
        return verdicts

    @threaded
    def judge(self, X: Any) -> tuple[Verdicts, Array]:
        """Everything that `predict` and `predict_proba` go by, and which rows had no known term."""
        check_is_fitted(self, "cross_validation_")
        return self._judge_in_parts(self._checked(X))

    def _judge_in_parts(self, X: Any) -> tuple[Verdicts, Array]:
        """A text's features are many times its size, so only some texts' are held at a time."""
        is_text, found = isinstance(X, list), []
        parts = text_spans(X, CHARACTERS_AT_ONCE) if is_text else spans(X.shape[0], ROWS_AT_ONCE)
        for part in parts:
            seen = self._encode(X[part])
            found.append((*vars(self._judge(seen)).values(), seen.blank))
        *fields, blank = map(np.concatenate, zip(*found, strict=True))
        return Verdicts(*fields), blank

    @blockwise(lambda model, X: [] if model.multilabel_ else model.classes_[:0])
    def predict(self, X: Any) -> Any:
        """An array of labels or, if trained on lists, a list for each row, likeliest first."""
        verdicts = self.judge(X)[0]
        if self.multilabel_:
            return self.label_lists(verdicts)
        return self.classes_[verdicts.chosen.argmax(axis=1)]

    @blockwise(lambda model, X: np.empty((0, len(model.classes_))))
    def predict_proba(self, X: Any) -> Array:
        """(rows, classes). With one label a row, each row sums to one."""
        return self.judge(X)[0].probabilities

    def label_lists(self, verdicts: Verdicts) -> list[list[Any]]:
        rows, columns = np.nonzero(verdicts.chosen)
        order = np.lexsort([-verdicts.probabilities[rows, columns], rows])
        labels, ends = self.classes_[columns[order]].tolist(), verdicts.chosen.sum(axis=1).cumsum()
        return [labels[start:end] for start, end in pairwise([0, *ends.tolist()])]

    @threaded
    def explain(self, X: Any, n_similar: int = 3) -> list[Explanation]:
        """Each row's labels with the words for each, its neuron, and similar training rows."""
        check_is_fitted(self, "cross_validation_")
        X, examples = self._checked(X), self._examples
        verdicts = self._judge(seen := self._encode(X))
        nearest = examples.nearest(seen.rows, check_count("n_similar", n_similar))
        column = {label: number for number, label in enumerate(self.classes_.tolist())}
        explanations = []
        for row, labels in enumerate(self.label_lists(verdicts)):
            words, credit = self._credit(X, row)
            probabilities = verdicts.probabilities[row].tolist()
            reasons = [
                Reason(label, probabilities[at], _strongest(words, credit[:, at]))
                for label, at in zip(labels, map(column.__getitem__, labels), strict=True)
            ]
            near = zip(nearest.indices[row], nearest.distances[row], strict=True)
            similar = [] if seen.blank[row] else list(starmap(self._similar, near))
            neuron = divmod(int(verdicts.neurons[row]), self._recipe.shape[1])
            explanations.append(Explanation(reasons, neuron, similar))
        return explanations

    def _similar(self, at: int, distance: float) -> Similar:
        labels, row = self._examples.labels, int(self._examples.positions[at])
        own = self.classes_[labels.indices[labels.indptr[at] : labels.indptr[at + 1]]]
        return Similar(row, own.tolist(), round(1 - float(distance), 4))

    @threaded
    def evaluate(self, X: Any, y: Any, *, labelled_only: bool = False) -> Evaluation:
        """Precision, recall and F1, confusions, and the rows most likely mislabelled.

        Rows that are not labelled yet are passed over. `labelled_only` scores only the model's
        labels, on the rows that have one of them.
        """
        check_is_fitted(self, "cross_validation_")
        X = self._checked(X)
        keys = self._keys(X)
        truth = Labels.parse(y, len(keys))
        if not len(truth.rows):
            raise InputError("No row has a label, so there is nothing to score against.")
        verdicts = self._judge_in_parts(taken(X, truth.rows))[0]
        # A model agrees with the labels that it learned, right or wrong. Its folds need not.
        known = HashTable(self._examples.keys).find(keys[truth.rows])
        probabilities = verdicts.probabilities.copy()
        probabilities[known >= 0] = self._examples.held_out[known[known >= 0]].toarray()
        scores = self._scored(truth, verdicts, probabilities, labelled_only)
        return replace(scores, seen_in_training=int(np.sum(known[scores.scored] >= 0)))

    def _scored(
        self, truth: Labels, verdicts: Verdicts, probabilities: Array, labelled_only: bool
    ) -> Evaluation:
        classes = self.classes_.tolist()
        scores, given = score(
            truth, self.label_lists(verdicts), classes, self._left_out, labelled_only
        )
        likely = probabilities >= 0.5 if self.multilabel_ else highest(probabilities)
        doubts = np.abs(given - probabilities).max(axis=1)
        disputed = (likely != given).any(axis=1) & (self.multilabel_ | given.any(axis=1))
        rows = scores.scored[disputed[scores.scored]]
        suspects = []
        for row in rows[np.argsort(-doubts[rows], kind="stable")]:
            labels = truth.lists[row], self.classes_[likely[row]].tolist()
            suspects.append(Suspect(int(truth.rows[row]), *labels, float(doubts[row])))
        return replace(scores, suspects=suspects)

    def score(self, X: Any, y: Any, sample_weight: None = None) -> float:
        """Micro-F1, which for one label a row is the accuracy. Rows cannot be weighted."""
        if sample_weight is not None:  # scikit-learn's metadata routing passes None
            raise InputError("score takes no sample_weight. Use a scorer from sklearn.metrics.")
        return self.evaluate(X, y).micro_f1


def taken(X: Any, rows: Array) -> Any:
    return [X[row] for row in rows] if isinstance(X, list) else X[rows]


def _strongest(words: list[str], credit: Array) -> list[tuple[str, float]]:
    best = np.argsort(-credit, kind="stable")[:WORDS]
    return [
        (words[at], round(float(credit[at]), 4))
        for at in best
        if credit[at] > 0.1 * credit[best[0]] > 0
    ]
