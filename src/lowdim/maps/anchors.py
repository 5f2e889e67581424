"""The rows behind a finished map, which new rows are placed among."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lowdim.neighbors.best import Effort, Nearest
from lowdim.neighbors.graph import Index, build_index
from lowdim.runtime.types import Array, Matrix

RECALL = 0.99
# True neighbours that are harder to find than this are hardly nearer than the rows that are found,
# and no flat map could show the difference. The cap keeps the time linear on such data.
MOST_COMPARED = 12_000


@dataclass(frozen=True, eq=False)
class Anchors:
    rows: Matrix  # distinct; for precomputed distances, only their count matters
    sources: Array  # the input row that each came from
    metric: str
    seed: int

    def __post_init__(self) -> None:
        # These may come from a file, and kernels trust that they agree.
        if self.sources.shape != self.rows.shape[:1] or self.rows.dtype.kind != "f":
            raise ValueError("Each anchor needs one row of floats and one source.")

    @cached_property
    def index(self) -> Index:
        return build_index(self.rows, self.metric, np.random.default_rng(self.seed))

    def nearest(self, X: Matrix, count: int) -> Nearest:
        if self.rows.dtype == np.float32 and X.dtype != np.float32 and abs(X).max() < 1e38:
            X = X.astype(np.float32)  # so that a training row is recognised
        queries = X[:, self.sources] if self.metric == "precomputed" else X
        return self.index.search(
            queries, min(count, len(self.sources)), Effort(RECALL, MOST_COMPARED)
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "index"}
