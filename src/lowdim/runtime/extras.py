"""Libraries that only some inputs need, and that install as extras."""

from importlib import import_module
from typing import Any

from lowdim.runtime.errors import InputError


def extra(module: str, name: str, purpose: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(f"For {purpose}, run: pip install 'lowdim[{name}]'") from None
