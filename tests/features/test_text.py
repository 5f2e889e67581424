import re
import unicodedata
from collections import Counter
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from lowdim import InputError, TextVectorizer
from lowdim.features import text, utf8, weighing
from lowdim.features.chunks import split
from lowdim.features.terms import LANGUAGES, Analyzer, words_in
from lowdim.features.utf8 import encoded_parts


def terms(*texts, **settings):
    return list(TextVectorizer(**settings).fit(texts).vocabulary_)


@pytest.mark.parametrize(
    "settings",
    [
        {"ngram_range": (1, 3)},
        {"ngram_range": (2, 2), "min_df": 2},
        {},
        {"sublinear_tf": True, "norm": None},
        {"min_df": 20, "max_df": 0.45, "norm": "l1"},
    ],
)
def test_weights_agree_with_scikit_learn(settings, stories):
    old, new = stories(90)[0], [*stories(9, seed=1)[0], "Unseen words: WHEAT!"]
    ours, theirs = (
        TextVectorizer(stem=False, **settings),
        TfidfVectorizer(stop_words="english", **settings),
    )
    rows = ours.fit_transform(old)
    assert rows.dtype == np.float32
    np.testing.assert_allclose(rows.toarray(), theirs.fit_transform(old).toarray(), rtol=1e-5)
    np.testing.assert_allclose(
        ours.transform(new).toarray(), theirs.transform(new).toarray(), rtol=1e-5
    )
    assert ours.vocabulary_ == theirs.vocabulary_


def test_one_block_of_texts_and_many_give_the_same_rows(stories, monkeypatch):
    whole = TextVectorizer().fit_transform(stories(50)[0])
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 150)
    np.testing.assert_array_equal(
        TextVectorizer().fit_transform(stories(50)[0]).toarray(), whole.toarray()
    )


@given(st.lists(st.text(st.characters(codec="utf-8") | st.sampled_from("aAb1 \n.")), max_size=6))
def test_the_fast_pass_cuts_as_a_regular_expression_does(texts):
    cut = split(encoded_parts(texts), False)
    spellings = cut.spelled.decode().split("\n")
    for number, each in enumerate(texts):
        found = [
            spellings[chunk] for chunk in cut.numbers[cut.starts[number] : cut.starts[number + 1]]
        ]
        plain = re.sub("[\u2010-\u2027\U0001f300-\U0001faff]", " ", each).encode().lower()
        assert found == [chunk.decode() for chunk in re.findall(rb"[a-z0-9\x80-\xff]+", plain)]


@given(
    st.lists(st.text("theAB19 \0\n.é’…😀\u200d\u0301中文ＡＢ", max_size=12), min_size=1, max_size=8)
)
def test_the_shortcuts_find_the_words_that_the_pattern_finds(texts):
    with patch.object(utf8, "PART_CHARACTERS", 10):
        counts = Analyzer(frozenset(["the", "éé"]), "english", stem=False).count(
            encoded_parts(texts)
        )
    for each, row in zip(texts, counts.matrix.toarray(), strict=True):
        words = words_in(each.replace("\n", " "))
        expected = Counter(
            word for word in words if word not in ("the", "éé") and not word.isdecimal()
        )
        assert +Counter(dict(zip(counts.terms, row, strict=True))) == expected


def test_many_distinct_words_are_all_counted(rng):
    words = [f"w{number}" for number in rng.integers(20_000, size=60_000)]
    vectorizer = TextVectorizer(norm=None, stem=False)
    counts = vectorizer.fit_transform([" ".join(words)]).toarray()[0]
    assert dict(zip(vectorizer.vocabulary_, counts, strict=True)) == Counter(words)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("The runners were RUNNING, in 1987, to a B12 lab", ["b12", "lab", "run", "runner"]),
        ("“quoted”—dashed…", ["dash", "quot"]),
        ("हिन्दी भाषा", ["भाषा", "हिन्दी"]),
        ("اللغة العربية", ["العربية", "اللغة"]),
        ("北京大学，人 iPhone手机", ["iphon", "京大", "人", "北京", "大学", "手机"]),
        ("กินข้าว", sorted(["กิน", "นข้", "ข้า", "าว"])),
        ("café " + unicodedata.normalize("NFD", "CAFÉ"), ["café"]),
        ("ﬁnan\u00adcial", ["financi"]),
    ],
)
def test_terms_in_many_scripts(given, expected):
    assert terms(given) == expected


