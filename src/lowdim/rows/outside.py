"""Blocks that are not all in memory: read from a file in turn, or spread over a cluster."""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import starmap
from operator import call
from typing import Any, BinaryIO

import numpy as np

from lowdim.rows.blocks import MemoryRows, Rows, chosen_rows, stacked
from lowdim.runtime.threads import using_threads
from lowdim.runtime.types import Array, Matrix


class Blocks:
    """A series of blocks of anything, such as rows or texts."""

    def fold[Result](
        self, function: Callable[[int, Any], Result], combine: Callable[[list[Result]], Result]
    ) -> Result:
        """`function` of each block's number and content. `combine` joins results, in order."""
        raise NotImplementedError


@dataclass(frozen=True)
class Stream(Blocks):
    """Blocks that `start` gives anew for each pass. A Dask `client` has its workers do the work."""

    start: Callable[[], Iterable[Any]]
    client: Any = None

    def fold[Result](
        self, function: Callable[[int, Any], Result], combine: Callable[[list[Result]], Result]
    ) -> Result:
        results = in_order(function, enumerate(self.start()), self.client)
        total = next(results)
        for result in results:
            total = combine([total, result])
        return total


def in_order[Result](
    function: Callable[..., Result], arguments: Iterable[tuple[Any, ...]], client: Any
) -> Iterator[Result]:
    """The function's results, from here or from a cluster with a few calls under way."""
    if client is None:
        yield from starmap(function, arguments)
        return
    # As a task's result it is sent once, and can be had again if a worker dies.
    shared = client.submit(call, partial(pickle.loads, _pickled(function)), pure=False)
    waiting: deque[Any] = deque()
    room = 1 + max(1, sum(client.nthreads().values()))
    for each in arguments:
        waiting.append(client.submit(partial(on_one_thread, arguments=each), shared, pure=False))
        if len(waiting) > room:
            yield waiting.popleft().result()
    yield from (future.result() for future in waiting)


def _pickled(function: Any) -> bytes:
    from distributed.protocol.pickle import dumps

    return dumps(function)


def on_one_thread[Result](function: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
    """Call the function on one thread, since a worker has a task on each of its own."""
    with using_threads(1):
        return function(*arguments)


class Spool:
    """Blocks set aside in a temporary file, so that a costly reading need not be repeated."""

    def __init__(self, file: BinaryIO, blocks: Iterable[Any]) -> None:
        self._file, self._starts = file, []
        for block in blocks:
            self._starts.append(file.tell())
            pickle.dump(block, file, pickle.HIGHEST_PROTOCOL)

    def __iter__(self) -> Iterator[Any]:
        for start in self._starts:
            self._file.seek(start)
            yield pickle.load(self._file)


class BlockRows(Rows):
    """Rows in `Blocks` of known `sizes`, each a matrix as `check_matrix` gives it."""

    def __init__(self, blocks: Blocks, sizes: list[int], columns: int, dtype: Any) -> None:
        self._blocks, self._firsts = blocks, np.cumsum([0, *sizes])
        self.shape, self.dtype = (int(self._firsts[-1]), columns), np.dtype(dtype)

    def sum(self, function: Callable[[Matrix], Array]) -> Array:
        return self._blocks.fold(lambda _, block: MemoryRows(block).sum(function), _added)

    def stack(self, function: Callable[[Matrix], Matrix]) -> Matrix:
        return self._blocks.fold(lambda _, block: MemoryRows(block).stack(function), stacked)

    def sample(self, count: int, rng: np.random.Generator) -> Matrix:
        rows, firsts = chosen_rows(self.shape[0], count, rng), self._firsts
        wanted = np.split(rows, np.searchsorted(rows, firsts[1:-1]))
        return self._blocks.fold(lambda at, block: block[wanted[at] - firsts[at]], stacked)

    def gram_times(self, columns: Array) -> Array:
        total = self._blocks.fold(lambda _, block: MemoryRows(block).gram_times(columns), _added)
        return total.astype(self.dtype, copy=False)


def _added(parts: list[Array]) -> Array:
    return sum(parts[1:], parts[0])
