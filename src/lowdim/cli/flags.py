"""The flags that commands share, and reading the input by them."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import lowdim
from lowdim.cli.printing import note
from lowdim.runtime.errors import InputError, counted, listed

if TYPE_CHECKING:
    from lowdim.categorize.categorizer import Categorizer
    from lowdim.io.dataset import Dataset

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
    "scale": {"choices": ("auto", "standard", "none"), "help": "whether to standardise numbers"},
    "split": {"metavar": "NAME", "help": "train or test, for Reuters and for folders so named"},
    "sheet": {"metavar": "NAME", "help": "of a workbook (default: the first with a table)"},
    "image_shape": {"metavar": "HxW", "help": "the rows are images of this shape, such as 28x28"},
    "encoding": {"metavar": "NAME", "help": "if not UTF-8, UTF-16 or Windows-1252"},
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


def read_input(args: Namespace, like: Any = None, **more: Any) -> "Dataset":
    return lowdim.read(
        args.input, like=like, **{name: getattr(args, name) for name in _INPUT_FLAGS}, **more
    )


def describe(args: Namespace, dataset: "Dataset", notes: list[str]) -> None:
    """Say how the input was understood. It comes after the work, so that an error stands alone."""
    note(args, f"Read {counted(len(dataset), 'row')} from {dataset.name}.")
    for role in dict.fromkeys(dataset.roles.values()):
        note(args, f"  {role}: {listed(dataset.columns(role))}")
    for line in notes:
        note(args, line)


def load_categorizer(path: Path) -> "Categorizer":
    model = lowdim.load(path)
    if not isinstance(model, lowdim.Categorizer):
        raise InputError(f"{path} is not a categoriser. Make one with lowdim train.")
    return model


def check_outputs(args: Namespace, endings: tuple[str, ...]) -> None:
    """For the commands that have -o, --save and --model."""
    from lowdim.io.output import check_output

    check_output(args.output, endings, [args.input, args.model])
    if args.save:
        check_output(args.save, (), [args.input, args.output])
