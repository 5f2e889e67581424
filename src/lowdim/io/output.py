"""Files that are written whole or not at all, and tables that open safely in a spreadsheet."""

import os
import secrets
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from lowdim.io.members import is_clutter, is_our_page
from lowdim.io.source import STANDARD_INPUT
from lowdim.runtime.errors import InputError
from lowdim.runtime.types import Array
from lowdim.tables.columns import as_strings, is_numeric

MANIFEST = "model.json"  # the first entry of a model file
MATRIX_ENDINGS = (".npy", ".csv", ".parquet")

_DATA_ENDINGS = (*MATRIX_ENDINGS, ".tsv", ".xlsx", ".xls", ".ods", ".jsonl", ".h5ad", ".html")

# These two patterns also serve the page's export, so they keep to what RE2 and JavaScript share.
FORMULA = r"^\s*[=+@-]|^[\t\r]"
# An amount or a phone number, perhaps with a word after it, cannot call anything. Nor can a rule.
_AMOUNT = "[+-]\\p{Sc}? ?[0-9][0-9.,' \u00a0\u202f]*([eE][+-]?[0-9]+)? ?[%\\p{Sc}]?|[+-][.][0-9]+"
_PHONE_NUMBER = "[+][ (]*[0-9][0-9 ()./\u00a0-]{5,}((x|ext[.]?) ?[0-9]+)?"
HARMLESS = rf"^ *(({_AMOUNT}|{_PHONE_NUMBER})( \p{{L}}+)?|-+|[+]|-[Ii]nf)\s*$"


def check_output(
    path: Path, endings: Collection[str] = (), inputs: Collection[Path | None] = ()
) -> None:
    """Refuse, before any work, an output that cannot be written or would replace an input."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    for other in filter(None, inputs):
        if other == STANDARD_INPUT:
            other = Path("/dev/stdin")  # which may be a file that the shell has opened
        if path.is_file() and other.resolve() in path.resolve().parents and _is_document(path):
            raise InputError(f"Writing {path} would replace a document. Choose another name.")
        is_linked = path.exists() and other.exists() and path.samefile(other)
        if is_linked or path.resolve() == other.resolve():
            raise InputError(
                f"Writing {path} would replace a file that this command uses. Choose another name."
            )
    if endings and path.suffix.lower() not in endings:
        raise InputError(f"Cannot write {path}: the name must end in {', '.join(endings)}.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")


def check_model_output(path: Path, inputs: Collection[Path | None] = ()) -> None:
    """Refuse to write a model over a table, which its free name would allow."""
    check_output(path, (), inputs)
    if is_model(path):
        return
    if path.is_file() and path.stat().st_size:
        raise InputError(
            f"Writing {path} would replace a file that is no model. Choose another name."
        )
    if path.suffix.lower() in _DATA_ENDINGS:
        raise InputError(
            f"A model is no {path.suffix} file. Name it {path.with_suffix('.lowdim')}."
        )


def is_model(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return path.suffix == ".lowdim" or file.read(64)[30:].startswith(MANIFEST.encode())


def _is_document(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(4096)
    return not (is_clutter((path.name,)) or is_our_page(start) or is_model(path))


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete."""
    target = path.resolve()
    draft = target.with_name(f".lowdim-{secrets.token_hex(6)}.part")
    try:
        if target.exists() and not target.is_file():  # such as /dev/null, which must stay
            with target.open("wb") as file:
                yield file
            return
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None
    finally:
        draft.unlink(missing_ok=True)


def write_csv(table: pa.Table, file: BinaryIO, header: bool = True, separator: str = ",") -> None:
    columns = [
        column if is_numeric(column) else _defused(as_strings(column)) for column in table.columns
    ]
    names = _defused(pa.array(table.column_names, pa.string())).to_pylist()
    pyarrow.csv.write_csv(
        pa.table(columns, names=names),
        file,
        pyarrow.csv.WriteOptions(include_header=header, delimiter=separator),
    )


def _defused(cells: pa.Array) -> pa.Array:
    """The cells, with an apostrophe before any that a spreadsheet would run as a formula."""
    risky = pc.and_not(
        pc.match_substring_regex(cells, FORMULA), pc.match_substring_regex(cells, HARMLESS)
    )
    return pc.if_else(risky, pc.binary_join_element_wise("'", cells, ""), cells)


class ResultBlock(NamedTuple):
    """Some rows of a result."""

    ids: Any  # a list, or a function that gives one
    matrix: Any
    more: Mapping[str, Sequence[Any]] = {}  # columns of text, to follow the numbers


def write_matrix(path: Path, parts: Iterable[ResultBlock], names: list[str] | None = None) -> int:
    """Write an array, or a table that begins with the ids. Returns the number of rows."""
    check_output(path, MATRIX_ENDINGS)
    ending, count = path.suffix.lower(), 0
    with replacing(path) as file, ExitStack() as writers:
        if ending == ".npy":
            return _write_array(file, (part.matrix for part in parts))
        for ids, matrix, more in parts:
            numbered = names or [f"c{number + 1}" for number in range(matrix.shape[1])]
            texts = [pa.array(values, pa.string()) for values in more.values()]
            table = pa.table(
                [ids() if callable(ids) else ids, *np.ascontiguousarray(matrix.T), *texts],
                names=["id", *numbered, *more],
            )
            if ending == ".csv":
                write_csv(table, file, header=not count)
            else:
                if not count:
                    writer = writers.enter_context(
                        pyarrow.parquet.ParquetWriter(file, table.schema)
                    )
                writer.write_table(table.cast(writer.schema))
            count += len(table)
    return count


def _write_array(file: BinaryIO, blocks: Iterator[Array]) -> int:
    first = np.ascontiguousarray(next(blocks))
    header, count = np.lib.format.header_data_from_array_1_0(first), 0
    np.lib.format.write_array_header_1_0(file, header)  # which leaves room for any row count
    for block in chain([first], blocks):
        file.write(np.ascontiguousarray(block, first.dtype).data)
        count += len(block)
    if count > len(first):
        file.seek(0)
        np.lib.format.write_array_header_1_0(file, header | {"shape": (count, first.shape[1])})
    return count
