"""Run lowdim and its peers side by side, and put the results on the benchmark page."""

import argparse
import json
import pickle
import signal
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_info

from benchmarks import (
    categorising,
    doors,
    inputs,
    page,
    pages,
    placing,
    reading,
    scale,
    start,
    untidy,
)
from benchmarks.contestants import CONTESTANTS, OURS
from benchmarks.jobs import JOBS

# A peer that is neither the reference nor in the race for fastest is not waited for.
PATIENCE, LEAST_PATIENCE = 2, 10


def measure(task, name, python, folder, seeds, limit):
    """The contestant's cost and results, or None and what became of it."""
    output = folder / "result"
    command = [python, "-m", "benchmarks.measure", task, name, folder / "input", output]
    process = subprocess.run([*command, str(seeds), str(limit)], capture_output=True, text=True)
    if process.returncode == -signal.SIGALRM:
        return None, f"was stopped after {limit} s"
    if process.returncode:
        return None, f"failed: {(process.stderr.strip() or 'no message').splitlines()[-1]}"
    return json.loads(output.with_suffix(".json").read_text()), pickle.loads(output.read_bytes())


def contest(job, args):
    X, y = job.source(args.data)
    size = " x ".join(f"{side:,}" for side in ([len(X)] if isinstance(X, list) else X.shape))
    names = list(CONTESTANTS[job.task])[job.skipped : 1 if args.alone else job.contestants]
    ours, peers, rows, remarks, figures = None, [], [], [], {}
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "input").write_bytes(pickle.dumps(X))
        for name in names:
            python = sys.executable if name.startswith(OURS) else args.peers
            limit = int(max(LEAST_PATIENCE, PATIENCE * min(peers))) if peers else 0
            seeds = 0 if peers else job.seeds
            cost, results = measure(job.task, name, python, Path(folder), seeds, limit)
            if cost is None:
                remarks.append(f"{name} {results}.")
                continue
            scores = [job.judge(X, y, result) for result in results]
            figures = {key: statistics.mean(each[key] for each in scores) for key in scores[0]}
            cells = [f"{x:.4f}" if isinstance(x, float) else f"{x:,}" for x in figures.values()]
            rows.append([name, f"{cost['seconds']:.3g}", f"{cost['megabytes']:,.0f}", *cells])
            if name == OURS:
                ours = cost["seconds"]
            elif not name.startswith(OURS) and figures.get("recall", 1) >= job.recall:
                peers.append(cost["seconds"])
                if job.recall:
                    break
    body = f"{page.table(['', 'seconds', 'peak MB', *figures], rows)}\n{' '.join(remarks)}"
    if args.alone:
        print(f"### {job.title}, {size}\n\n{body}")
    else:
        ratio = f"{min(peers) / ours:.1f}x" if ours and peers else ""
        page.publish(f"{job.title}, {size}", body, ratio)


def is_wanted(job, words):
    """Each word names a task or a group, or is part of a title. "umap+raw" asks for both."""

    def fits(word):
        return word in (job.task.partition("-")[0], job.group) or f" {word}" in job.title

    choices = [word.split("+") for word in words]
    asked = [parts for parts in choices if not job.group or job.group in parts]
    return any(all(map(fits, parts)) for parts in asked) or not (words or job.group)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="the folder of data sets")
    parser.add_argument("--peers", required=True, help="the Python that has the peers installed")
    parser.add_argument("--only", nargs="*", default=[], help=is_wanted.__doc__)
    parser.add_argument(
        "--alone", action="store_true", help="run lowdim and no peer, and only print"
    )
    args = parser.parse_args()
    if args.data is None:
        wanted = "".join(f"\n  {name}: {source}" for name, source in inputs.SOURCES.items())
        sys.exit(f"Run: make bench DATA=folder, with these in the folder:{wanted}")

    work = [partial(contest, job, args) for job in JOBS if is_wanted(job, args.only)]
    reports = {
        "placing": placing.report,
        "untidy": untidy.report,
        "reading": reading.report,
        "pages": pages.report,
        "accuracy": categorising.against_svm,
        "ablation": categorising.ablation,
        "suspects": categorising.suspects,
        "classic": categorising.classic,
        "streaming": scale.streaming,
        "passes": scale.passes,
        "doors": doors.report,
        "start": partial(start.report, peers=args.peers),
        "dask": partial(scale.on_dask, peers=args.peers),
    }
    work += [
        partial(reports[name], args.data) for name in reports if name in (args.only or reports)
    ]
    if not work:
        sys.exit(f"No job matches {' '.join(args.only)}.")
    kernels = {library.get("architecture") for library in threadpool_info()} - {None}
    print(f"BLAS kernel: {', '.join(sorted(kernels))}.\n")
    for run in work:
        try:
            run()
        except inputs.MissingDataError as error:
            print(f"Skipped: {error}", file=sys.stderr)


if __name__ == "__main__":
    main()
