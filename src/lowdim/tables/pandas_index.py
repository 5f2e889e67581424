"""The index of a pandas frame that has become an Arrow table, whose metadata may be out of date.

Arrow carries that metadata along unchanged as it drops columns, and filters or sorts rows.
"""

import json
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from lowdim.tables.columns import Column

INDEX = b"lowdim index"
RangeIndex = tuple[str, range]


def index_places(table: pa.Table) -> list[int]:
    return json.loads((table.schema.metadata or {}).get(INDEX, b"[]"))


def index_columns(cells: pa.Table) -> list[str]:
    """The columns that were a pandas index, which names the rows and is no feature."""
    return [cells.column_names[at] for at in index_places(cells) if at < cells.num_columns]


def marked(table: pa.Table, places: list[int]) -> pa.Table:
    return table.replace_schema_metadata({INDEX: json.dumps(places)})


def with_index(table: pa.Table, numbers: RangeIndex | None) -> pa.Table:
    """The table with its index in columns, which `index_columns` then finds."""
    if not (described := table.schema.pandas_metadata):
        return table
    stored = described.get("index_columns", [])
    places = [at for at, name in enumerate(table.column_names) if name in stored]
    if numbers is not None:
        places.append(table.num_columns)
        table = table.append_column(numbers[0], pa.array(numbers[1]))
    return marked(table, places)


def range_index(
    schema: pa.Schema, rows: int, columns: Iterable[Column], notes: list[str]
) -> RangeIndex | None:
    """An index that pandas stored only as a first and a last number, if it can be trusted."""
    stored = (schema.pandas_metadata or {}).get("index_columns", [])
    index = next((each for each in stored if isinstance(each, dict)), None)
    if index is None or not (index["name"] or index["start"]):
        return None
    name = str(index["name"] or "index")
    numbers = range(index["start"], index["stop"], index["step"])
    if len(numbers) == rows and not any(map(is_sorted, columns)):
        return name, numbers
    notes.append(
        f"pandas stored the index {name!r} only as a range, and the rows may have been sorted or "
        "filtered since, so it gives no ids. To keep it, save the frame with index=True."
    )
    return None


def is_sorted(column: Column, unless_constant: bool = True) -> bool:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    values = column.drop_null()
    try:
        rises, falls = (
            bool(pc.any(compare(values[1:], values[:-1])).as_py())
            for compare in (pc.greater, pc.less)
        )
    except pa.ArrowException:  # a type that has no order, such as a list
        return False
    return rises != falls or not (rises or unless_constant)
