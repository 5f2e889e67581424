"""Show how a file is understood, or what a model holds."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import lowdim
from lowdim.cli import flags
from lowdim.cli.printing import aligned, result
from lowdim.runtime.errors import counted, listed

if TYPE_CHECKING:
    from lowdim.jobs.inspection import Inspection

MOST_LINES = 60


def add_flags(parser: ArgumentParser) -> None:
    flags.add_input(parser)


def run(args: Namespace) -> None:
    from lowdim.io.output import is_model
    from lowdim.jobs.inspection import inspect_dataset, inspect_model

    if is_model(args.input):
        record = inspect_model(lowdim.load(args.input))
        result(args, record, _model_text(record))
    else:
        found = inspect_dataset(dataset := flags.open_input(args).first)
        result(args, asdict(found), _data_text(found, dataset.name))


def _data_text(found: "Inspection", name: str) -> str:
    rows = [
        [c.name, c.role, f"{c.missing:,}", c.summary, c.treatment]
        for c in found.columns[:MOST_LINES]
    ]
    lines = [f"{name}: {counted(found.rows, 'row')}", ""]
    lines += aligned([["column", "role", "missing", "values", "in a map"], *rows], "<<><<")
    if more := found.columns[MOST_LINES:]:
        lines.append(f"and {counted(len(more), 'more column')}; --json lists them all")
    if found.labels:
        commonest = [f"{label} ({count:,})" for label, count in list(found.labels.items())[:25]]
        lines += ["", f"{counted(len(found.labels), 'label')}: {', '.join(commonest)}"]
        lines[-1] += ", ..." if len(found.labels) > 25 else ""
    return "\n".join([*lines, "", *found.notes] if found.notes else lines)


def _model_text(record: dict[str, Any]) -> str:
    lines = [
        f"{name}({', '.join(f'{key}={value!r}' for key, value in parameters.items())})"
        for name, parameters in zip(record["model"], record["parameters"], strict=True)
    ]
    for role in dict.fromkeys(column["role"] for column in record["columns"]):
        lines.append(
            f"  {role}: {listed(c['name'] for c in record['columns'] if c['role'] == role)}"
        )
    if record["labels"]:
        lines.append(f"{counted(len(record['labels']), 'label')}: {listed(record['labels'], 25)}")
    lines += [*record["preparation"], record["holds"]]
    if record["holds_training_rows"]:
        lines.append("It holds training rows. Share it only where you would share those.")
    return "\n".join(lines)
