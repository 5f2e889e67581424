"""The cells of a table, from a file in any of the formats that hold one."""

from lowdim.io.dataset import Cells, Options
from lowdim.io.delimited.reader import read_delimited
from lowdim.io.formats.json_records import read_json
from lowdim.io.formats.parquet import read_parquet
from lowdim.io.formats.workbooks import read_workbook
from lowdim.io.source import Source
from lowdim.runtime.errors import InputError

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
