"""Names for the kinds of array that the layers pass to each other."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Sparse: TypeAlias = Any  # a SciPy CSR matrix or array; SciPy ships no types
Matrix: TypeAlias = Any  # an Array or a Sparse