def test_a_stem_leads_back_to_its_commonest_word():
    texts = ["Economies grew", "the economy grew", "economy of economies, economy"]
    vectorizer = TextVectorizer(ngram_range=(1, 2)).fit(texts)
    words = dict(zip(vectorizer.vocabulary_, vectorizer.words_, strict=True))
    assert (words["economi"], words["economi grew"]) == ("economy", "economy grew")


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_language_can_be_used(language):
    assert len(terms("zebra quartz", language=language)) == 2


@pytest.mark.parametrize(
    ("language", "given", "expected"),
    [
        ("french", "Les chevaux et l'autre cheval", ["cheval"]),
        ("spanish", "Los gatos y el gato", ["gat"]),
        ("russian", "Книги и книга", ["книг"]),
    ],
)
def test_forms_of_a_word_are_one_term(language, given, expected):
    assert terms(given, language=language) == expected


def test_a_language_brings_its_stems_and_stop_words():
    assert terms("Die Häuser und das Haus", language="german") == ["haus"]
    assert terms("the Wheat crop", stop_words=["WHEAT"]) == ["crop", "the"]


def test_a_missing_text_is_an_empty_row():
    rows = TextVectorizer().fit_transform(pd.Series(["wheat", None, "", "oil"]))
    assert np.diff(rows.indptr).tolist() == [1, 0, 0, 1]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["the of", "and"], "no terms"),
        ([""], "no terms"),
        ("one text", "in a list"),
        ([1, 2], "int"),
        ([], "no texts"),
    ],
)
def test_unusable_texts_are_refused(texts, message):
    with pytest.raises(InputError, match=message):
        TextVectorizer().fit(texts)


def test_capitals_marks_and_contractions_make_no_terms_of_their_own():
    turkish = terms("İstanbul istanbul ISPARTA ısparta İçin", language="turkish", stem=False)
    assert turkish == ["istanbul", "ısparta"]
    assert terms("Acme™ acme isn't, they'll", stem=False) == ["acme", "not"]
    assert terms("new york mail", stop_words=["new york", "e-mail"]) == ["mail", "new", "york"]


def test_a_mail_may_count_without_where_it_came_from():
    mail = (
        "From: ann@college.edu\nSubject: wheat\nOrganization: College\n\nbob@firm.com wrote\nbarley"
    )
    assert terms(mail, "Topic: oil\nFrom: the coast\n", addresses=False) == [
        "barley",
        "coast",
        "oil",
        "topic",
        "wheat",
    ]


@pytest.mark.parametrize("norm", ["l2", "l1", None])
def test_short_and_very_long_rows_are_weighed_and_sorted_as_by_scikit_learn(rng, norm):
    sizes = [0, 1, 40, 3 * weighing.LONGEST_RANKED, 9] + [30] * 5000
    texts = [" ".join(f"word{x}" * (1 + x % 3) for x in rng.integers(9000, size=n)) for n in sizes]
    settings = {"norm": norm, "min_df": 2, "sublinear_tf": True, "stop_words": None}
    ours = TextVectorizer(stem=False, **settings).fit_transform(texts)
    theirs = TfidfVectorizer(**settings).fit_transform(texts).sorted_indices()
    assert np.array_equal(ours.indices, theirs.indices)
    assert np.allclose(ours.data, theirs.data, rtol=1e-5)
