"""Holding BLAS to one thread while lowdim works, and giving the caller's setting back after."""

import functools
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that the controller finds it)
from threadpoolctl import ThreadpoolController

Settings = list[tuple[Any, int]]  # each library, and the number of threads that it had


@functools.cache
def _libraries(per_thread: bool) -> list[Any]:
    """The BLAS libraries whose setting belongs to the calling thread, or to the whole process."""
    found = ThreadpoolController().select(user_api="blas").lib_controllers
    return [library for library in found if _is_set_per_thread(library) == per_thread]


def _is_set_per_thread(library: Any) -> bool:
    kind = library.internal_api
    return kind == "mkl" or (kind == "openblas" and library.threading_layer == "openmp")


def _set_threads(library: Any, count: int) -> None:
    # threadpoolctl lets only the first thread that sets OpenBLAS change it again. Through its
    # public method, we would either lock the caller out or be ignored ourselves.
    getattr(library, "_real_set_num_threads", library.set_num_threads)(count)


def limit_to_one_thread(per_thread: bool) -> Settings:
    """Returns the settings that it replaced."""
    before = [(library, library.get_num_threads()) for library in _libraries(per_thread)]
    for library, _ in before:
        _set_threads(library, 1)
    return before


def _restore(settings: Settings) -> None:
    for library, count in settings:
        if library.get_num_threads() == 1:  # any other value is the caller's, set since
            _set_threads(library, count)


class _ProcessLimit:
    """The first caller to arrive sets the limit, and the last to leave lifts it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.callers = 0
        self.before: Settings = []


_limit = _ProcessLimit()


@contextmanager
def serial_blas() -> Iterator[None]:
    limit = _limit
    with limit.lock:
        if not limit.callers:
            limit.before = limit_to_one_thread(per_thread=False)
        limit.callers += 1
    own = limit_to_one_thread(per_thread=True)
    try:
        yield
    finally:
        _restore(own)
        with limit.lock:
            limit.callers -= 1
            if not limit.callers:
                _restore(limit.before)


def _forget_other_threads() -> None:
    """A forked child has none of the threads that held the lock or the limit."""
    global _limit
    if _limit.callers:
        _restore(_limit.before)
    _limit = _ProcessLimit()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_other_threads)
