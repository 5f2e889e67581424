"""Refusing, before it starts, a job that would not fit in memory."""

import functools

import proclimits
import psutil

from lowdim.runtime.errors import InputError


@functools.cache
def memory_limit() -> int:
    """The bytes that this process may use: the machine's, any enclosing cgroup's or its own."""
    limits = [psutil.virtual_memory().total]
    if hasattr(psutil, "RLIMIT_AS"):
        limits.append(psutil.Process().rlimit(psutil.RLIMIT_AS)[0])
    if (budget := proclimits.get_memory_budget()) is not None:
        limits.append(budget.limit)
    return min(limit for limit in limits if limit > 0)


def check_fits(size: float, what: str, remedy: str) -> None:
    if size > memory_limit():
        raise InputError(
            f"{what} needs {size / 2**30:,.1f} GB of memory, and the limit here is "
            f"{memory_limit() / 2**30:,.1f} GB. {remedy}"
        )
