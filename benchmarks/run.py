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

from benchmarks import inputs, quality, reuters
from benchmarks.contestants import CONTESTANTS, OURS

# The task, a title, the input, and the judge of quality.
JOBS = [
    ("tsne", "t-SNE, digits", inputs.digits, quality.of_map),
    ("tsne", "t-SNE, Fashion-MNIST", inputs.first(10_000, inputs.fashion), quality.of_map),
    ("tsne", "t-SNE, Fashion-MNIST", inputs.fashion, quality.of_map),
    ("neighbors", "15 neighbours, Fashion-MNIST", inputs.fashion, quality.of_neighbors),
    ("neighbors", "15 neighbours, Fashion-MNIST", inputs.pixels, quality.of_neighbors),
    ("pca", "PCA to 50, Fashion-MNIST", inputs.pixels, quality.of_pca),
    ("pca", "PCA to 50, Fashion-MNIST", inputs.wide_pixels, quality.of_pca),
    ("lsi", "LSI to 350, 20 Newsgroups", inputs.post_terms, quality.of_lsi),
    ("rm", "Random mapping to 350, 20 Newsgroups", inputs.post_terms, quality.of_random_mapping),
    ("som", "SOM of 25 x 20, 20 Newsgroups", inputs.post_topics, quality.of_som),
    ("tfidf", "tf-idf, 20 Newsgroups", inputs.posts, quality.of_tfidf),
]


def measure(task, name, python, folder):
    """The contestant's cost and result, or None and the last line that it printed."""
    output = folder / "result"
    command = [python, "-m", "benchmarks.measure", task, name, folder / "input", output]
    process = subprocess.run(command, capture_output=True, text=True)
    if process.returncode:
        return None, (process.stderr.strip() or f"status {process.returncode}").splitlines()[-1]
    return json.loads(output.with_suffix(".json").read_text()), pickle.loads(output.read_bytes())


def contest(task, title, source, judge, data, peers):
    X, y = source(data)
    size = " x ".join(f"{side:,}" for side in ([len(X)] if isinstance(X, list) else X.shape))
    print(f"### {title}, {size}\n")
    seconds = {}
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "input").write_bytes(pickle.dumps(X))
        for name in CONTESTANTS[task]:
            cost, result = measure(
                task, name, sys.executable if name == OURS else peers, Path(folder)
            )
            if cost is None:
                print(f"| {name} | failed: {result} |")
                continue
            scores = judge(X, y, result)
            if not seconds:
                print(f"| | seconds | peak MB | {' | '.join(scores)} |")
                print(f"| --- |{' ---: |' * (2 + len(scores))}")
            seconds[name] = cost["seconds"]
            figures = " | ".join(
                f"{x:.4f}" if isinstance(x, float) else f"{x:,}" for x in scores.values()
            )
            print(
                f"| {name} | {seconds[name]:.3g} | {cost['megabytes']:,.0f} | {figures} |",
                flush=True,
            )
    ours = seconds.pop(OURS, None)
    if ours and seconds:
        print(f"\nSpeed against the fastest peer: {min(seconds.values()) / ours:.1f}x.\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="the folder of data sets")
    parser.add_argument("--peers", required=True, help="the Python that has the peers installed")
    parser.add_argument("--only", nargs="*", choices=[*CONTESTANTS, "reuters"])
    args = parser.parse_args()
    if args.data is None:
        wanted = "".join(f"\n  {name}: {source}" for name, source in inputs.SOURCES.items())
        sys.exit(f"Run: make bench DATA=folder, with these in the folder:{wanted}")

    kernels = {library.get("architecture") for library in threadpool_info()} - {None}
    print(f"BLAS kernel: {', '.join(sorted(kernels))}.\n")
    jobs = [(job[0], partial(contest, *job, args.data, args.peers)) for job in JOBS]
    for task, job in [*jobs, ("reuters", partial(reuters.report, args.data))]:
        if not args.only or task in args.only:
            try:
                job()
            except inputs.MissingDataError as error:
                print(f"Skipped {task}: {error}", file=sys.stderr)


if __name__ == "__main__":
    main()
