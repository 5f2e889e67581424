"""Run lowdim and its peers side by side, and print the results as Markdown."""

import argparse
import json
import pickle
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_info

from benchmarks import inputs, placing, reuters
from benchmarks.contestants import CONTESTANTS, OURS
from benchmarks.jobs import JOBS


def measure(task, name, python, folder):
    """The contestant's cost and result, or None and the last line that it printed."""
    output = folder / "result"
    command = [python, "-m", "benchmarks.measure", task, name, folder / "input", output]
    process = subprocess.run(command, capture_output=True, text=True)
    if process.returncode:
        return None, (process.stderr.strip() or f"status {process.returncode}").splitlines()[-1]
    return json.loads(output.with_suffix(".json").read_text()), pickle.loads(output.read_bytes())


def contest(job, args):
    X, y = job.source(args.data)
    size = " x ".join(f"{side:,}" for side in ([len(X)] if isinstance(X, list) else X.shape))
    print(f"### {job.title}, {size}\n")
    seconds, failures = {}, []
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "input").write_bytes(pickle.dumps(X))
        for name in list(CONTESTANTS[job.task])[: 1 if args.alone else job.contestants]:
            python = sys.executable if name.startswith(OURS) else args.peers
            cost, result = measure(job.task, name, python, Path(folder))
            if cost is None:
                failures.append(f"{name} failed: {result}")
                continue
            scores = job.judge(X, y, result)
            if not seconds:
                print(f"| | seconds | peak MB | {' | '.join(scores)} |")
                print(f"| --- |{' ---: |' * (2 + len(scores))}")
            seconds[name] = cost["seconds"]
            figures = [f"{x:.4f}" if isinstance(x, float) else f"{x:,}" for x in scores.values()]
            cells = [name, f"{seconds[name]:.3g}", f"{cost['megabytes']:,.0f}", *figures]
            print(f"| {' | '.join(cells)} |", flush=True)
    print()
    ours = seconds.get(OURS)
    seconds = {name: time for name, time in seconds.items() if not name.startswith(OURS)}
    if ours and seconds:
        print(
            f"Speed against the fastest peer: {min(seconds.values()) / ours:.1f}x.", *failures, "\n"
        )
    elif failures:
        print(*failures, "\n")


def is_wanted(job, words):
    """Each word names a task or a group, or is part of a title."""
    if job.group:
        return job.group in words
    return not words or any(
        word == job.task.partition("-")[0] or f" {word}" in job.title for word in words
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="the folder of data sets")
    parser.add_argument("--peers", required=True, help="the Python that has the peers installed")
    parser.add_argument("--only", nargs="*", default=[], help=is_wanted.__doc__)
    parser.add_argument("--alone", action="store_true", help="run lowdim and no peer")
    args = parser.parse_args()
    if args.data is None:
        wanted = "".join(f"\n  {name}: {source}" for name, source in inputs.SOURCES.items())
        sys.exit(f"Run: make bench DATA=folder, with these in the folder:{wanted}")

    work = [partial(contest, job, args) for job in JOBS if is_wanted(job, args.only)]
    for name, module in {"placing": placing, "reuters": reuters}.items():
        if not args.only or name in args.only:
            work.append(partial(module.report, args.data))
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
