import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import sklearn
from sklearn.decomposition import TruncatedSVD
from sklearn.metrics import f1_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer

from lowdim import Categorizer, InputError
from lowdim.categorize.classic import Histograms
from lowdim.categorize.verdicts import best_threshold


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"reducer": "rm"},
        {"reducer": "rm+lsi", "n_components": 9},
        {"reducer": TruncatedSVD(5)},
        {"training": "online"},
        {"normalize": False},
    ],
)
@pytest.mark.parametrize("recipe", ["accurate", "classic"])
def test_one_label_a_text(settings, recipe, stories):
    model = Categorizer(recipe, **settings).fit(*stories(300))
    texts, labels = stories(100, seed=1)
    predicted, probabilities = model.predict(texts), model.predict_proba(texts)
    assert model.score(texts, labels) == np.mean(predicted == labels) > 0.95
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(model.classes_[probabilities.argmax(axis=1)], predicted)


@pytest.mark.parametrize("recipe", ["accurate", "classic"])
def test_several_labels_or_none_scored_as_scikit_learn_does(recipe, stories):
    model = Categorizer(recipe, n_components=5).fit(*stories(900, several=True))
    texts, labels = stories(200, seed=1, several=True)
    predicted, scores = model.predict(texts), model.evaluate(texts, labels)
    assert {len(some) for some in predicted} >= {0, 1, 2}
    truth, guesses = (
        MultiLabelBinarizer(classes=model.classes_).fit_transform(x) for x in (labels, predicted)
    )
    assert scores.micro_f1 == pytest.approx(f1_score(truth, guesses, average="micro"))
    assert scores.macro_f1 == pytest.approx(f1_score(truth, guesses, average="macro"))
    assert scores.micro_f1 > 0.85
    assert np.abs(model.predict_proba(texts).mean() - truth.mean()) < 0.05


def test_cosines_leave_a_training_document_out_of_its_own_categories(rng):
    hits, truth = (rng.random((40, 9)) < 0.2) | (np.arange(9) == 0), rng.random((40, 3)) < 0.4
    rows = sp.csr_array(hits * 1.0)
    histograms = Histograms.of(rows, sp.csr_array(truth * 1.0))
    np.testing.assert_allclose(
        histograms.cosines(rows), cosine_similarity(hits, truth.T * 1 @ hits)
    )
    for row, found in enumerate(histograms.cosines(rows, truth)):
        others = np.delete(truth, row, 0).T * 1 @ np.delete(hits, row, 0)
        np.testing.assert_allclose(found, cosine_similarity(hits[[row]], others)[0])


def test_the_threshold_separates_right_from_wrong():
    assert best_threshold(np.array([[0.125, 0.115], [0.02, 0.4]]), np.eye(2, dtype=bool)) == 0.12


@pytest.mark.parametrize("blank", [None, "", " ", np.nan, pd.NA])
def test_unlabelled_texts_are_neither_learned_from_nor_scored(blank, stories):
    texts, labels = stories(200)
    few = [label if row % 5 == 0 else blank for row, label in enumerate(labels)]
    model = Categorizer().fit(texts, few)
    alone = Categorizer().fit(texts[::5], labels[::5])
    np.testing.assert_array_equal(model.predict_proba(texts), alone.predict_proba(texts))
    assert (model.n_unlabelled_, model.evaluate(texts, few).documents) == (160, 40)


def test_few_texts_still_decide_and_no_known_term_gets_the_base_rates():
    texts = [
        "wheat harvest fails",
        "maize crop grows",
        "oil price falls",
        "crude oil tanker",
        "oil rig",
    ]
    model = Categorizer().fit(texts, ["grain", "grain", "oil", "oil", "oil"])
    assert model.predict(["a tanker of crude", "wheat and maize", ""]).tolist() == [
        "oil",
        "grain",
        "oil",
    ]
    np.testing.assert_allclose(model.predict_proba(["unheard zzz"]), [[0.4, 0.6]])


def test_a_lone_label_trains_and_a_new_one_is_missed_and_named(stories):
    texts, labels = stories(60)
    model = Categorizer().fit([*texts, "lava volcano"], [*labels, "rare"])
    scores = model.evaluate([texts[0], "goal striker"], [labels[0], "sport"])
    assert "rare" in model.classes_
    assert (scores.micro_f1, scores.unknown_labels, scores.per_label["sport"].recall) == (
        0.5,
        ["sport"],
        0,
    )


def test_top_keeps_every_text_and_labelled_only_narrows_the_score(stories):
    texts, labels = stories(300)
    rarest = min(set(labels), key=labels.count)
    model = Categorizer(top=2).fit(texts, labels)
    assert set(model.classes_) == set(labels) - {rarest}
    assert model.predict([texts[labels.index(rarest)]]) == [[]]
    everything, narrowed = (
        model.evaluate(texts, labels),
        model.evaluate(texts, labels, labelled_only=True),
    )
    assert (everything.documents, everything.unknown_labels) == (300, [])
    assert narrowed.documents == 300 - labels.count(rarest)


def test_it_works_in_a_grid_search_and_keeps_the_type_of_its_labels(stories):
    texts, labels = stories(90)
    numbers = np.unique(labels, return_inverse=True)[1]
    search = GridSearchCV(Categorizer("classic"), {"n_components": [1, 10]}, cv=3).fit(
        texts, numbers
    )
    assert search.best_params_ == {"n_components": 10}
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(search)).predict(texts), numbers)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["a", "a"], "same label"),
        ([None, ""], "No row has a label"),
        (["a"], "2 rows but 1"),
        (["a", 1], "mix"),
        (np.eye(2), "matrix"),
    ],
)
def test_unusable_labels_are_refused(labels, message):
    with pytest.raises(InputError, match=message):
        Categorizer().fit(["wheat", "oil"], labels)


def test_a_pipeline_is_scored_under_metadata_routing(stories):
    texts, labels = stories(60)
    with sklearn.config_context(enable_metadata_routing=True):
        model = make_pipeline(Categorizer()).fit(texts, labels)
        assert model.score(texts, labels) == np.mean(model.predict(texts) == labels)
