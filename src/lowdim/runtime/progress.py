"""Progress bars on standard error, for work that turns out to be long."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

PATIENCE_SECONDS = 1.0

# Work on a pool thread is part of something that has its own bar.
_verbose: ContextVar[bool | None] = ContextVar("lowdim_verbose", default=False)
_decided: ContextVar[bool] = ContextVar("lowdim_verbose_decided", default=False)


@contextmanager
def showing_progress(verbose: bool | None) -> Iterator[None]:
    """Show bars always (True), never (False), or as the enclosing work does (None).

    At the outermost level None means: when someone is watching and the work lasts.
    """
    if verbose is None and _decided.get():
        yield
        return
    tokens = _verbose.set(None if verbose is None else bool(verbose)), _decided.set(True)
    try:
        yield
    finally:
        _verbose.reset(tokens[0])
        _decided.reset(tokens[1])


def _someone_is_watching() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


@contextmanager
def progress(title: str, steps: int) -> Iterator[Callable[[], None]]:
    """Yield a function to call after each step, from any thread."""
    verbose = _verbose.get()
    if not (_someone_is_watching() if verbose is None else verbose):
        yield lambda: None
        return

    show_at = time.monotonic() + (0 if verbose else PATIENCE_SECONDS)
    lock = threading.Lock()
    done = 0
    bar: Any = None

    def advance() -> None:
        nonlocal done, bar
        with lock:
            done += 1
            if bar is None and time.monotonic() >= show_at:
                bar = _start_bar(title, steps, transient=not verbose)
            if bar is not None:
                bar.update(bar.task_ids[0], completed=done)

    try:
        with showing_progress(False):  # one bar at a time
            yield advance
    finally:
        if bar is not None:
            bar.stop()


def _start_bar(title: str, steps: int, transient: bool) -> Any:
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=transient, redirect_stdout=False)
    bar.add_task(title, total=steps)
    bar.start()
    return bar
