"""The one thread pool.

Work is cut into pieces that do not depend on the number of threads, and BLAS runs each piece on
one thread, so a result has the same bits however many threads made it.
"""

import functools
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Integral
from typing import Any, TypeVar

import joblib
import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that the controller finds it)
from threadpoolctl import ThreadpoolController

from lowdim.runtime.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

# Pool threads never see a caller's value, so work that they submit runs inline.
_allowed: ContextVar[int] = ContextVar("lowdim_threads", default=0)


@functools.cache
def usable_cores() -> int:
    return joblib.cpu_count()


@functools.cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


class _Shared:
    """What the whole process shares. A forked child gets a new one, having lost its threads."""

    def __init__(self) -> None:
        self.pool = ThreadPoolExecutor(usable_cores(), "lowdim", lambda: _allowed.set(1))
        self.lock = threading.Lock()
        self.blas_users = 0
        self.blas_limit: Any = None

    @contextmanager
    def serial_blas(self) -> Iterator[None]:
        # The limit is process-wide: the first to arrive sets it, and the last to leave lifts it.
        with self.lock:
            if not self.blas_users:
                self.blas_limit = _blas().limit(limits=1)
            self.blas_users += 1
        try:
            yield
        finally:
            with self.lock:
                self.blas_users -= 1
                if not self.blas_users:
                    self.blas_limit.restore_original_limits()


_shared = _Shared()


def _start_afresh() -> None:
    global _shared
    _shared = _Shared()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)


def thread_count() -> int:
    return _allowed.get() or usable_cores()


@contextmanager
def using_threads(n_jobs: int | None) -> Iterator[None]:
    """Use `n_jobs` threads (-1 or None: all, -2: all but one), within any enclosing limit."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be a number of threads, or -1 for all, not {n_jobs!r}.")
    wanted = n_jobs or -1
    wanted = wanted if wanted > 0 else usable_cores() + 1 + wanted
    token = _allowed.set(max(1, min(wanted, thread_count())))
    try:
        with _shared.serial_blas():
            yield
    finally:
        _allowed.reset(token)


def spans(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def even_spans(count: int, size: int) -> list[slice]:
    """Alike in size and, unless one is enough, even in number, so that no thread is left idle."""
    parts = -(-count // size)
    return spans(count, -(-count // (parts + parts % 2)) if parts > 1 else size)


def parallel_map(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`function` of each item, in order. The caller works too, and so notices Ctrl-C."""
    helper_count = min(thread_count(), len(items)) - 1
    if helper_count < 1:
        return [function(item) for item in items]

    results: list[Any] = [None] * len(items)
    waiting = list(reversed(range(len(items))))

    def work() -> None:
        try:
            while True:
                try:
                    index = waiting.pop()
                except IndexError:
                    return
                results[index] = function(items[index])
        finally:
            waiting.clear()  # after a failure, the other threads stop too

    helpers = [_shared.pool.submit(work) for _ in range(helper_count)]
    token = _allowed.set(1)
    try:
        work()
    finally:
        _allowed.reset(token)
        started = [helper for helper in helpers if not helper.cancel()]
        wait(started)
    for helper in started:
        helper.result()
    return results


def interruptibly(call: Callable[[], Result]) -> Result:
    """Make one long call into a library on another thread, so that this one can take Ctrl-C."""
    aside = ThreadPoolExecutor(1)
    try:
        return aside.submit(call).result()
    finally:
        aside.shutdown(wait=False)
