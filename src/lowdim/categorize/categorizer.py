"""Texts to categories."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted

from lowdim.categorize.histograms import Calibration, Histograms, best_threshold
from lowdim.categorize.scores import Evaluation, score
from lowdim.features.labels import Labels
from lowdim.features.text import TextVectorizer, check_texts
from lowdim.linear.lsi import LSI
from lowdim.linear.random_mapping import RandomLSI, RandomMapping
from lowdim.rows.blocks import unit_rows
from lowdim.runtime.checks import check_count, check_matrix, check_number, generator
from lowdim.runtime.errors import InputError, check_choice, listed
from lowdim.runtime.estimator import ReadsTexts, threaded
from lowdim.runtime.types import Array, Matrix, Sparse
from lowdim.som.hierarchy import HierarchicalSOM

RECIPES = ("classic",)
REDUCERS = ("lsi", "rm", "rm+lsi")
MOST_LABELS = 5000

# The recipe's own figures are for ten thousand documents. Smaller corpora get them in proportion.
SHAPE = 25, 20
MIN_DF = 5
DOCUMENTS_PER_NEURON = 10


class Categorizer(ReadsTexts, ClassifierMixin, BaseEstimator):
    """Learn the categories of texts: one for each text, or any number.

    The classic recipe is that of Luo and Zincir-Heywood: tf-idf, a reducer, a two-level
    self-organising map, and the cosine between a text's hit histogram and each category's.

    Parameters
    ----------
    recipe : "classic"
    reducer : "lsi", "rm", "rm+lsi", or a transformer of sparse rows
    n_components : int
        Columns after the reducer; fewer if the corpus has fewer texts or terms.
    n_random : int or None
        For "rm+lsi", the width of the random step.
    threshold : float or "auto"
        The cosine from which a text gets a category, where texts have lists of labels. "auto"
        takes the best on the training texts. With one label a text, the highest cosine wins.
    normalize : bool
        Scale the reduced rows to unit length.
    training : "batch" or "online"
    top : int or None
        Learn only this many labels, the most frequent. Every labelled text is still used.
    language : str
        As in TextVectorizer.

    Attributes
    ----------
    classes_ : array of the labels, sorted
    threshold_ : float
    multilabel_ : bool
        Whether `predict` gives a list of labels for each text.
    n_unlabelled_ : int
        How many training texts were passed over because their label was None or blank.
    vectorizer_, reducer_, som_ : the fitted steps

    Examples
    --------
    >>> texts = ["wheat harvest", "wheat crop", "oil barrel", "oil well"]
    >>> Categorizer().fit(texts, ["grain", "grain", "crude", "crude"]).predict(["oil"]).tolist()
    ['crude']
    """

    def __init__(
        self,
        recipe: str = "classic",
        *,
        reducer: Any = "lsi",
        n_components: int = 350,
        n_random: int | None = None,
        threshold: float | str = "auto",
        normalize: bool = True,
        training: str = "batch",
        top: int | None = None,
        language: str = "english",
        random_state: Any = 0,
        n_jobs: int | None = -1,
        verbose: bool | None = None,
    ) -> None:
        self.recipe = recipe
        self.reducer = reducer
        self.n_components = n_components
        self.n_random = n_random
        self.threshold = threshold
        self.normalize = normalize
        self.training = training
        self.top = top
        self.language = language
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @threaded
    def fit(self, X: Any, y: Any) -> Self:
        """`y` has a label or a list of labels for each text. None means "not labelled yet"."""
        check_choice("recipe", self.recipe, RECIPES)
        if self.threshold != "auto":
            check_number("threshold", self.threshold, 0, 1)
        texts, rng = check_texts(X), generator(self.random_state)
        labels = self._learn_classes(Labels.parse(y, len(texts)))
        self.n_unlabelled_ = len(texts) - len(labels.rows)
        texts, seed = [texts[row] for row in labels.rows], int(rng.integers(2**31))

        min_df = min(MIN_DF, 1 + len(texts) // 2000)
        self.vectorizer_ = TextVectorizer(language=self.language, min_df=min_df, norm=None)
        terms = self.vectorizer_.fit_transform(texts)
        self.reducer_ = self._new_reducer(terms, seed)
        rows = self._scaled(
            self.reducer_.fit_transform(terms, None if labels.several else np.ravel(labels.lists))
        )
        self.som_ = HierarchicalSOM(
            _shape_for(len(texts)), training=self.training, random_state=seed
        )
        hits = self.som_.fit_transform(rows, labels.lists)
        self._learn_decision(hits, labels.indicator(self.classes_.tolist()), rng)
        return self

    def _learn_classes(self, labels: Labels) -> Labels:
        ranked = labels.by_frequency()
        top = len(ranked) if self.top is None else check_count("top", self.top)
        labels = labels.only(ranked[:top])
        classes = labels.classes()
        if len({frozenset(some) for some in labels.lists}) < 2:
            found = (
                f"Every text has the same label: {listed(classes)}"
                if classes
                else "No text has a label"
            )
            raise InputError(f"{found}. Training needs examples of at least two categories.")
        if len(classes) > MOST_LABELS:
            raise InputError(
                f"There are {len(classes):,} different labels, and the limit is {MOST_LABELS:,}. "
                "Check that these are the labels, or keep the most frequent with top (--top)."
            )
        self.classes_, self.multilabel_, self._left_out = (
            np.array(classes),
            labels.several,
            ranked[top:],
        )
        return labels

    def _new_reducer(self, terms: Sparse, seed: int) -> Any:
        if hasattr(self.reducer, "fit_transform"):
            return clone(self.reducer)
        check_choice("reducer", self.reducer, REDUCERS)
        count = check_count("n_components", self.n_components)
        if self.reducer == "rm":
            return RandomMapping(count, random_state=seed)
        if self.reducer == "lsi":
            return LSI(min(count, *terms.shape), random_state=seed)
        return RandomLSI(min(count, terms.shape[0]), n_random=self.n_random, random_state=seed)

    def _scaled(self, reduced: Any) -> Matrix:
        rows = check_matrix(reduced)
        return unit_rows(rows) if self.normalize else rows

    def _learn_decision(self, hits: Sparse, truth: Sparse, rng: np.random.Generator) -> None:
        self._histograms, own = Histograms.of(hits, truth), truth.toarray() > 0
        cosines = self._histograms.cosines(hits, own)
        self.threshold_ = (
            best_threshold(cosines, own) if self.threshold == "auto" else float(self.threshold)
        )
        self._calibration = Calibration.fit(cosines, own, rng)

    @threaded
    def cosines(self, X: Any) -> Array:
        """(texts, classes): between each text's histogram and each category's.

        They are all zero for a text with no known term.
        """
        check_is_fitted(self, "threshold_")
        terms = self.vectorizer_.transform(X)
        rows = self._scaled(self.reducer_.transform(terms))
        cosines = self._histograms.cosines(self.som_.transform(rows))
        cosines[np.diff(terms.indptr) == 0] = 0
        return cosines

    def predict(self, X: Any) -> Any:
        """An array of labels or, if trained on lists, a list for each text, likeliest first."""
        return self.decide(self.cosines(X))[0]

    def predict_proba(self, X: Any) -> Array:
        """(texts, classes). With one label a text, each row sums to one."""
        return self.decide(self.cosines(X))[1]

    def decide(self, cosines: Array) -> tuple[Any, Array]:
        """What `predict` and `predict_proba` give for these cosines."""
        chances = self._calibration(cosines)
        if not self.multilabel_:
            chances[~cosines.any(axis=1)] = self._histograms.counts.sum(axis=1)  # only base rates
            return self.classes_[chances.argmax(axis=1)], chances / chances.sum(
                axis=1, keepdims=True
            )
        ranked = self.classes_[np.argsort(-cosines, axis=1, kind="stable")]
        counts = (cosines >= self.threshold_).sum(axis=1)
        return [row[:count].tolist() for row, count in zip(ranked, counts, strict=True)], chances

    def evaluate(self, X: Any, y: Any, *, labelled_only: bool = False) -> Evaluation:
        """Micro and macro F1, and each label's. Texts that are not labelled yet are passed over.

        `labelled_only` scores only the model's labels, on the texts that have one of them.
        """
        texts = check_texts(X)
        truth = Labels.parse(y, len(texts))
        if not len(truth.rows):
            raise InputError("No text has a label, so there is nothing to score against.")
        predictions = self.predict([texts[row] for row in truth.rows])
        predictions = predictions if self.multilabel_ else predictions.tolist()
        return score(truth, predictions, self.classes_.tolist(), self._left_out, labelled_only)

    def score(self, X: Any, y: Any) -> float:
        """Micro-F1, which for one label a text is the accuracy."""
        return self.evaluate(X, y).micro_f1


def _shape_for(documents: int) -> tuple[int, int]:
    share = min(1, np.sqrt(documents / DOCUMENTS_PER_NEURON / np.prod(SHAPE)))
    return max(5, round(SHAPE[0] * share)), max(4, round(SHAPE[1] * share))
