"""The classes that a model file may hold, and how the arrays of each must fit together."""

from operator import attrgetter
from typing import Any

import numpy as np

_MODULES = {
    "categorize.accurate": "Accurate",
    "categorize.blend": "Blend",
    "categorize.categorizer": "Categorizer",
    "categorize.classic": "Calibration Classic Histograms",
    "categorize.evidence": "TextEvidence",
    "categorize.examples": "Examples",
    "categorize.row_evidence": "RowEvidence",
    "categorize.scores": "Confusion Evaluation LabelScore Suspect",
    "categorize.som_classifier": "SOMClassifier",
    "features.terms": "Analyzer",
    "features.text": "TextVectorizer",
    "io.dataset": "Dataset Options",
    "jobs.map": "Map",
    "linear.kernel_pca": "KernelPCA",
    "linear.kernels": "Kernel",
    "linear.lsi": "LSI",
    "linear.pca": "PCA",
    "linear.random_mapping": "RandomLSI RandomMapping",
    "linear.svd": "Spectrum",
    "maps.anchors": "Anchors",
    "maps.pacmap": "PaCMAP",
    "maps.tsne": "TSNE",
    "maps.umap": "UMAP",
    "quality.assess": "Assessment",
    "quality.regions": "Region",
    "report.scene": "Layout SomView",
    "som.hierarchy": "HierarchicalSOM",
    "som.som": "SOM",
    "tables.encoder": "TableEncoder",
}
HOMES = {name: f"lowdim.{module}" for module, names in _MODULES.items() for name in names.split()}
HOMES["Pipeline"] = "sklearn.pipeline"

# A letter for each axis. Axes with one letter have one length, and d is the input's width.
_PROJECTION, _MAP = {"components_": "kd"}, {"embedding_": "nk", "_anchors.sources": "a"}
_LABELLING = {"classes_": "l", "_base_rates": "l", "_examples.labels": "nl"}
SHAPES: dict[str, dict[str, str]] = {
    "Accurate": {"weights": "el", "blend.offsets": "l", "counts": "nm"},
    "Categorizer": _LABELLING,
    "Examples": {"keys": "n", "positions": "n", "rows": "nk", "labels": "nl", "held_out": "nl"},
    "HierarchicalSOM": {"root_.weights_": "rcd", "_occupied": "o"},
    "KernelPCA": {"eigenvalues_": "k", "_weights": "mk", "_mean": "m", "_offset": "k"},
    "LSI": _PROJECTION,
    "PCA": _PROJECTION | {"mean_": "d", "explained_variance_": "k"},
    "PaCMAP": _MAP,
    "RandomLSI": _PROJECTION,
    "RandomMapping": _PROJECTION,
    "RowEvidence": {
        "divisors": "w",
        "mean": "w",
        "axes": "kw",
        "landmarks": "mk",
        "whitening": "me",
    },
    "SOM": {"weights_": "rcd"},
    "SOMClassifier": _LABELLING,
    "TSNE": _MAP,
    "TableEncoder": {"fill_": "n", "offset_": "n", "divisor_": "n"},
    "TextVectorizer": {"idf_": "v"},
    "UMAP": _MAP,
}


def check_part(part: Any) -> Any:
    """Raises ValueError or the like. Kernels trust what passes."""
    name = type(part).__name__
    is_fitted = not hasattr(part, "fit_transform") or any(key.endswith("_") for key in vars(part))
    lengths = {"d": getattr(part, "n_features_in_", None)}
    for attribute, axes in SHAPES.get(name, {}).items() if is_fitted else ():
        array = attrgetter(attribute)(part)
        for axis, length in zip(axes, array.shape, strict=True):
            _require(lengths.setdefault(axis, length) == length)
        _require(
            not isinstance(array, np.ndarray) or array.dtype.kind != "f" or np.isfinite(array).all()
        )
    if is_fitted and SHAPES.get(name) is _MAP:
        anchors = part._anchors
        _require(_are_below(anchors.sources, lengths["n"]) and anchors.metric == part.metric)
        _require(part.metric == "precomputed" or anchors.rows.shape[1] == lengths["d"])
    if is_fitted and name == "HierarchicalSOM":
        neurons = part.root_.weights_[:, :, 0].size
        _require(
            _are_below(part._occupied, neurons) and all(0 <= at < neurons for at in part.children_)
        )
    if is_fitted and name == "TextVectorizer":
        _require(list(part.vocabulary_.values()) == list(range(len(part.idf_))))
    return part


def _are_below(indices: Any, limit: Any) -> bool:
    return indices.dtype.kind in "iu" and 0 <= indices.min() <= indices.max() < limit


def _require(condition: Any) -> None:
    if not condition:
        raise ValueError
