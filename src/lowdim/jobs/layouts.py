"""The map methods by name, and the points that a fitted one gives to some rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lowdim.features.text import TextVectorizer
from lowdim.io.dataset import Dataset
from lowdim.jobs.fitted import FittedJob, Steps
from lowdim.jobs.inputs import input_for
from lowdim.linear.kernel_pca import KernelPCA
from lowdim.linear.pca import PCA
from lowdim.maps.pacmap import PaCMAP
from lowdim.maps.tsne import TSNE
from lowdim.maps.umap import UMAP
from lowdim.report.scene import Layout, SomView
from lowdim.rows.blocks import dense
from lowdim.rows.lengths import unit_rows
from lowdim.runtime.checks import check_matrix
from lowdim.runtime.errors import InputError
from lowdim.runtime.types import Matrix
from lowdim.som.hierarchy import HierarchicalSOM
from lowdim.som.places import dots

METHODS: dict[str, Any] = {
    "tsne": TSNE,
    "umap": UMAP,
    "pacmap": PaCMAP,
    "pca": PCA,
    "kpca": KernelPCA,
    "som": HierarchicalSOM,
}


@dataclass(frozen=True)
class Features:
    """The rows as a map compares them."""

    steps: Steps  # that made them from the dataset
    rows: Matrix
    metric: str
    terms: Matrix | None = None  # tf-idf, if the first step is a TextVectorizer


def as_seen_by(mapper: Any, rows: Matrix, metric: str) -> Matrix:
    """A SOM knows only Euclidean distance, which among unit rows orders them as cosine does."""
    return unit_rows(rows) if isinstance(mapper, HierarchicalSOM) and metric == "cosine" else rows


def laid_out(method: str, mapper: Any, features: Features) -> Layout:
    rows = as_seen_by(mapper, features.rows, features.metric)
    if isinstance(mapper, HierarchicalSOM):
        neurons = mapper.locate(rows)
        return Layout(method, dots(mapper, *neurons), som=SomView(mapper, *neurons, {}))
    points = np.asarray(dense(mapper.transform(rows)))
    return Layout(method, np.pad(points[:, :2], [(0, 0), (0, max(0, 2 - points.shape[1]))]))


def method_of(mapper: Any) -> str:
    method = next((name for name, kind in METHODS.items() if isinstance(mapper, kind)), None)
    if method is None:
        raise InputError(
            f"This model is a {type(mapper).__name__}, not a map. Save one with lowdim map --save."
        )
    return method


def layout_on(job: FittedJob, dataset: Dataset) -> tuple[Layout, Features]:
    method, mapper = method_of(job.last), job.last
    steps = job.steps[:-1]
    rows, terms = input_for(job, dataset), None
    for _, step in steps:
        rows = step.transform(rows)
        terms = rows if isinstance(step, TextVectorizer) else terms
    metric = job.metric or getattr(mapper, "metric", "euclidean")
    features = Features(steps, rows, metric, terms)
    return laid_out(method, mapper, features), replace(features, rows=check_matrix(rows))
