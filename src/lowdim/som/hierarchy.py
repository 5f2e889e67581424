"""A self-organising map whose crowded neurons each have a small map of their own."""

from dataclasses import KW_ONLY, dataclass
from math import prod
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse as sp

from lowdim.features.labels import Labels
from lowdim.rows.blocks import MemoryRows
from lowdim.rows.dask import blockwise, no_sparse_rows
from lowdim.runtime.checks import check_count, check_matrix, generator
from lowdim.runtime.estimator import GivesSparseRows, Reducer, threaded
from lowdim.runtime.state import INPUT_COLUMNS, Lengths, Saved, are_indices_below, declared
from lowdim.runtime.threads import parallel_map
from lowdim.runtime.types import Array, Matrix, Sparse
from lowdim.som.grid import Grid, Neurons
from lowdim.som.som import SOM

SMALL_CHILD, LARGE_CHILD = (4, 4), (6, 6)


@dataclass(eq=False, repr=False)
class HierarchicalSOM(GivesSparseRows, Reducer):
    """Two levels of self-organising maps, which turn rows into hit histograms.

    Parameters
    ----------
    shape : (rows, columns)
        Of the first level.
    child_shape : (rows, columns) or "auto"
        "auto" is 4 x 4 for a neuron with up to twice `crowded` rows, and 6 x 6 beyond.
    crowded : int
        A neuron gets a child map if more rows than this hit it and, where `fit` is given labels,
        they are of two categories or more.
    topology, training : as in SOM

    Attributes
    ----------
    root_ : SOM
    children_ : dict from the number of a neuron of `root_` to its SOM
    """

    shape: tuple[int, int] = (25, 20)
    _: KW_ONLY
    child_shape: tuple[int, int] | str = "auto"
    crowded: int = 50
    topology: str = "rectangular"
    training: str = "batch"
    random_state: Any = 0
    n_jobs: int | None = -1
    verbose: bool | None = None

    saved_state: ClassVar = INPUT_COLUMNS | declared(
        "root_", "children_", Saved("_occupied", "occupied")
    )

    def _is_consistent(self, lengths: Lengths) -> bool:
        neurons = np.append(self._occupied, list(self.children_)).astype(int)
        is_as_wide = self.root_.n_features_in_ == lengths["features"]
        return is_as_wide and are_indices_below(neurons, _size(self.root_))

    @threaded
    def fit(self, X: Any, y: Any = None) -> Self:
        """`y`, if given, has a label or a list of labels for each row."""
        X = check_matrix(X, self)
        crowded = check_count("crowded", self.crowded, 0)
        if self.child_shape != "auto":
            Grid.checked(self.child_shape, self.topology)
        labels = None if y is None else Labels.parse(y, X.shape[0])
        seed = int(generator(self.random_state).integers(2**62))

        def trained(shape: Any, rows: Any, seed: int) -> SOM:
            som = SOM(shape, topology=self.topology, training=self.training, random_state=seed)
            return som.fit(rows)

        def child_of(neuron: int) -> SOM:
            rows = X[np.flatnonzero(bmus == neuron)]
            by_size = SMALL_CHILD if rows.shape[0] <= 2 * crowded else LARGE_CHILD
            return trained(
                by_size if self.child_shape == "auto" else self.child_shape, rows, seed + 1 + neuron
            )

        self.root_ = trained(self.shape, X, seed)
        bmus = self.root_.predict(X)
        self._occupied = np.unique(bmus)
        parents = np.flatnonzero(np.bincount(bmus) > crowded).tolist()
        if labels is not None:
            parents = [neuron for neuron in parents if _is_mixed(labels, bmus == neuron)]
        self.children_ = dict(zip(parents, parallel_map(child_of, parents), strict=True))
        return self

    @blockwise(no_sparse_rows)
    @threaded
    def transform(self, X: Any) -> Sparse:
        """A 1 at each row's nearest neuron and, if that has a child map, a 1 at its nearest there.

        The columns are the neurons of `root_`, then those of each of `children_` in turn. A
        neuron of `root_` that no training row hit says nothing about a row, and is passed over.
        """
        X = check_matrix(X, self, fitting=False)
        neurons, child_neurons = self._locate(X)
        firsts = np.zeros(_size(self.root_), np.intp)
        sizes = [_size(self.root_), *map(_size, self.children_.values())]
        firsts[list(self.children_)] = np.cumsum(sizes)[:-1]
        columns = np.column_stack([neurons, firsts[neurons] + child_neurons]).astype(np.int32)
        hit = np.column_stack([neurons, child_neurons]) >= 0
        starts = np.append(0, hit.sum(axis=1).cumsum()).astype(np.int32)
        hits = np.ones(starts[-1], X.dtype), columns[hit], starts
        return sp.csr_array(hits, shape=(len(neurons), sum(sizes)))

    @threaded
    def locate(self, X: Any) -> tuple[Array, Array]:
        """Each row's neuron of `root_`, and its neuron in that one's child map, or -1."""
        return self._locate(check_matrix(X, self, fitting=False))

    def _locate(self, X: Matrix) -> tuple[Array, Array]:
        occupied = Neurons(self.root_.weights_.reshape(-1, X.shape[1])[self._occupied])
        neurons = self._occupied[
            MemoryRows(X).stack(lambda block: occupied.nearest(block)[0][:, 0])
        ]
        child_neurons = np.full(len(neurons), -1)
        for neuron, child in self.children_.items():
            if len(members := np.flatnonzero(neurons == neuron)):
                child_neurons[members] = child.predict(X[members])
        return neurons, child_neurons

    @property
    def _n_features_out(self) -> int:
        return sum(map(_size, [self.root_, *self.children_.values()]))


def _size(som: SOM) -> int:
    return prod(som.weights_.shape[:2])


def _is_mixed(labels: Labels, members: Array) -> bool:
    lists = (labels.lists[row] for row in np.flatnonzero(members[labels.rows]))
    return len({label for some in lists for label in some}) > 1
