"""Every input that the manual lists goes through map, reduce, train and predict.

Each result is judged against the rows' true classes.
"""

import io
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import lowdim
from lowdim.cli import main
from lowdim.jobs.features import Features
from lowdim.jobs.inputs import as_dataset
from lowdim.jobs.predictions import Predictions
from lowdim.jobs.training import train
from tests.inputs import FILES, LABELS, OBJECTS, ROWS

PIPED = ["table.csv", "table.xlsx", "table.ods", "table.parquet", "table.jsonl", "counts.npz"]
PIPED += ["counts.mtx", "csr.h5ad", "lines.txt", "table.csv.gz"]


def agreement(points):
    assert len(points) == ROWS
    return cross_val_score(KNeighborsClassifier(3), points, LABELS, cv=LeaveOneOut()).mean()


def accuracy(csv_file):
    return np.mean(pd.read_csv(csv_file, sep=None, engine="python")["predicted"] == LABELS)


@pytest.mark.parametrize(
    ("name", "is_piped"), [(name, False) for name in FILES] + [(name, True) for name in PIPED]
)
def test_a_file_goes_through_each_command(name, is_piped, tmp_path, monkeypatch):
    def run(command):
        if is_piped:
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
        return main(command.format("-" if is_piped else name).split())

    monkeypatch.chdir(tmp_path)
    FILES[name](path := tmp_path / name)
    assert run("map {} -o page.html --save map.lowdim") == 0
    assert f'"rows":{ROWS},' in (tmp_path / "page.html").read_text()
    assert run("map {} --model map.lowdim -o points.npy") == 0
    assert run("reduce {} -k 3 -o small.npy") == 0
    assert min(agreement(np.load("points.npy")), agreement(np.load("small.npy"))) > 0.95

    dataset = lowdim.read(path)
    assert run("train {} -o model.lowdim") == (2 if dataset.labels is None else 0)
    if dataset.labels is None:  # the format has no place for them
        lowdim.save(train(dataset.with_labels(LABELS), []).as_model(), "model.lowdim")
    assert run("predict model.lowdim {} -o answers.csv") == 0
    assert run("predict model.lowdim {} -o answers.xlsx") == 0
    assert accuracy("answers.csv") > 0.95
    assert np.mean(pd.read_excel("answers.xlsx", engine="openpyxl")["predicted"] == LABELS) > 0.95


@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
@pytest.mark.parametrize("name", OBJECTS)
def test_an_object_goes_through_each_job(name, tmp_path):
    data = OBJECTS[name](tmp_path)
    made = lowdim.explore(data)
    assert "region names" in made.save(tmp_path / "page.html")
    lowdim.save(made, tmp_path / "map.lowdim")
    placed = lowdim.explore(data, model=lowdim.load(tmp_path / "map.lowdim"))
    dataset = as_dataset(data, {}).with_labels(LABELS)
    reduced = lowdim.LSI(3).fit_transform(Features.fit(dataset, []).rows)
    results = made.coordinates, placed.coordinates, reduced
    assert min(map(agreement, results)) > 0.95

    answers = Predictions.of(train(dataset, []), dataset).written(".csv")
    assert accuracy(io.BytesIO(b"".join(answers))) > 0.95


@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
@pytest.mark.parametrize(
    "name",
    [x for x in OBJECTS if not any(word in x for word in ("AnnData", "np.matrix", "masked"))],
)
def test_an_object_goes_through_each_kind_of_class(name, tmp_path):
    data = OBJECTS[name](tmp_path)
    rows = lowdim.TextVectorizer().fit_transform(data) if "texts" in name else data
    classifier = lowdim.Categorizer() if "texts" in name else lowdim.SOMClassifier()
    for reducer in lowdim.TSNE(), lowdim.PCA(3):
        assert agreement(reducer.fit_transform(rows)) > 0.95
    assert np.mean(classifier.fit(data, LABELS).predict(data) == LABELS) > 0.95
