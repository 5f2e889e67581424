import random
import re
import textwrap

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lowdim
from lowdim import Categorizer, InputError, TextVectorizer, explore
from lowdim.cli import main
from lowdim.features import cleaning, replies
from lowdim.features.cleaning import Cleaner
from lowdim.features.markup import without_html, without_links, without_wiki
from lowdim.features.salutations import without_salutations
from lowdim.features.steps import TEXT_STEPS
from tests.conftest import TOPICS
from tests.measures import vote

WRAPPINGS = {
    "html": '<div style="font-family:Arial"><p>{}&nbsp;</p><br/></div>',
    "a whole page": "<html><head><style>p {{color: red}}</style></head><!-- hidden --><p>{}</p>",
    "escaped html": "&lt;p&gt;{}&amp;nbsp;&lt;/p&gt;",
    "links": "{} https://example.com/faq?utm_source=mail, www.example.org",
    "a quoted reply": "{}\n\nOn Mon, 2 Nov 2026, Help <a@example.com> wrote:\n> Kindly restart",
    "an unmarked reply": "{}\nAm 02.11.2026 schrieb Hilfe:\nBitte neu starten",
    "a block quote": "<p>{}</p><blockquote>kindly<br>restart</blockquote>",
    "a quote above": "> kindly restart\n\n{}",
    "outlook": "{}\r\n-----Original Message-----\r\nFrom: Help\r\n\r\nKindly restart",
    "salutations": "Dear Support Team,\n\n{}\n\nKind regards,\nAnn Roe\nHead of Sales, Roe Ltd",
    "a bare name": "Hi Bob,\n{}\n\nAnn Roe",
    "one line": "Hello, {}. Thanks, Ann Roe",
    "a disclaimer": "{}\nThis mail is confidential. Delete it if misdirected.",
    "a numbered line": "Case {number} opened by form\n{}",
    "outlook for mac": "{}\nFrom: Help\nDate: Monday\nTo: Al\nSubject: Re\n\nKindly restart",
    "outlook on one line": "{} Kind regards, Al, 0113 496 Road From: Help Sent: Monday Restart",
    "a forward": "FYI\nFrom: Al Roe\nSent: Monday\nTo: Help\n\n{}",
    "a chat": "*** Ann Roe joined the chat ***\n(12:15:22) Ann Roe: {}",
    "a form": "Name: Ann Roe\nEmail: ann\nMessage:\n{}",
    "an attachment": "{} [cid:image001.png@01DA5F3C]",
    "chinese": "{}。本邮件含有保密信息，仅限收件人使用。",
    "a help desk": "{}\n\n##- Please type your reply above this line -##\n\nAl Roe\nKindly restart",
    "french spaces": "{}\nDe\xa0: Aide\nEnvoyé\xa0: lundi\nÀ\xa0: Al\n\nVeuillez redémarrer",
    "a wrapped attribution": "{}\nOn Tue, 3 Mar 2026, Al <\na@example.com> wrote:\n> Restart",
    "a title on one line": "Good morning {} Cheers Al Roe{number} Senior Buyer | Roe Ltd T: 0113",
    "a banner, then a greeting": "This mail came from outside. Hi Al{number}, {}",
    "an inline image": "{} <cid:image001.png>",
    "a quote that greets": "{}\nThanks,\nAl{number}\n\n> Hi Al{number},\n> Kindly restart",
    "a quoted attribution": "{}\n\n> On 2 May 2026, Help wrote:\n> Kindly restart",
    "a form's labels": "New submission\nMessage: {}\nBrowser: Safari on macOS",
    "a form on one line": "New submission Case: {number} Message: {} Sent from: Safari on macOS",
    "a quote above on one line": "On 2/5/2026, Help wrote: > Kindly > restart > {}",
    "thanks on one line": "Hey guys - {} Many thanks Al{number}",
    "a rare footer": "{}\n\nCheers\n\nAl Roe | Buyer\nRoe Ltd\n\nwe sell zinc{number}x by the ton",
    "no sign-off": "{}\n\nAl Roe\nRoe Ltd\nT: +44 20 7946 0123\n\nwe sell zinc{number}x",
    "a wiki form": "h3. Your request\n{}\n\n||Office||Due||\n|Leeds|{number}/5/26|",
    "a wiki mail": "{}\n\nThanks!\n*Al Roe*\n!a.png|thumbnail!\n{{quote}}Kindly restart{{quote}}",
    "a chat's bylines": "<p><b>Al Roe{number}</b> 03:44 AM<br>{}</p>",
    "a chat's title": "Chat with Al Roe{number}\nDear Sir/Madam,\n{}",
    "a marked forward": "Yours?\n\n---- Forwarded message ---\nFrom: Jo\nDate: 2\nTo: Al\n\n{}",
    "lost line breaks": "{} Sent from my tablet",
}


