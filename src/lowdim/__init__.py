"""Reduce, map and categorise high-dimensional data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import lowdim.runtime.at_import  # noqa: F401

# Each name loads on first use, because NumPy, Numba and scikit-learn take a second to import.
_HOMES = {
    "Categorizer": "categorize.categorizer",
    "Dataset": "io.dataset",
    "HierarchicalSOM": "som.hierarchy",
    "InputError": "runtime.errors",
    "KernelPCA": "linear.kernel_pca",
    "LSI": "linear.lsi",
    "Map": "jobs.map",
    "NeighborGraph": "neighbors.graph",
    "PCA": "linear.pca",
    "PaCMAP": "maps.pacmap",
    "RandomLSI": "linear.random_mapping",
    "RandomMapping": "linear.random_mapping",
    "SOM": "som.som",
    "SOMClassifier": "categorize.som_classifier",
    "TSNE": "maps.tsne",
    "TableEncoder": "tables.encoder",
    "TextVectorizer": "features.text",
    "UMAP": "maps.umap",
    "assess": "quality.assess",
    "explore": "jobs.explore",
    "load": "persistence.model_file",
    "neighbor_graph": "neighbors.graph",
    "read": "io.read",
    "save": "persistence.model_file",
}
__all__ = [*_HOMES, "plot"]

if TYPE_CHECKING:
    from lowdim import plot as plot
    from lowdim.categorize.categorizer import Categorizer as Categorizer
    from lowdim.categorize.som_classifier import SOMClassifier as SOMClassifier
    from lowdim.features.text import TextVectorizer as TextVectorizer
    from lowdim.io.dataset import Dataset as Dataset
    from lowdim.io.read import read as read
    from lowdim.jobs.explore import explore as explore
    from lowdim.jobs.map import Map as Map
    from lowdim.linear.kernel_pca import KernelPCA as KernelPCA
    from lowdim.linear.lsi import LSI as LSI
    from lowdim.linear.pca import PCA as PCA
    from lowdim.linear.random_mapping import RandomLSI as RandomLSI
    from lowdim.linear.random_mapping import RandomMapping as RandomMapping
    from lowdim.maps.pacmap import PaCMAP as PaCMAP
    from lowdim.maps.tsne import TSNE as TSNE
    from lowdim.maps.umap import UMAP as UMAP
    from lowdim.neighbors.graph import NeighborGraph as NeighborGraph
    from lowdim.neighbors.graph import neighbor_graph as neighbor_graph
    from lowdim.persistence.model_file import load as load
    from lowdim.persistence.model_file import save as save
    from lowdim.quality.assess import assess as assess
    from lowdim.runtime.errors import InputError as InputError
    from lowdim.som.hierarchy import HierarchicalSOM as HierarchicalSOM
    from lowdim.som.som import SOM as SOM
    from lowdim.tables.encoder import TableEncoder as TableEncoder


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"lowdim.{_HOMES[name]}"), name)
    if name == "plot":
        return import_module("lowdim.plot")
    if name == "__version__":
        return import_module("importlib.metadata").version("lowdim")
    raise AttributeError(f"module 'lowdim' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
