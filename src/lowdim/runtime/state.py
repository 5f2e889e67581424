"""How a class declares what of it goes into a model file.

A class that can be saved has `saved_state`, which gives each value a name in the file. Only those
names are part of the format, so attributes and classes can be renamed without breaking a file. It
may also have `_is_consistent(lengths)`, which is asked on loading, since kernels trust their input.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from lowdim.runtime.types import Array

Lengths = dict[str, int]  # of each named axis


class Saved(NamedTuple):
    attribute: str
    # For an array, a word for each axis. Within a model, axes of one name have one length.
    axes: str | None = None
    # For a dataclass, or a list or dict of them: its class, or a function that gives that.
    part: Any = None
    optional: bool = False  # whether it may be None, or not set
    prepare: Callable[[Any], Any] | None = None  # applied to the value before it is saved


State = dict[str, Saved]


def declared(*entries: str | Saved, **renamed: str | Saved) -> State:
    """A state whose entries are named by keyword, or else by attribute less underscores."""

    def as_saved(entry: str | Saved) -> Saved:
        return Saved(entry) if isinstance(entry, str) else entry

    named = {entry.attribute.strip("_"): entry for entry in map(as_saved, entries)}
    return named | {name: as_saved(entry) for name, entry in renamed.items()}


# What scikit-learn's input check records. The axis "features" has the length of the first.
INPUT_COLUMNS = declared("n_features_in_", Saved("feature_names_in_", optional=True))


def are_indices_below(indices: Array, limit: int) -> bool:
    return indices.dtype.kind in "iu" and bool(0 <= indices.min() <= indices.max() < limit)
