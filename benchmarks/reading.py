"""Reading, beside the library that does the parsing."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from sklearn.feature_extraction.text import TfidfVectorizer

import lowdim
from benchmarks import inputs, page
from benchmarks.processes import timed

BYTES = 500_000_000


def tables(folder):
    rng, count = np.random.default_rng(0), 100_000
    numbers = {f"n{at}": rng.normal(size=count).round(6) for at in range(20)}
    tweets = inputs.tweets(folder)[0]
    mixed = {
        "code": [f"K{number}" for number in range(count)],
        "day": (np.datetime64("2020-01-01") + rng.integers(2000, size=count)).astype(str),
        **{f"kind{at}": rng.choice(["north", "south", "east", "west"], count) for at in range(3)},
        "count": rng.integers(1000, size=count),
        "gappy": pa.array(rng.random(count).round(3), mask=rng.random(count) < 0.1),
        **dict(list(numbers.items())[:6]),
    }
    return {
        "numbers": numbers,
        "mixed columns": mixed,
        "labelled texts": {"label": mixed["kind0"], "text": tweets},
    }


def report(folder):
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "large.csv"
        for name, columns in tables(folder).items():
            with path.open("wb") as file:
                while file.tell() < BYTES:
                    options = pyarrow.csv.WriteOptions(include_header=not file.tell())
                    pyarrow.csv.write_csv(pa.table(columns), file, options)
            theirs = timed(lambda: len(pyarrow.csv.read_csv(path)))
            ours = timed(lambda: len(lowdim.read(path).table))
            assert ours[1] == theirs[1]
            rows.append([f"500 MB of {name}", "pyarrow.csv.read_csv", ours[0], theirs[0]])
        wide = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 20_000)).round(4))
        wide.add_prefix("gene").to_csv(path)
        ours, theirs = (timed(partial(read, path))[0] for read in (lowdim.read, pd.read_csv))
        rows.append(["100 rows of 20,000 columns", "pandas.read_csv", ours, theirs])
    packed = inputs.data_file(folder, "20news-bydate.tar.gz")
    ours, posts = timed(lambda: lowdim.read(packed, encoding="latin-1"))
    theirs = timed(lambda: TfidfVectorizer().fit_transform(posts.texts))[0]
    rows.append(["20 Newsgroups, packed", "scikit-learn's tf-idf", ours, theirs])
    page.publish(
        "Seconds to read",
        page.table(
            ["input", "beside", "lowdim", "that", "ratio"],
            [[name, peer, f"{a:.2f}", f"{b:.2f}", f"{a / b:.2f}"] for name, peer, a, b in rows],
        ),
    )
