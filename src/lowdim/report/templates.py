"""The files beside this one that pages are made of."""

from importlib.resources import files
from typing import Any

import jinja2


def asset(name: str) -> str:
    return files("lowdim.report").joinpath(name).read_text("utf-8")


def render(name: str, **values: Any) -> str:
    """Every value is escaped, so that text from the data stays text."""
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment.get_template(name).render(**values)
