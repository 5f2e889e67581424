"""A new process: importing, asking for help, and one small map with and without compiled code."""

import subprocess
import sys
import tempfile
from functools import partial

import numpy as np

from benchmarks import inputs, page
from benchmarks.processes import AS_INSTALLED, timed

FROM_FILE = "import numpy, {0}; {0}.UMAP().fit(numpy.load({1!r}))"
FROM_SKLEARN = "import sklearn.datasets as sets, {0}; {0}.UMAP().fit(sets.load_digits().data)"
MAPS = [
    ("UMAP of digits, the very first time", FROM_FILE, 1),
    ("the same, afterwards", FROM_FILE, 5),
    ("the same, with the digits from `sklearn.datasets`", FROM_SKLEARN, 5),
]
COMMANDS = "inspect {0}", "reduce {0} -o {0}.npy", "map {0} -o {0}.html"


def seconds(runs, python, *words, cache=""):
    settings = AS_INSTALLED | {"LOWDIM_CACHE": cache, "NUMBA_CACHE_DIR": cache}
    run = partial(subprocess.run, env=settings, capture_output=True, check=True)
    return timed(partial(run, [python, *words]), runs)[0]


def report(folder, peers):
    rows = [
        ["import lowdim", f"{seconds(9, sys.executable, '-c', 'import lowdim'):.3f}", "", ""],
        ["lowdim --help", f"{seconds(9, sys.executable, '-m', 'lowdim', '--help'):.3f}", "", ""],
    ]
    with tempfile.TemporaryDirectory() as cache:
        np.save(array := f"{cache}/digits.npy", digits := inputs.digits(folder)[0])
        np.savetxt(table := f"{cache}/digits.csv", digits, "%d", ",")
        for name, code, runs in MAPS:
            ours, theirs = (
                seconds(runs, python, "-c", code.format(module, array), cache=cache)
                for python, module in ((sys.executable, "lowdim"), (peers, "umap"))
            )
            rows.append([name, f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}x"])
        for command in COMMANDS:
            words = [word.format(table) for word in command.split()]
            later = seconds(5, sys.executable, "-m", "lowdim", *words, cache=cache)
            rows.append([f"lowdim {words[0]} digits.csv", f"{later:.2f}", "", ""])
    header = ["", "lowdim", "umap-learn", "lead"]
    page.publish("Seconds for a whole process", page.table(header, rows))
