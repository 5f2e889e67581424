"""Categories that were typed in more than one way."""

from collections import Counter
from collections.abc import Collection

import numpy as np
import pyarrow.compute as pc

from lowdim.features.labels import spelling_key
from lowdim.features.unicode import normalized
from lowdim.runtime.errors import listed
from lowdim.runtime.threads import spans
from lowdim.tables.columns import Column, coded, is_list, recoded
from lowdim.tables.private import masked_strings

Spellings = dict[str, str | None]  # what each cell stands for, or None for a gap

_MISSING_VALUES = frozenset(["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "?"])


def value_counts(column: Column) -> Counter[str]:
    values, codes = coded(pc.list_flatten(column) if is_list(column) else column)
    counts = np.zeros(len(values) + 1, int)
    for span in spans(len(codes), 2**17):  # which stay in the cache
        counts += np.bincount(codes[span] + 1, minlength=len(counts))
    return +Counter(dict(zip(values, counts[1:].tolist(), strict=True)))


def spellings_of(
    name: str, counts: Counter[str], missing: Collection[str], notes: list[str]
) -> Spellings:
    """Values that differ only in case, spaces, Unicode form or a full stop become the commonest."""
    typed = {x: normalized("NFC", x.strip()) for x in counts if x.strip() not in ("", *missing)}
    totals: Counter[str] = Counter()
    for cell, value in typed.items():
        totals[value] += counts[cell]
    keys = {value: spelling_key(value) for value in sorted(totals, key=lambda x: (totals[x], x))}
    usual = {key: value for value, key in keys.items()}
    if changed := {value: usual[key] for value, key in keys.items() if usual[key] != value}:
        old, new = (listed(masked_strings(list(x)), 3) for x in (changed, changed.values()))
        notes.append(f"In {name!r}, {old} counted as {new}.")
    # Among codes, NA is Namibia or North America.
    others = set(usual.values()) - _MISSING_VALUES
    are_codes = 2 * sum(2 <= len(x) <= 5 and x.isupper() for x in others) >= len(others)
    gaps = _MISSING_VALUES - {"NA"} if are_codes else _MISSING_VALUES
    return {cell: meant for cell, x in typed.items() if (meant := usual[keys[x]]) not in gaps}


def respelled(column: Column, spellings: Spellings) -> Column:
    return recoded(column, lambda values: list(map(spellings.get, values)))
