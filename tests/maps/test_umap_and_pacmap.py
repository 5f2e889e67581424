import numpy as np
import pytest
import scipy.sparse as sp
from scipy.optimize import approx_fprime, brentq
from scipy.spatial.distance import cdist
from sklearn.manifold import trustworthiness
from sklearn.neighbors import KNeighborsClassifier

from lowdim import UMAP, InputError, PaCMAP, neighbor_graph
from lowdim.maps import pacmap
from lowdim.maps.base import FitContext
from lowdim.maps.pacmap import mid_near_pairs, near_pairs
from lowdim.maps.points import from_planes, to_planes
from lowdim.maps.umap import curve
from lowdim.maps.umap_schedule import WHOLE
from lowdim.neighbors.top_k import Nearest


def measured(optimizer, step, columns):
    optimizer.gradient[:] = 0
    for task in optimizer.measure(step):
        task()
    return from_planes(optimizer.gradient, columns)


def slope(loss, Y):
    def of_flat(flat):
        return loss(cdist(*[flat.reshape(Y.shape)] * 2, "sqeuclidean"))

    return approx_fprime(Y.ravel(), of_flat, 1e-7).reshape(Y.shape)


@pytest.fixture
def ties(rng):
    upper = np.triu(rng.random((25, 25)) * (rng.random((25, 25)) < 0.7), 1)
    return upper + upper.T


@pytest.mark.parametrize("columns", [2, 3])
def test_umap_pulls_along_the_gradient_of_the_cross_entropy(columns, ties, rng):
    Y, (a, b) = rng.normal(size=(25, columns)), curve(1.0, 0.1)
    optimizer = UMAP(repulsion_strength=0)._optimizer(
        sp.csr_array(ties), to_planes(Y), FitContext(Y, rng)
    )
    expected = slope(lambda squares: np.sum(ties * np.log1p(a * squares**b)), Y)
    np.testing.assert_allclose(measured(optimizer, 0, columns), expected, atol=5e-3)


def test_umap_pushes_along_that_gradient_on_average(ties, rng):
    # Far enough apart that the cap on the push plays no part.
    Y, (a, b) = 3.0 * np.argwhere(np.ones((5, 5))), curve(1.0, 0.1)
    assert WHOLE.softening < 0.01 * 3**2
    pull, both = (
        UMAP(repulsion_strength=gamma)._optimizer(
            sp.csr_array(ties), to_planes(Y), FitContext(Y, rng)
        )
        for gamma in (0, 1)
    )
    push = np.mean([measured(both, 0, 2) for _ in range(4000)], axis=0) - measured(pull, 0, 2)

    def loss(squares):
        return np.log1p(1 / (a * squares[np.triu_indices(25, 1)] ** b)).sum()

    expected = 5 * ties.sum(axis=1)[:, None] / 25 * slope(loss, Y)
    assert np.linalg.norm(push - expected) < 0.03 * np.linalg.norm(expected)


def test_umaps_curve_is_the_published_one():
    np.testing.assert_allclose(curve(1.0, 0.1), [1.577, 0.895], atol=1e-3)


@pytest.mark.parametrize("spread", [0.001, 100, 1000])
def test_umap_is_as_good_at_any_spread(spread, digits):
    X, y = digits[:2]
    points = UMAP(spread=spread, min_dist=spread / 10).fit_transform(X)
    assert np.mean(KNeighborsClassifier().fit(points, y).predict(None) == y) > 0.97


def test_umaps_graph_follows_its_definition(rng):
    X = rng.normal(size=(70, 4))
    memberships = np.zeros((70, 70))
    for row, distances in enumerate(cdist(X, X)):
        near = np.argsort(distances)[1:15]
        gaps = distances[near] - distances[near[0]]
        sigma = brentq(lambda s, gaps=gaps: np.exp(-gaps / s).sum() - np.log2(15), 1e-4, 99)
        memberships[row, near] = np.exp(-gaps / sigma)
    expected = 1 - (1 - memberships) * (1 - memberships.T)
    np.testing.assert_allclose(UMAP(n_epochs=1).fit(X).graph_.toarray(), expected, atol=2e-4)


def test_labels_count_only_when_supervised_and_may_be_unknown(rng):
    X, y = rng.normal(size=(400, 4)), rng.integers(2, size=400)
    np.testing.assert_array_equal(UMAP().fit_transform(X, y), UMAP().fit_transform(X))
    points = UMAP(supervised=True).fit_transform(X, np.where(np.arange(400) < 380, y, -1))
    assert np.mean(KNeighborsClassifier().fit(points[:380], y[:380]).predict(None) == y[:380]) > 0.9
    for labels in None, X[:, 0]:
        with pytest.raises(InputError, match="supervised"):
            UMAP(supervised=True).fit(X, labels)


@pytest.mark.parametrize(("step", "near", "mid"), [(0, 2, 1000), (150, 3, 3), (300, 1, 0)])
@pytest.mark.parametrize("columns", [2, 3])
def test_pacmap_follows_the_gradient_of_its_loss(step, near, mid, columns, ties, rng):
    Y, components = 3 * rng.normal(size=(25, columns)), rng.normal(size=(25, 16)).astype(np.float32)
    # Three far partners for each of four neighbours, both ways, make every pair a far pair.
    model = PaCMAP(n_neighbors=4, FP_ratio=3)
    points = to_planes(Y)
    optimizer = model._optimizer(
        sp.csr_array(ties), points, FitContext(components, np.random.default_rng(1))
    )
    points[:] = to_planes(Y)
    same_draws = np.random.default_rng(1)
    crowd = np.sort(same_draws.permutation(25))
    mid_near = mid_near_pairs(components, crowd, 2, same_draws).toarray()

    def loss(squares):
        d = squares + 1
        return np.sum(
            near * ties / 2 * d / (10 + d) + mid * mid_near * d / (10_000 + d) + 0.5 / (1 + d)
        )

    np.testing.assert_allclose(measured(optimizer, step, columns), slope(loss, Y), atol=1e-3)


def test_a_crowd_of_partners_gives_as_good_a_map(digits, monkeypatch):
    X = digits[0]
    whole = trustworthiness(X, PaCMAP().fit_transform(X))
    monkeypatch.setattr(pacmap, "POOL_SIZE", 1000)
    assert trustworthiness(X, PaCMAP().fit_transform(X)) == pytest.approx(whole, abs=0.01)


def test_pacmaps_near_pairs_are_nearest_by_scaled_distance(rng):
    X = rng.normal(size=(50, 3)) * rng.random((50, 1))
    graph, distances = neighbor_graph(X, 49), cdist(X, X)
    sigma = graph.distances[:, 3:6].mean(axis=1)
    expected = np.argsort(distances**2 / np.outer(sigma, sigma))[:, 1:11]
    found = near_pairs(Nearest(graph.indices, graph.distances), 10).indices.reshape(50, 10)
    np.testing.assert_array_equal(np.sort(found), np.sort(expected))


def test_a_mid_near_partner_is_the_second_nearest_of_six(rng):
    X = rng.normal(size=(600, 16)).astype(np.float32)
    ranks = cdist(X, X).argsort().argsort()[mid_near_pairs(X, np.arange(600), 5, rng).nonzero()]
    assert ranks.min() > 0
    assert ranks.mean() / 600 == pytest.approx(2 / 7, abs=0.01)
