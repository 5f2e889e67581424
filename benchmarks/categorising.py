"""The recipes, beside a tuned linear SVM and beside the figures that were published."""

import json
import warnings
from contextlib import ExitStack
from dataclasses import replace
from unittest.mock import patch

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

import lowdim
from benchmarks import page
from benchmarks.corpora import corpora
from benchmarks.inputs import data_file
from benchmarks.processes import command, timed
from lowdim.categorize import accurate, categorizer
from lowdim.categorize import text_features as features

GRID = {"C": [0.1, 1, 10], "class_weight": [None, "balanced"]}
PUBLISHED = {"lsi": "0.65", "rm": "0.58", "rm+lsi": "close to LSI"}


def ours(train, labels, test):
    return lowdim.Categorizer().fit(train, labels).predict(test)


def searched_svm(train, labels, test):
    is_chinese = not train[0][:5].isascii() and not train[1][:5].isascii()
    terms = {"analyzer": "char", "ngram_range": (2, 2)} if is_chinese else {}
    vectorizer, machine, grid = TfidfVectorizer(sublinear_tf=True, **terms), LinearSVC(), GRID
    if several := isinstance(labels[0], list):
        labels = (ticks := MultiLabelBinarizer()).fit_transform(labels)
        machine = OneVsRestClassifier(machine)
        grid = {f"estimator__{k}": v for k, v in GRID.items()}
    search = GridSearchCV(machine, grid, scoring="f1_micro", cv=3, n_jobs=-1)
    with warnings.catch_warnings(action="ignore"):
        found = search.fit(vectorizer.fit_transform(train), labels).predict(
            vectorizer.transform(test)
        )
    return ticks.inverse_transform(found) if several else found


def f1(truth, found):
    if isinstance(truth[0], list):
        truth, found = map(MultiLabelBinarizer().fit(truth).transform, (truth, found))
    return [f1_score(truth, found, average=mean, zero_division=0) for mean in ("micro", "macro")]


def against_svm(folder):
    rows = []
    for contestant in ours, searched_svm:  # to compile, and to start the search's workers
        contestant(*corpora(folder)["AG News, 500"][:3])
    for name, (*given, truth) in corpora(folder).items():
        runs = [timed(lambda run=run, given=given: run(*given), 1) for run in (ours, searched_svm)]
        scores = [f1(truth, found) for _, found in runs]
        figures = [f"{micro:.4f} / {macro:.4f}" for micro, macro in scores]
        lead = f"{scores[0][0] - scores[1][0]:+.4f}"
        rows.append([name, f"{len(given[0]):,}", *figures, lead, *(f"{x:.2f}" for x, _ in runs)])
    header = ["corpus", "trained on", "lowdim", "SVM", "lead", "seconds, lowdim", "seconds, SVM"]
    page.publish(
        "Micro / macro F1 of the accurate recipe, and of a tuned SVM", page.table(header, rows)
    )


def ablation(folder):
    def blend_of(kept):
        whole = accurate._blend_input
        return (
            accurate,
            "_blend_input",
            lambda scores, counts: whole(scores, counts) * np.reshape(kept, (3, 1, 1)),
        )

    def machines(**changes):
        return categorizer, "FOR_TEXTS", replace(categorizer.FOR_TEXTS, **changes)

    changes = {
        "the whole recipe": [],
        "no pairs of terms": [(features, "BIGRAM_WEIGHT", 0)],
        "no pieces of words": [(features, "CHAR_NGRAM_WEIGHT", 0)],
        "first words count once": [(features, "LEAD_WEIGHT", 1)],
        "no weighing by contrast": [machines(by_contrast=False)],
        "no balancing of labels": [machines(balance=0)],
        "no lead over the rival label": [blend_of([1, 0, 1])],
        "no map": [blend_of([1, 1, 0])],
        "the map alone decides": [blend_of([0, 0, 1])],
    }
    names = ["Reuters, 90 topics", "20 Newsgroups", "AG News", "SMS", "Chinese headlines"]
    rows = []
    for title, patches in changes.items():
        with ExitStack() as stack:
            for each in patches:
                stack.enter_context(patch.object(*each))
            scores = [f1(corpora(folder)[x][3], ours(*corpora(folder)[x][:3])) for x in names]
        rows.append(
            [
                title,
                f"{scores[0][0]:.3f} / {scores[0][1]:.3f}",
                *(f"{x:.3f}" for x, _ in scores[1:]),
            ]
        )
    page.publish("What each part of the accurate recipe earns", page.table(["", *names], rows))


def suspects(folder):
    messages, rows = lowdim.read(data_file(folder, "SMSSpamCollection.tsv")), []
    count = round(0.03 * len(messages))
    for seed in range(5):
        labels = np.array(messages.labels) == "spam"
        flipped = np.random.default_rng(seed).choice(len(labels), count, replace=False)
        labels[flipped] ^= True
        ranked = lowdim.Categorizer().fit(messages.texts, labels).cross_validation_.suspects
        rows.append(f"{np.isin(flipped, [each.row for each in ranked[:count]]).mean():.1%}")
    page.publish(
        f"Of {count} flipped SMS labels, the share among the first {count} suspects",
        page.table(["seed", *range(5)], [["found", *rows]]),
    )


def classic(folder):
    ways = {
        "lowdim's choices": [],
        "to the letter": ["--no-normalize", "--training", "online", "--n-random", 350],
    }
    rows, corpus = [], data_file(folder, "reuters21578.tar.gz")
    for way, flags in ways.items():
        printed = command(
            "compare", corpus, "--top", 25, "--recipe", "classic", "-k", 350, "--json", *flags
        )[2]
        for reducer, published in PUBLISHED.items():
            runs = [run for run in json.loads(printed)["runs"] if run["reducer"] == reducer]
            scores = [x["micro_f1"] for x in runs]
            best = [max(x["f1_by_threshold"].values()) for x in runs]
            spread = f"{min(scores):.3f} to {max(scores):.3f}"
            seconds = min(x["reduce_seconds"] for x in runs)
            rows.append(
                [
                    f"{reducer}, {way}",
                    f"{np.mean(scores):.3f}",
                    spread,
                    f"{np.mean(best):.3f}",
                    published,
                    f"{seconds:.3f}",
                ]
            )
    header = [
        "",
        "micro-F1",
        "over 5 seeds",
        "at the best threshold",
        "published",
        "seconds to reduce",
    ]
    page.publish("The classic recipe, Reuters-21578, 25 topics, k = 350", page.table(header, rows))
