"""From data to a map in one call."""

from collections.abc import Sequence
from itertools import starmap
from os import PathLike
from pathlib import Path
from typing import Any

from lowdim.io.options import Options
from lowdim.io.output import MATRIX_ENDINGS, write_matrix
from lowdim.io.read import Reader
from lowdim.jobs import placing
from lowdim.jobs.inputs import as_dataset
from lowdim.jobs.map import Map, as_table
from lowdim.jobs.mapping import MapRequest
from lowdim.runtime.estimator import running


def explore(
    data: Any,
    *,
    labels: Any = None,
    method: str | Sequence[str] | None = None,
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
    """Map a file or folder, a frame, an AnnData, a Dataset, rows of numbers, or a list of texts.

    `method` is "tsne", the default, "umap", "pacmap", "pca", "kpca" or "som", or several of them.
    `metric` is cosine for texts and embeddings and otherwise Euclidean, unless given. With
    `sample`, that many rows make the map and the rest are placed on it. With an earlier Map or its
    `model`, the rows are placed on that map and nothing is fitted; with a categoriser, they are
    mapped anew and coloured by its predictions. Other keywords go to `read`.

    A file too large for memory is streamed: a sample makes the map, and all rows are placed on it.
    The result then has their ids, labels and predictions, and no texts, columns or regions.
    """
    settings = {"perplexity": perplexity, "n_neighbors": n_neighbors, "min_dist": min_dist}
    request = MapRequest.of(model, method, sample, random_state, metric=metric, **settings)
    with running(n_jobs, verbose):
        if isinstance(data, str | PathLike) and labels is None:
            source = Reader(data, Options.of(flags, model), placing.streams_from(request, None))
            sampled = placing.map_of_sample(source, request)
            return placing.with_all_rows(source, sampled, request, None)
        dataset = as_dataset(data, flags, like=model)
        return request.map_of(dataset if labels is None else dataset.with_labels(labels))


def map_to_file(
    source: Reader, request: MapRequest, output: Path, data: bool, client: Any
) -> tuple[Map, str | None]:
    """Returns the map, of a sample if the input is streamed, and what the file holds.

    A table of points is written as its rows are placed, so that it need not fit in memory.
    """
    made = placing.map_of_sample(source, request)
    if len(made.dataset) == source.rows or output.suffix.lower() not in MATRIX_ENDINGS:
        return made, placing.with_all_rows(source, made, request, client).save(output, data=data)
    placed = placing.placed_blocks(source, made, request, client)
    write_matrix(output, starmap(as_table, placed), ["x", "y"])
    return made, None
