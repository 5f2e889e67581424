"""What holds for every neighbour map."""

import signal
import threading

import joblib
import numpy as np
import pytest
import scipy.sparse as sp
from scipy.spatial.distance import cdist
from sklearn.manifold import trustworthiness
from sklearn.neighbors import KNeighborsClassifier

from lowdim import PCA, TSNE, UMAP, InputError, PaCMAP, assess, neighbor_graph
from lowdim.maps import neighborhoods


@pytest.fixture(params=[TSNE, UMAP, PaCMAP])
def method(request):
    return request.param


@pytest.fixture
def some(digits):
    return digits[0][:500], digits[1][:500]


def vote(points, labels):
    return np.mean(KNeighborsClassifier(10).fit(points, labels).predict(None) == labels)


def test_digits_are_told_apart_and_keep_their_neighbours(method, digits):
    points = method().fit_transform(digits[0])
    assert vote(points, digits[1]) > 0.975
    assert trustworthiness(digits[0], points, n_neighbors=10) > 0.98


@pytest.mark.parametrize(
    "move",
    [
        lambda X: X + 1e8,
        lambda X: np.float32(X + 1e6),
        lambda X: np.float32(X * 1e25),
        lambda X: np.float32(X * 1e-25),
        sp.csr_array,
    ],
)
def test_offset_scale_and_storage_do_not_matter(method, move, some):
    assert vote(method().fit_transform(move(some[0])), some[1]) > 0.95


@pytest.mark.parametrize(
    "metric", ["cosine", "correlation", "manhattan", "hamming", "jaccard", "precomputed"]
)
def test_every_metric_maps_and_places(method, metric, some):
    X = some[0] > 7
    X = cdist(X, X[:400]) if metric == "precomputed" else X
    model = method(metric=metric).fit(X[:400])
    judge = KNeighborsClassifier(5).fit(model.embedding_, some[1][:400])
    assert judge.score(model.transform(X[400:]), some[1][400:]) > 0.65  # chance is 0.1


@pytest.mark.parametrize("columns", [1, 3])
def test_other_numbers_of_columns(method, columns, some):
    points = method(n_components=columns).fit_transform(some[0])
    assert points.shape == (500, columns)
    assert points.std(axis=0).min() > 1
    assert vote(points, some[1]) > 0.85


@pytest.mark.parametrize("with_graph", [False, True])
def test_thousands_of_copies_share_a_spot_and_harm_nothing(method, with_graph, some):
    X = np.vstack([some[0], np.full((3000, 64), 3.0), some[0][:9]])
    points = method().fit_transform(X, graph=neighbor_graph(X, 90) if with_graph else None)
    assert len(np.unique(points, axis=0)) == 501
    np.testing.assert_array_equal(points[-9:], points[:9])
    assert vote(points[:500], some[1]) > 0.95


@pytest.mark.parametrize("rows", [2, 3, 7, 20, 300])
def test_one_column_gives_distinct_finite_points(method, rows):
    points = method().fit_transform(np.arange(rows)[:, None] ** 1.5)
    assert np.isfinite(points).all()
    assert len(np.unique(points, axis=0)) == rows


def test_booleans_map_as_their_numbers_do(method, some):
    ticks = some[0] > 7
    np.testing.assert_array_equal(
        method().fit_transform(ticks), method().fit_transform(ticks * 1.0)
    )


def test_joblib_workers_give_the_same_map(method, some):
    maps = joblib.Parallel(2)(joblib.delayed(method().fit_transform)(some[0]) for _ in range(2))
    np.testing.assert_array_equal(maps, [method().fit_transform(some[0])] * 2)


def test_a_graph_that_copies_crowd_still_gives_a_sound_map(method, some):
    X = np.repeat(some[0][:200], 100, axis=0)
    assert vote(method().fit_transform(X, graph=neighbor_graph(X, 90))[::100], some[1][:200]) > 0.9


def test_training_rows_are_recognised_in_any_type_whatever_became_of_the_result(method, some):
    X, model = some[0] / 7, method()
    points = model.fit_transform(np.float32(X))
    points *= 2
    np.testing.assert_array_equal(model.transform(X), points / 2)


@pytest.mark.parametrize("scale", [0, 1e4])
def test_a_start_of_any_width_gives_a_sound_map(method, scale, some):
    start = PCA(2).fit_transform(some[0]) * scale
    assert vote(method(init=start).fit_transform(some[0]), some[1]) > 0.9


@pytest.mark.parametrize("spoil", [np.triu, lambda distances: 1 / (1 + distances)])
def test_what_is_no_matrix_of_distances_is_refused(spoil, some):
    with pytest.raises(InputError, match="precomputed"):
        TSNE(metric="precomputed").fit(spoil(cdist(some[0], some[0])))


def test_equal_rows_are_one_spot_and_one_row_is_refused(method):
    assert not method().fit_transform(np.full((30, 4), 0.1)).any()
    with pytest.raises(InputError, match="1 sample"):
        method().fit([[1.0, 2.0]])


def test_rows_of_zeros_share_a_spot_under_cosine(method, some):
    points = method(metric="cosine").fit_transform(np.vstack([some[0], np.zeros((40, 64))]))
    assert np.isfinite(points).all()
    assert len(np.unique(points[500:], axis=0)) == 1


@pytest.mark.parametrize(
    "far", [np.full((1, 64), 1e12), 9.97e36 * np.eye(64)[5:6], 1e6 + np.eye(64)[:40]]
)
def test_the_main_body_fills_the_picture_beside_far_rows(method, far, some):
    points = method().fit_transform(np.vstack([some[0], far]))
    assert np.ptp(points[:500], axis=0).max() > 0.4 * np.ptp(points, axis=0).max()
    assert vote(points[:500], some[1]) > 0.95


