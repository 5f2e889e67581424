"""The one thread pool.

Work is cut into pieces that do not depend on the number of threads, and BLAS runs each piece on
one thread, so a result has the same bits however many threads made it.
"""

import functools
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Integral
from typing import Any

import joblib

from lowdim.runtime.at_import import OMP_NUM_THREADS
from lowdim.runtime.blas import limit_to_one_thread, serial_blas
from lowdim.runtime.errors import InputError

# Pool threads never see a caller's value, so work that they submit runs inline.
_allowed: ContextVar[int] = ContextVar("lowdim_threads", default=0)


@functools.cache
def usable_cores() -> int:
    return joblib.cpu_count()


@functools.cache
def _default_threads() -> int:
    """Every core, unless OMP_NUM_THREADS says fewer."""
    outermost = OMP_NUM_THREADS.partition(",")[0].strip()
    wanted = int(outermost) if outermost.isdecimal() else 0
    return min(wanted or usable_cores(), usable_cores())


def _start_pool_thread() -> None:
    _allowed.set(1)
    limit_to_one_thread(per_thread=True)


def _start_pool() -> None:
    global _pool
    _pool = ThreadPoolExecutor(usable_cores(), "lowdim", _start_pool_thread)


_pool: ThreadPoolExecutor
_start_pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_pool)  # a forked child has lost the threads


def thread_count() -> int:
    return _allowed.get() or _default_threads()


@contextmanager
def using_threads(n_jobs: int | None) -> Iterator[None]:
    """Use `n_jobs` threads (-1 or None: all, -2: all but one), within any enclosing limit."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be a number of threads, or -1 for all, not {n_jobs!r}.")
    wanted = n_jobs or -1
    wanted = wanted if wanted > 0 else thread_count() + 1 + wanted
    token = _allowed.set(max(1, min(wanted, _allowed.get() or usable_cores())))
    try:
        with serial_blas():
            yield
    finally:
        _allowed.reset(token)


def _submitted[Result](
    pool: ThreadPoolExecutor, call: Callable[[], Result]
) -> Future[Result] | None:
    """The call's future, or None once the main thread has ended and pools take no work."""
    try:
        return pool.submit(call)
    except RuntimeError:
        return None


def spans(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def even_spans(count: int, size: int) -> list[slice]:
    """Spans of like size, and even in number unless one is enough, so no thread is idle."""
    parts = -(-count // size)
    return spans(count, -(-count // (parts + parts % 2)) if parts > 1 else size)


def parallel_map[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item]
) -> list[Result]:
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

    helpers = [_submitted(_pool, work) for _ in range(helper_count)]
    token = _allowed.set(1)
    try:
        work()
    finally:
        _allowed.reset(token)
        started = [helper for helper in helpers if helper and not helper.cancel()]
        wait(started)
    for helper in started:
        helper.result()
    return results


def interruptibly[Result](call: Callable[[], Result]) -> Result:
    """Make one long call into a library on another thread, so that this one can take Ctrl-C."""
    aside = ThreadPoolExecutor(1)
    try:
        running = _submitted(aside, call)
        return running.result() if running else call()
    finally:
        aside.shutdown(wait=False)
