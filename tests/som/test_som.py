import numpy as np
import pytest
import scipy.sparse as sp
from scipy.spatial.distance import cdist
from scipy.special import softmax

from lowdim import SOM, HierarchicalSOM
from lowdim.rows.blocks import MemoryRows
from lowdim.som.batch import blurred, totals_of
from lowdim.som.grid import Grid
from lowdim.som.online import pull

GRID = Grid(4, 3, "rectangular")


def closeness(radius):
    places = np.argwhere(np.ones((4, 3)))
    return np.exp(-cdist(places, places, "sqeuclidean") / (2 * radius**2))


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_a_batch_epoch_follows_the_rule(form, rng):
    X, weights = rng.normal(size=(90, 5)), rng.normal(size=(12, 5))
    shares = closeness(1.3)[:, cdist(X, weights).argmin(axis=1)]
    expected = shares @ X / shares.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(
        blurred(totals_of(MemoryRows(form(X)), weights), GRID, 1.3), expected
    )


@pytest.mark.parametrize("topology", ["rectangular", "hexagonal"])
@pytest.mark.parametrize("radius", [0.1, 1, 4])
@pytest.mark.parametrize("hit", [20, 250])
def test_the_neighbourhood_is_a_gaussian_even_far_from_all_rows(topology, radius, hit, rng):
    grid, totals = Grid(40, 15, topology), np.zeros((600, 3))
    totals[:hit] = np.column_stack([rng.normal(size=(hit, 2)), np.ones(hit)])
    squares = cdist(grid.positions, grid.positions[:hit], "sqeuclidean")
    expected = softmax(-squares / (2 * radius**2), axis=1) @ totals[:hit, :2]
    np.testing.assert_allclose(blurred(totals, grid, radius), expected, atol=1e-9)


def test_online_steps_follow_the_rule(rng):
    X, weights = (
        rng.normal(size=(30, 5)).astype(np.float32),
        rng.normal(size=(12, 5)).astype(np.float32),
    )
    expected = weights.astype(float)
    for row in X:
        expected += (
            0.2 * closeness(1.3)[cdist([row], expected).argmin(), :, None] * (row - expected)
        )
    pull(weights, X, GRID.squared_distances.astype(np.float32), np.full(30, 0.2), np.full(30, 1.3))
    np.testing.assert_allclose(weights, expected, atol=1e-5)


@pytest.mark.parametrize("training", ["batch", "online"])
@pytest.mark.parametrize("topology", ["rectangular", "hexagonal"])
@pytest.mark.parametrize("offset", [0, 1e8])
def test_the_map_unfolds_over_a_sheet(training, topology, offset, rng):
    X = rng.random((1500, 2)) + offset
    som = SOM((8, 8), training=training, topology=topology).fit(X)
    distances = cdist(X, som.weights_.reshape(64, 2))
    np.testing.assert_array_equal(som.predict(X), distances.argmin(axis=1))
    assert som.quantization_error(X) == pytest.approx(distances.min(axis=1).mean(), rel=1e-5)
    assert som.quantization_error(X) < 0.07
    assert som.topographic_error(X) < 0.05


def test_neurons_spread_within_clusters_that_are_far_tighter_than_8_bits_could_show(rng):
    sheet = rng.random((4000, 2)) @ rng.normal(size=(2, 200))
    X = sheet + 300 * rng.normal(size=(2, 200))[np.arange(4000) % 2]
    error = SOM((20, 20), final_radius=0.3).fit(X).quantization_error(X)
    assert error < 0.2 * np.linalg.norm(sheet - sheet.mean(axis=0), axis=1).mean()


def test_online_training_stops_at_its_tolerance(rng):
    X = rng.random((500, 2))
    assert (
        SOM(training="online", tol=0.1).fit(X).n_iter_
        < SOM(training="online", tol=0).fit(X).n_iter_
    )


@pytest.mark.parametrize(("topology", "around"), [("rectangular", 8), ("hexagonal", 6)])
def test_the_u_matrix_looks_at_the_neurons_that_touch(topology, around):
    som = SOM((5, 5), topology=topology).fit([[0.0], [1.0]])
    som.weights_[:] = 0
    som.weights_[2, 2] = around
    assert sorted(som.u_matrix_[som.u_matrix_ > 0]) == [1] * around + [around]


def test_crowded_neurons_with_mixed_labels_get_children(rng):
    sizes = [30, 70, 150, 150]
    X = np.repeat([[0, 0], [0, 50], [50, 0], [50, 50]], sizes, axis=0) + rng.normal(size=(400, 2))
    labels = [["a"], ["a", "b"]] * 125 + [["a"], []] * 75
    model = HierarchicalSOM((2, 2)).fit(X, labels)
    bmus = model.root_.predict(X)
    hits = np.bincount(bmus)
    expected = {n for n in np.flatnonzero(hits > 50) if (bmus[1:250:2] == n).any()}
    assert set(model.children_) == expected != set()
    for neuron, child in model.children_.items():
        assert child.shape == ((4, 4) if hits[neuron] <= 100 else (6, 6))
    assert (
        set(HierarchicalSOM((2, 2)).fit(X).children_) == set(np.flatnonzero(hits > 50)) != expected
    )

    histograms = model.transform(X).toarray()
    np.testing.assert_array_equal(histograms[:, :4].argmax(axis=1), bmus)
    np.testing.assert_array_equal(histograms.sum(axis=1), 1 + np.isin(bmus, list(expected)))


def test_batches_of_one_class_at_a_time_leave_room_for_all(digits):
    (X, y), som = digits, SOM((8, 8))
    for digit in range(10):
        som.partial_fit(X[y == digit])
    assert som.quantization_error(X) < 1.05 * SOM((8, 8)).fit(X).quantization_error(X)
    assert som.topographic_error(X) < 0.15
