"""A new process: importing, asking for help, and one small map with and without compiled code."""

import os
import subprocess
import sys
import tempfile
from functools import partial

from benchmarks import page
from benchmarks.processes import timed

DIGITS = "from sklearn.datasets import load_digits; import {0}; {0}.UMAP().fit(load_digits().data)"


def report(folder, peers):
    def process(python, *words, **environment):
        return partial(
            subprocess.run,
            [python, *words],
            env=os.environ | environment,
            capture_output=True,
            check=True,
        )

    rows = [
        [name, f"{timed(process(sys.executable, *words), 9)[0]:.3f}", "", ""]
        for name, words in {
            "import lowdim": ["-c", "import lowdim"],
            "lowdim --help": ["-m", "lowdim", "--help"],
        }.items()
    ]
    with tempfile.TemporaryDirectory() as cache:
        maps = [
            process(python, "-c", DIGITS.format(module), LOWDIM_CACHE=cache, NUMBA_CACHE_DIR=cache)
            for python, module in ((sys.executable, "lowdim"), (peers, "umap"))
        ]
        for name, runs in ("UMAP of digits, the very first time", 1), ("the same, afterwards", 3):
            ours, theirs = (timed(each, runs)[0] for each in maps)
            rows.append([name, f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}x"])
    page.publish(
        "Seconds for a whole process", page.table(["", "lowdim", "umap-learn", "lead"], rows)
    )
