import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lowdim
from lowdim.features.contacts import masked

PHONE_NUMBERS = [
    "+44 7700 900123", "+447700900123", "0044 7700 900123", "07700 900123", "07700900123",
    "+49 (0)30 123456-78", "(+49) 151 123 45 67", "030/1234567", "01 23 45 67 89", "01.23.45.67.89",
    "(555) 010-0199", "555-010-0199", "555.010.0199", "1-800-555-0199", "5552100199",
    "(317) - 555 - 0199", "555\u2011010\u20110199", "+33\u00a01\u00a023\u00a045\u00a067\u00a089",
    "(11) 91234-5678", "98765 43210", "138 1234 5678", "13812345678", "03-1234-5678",
    "+44.7700900123", "8 916 123 45 67", "11 91234-5678",
]  # fmt: skip
ADDRESSES = [
    "jo@example.com",
    "O'Neil.j+x@mail.müller.co.uk",
    "07700900123@sms.example.org",
    "nguyễn@b2.vn",
]
NEITHER = [
    "2024-01-02 10:30:11", "01.02.2024 10:30", "call on 01/02/2024", "0.123456789012",
    "+48.8583701", "192.168.100.200", "1 234 567 890", "$1,234,567,890", "order #4400012345",
    "550e8400-e29b-41d4-a716-446655440000", "1700000000", "ISBN 978-0-306-40615-7", "@user hi",
    "pkg@1.2.3", "5 @ 2.50", "(1993) 123-145", "1990-2000", "0001000", "89445001021983048261",
    "SKU AB0123456789", "45000-55000", "08933-1811", "cell count 1200000", "icon@2x.png",
    "pH 7.4 at 12500000 cells",
]  # fmt: skip


@pytest.mark.parametrize(
    "around", ["{}", "Ring {}.", "<p>{}<br>", "电话{}谢谢", "a\n{}\n12", "{0},{0}"]
)
def test_every_form_is_masked_and_nothing_around_it(around):
    hidden = [re.sub(r"\d", "*", x) for x in PHONE_NUMBERS]
    hidden += [re.sub(b"[^@]", b"*", x.encode()).decode() for x in ADDRESSES]
    found = masked([around.format(x) for x in PHONE_NUMBERS + ADDRESSES])
    assert found == [around.format(x) for x in hidden]


def test_other_numbers_stay():
    assert masked(NEITHER) == NEITHER


def test_a_word_before_a_short_number_makes_it_a_phone_number():
    texts = ["Tel: 555-0199", "call me on 612 345 678", "call", "555-0199 units", "x=jo%40a.org&y"]
    expected = ["Tel: ***-****", "call me on *** *** ***", *texts[2:4], "x=**%40*****&y"]
    assert masked(texts) == expected


@given(st.lists(st.text("a.@ +(0159-%4é中", max_size=30), min_size=1, max_size=4))
def test_masking_only_puts_stars_in_and_each_text_is_masked_as_if_alone(texts):
    found = masked(texts)
    assert found == [masked([text])[0] for text in texts]
    for old, new in zip(texts, found, strict=True):
        assert all(y in (x, ord("*")) for x, y in zip(old.encode(), new.encode(), strict=True))


@pytest.mark.parametrize("recipe", ["accurate", "classic"])
def test_a_model_has_the_same_terms_whoever_signed_the_texts(recipe, stories):
    texts, labels = stories(60)
    fitted = [
        lowdim.Categorizer(recipe).fit([f"{text} {signature}" for text in texts], labels)
        for signature in ("jo@example.com call07700900123", "al@instance.org call07700900456")
    ]
    assert fitted[0].vectorizer_.vocabulary_ == fitted[1].vectorizer_.vocabulary_
    if recipe == "accurate":  # which also keeps hashes of words, numbers among them
        first, second = (np.concatenate(model._features.keys) for model in fitted)
        np.testing.assert_array_equal(first, second)
