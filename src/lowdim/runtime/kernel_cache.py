"""Compiled kernels on disk, kept so that no mishap outlasts the run that it happened in.

Numba's own store numbers a function's signatures in an index file. Two processes that compile
different signatures at once can take the same number, and a cut-off file fails every later run.
Here each signature has a file named after it, and a file that fails its checksum is a miss.
"""

import hashlib
import pickle
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

CHECKSUM_BYTES = 32


class KernelCache(FunctionCache):
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        version = numba.__version__, self._impl.locator.get_source_stamp()
        self._cache_file = _Store(Path(self.cache_path), self._impl.filename_base, repr(version))

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # such as a full disk; the next run compiles again
            super().save_overload(sig, data)


class _Store:
    """Takes the place of Numba's IndexDataCacheFile."""

    def __init__(self, folder: Path, name: str, version: str) -> None:
        self._folder, self._name, self._version = folder, name, version

    def _path(self, key: Any) -> Path:
        return (
            self._folder / f"{self._name}.{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.nbc"
        )

    def _checksum(self, key: Any, code: bytes) -> bytes:
        return hashlib.sha256(f"{self._version} {key!r}".encode() + code).digest()

    def load(self, key: Any) -> Any:
        try:
            stored = self._path(key).read_bytes()
        except OSError:
            return None
        checksum, code = stored[:CHECKSUM_BYTES], stored[CHECKSUM_BYTES:]
        return pickle.loads(code) if checksum == self._checksum(key, code) else None

    def save(self, key: Any, data: Any) -> None:
        code, draft = dumps(data), self._folder / f"{secrets.token_hex(8)}.part"
        try:
            draft.write_bytes(self._checksum(key, code) + code)
            draft.replace(self._path(key))
        finally:
            draft.unlink(missing_ok=True)

    def flush(self) -> None:
        for path in self._folder.glob(f"{self._name}.*.nbc"):
            path.unlink(missing_ok=True)
