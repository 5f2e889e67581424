"""The flags that commands share, and reading the input by them."""

import math
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import lowdim
from lowdim.cli.printing import note
from lowdim.features.steps import STEPS
from lowdim.runtime.errors import InputError, counted, listed

if TYPE_CHECKING:
    from lowdim.io.read import Reader
    from lowdim.jobs.fitted import FittedJob

RECIPE_FLAGS = ("recipe", "top", "normalize", "training", "n_random")
_REPEATED: dict[str, Any] = {"action": "append", "metavar": "COL"}
_INPUT_FLAGS: dict[str, dict[str, Any]] = {
    "text": _REPEATED | {"help": "a column of text; several are joined"},
    "features": _REPEATED | {"help": "compare rows by this column"},
    "label": _REPEATED | {"help": "a column of labels"},
    "ignore": _REPEATED | {"help": "keep this column out of every map and model"},
    "missing": _REPEATED | {"metavar": "VALUE", "help": "a value that stands for a gap"},
    "id": {"metavar": "COL", "help": "the column that names each row"},
    "label_separator": {"metavar": "TEXT", "help": "what stands between the labels in one cell"},
    "header": {"action": BooleanOptionalAction, "help": "whether the first row names the columns"},
    "scale": {"choices": ("auto", "standard", "counts", "none"), "help": "how to scale numbers"},
    "skip": _REPEATED | {"metavar": "STEP", "help": f"do without: {', '.join(STEPS)}, or all"},
    "language": {"metavar": "NAME", "help": "whose stems and stop words to use (default: english)"},
    "split": {"metavar": "NAME", "help": "train or test, for Reuters and for folders so named"},
    "sheet": {"metavar": "NAME", "help": "of a workbook (default: the first with a table)"},
    "image_shape": {"metavar": "HxW", "help": "the rows are images of this shape, such as 28x28"},
    "encoding": {"metavar": "NAME", "help": "if not UTF-8; Excel's plain CSV needs cp1252"},
    "keep_contacts": {
        "action": "store_true",
        "default": None,
        "help": "do not mask addresses and phone numbers in the texts of pages and reports",
    },
}


def add_input(parser: ArgumentParser) -> None:
    parser.add_argument(
        "input",
        type=Path,
        metavar="INPUT",
        help="a table, an array, a folder or archive, or - for standard input",
    )
    group = parser.add_argument_group(
        "reading the input",
        "COL is a name or a number from 1. Roles that are not given are inferred.",
    )
    for name, settings in _INPUT_FLAGS.items():
        group.add_argument(f"--{name.replace('_', '-')}", **settings)


def add_model_flags(parser: ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--save", type=Path, metavar="MODEL", help="also write the fitted model")
    either.add_argument("--model", type=Path, help="apply this saved model, and fit nothing")


def add_scheduler_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="work on this Dask cluster; local starts one on this machine",
    )


def add_output(parser: ArgumentParser, help: str, metavar: str = "FILE", **settings: Any) -> None:
    parser.add_argument("-o", "--output", type=Path, metavar=metavar, help=help, **settings)


def add_switch(parser: ArgumentParser, flag: str, help: str, **settings: Any) -> None:
    """A flag with no value. One such as --no-data turns `data` off."""
    name = flag.removeprefix("--no-") if flag.startswith("--no-") else None
    action = "store_false" if name else "store_true"
    parser.add_argument(flag, dest=name, action=action, help=help, **settings)


def add_recipe_flags(parser: ArgumentParser, recipe: str) -> None:
    add = parser.add_argument
    add("--recipe", choices=("accurate", "classic"), help=f"(default: {recipe})")
    add("--top", type=int, metavar="N", help="learn only the N most frequent labels")
    add_switch(parser, "--no-normalize", "leave reduced rows at their own length", default=None)
    add(
        "--training",
        choices=("batch", "online"),
        help="of the self-organising maps (default: batch)",
    )
    add("--n-random", type=int, metavar="N", help="rm+lsi: the width of the random step")


def add_general_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("general")
    group.add_argument(
        "--seed", type=_seed, default=0, metavar="N", help="for all randomness (default: 0)"
    )
    group.add_argument("--jobs", type=int, metavar="N", help="threads (default: every core)")
    group.add_argument("--quiet", action="store_true", help="no progress and no notes")
    group.add_argument("--json", action="store_true", help="print the result as one JSON object")


def _seed(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"expected a whole number of 0 or more, not {text!r}")
    return int(text)


def open_input(
    args: Namespace, model: Any = None, streams_from: float = math.inf, **more: Any
) -> "Reader":
    """A reader of the input, by the flags. For a cluster, any size is streamed."""
    from lowdim.io.options import Options
    from lowdim.io.read import Reader

    options = Options.of(given(args, _INPUT_FLAGS) | more, model)
    return Reader(args.input, options, 0 if getattr(args, "scheduler", None) else streams_from)


def given(args: Namespace, names: Iterable[str]) -> dict[str, Any]:
    """The values of these flags, where the user set them. The library has the defaults."""
    return {name: value for name in names if (value := getattr(args, name)) is not None}


def describe(args: Namespace, source: "Reader", notes: list[str]) -> None:
    """Say how the input was understood. It comes after the work, so that an error stands alone."""
    dataset = source.first
    note(args, f"Read {counted(source.rows, 'row')} from {dataset.name}.")
    for role in dict.fromkeys(dataset.roles.values()):
        note(args, f"  {role}: {listed(dataset.columns(role))}")
    for line in notes:
        note(args, line)


def load_categorizer(path: Path) -> "FittedJob":
    from lowdim.jobs.fitted import FittedJob

    job = FittedJob.of(lowdim.load(path))
    if not job.is_categorizer:
        raise InputError(f"{path} is not a categoriser. Make one with lowdim train.")
    return job


def save_job(job: "FittedJob", path: Path) -> str:
    """Returns a sentence on what the file holds."""
    lowdim.save(job.as_model(), path)
    return job.contents()


def check_outputs(args: Namespace, endings: tuple[str, ...]) -> None:
    """Refuse a bad -o or --save before any work is done."""
    from lowdim.io.output import check_model_output, check_output

    check_output(args.output, endings, [args.input, args.model])
    if args.save:
        check_model_output(args.save, [args.input, args.output])
