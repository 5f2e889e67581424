"""A model under another stemmer than that of its fit. Real ones stand in for other versions."""

import numpy as np
import pytest
import Stemmer

import lowdim
from lowdim.features import text

POLISH = ["samochody jechały drogami", "kobiety czytały książki", "drogami jechały ciężarówki"] * 4
ENGLISH = ["generously ugly skies", "dying news of universities", "communism and skies"] * 4
LABELS = ["a", "b", "c"] * 4


def as_another_version(patch, without=None, english="english"):
    languages, stemmer = [x for x in Stemmer.algorithms() if x != without], Stemmer.Stemmer
    patch.setattr(text, "STEMMER_VERSION", "another")
    patch.setattr(Stemmer, "algorithms", lambda: languages)
    patch.setattr(Stemmer, "Stemmer", lambda x, size: stemmer(x.replace("english", english), size))


def answers(model, texts):
    if hasattr(model, "predict_proba"):
        return model.predict_proba(texts)
    return model.transform(texts).toarray()


MODELS = [
    lowdim.TextVectorizer,
    lambda **language: lowdim.TextVectorizer(ngram_range=(1, 2), **language),
    lowdim.Categorizer,
    lambda **language: lowdim.Categorizer("classic", **language),
]


@pytest.mark.parametrize("kind", MODELS)
def test_a_model_from_before_its_language_had_a_stemmer_answers_as_it_did(kind, tmp_path):
    with pytest.MonkeyPatch.context() as patch:
        as_another_version(patch, without="polish")
        lowdim.save(model := kind(language="polish").fit(POLISH, LABELS), tmp_path / "model")
        expected = answers(model, POLISH)
    np.testing.assert_array_equal(answers(lowdim.load(tmp_path / "model"), POLISH), expected)


@pytest.mark.parametrize("kind", MODELS)
def test_a_model_finds_its_words_after_their_stems_have_changed(kind, tmp_path):
    with pytest.MonkeyPatch.context() as patch:
        as_another_version(patch, english="porter")
        lowdim.save(model := kind().fit(ENGLISH, LABELS), tmp_path / "model")
        expected = answers(model, ENGLISH)
    with pytest.warns(UserWarning, match="another version of PyStemmer"):
        np.testing.assert_array_equal(answers(lowdim.load(tmp_path / "model"), ENGLISH), expected)


def test_a_model_whose_stemmer_is_missing_says_so(monkeypatch):
    model = lowdim.TextVectorizer().fit(ENGLISH)
    as_another_version(monkeypatch, without="english")
    with pytest.raises(lowdim.InputError, match="upgrade PyStemmer"):
        model.transform(ENGLISH)
