"""Reducing and placing an input that comes a block at a time."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np
import pyarrow as pa

from lowdim.io.dataset import Dataset
from lowdim.io.folders import joined
from lowdim.io.output import ResultBlock
from lowdim.io.streaming import Streamed
from lowdim.jobs.fitted import Steps
from lowdim.jobs.inputs import encoded, for_topics, notes_on
from lowdim.rows.blocks import stacked
from lowdim.rows.outside import BlockRows, Spool, Stream, in_order
from lowdim.runtime.checks import generator
from lowdim.runtime.types import Matrix
from lowdim.tables.encoder import TableEncoder

SAMPLED_ROWS, SAMPLED_BYTES = 200_000, 2**27


@dataclass(frozen=True)
class Encoded:
    """The input as numbers, in blocks that can be visited again and again."""

    first: Dataset
    steps: Steps
    rows: BlockRows
    parts: Iterable[ResultBlock]


@contextmanager
def encoded_in_blocks(
    source: Streamed, folder: Path, client: Any, notes: list[str]
) -> Iterator[Encoded]:
    """What is costly to encode is set aside in a nameless file in `folder`, so it is read once."""
    first = next(iter(source))
    with TemporaryFile(dir=folder) as file:
        parts: Iterable[ResultBlock]
        if first.matrix is not None:
            steps: Steps = []
            count, parts = len(np.load(source.path, mmap_mode="r")), _Again(source)
            sizes = [min(len(first), count - start) for start in range(0, count, len(first))]
        else:
            steps, sizes = [("encode", _encoder(source, first, client, notes))], []

            def measured(part: ResultBlock) -> ResultBlock:
                sizes.append(part.matrix.shape[0])
                return part

            encode = partial(_encoded_part, steps[0][1])
            parts = Spool(file, map(measured, in_order(encode, zip(source, strict=True), client)))
        like, blocks = next(iter(parts)).matrix, Stream(lambda: (x.matrix for x in parts), client)
        yield Encoded(first, steps, BlockRows(blocks, sizes, like.shape[1], like.dtype), parts)


@dataclass(frozen=True)
class _Again:
    source: Streamed

    def __iter__(self) -> Iterator[ResultBlock]:
        return (ResultBlock(partial(getattr, block, "ids"), block.matrix) for block in self.source)


def _encoded_part(encoder: Any, block: Dataset) -> ResultBlock:
    return ResultBlock(
        block.ids,
        encoder.transform(block.table if isinstance(encoder, TableEncoder) else block.texts),
    )


def _encoder(source: Streamed, first: Dataset, client: Any, notes: list[str]) -> Any:
    if not first.is_tabular:
        return for_topics().fit(Stream(lambda: (x.texts for x in source), client))
    early, measures = encoded(first, [])[0][0][1], []

    def measured(block: Dataset) -> Dataset:
        measures.append(early.measure(block.table))
        return block

    # Categories, medians and topics come from a sample; means and spreads, from every row.
    encoder = encoded(thinned(map(measured, source)), [])[0][0][1].rescale(measures)
    notes += notes_on(encoder)
    return encoder


def thinned(blocks: Iterable[Dataset], most: int = SAMPLED_ROWS, seed: Any = 0) -> Dataset:
    """A random sample of at most so many rows, and of a bounded size, in the input's order."""
    rng, share = generator(seed), 1.0
    kept: list[tuple[Dataset, Any]] = []
    for block in blocks:
        most = min(most, max(1000, SAMPLED_BYTES * len(block) // _size(block)))
        kept.append((block, rng.random(len(block))))
        draws = np.concatenate([own for _, own in kept])
        if np.count_nonzero(draws < share) > most:
            share = np.partition(draws, most)[most]
        kept = [(x.taken(np.flatnonzero(own < share)), own[own < share]) for x, own in kept]
    parts = [part for part, _ in kept if len(part)]

    def together(name: str) -> Any:
        values = [getattr(part, name) for part in parts]
        if values[0] is None or isinstance(values[0], list):
            return values[0] and [item for some in values for item in some]
        return joined(values) if isinstance(values[0], pa.Table) else stacked(values)

    names = "ids", "labels", "texts", "matrix", "table", "cells"
    return replace(parts[0], **{name: together(name) for name in names})


def _size(block: Dataset) -> int:
    held: Matrix = block.table if block.matrix is None else block.matrix
    return 1 + (sum(map(len, block.texts)) if held is None else held.nbytes)
