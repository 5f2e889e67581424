"""A finished map: its points, how far to trust them, and its named regions."""

import html
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from lowdim.cluster.regions import Region
from lowdim.features.contacts import masked
from lowdim.io.dataset import Dataset
from lowdim.io.output import MATRIX_ENDINGS, ResultBlock, check_output, replacing, write_matrix
from lowdim.io.sharing import shareable, with_shareable_labels
from lowdim.quality.assess import Assessment
from lowdim.report.scene import Layout, Scene
from lowdim.runtime.errors import InputError
from lowdim.runtime.state import Saved, declared
from lowdim.runtime.types import Array
from lowdim.tables.private import masked_strings
from lowdim.tables.roles import CATEGORY, LABEL

ENDINGS = (".html", ".png", ".svg", *MATRIX_ENDINGS, ".h5ad")


@dataclass(frozen=True, eq=False, repr=False)
class Map(Scene):
    """Two coordinates for each row of a dataset, and the fitted `model` that places new rows.

    Of several methods, the first gives `coordinates`, `assessment` and `model`; `layouts` has all.
    """

    model: Any = None

    saved_state: ClassVar = declared(
        Saved("layouts", part=Layout),
        Saved("dataset", prepare=shareable),
        Saved("regions", part=Region),
        Saved("notes", prepare=masked),
        "neighbors",
        "model",
        "backdrop",
        "predictions",
    )

    @property
    def coordinates(self) -> Array:
        return self.layouts[0].coordinates

    @property
    def assessment(self) -> Assessment | None:
        """How faithful the map is, or None for a single row placed on a saved map."""
        return self.layouts[0].assessment

    @property
    def method(self) -> str:
        return self.layouts[0].method

    def __repr__(self) -> str:
        return f"<Map: {self.subtitle}>"

    def _repr_html_(self) -> str:
        return (
            f'<iframe srcdoc="{html.escape(self.page()[0])}" title="Map" '
            'sandbox="allow-scripts allow-downloads" '
            'style="width: 100%; height: 640px; border: 0"></iframe>'
        )

    @property
    def _masked(self) -> "Map":
        """The map to draw. One of format 1 may have contacts among its labels and region names."""
        dataset, regions = with_shareable_labels(self.dataset), self.regions
        is_named = set(dataset.columns(LABEL, CATEGORY)) & set(dataset.named)
        if not (dataset.has_given_labels or is_named):  # or the user has let these values in
            regions = _with_masked_names(regions)
        return replace(self, dataset=dataset, regions=regions)

    def page(self, data: bool = True) -> tuple[str, str]:
        """The HTML, and a sentence on what it holds. Without `data`, only points and colours."""
        from lowdim.report.page import map_page

        return map_page(self._masked, data)

    def save(self, path: str | PathLike[str], *, data: bool = True) -> str | None:
        """Write a page (.html), a picture (.png, .svg) or points (.csv, .parquet, .npy, .h5ad).

        For a page, says what it holds, and for AnnData, where the points are. Without `data`, a
        page or a picture has only points and colours. The input itself is never replaced.
        """
        path = Path(path).expanduser()
        check_output(path, ENDINGS, [self.dataset.path])
        ending = path.suffix.lower()
        if ending == ".html":
            page, contents = self.page(data)
            with replacing(path) as file:
                file.write(page.encode(errors="replace"))
            return contents
        if not data and ending in (".h5ad", *MATRIX_ENDINGS) and ending != ".npy":
            raise InputError(f"A {ending} file holds the rows' ids, so leave out --no-data.")
        if ending == ".h5ad":
            from lowdim.io.formats.h5ad import write_h5ad

            points = {each.method: each.coordinates for each in self.layouts}
            return write_h5ad(path, self.dataset, points)
        if ending in MATRIX_ENDINGS:
            self._save_table(path)
        else:
            self._masked._save_picture(path, data)
        return None

    def _save_table(self, path: Path) -> None:
        names = ["x", "y", *(f"{each.method}_{axis}" for each in self.layouts[1:] for axis in "xy")]
        points = np.hstack([layout.coordinates for layout in self.layouts])
        write_matrix(path, [as_table(self.dataset, points, self.predictions)], names)

    def _save_picture(self, path: Path, data: bool) -> None:
        from lowdim.plot.files import picture
        from lowdim.plot.scatter import side_by_side

        dataset, grouping = self.dataset, self.predictions.get("predicted")
        if not grouping and (data or not dataset.has_guessed_labels):
            grouping = dataset.likeliest_grouping() if data else dataset.labels
        maps = {f"{self.title}: {layout.title}": layout.coordinates for layout in self.layouts}
        images, regions = (dataset.images(), self.regions) if data else (None, [])
        with picture(path, len(maps)) as axes:
            side_by_side(maps, grouping, images=images, regions=regions, ax=axes)
            if self.backdrop is not None:
                x, y = self.backdrop.T
                axes[0].scatter(x, y, s=2, c="#b9bec7", linewidths=0, zorder=0)


def as_table(rows: Dataset, points: Array, predictions: dict[str, list[Any]]) -> ResultBlock:
    more = {"label": rows.label_texts(), "predicted": predictions.get("predicted")}
    return ResultBlock(rows.ids, points, {name: column for name, column in more.items() if column})


def _with_masked_names(regions: list[Region]) -> list[Region]:
    names = masked_strings([region.name for region in regions], bare_numbers=False)
    return [
        replace(region, name=name, parts=_with_masked_names(region.parts))
        for region, name in zip(regions, names, strict=True)
    ]
