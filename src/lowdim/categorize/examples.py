"""What a model keeps of its training rows: enough to know them again, and to find like ones."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse as sp

from lowdim.neighbors.dense import DenseIndex
from lowdim.neighbors.top_k import EXACT, Nearest
from lowdim.rows.blocks import dense
from lowdim.rows.lengths import unit_rows
from lowdim.runtime.state import Saved, declared
from lowdim.runtime.types import Array, Matrix, Sparse

COLUMNS = 100
FAINTEST = 1e-4


@dataclass(frozen=True, eq=False)
class Examples:
    keys: Array  # a hash of each row
    positions: Array  # in the training input, where some rows may have had no label
    rows: Array  # reduced, in half precision
    labels: Sparse
    held_out: Sparse  # each row's probabilities, from a model that did not see it

    saved_state: ClassVar = declared(
        Saved("keys", "examples"),
        Saved("positions", "examples"),
        Saved("rows", "examples directions"),
        Saved("labels", "examples labels"),
        Saved("held_out", "examples labels"),
    )

    @classmethod
    def of(
        cls, keys: Array, positions: Array, rows: Matrix, truth: Array, probabilities: Array
    ) -> Self:
        held_out = sp.csr_array(
            np.where(probabilities > FAINTEST, probabilities, 0).astype(np.float32)
        )
        return cls(
            keys, positions, _directions(rows).astype(np.float16), sp.csr_array(truth), held_out
        )

    def nearest(self, rows: Matrix, count: int) -> Nearest:
        """The training rows nearest to each row, by cosine distance."""
        index = DenseIndex(self.rows.astype(np.float32), "cosine")
        return index.search(_directions(rows), min(count, len(self.rows)), EXACT)


def _directions(rows: Any) -> Array:
    return unit_rows(dense(rows[:, :COLUMNS])).astype(np.float32)
