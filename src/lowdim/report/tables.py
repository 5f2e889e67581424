"""Scores as tables, which a page and the terminal both show."""

from typing import NamedTuple

from lowdim.categorize.comparison import Comparison
from lowdim.categorize.scores import NONE, Evaluation
from lowdim.io.dataset import Dataset
from lowdim.io.sharing import MARGIN, shareable_ids, shareable_texts
from lowdim.runtime.errors import counted

_FIGURES = "micro_f1", "macro_f1", "threshold", "reduce_seconds"


class Table(NamedTuple):
    title: str
    header: list[str]
    sides: str  # < or > for each column
    rows: list[list[str]]
    remark: str = ""


def finding(scores: Evaluation) -> str:
    return (
        f"{counted(scores.documents, 'document')}: micro-F1 {scores.micro_f1:.3f}, macro-F1 "
        f"{scores.macro_f1:.3f}."
    )


def of_evaluation(scores: Evaluation, dataset: Dataset, most: int, letters: int) -> list[Table]:
    """Tables of the scores, and of `most` confusions and suspects with `letters` of text."""
    micro = scores.micro_precision, scores.micro_recall, scores.micro_f1, scores.documents
    macro = scores.macro_precision, scores.macro_recall, scores.macro_f1, scores.documents
    figures = [("micro average", *micro), ("macro average", *macro)]
    figures += [
        (name, x.precision, x.recall, x.f1, x.support) for name, x in scores.per_label.items()
    ]
    by_label = [[row[0], *(f"{x:.3f}" for x in row[1:4]), f"{row[4]:,}"] for row in figures]
    confusions = [[x.true, x.predicted, f"{x.count:,}"] for x in scores.confusions[:most]]
    rows, ids = [x.row for x in scores.suspects[:most]], shareable_ids(dataset)
    starts = [dataset.texts[row][: letters + MARGIN] if dataset.texts else "" for row in rows]
    suspects = [
        [
            ids[x.row],
            *(", ".join(map(str, labels)) or NONE for labels in (x.given, x.likely)),
            f"{x.doubt:.3f}",
            " ".join(text[:letters].split()),
        ]
        for x, text in zip(scores.suspects, shareable_texts(dataset, starts), strict=False)
    ]
    return [
        Table("Scores", ["label", "precision", "recall", "F1", "documents"], "<>>>>", by_label),
        Table("Commonest confusions", ["label", "taken for", "times"], "<<>", confusions),
        Table(
            "Most likely mislabelled",
            ["id", "label", "likelier", "doubt", "text" if dataset.texts else ""],
            "<<<><",
            suspects,
            f"The first {len(suspects):,} of {len(scores.suspects):,} that the model disputes.",
        ),
    ]


def of_comparison(found: Comparison) -> list[Table]:
    rows = []
    for reducer, k in found.settings:
        micro, macro, threshold, seconds = (found.of(reducer, k, figure) for figure in _FIGURES)
        f1 = f"{micro.mean():.3f}", f"{micro.min():.3f} to {micro.max():.3f}", f"{macro.mean():.3f}"
        cut = f"{threshold.mean():.2f}" if found.multilabel else "none"
        rows.append([reducer, str(k), *f1, cut, f"{seconds.min():.3f}"])
    baseline = f"{found.baseline_micro_f1:.3f}", "", f"{found.baseline_macro_f1:.3f}"
    remark = (
        f"The {found.recipe} recipe, trained on {found.trained_on:,} documents with "
        f"{found.terms:,} terms, and tested on {found.tested_on:,}. Thresholds come from training."
    )
    header = ["reducer", "k", "micro-F1", "over seeds", "macro-F1", "threshold", "seconds"]
    rows.append(["linear SVM", "all", *baseline, "", ""])
    return [Table("Reducers", header, "<>>>>>>", rows, remark)]
