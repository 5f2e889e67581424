"""From data to fewer columns."""

from dataclasses import dataclass
from typing import Any

from sklearn.pipeline import Pipeline

from lowdim.features.text import TextVectorizer
from lowdim.io.dataset import Dataset
from lowdim.jobs.inputs import encoded
from lowdim.linear.lsi import LSI
from lowdim.linear.pca import PCA
from lowdim.linear.random_mapping import RandomLSI, RandomMapping
from lowdim.runtime.errors import check_choice
from lowdim.runtime.types import Array

METHODS: dict[str, Any] = {"pca": PCA, "lsi": LSI, "rm": RandomMapping, "rm+lsi": RandomLSI}
USUAL_COMPONENTS = 50


@dataclass(frozen=True)
class Reduction:
    rows: Array
    method: str
    model: Pipeline
    variance_kept: float | None
    notes: list[str]


def reduce(dataset: Dataset, method: str | None, k: int | float | None, seed: int) -> Reduction:
    """By default LSI for texts and PCA for the rest, to 50 columns or as many as there are."""
    notes: list[str] = []
    steps, rows = encoded(dataset, notes)
    method = method or ("lsi" if steps and isinstance(steps[0][1], TextVectorizer) else "pca")
    check_choice("method", method, METHODS)
    reducer = METHODS[method](
        min(USUAL_COMPONENTS, *rows.shape) if k is None else k, random_state=seed
    )
    reduced = reducer.fit_transform(rows)
    shares = getattr(reducer, "explained_variance_ratio_", None)
    model = dataset.remembered_by(Pipeline([*steps, ("reduce", reducer)]))
    return Reduction(
        reduced,
        method,
        model,
        None if shares is None else float(shares.sum()),
        dataset.notes + notes,
    )
