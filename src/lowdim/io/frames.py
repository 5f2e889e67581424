"""pandas, Polars and Arrow tables that are already in memory."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from lowdim.features.roles import is_numeric
from lowdim.io.dataset import Dataset, Options
from lowdim.io.tables import dataset_of
from lowdim.runtime.errors import InputError


def is_frame(data: Any) -> bool:
    return hasattr(data, "__arrow_c_stream__") and len(getattr(data, "shape", ())) == 2


def read_frame(frame: Any, options: Options) -> Dataset:
    try:
        table = pa.table(frame)
        names = ["index" if name == "__index_level_0__" else name for name in table.column_names]
        cells = pa.table([_plain(column) for column in table.columns], names=names)
    except (pa.ArrowException, ValueError) as error:
        raise InputError(
            f"The frame has a column of mixed or nested values, or a name twice: {error}"
        ) from None
    if not len(cells):
        raise InputError("The frame is empty.")
    return dataset_of(cells, ",", "The data", options, [])


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_floating(column.type):
        return pc.if_else(pc.is_finite(column), column, None)
    return column if is_numeric(column) else pc.fill_null(column.cast(pa.string()), "")
