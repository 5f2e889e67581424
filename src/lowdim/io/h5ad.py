"""AnnData, in memory or as an .h5ad file."""

import warnings
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from lowdim.io.arrays import dataset_of_matrix
from lowdim.io.dataset import Cells, Dataset, Options
from lowdim.io.output import replacing
from lowdim.io.source import Source
from lowdim.io.tables import dataset_of
from lowdim.runtime.errors import InputError
from lowdim.runtime.extras import extra
from lowdim.runtime.types import Array
from lowdim.tables.frames import cells_of
from lowdim.tables.roles import IGNORED


def is_anndata(data: Any) -> bool:
    return hasattr(data, "obs") and hasattr(data, "obsm")


def read_h5ad(source: Source, options: Options) -> Dataset:
    anndata = extra("anndata", "h5ad", ".h5ad files")
    try:
        with source.open() as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about older layouts, which it reads all the same
            cells = anndata.read_h5ad(source.path or file)
    except (OSError, KeyError, TypeError, ValueError):
        raise InputError(f"{source.name} is cut off or damaged, or is not AnnData.") from None
    return dataset_of_anndata(cells, source.name, options)


def dataset_of_anndata(cells: Any, name: str, options: Options) -> Dataset:
    """The distances come from X_pca, else X, or what `features` names. Those of obs never count."""
    wanted = options.features or [options.remembered.get("matrix") or ""]
    key = wanted[0] or ("X_pca" if "X_pca" in cells.obsm else "X")
    matrix = cells.X if key == "X" else cells.obsm.get(key)
    if matrix is None or len(wanted) > 1:
        raise InputError(f"{name} has no matrix {key!r}. Name X or one of obsm with --features.")
    numbers = dataset_of_matrix(
        matrix if sp.issparse(matrix) else np.asarray(matrix), None, name, options
    )
    table = cells_of(cells.obs.rename_axis("index"))
    chosen = replace(options, features=(), id=options.id or table.column_names[-1])
    dataset = dataset_of(Cells(table), name, chosen)
    dataset.matrix, dataset.matrix_name, dataset.origin = numbers.matrix, key, cells
    dataset.matrix_columns = list(map(str, cells.var_names)) if key == "X" else None
    dataset.notes.append(f"The distances come from {key}.")
    return dataset


def write_h5ad(path: Path, dataset: Dataset, maps: dict[str, Array]) -> None:
    """The input's own AnnData, or a new one, with each map in obsm as X_ and its method."""
    anndata = extra("anndata", "h5ad", ".h5ad files")
    if is_anndata(dataset.origin):
        cells = dataset.origin.copy()
        cells.obs = cells.obs.drop(columns=dataset.columns(IGNORED), errors="ignore")
    else:
        columns = {"id": dataset.ids} | ({"label": x} if (x := dataset.label_texts()) else {})
        obs = pa.table(columns).to_pandas(strings_to_categorical=True)
        obs.index = obs.pop("id").astype(str).rename(None)
        cells = anndata.AnnData(obs=obs)
    for method, coordinates in maps.items():
        cells.obsm[f"X_{method}" if method != "pca" else "X_pca_map"] = coordinates
    with TemporaryDirectory(dir=path.parent, prefix=".lowdim-") as folder, replacing(path) as file:
        cells.write_h5ad(draft := Path(folder) / "draft.h5ad")
        with draft.open("rb") as written:
            file.writelines(written)
