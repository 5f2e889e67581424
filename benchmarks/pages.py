"""From a file to a finished page, and from the page to its first picture."""

import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet
from playwright.sync_api import sync_playwright

from benchmarks import inputs, page
from benchmarks.processes import command, run

ALONE = """
import lowdim
from sklearn.pipeline import make_pipeline
data = lowdim.read({!r}, encoding="latin-1")
if data.texts is None:
    lowdim.TSNE().fit(data.features)
else:
    terms = lowdim.TextVectorizer(sublinear_tf=True, addresses=False)
    make_pipeline(terms, lowdim.LSI(100), lowdim.TSNE(metric="cosine")).fit(data.texts)
"""


def in_browser(path, query):
    """Seconds to the first picture and until it can be searched, and those that a search takes."""
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.goto(path.as_uri())
        body = tab.wait_for_selector("body[data-ready]")
        start = time.perf_counter()
        tab.locator("#search").fill(query)
        tab.wait_for_selector("#details td")
        marks = [float(body.get_attribute(f"data-{name}")) / 1000 for name in ("drawn", "ready")]
        return [f"{seconds:.2f}" for seconds in (*marks, time.perf_counter() - start)]


def report(folder):
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch) / "map.html"

        def measure(name, path, query, runs):
            whole = command("map", path, "--encoding", "latin-1", "-o", output, runs=runs)[0]
            alone = run(ALONE.format(str(path)), runs=runs)[0]
            times = f"{whole:.1f}", f"{alone:.1f}", f"{whole / alone:.2f}"
            rows.append(
                [name, *times, f"{output.stat().st_size / 1e6:.1f}", *in_browser(output, query)]
            )

        measure("Fashion-MNIST, 70,000", inputs.data_file(folder, "fashion.npz"), "7", 3)
        measure(
            "20 Newsgroups, 18,846", inputs.data_file(folder, "20news-bydate.tar.gz"), "orbit", 3
        )
        X, y = inputs.million(folder)
        columns = {f"c{at}": column for at, column in enumerate(np.ascontiguousarray(X.T))}
        columns |= {"id": [f"image {row}" for row in range(len(X))], "label": y}
        pyarrow.parquet.write_table(pa.table(columns), path := Path(scratch) / "million.parquet")
        measure("shifted images, 1,000,000", path, "image 77777", 1)
    header = [
        "rows",
        "lowdim map",
        "features and layout",
        "ratio",
        "MB",
        "first picture",
        "ready",
        "a search",
    ]
    page.publish("Seconds to make a page and to open it", page.table(header, rows))
