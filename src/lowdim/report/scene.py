"""What a map's page is made from."""

from dataclasses import dataclass
from typing import Any, ClassVar

from lowdim.cluster.regions import Region
from lowdim.io.dataset import Dataset
from lowdim.quality.assess import Assessment
from lowdim.runtime.state import Saved, declared
from lowdim.runtime.types import Array
from lowdim.som.hierarchy import HierarchicalSOM

TITLES = {
    "tsne": "t-SNE",
    "umap": "UMAP",
    "pacmap": "PaCMAP",
    "pca": "PCA",
    "kpca": "Kernel PCA",
    "som": "SOM",
}


@dataclass(frozen=True, eq=False)
class SomView:
    som: HierarchicalSOM
    neurons: Array  # each row's
    child_neurons: Array  # each row's in its neuron's child map, or -1
    planes: dict[str, Array]  # named directions, along which to read the neurons' weights

    saved_state: ClassVar = declared("som", "neurons", "child_neurons", "planes")


@dataclass(frozen=True, eq=False)
class Layout:
    """One method's points."""

    method: str
    coordinates: Array
    assessment: Assessment | None = None
    som: SomView | None = None

    saved_state: ClassVar = declared(
        "method", "coordinates", Saved("assessment", part=Assessment), Saved("som", part=SomView)
    )

    @property
    def title(self) -> str:
        return TITLES[self.method]


@dataclass(frozen=True, eq=False)
class Scene:
    title: str
    subtitle: str
    layouts: list[Layout]
    dataset: Dataset
    regions: list[Region]
    neighbors: Array
    notes: list[str]
    backdrop: Array | None
    predictions: dict[str, list[Any]]
