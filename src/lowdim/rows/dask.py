"""Dask arrays, frames and bags as blocks, and a fitted model's methods as lazy maps over them."""

import copy
import functools
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any, cast

import numpy as np
import scipy.sparse as sp
from sklearn.utils.validation import check_is_fitted

from lowdim.rows.blocks import MemoryRows, Rows
from lowdim.rows.outside import BlockRows, Blocks, on_one_thread
from lowdim.runtime.checks import check_matrix, is_dask, record_columns
from lowdim.runtime.errors import InputError
from lowdim.runtime.extras import extra
from lowdim.runtime.threads import spans, thread_count

FAN_IN = 8
SECONDS_TO_CONNECT = 10


@dataclass(frozen=True)
class DaskBlocks(Blocks):
    parts: list[Any]  # delayed
    sizes: list[float]  # NaN where Dask does not know

    @classmethod
    def of(cls, collection: Any) -> "DaskBlocks":
        if not hasattr(collection, "chunks"):
            parts = collection.to_delayed()
            return cls(list(parts), [np.nan] * len(parts))
        if collection.ndim == 2 and collection.numblocks[1] > 1:
            # A block holds whole rows. Dask cannot cut again rows that it has not counted.
            rows = {} if np.isnan(collection.shape[0]) else {0: "auto"}
            collection = collection.rechunk(rows | {1: -1})
        return cls(collection.to_delayed().ravel().tolist(), list(collection.chunks[0]))

    def mapped(self, function: Callable[[int, Any], Any]) -> list[Any]:
        delayed = extra("dask", "dask", "Dask").delayed
        shared = delayed(_Opaque(function), traverse=False)  # sent once, however many blocks
        return [delayed(_apply)(shared, number, part) for number, part in enumerate(self.parts)]

    def fold[Result](
        self, function: Callable[[int, Any], Result], combine: Callable[[list[Result]], Result]
    ) -> Result:
        results, delayed = self.mapped(function), extra("dask", "dask", "Dask").delayed
        while len(results) > 1:
            results = [delayed(combine)(results[span]) for span in spans(len(results), FAN_IN)]
        with _sending_freely():
            return results[0].compute()


@dataclass(frozen=True, eq=False)
class _Opaque:
    """Keeps Dask from taking a function for a task."""

    function: Callable[[int, Any], Any]


def _apply(shared: _Opaque, number: int, block: Any) -> Any:
    block = list(block) if isinstance(block, Iterator) else block  # a bag's may be lazy
    return on_one_thread(shared.function, (number, block))


@contextmanager
def _sending_freely() -> Iterator[None]:
    # Scattering, which Dask advises, would lose the data for good with the worker that held it.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        yield


def _length(block: Any) -> int:
    return block.shape[0] if hasattr(block, "shape") else len(block)


def as_rows(X: Any, estimator: Any, sparse_form: str = "sorted") -> Rows:
    """What an estimator is to fit, checked, wherever it lies."""
    if not is_dask(X) and not isinstance(X, BlockRows):
        return MemoryRows(check_matrix(X, estimator, sparse_form=sparse_form))
    rows = X if isinstance(X, BlockRows) else _dask_rows(X, sparse_form)
    is_named = all(isinstance(name, str) for name in getattr(X, "columns", [0]))
    record_columns(estimator, rows.shape[1], getattr(X, "columns", None) if is_named else None)
    return rows


