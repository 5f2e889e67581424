import numpy as np
import pytest

from lowdim.neighbors.flat import FlatIndex
from lowdim.neighbors.metrics import ABSOLUTE
from lowdim.neighbors.reservoir import Reservoirs

DISTANCES = {
    "random": lambda rng, size: rng.random(size),
    "falling": lambda rng, size: np.linspace(9, 1, size),
    "few values": lambda rng, size: rng.integers(4, size=size),
    "all zero": lambda rng, size: np.zeros(size),
    "all alike": lambda rng, size: np.ones(size),
    "any scale": lambda rng, size: 10 ** rng.uniform(-35, 35, size),
    "one bit apart": lambda rng, size: 1 + 2.0**-23 * rng.integers(3, size=size),
}


@pytest.mark.parametrize("kind", DISTANCES)
@pytest.mark.parametrize(("wanted", "size"), [(1, 5000), (16, 17), (16, 5000), (700, 5000)])
def test_a_search_keeps_what_a_stable_sort_puts_first(kind, wanted, size, rng):
    distances = DISTANCES[kind](rng, size).astype(np.float32)
    found = FlatIndex(distances[:, None], ABSOLUTE).search(np.zeros((1, 1)), wanted)
    expected = np.argsort(distances, kind="stable")[:wanted]
    np.testing.assert_array_equal(found.indices[0], expected)
    np.testing.assert_array_equal(found.distances[0], distances[expected])


@pytest.mark.parametrize("size", [12, 90])
def test_a_list_of_too_few_rows_ends_in_none(size):
    indices, distances = np.full((1, size), -1), np.full((1, size), np.inf)
    indices[0, [3, 7]], distances[0, [3, 7]] = (5, 6), (2, 1)
    found = Reservoirs.holding(indices, distances, 4).nearest()
    assert found.indices.tolist() == [[6, 5, -1, -1]]
    assert found.distances.tolist() == [[1, 2, np.inf, np.inf]]
