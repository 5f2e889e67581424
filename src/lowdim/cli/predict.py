"""Label texts with a trained model."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from lowdim.cli.flags import add_input, describe, load_categorizer, read_input
from lowdim.cli.printing import result
from lowdim.runtime.errors import counted


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="from lowdim train")
    add_input(parser)
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help=".csv or .jsonl (default: CSV on standard output)",
    )


def run(args: Namespace) -> None:
    from lowdim.io.output import check_output, replacing
    from lowdim.jobs.predictions import Predictions

    if args.output:
        check_output(args.output, (".csv", ".jsonl"), [args.input, args.model])
    model = load_categorizer(args.model)
    dataset = read_input(args, like=model, verbatim=True)
    predictions = Predictions.of(model, dataset)
    if args.output:
        with replacing(args.output) as file:
            (
                predictions.write_csv
                if args.output.suffix.lower() == ".csv"
                else predictions.write_jsonl
            )(file)

    notes = list(dataset.notes)
    if blind := predictions.without_evidence:
        answer = "no label" if model.multilabel_ else "the commonest label"
        notes.append(f"Given {answer}, for want of known terms: {counted(blind, 'document')}.")
    describe(args, dataset, notes)
    if args.output:
        record = {"documents": len(dataset), "output": str(args.output)}
        result(args, record, f"Labelled {counted(len(dataset), 'document')}. Wrote {args.output}")
    elif args.json:
        result(args, {"documents": len(dataset), "predictions": predictions.records()}, "")
    else:
        predictions.write_csv(sys.stdout.buffer)
