"""Label texts or rows with a trained model."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from pathlib import Path

from lowdim.cli import flags
from lowdim.cli.printing import result
from lowdim.runtime.errors import counted


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="from lowdim train")
    flags.add_input(parser)
    flags.add_output(parser, ".csv, .xlsx or .jsonl (default: CSV on standard output)")
    flags.add_switch(
        parser, "--explain", "add the words for each label, the neuron, and like training rows"
    )
    flags.add_scheduler_flag(parser)


def run(args: Namespace) -> None:
    from lowdim.io.output import check_output, replacing
    from lowdim.io.source import BLOCK_BYTES
    from lowdim.jobs.predictions import ENDINGS, predict
    from lowdim.rows.dask import cluster_at

    if args.output:
        check_output(args.output, ENDINGS, [args.input, args.model])
    job = flags.load_categorizer(args.model)
    source = flags.open_input(args, job.as_model(), BLOCK_BYTES, verbatim=True)
    ending = args.output.suffix.lower() if args.output else None if args.json else ".csv"
    with (
        cluster_at(args.scheduler) as client,
        replacing(args.output) if args.output else nullcontext(sys.stdout.buffer) as file,
    ):
        records, notes = predict(job, source, file, ending, args.explain, client, bool(args.output))

    flags.describe(args, source, notes)
    record = {"documents": source.rows, "notes": notes}
    if args.output:
        text = f"Labelled {counted(source.rows, 'document')}. Wrote {args.output}"
        result(args, record | {"output": str(args.output)}, text)
    elif args.json:
        result(args, record | {"predictions": records}, "")
