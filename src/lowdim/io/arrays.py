"""NumPy's .npy and .npz files, and SciPy's sparse .npz."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from lowdim.features.labels import is_blank
from lowdim.features.roles import NUMBER
from lowdim.io.dataset import Dataset, Options, numbered
from lowdim.io.limits import DAMAGE, check_size
from lowdim.rows.blocks import dense
from lowdim.runtime.errors import InputError, listed
from lowdim.runtime.types import Array, Matrix


def read_arrays(path: Path, options: Options) -> Dataset:
    try:
        matrix, labels = _load(path)
    except InputError:
        raise
    except (*DAMAGE, ValueError, KeyError):
        raise InputError(
            f"{path} is cut off, or is not a NumPy file of numbers. Arrays of Python objects are "
            "not read."
        ) from None
    return dataset_of_matrix(matrix, labels, str(path), options)


def _load(path: Path) -> tuple[Matrix, Array | None]:
    with path.open("rb") as file:
        loaded = np.load(file, allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return loaded, None
        check_size(sum(member.file_size for member in loaded.zip.infolist()), str(path))
        if {"format", "shape", "data"} <= set(loaded):
            return sp.load_npz(path), None
        names = [name for name in loaded if name not in ("y", "Y")]
        chosen = [name for name in names if name in ("X", "x")] or names
        if len(chosen) != 1:
            raise InputError(
                f"{path} holds {listed(loaded) or 'nothing'}. Call the rows X, and any labels y."
            )
        return loaded[chosen[0]], loaded.get("y", loaded.get("Y"))


def dataset_of_matrix(matrix: Matrix, labels: Any, name: str, options: Options) -> Dataset:
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"{name} holds values of the type {matrix.dtype}, not numbers.")
    if not matrix.ndim or 0 in matrix.shape:
        raise InputError(f"{name} is empty: its shape is {matrix.shape}.")
    count = matrix.shape[0]
    if matrix.ndim != 2:
        matrix = matrix.reshape(count, -1)  # each image, say, becomes one row
    matrix = matrix.astype(
        np.float32 if matrix.dtype.itemsize < 4 or matrix.dtype == np.float32 else np.float64,
        copy=False,
    )
    dataset = Dataset(numbered(count), options=options, name=name)
    if options.scale == "standard":
        dataset.table = pa.table(
            [pa.array(column, mask=~np.isfinite(column)) for column in dense(matrix).T],
            names=numbered(matrix.shape[1]),
        )
        dataset.roles = dict.fromkeys(dataset.table.column_names, NUMBER)
    else:
        dataset.matrix = matrix
    if labels is not None:
        if labels.shape not in ((count,), (count, 1)):
            raise InputError(f"{name} has {count:,} rows, but its y has the shape {labels.shape}.")
        if labels.dtype.kind == "S":
            labels = np.char.decode(labels, errors="replace")
        labels = labels.astype(str) if labels.dtype.kind not in "biufU" else labels
        dataset.labels = [None if is_blank(label) else label for label in labels.ravel().tolist()]
    return dataset
