"""Parquet files, whole or a block at a time."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet

from lowdim.io.dataset import Cells, Options
from lowdim.io.delimited import pieces
from lowdim.io.source import Source
from lowdim.runtime.errors import InputError
from lowdim.runtime.memory import check_fits
from lowdim.tables.pandas_index import is_sorted, range_index, with_index

# The last two come from names that are not UTF-8, and from damage to pandas' own JSON.
_DAMAGE = pa.ArrowException, OSError, ValueError, LookupError


def read_parquet(source: Source, options: Options) -> Cells:
    try:
        file = pyarrow.parquet.ParquetFile(source.path or pa.BufferReader(source.content))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        # Arrow ends the process if it is asked about a damaged column, so only groups are asked.
        size = sum(max(x.total_byte_size, 4 * x.num_rows * x.num_columns) for x in groups)
        check_fits(size, source.name, "Split it.")
        table = file.read()
        table.validate(full=True)
        if not len(table):
            raise InputError(f"{source.name} has no rows.")
        return Cells.of_frame(table)
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(f"{source.name} is cut off or damaged, or is not Parquet.") from None


def parquet_blocks(path: Path) -> Iterator[Cells]:
    try:
        file = pyarrow.parquet.ParquetFile(path, buffer_size=2**20, pre_buffer=False)
        if (sample := next(file.iter_batches(1000), None)) is None:
            raise InputError(f"{path} has no rows.")
        # The first rows show what is repeated or packed on disk, and the metadata what grows later.
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        sizes = [group.total_byte_size / max(1, group.num_rows) for group in groups]
        widest = max(1, *sizes, sample.nbytes / len(sample))

        notes: list[str] = []
        # Only a column that begins in order is worth reading whole, to see if it stays so.
        names = (x for x in sample.column_names if is_sorted(sample[x], unless_constant=False))
        columns = (file.read([name])[0] for name in names)
        index = range_index(file.schema_arrow, file.metadata.num_rows, columns, notes)
        for batch in file.iter_batches(1 + int(pieces.BLOCK_BYTES / widest), use_threads=False):
            table = pa.Table.from_batches([batch], file.schema_arrow)
            table.validate(full=True)
            own = index and (index[0], index[1][: len(table)])
            index = index and (index[0], index[1][len(table) :])
            yield Cells.of_frame(with_index(table, own), notes)
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(f"{path} is cut off or damaged, or is not Parquet.") from None
