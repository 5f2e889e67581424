"""Every public class, function and command, at three sizes."""

import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import scipy.sparse as sp
from matplotlib.figure import Figure
from sklearn import compose, decomposition, impute, manifold, neighbors, pipeline, preprocessing
from sklearn import random_projection as projection
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import SVC

import lowdim
from benchmarks import page, processes
from benchmarks.made_up import SIZES, made_up


def table_encoder():
    numbers = pipeline.make_pipeline(
        impute.SimpleImputer(strategy="median"), preprocessing.StandardScaler()
    )
    return compose.make_column_transformer(
        (preprocessing.OneHotEncoder(), ["kind"]), remainder=numbers
    )


NUMERIC = "float32", "float64", "frame", "sparse"
# The estimator, its inputs, scikit-learn's like, and the most rows that the like can take.
ESTIMATORS = [
    (partial(lowdim.PCA, 10), NUMERIC, partial(decomposition.PCA, 10), np.inf),
    (
        partial(lowdim.KernelPCA, 10, kernel="rbf"),
        ["float32", "float64"],
        partial(decomposition.KernelPCA, 10, kernel="rbf", eigen_solver="arpack"),
        5_000,
    ),
    (
        partial(lowdim.LSI, 10),
        ["float64", "sparse"],
        partial(decomposition.TruncatedSVD, 10),
        np.inf,
    ),
    (
        partial(lowdim.RandomMapping, 30),
        ["float64", "sparse"],
        partial(projection.GaussianRandomProjection, 30),
        np.inf,
    ),
    (partial(lowdim.RandomLSI, 10), ["sparse"], None, 0),
    (lowdim.TSNE, ["float64", "sparse"], None, 0),
    (lowdim.UMAP, ["frame"], None, 0),
    (lowdim.PaCMAP, ["float32"], None, 0),
    (lowdim.SOM, ["float64", "sparse"], None, 0),
    (lowdim.HierarchicalSOM, ["float32"], None, 0),
    (lowdim.SOMClassifier, ["float32"], SVC, 50_000),
    (lowdim.SOMClassifier, ["noisy"], SVC, 5_000),
    (lowdim.TextVectorizer, ["texts"], TfidfVectorizer, np.inf),
    (lowdim.TableEncoder, ["mixed"], table_encoder, np.inf),
    (lowdim.Categorizer, ["texts"], None, 0),
]


def best(function):
    seconds = []
    while sum(seconds) < 0.2 and len(seconds) < 5:
        start = time.perf_counter()
        result = function()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def cell(ours, theirs=None):
    def milliseconds(seconds):
        return f"{1000 * seconds:,.{2 if seconds < 0.001 else 1 if seconds < 0.01 else 0}f}"

    return milliseconds(ours) + (f" ({milliseconds(theirs)})" if theirs else "")


def uses(model, X):
    answer = model.predict if hasattr(model, "classes_") else model.transform
    return best(lambda: answer(X))[0], best(lambda: answer(X[-1:]))[0]


def keeping(model, save, load, path):
    path = f"{path}.{save.__module__}"  # lowdim does not write over another library's file
    return best(partial(save, model, path))[0], best(partial(load, path))[0]


def estimators(data, path):
    for make, forms, make_peer, most in ESTIMATORS:
        for form in forms:
            for y, inputs in map(data.get, SIZES[:2]):  # each size may compile other kernels
                make().fit(inputs[form], y)
            cells, models = [], {}
            for rows, (y, inputs) in data.items():
                fits = [
                    best(lambda new=new, X=inputs[form], y=y: new().fit(X, y))
                    for new in ([make, make_peer] if rows <= most else [make])
                ]
                cells.append(cell(*(seconds for seconds, _ in fits)))
                models[rows] = [model for _, model in fits]
            # New rows, since a map knows its own. Sparse ones must keep the fitted columns.
            model, fitted = models[SIZES[1]][0], data[SIZES[1]][1][form]
            new = 1.01 * fitted if sp.issparse(fitted) else data[SIZES[2]][1][form][: SIZES[1]]
            cells += map(cell, *(uses(each, new) for each in models[SIZES[1]]))
            ways = (lowdim.save, lowdim.load), (joblib.dump, joblib.load)
            kept = (keeping(x, *way, path) for x, way in zip(models[SIZES[1]], ways, strict=False))
            cells += map(cell, *kept)
            yield [f"{type(model).__name__}, {form}", *cells]


def functions(data):
    def searched(metric, X):
        return (
            neighbors.NearestNeighbors(n_neighbors=15, metric=metric, n_jobs=-1).fit(X).kneighbors()
        )

    def drawn(X, y):
        lowdim.plot.scatter(X[:, :2], y, ax=(figure := Figure()).subplots())
        figure.savefig(tempfile.TemporaryFile(), format="png")  # noqa: SIM115

    calls = {
        f"neighbor_graph, {metric}, {form}": (
            form,
            lambda X, y, metric=metric: lowdim.neighbor_graph(X, metric=metric),
            lambda X, y, metric=metric: searched(metric, X),
        )
        for metric, form in [
            ("euclidean", "float64"),
            ("cosine", "float32"),
            ("correlation", "float32"),
            ("manhattan", "float32"),
            ("hamming", "bits"),
            ("jaccard", "bits"),
            ("cosine", "sparse"),
        ]
    } | {
        "assess": (
            "float64",
            lambda X, y: lowdim.assess(X, X[:, :2]),
            lambda X, y: manifold.trustworthiness(X, X[:, :2]),
        ),
        "explore, to a page": ("mixed", lambda X, y: lowdim.explore(X).page(), None),
        "plot.scatter, to PNG": ("float32", drawn, None),
    }
    for name, (form, ours, theirs) in calls.items():
        ours(data[SIZES[1]][1][form], data[SIZES[1]][0])
        yield [name] + [
            cell(
                *(
                    best(partial(call, inputs[form], y))[0]
                    for call in (ours, rows <= SIZES[1] and theirs)
                    if call
                )
            )
            for rows, (y, inputs) in data.items()
        ]


COMMANDS = [
    "inspect {0}",
    "map {0} -o {0}.html",
    "reduce {0} -k 5 -o {0}.npy",
    "train {0} -o {0}.lowdim",
    "predict {0}.lowdim {0} -o {0}.out.csv",
    "evaluate {0}.lowdim {0}",
]


def commands(data, folder):
    for form, more in ("mixed", []), ("texts", ["compare {0} -k 50 --seeds 1"]):
        for rows, (y, inputs) in data.items():
            table = inputs[form] if form == "mixed" else pd.DataFrame({"text": inputs[form]})
            table.assign(label=y).to_csv(folder / f"{rows}.csv", index=False)
        for command in COMMANDS + more:
            words = [[x.format(folder / f"{rows}.csv") for x in command.split()] for rows in SIZES]
            processes.command(*words[1])  # which may compile
            cells = [f"{processes.command(*each)[0]:.2f}" for each in words]
            yield [f"{words[0][0]}, {form}", *cells]


def report(folder):
    data, sizes = {rows: made_up(rows) for rows in SIZES}, [f"{rows:,} rows" for rows in SIZES]
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        header = [
            "",
            *(f"fit {size}" for size in sizes),
            "apply to 5,000",
            "to one",
            "save",
            "load",
        ]
        page.publish(
            "Milliseconds for each estimator",
            page.table(header, estimators(data, Path(scratch) / "m")),
        )
        page.publish("Milliseconds for each function", page.table(["", *sizes], functions(data)))
        page.publish(
            "Seconds for each command", page.table(["", *sizes], commands(data, Path(scratch)))
        )
