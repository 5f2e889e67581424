"""The map methods by name, and the points that a fitted one gives to some rows."""

from typing import Any

import numpy as np

from lowdim.jobs.features import Features
from lowdim.jobs.fitted import FittedJob
from lowdim.linear.kernel_pca import KernelPCA
from lowdim.linear.pca import PCA
from lowdim.maps.pacmap import PaCMAP
from lowdim.maps.tsne import TSNE
from lowdim.maps.umap import UMAP
from lowdim.report.scene import Layout, SomView
from lowdim.rows.blocks import dense
from lowdim.rows.lengths import unit_rows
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


def layout_on(job: FittedJob, features: Features) -> Layout:
    method = next((name for name, kind in METHODS.items() if isinstance(job.last, kind)), None)
    if method is None:
        name = type(job.last).__name__
        raise InputError(f"This model is a {name}, not a map. Save one with lowdim map --save.")
    return laid_out(method, job.last, features)
