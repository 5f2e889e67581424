"""Texts to categories."""

import hashlib
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse as sp
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from lowdim.categorize.accurate import Accurate
from lowdim.categorize.labelling import Encoded, Labelling, taken
from lowdim.categorize.row_features import RowFeatures
from lowdim.categorize.som_classifier import FOR_NUMBERS
from lowdim.categorize.svm import Settings
from lowdim.categorize.text_features import TextFeatures, with_bias
from lowdim.features.labels import Labels
from lowdim.features.terms import Analyzer
from lowdim.features.text import TextVectorizer, check_texts
from lowdim.linear.lsi import LSI
from lowdim.linear.random_mapping import RandomLSI, RandomMapping
from lowdim.rows.blocks import dense
from lowdim.rows.lengths import unit_rows
from lowdim.runtime.checks import check_count, check_matrix, generator
from lowdim.runtime.errors import check_choice
from lowdim.runtime.estimator import ReadsTexts, threaded
from lowdim.runtime.state import Saved, declared
from lowdim.runtime.types import Array, Matrix

REDUCERS = ("lsi", "rm", "rm+lsi")
USUAL_COMPONENTS = {"accurate": 100, "classic": 350}
FOR_TEXTS = Settings(cost=0.5, by_contrast=True, balance=0.5)
MIN_DF = 5  # the classic recipe's, for ten thousand documents; fewer get it in proportion


