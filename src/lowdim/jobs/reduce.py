"""From data to fewer columns."""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.pipeline import Pipeline

from lowdim.features.text import TextVectorizer
from lowdim.io.dataset import Dataset
from lowdim.jobs.inputs import encoded
from lowdim.linear.kernel_pca import KernelPCA
from lowdim.linear.kernels import squared_lengths
from lowdim.linear.lsi import LSI
from lowdim.linear.outliers import steering_rows
from lowdim.linear.pca import PCA
from lowdim.linear.random_mapping import RandomLSI, RandomMapping
from lowdim.linear.rank import MOST_AUTOMATIC
from lowdim.runtime.errors import InputError, check_choice, counted, listed
from lowdim.runtime.types import Array, Matrix

METHODS: dict[str, Any] = {
    "pca": PCA,
    "kpca": partial(KernelPCA, kernel="rbf"),
    "lsi": LSI,
    "rm": RandomMapping,
    "rm+lsi": RandomLSI,
}
USUAL_COMPONENTS = 50
MEASURED_PAIRS = 2000


@dataclass(frozen=True)
class Reduction:
    rows: Array
    method: str
    model: Pipeline
    variance_kept: float | None  # for kpca, in the kernel's space
    distance_error: float | None  # of a random mapping: the median relative change
    notes: list[str]


def reduce(
    dataset: Dataset, method: str | None, k: int | float | str | None, seed: int, **settings: Any
) -> Reduction:
    """By default LSI for texts and PCA for the rest, to 50 columns or as many as there are."""
    notes = list(dataset.notes)
    steps, rows = encoded(dataset, notes)
    method = method or ("lsi" if steps and isinstance(steps[0][1], TextVectorizer) else "pca")
    check_choice("method", method, METHODS)
    if (
        not isinstance(k, int | None)
        and method not in ("pca", "lsi")
        and (method, k) != ("rm", "auto")
    ):
        raise InputError(f"With {method}, -k must be a number of columns, not {k}.")
    reducer = METHODS[method](
        min(USUAL_COMPONENTS, *rows.shape) if k is None else k, random_state=seed
    )
    if unused := settings.keys() - reducer.get_params().keys():
        raise InputError(f"{method} has no --{min(unused)}. Leave it out.")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        reduced = reducer.set_params(**settings).fit_transform(rows)

    notes += [str(warning.message) for warning in caught]
    notes += [_why(reducer, rows, reduced.shape[1])] if k == "auto" else []
    notes += _about_outliers(reducer, reduced, dataset) if method == "pca" else []
    shares = getattr(reducer, "explained_variance_ratio_", None)
    kept = None if shares is None else float(shares.sum())
    error = _distance_error(rows, reduced) if method.startswith("rm") else None
    model = dataset.remembered_by(Pipeline([*steps, ("reduce", reducer)]))
    return Reduction(reduced, method, model, kept, error, notes)


def _why(reducer: Any, rows: Matrix, count: int) -> str:
    if isinstance(reducer, RandomMapping):
        return (
            f"Chose k = {count}: by the Johnson-Lindenstrauss bound, that keeps "
            f"the squared distances of {rows.shape[0]:,} rows within {reducer.eps:.0%}."
        )
    if count >= MOST_AUTOMATIC and not reducer.next_share_:
        return (
            f"Chose k = {count}, the most that auto tries: the components fade with "
            f"no noise floor in sight."
        )
    return (
        f"Chose k = {count}: no later component stands above what noise would "
        f"give (Gavish and Donoho's threshold). The next holds {reducer.next_share_:.2%}."
    )


def _about_outliers(pca: PCA, scores: Array, dataset: Dataset) -> list[str]:
    if pca.robust:
        return [
            f"Left out of the fit, though not of the output: {counted(pca.n_outliers_, 'far row')}."
        ]
    if (steering := steering_rows(scores)) is None:
        return []
    component, rows = steering
    ids = listed([dataset.ids[row] for row in rows], 3)
    return [
        f"Component {component + 1} is mostly the work of {counted(len(rows), 'row')}: {ids}. "
        "--robust leaves such rows out of the fit."
    ]


def _distance_error(rows: Matrix, reduced: Array) -> float:
    rows = sp.csr_array(rows) if sp.issparse(rows) else rows
    first, second = np.random.default_rng(0).integers(len(reduced), size=(2, MEASURED_PAIRS))
    before, after = (
        np.sqrt(squared_lengths((X[first] - X[second]).astype(np.float64))) for X in (rows, reduced)
    )
    apart = before > 0
    return float(np.median(np.abs(after[apart] / before[apart] - 1))) if apart.any() else 0.0
