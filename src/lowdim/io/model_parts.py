"""The classes that a model file may hold, and how the arrays of each must fit together."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from lowdim.runtime.bases import Estimator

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

# A letter for each axis. Axes with one letter have one length, and d is the input's width. An
# attribute that ends in ? may be None, or belong to a part that is.
_PROJECTION, _MAP = {"components_": "kd"}, {"embedding_": "nk", "_anchors.sources": "a"}
_LABELLING = {
    "classes_": "l",
    "_base_rates": "l",
    "_examples.labels": "nl",
    "_recipe.weights?": "el",
    "_recipe.histograms.counts?": "lh",
}
SHAPES: dict[str, dict[str, str]] = {
    "Accurate": {"weights": "el", "blend.offsets": "l", "blend.factors": "f", "counts": "nm"},
    "Categorizer": _LABELLING | {"_contrasts?": "tl"},
    "Examples": {"keys": "n", "positions": "n", "rows": "nk", "labels": "nl", "held_out": "nl"},
    "HierarchicalSOM": {"root_.weights_": "rcd", "_occupied": "o"},
    "KernelPCA": {
        "eigenvalues_": "k",
        "_weights": "mk",
        "_mean": "m",
        "_offset": "k",
        "_basis?": "md",
        "_kernel.center?": "d",
    },
    "LSI": _PROJECTION,
    "PCA": _PROJECTION | {"mean_": "d", "explained_variance_": "k"},
    "PaCMAP": _MAP,
    "RandomLSI": _PROJECTION,
    "RandomMapping": _PROJECTION,
    "RowEvidence": {
        "divisors": "w",
        "mean": "w",
        "axes": "kw",
        "kernel.center": "k",
        "landmarks": "mk",
        "whitening": "me",
    },
    "SOM": {"weights_": "rcd", "_means": "nd", "_hits": "n"},
    "SOMClassifier": _LABELLING | {"_evidence.mean?": "d"},
    "TSNE": _MAP,
    "TableEncoder": {"fill_": "n", "offset_": "n", "divisor_": "n"},
    "TextEvidence": {"idf": "e"},
    "TextVectorizer": {"idf_": "v"},
    "UMAP": _MAP,
}


def _anchors_fit(model: Any, lengths: dict[str, int]) -> bool:
    anchors = model._anchors
    is_as_wide = anchors.metric == "precomputed" or anchors.rows.shape[1] == lengths["d"]
    return is_as_wide and _are_below(anchors.sources, lengths["n"])


def _children_fit(model: Any, lengths: dict[str, int]) -> bool:
    neurons = lengths["r"] * lengths["c"]
    return _are_below(np.append(model._occupied, list(model.children_)).astype(int), neurons)


def _evidence_fits(model: Any, lengths: dict[str, int]) -> bool:
    evidence = model._evidence
    if hasattr(evidence, "idf"):
        return lengths["e"] == len(evidence.idf) + 1
    return evidence is None or lengths["e"] == len(evidence.axes) + evidence.whitening.shape[1] + 1


# What must hold beside the shapes, given the length that each letter stands for.
RULES: dict[str, Callable[[Any, dict[str, int]], bool]] = {
    **dict.fromkeys(["PaCMAP", "TSNE", "UMAP"], _anchors_fit),
    **dict.fromkeys(["Categorizer", "SOMClassifier"], _evidence_fits),
    "Accurate": lambda x, n: (n["f"], n["n"], n["m"]) == (3, math.prod(x.shape), n["l"] + 1),
    "Classic": lambda x, n: x.histograms.counts.shape[1:] == (x.som._n_features_out,),
    "HierarchicalSOM": _children_fit,
    "SOM": lambda x, n: n["n"] == n["r"] * n["c"],
    "TextEvidence": lambda x, n: sum(map(len, x.keys)) == n["e"],
    "TextVectorizer": lambda x, n: list(x.vocabulary_.values()) == list(range(n["v"])),
}


def check_part(part: Any) -> Any:
    """Raises ValueError or the like. Kernels trust what passes."""
    name = type(part).__name__
    if isinstance(part, Estimator) and not any(key.endswith("_") for key in vars(part)):
        return part  # an estimator that is only a parameter of another
    lengths: dict[str, Any] = {"d": getattr(part, "n_features_in_", None)}
    for path, axes in SHAPES.get(name, {}).items():
        array = reduce(
            lambda owner, key: getattr(owner, key, None), path.rstrip("?").split("."), part
        )
        if array is None and path.endswith("?"):
            continue
        for axis, length in zip(axes, array.shape, strict=True):
            _require(lengths.setdefault(axis, length) == length)
        _require(
            not isinstance(array, np.ndarray) or array.dtype.kind != "f" or np.isfinite(array).all()
        )
    _require(name not in RULES or RULES[name](part, lengths))
    return part


def _are_below(indices: Any, limit: Any) -> bool:
    return indices.dtype.kind in "iu" and 0 <= indices.min() <= indices.max() < limit


def _require(condition: Any) -> None:
    if not condition:
        raise ValueError
