"""Which column of a table names its rows."""

from collections.abc import Callable, Collection
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from lowdim.io.dataset import numbered
from lowdim.tables.columns import sampled, written
from lowdim.tables.roles import ID, IGNORED, are_distinct, role_of


def find_id_column(
    cells: pa.Table,
    parsed: pa.Table,
    roles: dict[str, str],
    private: Collection[str],
    refused: Collection[str],
) -> str | None:
    """The first column of ids that tells all rows apart.

    Failing that, an ignored column may serve, though its values then stay off pages: one that is
    `private`, or that would have been an id. One that the user has `refused` never does.
    """
    ignored = (name for name, role in roles.items() if role == IGNORED and name not in refused)
    candidates = chain(
        (name for name, role in roles.items() if role == ID),
        (name for name in ignored if name in private or role_of(name, sampled(parsed[name])) == ID),
    )
    return next((name for name in candidates if are_distinct(cells[name])), None)


def ids_of(cells: pa.Table, column: str | Callable[[], str | None]) -> list[str]:
    """From this column, or from the one that this function finds."""
    name = column() if callable(column) else column
    return ids_in(cells[name]) if name else numbered(len(cells))


def ids_in(column: Any) -> list[str]:
    return pc.utf8_trim_whitespace(written(column)).to_pylist()
