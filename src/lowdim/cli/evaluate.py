"""Score a trained model on labelled texts or rows."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from lowdim.cli import flags
from lowdim.cli.printing import as_text, result
from lowdim.runtime.errors import counted, listed

LISTED, LETTERS = 5, 60


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="from lowdim train")
    flags.add_input(parser)
    flags.add_output(parser, "also write a page (.html)")
    flags.add_switch(
        parser, "--labelled-only", "score only the documents that have one of the model's labels"
    )


def run(args: Namespace) -> None:
    from lowdim.io.output import check_output
    from lowdim.jobs.inputs import ImputationCounts
    from lowdim.jobs.training import as_record, evaluate
    from lowdim.report import tables

    if args.output:
        check_output(args.output, (".html",), [args.input, args.model])
    job = flags.load_categorizer(args.model)
    dataset = (source := flags.open_input(args, job.as_model())).first
    scores = evaluate(job, dataset, args.labelled_only)
    notes = dataset.notes + ImputationCounts.of(job, dataset).notes
    if scores.unknown_labels:
        notes.append(
            "The model never saw these labels, which count as missed: "
            f"{listed(scores.unknown_labels)}."
        )
    if seen := scores.seen_in_training:
        notes.append(f"Seen in training, which flatters the scores: {counted(seen, 'document')}.")
    contents = []
    if args.output:
        from lowdim.report.reports import write_evaluation

        title = f"{args.model.name} on {Path(dataset.name).name}"
        contents.append(write_evaluation(args.output, title, scores, dataset, notes))

    flags.describe(args, source, notes + contents)
    text = as_text(
        tables.finding(scores), tables.of_evaluation(scores, dataset, LISTED, LETTERS), args.output
    )
    result(args, as_record(scores, dataset) | {"notes": notes}, text)
