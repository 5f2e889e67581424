"""Time one contestant on one input. Runs in a process of its own, in either environment."""

import json
import pickle
import resource
import signal
import statistics
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.contestants import CONTESTANTS, OURS

# Five runs, or fewer if they are long, or more if they are very short.
RUNS = 5
SECONDS = 0.5, 6
# Large enough that every contestant takes, and so compiles, the path it takes on the whole input.
WARM_UP_ROWS, OUR_WARM_UP_ROWS = 10_000, 300_000
PRECOMPILED = ("openTSNE", "scikit-learn", "manifolds-rs")
SECONDS_TO_COMPILE = 150


def peak_megabytes():
    status = Path("/proc/self/status")
    if status.exists():
        # On Linux, getrusage would report the parent's peak if that is higher.
        return int(status.read_text().split("VmHWM:")[1].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024**2


def main(task, name, input_path, output_path, seeds, limit):
    """A run that lasts `limit` seconds ends the process. With `seeds`, each gives a result."""
    seeds, limit = int(seeds), int(limit)
    run = CONTESTANTS[task][name]
    data = pickle.loads(Path(input_path).read_bytes())
    precompiled = name.startswith(PRECOMPILED) and isinstance(data, np.ndarray)
    signal.alarm(limit and limit + SECONDS_TO_COMPILE)
    rows = 500 if precompiled and task in ("tsne", "umap", "pacmap") else WARM_UP_ROWS
    is_searched = task.startswith(("tsne", "umap", "pacmap", "neighbors"))
    run(data[: OUR_WARM_UP_ROWS if name == OURS and is_searched else rows])
    seconds = []
    while sum(seconds) < SECONDS[len(seconds) < RUNS]:
        result = None  # so that two results never count towards the peak
        signal.alarm(limit)
        start = time.perf_counter()
        result = run(data)
        seconds.append(time.perf_counter() - start)
    cost = {"seconds": statistics.median(seconds), "megabytes": peak_megabytes()}
    signal.alarm(0)
    results = [run(data, random_state=seed) for seed in range(seeds)] or [result]
    Path(output_path).write_bytes(pickle.dumps(results))
    Path(output_path).with_suffix(".json").write_text(json.dumps(cost))


if __name__ == "__main__":
    main(*sys.argv[1:])
