"""AnnData, in memory or as an .h5ad file."""

import hashlib
import os
import re
import shutil
import warnings
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from lowdim.io.cells import Cells
from lowdim.io.dataset import Dataset
from lowdim.io.formats.arrays import dataset_of_matrix
from lowdim.io.options import Options
from lowdim.io.output import replacing
from lowdim.io.schema import dataset_of
from lowdim.io.source import Source
from lowdim.neighbors.duplicates import row_hashes
from lowdim.runtime.errors import InputError, listed
from lowdim.runtime.extras import extra
from lowdim.runtime.types import Array, Matrix

REMEMBERED_CELLS = 256


def is_anndata(data: Any) -> bool:
    return hasattr(data, "obs") and hasattr(data, "obsm")


def read_h5ad(source: Source, options: Options) -> Dataset:
    anndata = extra("anndata", "h5ad", ".h5ad files")
    try:
        with source.open() as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about older layouts, which it reads all the same
            cells = anndata.read_h5ad(source.path or file)
    except MemoryError:
        raise
    except Exception:  # these libraries meet damage with errors of every kind
        raise InputError(f"{source.name} is cut off or damaged, or is not AnnData.") from None
    return dataset_of_anndata(cells, source.name, options)


def dataset_of_anndata(cells: Any, name: str, options: Options) -> Dataset:
    """The distances come from X_pca, else X, or what `features` names. Those of obs never count."""
    wanted = options.features or [options.remembered.get("matrix") or ""]
    key = wanted[0] or _usual_matrix(cells, options.prefer_genes)
    found, genes = _matrices(cells).get(
        re.sub(r"^(layers|obsm)[/.:]|[/.]X$", "", key), (None, None)
    )
    if (matrix := _in_memory(found)) is None or len(wanted) > 1:
        choices = listed(_matrices(cells))
        raise InputError(f"{name} has no matrix {key!r}. Name one with --features: {choices}.")
    numbers = dataset_of_matrix(matrix, None, name, replace(options, scale="auto"))
    obs = Cells.of_frame(cells.obs.rename_axis("index"))
    dataset = dataset_of(obs, name, replace(options, features=()), obs.table.column_names[-1])
    dataset.matrix, dataset.matrix_name, dataset.origin = numbers.matrix, key, cells
    dataset.matrix_columns = None if genes is None else list(map(str, genes))
    dataset.may_be_counts, dataset.gap_shares = genes is not None, numbers.gap_shares
    dataset.path = Path(cells.filename).absolute() if cells.isbacked else None
    dataset.notes += [*numbers.notes, f"The distances come from {key}."]
    if genes is None:
        prints = _fingerprints(cells, key, numbers.matrix)
        dataset.basis = prints[: 1 + REMEMBERED_CELLS].tolist()
        if options.remembered.get("matrix") and not options.features:
            _check_basis(prints, options.remembered.get("basis") or [], key, name)
    return dataset


def _matrices(cells: Any) -> dict[str, tuple[Any, Any]]:
    """Each matrix by name, with the genes of its columns if it has any."""
    found = {"X": (_genes_of(cells), cells.var_names)}
    if cells.raw is not None:
        found["raw"] = cells.raw.X, cells.raw.var_names
    found |= {key: (cells.layers[key], cells.var_names) for key in cells.layers if key}
    return found | {key: (cells.obsm[key], None) for key in cells.obsm}


def _usual_matrix(cells: Any, prefer_genes: bool) -> str:
    if "X_pca" not in cells.obsm:
        return "X"
    return "X" if prefer_genes and cells.n_vars and _genes_of(cells) is not None else "X_pca"


def _genes_of(cells: Any) -> Any:
    try:
        return cells.X
    except KeyError:  # a backed file that has none
        return None


def _in_memory(matrix: Any) -> Matrix | None:
    if hasattr(matrix, "to_memory"):  # sparse, and still in its file
        matrix = matrix.to_memory()
    if hasattr(matrix, "compute"):
        matrix = matrix.compute()
    return matrix if matrix is None or sp.issparse(matrix) else np.asarray(matrix)


def _fingerprints(cells: Any, key: str, matrix: Matrix) -> Array:
    """Hashes of the loadings and of each row. Two files that share one have the same axes."""
    rows = np.unique(row_hashes(matrix[abs(matrix).sum(axis=1) > 0], "euclidean"))
    if key != "X_pca" or "PCs" not in cells.varm:
        return rows
    # Sorted, so that the order of the genes does not matter.
    loadings = np.sort(np.asarray(cells.varm["PCs"], np.float32), axis=None)
    digest = hashlib.blake2b(loadings.tobytes(), digest_size=8).digest()
    return np.concatenate([np.frombuffer(digest, rows.dtype), rows])


def _check_basis(prints: Array, trained_on: list[int], key: str, name: str) -> None:
    if not np.isin(np.array(trained_on, prints.dtype), prints).any():
        raise InputError(
            f"The model was fitted on {key}, whose axes differ from file to file, and nothing "
            f"shows that {name} has the same ones. Fit it again with --features X, so that genes "
            f"are matched by name. If the axes are the same, say so with --features {key}."
        )


def write_h5ad(path: Path, dataset: Dataset, maps: dict[str, Array]) -> str:
    """Write the input's own AnnData, or a new one, with the maps added. Says where they are."""
    anndata = extra("anndata", "h5ad", ".h5ad files")
    if is_anndata(origin := dataset.origin):
        cells = origin.to_memory(copy=True) if origin.isbacked else origin.copy()
    else:
        columns = {"id": dataset.ids} | ({"label": x} if (x := dataset.label_texts()) else {})
        obs = pa.table(columns).to_pandas(strings_to_categorical=True)
        obs.index = obs.pop("id").astype(str).rename(None)
        cells = anndata.AnnData(obs=obs)
    keys = []
    for method, coordinates in maps.items():
        usual = f"X_{method}" if method != "pca" else "X_pca_map"
        others = chain([usual, f"{usual}_lowdim"], (f"{usual}_lowdim_{n}" for n in count(2)))
        keys.append(next(key for key in others if key not in cells.obsm))
        cells.obsm[keys[-1]] = coordinates
    with replacing(path) as file, TemporaryDirectory(dir=path.parent, prefix=".lowdim-") as folder:
        try:
            cells.write_h5ad(draft := Path(folder) / "draft.h5ad")
        except (OSError, RuntimeError) as error:
            # HDF5 buries the cause in several lines about its own state.
            if (cause := re.search(r"errno = (\d+)", str(error))) is None:
                raise
            raise OSError(int(cause[1]), os.strerror(int(cause[1]))) from None
        with draft.open("rb") as written:
            shutil.copyfileobj(written, file)
    return f"The points are in obsm, as {listed(keys)}."
