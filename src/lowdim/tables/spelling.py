"""Categories that were typed in more than one way."""

import numpy as np

from lowdim.features.labels import spelling_key
from lowdim.features.unicode import normalized
from lowdim.runtime.errors import listed
from lowdim.tables.columns import Column, is_list, is_numeric, is_vector, recoded
from lowdim.tables.private import masked_strings

_MISSING_VALUES = frozenset(["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "?"])


def one_spelling(name: str, column: Column, notes: list[str]) -> Column:
    """Values that differ only in case, spaces, Unicode form or a full stop become the commonest."""

    def respelled(cells: Column) -> list[str | None]:
        typed = [normalized("NFC", value) for value in cells.dictionary.to_pylist()]
        usual = {spelling_key(value): value for value in typed}
        if len(usual) < len(typed):
            counts = np.bincount(cells.indices.drop_null(), minlength=len(typed))
            by_count = (typed[at] for at in np.argsort(-counts, kind="stable")[::-1])
            usual = {spelling_key(value): value for value in by_count}
        meant = [usual[spelling_key(value)] for value in typed]
        if changed := {old: new for old, new in zip(typed, meant, strict=True) if old != new}:
            old, new = (listed(masked_strings(list(x)), 3) for x in (changed, changed.values()))
            notes.append(f"In {name!r}, {old} counted as {new}.")
        # Among codes, NA is Namibia or North America.
        codes = sum(2 <= len(x) <= 5 and x.isupper() for x in set(meant) - {"NA"})
        gaps = (
            _MISSING_VALUES - {"NA"}
            if 2 * codes >= len(set(meant) - _MISSING_VALUES)
            else _MISSING_VALUES
        )
        return [None if value in gaps else value for value in meant]

    if is_numeric(column) or is_list(column) or is_vector(column):
        return column
    return recoded(column, respelled)