def _dask_rows(X: Any, sparse_form: str) -> BlockRows:
    blocks = DaskBlocks.of(X)
    if getattr(X, "ndim", 2) != 2:
        raise InputError(f"Expected rows and columns, not an array of {X.ndim} axes.")
    if np.isnan(blocks.sizes).any():
        shapes: list[Any] = blocks.fold(
            lambda _, block: [_shape_of(block)], lambda lists: list(chain(*lists))
        )
    else:
        shapes = [(size, X.shape[1], X.dtype) for size in blocks.sizes]
    filled = [number for number, shape in enumerate(shapes) if shape[0]]
    if len({shapes[number][1] for number in filled}) != 1:
        raise InputError("The collection is empty, or its rows are not all of one length.")
    sizes = [int(shapes[number][0]) for number in filled]
    single = all(shapes[number][2] == np.float32 for number in filled)
    dtype, firsts = np.float32 if single else np.float64, np.cumsum([0, *sizes])

    def checked(number: int, block: Any) -> Any:
        block = check_matrix(block, sparse_form=sparse_form, first_row=firsts[number])
        return block.astype(dtype, copy=False)

    some = DaskBlocks([blocks.parts[number] for number in filled], list(sizes))
    return BlockRows(
        DaskBlocks(some.mapped(checked), some.sizes), sizes, shapes[filled[0]][1], dtype
    )


def _shape_of(block: Any) -> tuple[int, int, Any]:
    if not _length(block):
        return 0, 0, None
    first = check_matrix(block.head(1) if hasattr(block, "head") else block[:1])
    return _length(block), first.shape[1], first.dtype


def blockwise[Method: Callable[..., Any]](
    empty: Callable[[Any, Any], Any],
) -> Callable[[Method], Method]:
    """Given a Dask collection, the method gives one too, and computes nothing yet.

    `empty(model, X)` is the method's answer for no rows: an array, a sparse matrix or a list.
    """

    def decorate(method: Method) -> Method:
        @functools.wraps(method)
        def run(self: Any, X: Any) -> Any:
            if not is_dask(X):
                return method(self, X)
            check_is_fitted(self)
            like, blocks, name = empty(self, X), DaskBlocks.of(X), method.__name__
            fitted = copy.copy(self)  # as it is now, whatever it is fitted to before the answer

            def answer(_: int, block: Any) -> Any:
                found = getattr(fitted, name)(block) if _length(block) else like
                if sp.issparse(like):
                    return sp.csr_matrix(found, dtype=like.dtype)
                return found if isinstance(like, list) else np.asarray(found, like.dtype)

            return _collected(blocks.mapped(answer), blocks.sizes, like)

        return cast(Method, run)

    return decorate


def _collected(parts: list[Any], sizes: list[float], like: Any) -> Any:
    if isinstance(like, list):
        return extra("dask.bag", "dask", "Dask").from_delayed(parts)
    arrays = extra("dask.array", "dask", "Dask")
    return arrays.concatenate([
        arrays.from_delayed(part, (size, *like.shape[1:]), like.dtype, meta=like)
        for part, size in zip(parts, sizes, strict=True)
    ])  # fmt: skip


def no_rows(model: Any, X: Any) -> Any:
    """The output of a transformer for no rows: float32 if the input is."""
    kinds = set(X.dtypes) if hasattr(X, "columns") else {getattr(X, "dtype", None)}
    dtype = np.float32 if kinds == {np.dtype(np.float32)} else np.float64
    return np.empty((0, len(model.get_feature_names_out())), dtype)


def no_sparse_rows(model: Any, X: Any) -> Any:
    return sp.csr_matrix((0, len(model.get_feature_names_out())), dtype=np.float32)


@contextmanager
def cluster_at(address: str | None) -> Iterator[Any]:
    """A client of the scheduler there, of a new one on this machine for "local", or None."""
    if address is None:
        yield None
        return
    distributed = extra("distributed", "dask", "--scheduler")
    loopback = "127.0.0.1"
    settings: dict[str, Any] = {"address": address, "timeout": SECONDS_TO_CONNECT}
    if address == "local":
        settings = {
            "n_workers": thread_count(),
            "threads_per_worker": 1,
            "host": loopback,
            "dashboard_address": f"{loopback}:0",
            "worker_dashboard_address": f"{loopback}:0",
            "scheduler_kwargs": {"dashboard": False},
        }
    try:
        client = distributed.Client(**settings)
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {address}.") from None
    with client, _sending_freely():
        yield client
