"""The reference set: the training rows of a finished map, among which new rows are placed."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from lowdim.neighbors.duplicates import HashTable, row_hashes
from lowdim.neighbors.graph import Index, build_index
from lowdim.neighbors.top_k import Effort, Nearest
from lowdim.runtime.state import Lengths, Saved, declared
from lowdim.runtime.types import Array, Matrix

RECALL = 0.99
# True neighbours that are harder to find than this are hardly nearer than the rows that are found,
# and no flat map could show the difference. The cap keeps the time linear on such data.
MOST_COMPARED = 12_000


@dataclass(frozen=True, eq=False)
class ReferenceSet:
    rows: Matrix  # distinct; for precomputed distances, only their count matters
    sources: Array  # the input row that each came from
    metric: str
    seed: int

    saved_state: ClassVar = declared(
        Saved("rows", "points width"), Saved("sources", "points"), "metric", "seed"
    )

    def _is_consistent(self, lengths: Lengths) -> bool:
        is_as_wide = self.metric == "precomputed" or lengths["width"] == lengths["features"]
        return is_as_wide and self.rows.dtype.kind == "f"

    @cached_property
    def index(self) -> Index:
        return build_index(self.rows, self.metric, np.random.default_rng(self.seed))

    @cached_property
    def _by_hash(self) -> HashTable:
        return HashTable(row_hashes(self.rows, self.metric))

    def comparable(self, X: Matrix) -> Matrix:
        """The rows in the reference set's precision, so that a training row is recognised."""
        is_finer = self.rows.dtype == np.float32 and X.dtype != np.float32
        return X.astype(np.float32) if is_finer and abs(X).max() < 1e38 else X

    def with_hashes(self, hashes: Array) -> Array:
        """The reference row with each hash, or -1. A search might miss a row's own copy."""
        if self.metric == "precomputed":
            return np.full(len(hashes), -1)
        return self._by_hash.find(hashes)

    def nearest(self, X: Matrix, count: int) -> Nearest:
        queries = X[:, self.sources] if self.metric == "precomputed" else X
        effort = Effort(RECALL, MOST_COMPARED)
        return self.index.search(queries, min(count, len(self.sources)), effort)

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}
