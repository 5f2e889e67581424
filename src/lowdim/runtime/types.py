"""Names for the kinds of array that the layers pass to each other."""

from typing import Any

from numpy.typing import NDArray

type Array = NDArray[Any]
type Sparse = Any  # a SciPy CSR matrix or array; SciPy ships no types
type Matrix = Any  # an Array or a Sparse
