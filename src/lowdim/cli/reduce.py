"""Write the rows with fewer columns."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

import lowdim
from lowdim.cli.flags import add_input, add_model_flags, check_outputs, describe, read_input
from lowdim.cli.printing import result
from lowdim.runtime.errors import InputError, counted

SETTINGS = ("robust", "whiten", "kernel", "gamma", "eps")


def add_flags(parser: ArgumentParser) -> None:
    add_input(parser)
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FILE", help=".npy, .csv or .parquet"
    )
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
    parser.add_argument(
        "--robust", action="store_true", default=None, help="pca: leave far rows out of the fit"
    )
    parser.add_argument(
        "--whiten", action="store_true", default=None, help="pca: give each column unit variance"
    )
    parser.add_argument("--kernel", help="kpca: rbf (the default), linear, poly, sigmoid or cosine")
    parser.add_argument(
        "--gamma", type=float, help="kpca: the kernel's sharpness (default: from the data)"
    )
    parser.add_argument(
        "--eps", type=float, help="rm with -k auto: the error allowed (default: 0.1)"
    )
    add_model_flags(parser)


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
    from lowdim.io.output import MATRIX_ENDINGS, write_matrix
    from lowdim.jobs.inputs import apply, notes_on_new_rows
    from lowdim.jobs.reduce import reduce

    check_outputs(args, MATRIX_ENDINGS)
    settings = {name: getattr(args, name) for name in SETTINGS if getattr(args, name) is not None}
    if args.model and (args.method or args.k is not None or settings):
        raise InputError("A saved model has its own method and settings. Leave those out.")
    model = args.model and lowdim.load(args.model)
    dataset = read_input(args, like=model)
    if args.model:
        rows, kept, error, notes = apply(model, dataset), None, None, dataset.notes
        notes = notes + notes_on_new_rows(model, dataset)
    else:
        made = reduce(dataset, args.method, args.k, args.seed, **settings)
        rows, model, notes = made.rows, made.model, made.notes
        kept, error = made.variance_kept, made.distance_error
    write_matrix(
        args.output, dataset.ids, rows, [f"c{number + 1}" for number in range(rows.shape[1])]
    )
    if args.save:
        lowdim.save(model, args.save)

    describe(args, dataset, notes)
    record = {
        "rows": len(rows),
        "k": rows.shape[1],
        "variance_kept": kept,
        "distance_error": error,
        "output": str(args.output),
        "notes": notes,
    }
    share = "" if kept is None else f", keeping {kept:.1%} of the variance"
    share += "" if error is None else f", changing a typical distance by {error:.1%}"
    result(
        args,
        record,
        f"Reduced {counted(len(rows), 'row')} to {counted(rows.shape[1], 'column')}{share}. Wrote "
        f"{args.output}",
    )
