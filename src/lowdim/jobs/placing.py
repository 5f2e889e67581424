"""A map of an input that comes a block at a time."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lowdim.io.dataset import Dataset
from lowdim.io.output import MATRIX_ENDINGS
from lowdim.io.streaming import LARGE, Streamed
from lowdim.jobs.fitted import FittedJob
from lowdim.jobs.large import SAMPLED_ROWS, thinned
from lowdim.jobs.layouts import layout_on
from lowdim.jobs.map import Map
from lowdim.jobs.predictions import Predictions
from lowdim.report.scene import Layout
from lowdim.rows.outside import in_order
from lowdim.runtime.checks import check_count
from lowdim.runtime.errors import InputError
from lowdim.runtime.memory import memory_limit
from lowdim.runtime.types import Array
from lowdim.tables.roles import IGNORED, LABEL

JUDGED_ROWS = 20_000  # with a saved model, the sample serves only to judge the new rows


class Placed(NamedTuple):
    rows: Dataset  # their ids and labels alone
    points: Array
    predictions: dict[str, list[Any]]


def streams_from(job: FittedJob | None, output: Path | None) -> int:
    """The size in bytes from which the input is streamed.

    A streamed page has no texts or columns, so for a page that is only when memory demands it.
    """
    is_map = job is not None and not job.is_categorizer
    if is_map and output and output.suffix.lower() in MATRIX_ENDINGS:
        return LARGE
    return memory_limit() // 5


def map_of_sample(
    source: Streamed,
    map_of: Callable[[Dataset], Map],
    job: FittedJob | None,
    size: int | None,
    seed: Any,
) -> Map:
    if size is None:
        size = JUDGED_ROWS if job else SAMPLED_ROWS
    sample = thinned(source, check_count("sample", size, 2), seed)
    made = map_of(replace(sample, path=source.path.absolute()))
    notes = list(dict.fromkeys(source.notes + made.notes))
    if len(sample) < source.rows:
        if len(made.layouts) > 1:
            raise InputError(f"{source.path} is too large to hold at once, so give one --method.")
        notes.append(f"The verdict is that of a sample of {len(sample):,} rows.")
    return replace(made, notes=notes)


def placed_blocks(
    source: Streamed, sampled: Map, job: FittedJob | None, client: Any
) -> Iterator[Placed]:
    """Where each block's rows lie on the map of a sample, and what a categoriser says of them."""
    categorizer = job if job and job.is_categorizer else None
    place = partial(_placed, FittedJob.of(sampled.model), categorizer)
    return in_order(place, zip(source, strict=True), client)


def with_all_rows(source: Streamed, sampled: Map, job: FittedJob | None, client: Any) -> Map:
    """The map with every row's point, id and label, which fit in memory where the rows do not."""
    if len(sampled.dataset) == source.rows:
        return sampled
    rows, points, predicted = zip(*placed_blocks(source, sampled, job, client), strict=True)
    labels = [label for some in rows for label in some.labels or ()] or None
    like, every_id = sampled.dataset, [id_ for some in rows for id_ in some.ids]
    predictions = {name: [x for some in predicted for x in some[name]] for name in predicted[0]}
    # These roles say whether its ids and labels may be shown.
    roles = {name: like.roles[name] for name in like.columns(LABEL, IGNORED)}
    dataset = Dataset(
        every_id, labels, roles=roles, options=like.options, name=like.name, path=like.path,
        id_column=like.id_column, named=like.named,
    )  # fmt: skip
    unknown = np.full(len(every_id), np.nan, np.float32)
    assessment = sampled.assessment and replace(
        sampled.assessment,
        per_row=unknown,
        trustworthiness_per_row=unknown,
        triplets_per_row=unknown,
    )
    layout = Layout(sampled.method, np.concatenate(points), assessment)
    no_neighbors = np.empty((len(every_id), 0), np.int32)
    return replace(
        sampled, layouts=[layout], dataset=dataset, regions=[], neighbors=no_neighbors,
        predictions=predictions,
    )  # fmt: skip


def _placed(job: FittedJob, categorizer: FittedJob | None, block: Dataset) -> Placed:
    predictions = {} if categorizer is None else Predictions.of(categorizer, block).columns()
    points = layout_on(job, block)[0].coordinates
    return Placed(Dataset(block.ids, block.labels), points, predictions)
