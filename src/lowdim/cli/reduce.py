"""Write the rows with fewer columns."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

import lowdim
from lowdim.cli import flags
from lowdim.cli.printing import result
from lowdim.runtime.errors import InputError, counted

SETTINGS = ("robust", "whiten", "kernel", "gamma", "eps")


def add_flags(parser: ArgumentParser) -> None:
    flags.add_input(parser)
    flags.add_output(parser, ".npy, .csv or .parquet", required=True)
    parser.add_argument(
        "--method",
        choices=("pca", "kpca", "lsi", "rm", "rm+lsi"),
        help="(default: lsi for texts, else pca)",
    )
    parser.add_argument(
        "-k",
        type=_count_or_share,
        metavar="N|SHARE|auto",
        help="how many columns, a share such as 0.9 to keep, or auto (default: 50)",
    )
    flags.add_switch(parser, "--robust", "pca: leave far rows out of the fit", default=None)
    flags.add_switch(parser, "--whiten", "pca: give each column unit variance", default=None)
    parser.add_argument("--kernel", help="kpca: rbf (the default), linear, poly, sigmoid or cosine")
    parser.add_argument(
        "--gamma", type=float, help="kpca: the kernel's sharpness (default: from the data)"
    )
    parser.add_argument(
        "--eps", type=float, help="rm with -k auto: the error allowed (default: 0.1)"
    )
    flags.add_model_flags(parser)
    flags.add_scheduler_flag(parser)


def _count_or_share(text: str) -> int | float | str:
    if text == "auto":
        return text
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        raise ArgumentTypeError(
            f"expected a count, a share such as 0.9, or auto, not {text!r}"
        ) from None


def run(args: Namespace) -> None:
    from lowdim.io.output import MATRIX_ENDINGS
    from lowdim.jobs.fitted import SAVED_SETTINGS, FittedJob
    from lowdim.jobs.large import LARGE
    from lowdim.jobs.reduce import ReduceRequest, reduce, reduce_with
    from lowdim.rows.dask import cluster_at

    flags.check_outputs(args, MATRIX_ENDINGS)
    settings = flags.given(args, SETTINGS)
    if args.model and (args.method or args.k is not None or settings):
        raise InputError(SAVED_SETTINGS)
    source = flags.open_input(args, model := args.model and lowdim.load(args.model), LARGE)
    with cluster_at(args.scheduler) as client:
        if model is not None:
            made = reduce_with(FittedJob.of(model), source, args.output, client)
        else:
            request = ReduceRequest(args.method, args.k, args.seed, settings)
            made = reduce(source, request, args.output, client)
    contents = [flags.save_job(made.job, args.save)] if args.save else []

    flags.describe(args, source, made.notes + contents)
    figures = {x: getattr(made, x) for x in ("k", "variance_kept", "distance_error", "notes")}
    record = {"rows": source.rows, **figures, "output": str(args.output)}
    kept, error = made.variance_kept, made.distance_error
    share = "" if kept is None else f", keeping {kept:.1%} of the variance"
    share += "" if error is None else f", changing a typical distance by {error:.1%}"
    done = f"Reduced {counted(source.rows, 'row')} to {counted(made.k, 'column')}{share}"
    result(args, record, f"{done}. Wrote {args.output}")
