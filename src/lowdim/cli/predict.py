"""Label texts or rows with a trained model."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from pathlib import Path

from lowdim.cli.flags import add_input, add_scheduler_flag, describe, load_categorizer, open_input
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
        help=".csv, .xlsx or .jsonl (default: CSV on standard output)",
    )
    parser.add_argument(
        "--explain",
        action="store_true",
        help="add the words for each label, the neuron, and like training rows",
    )
    add_scheduler_flag(parser)


def run(args: Namespace) -> None:
    from lowdim.io.delimited.pieces import BLOCK_BYTES
    from lowdim.io.output import check_output, replacing
    from lowdim.jobs.predictions import ENDINGS, predict
    from lowdim.rows.dask import cluster_at

    if args.output:
        check_output(args.output, ENDINGS, [args.input, args.model])
    job = load_categorizer(args.model)
    source = open_input(args, job, least=BLOCK_BYTES, verbatim=True)
    ending = args.output.suffix.lower() if args.output else None if args.json else ".csv"
    with (
        cluster_at(args.scheduler) as client,
        replacing(args.output) if args.output else nullcontext(sys.stdout.buffer) as file,
    ):
        done = predict(job, source, file, ending, args.explain, client, bool(args.output))

    describe(args, done.first, done.notes, done.documents)
    record = {"documents": done.documents, "notes": done.notes}
    if args.output:
        text = f"Labelled {counted(done.documents, 'document')}. Wrote {args.output}"
        result(args, record | {"output": str(args.output)}, text)
    elif args.json:
        result(args, record | {"predictions": done.records}, "")
