"""The cells of a table, from a file in any of the formats that hold one."""

import pyarrow as pa
import pyarrow.parquet

from lowdim.io.dataset import Cells, Options
from lowdim.io.delimited import read_delimited
from lowdim.io.records import read_json
from lowdim.io.source import Source
from lowdim.io.workbooks import read_workbook
from lowdim.runtime.errors import InputError
from lowdim.runtime.memory import check_fits
from lowdim.tables.frames import cells_of


def read_parquet(source: Source, options: Options) -> Cells:
    try:
        file = pyarrow.parquet.ParquetFile(source.path or pa.BufferReader(source.content))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        size = sum(
            max(column.total_uncompressed_size, 4 * column.num_values)
            for group in groups
            for column in map(group.column, range(group.num_columns))
        )
        check_fits(size, source.name, "Split it.")
        table = file.read()
    except (pa.ArrowException, OSError):
        raise InputError(f"{source.name} is cut off or damaged, or is not Parquet.") from None
    if not len(table):
        raise InputError(f"{source.name} has no rows.")
    return Cells(cells_of(table))


TABLES = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".psv"], read_delimited),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], read_workbook),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], read_json),
    **dict.fromkeys([".parquet", ".pq"], read_parquet),
}


def read_cells(source: Source, kind: str, options: Options) -> Cells:
    if options.sheet is not None and TABLES[kind] is not read_workbook:
        raise InputError(f"{source.name} is no workbook, so --sheet cannot be used.")
    return TABLES[kind](source, options)
