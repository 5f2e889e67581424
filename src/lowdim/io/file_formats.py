"""Which format a file is in, and whether it can be read a block at a time."""

import re
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

from lowdim.io.cells import Cells
from lowdim.io.decoding import sample_of
from lowdim.io.delimited.layout import is_table
from lowdim.io.delimited.reader import read_delimited
from lowdim.io.formats.json_records import has_a_record_a_line, read_json
from lowdim.io.formats.line_formats import line_format, read_fasttext, read_word_vectors
from lowdim.io.formats.parquet import read_parquet
from lowdim.io.formats.workbooks import read_workbook
from lowdim.io.options import Options
from lowdim.io.source import Source, ending_of
from lowdim.runtime.errors import InputError

TABLES: dict[str, Callable[[Source, Options], Iterator[Cells]]] = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".psv"], read_delimited),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], read_workbook),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], read_json),
    **dict.fromkeys([".parquet", ".pq"], read_parquet),
    ".vec": read_word_vectors,
    ".ft": read_fasttext,
}
USUAL_COMPRESSION = 5
_JSON_START = r'\s*((\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*\[\s*[-\d"]|\[[-\d., e]+\]\s*[\n,]\s*\[)'
_PLAIN = (".txt", ".text", ".dat", ".data", ".log", ".train", ".test", ".valid", ".libsvm", "")
# Where the first bytes tell the format, they count for more than the name.
_SIGNATURES = {
    b"\x93NUMPY": ".npy",
    b"PAR1": ".parquet",
    b"%%MatrixMarket": ".mtx",
    b"\x89HDF": ".h5ad",
    b"\xd0\xcf\x11\xe0": ".xls",
    b"<!DOCTYPE lewis": ".sgm",
}


def format_of(source: Source, options: Options) -> str:
    """The usual ending of the format that these bytes are in. ".txt" is a document a line."""
    for signature, ending in _SIGNATURES.items():
        if source.start.startswith(signature):
            return ending
    if source.start.startswith(b"PK\x03\x04"):
        with source.open() as file, zipfile.ZipFile(file) as archive:
            return ".npz" if archive.namelist()[0].endswith(".npy") else ".xlsx"
    if source.ending == ".xls":
        if source.start.lstrip().startswith(b"<"):
            raise InputError(f"{source.name} is a web page. Save it from Excel as .xlsx.")
        return ".csv"  # text that some program has named so, for Excel to open
    if source.ending not in _PLAIN:
        return source.ending
    sample = sample_of(source, options.encoding)[0]
    if re.match(_JSON_START, sample):
        return ".json"
    if options.header is None and (found := line_format(sample)):
        return found
    return ".csv" if options.header or options.column_flag or is_table(sample) else ".txt"


def unpacked_size(path: Path) -> int:
    """The file's likely size in bytes once it is decompressed."""
    is_packed = path.suffix.lower() == ".gz" or TABLES.get(ending_of(path.name)) is read_parquet
    return path.stat().st_size * (USUAL_COMPRESSION if is_packed else 1)


def streamed_if_possible(path: Path, options: Options) -> Source:
    source = Source.streamed(path)
    kind = format_of(source, options)
    reader = TABLES.get(kind)
    if reader is read_json:
        can_stream = has_a_record_a_line(source, options)
    elif reader is read_parquet or kind == ".npy":  # whose readers seek
        can_stream = not source.is_gzipped and (kind != ".npy" or options.scale != "standard")
    else:
        can_stream = reader is read_delimited or kind == ".txt"
    return source if can_stream else Source.at(path)


def read_cells(source: Source, kind: str, options: Options) -> Iterator[Cells]:
    """A table's blocks, of which there is one unless the source is streamed."""
    if options.sheet is not None and TABLES[kind] is not read_workbook:
        raise InputError(f"{source.name} is no workbook, so --sheet cannot be used.")
    return TABLES[kind](source, options)
