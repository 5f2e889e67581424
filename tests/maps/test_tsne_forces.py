import numpy as np
import pytest
import scipy.sparse as sp
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from scipy.special import rel_entr
from scipy.stats import entropy

from lowdim import TSNE, neighbor_graph
from lowdim.maps.affinities import conditional_probabilities
from lowdim.maps.field import Field
from lowdim.maps.pairs import TSNE_ATTRACTION, Loss, Pairs, force_tasks
from lowdim.maps.points import from_planes, to_planes
from lowdim.maps.repulsion import Repulsion
from lowdim.neighbors.top_k import Nearest


def affinities_of(X, perplexity, faintest=0):
    graph = neighbor_graph(X, 3 * perplexity)
    return conditional_probabilities(
        Nearest(graph.indices, graph.distances), perplexity, faintest, len(X)
    )


def joint(X, perplexity):
    conditional = affinities_of(X, perplexity).toarray().astype(float)
    return (conditional + conditional.T) / (2 * len(X))


def kl_divergence(P, Y):
    closeness = 1 / (1 + cdist(Y, Y, "sqeuclidean")) - np.eye(len(Y))
    return rel_entr(P, closeness / closeness.sum()).sum()


@pytest.mark.parametrize("perplexity", [2, 30, 100])
def test_affinities_are_gaussian_with_the_asked_perplexity(perplexity, rng):
    X = rng.normal(size=(400, 6))
    weights = affinities_of(X, perplexity).toarray()
    np.testing.assert_allclose(weights.sum(axis=1), 1, rtol=1e-5)
    np.testing.assert_allclose(np.exp(entropy(weights, axis=1)), perplexity, rtol=1e-3)
    near = weights[0] > 1e-20
    squares = cdist(X[:1], X[near], "sqeuclidean")[0]
    assert np.corrcoef(squares, np.log(weights[0, near]))[0, 1] == pytest.approx(-1, abs=1e-6)


def test_pooling_faint_affinities_keeps_their_pull_with_fewer_pairs(digits):
    X = digits[0]
    full, pooled = affinities_of(X, 30), affinities_of(X, 30, faintest=1 / 120)
    assert pooled.nnz < 0.6 * full.nnz
    reach = [weights.multiply(cdist(X, X)).sum(axis=1) for weights in (full, pooled)]
    np.testing.assert_allclose(*reach, rtol=0.01)


@pytest.mark.parametrize("columns", [1, 2, 3, 5])
def test_the_forces_are_the_gradient_of_the_divergence(columns, rng):
    P, Y = joint(rng.normal(size=(37, 4)), 7), rng.normal(size=(37, columns))
    points = to_planes(Y)
    pull, repulsion = np.zeros_like(points), Repulsion(points)
    for task in (
        force_tasks(
            [(Pairs(sp.csr_array(P * len(Y))), Loss(TSNE_ATTRACTION), points)], points, pull
        )
        + repulsion.tasks()
    ):
        task()
    force = from_planes(pull - repulsion.push / repulsion.mean_potential(), columns)
    slope = approx_fprime(Y.ravel(), lambda flat: kl_divergence(P, flat.reshape(Y.shape)), 1e-7)
    np.testing.assert_allclose(4 / len(Y) * force.ravel(), slope, atol=1e-6)


@pytest.mark.parametrize("spread", [(1e-3, 1e-3), (1, 1), (8, 8), (30, 30), (40, 0)])
def test_the_grid_agrees_with_the_sum_over_all_pairs(spread, rng):
    centers = rng.normal(size=(12, 2))[rng.integers(12, size=3000)]
    points = ((centers + 0.15 * rng.normal(size=(3000, 2))) * spread).astype(np.float32)
    offsets = points[:, None].astype(float) - points
    closeness = 1 / (1 + np.square(offsets).sum(axis=2))
    expected = np.einsum("ij,ijk->ik", closeness**2, offsets)

    push, potential = np.empty_like(points), np.empty(len(points), np.float32)
    Field(points).read(points, push, potential)
    np.testing.assert_allclose(potential, closeness.sum(axis=1), rtol=0.02)
    assert np.linalg.norm(push - expected) < 0.03 * np.linalg.norm(expected)


def test_the_reported_divergence_is_that_of_the_map(digits):
    X = digits[0][:400]
    model = TSNE().fit(X)
    assert model.kl_divergence_ == pytest.approx(
        kl_divergence(joint(X, 30), model.embedding_), rel=2e-3
    )


def test_exaggeration_does_not_crush_rows_that_have_no_clusters(rng):
    X = rng.normal(size=(800, 40)) * np.linspace(2, 1, 40)
    extents = []
    points = TSNE(
        callback=lambda step, points: extents.append(np.ptp(points, axis=0))
    ).fit_transform(X)
    assert np.min(extents) > 1e-6
    assert len(np.unique(points, axis=0)) == 800
