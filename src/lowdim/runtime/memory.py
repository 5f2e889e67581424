"""Refusing, before it starts, a job that would not fit in memory."""

import functools
from pathlib import Path

import psutil

from lowdim.runtime.errors import InputError

CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


@functools.cache
def memory_limit() -> int:
    """The bytes that this process may use: the machine's, its container's or its own limit."""
    limits = [psutil.virtual_memory().total]
    if hasattr(psutil, "RLIMIT_AS"):
        limits.append(psutil.Process().rlimit(psutil.RLIMIT_AS)[0])
    if CONTAINER_LIMIT.exists() and (text := CONTAINER_LIMIT.read_text().strip()).isdecimal():
        limits.append(int(text))
    return min(limit for limit in limits if limit > 0)


def check_fits(size: float, what: str, remedy: str) -> None:
    if size > memory_limit():
        raise InputError(
            f"{what} needs {size / 2**30:,.1f} GB of memory, and the limit here is "
            f"{memory_limit() / 2**30:,.1f} GB. {remedy}"
        )
