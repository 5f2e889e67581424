"""Parquet files."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from lowdim.io import source as sources
from lowdim.io.cells import Cells
from lowdim.io.options import Options
from lowdim.runtime.errors import InputError
from lowdim.runtime.memory import check_fits
from lowdim.tables.pandas_index import is_sorted, range_index, with_index


def read_parquet(source: sources.Source, options: Options) -> Iterator[Cells]:
    try:
        settings = {"buffer_size": 2**20, "pre_buffer": False} if source.is_streamed else {}
        file = pa.parquet.ParquetFile(source.path or pa.BufferReader(source.content), **settings)
        if not file.metadata.num_rows:
            raise InputError(f"{source.name} has no rows.")
        # Arrow ends the process if it is asked about a damaged column, so only groups are asked.
        groups = list(map(file.metadata.row_group, range(file.num_row_groups)))
        named = _with_named_classes(file.schema_arrow)
        if source.is_streamed:
            yield from (replace(x, unlabelled=named) for x in _blocks(file, groups))
            return
        size = sum(max(x.total_byte_size, 4 * x.num_rows * x.num_columns) for x in groups)
        check_fits(size, source.name, "Split it.")
        (table := file.read()).validate(full=True)
        yield replace(Cells.of_frame(table), unlabelled=named)
    except InputError:
        raise
    # The last two come from names that are not UTF-8, and from damage to pandas' own JSON.
    except (pa.ArrowException, OSError, ValueError, LookupError):
        raise InputError(f"{source.name} is cut off or damaged, or is not Parquet.") from None


def _with_named_classes(schema: pa.Schema) -> frozenset[str]:
    """The columns whose classes Hugging Face's metadata names, where -1 is none of them."""
    described = json.loads((schema.metadata or {}).get(b"huggingface", b"{}"))
    features = described.get("info", {}).get("features") or {}
    return frozenset(name for name in features if "names" in features[name])


def _blocks(file: Any, groups: list[Any]) -> Iterator[Cells]:
    # The first rows show what is repeated or packed on disk, and the metadata what grows later.
    sample, notes = next(file.iter_batches(1000)), list[str]()
    sizes = [group.total_byte_size / max(1, group.num_rows) for group in groups]
    widest = max(1, *sizes, sample.nbytes / len(sample))
    # Only a column that begins in order is worth reading whole, to see if it stays so.
    names = (x for x in sample.column_names if is_sorted(sample[x], unless_constant=False))
    columns = (file.read([name])[0] for name in names)
    index = range_index(file.schema_arrow, file.metadata.num_rows, columns, notes)
    for batch in file.iter_batches(1 + int(sources.BLOCK_BYTES / widest), use_threads=False):
        (table := pa.Table.from_batches([batch], file.schema_arrow)).validate(full=True)
        own = index and (index[0], index[1][: len(table)])
        index = index and (index[0], index[1][len(table) :])
        yield Cells.of_frame(with_index(table, own), notes)
