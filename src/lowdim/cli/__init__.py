"""The `lowdim` command. Each subcommand's file parses, calls the library and prints.

They import the library only as they run, so that --help and a mistyped flag are answered at once.
"""

import gc
import os
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from typing import NoReturn

import lowdim
from lowdim.cli import compare, demo, evaluate, inspect, map_, predict, reduce, train
from lowdim.cli.flags import add_general_flags
from lowdim.runtime.errors import InputError

COMMANDS = {
    "demo": demo,
    "map": map_,
    "reduce": reduce,
    "train": train,
    "predict": predict,
    "evaluate": evaluate,
    "compare": compare,
    "inspect": inspect,
}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


def build_parser() -> ArgumentParser:
    parser = _Parser(prog="lowdim", description=lowdim.__doc__, allow_abbrev=False)
    parser.add_argument("--version", action="store_true", help="print the version and stop")
    commands = parser.add_subparsers(dest="command", title="commands", metavar="COMMAND")
    for name, module in COMMANDS.items():
        command = commands.add_parser(
            name, help=module.__doc__, description=module.__doc__, allow_abbrev=False
        )
        module.add_flags(command)
        add_general_flags(command)
    return parser


def _run(argv: Sequence[str] | None) -> None:
    parser = build_parser()
    args = parser.parse_args(argv)
    if args.version:
        print(f"lowdim {lowdim.__version__}")
    elif args.command is None:
        parser.print_help()
    else:
        from lowdim.runtime.estimator import running

        with running(args.jobs, False if args.quiet else None):
            COMMANDS[args.command].run(args)
    sys.stdout.flush()


def main(argv: Sequence[str] | None = None) -> int:
    try:
        _run(argv)
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        print("lowdim:", *str(error).splitlines(), file=sys.stderr)
        return 2
    except MemoryError:
        from lowdim.runtime.memory import memory_limit

        limit = f"{memory_limit() / 2**30:,.1f} GB"
        print(f"lowdim: This job needs more memory than the limit here, {limit}.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def command() -> int:
    """`main` as a whole process. All is written when it returns, so no garbage need be sought."""
    status = main()
    gc.freeze()  # which spares a fifth of a short run
    return status
