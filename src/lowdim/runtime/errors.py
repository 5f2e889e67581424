"""The one error that lowdim raises for bad input, and help with wording it."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The input cannot be used. The message names the cause and the remedy."""


def listed(names: Iterable[object], most: int = 8) -> str:
    """Quote the first few names, for a message that must stay one readable line."""
    quoted = [repr(str(name)[:40]) for name in names]
    more = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def nearest_name(name: str, names: Iterable[str]) -> str | None:
    by_lower_case = {known.lower(): known for known in names}
    matches = get_close_matches(name.lower(), by_lower_case, n=1)
    return by_lower_case[matches[0]] if matches else None


def check_choice(parameter: str, value: object, choices: Collection[str]) -> None:
    if not (isinstance(value, str) and value in choices):
        raise InputError(f"{parameter} must be one of {listed(choices, 50)}, not {value!r}.")
