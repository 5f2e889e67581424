"""Past memory: a file of 4 GB, a million documents, and a Dask cluster."""

import json
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import dask.array
import dask.bag
import numpy as np
import psutil
import pyarrow as pa
import pyarrow.csv

import lowdim
from benchmarks import inputs, page
from benchmarks.processes import command, run
from lowdim.rows.dask import DaskBlocks, cluster_at

COPIES, COMPONENTS = 20, 20  # of Fashion-MNIST: 1,400,000 x 784 in float32
INCREMENTAL = """
import numpy as np
from sklearn.decomposition import IncrementalPCA
X, model = np.load({0!r}, mmap_mode="r"), IncrementalPCA(20)
batches = range(0, len(X), 5 * X.shape[1])
for start in batches:
    model.partial_fit(X[start : start + batches.step])
np.save({1!r}, np.vstack([model.transform(X[start : start + batches.step]) for start in batches]))
"""
ON_DASK = """
import json, time
import dask, dask.array as da, numpy as np, psutil
from distributed import Client
from {module} import PCA
X = np.load({path!r}, mmap_mode="r")[:{rows}]
loopback = "127.0.0.1:0"
client = Client(n_workers=2, threads_per_worker=1, dashboard_address=loopback, host="127.0.0.1")
def block(start):
    return np.array(np.load({path!r}, mmap_mode="r")[start : start + 20_000])
parts = map(dask.delayed(block), range(0, len(X), 20_000))
X = da.concatenate([da.from_delayed(part, (20_000, 784), X.dtype) for part in parts]).persist()
PCA(20).fit(X[:40_000])
X.sum().compute()
sent, start = psutil.net_io_counters().bytes_sent, time.perf_counter()
model = PCA(20).fit(X)
seconds, sent = time.perf_counter() - start, psutil.net_io_counters().bytes_sent - sent
print(json.dumps([seconds, sent, float(np.sum(model.explained_variance_ratio_))]))
client.close()
"""


def streaming(folder):
    X, rng = inputs.pixels(folder)[0], np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        big, out, table, model = (Path(scratch) / x for x in ("big.npy", "out.npy", "t.csv", "m"))
        rows = np.lib.format.open_memmap(big, "w+", X.dtype, (COPIES * len(X), X.shape[1]))
        for copy in np.split(rows, COPIES):
            copy[:] = X + rng.random(X.shape, np.float32)
        expected = lowdim.PCA(COMPONENTS).fit_transform(np.asarray(rows))
        del rows, copy

        def line(name, cost):
            found = np.load(out)
            error = np.linalg.norm(np.abs(found) - np.abs(expected)) / np.linalg.norm(expected)
            return [name, f"{cost[0]:.1f}", f"{cost[1]:,.0f}", f"{error:.1e}"]

        lines = [
            line(
                "lowdim reduce",
                command("reduce", big, "--method", "pca", "-k", COMPONENTS, "-o", out),
            ),
            line("scikit-learn's IncrementalPCA", run(INCREMENTAL.format(str(big), str(out)))),
        ]
        header = ["", "seconds", "peak MB", "relative difference from PCA in memory"]
        page.publish("Streamed PCA to 20, a file of 4.4 GB", page.table(header, lines))
        big.unlink()

        news = lowdim.read(inputs.data_file(folder, "ag-news.csv"))
        lowdim.save(fitted := lowdim.Categorizer().fit(news.texts, news.labels), model)
        order = rng.integers(len(news), size=1_000_000)
        pyarrow.csv.write_csv(pa.table({"text": pa.array(news.texts).take(order)}), table)
        cost = command("predict", model, table, "-o", out := out.with_suffix(".csv"))
        several_lines = pyarrow.csv.ParseOptions(newlines_in_values=True)
        found = pyarrow.csv.read_csv(out, parse_options=several_lines)["predicted"].to_numpy()
        same = np.mean(found.astype(str) == fitted.predict(news.texts)[order])
        lines = [["lowdim predict", f"{cost[0]:.1f}", f"{cost[1]:,.0f}", f"{same:.2%}"]]
        page.publish(
            "Streamed labels for a million news items",
            page.table([*header[:3], "as in memory"], lines),
        )


def on_dask(folder, peers):
    X, lines = inputs.pixels(folder)[0], []
    with tempfile.TemporaryDirectory() as scratch:
        np.save(path := Path(scratch) / "X.npy", np.tile(X, (6, 1)))
        for name, module, python in (
            ("lowdim", "lowdim", {}),
            ("dask-ml", "dask_ml.decomposition", {"python": peers}),
        ):
            code = ON_DASK.format(module=module, path=str(path), rows=400_000)
            seconds, sent, kept = json.loads(run(code, **python)[2])
            lines.append([name, f"{seconds:.2f}", f"{sent / 1e6:,.0f}", f"{kept:.4f}"])
    page.publish(
        "PCA to 20 on Dask, 400,000 x 784 in 20 blocks",
        page.table(["", "seconds", "MB sent", "captured"], lines),
    )


def passes(folder):
    lines, X, texts = [], inputs.pixels(folder)[0], inputs.tweets(folder)[0]
    with cluster_at("local"):
        pixels = dask.array.from_array(X, (len(X) // 10, -1), name=False).persist()
        tweets = dask.bag.from_sequence(texts, npartitions=10).persist()
        terms = lowdim.TextVectorizer().fit_transform(tweets).compute_chunk_sizes().persist()
        for name, model, data in (
            ("PCA to 20, 70,000 x 784", lowdim.PCA(20), pixels),
            ("SOM of 25 x 20, 70,000 x 784", lowdim.SOM((25, 20)), pixels),
            ("tf-idf, 100,000 tweets", lowdim.TextVectorizer(), tweets),
            ("LSI to 100 of that tf-idf", lowdim.LSI(100), terms),
        ):
            model.fit(data)
            with patch.object(
                DaskBlocks, "fold", autospec=True, side_effect=DaskBlocks.fold
            ) as fold:
                sent, start = psutil.net_io_counters().bytes_sent, time.perf_counter()
                model.fit(data)
                seconds = time.perf_counter() - start
                megabytes = (psutil.net_io_counters().bytes_sent - sent) / 1e6
            count = fold.call_count
            lines.append([name, f"{seconds:.1f}", count, f"{megabytes / count:.0f}"])
    page.publish(
        "Passes over ten blocks on Dask",
        page.table(["fit", "seconds", "passes", "MB sent a pass"], lines),
    )