def messages(count):
    """Short texts that are all different, with their topics."""
    rng, labels = random.Random(0), list(TOPICS) * (count // 3)
    return [" ".join(rng.sample(TOPICS[label], 5)) for label in labels], labels


@pytest.mark.parametrize("way", WRAPPINGS)
def test_a_wrapped_text_has_the_terms_of_the_bare_one(way):
    bare = messages(90)[0]
    wrapped = [WRAPPINGS[way].format(x, number=at) if at % 2 else x for at, x in enumerate(bare)]
    rows = (vectorizer := TextVectorizer()).fit_transform(wrapped)
    assert sorted(vectorizer.words_) == sorted(word for x in TOPICS.values() for word in x)
    assert (rows != TextVectorizer().fit_transform(bare)).nnz == 0
    assert len(TextVectorizer(skip="all").fit(wrapped).words_) > len(vectorizer.words_)


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("how to centre a <div> when 1 < 2", "div"),
        ("> quoted alone", "quoted"),
        ("Hi my card broke, help", "card"),
        ("broken\n\nPLEASE REFUND TODAY", "refund"),
        ("fine\nOn 3 May Al wrote:\n> why\nsince it rained", "rained"),
        ("thanks for the refund", "refund"),
        ("the app then shows this:\n\nInsufficient Funds", "insufficient"),
        ("I want to cancel. Best Buy", "buy"),
        ("Hi. On 3 March your agent wrote: approved. It never came", "came"),
        ('<a href="x">link</a> and the <script> tag breaks checkout', "checkout"),
        ("<b>T</b>ransfer", "transfer"),
    ],
)
def test_what_only_looks_like_wrapping_stays(text, word):
    assert word in TextVectorizer().fit([text]).words_


def test_repeated_lines_and_quotes_that_tell_the_topic_stay():
    texts, labels = messages(300)
    subjects = {"grain": "cereal desk", "oil": "energy desk", "money": "treasury desk"}
    posts = [
        f"{subjects[label]}\n> {texts[at - 3]} quoth\n{text}\nFiled by wire"
        for at, (text, label) in enumerate(zip(texts, labels, strict=True))
    ]
    words = set(TextVectorizer().fit(posts).words_)
    assert {"cereal", "energy", "treasury"} <= words
    assert not {"filed", "wire"} & words
    assert "quoth" in words


def test_a_stock_answer_is_a_text_though_many_give_it():
    texts = [f"Hello,\n{x}\nSent from my phone" for x in ["Too dear", "Too slow", *messages(30)[0]]]
    vectorizer = TextVectorizer().fit(texts + [f"Too dear\n\n{'!' * n}" for n in range(9)])
    assert [vectorizer.words_[x] for x in vectorizer.transform(texts[:1]).indices] == ["dear"]


def test_one_of_many_stock_questions_is_content():
    questions = [f"{word} trouble." for words in TOPICS.values() for word in words[:4]]
    texts = [f"{questions[at % 12]} Regarding w{at}x item{chr(97 + at % 23)}." for at in range(300)]
    assert {x.split()[0] for x in questions} <= set(TextVectorizer().fit(texts).words_)


def test_stock_openings_and_closings_are_no_alternatives():
    pick, bare = random.Random(0).choice, messages(600)[0]
    openings = [""] * 7 + [f"Sorry to {x}. " for x in ("bother", "intrude", "nag", "pester", "ask")]
    closings = [""] * 6 + [f". Answer by {x}." for x in ("noon", "dusk", "dawn", "tonight")]
    wrapped = [pick(openings) + text + pick(closings) for text in bare]
    assert TextVectorizer().fit(wrapped).words_ == TextVectorizer().fit(bare).words_


def test_the_footers_of_many_firms_are_no_alternatives():
    bare = messages(600)[0]
    wrapped = [f"{x}\nwe are the {chr(97 + at % 11)}zinc firm" for at, x in enumerate(bare)]
    assert TextVectorizer().fit(wrapped).words_ == TextVectorizer().fit(bare).words_


