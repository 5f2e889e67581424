"""The features of an input that comes a block at a time, and a sample of it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import pyarrow as pa

from lowdim.io.dataset import ROW_FIELDS, Dataset
from lowdim.io.output import ResultBlock
from lowdim.io.read import Reader
from lowdim.jobs.features import new_encoder, unused_notes
from lowdim.jobs.fitted import Steps
from lowdim.rows.blocks import stacked
from lowdim.rows.outside import BlockRows, Spool, Stream, in_order
from lowdim.tables.columns import joined
from lowdim.tables.sampling import reservoir_sample

LARGE = 2**28  # bytes, from which an input is streamed if nothing is lost by that
SAMPLED_ROWS, SAMPLED_BYTES = 200_000, 2**27


@contextmanager
def encoded_in_blocks(
    source: Reader, folder: Path, client: Any, notes: list[str]
) -> Iterator[tuple[Steps, BlockRows, Callable[[], Iterable[ResultBlock]]]]:
    """Yields the fitted steps, the rows for a solver, and a pass over the rows with their ids.

    What is costly to encode is set aside in a nameless file in `folder`, so it is encoded once.
    """
    encoder, sizes = new_encoder(source.first), []

    def parts() -> Iterable[ResultBlock]:
        if encoder is not None:
            return spool
        return (ResultBlock(partial(getattr, block, "ids"), block.matrix) for block in source)

    def encoded() -> Iterator[ResultBlock]:
        for part in in_order(partial(_encoded, encoder), zip(source, strict=True), client):
            sizes.append(part.matrix.shape[0])
            yield part

    with TemporaryFile(dir=folder) as file:
        if encoder is None:
            size = len(source.first)
            sizes = [min(size, source.rows - start) for start in range(0, source.rows, size)]
        else:
            notes += unused_notes(source.first) + _fit_in_blocks(encoder, source, client).notes
            spool = Spool(file, encoded())
        like = next(iter(parts())).matrix
        blocks = Stream(lambda: (part.matrix for part in parts()), client)
        rows = BlockRows(blocks, sizes, like.shape[1], like.dtype)
        yield [] if encoder is None else [("encode", encoder)], rows, parts


def _encoded(encoder: Any, block: Dataset) -> ResultBlock:
    return ResultBlock(block.ids, encoder.transform(getattr(block, encoder.reads)))


def _fit_in_blocks(encoder: Any, source: Reader, client: Any) -> Any:
    if encoder.reads == "texts":
        return encoder.fit(Stream(lambda: (block.texts for block in source), client))
    if encoder.reads == "matrix":
        return encoder.fit(sample_of(source).matrix)
    measures = []

    def measured(block: Dataset) -> Dataset:
        measures.append(encoder.measure(block.table))
        return block

    encoder.fit((source.sample or source.first).table)  # so that it knows what to measure
    # Categories and topics come from a larger sample; means and spreads, from every row.
    return encoder.refit(sample_of(map(measured, source)).table).rescale(measures)


def sample_of(blocks: Iterable[Dataset], most: int = SAMPLED_ROWS, seed: Any = 0) -> Dataset:
    """A random sample of at most so many rows and of bounded size, in the input's order."""

    def affordable(block: Dataset) -> int:
        held: Any = block.table if block.matrix is None else block.matrix
        size = sum(map(len, block.texts)) if held is None else held.nbytes
        return min(most, max(1000, SAMPLED_BYTES * len(block) // (1 + size)))

    parts = list(filter(len, reservoir_sample(blocks, Dataset.taken, affordable, seed)[0]))

    def together(name: str) -> Any:
        values = [getattr(part, name) for part in parts]
        if values[0] is None or isinstance(values[0], list):
            return values[0] and [item for some in values for item in some]
        return joined(values) if isinstance(values[0], pa.Table) else stacked(values)

    return replace(parts[0], **{name: together(name) for name in ROW_FIELDS})