@dataclass(eq=False, repr=False)
class Categorizer(ReadsTexts, Labelling):
    """Learn the categories of texts: one for each text, or any number.

    Parameters
    ----------
    recipe : "accurate" or "classic"
        "accurate" is a linear SVM for each label, blended with a self-organising map that
        knows their scores. "classic" is that of Luo and Zincir-Heywood: tf-idf, a reducer, a
        two-level map, and the cosine between a text's hit histogram and each category's.
    vectorizer : a transformer of texts, or None
        In place of tf-idf, such as one that gives sentence embeddings. Dense rows are not reduced.
    reducer : "lsi", "rm", "rm+lsi", or a transformer of sparse rows
        Under "accurate" it serves only the map and the search for similar texts.
    n_components : int or None
        Columns after the reducer; fewer if the corpus has fewer texts or terms. None is 100 for
        "accurate" and 350 for "classic".
    n_random : int or None
        For "rm+lsi", the width of the random step.
    threshold : float or "auto"
        The probability ("accurate") or cosine ("classic") from which a text gets a category, where
        texts have lists of labels. "auto" learns it. With one label a text, the highest wins.
    normalize : bool
        Scale the reduced rows to unit length.
    training : "batch" or "online"
    top : int or None
        Learn only this many labels, the most frequent. Every labelled text is still used.
    language, skip : as in TextVectorizer
        "classic" skips every step, and uses the language's published stop list.

    Attributes
    ----------
    classes_ : array of the labels, sorted
    threshold_ : float
    multilabel_ : bool
        Whether `predict` gives a list of labels for each text.
    n_unlabelled_ : int
        How many training texts were passed over because their label was None or blank.
    cross_validation_ : Evaluation
        Of the training texts, each judged without its own label.
    vectorizer_, reducer_, som_ : the fitted steps

    Examples
    --------
    >>> texts = ["wheat harvest", "wheat crop", "oil barrel", "oil well"]
    >>> Categorizer().fit(texts, ["grain", "grain", "crude", "crude"]).predict(["oil"]).tolist()
    ['crude']
    """

    recipe: str = "accurate"
    _: KW_ONLY
    vectorizer: Any = None
    reducer: Any = "lsi"
    n_components: int | None = None
    n_random: int | None = None
    threshold: float | str = "auto"
    normalize: bool = True
    training: str = "batch"
    top: int | None = None
    language: str = "english"
    skip: Any = None
    random_state: Any = 0
    n_jobs: int | None = -1
    verbose: bool | None = None

    saved_state: ClassVar = Labelling.saved_state | declared(
        "vectorizer_",
        "reducer_",
        Saved("_contrasts", "terms labels", optional=True),
        text_features=Saved("_features", part=TextFeatures, optional=True),
    )

    @threaded
    def fit(self, X: Any, y: Any) -> Self:
        """`y` has a label or a list of labels for each text. None means "not labelled yet"."""
        texts, rng = check_texts(X), generator(self.random_state)
        labels = self._learn_classes(y, len(texts))
        texts = taken(texts, labels.rows)
        target = None if labels.several else np.ravel(labels.lists)
        if self.vectorizer is None:
            self.vectorizer_ = new_vectorizer(self.recipe, len(texts), self.language, self.skip)
        else:
            self.vectorizer_ = clone(self.vectorizer, safe=False)
        # It is not shown the labels, or the held-out scores would flatter it.
        terms = check_matrix(make_pipeline(self.vectorizer_, "passthrough").fit_transform(texts))
        self.reducer_ = None
        if sp.issparse(terms) or not isinstance(self.reducer, str):
            count = (
                USUAL_COMPONENTS[self.recipe] if self.n_components is None else self.n_components
            )
            self.reducer_ = new_reducer(
                self.reducer, count, self.n_random, terms.shape, int(rng.integers(2**31))
            )
        rows = terms if self.reducer_ is None else self.reducer_.fit_transform(terms, target)

        self._features: TextFeatures | RowFeatures | None = None
        self._contrasts: Array | None = None
        features, settings = None, FOR_TEXTS
        if self.recipe == "classic":
            self._contrasts = (
                _contrasts(terms, labels, self.classes_) if self.vectorizer is None else None
            )
        elif self.vectorizer is None:
            analyzer = Analyzer(frozenset(), self.language, numbers=True, hides_contacts=True)
            self._features, features = TextFeatures.fit(self.vectorizer_.cleaned(texts), analyzer)
        elif not sp.issparse(terms):
            self._features, settings = RowFeatures.fit(self._scaled(rows), rng), FOR_NUMBERS
        self._learn(
            self._encoded(texts, terms, rows, features), self._keys(texts), labels, settings, rng
        )
        return self

    def _checked(self, X: Any) -> list[str]:
        return check_texts(X)

    def _encode(self, X: list[str]) -> Encoded:
        terms = check_matrix(self.vectorizer_.transform(X))
        rows = terms if self.reducer_ is None else self.reducer_.transform(terms)
        return self._encoded(X, terms, rows, None)

    def _encoded(self, texts: list[str], terms: Matrix, reduced: Any, features: Matrix) -> Encoded:
        rows, blank = self._scaled(reduced), np.array([not text.strip() for text in texts])
        if isinstance(self._features, RowFeatures):
            return Encoded(*self._features(rows), blank)
        if self.recipe == "classic":
            return Encoded(rows, None, np.diff(terms.indptr) == 0 if sp.issparse(terms) else blank)
        if features is None:
            if of_texts := self._text_features():
                features = of_texts(self.vectorizer_.cleaned(texts))
            else:
                features = with_bias(unit_rows(terms))
        return Encoded(dense(rows), features, np.diff(features.indptr) == 1)

    def _text_features(self) -> TextFeatures | None:
        """The SVMs' features, with the vectorizer's stems, since they keep only hashes."""
        if not isinstance(features := self._features, TextFeatures):
            return None
        fitted = self.vectorizer_.analyzer()
        analyzer = replace(features.analyzer, stem=fitted.stem, renamed=fitted.renamed)
        return replace(features, analyzer=analyzer)

    def _scaled(self, reduced: Any) -> Matrix:
        rows = check_matrix(reduced)
        return unit_rows(rows) if self.normalize else rows

    def _keys(self, X: list[str]) -> Array:
        spelled = (text.strip().encode(errors="replace") for text in X)
        digests = (hashlib.blake2b(text, digest_size=8).digest() for text in spelled)
        return np.frombuffer(b"".join(digests), "<u8")

    def _credit(self, X: list[str], row: int) -> tuple[list[str], Array]:
        if (features := self._text_features()) and isinstance(self._recipe, Accurate):
            return features.credit(self.vectorizer_.cleaned([X[row]])[0], self._recipe.weights)
        if self._contrasts is None:
            return super()._credit(X, row)
        terms = unit_rows(self.vectorizer_.transform([X[row]]))
        words = [self.vectorizer_.words_[column] for column in terms.indices]
        return words, terms.data[:, None] * self._contrasts[terms.indices]


def new_vectorizer(recipe: str, documents: int, language: str, skip: Any = None) -> TextVectorizer:
    if recipe == "classic":
        least = min(MIN_DF, 1 + documents // 2000)
        return TextVectorizer(
            language=language, stop_words=language, min_df=least, norm=None, skip="all"
        )
    return TextVectorizer(language=language, sublinear_tf=True, skip=skip)


def new_reducer(
    choice: Any, count: int, n_random: int | None, shape: tuple[int, int], seed: int
) -> Any:
    if hasattr(choice, "fit_transform"):
        return clone(choice)
    check_choice("reducer", choice, REDUCERS)
    count = check_count("n_components", count)
    if choice == "rm":
        return RandomMapping(count, random_state=seed)
    if choice == "lsi":
        return LSI(min(count, *shape), random_state=seed)
    return RandomLSI(min(count, shape[0]), n_random=n_random, random_state=seed)


def _contrasts(terms: Matrix, labels: Labels, classes: Array) -> Array:
    """(terms, labels): how much more a term weighs in a label's texts than in all."""
    rows, truth = unit_rows(sp.csr_array(terms)), labels.indicator(classes.tolist())
    means = dense(rows.T @ truth) / truth.sum(axis=0)
    return (means - rows.mean(axis=0)[:, None]).astype(np.float32)