def test_a_wider_graph_is_sliced_and_a_narrower_one_refused(method, rng):
    X = rng.normal(size=(300, 5))
    np.testing.assert_array_equal(
        method().fit_transform(X, graph=neighbor_graph(X, 120)), method().fit_transform(X)
    )
    with pytest.raises(InputError, match=r"has 5 neighbours a row, and these settings need \d+"):
        method().fit(X, graph=neighbor_graph(X, 5))
    with pytest.raises(InputError, match="300 rows, but the data has 200"):
        method().fit(X[:200], graph=neighbor_graph(X, 120))


def test_neighbours_found_in_parts_give_the_same_map(method, some, monkeypatch):
    whole = method().fit_transform(some[0])
    monkeypatch.setattr(neighborhoods, "NEIGHBORS_AT_ONCE", 3000)
    np.testing.assert_array_equal(method().fit_transform(some[0]), whole)


@pytest.mark.parametrize(("fitted_rows", "copies"), [(600, 1), (6000, 1), (4500, 30)])
def test_a_new_row_lands_alone_where_it_lands_in_a_batch(method, fitted_rows, copies, rng):
    labels = rng.integers(8, size=fitted_rows + 50)
    X = np.eye(12)[labels] * 7 + rng.normal(size=(len(labels), 12))
    X = np.tile(X, copies)  # wide rows are searched through a shortlist
    old, new = X[:-50], X[-50:]
    model = method().fit(old)
    together = model.transform(new)
    np.testing.assert_array_equal([model.transform(row[None])[0] for row in new[:8]], together[:8])
    np.testing.assert_array_equal(model.transform(new[::-1])[::-1], together)
    np.testing.assert_array_equal(model.transform(old[::7]), model.embedding_[::7])
    assert (
        KNeighborsClassifier().fit(model.embedding_, labels[:-50]).score(together, labels[-50:])
        > 0.95
    )


def test_the_start_decides_the_orientation(method, some):
    start = method().fit_transform(some[0]) * [-1, 1]
    points = method(init=start).fit_transform(some[0])
    assert np.corrcoef(points[:, 0], start[:, 0])[0, 1] > 0.8
    assert vote(method(init="random").fit_transform(some[0]), some[1]) > 0.95


def test_the_callback_sees_every_step(method, some):
    seen = []
    model = method(callback=lambda step, points: seen.append((step, points))).fit(some[0])
    assert [step for step, _ in seen] == list(range(model.n_iter_))
    np.testing.assert_allclose(
        np.ptp(seen[-1][1], axis=0), np.ptp(model.embedding_, axis=0), rtol=1e-4
    )
    assert not np.allclose(seen[0][1], seen[-1][1])


@pytest.mark.parametrize(
    "setting",
    [
        {"perplexity": 50},
        {"perplexity": 0},
        {"max_iter": 0},
        {"metric": "l7"},
        {"init": np.eye(3)},
        {"n_jobs": 0},
    ],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        TSNE(**setting).fit(np.eye(20))


def test_a_spectral_start_copes_with_parts_that_no_tie_joins(method, some):
    X, labels = np.vstack([some[0], some[0][:99] + 1e3]), [*some[1], *[10] * 99]
    assert vote(method(init="spectral").fit_transform(X), labels) > 0.95


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
def test_ctrl_c_ends_a_fit_at_that_step(method, rng):
    steps = []

    def interrupt(step, points):
        steps.append(step)
        if step == 3:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        method(callback=interrupt).fit(rng.normal(size=(9000, 4)))
    assert steps == [0, 1, 2, 3]


def test_a_training_row_lands_on_its_point_though_the_search_is_approximate(rng):
    terms = np.minimum(rng.zipf(1.3, (12_000, 6)), 3000).ravel()
    X = sp.csr_array((np.ones(len(terms)), (np.arange(len(terms)) // 6, terms)))
    umap = UMAP(metric="hamming", n_epochs=5).fit(X)
    np.testing.assert_array_equal(umap.transform(X), umap.embedding_)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("method", [TSNE, UMAP, PaCMAP])
def test_distances_that_rounding_took_below_zero_are_zero(method, dtype, rng):
    X = (rng.normal(size=(3, 8)).repeat(20, axis=0) + 0.1 * rng.normal(size=(60, 8))).astype(dtype)
    X[1] = X[0]
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    distances = 1 - X @ X.T
    assert distances.min() < 0
    points = (model := method(metric="precomputed")).fit_transform(distances)
    assert assess(X, points, np.arange(60) // 20).label_agreement > 0.95
    assert (points[0] == points[1]).all()
    assert np.isfinite(model.transform(distances[:9])).all()
    assert neighbor_graph(distances, metric="precomputed").distances.min() == 0
    with pytest.raises(InputError, match="Negative values"):
        model.fit(distances - 0.005)


def test_a_large_tsne_of_one_column_keeps_its_classes_apart(rng):
    y = rng.integers(20, size=2200)
    X = 3 * rng.normal(size=(20, 30))[y] + rng.normal(size=(2200, 30))
    model = TSNE(1).fit(X[:2000])
    on_line = KNeighborsClassifier().fit(model.embedding_, y[:2000])
    assert np.mean(on_line.predict(None) == y[:2000]) > 0.97
    assert on_line.score(model.transform(X[2000:]), y[2000:]) > 0.97
