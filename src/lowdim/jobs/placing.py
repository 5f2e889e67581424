"""A map of an input that comes a block at a time."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from lowdim.io.dataset import Dataset
from lowdim.io.output import MATRIX_ENDINGS, ResultBlock, write_matrix
from lowdim.io.streaming import LARGE, Streamed
from lowdim.jobs.explore import layout_on
from lowdim.jobs.fitted import FittedJob
from lowdim.jobs.map import Map
from lowdim.report.scene import Layout
from lowdim.rows.outside import in_order
from lowdim.runtime.errors import InputError
from lowdim.runtime.memory import memory_limit
from lowdim.tables.roles import IGNORED, LABEL


def streams_from(job: FittedJob | None, output: Path) -> int:
    """The size in bytes from which the input is streamed.

    A streamed page has no texts or columns, so for a page that is only when memory demands it.
    """
    is_map = job is not None and not job.is_categorizer
    if is_map and output.suffix.lower() in MATRIX_ENDINGS:
        return LARGE
    return memory_limit() // 5


def place_in_blocks(
    source: Streamed, sampled: Map, output: Path, client: Any, data: bool
) -> str | None:
    """Write where all rows lie on the map of a sample of them. For a page, says what it holds."""
    if len(sampled.layouts) > 1:
        raise InputError(f"{source.path} is too large to hold at once, so give one --method.")
    model = sampled.model
    parts: Iterator[ResultBlock] = in_order(
        partial(_placed, FittedJob.of(model)), zip(source, strict=True), client
    )
    if output.suffix.lower() in MATRIX_ENDINGS:
        write_matrix(output, parts, ["x", "y"])
        return None
    # A picture needs all points at once, which fit where the rows would not.
    ids, points, more = zip(*parts, strict=True)
    labels = [label for some in more for label in some.get("label", [])] or None
    # It keeps what says whether its ids and labels may be shown, and none of the other columns.
    like, every_id = sampled.dataset, [id_ for some in ids for id_ in some]
    roles = {name: like.roles[name] for name in like.columns(LABEL, IGNORED)}
    dataset = Dataset(
        every_id, labels, roles=roles, options=like.options, name=str(source.path),
        id_column=like.id_column, named=like.named,
    )  # fmt: skip
    layouts, nobody = [Layout(sampled.method, np.concatenate(points))], np.empty((len(dataset), 0))
    whole = Map(layouts, dataset, [], nobody, source.notes, model, sampled.backdrop)
    return whole.save(output, data=data)


def _placed(job: FittedJob, block: Dataset) -> ResultBlock:
    labels = block.label_texts()
    return ResultBlock(
        block.ids, layout_on(job, block)[0].coordinates, {"label": labels} if labels else {}
    )
