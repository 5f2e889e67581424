import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.datasets import make_circles
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from lowdim import Categorizer, SOMClassifier
from lowdim.categorize import blend, svm
from lowdim.categorize.text_features import TextFeatures
from lowdim.features.terms import Analyzer


def test_each_lane_is_the_machine_that_liblinear_finds(rng, monkeypatch):
    monkeypatch.setattr(svm, "TOLERANCE", 1e-6)
    monkeypatch.setattr(svm, "MOST_EPOCHS", 2000)
    X = ((rng.random((120, 30)) < 0.3) * rng.random((120, 30))).astype(np.float32)
    truth, folds = X[:, :4] + 0.2 * rng.normal(size=(120, 4)) > 0.3, np.arange(120) % svm.FOLDS
    weights, held_out = svm.train(sp.csr_array(X), truth, folds, svm.Settings(0.5, False, 1.0), rng)
    machine = LinearSVC(C=0.5, class_weight="balanced", fit_intercept=False, tol=1e-8)
    for label, has in enumerate(truth.T):
        np.testing.assert_allclose(weights[:, label], machine.fit(X, has).coef_[0], atol=1e-3)
        expected = machine.fit(X[folds != 2], has[folds != 2]).decision_function(X[folds == 2])
        np.testing.assert_allclose(held_out[folds == 2, label], expected, atol=1e-3)


def test_the_blend_is_a_logistic_regression(rng, monkeypatch):
    for prior in "FACTOR_PRIOR", "OFFSET_PRIOR":
        monkeypatch.setattr(blend, prior, 0)
    scores = rng.normal(size=(2, 3000, 1))
    truth = 2 * scores[0] + 0.5 * scores[1] + rng.logistic(size=(3000, 1)) > 1
    found = blend.Blend.fit(scores, truth, np.ones(2), False, rng)
    expected = LogisticRegression(alpha=1e-9).fit(scores[:, :, 0].T, truth[:, 0])
    np.testing.assert_allclose(
        found(scores)[:, 0], expected.predict_proba(scores[:, :, 0].T)[:, 1], atol=0.01
    )


def test_probabilities_and_the_estimate_come_true_under_noisy_labels(stories, rng):
    texts, labels = stories(3000)
    labels = np.where(rng.random(3000) < 0.3, rng.choice(labels, 3000), labels)
    model = Categorizer().fit(texts[:1500], labels[:1500])
    accuracy = model.score(texts[1500:], labels[1500:])
    assert accuracy == pytest.approx(0.8, abs=0.03)
    assert model.predict_proba(texts[1500:]).max(axis=1).mean() == pytest.approx(accuracy, abs=0.04)
    assert model.cross_validation_.micro_f1 == pytest.approx(accuracy, abs=0.04)


def test_copies_of_a_text_do_not_flatter_the_estimate(rng):
    texts = [rng.bytes(9).hex(" ", 3) for _ in range(200)]
    assert (
        Categorizer()
        .fit(texts * 3, list(rng.choice(["a", "b"], 200)) * 3)
        .cross_validation_.micro_f1
        < 0.7
    )


@pytest.mark.parametrize("recipe", ["accurate", "classic"])
def test_planted_errors_lead_the_suspects_even_among_training_texts(stories, recipe):
    texts, labels = stories(300)
    for row in 7, 70, 170:
        labels[row] = "oil" if labels[row] != "oil" else "money"
    model = Categorizer(recipe).fit(["", *texts], [None, *labels])
    scores = model.evaluate(texts, labels)
    assert ({x.row for x in scores.suspects[:3]}, scores.seen_in_training) == ({7, 70, 170}, 300)
    assert {x.row for x in model.cross_validation_.suspects[:3]} == {8, 71, 171}


def test_an_answer_may_be_empty_only_if_a_training_row_was(stories):
    texts, labels = stories(300, several=True)
    filled = [some or None for some in labels]
    assert [
        bool(Categorizer().fit(texts, y).predict(["weekly market report"])[0])
        for y in (labels, filled)
    ] == [False, True]


@pytest.mark.parametrize("recipe", ["accurate", "classic"])
def test_an_explanation_names_the_words_and_like_training_texts(stories, recipe):
    texts, labels = stories(200)
    model = Categorizer(recipe).fit(["no label yet", *texts], [None, *labels])
    mixed, again = model.explain(["Official report: refinery and tanker, not wheat", texts[5]])
    assert (mixed.labels[0].label, {word for word, _ in mixed.labels[0].words[:2]}) == (
        "oil",
        {"refinery", "tanker"},
    )
    assert (again.similar[0].row, again.similar[0].labels) == (6, [labels[5]])
    assert all(0 <= at < side for at, side in zip(mixed.neuron, (25, 20), strict=True))


def test_the_words_of_a_text_share_out_its_whole_score(stories, rng):
    texts = [*stories(30)[0], "北京大学 2024"]
    features, rows = TextFeatures.fit(texts, Analyzer(frozenset(), "english", numbers=True))
    np.testing.assert_allclose(features(texts[::-1]).toarray()[::-1], rows.toarray(), atol=1e-6)
    weights = rng.normal(size=(rows.shape[1], 3))
    weights[-1] = 0  # the bias is no word's
    for row in 0, 30:
        np.testing.assert_allclose(
            features.credit(texts[row], weights)[1].sum(axis=0), (rows @ weights)[row], atol=1e-4
        )


@pytest.mark.parametrize("recipe", ["accurate", "classic"])
@pytest.mark.parametrize(
    "vectorizer",
    [CountVectorizer(), make_pipeline(CountVectorizer(), TruncatedSVD(6, random_state=0))],
)
def test_any_transformer_may_stand_in_for_tf_idf(stories, recipe, vectorizer):
    model = Categorizer(recipe, vectorizer=vectorizer).fit(*stories(200))
    assert model.score(*stories(100, seed=1)) > 0.95
    assert not hasattr(vectorizer, "vocabulary_")


def test_numbers_get_curved_boundaries_whatever_their_units(digits):
    X, y = make_circles(600, noise=0.05, factor=0.6, random_state=0)
    X *= [1e-6, 1e6]
    assert SOMClassifier().fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.98
    X, y = digits
    lists = [["even"] * (digit % 2 == 0) + ["large"] * (digit > 6) for digit in y.tolist()]
    assert SOMClassifier().fit(X[::2], lists[::2]).score(X[1::2], lists[1::2]) > 0.96


@pytest.mark.parametrize("recipe", ["accurate", "classic"])
def test_copies_do_not_flatter_the_held_out_score(recipe, rng):
    X, y = rng.normal(size=(150, 20)).repeat(4, axis=0), rng.integers(3, size=150).repeat(4)
    assert SOMClassifier(recipe).fit(X, y).cross_validation_.micro_f1 < 0.5


def test_one_example_of_each_label_is_learned():
    texts = ["wheat harvest", "crude oil", "gold mine", "bank loan", "error 404", "error 500"]
    model = Categorizer().fit(texts, list("abcdef"))
    assert model.predict([f"the {text}" for text in texts]).tolist() == list("abcdef")
