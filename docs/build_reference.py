"""Write reference.md from the docstrings and the command's parsers. `make format` runs this."""

import inspect
import re
from pathlib import Path

import lowdim
from lowdim.cli import COMMANDS, build_parser

PAGE = Path(__file__).with_name("reference.md")


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    plain = [x.replace(annotation=x.empty) for x in parameters if x.name != "self"]
    return str(inspect.Signature(plain))


def described(name, thing):
    is_record = inspect.isclass(thing) and not hasattr(thing, "fit")
    heading = f"### {name}\n\n" + ("" if is_record else f"`{name}{signature(thing)}`\n\n")
    prose, *sections = re.split(r"\n\n(?=\w+\n-{4,})", inspect.getdoc(thing), maxsplit=1)
    prose, prompt, example = prose.partition(">>>")
    blocks = "".join(f"```text\n{text}\n```\n\n" for text in [prompt + example, *sections] if text)
    return f"{heading}{prose.strip()}\n\n{blocks}{methods(thing)}"


def methods(kind):
    lines = []
    for name, method in (
        inspect.getmembers(kind, inspect.isfunction) if inspect.isclass(kind) else ()
    ):
        if not name.startswith("_") and method.__module__.startswith("lowdim"):
            summary = " ".join((method.__doc__ or "").partition("\n\n")[0].split())
            lines.append(f"- `{name}{signature(method)}` {summary}".rstrip())
    return "\n".join(lines) + "\n\n" * bool(lines)


def flags(parser):
    """Not argparse's own help, whose layout differs between versions of Python."""
    for action in parser._actions[1:]:
        value = "|".join(action.choices or ()) or action.metavar or action.dest.upper()
        name = f"{', '.join(action.option_strings)} {value * (action.nargs != 0)}".strip()
        cells = (cell.replace("|", "\\|") for cell in (f"`{name}`", action.help or ""))
        yield f"| {' | '.join(cells)} |\n"


def commands():
    parsers = build_parser()._subparsers._group_actions[0].choices
    rows = {name: list(flags(parsers[name])) for name in COMMANDS}
    shared = [row for row in rows["inspect"] if row in rows["map"]]
    head = "| argument | meaning |\n| --- | --- |\n"
    text = f"### Every command\n\n`demo` takes only the last four.\n\n{head}{''.join(shared)}\n"
    for name, module in COMMANDS.items():
        own = "".join(row for row in rows[name] if row not in shared)
        text += f"### lowdim {name}\n\n{module.__doc__}\n\n" + f"{head}{own}\n" * bool(own)
    return text


def reference():
    names = sorted(set(lowdim.__all__) - {"plot"}, key=str.lower)
    library = "".join(described(name, getattr(lowdim, name)) for name in names)
    plots = "".join(described(f"plot.{x}", getattr(lowdim.plot, x)) for x in lowdim.plot.__all__)
    return (
        "# Reference\n\nBuilt from the source by `make format`.\n\n"
        f"## Commands\n\n{commands()}## Library\n\n{library}## Plots\n\n{plots}".rstrip()
        + "\n"
    )


if __name__ == "__main__":
    PAGE.write_text(reference())
