"""NumPy's .npy and .npz files, SciPy's sparse .npz, and Matrix Market."""

import io
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import scipy
import scipy.sparse as sp

from lowdim.features.labels import is_blank
from lowdim.io import source as sources
from lowdim.io.dataset import Dataset, Opened, numbered
from lowdim.io.limits import DAMAGE, check_size
from lowdim.io.options import Options
from lowdim.io.source import Source
from lowdim.rows.blocks import chosen_rows, dense
from lowdim.runtime.errors import InputError, counted, listed
from lowdim.runtime.memory import check_fits
from lowdim.runtime.threads import spans
from lowdim.runtime.types import Array, Matrix
from lowdim.tables.roles import NUMBER

SAMPLED_VALUES = 2**24  # from which the medians of a larger array come


def read_arrays(source: Source, options: Options) -> Dataset:
    try:
        with source.open() as file:
            matrix, labels = _load(file, source.name)
    except InputError:
        raise
    except (*DAMAGE, ValueError, KeyError, SyntaxError, TokenError, TypeError, AttributeError):
        raise InputError(
            f"{source.name} is cut off, or is not a NumPy file of numbers. Arrays of Python "
            "objects are not read."
        ) from None
    return dataset_of_matrix(matrix, labels, source.name, options)


def array_blocks(source: Source, options: Options) -> Opened:
    def mapped() -> Any:
        # Each block has a map of its own, since the pages that a map has touched stay resident.
        try:
            return np.load(str(source.path), mmap_mode="r")
        except ValueError:
            raise InputError(f"{source.name} is cut off, or is not a file of numbers.") from None

    (count, *rest), usual = mapped().shape or (0,), cache(lambda: _usual_values(mapped()))
    if not count:
        raise InputError(f"{source.name} is empty.")
    size = max(1, sources.BLOCK_BYTES // 2 // max(1, math.prod(rest)))

    def blocks() -> Iterator[Dataset]:
        for span in spans(count, size):
            rows = np.array(mapped()[span], order="C")
            block = dataset_of_matrix(rows, None, source.name, options, usual)
            block.ids = partial(numbered, len(block), span.start + 1)
            yield block

    return Opened(blocks, count)


def npy_header(file: Any) -> tuple[tuple[int, ...], bool, np.dtype]:
    """The shape, whether the order is Fortran's, and the type."""
    old = np.lib.format.read_magic(file) == (1, 0)
    read = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
    return read(file)


def read_npy(file: Any, name: str) -> Array:
    shape, _, dtype = npy_header(file)
    check_fits(math.prod(shape) * dtype.itemsize, name, "Split it.")
    file.seek(0)
    return np.lib.format.read_array(file, allow_pickle=False)


def _load(file: BinaryIO, name: str) -> tuple[Matrix, Array | None]:
    is_zip = file.read(2) == b"PK"
    file.seek(0)
    if not is_zip:
        return read_npy(file, name), None
    loaded = np.load(file, allow_pickle=False)
    check_size(sum(member.file_size for member in loaded.zip.infolist()), name)
    if {"format", "shape", "data"} <= set(loaded):
        _check_sparse_size(name, *loaded["shape"])
        file.seek(0)
        return sp.load_npz(file), None
    names = [key for key in loaded if key not in ("y", "Y")]
    chosen = [key for key in names if key in ("X", "x")] or names
    if len(chosen) != 1:
        raise InputError(
            f"{name} holds {listed(loaded) or 'nothing'}. Call the rows X, and any labels y."
        )
    # A part that is no array comes as bytes, and is refused later for its type or its shape.
    labels = loaded.get("y", loaded.get("Y"))
    return np.asarray(loaded[chosen[0]]), None if labels is None else np.asarray(labels)


def read_matrix_market(source: Source, options: Options) -> Dataset:
    dataset = dataset_of_matrix(load_matrix_market(source), None, source.name, options)
    return replace(dataset, may_be_counts=True)


def load_matrix_market(source: Source) -> Matrix:
    # SciPy's parser ends the process at a zero byte, or at a last line that has no line break.
    data = source.data
    is_safe = data[-1:] == b"\n" and data.find(b"\0") < 0
    if not is_safe and b"\0" in (data := data[:].rstrip(b"\0") + b"\n"):
        raise InputError(f"{source.name} is damaged, or is not Matrix Market: it has a zero byte.")

    def opened() -> Any:
        return source.path if is_safe and source.path else io.BytesIO(data)

    try:
        _check_sparse_size(source.name, *scipy.io.mminfo(opened())[:3])
        return scipy.io.mmread(opened(), spmatrix=False)
    except InputError:
        raise
    except (ValueError, OverflowError) as error:
        raise InputError(f"{source.name} is cut off, or is not Matrix Market: {error}") from None


def _check_sparse_size(name: str, rows: int, columns: int, entries: int = 0) -> None:
    size = 64 * (int(rows) + int(columns)) + 24 * int(entries)
    check_fits(size, f"{name}, of {rows:,} x {columns:,},", "Split it.")


def dataset_of_matrix(
    matrix: Matrix, labels: Any, name: str, options: Options, usual: Any = None
) -> Dataset:
    """The rows as floats with no gaps. For one block of many, `usual()` fills those."""
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"{name} holds values of the type {matrix.dtype}, not numbers.")
    if not matrix.ndim or 0 in matrix.shape:
        raise InputError(f"{name} is empty: its shape is {matrix.shape}.")
    count = matrix.shape[0]
    shape = options.image_shape or _as_image(matrix.shape[1:])
    matrix = matrix.reshape(count, -1) if matrix.ndim != 2 else matrix
    matrix = _as_csr_array(matrix, name) if sp.issparse(matrix) else np.asarray(matrix)
    matrix = matrix.astype(
        np.float32 if matrix.dtype.itemsize < 4 or matrix.dtype == np.float32 else np.float64,
        copy=False,
    )
    dataset = Dataset(partial(numbered, count), options=options, name=name, image_shape=shape)
    if options.scale == "standard":
        check_fits(24 * math.prod(matrix.shape), f"Standardising {name}", "Leave out --scale.")
        dataset.table = pa.table(
            [pa.array(column, mask=~np.isfinite(column)) for column in dense(matrix).T],
            names=numbered(matrix.shape[1]),
        )
        dataset.roles = dict.fromkeys(dataset.table.column_names, NUMBER)
    else:
        dataset.matrix = _without_gaps(
            matrix, usual or partial(_usual_values, matrix), dataset.notes
        )
        if dataset.matrix is not matrix and not sp.issparse(matrix):
            dataset.gap_shares = np.isnan(matrix).mean(axis=1)
    if labels is not None:
        if labels.shape not in ((count,), (count, 1)):
            raise InputError(f"{name} has {count:,} rows, but its y has the shape {labels.shape}.")
        if labels.dtype.kind == "S":
            labels = np.char.decode(labels, errors="replace")
        labels = labels.astype(str) if labels.dtype.kind not in "biufU" else labels
        dataset.labels = [None if is_blank(label) else label for label in labels.ravel().tolist()]
    return dataset


