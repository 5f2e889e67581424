"""Score a trained model on labelled texts."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from lowdim.cli.flags import add_input, describe, load_categorizer, read_input
from lowdim.cli.printing import result
from lowdim.runtime.errors import counted, listed

if TYPE_CHECKING:
    from lowdim.categorize.scores import Evaluation


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="from lowdim train")
    add_input(parser)
    parser.add_argument(
        "--labelled-only",
        action="store_true",
        help="score only the documents that have one of the model's labels",
    )


def run(args: Namespace) -> None:
    model = load_categorizer(args.model)
    dataset = read_input(args, like=model)
    scores = model.evaluate(
        dataset.require_texts(), dataset.require_labels(), labelled_only=args.labelled_only
    )
    notes = list(dataset.notes)
    if scores.unknown_labels:
        notes.append(
            "The model never saw these labels, which count as missed: "
            f"{listed(scores.unknown_labels)}."
        )
    describe(args, dataset, notes)
    result(args, asdict(scores) | {"notes": notes}, _as_text(scores))


def _as_text(scores: "Evaluation") -> str:
    width = max(map(len, ["label", *scores.per_label]))
    lines = [
        f"{counted(scores.documents, 'document')}: micro-F1 {scores.micro_f1:.3f}, macro-F1 "
        f"{scores.macro_f1:.3f}",
        "",
        f"{'label':{width}}  precision  recall     F1  documents",
    ]
    for name, label in scores.per_label.items():
        lines.append(
            f"{name:{width}}  {label.precision:9.3f}  {label.recall:6.3f}  {label.f1:5.3f}  "
            f"{label.support:9,}"
        )
    return "\n".join(lines)
