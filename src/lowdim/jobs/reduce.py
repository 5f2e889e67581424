"""From data to fewer columns."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from lowdim.io.dataset import Dataset
from lowdim.io.output import ResultBlock, write_matrix
from lowdim.io.read import Reader
from lowdim.jobs.features import Features, text_decides
from lowdim.jobs.fitted import FittedJob
from lowdim.jobs.inputs import over_blocks
from lowdim.jobs.large import encoded_in_blocks
from lowdim.linear.kernel_pca import KernelPCA
from lowdim.linear.lsi import LSI
from lowdim.linear.outliers import steering_rows
from lowdim.linear.pca import PCA
from lowdim.linear.random_mapping import RandomLSI, RandomMapping
from lowdim.linear.rank import MOST_AUTOMATIC
from lowdim.persistence.records import parameters_of
from lowdim.rows.blocks import Rows, dense
from lowdim.rows.lengths import squared_lengths
from lowdim.rows.outside import in_order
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
SAMPLED_VALUES = 2**24


@dataclass(frozen=True)
class Reduction:
    job: FittedJob
    k: int
    notes: list[str]
    variance_kept: float | None = None  # for kpca, in the kernel's space
    distance_error: float | None = None  # of a random mapping: the median relative change


@dataclass(frozen=True)
class ReduceRequest:
    """What to reduce by. The default is LSI for texts and else PCA, to 50 columns."""

    method: str | None
    k: int | float | str | None
    seed: int
    settings: dict[str, Any]

    def reducer(self, dataset: Dataset, shape: tuple[int, int]) -> Any:
        method, k = self.method or ("lsi" if text_decides(dataset) else "pca"), self.k
        check_choice("method", method, METHODS)
        is_chosen_by_rule = method in ("pca", "lsi") or (method, k) == ("rm", "auto")
        if not (isinstance(k, int | None) or is_chosen_by_rule):
            raise InputError(f"With {method}, -k must be a number of columns, not {k}.")
        if unused := self.settings.keys() - parameters_of(METHODS[method]):
            raise InputError(f"{method} has no --{min(unused)}. Leave it out.")
        k = min(USUAL_COMPONENTS, *shape) if k is None else k
        return METHODS[method](k, random_state=self.seed, **self.settings)


def reduce(source: Reader, request: ReduceRequest, output: Path, client: Any) -> Reduction:
    """Fit a reducer, and write the rows with fewer columns."""
    notes, dataset = list[str](), source.first
    if not source.is_streamed:
        features = Features.fit(dataset, notes)
        steps, rows = features.steps, features.rows
        reducer = request.reducer(dataset, rows.shape)
        with _noting_warnings(notes):
            reduced = reducer.fit_transform(rows)
        write_matrix(output, [ResultBlock(dataset.ids, reduced)])
        notes += _about_outliers(reducer, reduced, dataset) if isinstance(reducer, PCA) else []
    else:
        with encoded_in_blocks(source, output.parent, client, notes) as (steps, blocks, parts):
            reducer = request.reducer(dataset, blocks.shape)
            with _noting_warnings(notes):
                reducer.fit(_to_fit(reducer, blocks, request.seed, notes))
            write_matrix(output, in_order(partial(_reduced, reducer), parts(), client))
            reduced = reducer.transform(rows := next(iter(parts())).matrix)

    k, kept = reduced.shape[1], float(np.sum(getattr(reducer, "explained_variance_ratio_", np.nan)))
    notes += [_why(reducer, source.rows, k)] if request.k == "auto" else []
    job = FittedJob([*steps, ("reduce", reducer)], dataset.as_remembered())
    error = (
        _distance_error(rows, reduced) if isinstance(reducer, RandomMapping | RandomLSI) else None
    )
    return Reduction(job, k, source.notes + notes, None if np.isnan(kept) else kept, error)


def reduce_with(job: FittedJob, source: Reader, output: Path, client: Any) -> Reduction:
    """Write the rows as a fitted model reduces them."""
    if not hasattr(job.last, "transform"):
        raise InputError("This model is a categoriser. Use it with predict or evaluate.")
    parts = over_blocks(_transformed, job, source, client, notes := list[str]())
    write_matrix(output, chain([first := next(parts)], parts))
    return Reduction(job, first.matrix.shape[1], notes)


def _transformed(job: FittedJob, block: Dataset) -> ResultBlock:
    return ResultBlock(block.ids, dense(job.last.transform(Features.of(job, block).rows)))


def _reduced(reducer: Any, ids: Any, rows: Matrix, more: Any) -> ResultBlock:
    return ResultBlock(ids, reducer.transform(rows))


def _to_fit(reducer: Any, rows: Rows, seed: int, notes: list[str]) -> Any:
    if not (isinstance(reducer, KernelPCA) or getattr(reducer, "robust", False)):
        return rows
    count = int(np.clip(SAMPLED_VALUES // rows.shape[1], 10_000, 100_000))
    if count < rows.shape[0]:
        notes.append(f"Fitted on a sample of {count:,} rows.")
    return rows.sample(count, np.random.default_rng(seed))


@contextmanager
def _noting_warnings(notes: list[str]) -> Iterator[None]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", category=UserWarning, module="lowdim")
        yield
    notes += [str(warning.message) for warning in caught]


def _why(reducer: Any, rows: int, count: int) -> str:
    if isinstance(reducer, RandomMapping):
        return (
            f"Chose k = {count}: by the Johnson-Lindenstrauss bound, that keeps "
            f"the squared distances of {rows:,} rows within {reducer.eps:.0%}."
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
