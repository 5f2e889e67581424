"""The decorators that turn Python functions into machine code."""

import functools
import hashlib
import os
import threading
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numba
import numpy as np
from platformdirs import user_cache_path

from lowdim.runtime.kernel_cache import KernelCache

# Kernels are serial and release the GIL; `threads` runs them side by side. Infinities must keep
# their meaning, so this is less than `fastmath=True`.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "nsz"},
    "no_cfunc_wrapper": True,
}
# Numba compiles a function anew for each literal integer that it is passed, but not for this.
ZERO: Any = np.int64(0)
_config_lock = threading.Lock()


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` on first use, and keep the machine code for later processes."""
    compiled: Any = numba.njit(**_OPTIONS)(function)
    folder = _cache_folder()
    if folder is None or numba.config.DISABLE_JIT:
        return compiled
    # Numba reads this setting as a cache is made, so other libraries' kernels keep their own.
    with _config_lock:
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            compiled._cache = KernelCache(function)
        except RuntimeError:
            pass  # Numba found no folder that it can write to, so each process compiles
        finally:
            numba.config.CACHE_DIR = theirs
    return compiled


def variant[Function: Callable[..., Any]](closure: Function, *constants: int) -> Function:
    """A kernel from a closure over these constants, which spare its loops their branches."""
    # Machine code that is loaded from the cache is linked by name, so each variant needs its own.
    closure.__qualname__ = "_".join([closure.__name__, *map(str, constants)])
    return kernel(closure)


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` into each kernel that calls it, which may be in another file."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)


def borrowing[Function: Callable[..., Any]](function: Function) -> Function:
    """A function for kernels to call, which makes no arrays and so need not count references.

    The counts are atomic, and would cost a short function that takes many arrays most of its time.
    """
    return numba.njit(_nrt=False, no_cpython_wrapper=True, **_OPTIONS)(function)


@functools.cache
def _cache_folder() -> Path | None:
    """A writable folder, named after everything that Numba's own staleness check overlooks.

    Numba notices a change to a kernel's own file, but not to code inlined from another.
    """
    digest = hashlib.sha256(str(numba.config.BOUNDSCHECK).encode())
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        source = path.read_bytes()
        if any(mark in source for mark in (b"@inline", b"@borrowing", b"llvmlite")):
            digest.update(source)
    folder = Path(os.environ.get("LOWDIM_CACHE") or user_cache_path("lowdim"))
    folder /= digest.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder
