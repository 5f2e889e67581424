import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.datasets import make_swiss_roll
from sklearn.neighbors import kneighbors_graph

from lowdim import TSNE, UMAP
from lowdim.maps.affinities import symmetrize
from lowdim.maps.coarsening import coarsened
from tests.measures import neighbors_of, vote


def test_symmetrising_combines_the_two_directions_of_unsorted_and_repeated_entries(rng):
    columns, weights = rng.integers(50, size=400), rng.random(400, np.float32)
    directed = sp.csr_array((weights, columns, np.arange(0, 401, 8)), shape=(50, 50))
    dense = directed.toarray()
    np.testing.assert_allclose(symmetrize(directed).toarray(), dense + dense.T, rtol=1e-6)
    np.testing.assert_array_equal(
        symmetrize(directed, np.maximum).toarray(), np.fmax(dense, dense.T)
    )


def test_each_point_joins_the_seed_that_it_is_most_drawn_to(rng):
    near = sp.csr_array(kneighbors_graph(rng.normal(size=(800, 3)), 30, mode="distance"))
    affinities = symmetrize(near.power(2).astype(np.float32))
    coarse, seeds, parents = coarsened(affinities, rng)
    expected = affinities[:, seeds].toarray().argmax(axis=1)
    expected[seeds] = np.arange(len(seeds))
    np.testing.assert_array_equal(parents, expected)
    sampled = affinities[seeds].toarray() @ np.eye(len(seeds))[parents]
    np.fill_diagonal(sampled, 0)
    np.testing.assert_allclose(coarse.toarray(), (sampled + sampled.T) / 2, rtol=1e-5)


def test_levels_give_a_sheet_as_good_a_map_as_many_epochs_do():
    X = make_swiss_roll(45_000, noise=0.2, random_state=0)[0]
    true = neighbors_of(X)

    def kept(model):
        return (
            (neighbors_of(model.fit_transform(X))[:, :, None] == true[:, None]).any(axis=2).mean()
        )

    assert kept(UMAP()) > max(kept(UMAP(n_epochs=300)) - 0.01, kept(UMAP(n_epochs=70)) + 0.03)


@pytest.mark.parametrize("columns", [1, 2, 3])
def test_clusters_too_small_to_show_at_the_coarsest_level_stay_whole(columns, rng):
    labels = np.arange(44_000) // 22
    X = 8 * rng.normal(size=(2000, 12))[labels] + rng.normal(size=(len(labels), 12))
    by_levels, in_one = (
        UMAP(n_components=columns, n_epochs=n).fit_transform(X) for n in (None, 200)
    )
    assert vote(by_levels, labels) > vote(in_one, labels) - 0.02


def test_a_graph_that_will_not_shrink_is_laid_out_in_one_level(rng):
    pairs = np.repeat(rng.normal(size=(6000, 5)), 2, axis=0) + 1e-3 * rng.normal(size=(12_000, 5))
    model = UMAP(n_neighbors=2).fit(pairs)
    assert model.n_iter_ > 300
    assert np.mean(neighbors_of(model.embedding_)[:, 0] == np.arange(12_000) ^ 1) > 0.9


@pytest.mark.parametrize("method", [UMAP, TSNE])
def test_a_start_of_ones_own_stays_as_it_is_at_a_learning_rate_of_zero(method, rng):
    X, start = rng.normal(size=(11_000, 4)), rng.normal(size=(11_000, 2))
    points = method(init=start, learning_rate=0).fit_transform(X)
    np.testing.assert_allclose(points, start - start.mean(axis=0), atol=0.02)
