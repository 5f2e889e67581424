"""The steps of preparation by name, any of which `skip` turns off."""

from collections.abc import Iterable
from typing import Any

from lowdim.runtime.errors import check_choice

TEXT_STEPS = "markup", "links", "quotes", "signatures", "boilerplate"
NUMBER_STEPS = "stand-ins", "logs", "outliers", "gaps", "counts"
STEPS = *TEXT_STEPS, *NUMBER_STEPS


def skipped(skip: Any) -> set[str]:
    """The steps that a name, a list of names, "all" or None stands for."""
    names = list(skip) if isinstance(skip, Iterable) and not isinstance(skip, str) else [skip]
    names = [x for name in names for x in (name.split(",") if isinstance(name, str) else [name])]
    for name in names if skip is not None else ():
        check_choice("skip", name, (*STEPS, "all"))
    return {step for step in STEPS if step in names or "all" in names}
