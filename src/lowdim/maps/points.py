"""A layout in the making: float32 coordinates, shaped (planes, rows, 2).

Coordinates go in pairs so that one load fetches a point of the usual two-column map. An odd
column is paired with zeros, on which no force ever acts.
"""

import numpy as np

from lowdim.runtime.types import Array


def to_planes(coordinates: Array) -> Array:
    rows, columns = coordinates.shape
    even = np.pad(coordinates.astype(np.float32), [(0, 0), (0, columns % 2)])
    return np.ascontiguousarray(even.reshape(rows, -1, 2).transpose(1, 0, 2))


def from_planes(points: Array, columns: int) -> Array:
    return points.transpose(1, 0, 2).reshape(points.shape[1], -1)[:, :columns].copy()
