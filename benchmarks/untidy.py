"""Untidy inputs with no flags, beside a careful preparation of each by hand."""

import random
import tempfile
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer
from sklearn.decomposition import PCA
from sklearn.impute import KNNImputer
from sklearn.preprocessing import scale

import lowdim
from benchmarks import page
from benchmarks.inputs import data_file
from benchmarks.quality import vote

SEEDS = 4


def queries(folder, name, every):
    table = pd.read_csv(data_file(folder, f"short-texts/{name}.csv.gz"))
    table = table[table.split == "train"] if "split" in table else table[::8]
    table = table[table.label.isin(sorted(set(table.label))[::every])].sample(
        frac=1, random_state=0
    )
    return list(table.text), table.label


def made_up_name(pick):
    syllables = ["ka", "lo", "mir", "den", "sa", "tor", "vi", "nu"]
    return " ".join((pick(syllables) + pick(syllables)).title() for _ in range(2))


def as_export(texts, wrapped):
    pick = random.Random(0).choice
    return pd.DataFrame({
        "ticket_id": range(len(texts)),
        "message": [wrapped(text, texts, pick) for text in texts],
        "queue": [pick(["first line", "second line", "weekend"]) for _ in texts],
        "minutes": [pick(range(500)) for _ in texts],
    })  # fmt: skip


def as_mail(text, others, pick):
    name = made_up_name(pick)
    parts = [
        pick(["", "Hello,", f"Dear {made_up_name(pick)},"]),
        text,
        pick(["", f"Best wishes,\n{name}", f"{name}\nHead of Purchasing | {name} Ltd"]),
        pick(["", "Get the app for your tablet: https://example.com/app?from=mail"]),
        pick(["", "Think before you print. We accept no liability for viruses in this mail."]),
        pick(["", "", f"On 3 May 2026, {made_up_name(pick)} wrote:\n> {pick(others)}"]),
    ]
    text = "\n\n".join(filter(None, parts))
    return pick([text, f'<p class="MsoNormal">{text.replace(chr(10), "<br />")}&nbsp;</p>'])


def as_form(text, others, pick):
    history = f"From: {made_up_name(pick)}\nSent: Monday\nSubject: Re\n\n{pick(others)}"
    parts = [
        pick(["", "CAUTION: This message came from outside the company.\nDo not open its links."]),
        f"Case {pick(range(10**5))} was opened through the contact form",
        text,
        pick(["", f"Browser: Firefox {pick(range(90, 140))}", "Browser: Safari on a phone"]),
        pick(["", f"Cheers, {made_up_name(pick)}", f"-- \n{made_up_name(pick)}\nCustomer Care"]),
        pick(["", "", f"-----Original Message-----\n{history}"]),
    ]
    return "\r\n".join(filter(None, parts))


def mails(folder):
    texts, labels = queries(folder, "banking77", 5)
    return as_export(texts, as_mail), texts, labels


def forms(folder):
    texts, labels = queries(folder, "stackoverflow", 1)
    return as_export(texts, as_form), texts, labels


def one_line_mails(folder):
    texts, labels = queries(folder, "clinc150", 8)
    table = as_export(texts, as_mail)
    return table.assign(message=[" ".join(x.split()) for x in table.message]), texts, labels


def penguins(folder):
    table = pd.read_csv(data_file(folder, "tables/penguins.csv")).dropna().reset_index(drop=True)
    return table.filter(regex="_mm|_g"), table.species


def typo(folder):
    table, labels = penguins(folder)
    untidy = table.copy()
    untidy.iloc[0, 0] *= 100
    return untidy, scale(table), labels


def remarks(folder):
    table, labels = penguins(folder)
    texts = queries(folder, "clinc150", 1)[0]
    return table.assign(comment=texts[: len(table)]), scale(table), labels


def groups(rows, columns, apart):
    rng = np.random.default_rng(0)
    labels = rng.integers(5, size=rows)
    values = apart * rng.normal(size=(5, columns))[labels] + rng.normal(size=(rows, columns))
    return pd.DataFrame(values, columns=list("abcdefghijkl")[:columns]), labels, rng


def skewed(folder):
    table, labels, _ = groups(1500, 8, 1.2)
    return np.exp(table), scale(table), labels


def imputed(table):
    return KNNImputer(n_neighbors=10).fit_transform(scale(table))


def scattered_gaps(folder):
    table, labels, rng = groups(1500, 8, 1.5)
    table = table.mask(rng.random(table.shape) < 0.2)
    return table, imputed(table), labels


def block_of_gaps(folder):
    table, labels, rng = groups(1500, 8, 2)
    table.iloc[rng.random(len(table)) < 0.4, 3:] = np.nan
    return table, imputed(table), labels


def stand_ins(folder):
    table, labels = load_breast_cancer(return_X_y=True, as_frame=True)
    table = table.mask(np.random.default_rng(0).random(table.shape) < 0.05)
    return table.fillna(-999), imputed(table), labels


def many_categories(folder):
    rng = np.random.default_rng(0)
    labels = rng.integers(10, size=5000)
    codes = {x: labels + 10 * rng.integers(50, size=len(labels)) for x in ("shop", "article")}
    table = pd.DataFrame({name: [f"{name}{x}" for x in codes[name]] for name in codes})
    return table, pd.get_dummies(table).to_numpy(float), labels


def raw_counts(folder):
    cells = anndata.read_h5ad(data_file(folder, "mixology-counts.h5ad"))
    counts = cells.to_df().to_numpy(float)
    logs = np.log1p(1e4 * counts / counts.sum(axis=1, keepdims=True))
    varied = logs[:, np.argsort(-logs.var(axis=0))[:2000]]
    return cells, PCA(50, random_state=0).fit_transform(varied), cells.obs.cell_line


CASES = [
    ("bank queries as mails, with HTML and quotes", "the bare texts", mails),
    ("programming questions from a web form", "the bare texts", forms),
    ("assistant queries as mails, each on one line", "the bare texts", one_line_mails),
    ("penguins, with one bill 100 times too long", "corrected, standardised", typo),
    ("penguins, with an unrelated comment each", "dropped, standardised", remarks),
    ("log-normal columns", "logs, standardised", skewed),
    ("a fifth of the cells blank", "imputed from 10 neighbours", scattered_gaps),
    ("5 of 8 columns blank in 40% of rows", "imputed from 10 neighbours", block_of_gaps),
    ("breast cancer, with -999 in 5% of cells", "imputed from 10 neighbours", stand_ins),
    ("two columns of 500 categories", "one-hot", many_categories),
    ("raw counts of five cell lines", "normalised, logs, 2,000 genes, PCA", raw_counts),
]


def mean_vote(data, labels):
    codes = np.unique(labels, return_inverse=True)[1]
    maps = (lowdim.explore(data, random_state=seed) for seed in range(SEEDS))
    return f"{np.mean([vote(codes, made.coordinates) for made in maps]):.3f}"


def report(folder):
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for title, by_hand, make in CASES:
            untidy, prepared, labels = make(folder)
            if isinstance(untidy, pd.DataFrame):
                untidy.to_csv(path := Path(scratch) / "untidy.csv", index=False)
                untidy = path
            rows.append([title, mean_vote(untidy, labels), mean_vote(prepared, labels), by_hand])
    header = ["", "no flags", "by hand", "what was done by hand"]
    page.publish("The vote on untidy inputs", page.table(header, rows))