def _as_csr_array(matrix: Matrix, name: str) -> Matrix:
    """The matrix as a checked CSR array. SciPy's "matrix" classes give * another meaning."""
    try:
        if hasattr(matrix, "check_format"):  # SciPy trusts the indices, which may be from a file
            matrix.check_format(full_check=True)
        return sp.csr_array(matrix)
    except ValueError as error:
        raise InputError(f"{name} is a damaged sparse matrix: {error}.") from None


def _as_image(shape: tuple[int, ...]) -> tuple[int, ...] | None:
    if len(shape) not in (2, 3) or min(shape[:2]) < 4 or shape[2:] not in ((), (1,), (3,)):
        return None
    return shape if shape[2:] == (3,) else shape[:2]


def _without_gaps(matrix: Matrix, usual: Callable[[], Array], notes: list[str]) -> Matrix:
    values = matrix.data if sp.issparse(matrix) else matrix
    with np.errstate(over="ignore", invalid="ignore"):
        if np.isfinite(values.sum()) or not (gaps := ~np.isfinite(values)).any():
            return matrix
    if count := int(np.isnan(values).sum()):
        notes.append(f"{counted(count, 'gap')} (NaN): the column's median stands in.")
    if count := int(np.isinf(values).sum()):
        notes.append(f"{counted(count, 'infinite value')}: the nearest finite one stands in.")
    if not sp.issparse(matrix):
        return _filled(matrix, usual())
    columns, places = np.unique(matrix.indices[gaps], return_inverse=True)
    rows = np.searchsorted(matrix.indptr, np.flatnonzero(gaps), "right") - 1
    by_column, filled, fills = matrix.tocsc(), matrix.copy(), np.empty(len(rows))
    for span in spans(len(columns), 16):
        some, own = by_column[:, columns[span]].toarray(), (places // 16 == span.start // 16)
        fills[own] = _filled(some, _usual_values(some))[rows[own], places[own] - span.start]
    filled.data[gaps] = fills
    return filled


def _filled(matrix: Array, usual: Array) -> Array:
    known = np.where(np.isfinite(matrix), matrix, usual[1])
    low, high = np.minimum(usual[0], known.min(axis=0)), np.maximum(usual[2], known.max(axis=0))
    return np.where(np.isnan(matrix), known, np.clip(matrix, low, high)).astype(matrix.dtype)


def _usual_values(matrix: Array) -> Array:
    """Each column's least, median and greatest finite value."""
    size = max(1000, SAMPLED_VALUES // matrix[0].size)
    sample = np.ma.masked_invalid(matrix[chosen_rows(len(matrix), size, np.random.default_rng(0))])
    found = sample.min(axis=0), np.ma.median(sample, axis=0), sample.max(axis=0)
    return np.array([each.filled(0).reshape(-1) for each in found])
