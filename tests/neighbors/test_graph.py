from unittest.mock import Mock

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import kneighbors_graph

from lowdim import InputError, neighbor_graph
from lowdim.neighbors import ivf, nn_descent
from lowdim.neighbors.coded import CodedIndex
from lowdim.neighbors.graph import build_index
from lowdim.neighbors.impact_order import ImpactOrder
from lowdim.neighbors.top_k import Effort
from tests import processes


def all_distances(X, metric="euclidean", rows=None):
    X = X != 0 if metric == "jaccard" else X
    rows = np.arange(len(X)) if rows is None else rows
    distances = cdist(X[rows], X, metric.replace("manhattan", "cityblock"))
    distances[np.arange(len(rows)), rows] = np.inf
    return distances


def assert_exact(graph, distances):
    np.testing.assert_allclose(
        graph.distances, np.sort(distances)[:, : graph.indices.shape[1]], atol=3e-5
    )
    np.testing.assert_allclose(
        np.take_along_axis(distances, graph.indices, 1), graph.distances, atol=3e-5
    )
    assert (np.diff(np.sort(graph.indices), axis=1) > 0).all()


@pytest.mark.parametrize(
    "metric", ["euclidean", "cosine", "correlation", "manhattan", "hamming", "jaccard"]
)
@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("count", [1, 15, 40, 170])
@pytest.mark.parametrize("width", [21, 900])
def test_small_inputs_agree_with_scipy(metric, form, count, width, rng):
    X = rng.integers(-2, 4, (203, width)) * (rng.random((203, width)) < 12 / width)
    assert_exact(neighbor_graph(form(X), count, metric), all_distances(X, metric))


@pytest.mark.parametrize(("rank", "noise"), [(20, 0.5), (400, 0)])
def test_wide_rows_find_their_neighbours_whether_or_not_few_components_hold_them(rank, noise, rng):
    X = rng.normal(size=(4500, rank)) @ rng.normal(size=(rank, 400)) + noise * rng.normal(
        size=(4500, 400)
    )
    rows = np.arange(0, len(X), 20)
    graph, distances = neighbor_graph(X), all_distances(X, rows=rows)
    assert (graph.indices[rows, :, None] == np.argsort(distances)[:, None, :15]).any(
        axis=2
    ).mean() > 0.97
    np.testing.assert_allclose(
        graph.distances[rows], np.take_along_axis(distances, graph.indices[rows], 1), rtol=1e-5
    )


def like_embeddings(rng, rows=9000, columns=203):
    """Wide rows with no clusters, whose variance fades slowly."""
    return rng.normal(size=(rows, columns)) / np.arange(1, columns + 1) ** 0.8


def share_true(X, graph, metric="euclidean"):
    rows, count = np.arange(0, len(X), 15), graph.indices.shape[1]
    distances = all_distances(X, metric, rows)
    found = np.take_along_axis(distances, graph.indices[rows], 1)
    np.testing.assert_allclose(graph.distances[rows], found, rtol=1e-3, atol=1e-6)
    assert (np.diff(np.sort(graph.indices), axis=1) > 0).all()
    return np.mean(found <= np.sort(distances)[:, [count - 1]] * (1 + 1e-6))


@pytest.fixture(params=["cells", "descent"])
def descents(request, monkeypatch):
    """Whether each descent reached its recall. Under "descent", one is tried on any wide rows."""
    outcomes, reaches = [], nn_descent.NNDescent.reaches

    def noted(*arguments):
        outcomes.append(reaches(*arguments))
        return outcomes[-1]

    if request.param == "descent":
        monkeypatch.setattr(nn_descent, "DESCENT_FROM", 0)
        monkeypatch.setattr(nn_descent, "FIRST_SEARCH", Effort(0.5, is_rough=True))
        monkeypatch.setattr(nn_descent.NNDescent, "reaches", noted)
    return outcomes if request.param == "descent" else None


@pytest.mark.parametrize(
    ("metric", "count"), [("euclidean", 15), ("cosine", 15), ("euclidean", 1), ("correlation", 90)]
)
def test_wide_rows_without_clusters_find_their_neighbours(metric, count, rng, descents):
    X = like_embeddings(rng)
    assert share_true(X, neighbor_graph(X, count, metric), metric) > 0.975
    assert descents in (None, [True])


WIDE_AND_AWKWARD = {
    "noise": lambda X, rng: rng.normal(size=X.shape),
    "tight clusters": lambda X, rng: X + 1e3 * rng.normal(size=X.shape)[np.arange(len(X)) % 5],
    "one wide column": lambda X, rng: X * np.append(1e4, np.ones(X.shape[1] - 1)),
    "far rows": lambda X, rng: X * np.where(np.arange(len(X)) % 100, 1, 1e9)[:, None],
    "many copies": lambda X, rng: X[np.arange(len(X)).clip(3000)],
    "all copies": lambda X, rng: np.ones(X.shape),
    "sorted": lambda X, rng: X.cumsum(axis=0),
}


