"""From data to a map in one call."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from lowdim.features.text import TextVectorizer
from lowdim.io.dataset import Dataset
from lowdim.io.output import MATRIX_ENDINGS, check_output, replacing, write_matrix
from lowdim.jobs.inputs import apply, as_dataset, encoded
from lowdim.linear.kernel_pca import KernelPCA
from lowdim.linear.lsi import LSI
from lowdim.linear.pca import PCA
from lowdim.maps.pacmap import PaCMAP
from lowdim.maps.tsne import TSNE
from lowdim.maps.umap import UMAP
from lowdim.rows.blocks import MemoryRows
from lowdim.runtime.checks import check_count, generator
from lowdim.runtime.errors import InputError, check_choice, counted
from lowdim.runtime.progress import showing_progress
from lowdim.runtime.threads import using_threads
from lowdim.runtime.types import Array, Matrix

METHODS: dict[str, Any] = {
    "tsne": TSNE,
    "umap": UMAP,
    "pacmap": PaCMAP,
    "pca": PCA,
    "kpca": KernelPCA,
}
TITLES = {"tsne": "t-SNE", "umap": "UMAP", "pacmap": "PaCMAP", "pca": "PCA", "kpca": "Kernel PCA"}
ENDINGS = (".html", ".png", ".svg", *MATRIX_ENDINGS)
TEXT_COMPONENTS = 100


@dataclass(frozen=True, eq=False, repr=False)
class Map:
    """Two coordinates for each row of a dataset, and the fitted `model` that places new rows."""

    coordinates: Array
    dataset: Dataset
    method: str
    model: Any
    notes: list[str]

    def __repr__(self) -> str:
        return f"<Map: {self._summary}>"

    @property
    def _summary(self) -> str:
        return f"{TITLES[self.method]} of {counted(len(self.dataset), 'row')}"

    def save(self, path: str | PathLike[str]) -> None:
        """Write a page (.html), a picture (.png, .svg) or coordinates (.csv, .parquet, .npy)."""
        path, title = Path(path).expanduser(), Path(self.dataset.name).name
        check_output(path, ENDINGS)
        if path.suffix.lower() in MATRIX_ENDINGS:
            write_matrix(
                path, self.dataset.ids, self.coordinates, ["x", "y"], self.dataset.label_texts()
            )
        elif path.suffix.lower() == ".html":
            from lowdim.report.page import map_page

            page = map_page(self.coordinates, self.dataset, title, self._summary, self.notes)
            with replacing(path) as file:
                file.write(page.encode(errors="replace"))
        else:
            from lowdim.plot.files import picture
            from lowdim.plot.scatter import scatter

            with picture(path) as (ax,):
                scatter(
                    self.coordinates,
                    self.dataset.likeliest_grouping(),
                    title=f"{title}: {self._summary}",
                    ax=ax,
                )


def explore(
    data: Any,
    *,
    labels: Any = None,
    method: str | None = None,
    metric: str | None = None,
    perplexity: float | None = None,
    n_neighbors: int | None = None,
    min_dist: float | None = None,
    sample: int | None = None,
    model: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = -1,
    verbose: bool | None = None,
    **flags: Any,
) -> Map:
    """Map a file or folder, a frame, a Dataset, rows of numbers, or a list of texts.

    `method` is "tsne", the default, "umap", "pacmap", "pca" or "kpca". `metric` is cosine for
    texts and otherwise Euclidean, unless given. With `sample`, that many rows make the map and
    the rest are placed on it. With the `model` of an earlier Map, the rows are placed on that map
    and nothing is fitted. Other keywords go to `read`.
    """
    tuning = {
        "metric": metric,
        "perplexity": perplexity,
        "n_neighbors": n_neighbors,
        "min_dist": min_dist,
    }
    settings = {name: value for name, value in tuning.items() if value is not None}
    with using_threads(n_jobs), showing_progress(verbose):
        dataset = as_dataset(data, flags, like=model)
        if labels is not None:
            dataset = dataset.with_labels(labels)
        if model is None:
            return _fitted(dataset, method or "tsne", settings, sample, random_state)
        if method or settings or sample:
            raise InputError("A saved model has its own method and settings. Leave those out.")
        return _placed(dataset, model)


def _fitted(
    dataset: Dataset, method: str, settings: dict[str, Any], sample: int | None, seed: Any
) -> Map:
    check_choice("method", method, METHODS)
    mapper = METHODS[method](n_components=2, random_state=seed)
    if unused := settings.keys() - mapper.get_params().keys():
        raise InputError(f"{TITLES[method]} has no {min(unused)}. Leave it out.")
    if len(dataset) < 2:
        raise InputError(f"{dataset.name} has one row, and a map needs at least two.")

    notes: list[str] = []
    steps, rows = encoded(
        dataset, notes, "none" if settings.get("metric") in ("precomputed", "jaccard") else None
    )
    if method == "kpca":
        mapper.set_params(kernel="rbf")
    if method == "pca" and rows.shape[1] < 2:
        mapper.set_params(n_components=1)
    if method not in ("pca", "kpca") and steps and isinstance(steps[0][1], TextVectorizer):
        settings = {"metric": "cosine"} | settings
        # Few terms are shared between any two texts; LSI sees the topics that they have in common.
        if settings["metric"] == "cosine" and min(rows.shape) > TEXT_COMPONENTS:
            steps.append(("reduce", LSI(TEXT_COMPONENTS, random_state=seed)))
            rows = steps[-1][1].fit_transform(rows)
    if (
        settings.get("metric") == "cosine"
        and dataset.texts is None
        and (zeros := int(np.sum(abs(rows).sum(axis=1) == 0)))
    ):
        notes.append(f"All zeros, and so with no direction: {counted(zeros, 'row')}, in one place.")
    coordinates = _two_columns(_mapped(mapper.set_params(**settings), rows, sample))
    model = dataset.remembered_by(Pipeline([*steps, ("map", mapper)]))
    return Map(coordinates, dataset, method, model, dataset.notes + notes)


def _mapped(mapper: Any, rows: Matrix, sample: int | None) -> Array:
    if sample is None or check_count("sample", sample, 2) >= rows.shape[0]:
        return mapper.fit_transform(rows)
    if getattr(mapper, "metric", None) == "precomputed":
        raise InputError("A sample cannot be taken of precomputed distances. Leave it out.")
    return mapper.fit(MemoryRows(rows).sample(sample, generator(mapper.random_state))).transform(
        rows
    )


def _placed(dataset: Dataset, model: Any) -> Map:
    last = model[-1] if isinstance(model, Pipeline) else model
    method = next((name for name, kind in METHODS.items() if isinstance(last, kind)), None)
    if method is None:
        raise InputError(
            f"This model is a {type(last).__name__}, not a map. Save one with lowdim map --save."
        )
    return Map(_two_columns(apply(model, dataset)), dataset, method, model, list(dataset.notes))


def _two_columns(coordinates: Array) -> Array:
    return np.pad(coordinates[:, :2], [(0, 0), (0, max(0, 2 - coordinates.shape[1]))])
