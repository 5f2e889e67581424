"""Map digits and categorise texts, on data that is already installed."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from lowdim.cli import flags
from lowdim.cli.printing import note, result


def add_flags(parser: ArgumentParser) -> None:
    flags.add_output(parser, "(default: lowdim-demo)", "FOLDER", default=Path("lowdim-demo"))


def run(args: Namespace) -> None:
    from lowdim.jobs.demo import categorize_docstrings, map_digits

    args.output.mkdir(parents=True, exist_ok=True)
    note(
        args, "Mapping digits. The first run takes a few seconds more, to compile for this machine."
    )
    maps = map_digits(args.output, args.seed)
    note(args, "Learning SciPy's subpackages from their docstrings.")
    learned = categorize_docstrings(args.output, args.seed)

    scores, files = learned.evaluation, maps | learned.files
    width = max(len(str(path)) for path in files)
    lines = {path: f"  {path!s:{width}}  {what}" for path, what in files.items()}
    text = [
        "Mapped scikit-learn's handwritten digits:",
        *(lines[path] for path in maps),
        f"Trained on {learned.trained_on} SciPy docstrings from {len(scores.per_label)} "
        "subpackages, "
        f"and got {scores.micro_f1:.0%} of {scores.documents} others right:",
        *(lines[path] for path in learned.files),
    ]
    record = {
        "files": list(map(str, files)),
        "documents": scores.documents,
        "micro_f1": scores.micro_f1,
    }
    result(args, record, "\n".join(text))