@pytest.mark.parametrize("kind", WIDE_AND_AWKWARD)
def test_wide_rows_that_codes_or_descent_suit_badly_find_their_neighbours(kind, rng, descents):
    X = WIDE_AND_AWKWARD[kind](like_embeddings(rng, 6000, 130), rng)
    assert share_true(X, neighbor_graph(X)) > 0.975


def test_copies_and_near_copies_among_wide_rows_are_ranked_exactly(rng, descents):
    X = like_embeddings(rng, 4500, 130)
    X[:150] = X[0] + 1e-4 * rng.normal(size=(150, 130))
    X = np.vstack([X, np.repeat(X[1000:3000], 4, axis=0)])
    graph = neighbor_graph(X)
    assert share_true(X, graph) > 0.975
    nearest = np.sort(all_distances(X, rows=np.arange(150)))[:, :15]
    np.testing.assert_allclose(graph.distances[:150], nearest, rtol=1e-2)
    assert descents in (None, [True])


def test_wide_rows_get_the_same_graph_on_any_number_of_threads(rng, descents):
    X = like_embeddings(rng)
    one, many = (
        neighbor_graph(X, n_jobs=jobs, random_state=np.random.Generator(np.random.Philox(key=1)))
        for jobs in (1, -1)
    )
    np.testing.assert_array_equal(one.indices, many.indices)


EXTREME_CODES = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "all alike": lambda rng, shape: np.ones(shape) * rng.choice([-1, 1], (shape[0], 1)),
    "a few large": lambda rng, shape: rng.choice([-1, 1], shape) * (np.arange(shape[1]) < 8),
    "in one half": lambda rng, shape: rng.random(shape) * (np.arange(shape[1]) % 4 > 1),
}


@pytest.mark.parametrize("kind", EXTREME_CODES)
@pytest.mark.parametrize("columns", [97, 384, 5000])
def test_distances_between_codes_are_near_the_true_ones_and_never_overflow(kind, columns, rng):
    X = EXTREME_CODES[kind](rng, (40, columns)).astype(np.float32)
    found = CodedIndex(X).search(X, 40, is_rough=True)
    true = np.take_along_axis(cdist(X, X, "sqeuclidean"), found.indices, 1)
    np.testing.assert_allclose(found.distances, true, atol=0.03 * np.square(X).sum(axis=1).max())


def test_codes_give_the_same_neighbours_on_a_cpu_without_avx2():
    code = (
        "import numpy as np; from lowdim.neighbors.coded import CodedIndex;"
        "X = np.random.default_rng(0).normal(size=(300, 100));"
        "print(CodedIndex(X).search(X, 3, is_rough=True).indices.tolist())"
    )
    assert processes.run(code, NUMBA_CPU_NAME="generic") == processes.run(code)


def test_wide_new_rows_find_their_nearest(rng):
    X = rng.normal(size=(5000, 20)) @ rng.normal(size=(20, 400)) + rng.normal(size=(5000, 400)) * 2
    found = build_index(X[200:], "euclidean", rng).search(X[:200], 15, Effort())
    true = np.sort(cdist(X[:200], X[200:]))[:, :15]
    assert np.isclose(found.distances, true, rtol=1e-5)[:, :5].mean() > 0.97


def test_hamming_tells_large_codes_apart(rng):
    X = rng.integers(3, size=(200, 5)) + 1e9 * rng.integers(2, size=(200, 5))
    assert_exact(neighbor_graph(X, metric="hamming"), all_distances(X, "hamming"))


def test_precomputed_distances_may_be_dense_or_sparse(rng):
    X = rng.normal(size=(80, 4))
    for given in cdist(X, X), kneighbors_graph(X, 9, mode="distance"):
        assert_exact(neighbor_graph(given, 7, "precomputed"), all_distances(X))
    with pytest.raises(InputError, match="only 9 other rows"):
        neighbor_graph(given, 10, "precomputed")


@pytest.mark.parametrize("clusters", [1, 30])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_large_inputs_find_nearly_all_true_neighbours(clusters, metric, rng):
    X = (
        rng.normal(size=(12_000, 24))
        + 2 * rng.normal(size=(clusters, 24))[rng.integers(clusters, size=12_000)]
    )
    rows = np.arange(0, len(X), 30)
    true = np.argsort(all_distances(X, metric, rows))[:, :15]
    found = neighbor_graph(X, metric=metric).indices[rows]
    assert (found[:, :, None] == true[:, None]).any(axis=2).mean() > 0.98