def test_the_values_of_a_field_are_no_alternatives():
    bare = messages(600)[0]
    wrapped = [f"Device: {chr(65 + at % 11)}phone\n{x}" for at, x in enumerate(bare)]
    assert TextVectorizer().fit(wrapped).words_ == TextVectorizer().fit(bare).words_


def test_a_rare_label_is_a_topic():
    texts = [f"{'Zebra: ' * (at < 12)}{x}\nSent by app" for at, x in enumerate(messages(600)[0])]
    assert {"zebra", "app"} & set(TextVectorizer().fit(texts).words_) == {"zebra"}


@pytest.mark.parametrize(
    "above", ["Question\nHello team,", "Do not click links.\n\nHello Help Desk,"]
)
def test_a_title_below_a_greeting_is_the_message(above):
    text = f"{above}\n\nExcel Macro Language\n\nRegards\nAnn"
    assert without_salutations(text).split()[-3:] == ["Excel", "Macro", "Language"]


def test_a_subject_after_a_mail_outlasts_its_quoted_reply():
    bodies = [WRAPPINGS["outlook"].format(text) for text in messages(30)[0]]
    titles = [f"about {text}" for text in messages(60)[0][30:]]
    titles[:3] = "a zebra in the yard", "my zebra is late", "which zebra was it"
    table = pd.DataFrame({"body": bodies, "title": titles})
    assert "zebra" in explore(table, method="pca").model[0].words_


def test_another_language_takes_no_words_from_the_first():
    french = [f"le colis est dans la maison car il ne {x} pas" for x in ("va", "vient", "part")]
    words = TextVectorizer().fit([*french, "the car is in the shop and it is red"]).words_
    assert ("car" in words, "dans" in words) == (True, False)


def test_negations_and_words_of_content_count():
    vectorizer = TextVectorizer().fit(
        ["easy to use", "never a top-up, bill, call, interest, amount"]
    )
    assert {"never", "top", "bill", "call", "interest", "amount"} <= set(vectorizer.words_)
    texts = [
        "easy to use",
        "not easy to use",
        "isn't easy to use",
        "CAN’T easy use",
        "cannot easy use",
    ]
    plain, *negated = TextVectorizer().fit_transform(texts).toarray()
    assert np.linalg.norm(plain - negated[0]) > 0.3
    assert np.array_equal(negated, [negated[0]] * 4)


def test_the_classic_recipe_keeps_its_published_terms():
    texts = ["not the top <b>wheat</b> bill", "never crude www.example.org"]
    words = Categorizer("classic").fit(texts, ["a", "b"]).vectorizer_.words_
    assert words == ["crude", "example", "org", "wheat", "www"]


@pytest.mark.parametrize("share", [1, 0.3])
def test_no_function_word_names_a_region(share):
    rng, (texts, _) = random.Random(0), messages(600)
    frames = ["der {} und die {} ist nicht mit dem {}", "ich habe einen {} für meine {} auf das {}"]
    nouns = [["karte", "konto", "gebühr", "kredit"], ["paket", "bote", "karton", "lager"]]
    german = [frames[at % 2].format(*rng.sample(nouns[at % 2], 3)) for at in range(600)]
    count = int(600 * share)
    made = explore(german[:count] + [f"the {text} is not" for text in texts[count:]])
    names = {x for region in made.regions for x in region.name.split(" (")[0].split(", ")}
    assert names & {*nouns[0], *nouns[1]}
    assert not names & {*" ".join(frames).split(), "the", "not"}
    assert "'german'" in " ".join(made.notes)


