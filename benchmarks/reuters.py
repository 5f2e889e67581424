"""The classic recipe on Reuters-21578, beside the figures that its authors published."""

import time

import numpy as np

import lowdim
from benchmarks.inputs import data_file

PUBLISHED = {"lsi": "0.65", "rm": "0.58", "rm+lsi": "close to LSI"}
SEEDS = 5


def report(folder):
    path = data_file(folder, "reuters21578.tar.gz")
    train, test = (lowdim.read(path, split=side) for side in ("train", "test"))
    print("### The classic recipe, Reuters-21578, 25 topics, k = 350\n")
    print(f"| reducer | seconds to train | micro-F1, seed 0 | over {SEEDS} seeds | published |")
    print("| --- | ---: | ---: | ---: | ---: |")
    for reducer, published in PUBLISHED.items():
        seconds, scores = [], []
        for seed in range(SEEDS):
            model = lowdim.Categorizer("classic", reducer=reducer, top=25, random_state=seed)
            start = time.perf_counter()
            model.fit(train.texts, train.labels)
            seconds.append(time.perf_counter() - start)
            scores.append(model.evaluate(test.texts, test.labels, labelled_only=True).micro_f1)
        spread = f"{min(scores):.3f} to {max(scores):.3f}"
        print(
            f"| {reducer} | {np.median(seconds):.2f} | {scores[0]:.3f} | {spread} | {published} |"
        )
    print()