@pytest.mark.parametrize("fill", [1e15, 1e20, 9.97e36])
@pytest.mark.parametrize("columns", [10, 120])
def test_one_huge_value_costs_the_other_rows_no_neighbours(fill, columns, rng):
    X = like_embeddings(rng, 12_000, columns)
    X[1, 3] = fill
    rows = np.arange(0, len(X), 30)
    true = np.argsort(all_distances(X, rows=rows))[:, :15]
    assert (neighbor_graph(X).indices[rows, :, None] == true[:, None]).any(axis=2).mean() > 0.97


def test_rows_that_shaped_the_centroids_find_as_many_neighbours_as_the_others(rng):
    X = like_embeddings(rng, 15_000, 150)
    found, shuffled = neighbor_graph(X).indices, np.random.default_rng(0).permutation(len(X))

    def recall(rows):
        true = np.argsort(all_distances(X, rows=rows))[:, :15]
        return (found[rows, :, None] == true[:, None]).any(axis=2).mean()

    # k-means starts from the first rows in this order, and never sees the last.
    assert recall(shuffled[:240]) > recall(shuffled[-500:]) - 0.02


@pytest.mark.parametrize("seed", range(4))
def test_sparse_and_dense_regions_both_find_their_neighbours(seed):
    # Which cells a row skips depends on its own neighbours' distance.
    spreads = np.repeat([0.01, 1, 30], [9000, 2000, 1000])[:, None]
    X = np.random.default_rng(seed).normal(size=(12_000, 8)) * spreads
    found = neighbor_graph(X).indices
    for rows in np.arange(0, 9000, 30), np.arange(9000, 11_000, 7), np.arange(11_000, 12_000, 3):
        true = np.argsort(all_distances(X, rows=rows))[:, :15]
        assert (found[rows, :, None] == true[:, None]).any(axis=2).mean() > 0.9


def assert_nearly_exact(X, metric):
    rows, graph = np.arange(0, X.shape[0], 150), neighbor_graph(X, metric=metric)
    distances = all_distances(X.toarray() if sp.issparse(X) else X, metric, rows)
    found = np.take_along_axis(distances, graph.indices[rows], 1)
    np.testing.assert_allclose(graph.distances[rows], found, atol=1e-5)
    assert (found <= np.sort(distances)[:, [14]] + 1e-6).mean() > 0.97
    assert (np.diff(np.sort(graph.indices), axis=1) > 0).all()


@pytest.mark.parametrize("metric", ["hamming", "jaccard", "manhattan"])
@pytest.mark.parametrize("width", [60, 320])
def test_many_rows_of_bits_find_nearly_all_true_neighbours(metric, width, rng):
    assert_nearly_exact(rng.normal(size=(9000, 5)) @ rng.normal(size=(5, width)) > 0.5, metric)


@pytest.fixture
def shortlisted(monkeypatch):
    """For each query that got a shortlist, whether sketches helped to make it."""
    queries, search = [], ImpactOrder.search

    def noted(order, chosen, *others):
        queries.extend([order.blocks > 0] * len(chosen))
        search(order, chosen, *others)

    monkeypatch.setattr(ImpactOrder, "search", noted)
    return queries


@pytest.mark.parametrize(
    "metric", ["euclidean", "cosine", "correlation", "manhattan", "hamming", "jaccard"]
)
def test_many_sparse_rows_find_nearly_all_true_neighbours_by_reading_few(metric, rng, shortlisted):
    # Each row has most of its topic's 12 columns, and 8 faint ones that all rows have.
    columns = np.arange(12) + 12 * rng.integers(1, 60, size=(9000, 1))
    X = np.zeros((9000, 4000))
    np.put_along_axis(X, columns, rng.choice([-1, 0, 1, 2, 2, 2, 2], columns.shape), 1)
    X[:, :8], X[:5] = 0.01, 0
    assert_nearly_exact(sp.csr_array(X[5 * (metric in ("cosine", "correlation")) :]), metric)
    # Under jaccard no column is faint, and the search must notice that and read all.
    assert (len(shortlisted) > len(X)) == (metric != "jaccard")


def like_texts(rng, rows=20_000):
    """Counts of a dozen words by Zipf's law, weighted so that rare words count more."""
    words = rng.zipf(1.15, (rows, 12)) % 1500
    counts = sp.csr_array((np.ones(words.size), (np.arange(rows).repeat(12), words.ravel())))
    return sp.csr_array(counts * np.log(2 * rows / (1 + (counts > 0).sum(axis=0))))


@pytest.mark.parametrize(
    ("metric", "count"),
    [("cosine", 1), ("cosine", 2), ("cosine", 15), ("correlation", 15), ("euclidean", 15)],
)
def test_texts_that_share_common_words_find_their_neighbours(metric, count, rng, shortlisted):
    X = like_texts(rng)
    graph, rows = neighbor_graph(X, count, metric), np.arange(0, X.shape[0], 20)
    whole = X.toarray()
    whole -= whole.mean(axis=1, keepdims=True) * (metric == "correlation")
    distances = pairwise_distances(whole[rows], whole, metric.replace("correlation", "cosine"))
    distances[np.arange(len(rows)), rows] = np.inf
    found = np.take_along_axis(distances, graph.indices[rows], 1)
    np.testing.assert_allclose(graph.distances[rows], found, atol=1e-4)
    assert np.mean(found <= np.sort(distances)[:, [count - 1]] + 1e-6) > 0.975
    assert sum(shortlisted) > X.shape[0]


