"""From an input of any size to a map in a file."""

from itertools import starmap
from pathlib import Path
from typing import Any, NamedTuple

from lowdim.io.dataset import Dataset
from lowdim.io.output import MATRIX_ENDINGS, write_matrix
from lowdim.io.streaming import Streamed
from lowdim.jobs.explore import explore
from lowdim.jobs.fitted import FittedJob
from lowdim.jobs.map import Map, as_table
from lowdim.jobs.placing import map_of_sample, placed_blocks, with_all_rows
from lowdim.rows.dask import cluster_at


class Mapped(NamedTuple):
    made: Map  # of a sample, if the input was streamed
    rows: int
    contents: str | None  # what `Map.save` says of the file


def map_to_file(
    source: Dataset | Streamed,
    job: FittedJob | None,
    output: Path,
    data: bool,
    scheduler: str | None,
    sample: int | None = None,
    **settings: Any,
) -> Mapped:
    """The `settings` go to `explore`. A table of points is written as its rows are placed."""

    def map_of(dataset: Dataset, sample: int | None = None) -> Map:
        return explore(dataset, model=job and job.as_model(), sample=sample, **settings)

    if isinstance(source, Dataset):
        made = map_of(source, sample=sample)
        return Mapped(made, len(source), made.save(output, data=data))
    made = map_of_sample(source, map_of, job, sample, settings.get("random_state", 0))
    with cluster_at(scheduler) as client:
        if len(made.dataset) < source.rows and output.suffix.lower() in MATRIX_ENDINGS:
            placed = placed_blocks(source, made, job, client)
            write_matrix(output, starmap(as_table, placed), ["x", "y"])
            return Mapped(made, source.rows, None)
        whole = with_all_rows(source, made, job, client)
        return Mapped(made, source.rows, whole.save(output, data=data))
