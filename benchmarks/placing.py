"""How well new rows are placed on a finished map."""

import time

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

import lowdim
from benchmarks import page
from benchmarks.inputs import fashion

FITTED_ROWS = 60_000


def report(folder):
    X, y = fashion(folder)
    rows = []
    for kind in lowdim.TSNE, lowdim.UMAP, lowdim.PaCMAP:
        model = kind().fit(X[:FITTED_ROWS])
        start = time.perf_counter()
        placed = model.transform(X[FITTED_ROWS:])
        seconds = time.perf_counter() - start
        judge = KNeighborsClassifier(10).fit(model.embedding_, y[:FITTED_ROWS])
        own = np.mean(judge.predict(None) == y[:FITTED_ROWS])
        new = judge.score(placed, y[FITTED_ROWS:])
        rows.append([kind.__name__, f"{seconds:.2f}", f"{own:.4f}", f"{new:.4f}"])
    page.publish(
        "Placing 10,000 Fashion-MNIST rows on a map of the other 60,000",
        page.table(["", "seconds", "vote, fitted rows", "vote, placed rows"], rows),
    )