@pytest.fixture
def export(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pick, (texts, labels) = random.Random(1).choice, messages(450)
    ways = list(WRAPPINGS.values())
    pd.DataFrame({
        "message": [pick(ways).format(text, number=at) for at, text in enumerate(texts)],
        "priority": [pick(["low", "high"]) for _ in texts],
        "minutes": [pick(range(99)) for _ in texts],
    }).to_csv("export.csv", index=False)  # fmt: skip
    return texts, labels


def test_an_export_is_mapped_by_its_messages_and_coloured_by_the_rest(export):
    texts, labels = export
    made = explore("export.csv")
    assert vote(made.coordinates, labels) >= vote(explore(texts).coordinates, labels) - 0.01
    assert '"title":"priority"' in made.page()[0]
    for words in "by the text alone", "markup (in ", "Neighbours share these words":
        assert words in " ".join(made.notes)


def test_a_saved_model_cleans_as_it_did_in_its_fit(export):
    texts, labels = export
    wrapped = list(pd.read_csv("export.csv").message)
    lowdim.save(Categorizer().fit(wrapped, labels), "model")
    model = lowdim.load("model")
    np.testing.assert_allclose(model.predict_proba(wrapped), model.predict_proba(texts), atol=0.05)
    assert main(["predict", "model", "export.csv", "--skip", "links"]) == 2


@pytest.mark.parametrize("command", ["map -o m.npy", "reduce -o r.npy", "inspect"])
def test_each_command_takes_a_language(command, write, capsys, monkeypatch):
    monkeypatch.chdir(write("t.txt", "Häuser Katzen\nHaus Katze\nHunde Bäume\nHund Baum\n").parent)
    saving = [] if command == "inspect" else ["--save", "model"]
    assert main([*command.split(), "t.txt", "--language", "german", *saving]) == 0
    assert (
        len(lowdim.load("model")[0].words_) == 4
        if saving
        else "haus" in capsys.readouterr().out.lower()
    )


def test_the_advice_for_single_letters_works():
    with pytest.raises(InputError, match='"gradeA" for "A"'):
        explore(["a b", "b c", "c d"])
    assert len(explore(["gradeA gradeB", "gradeB gradeC", "gradeC gradeD"]).coordinates) == 3


def test_the_order_of_texts_changes_nothing(export):
    wrapped = [f"{x} w{at}" for at in range(4) for x in pd.read_csv("export.csv").message]
    first, second = (TextVectorizer().fit(some) for some in (wrapped, wrapped[::-1]))
    assert (first.transform(wrapped) != second.transform(wrapped)).nnz == 0


PIECES = [
    *re.split(r"\{\w*\}", " ".join(WRAPPINGS.values())),
    *[
        "\n",
        " ",
        "\t",
        ">",
        "&gt;",
        "&#58;",
        "<BR>",
        "word",
        "é",
        "\nOn 2 May Al ",
        "\nLe 2 mai Al ",
    ],
    *["wrote :", "a écrit :", "escribió:", "\n-- Mensaje original", "\nVon: Al\nDatum: 2\nAn: Jo"],
]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=5).map("".join), min_size=1, max_size=6))
def test_no_text_that_an_edit_would_change_is_passed_over(texts):
    def edited(text):
        text = without_links(without_wiki(without_html(text)))
        text = replies.above_reply_line(replies.without_forwarding(text))
        text = replies.without_quoted_lines(replies.without_history(text))
        return without_salutations(text) if "\n" in text else text

    assert Cleaner(list(TEXT_STEPS[:4]))(texts) == list(map(edited, texts))


def test_the_sample_is_the_same_in_any_order_and_any_blocks(monkeypatch):
    texts = [f"text {number % 3000}" for number in range(7000)]
    sample = cleaning.sample_of(texts)
    assert len(set(sample)) == len(sample) == cleaning.SAMPLED_TEXTS
    monkeypatch.setattr(cleaning, "BLOCK_CHARACTERS", 5000)
    assert cleaning.sample_of(texts[::-1]) == sample


def test_a_disclaimer_goes_wherever_its_lines_are_wrapped():
    disclaimer = "This mail is meant only for the named person and may hold secrets, so delete it "
    disclaimer += "and tell the sender at once if it has reached you by mistake."
    bare = messages(90)[0]
    wrapped = [f"{x}\n\n{textwrap.fill(disclaimer, 64 + at % 60)}" for at, x in enumerate(bare)]
    assert TextVectorizer().fit(wrapped).words_ == TextVectorizer().fit(bare).words_


@pytest.mark.parametrize(
    "text",
    [
        "Feature request -- Magento Product Detail",
        "Great show. Thanks Ann Roe, Al Poe, Town Hall, Live Music UK. But my refund never came",
        "The form says do not write above this line but my address is printed there",
        "That worked. Thanks, Al Roe. But now the printer has jammed and will not start",
        "NEW YORK (Reuters) -- Tiger Woods Wins The US Open\nHe led from the first hole",
    ],
)
def test_a_message_that_only_looks_ended_goes_on(text):
    assert without_salutations(replies.without_history(text)) == text
