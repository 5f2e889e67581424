"""Labels as people give them: one for each row, or a list, or none yet."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import scipy.sparse as sp

from lowdim.features.unicode import normalized
from lowdim.runtime.errors import InputError
from lowdim.runtime.types import Array, Sparse

# In shorter values, such as the genotypes AA and Aa, case may be the whole point.
SHORTEST_WORD = 3


def is_blank(value: Any) -> bool:
    """Whether the value is None, NaN, pandas' NA, or a string of spaces."""
    if isinstance(value, str):
        return not value.strip()
    if isinstance(value, float | np.floating):
        return bool(np.isnan(value))
    return value is None or type(value).__name__ == "NAType"


def spelling_key(value: str) -> str:
    """What the ways of typing one category have in common."""
    plain = " ".join(normalized("NFKC", value).split())
    word = plain.removesuffix(".")
    return word.casefold() if len(word) >= SHORTEST_WORD else plain


def loose_key(value: str) -> str:
    """The spelling key, under which 1, 1.0 and true are also the same."""
    key = re.sub(r"^(-?\d+)\.0$", r"\1", spelling_key(value))
    return {"true": "1", "false": "0"}.get(key, key)


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _is_ticks(row: Any) -> bool:
    return isinstance(row, list) and len(row) > 1 and all(cell in (0, 1) for cell in row)


def _plain(label: Any) -> Any:
    label = label.item() if isinstance(label, np.generic) else label
    if not isinstance(label, str | int | float):
        raise InputError(f"A label must be a string or a number, not a {type(label).__name__}.")
    return label


def _distinct(labels: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(_plain(label) for label in labels if not is_blank(label)))


@dataclass(frozen=True)
class Labels:
    """The labels of the rows that have been labelled. An empty list means "no category"."""

    rows: Array
    lists: list[list[Any]]
    several: bool  # whether they were given as lists

    @classmethod
    def parse(cls, y: Any, count: int) -> Self:
        if hasattr(y, "__array__") and not isinstance(y, Iterable):
            y = np.asarray(y)
        if len(getattr(y, "shape", ())) == 2:
            if y.shape[1] != 1 or sp.issparse(y):
                raise InputError("Give a label or a list of labels for each row, not a matrix.")
            y = np.asarray(y)[:, 0]
        if not _is_list(y):
            raise InputError(f"Expected a label for each row, not a {type(y).__name__}.")
        y = y.tolist() if isinstance(y, np.ndarray) and y.dtype.kind in "iuU" else y
        given = y.to_pylist() if hasattr(y, "to_pylist") else list(y)
        if len(given) != count:
            raise InputError(f"There are {count:,} rows but {len(given):,} labels.")
        if _is_list(given[0] if given else None) and all(_is_ticks(row) for row in given):
            raise InputError("Give each row a list of its labels, not a matrix of zeros and ones.")
        if set(map(type, given)) <= {str, int, type(None)}:  # the usual case, and much quicker
            blanks = set(filter(is_blank, set(given)))
            rows = [row for row, value in enumerate(given) if value not in blanks]
            return cls(np.array(rows, np.intp), [[given[row]] for row in rows], False)
        rows = [row for row, value in enumerate(given) if not is_blank(value)]
        lists = [_distinct(given[row] if _is_list(given[row]) else [given[row]]) for row in rows]
        return cls(np.array(rows, np.intp), lists, any(_is_list(given[row]) for row in rows))

    def by_row(self, count: int, as_lists: bool) -> list[Any]:
        """Each row's list or its one label, and None for the rows that have not been labelled."""
        labels: list[Any] = [None] * count
        for row, some in zip(self.rows, self.lists, strict=True):
            labels[row] = some if as_lists or not some else some[0]
        return labels

    def by_frequency(self) -> list[Any]:
        counts = Counter(label for some in self.lists for label in some)
        return sorted(counts, key=lambda label: (-counts[label], str(label)))

    def classes(self) -> list[Any]:
        try:
            return sorted(self.by_frequency())
        except TypeError:
            raise InputError("The labels mix numbers and strings. Use one or the other.") from None

    def only(self, kept: Iterable[Any]) -> Self:
        """The labels that are `kept`. If a row loses its only label, all rows then have lists."""
        wanted = set(kept)
        lists = [[label for label in some if label in wanted] for some in self.lists]
        return replace(self, lists=lists, several=self.several or not all(lists))

    def indicator(self, classes: Sequence[Any]) -> Sparse:
        """(labelled rows, classes), with 1 where the row has the label."""
        column = {label: number for number, label in enumerate(classes)}
        columns = np.array([column[label] for some in self.lists for label in some], np.int32)
        starts = np.cumsum([0, *map(len, self.lists)])
        shape = len(self.lists), len(classes)
        return sp.csr_array((np.ones(len(columns)), columns, starts), shape=shape)
