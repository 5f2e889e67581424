"""A map of an input that comes a block at a time."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lowdim.io.dataset import Dataset
from lowdim.io.output import MATRIX_ENDINGS
from lowdim.io.read import Reader
from lowdim.jobs.features import Features
from lowdim.jobs.fitted import FittedJob
from lowdim.jobs.large import LARGE, SAMPLED_ROWS, sample_of
from lowdim.jobs.layouts import layout_on
from lowdim.jobs.map import Map
from lowdim.jobs.mapping import MapRequest
from lowdim.jobs.predictions import Predictions
from lowdim.report.scene import Layout
from lowdim.rows.outside import in_order
from lowdim.runtime.errors import InputError
from lowdim.runtime.memory import memory_limit
from lowdim.runtime.types import Array
from lowdim.tables.roles import IGNORED, LABEL

JUDGED_ROWS = 20_000  # with a saved model, the sample serves only to judge the new rows


class Placed(NamedTuple):
    rows: Dataset  # their ids and labels alone
    points: Array
    predictions: dict[str, list[Any]]


def streams_from(request: MapRequest, output: Path | None) -> int:
    """The size in bytes from which the input is streamed.

    A streamed page has no texts or columns, so for a page that is only when memory demands it.
    """
    if request.saved_map is not None and output and output.suffix.lower() in MATRIX_ENDINGS:
        return LARGE
    return memory_limit() // 5


def map_of_sample(source: Reader, request: MapRequest) -> Map:
    """The map of a sample of a streamed input, or of all rows of any other."""
    if not source.is_streamed:
        return request.map_of(source.first)
    size = request.sample or (SAMPLED_ROWS if request.saved_map is None else JUDGED_ROWS)
    sample = replace(sample_of(source, size, request.seed), notes=source.notes)
    made = replace(request, sample=None).map_of(sample)
    if len(sample) < source.rows:
        if len(made.layouts) > 1:
            raise InputError(f"{source.path} is too large to hold at once, so give one --method.")
        made.notes.append(f"The verdict is that of a sample of {len(sample):,} rows.")
    return made


def placed_blocks(
    source: Reader, sampled: Map, request: MapRequest, client: Any
) -> Iterator[Placed]:
    """Where each block's rows lie on the map of a sample, and what a categoriser says of them."""
    place = partial(_placed, FittedJob.of(sampled.model), request.categorizer)
    return in_order(place, zip(source, strict=True), client)


def with_all_rows(source: Reader, sampled: Map, request: MapRequest, client: Any) -> Map:
    """The map with every row's point, id and label, which fit in memory where the rows do not."""
    if len(sampled.dataset) == source.rows:
        return sampled
    rows, points, predicted = zip(*placed_blocks(source, sampled, request, client), strict=True)
    labels = [label for some in rows for label in some.labels or ()] or None
    like, every_id = sampled.dataset, [id_ for some in rows for id_ in some.ids]
    predictions = {name: [x for some in predicted for x in some[name]] for name in predicted[0]}
    # These roles say whether its ids and labels may be shown.
    roles = {name: like.roles[name] for name in like.columns(LABEL, IGNORED)}
    dataset = Dataset(
        every_id, labels, roles=roles, options=like.options, name=like.name, path=like.path,
        id_column=like.id_column, named=like.named,
    )  # fmt: skip
    unknown: Any = np.full(len(every_id), np.nan, np.float32)
    by_row = dict.fromkeys(["per_row", "trustworthiness_per_row", "triplets_per_row"], unknown)
    assessment = sampled.assessment and replace(sampled.assessment, **by_row)
    layout = Layout(sampled.method, np.concatenate(points), assessment)
    no_neighbors = np.empty((len(every_id), 0), np.int32)
    return replace(
        sampled, layouts=[layout], dataset=dataset, regions=[], neighbors=no_neighbors,
        predictions=predictions,
    )  # fmt: skip


def _placed(job: FittedJob, categorizer: FittedJob | None, block: Dataset) -> Placed:
    predictions = {} if categorizer is None else Predictions.of(categorizer, block).columns()
    points = layout_on(job, Features.of(job, block)).coordinates
    return Placed(Dataset(block.ids, block.labels), points, predictions)
