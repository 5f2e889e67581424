"""What a map's page is made from."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from lowdim.cluster.regions import Region
from lowdim.io.dataset import Dataset
from lowdim.quality.assess import Assessment
from lowdim.runtime.errors import counted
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


@dataclass(frozen=True, eq=False, repr=False)
class Scene:
    layouts: list[Layout]
    dataset: Dataset
    regions: list[Region]  # the coarsest, each with its finer `parts`
    neighbors: Array  # each row's true nearest
    notes: list[str]
    backdrop: Array | None = None  # the points of the map that these rows were placed on
    predictions: dict[str, list[Any]] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return Path(self.dataset.name).name

    @property
    def subtitle(self) -> str:
        rows = counted(len(self.dataset), "row" if self.backdrop is None else "new row")
        return f"{', '.join(layout.title for layout in self.layouts)} of {rows}"
