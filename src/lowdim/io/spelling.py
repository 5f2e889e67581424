"""Categories that were typed in more than one way."""

import pyarrow as pa
import pyarrow.compute as pc

from lowdim.features.labels import spelling_key
from lowdim.runtime.errors import listed


def one_spelling(name: str, column: pa.ChunkedArray, notes: list[str]) -> pa.ChunkedArray:
    """Values that differ only in case, spaces, Unicode form or a full stop become the commonest."""
    if not pa.types.is_string(column.type):
        return column
    column = pc.utf8_normalize(column, "NFC")
    counts = sorted(
        pc.value_counts(column.drop_null()).to_pylist(), key=lambda entry: -entry["counts"]
    )
    usual: dict[str, str] = {}
    spelling = {
        entry["values"]: usual.setdefault(spelling_key(entry["values"]), entry["values"])
        for entry in counts
    }
    changed = [typed for typed, meant in spelling.items() if typed != meant]
    if not changed:
        return column
    meant = [spelling[typed] for typed in changed]
    notes.append(f"In {name!r}, {listed(changed, 3)} counted as {listed(meant, 3)}.")
    return pc.take(pa.array(spelling.values()), pc.index_in(column, pa.array(list(spelling))))
