"""Write the rows with fewer columns."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

import lowdim
from lowdim.cli.flags import add_input, add_model_flags, check_outputs, describe, read_input
from lowdim.cli.printing import result
from lowdim.runtime.errors import InputError, counted


def add_flags(parser: ArgumentParser) -> None:
    add_input(parser)
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FILE", help=".npy, .csv or .parquet"
    )
    parser.add_argument(
        "--method",
        choices=("pca", "lsi", "rm", "rm+lsi"),
        help="(default: lsi for texts, else pca)",
    )
    parser.add_argument(
        "-k",
        type=_count_or_share,
        metavar="N|SHARE",
        help="columns, or a share such as 0.9, to keep (default: 50)",
    )
    add_model_flags(parser)


def _count_or_share(text: str) -> int | float:
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        raise ArgumentTypeError(f"expected a count or a share such as 0.9, not {text!r}") from None


def run(args: Namespace) -> None:
    from lowdim.io.output import MATRIX_ENDINGS, write_matrix
    from lowdim.jobs.inputs import apply
    from lowdim.jobs.reduce import reduce

    check_outputs(args, MATRIX_ENDINGS)
    if args.model and (args.method or args.k is not None):
        raise InputError("A saved model has its own --method and -k. Leave those out.")
    model = args.model and lowdim.load(args.model)
    dataset = read_input(args, like=model)
    if args.model:
        rows, kept, notes = apply(model, dataset), None, dataset.notes
    else:
        made = reduce(dataset, args.method, args.k, args.seed)
        rows, kept, notes, model = made.rows, made.variance_kept, made.notes, made.model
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
        "output": str(args.output),
        "notes": notes,
    }
    share = "" if kept is None else f", keeping {kept:.1%} of the variance"
    result(
        args,
        record,
        f"Reduced {counted(len(rows), 'row')} to {counted(rows.shape[1], 'column')}{share}. Wrote "
        f"{args.output}",
    )