def test_a_few_long_texts_among_short_ones_find_their_neighbours_too(rng, shortlisted):
    short = like_texts(rng)
    long = sp.csr_array(sp.random_array((200, 20_000), density=0.001, rng=rng) > 0) @ short
    X = sp.vstack([long, short], format="csr")
    true = np.sort(pairwise_distances(long, X, "cosine"))[:, [15]]
    assert np.mean(neighbor_graph(X, metric="cosine").distances[:200] <= true + 1e-6) > 0.97
    assert len(shortlisted) > 15_000


def test_new_texts_may_have_negative_values_and_unseen_words(rng, shortlisted):
    X = sp.hstack([like_texts(rng), sp.csr_array((20_000, 1))], format="csr")
    queries = X[:300].toarray()
    queries[:, 1], queries[:, -1] = -queries[:, 1], 1
    found = build_index(X[300:], "cosine", rng).search(sp.csr_array(queries), 15, Effort())
    true = np.sort(pairwise_distances(queries, X[300:], "cosine"))[:, [14]]
    assert np.mean(found.distances <= true + 1e-6) > 0.95
    assert shortlisted[-300:] == [True] * 300


def test_among_many_cells_a_row_finds_its_neighbours_through_adjacent_ones(rng, monkeypatch):
    monkeypatch.setattr(ivf, "EXACT_CENTROIDS", 64)
    monkeypatch.setattr(ivf, "ADJACENT_EFFORT", 0.01)
    monkeypatch.setattr(ivf, "nearest_adjacent", spy := Mock(wraps=ivf.nearest_adjacent))
    X, rows = rng.normal(size=(100_000, 3)), rng.permutation(100_000)[:5000]
    found = build_index(X, "euclidean", rng).around(rows, 15, Effort(0.99999, 900))
    true = KDTree(X).query(X[rows], 15)[1]
    assert (found.indices[:, :, None] == true[:, None]).any(axis=2).mean() > 0.97
    assert spy.called


@pytest.mark.parametrize(
    "move",
    [
        lambda X: X + 1e8,
        lambda X: (X * 1e25).astype(np.float32),
        lambda X: (X * 1e-25).astype(np.float32),
        lambda X: sp.csr_array(X * 1e-200),
        lambda X: sp.csr_array(np.pad(X * 1e-200, [(0, 0), (0, 200)])),
        lambda X: np.vstack([X, np.full(5, 1e15)]),
    ],
)
def test_offset_scale_and_a_far_row_change_no_neighbour(move, rng):
    X = rng.normal(size=(100, 5))
    np.testing.assert_array_equal(
        neighbor_graph(move(X)).indices[:100], np.argsort(all_distances(X))[:, :15]
    )


@pytest.mark.parametrize("copies", [3, 50, 6000])
def test_a_row_with_copies_is_never_its_own_neighbour(copies, rng):
    X = np.vstack([np.ones((copies, 3)), rng.normal(size=(30, 3))])
    graph = neighbor_graph(X)
    assert (graph.indices != np.arange(len(X))[:, None]).all()
    assert (np.diff(graph.distances, axis=1) >= 0).all()
    assert (graph.distances[:copies, :2] == 0).all()


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_under_cosine_rows_of_zeros_are_next_to_each_other_and_far_from_the_rest(form):
    X = np.pad([[0, 0], [1e200, 2e200], [0, 0], [2e-200, 1e-200]], [(0, 0), (0, 50)])
    graph = neighbor_graph(form(X), 2, "cosine")
    np.testing.assert_allclose(graph.distances, [[0, 1], [0.2, 1]] * 2, atol=1e-6)


def test_only_the_default_count_shrinks_to_fit():
    assert neighbor_graph(np.eye(4)).indices.shape == (4, 3)
    with pytest.raises(InputError, match="only 3 others"):
        neighbor_graph(np.eye(4), 4)


def test_the_few_near_rows_are_found_though_all_others_tie(rng):
    labels = rng.integers(10, size=5000)
    X = np.hstack(
        [np.eye(500, dtype="f4")[labels + 10 * rng.integers(50, size=5000)] for _ in "ab"]
    )
    found = build_index(X, "euclidean", rng).around(np.arange(len(X)), 90, Effort(0.9, 4000))
    assert np.mean(labels[found.indices[:, 1:6]] == labels[:, None]) > 0.98
