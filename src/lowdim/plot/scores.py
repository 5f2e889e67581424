"""Pictures of an Evaluation, and of a Comparison of reducers."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.ticker import NullLocator, StrMethodFormatter

from lowdim.categorize.comparison import Comparison
from lowdim.categorize.scores import NONE, Evaluation
from lowdim.colors import OTHER, PALETTE
from lowdim.plot.axes import CENTERED, chart, literal

MOST_LABELS = 25
NAMES = {"lsi": "LSI", "rm": "random mapping", "rm+lsi": "random mapping, then LSI"}


def f1_by_label(scores: Evaluation, *, ax: Axes | None = None) -> Axes:
    """The F1 of each of the most frequent labels."""
    shown = dict(list(scores.per_label.items())[:MOST_LABELS])
    ax = chart(ax, "F1 of each label, the most frequent first")
    bars = ax.barh(range(len(shown)), [label.f1 for label in shown.values()], color=PALETTE[0])
    ax.bar_label(bars, fmt="%.2f", padding=2, fontsize=7)
    ax.set_yticks(range(len(shown)), list(map(literal, shown)), fontsize=8)
    ax.set(xlim=(0, 1.08), ylim=(max(len(shown), 6) - 0.4, -0.6))
    return ax


def confusion(scores: Evaluation, *, ax: Axes | None = None) -> Axes:
    """What the documents of the most frequent labels were taken for."""
    names = list(scores.per_label)[:MOST_LABELS]
    if any(NONE in (each.true, each.predicted) for each in scores.confusions):
        names.append(NONE)
    place, counts = {name: at for at, name in enumerate(names)}, np.zeros((len(names),) * 2, int)
    for name in place.keys() - {NONE}:
        counts[place[name], place[name]] = round(
            scores.per_label[name].recall * scores.per_label[name].support
        )
    for each in scores.confusions:
        if each.true in place and each.predicted in place:
            counts[place[each.true], place[each.predicted]] = each.count
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    ax = chart(ax, "Confusions", "taken for", "label")
    size = float(np.clip(110 / max(1, len(names)), 4.5, 10))
    ax.imshow(shares, cmap="Blues", norm=PowerNorm(0.5, 0, 1), aspect="auto")
    for row, column in np.argwhere(counts).tolist():
        color = "white" if shares[row, column] > 0.35 else "black"
        ax.text(column, row, str(counts[row, column]), fontsize=size, color=color, **CENTERED)
    ticks = range(len(names)), list(map(literal, names))
    ax.set_yticks(*ticks, fontsize=size + 1.5)
    ax.set_xticks(*ticks, fontsize=size + 1.5, rotation=45, ha="right", rotation_mode="anchor")
    return ax


def f1_by_k(found: Comparison, *, ax: Axes | None = None) -> Axes:
    """Micro-F1 against k: the mean over the seeds, and their range."""
    ax = chart(ax, "F1 against k", "k", "micro-F1")
    for reducer, ks, style in _reducers(found):
        _band(ax, ks, [found.of(reducer, k) for k in ks], style | {"marker": "o"})
    ax.axhline(found.baseline_micro_f1, color=OTHER, linestyle="--", label="linear SVM, all terms")
    return _finished(ax, ks)


def f1_by_threshold(found: Comparison, *, ax: Axes | None = None) -> Axes:
    """Micro-F1 against the threshold, at the largest k, on the test documents."""
    largest = max(run.k for run in found.runs)
    ax = chart(ax, f"F1 against the threshold, k = {largest}", "threshold", "micro-F1 on test data")
    for reducer, _, style in _reducers(found):
        sweeps = found.of(reducer, largest, "f1_by_threshold")
        by_threshold = [[each[cut] for each in sweeps] for cut in sweeps[0]]
        _band(ax, list(map(float, sweeps[0])), by_threshold, style)
    ax.axhline(found.baseline_micro_f1, color=OTHER, linestyle="--", label="linear SVM, all terms")
    return _finished(ax)


def cost_by_k(found: Comparison, *, ax: Axes | None = None) -> Axes:
    """The seconds that each reducer takes."""
    ax = chart(ax, "Cost against k", "k", "seconds to reduce")
    for reducer, ks, style in _reducers(found):
        _band(ax, ks, [found.of(reducer, k, "reduce_seconds") for k in ks], style | {"marker": "o"})
    ax.set_yscale("log")
    return _finished(ax, ks)


def cost_by_size(found: Comparison, *, ax: Axes | None = None) -> Axes:
    """The seconds that each reducer takes on parts of the corpus, at the largest k."""
    title = f"Cost against the size of the corpus, k = {max(run.k for run in found.runs)}"
    ax = chart(ax, title, "documents", "seconds to reduce")
    for reducer, _, style in _reducers(found):
        costs = {
            cost.documents: cost.reduce_seconds for cost in found.costs if cost.reducer == reducer
        }
        ax.plot(list(costs), list(costs.values()), marker="o", **style)
    ax.set_yscale("log")
    return _finished(ax, list(costs))


def _reducers(found: Comparison) -> Iterator[tuple[str, list[int], dict[str, Any]]]:
    for color, (reducer, name) in zip(PALETTE, NAMES.items(), strict=False):
        yield reducer, sorted({run.k for run in found.runs}), {"color": color, "label": name}


def _band(ax: Axes, x: list[Any], seeds: list[Any], style: dict[str, Any]) -> None:
    ax.plot(x, np.mean(seeds, axis=1), **style)
    low, high = np.min(seeds, axis=1), np.max(seeds, axis=1)
    ax.fill_between(x, low, high, color=style["color"], alpha=0.2, linewidth=0)


def _finished(ax: Axes, ticks: list[int] | None = None) -> Axes:
    if ticks is not None:
        ax.set_xscale("log")
        ax.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
        ax.xaxis.set_minor_locator(NullLocator())
    ax.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    ax.grid(axis="y", alpha=0.3)
    ax.legend(frameon=False, fontsize=9)
    return ax
