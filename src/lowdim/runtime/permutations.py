"""Two uses of `argsort` that have much quicker forms. Lengths and keys are below 2**31."""

import numpy as np

from lowdim.runtime.types import Array


def inverse(permutation: Array) -> Array:
    places = np.empty(len(permutation), np.int32)
    places[permutation] = np.arange(len(permutation), dtype=np.int32)
    return places


def stable_order(keys: Array) -> Array:
    """The positions of integers in order of size. NumPy sorts values with SIMD, but not stably."""
    packed = keys.astype(np.int64) << 32 | np.arange(len(keys), dtype=np.int32)
    packed.sort()
    return packed.astype(np.int32)
