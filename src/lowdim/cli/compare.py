"""Compare LSI, random mapping and both together, on a labelled corpus."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import asdict
from pathlib import Path

from lowdim.cli import flags
from lowdim.cli.printing import as_text, result


def add_flags(parser: ArgumentParser) -> None:
    flags.add_input(parser)
    flags.add_output(parser, "also write a page (.html)")
    parser.add_argument(
        "-k",
        type=_counts,
        default=[15, 50, 100, 350],
        metavar="N,N",
        help="(default: 15,50,100,350)",
    )
    parser.add_argument(
        "--seeds", type=_count, default=5, metavar="N", help="runs of each (default: 5)"
    )
    flags.add_recipe_flags(parser, "classic")


def _count(text: str) -> int:
    if not text.strip().isdecimal() or not int(text):
        raise ArgumentTypeError(f"expected a whole number of 1 or more, not {text!r}")
    return int(text)


def _counts(text: str) -> list[int]:
    return sorted(set(map(_count, text.split(","))))


def run(args: Namespace) -> None:
    from lowdim.categorize.comparison import compare
    from lowdim.io.output import check_output
    from lowdim.jobs.comparing import two_parts
    from lowdim.report import tables

    if args.output:
        check_output(args.output, (".html",), [args.input])
    dataset, notes = (source := flags.open_input(args)).first, list[str]()
    train, test = two_parts(
        dataset, lambda x: flags.open_input(args, split=x).first, args.seed, notes
    )
    found = compare(
        train,
        test,
        args.k,
        range(args.seed, args.seed + args.seeds),
        language=dataset.options.language or "english",
        skip=dataset.options.skip,
        **flags.given(args, flags.RECIPE_FLAGS),
    )
    contents = []
    if args.output:
        from lowdim.report.reports import write_comparison

        title = f"Reducers on {Path(dataset.name).name}"
        contents.append(write_comparison(args.output, title, found, notes))

    flags.describe(args, source, notes + contents)
    record = asdict(found) | {
        "finding": found.finding,
        "smallest_k": found.smallest[1],
        "notes": notes,
    }
    result(args, record, as_text(found.finding, tables.of_comparison(found), args.output))
