import numpy as np
import pytest
import scipy.sparse as sp
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.manifold import trustworthiness

from lowdim import PCA, TSNE, InputError, assess, explore


def nearest(X, metric="euclidean"):
    return cdist(X, X, metric).argsort(axis=1)[:, 1:11]


@pytest.mark.parametrize(("rows", "slack"), [(400, 1e-6), (3000, 0.004)])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_the_figures_agree_with_exact_ones(rows, slack, metric, rng):
    X = rng.normal(size=(rows, 6)) * [5, 4, 2, 1, 1, 1]
    Y, labels = X[:, :2], X[:, 0] > 0
    found = assess(X, Y, labels, metric=metric)
    kept = (nearest(X, metric)[:, :, None] == nearest(Y)[:, None]).any(axis=2).mean(axis=1)
    np.testing.assert_allclose(found.per_row, kept, atol=1e-6)
    assert found.neighbors_kept == pytest.approx(kept.mean())
    assert found.trustworthiness == pytest.approx(
        trustworthiness(X, Y, n_neighbors=10, metric=metric), abs=slack
    )
    (a, b, c), true, shown = rng.integers(rows, size=(3, 200_000)), cdist(X, X, metric), cdist(Y, Y)
    assert found.triplet_accuracy == pytest.approx(
        np.mean((true[a, b] < true[a, c]) == (shown[a, b] < shown[a, c])), abs=0.01
    )
    assert found.label_agreement == pytest.approx(np.mean(labels[nearest(Y)] == labels[:, None]))


def test_form_scale_and_offset_change_nothing(rng):
    X = rng.normal(size=(200, 5))
    expected = assess(X, X[:, :2])
    for rows, metric in (
        (X * 1e25, "euclidean"),
        (X + 1e6, "euclidean"),
        (sp.csr_array(X), "euclidean"),
        (cdist(X, X), "precomputed"),
    ):
        found = assess(rows, X[:, :2] * 1e-25, metric=metric)
        assert (found.neighbors_kept, found.trustworthiness) == pytest.approx(
            (expected.neighbors_kept, expected.trustworthiness), abs=1e-4
        )


@pytest.mark.parametrize("shape", [(150, 8), (600, 5), (1500, 10), (1000, 50), (500, 500)])
@pytest.mark.parametrize("kind", ["normal", "uniform"])
def test_pure_noise_is_weak(shape, kind, rng):
    assert explore(getattr(rng, kind)(size=shape)).assessment.verdict == "weak"


def test_real_structure_is_not(digits, rng):
    X = digits[0]
    verdicts = [
        assess(X, Y).verdict
        for Y in (TSNE().fit_transform(X), PCA(2).fit_transform(X), rng.random((len(X), 2)))
    ]
    assert verdicts == ["good", "fair", "weak"]
    assert explore(make_blobs(600, 30, centers=5, random_state=0)[0]).assessment.verdict != "weak"


@pytest.mark.parametrize("method", ["tsne", "umap", "pacmap"])
def test_the_search_of_a_map_gives_the_true_neighbours_copies_included(method, rng):
    X = rng.normal(size=(200, 4))[rng.integers(200, size=300)]
    X[:30] = X[0]
    made = explore(X, method=method)
    distances = np.take_along_axis(cdist(X, X), made.neighbors, axis=1)
    np.testing.assert_allclose(distances, np.sort(cdist(X, X), axis=1)[:, 1:11], atol=1e-6)
    assert (made.neighbors != np.arange(300)[:, None]).all()
    assert made.assessment.per_row[:30].min() == 1


def test_a_map_of_other_rows_is_refused():
    with pytest.raises(InputError, match="9 rows, but the map has 8"):
        assess(np.eye(9), np.eye(8))


@pytest.mark.parametrize("shape", [(25, 10), (60, 30), (600, 3), (600, 8)])
@pytest.mark.parametrize("form", ["rows", "copies", "distances"])
def test_noise_is_weak_however_it_comes(shape, form, rng):
    X = rng.normal(size=shape).repeat(3 if form == "copies" else 1, axis=0)
    data, metric = (cdist(X, X), "precomputed") if form == "distances" else (X, "euclidean")
    assert assess(data, TSNE().fit_transform(X), metric=metric).verdict == "weak"


def test_groups_that_one_column_makes_are_no_noise(rng):
    X = rng.normal(size=(600, 4)) + np.outer(np.arange(600) % 3, [20, 0, 0, 0])
    assert explore(X).assessment.verdict == "good"


def test_new_rows_get_the_verdict_of_the_map_unless_they_are_strangers(digits):
    made = explore(digits[0][:900])
    assert explore(digits[0][900:920], model=made).assessment.verdict == "good"
    assert explore(digits[0][900:] + 50, model=made).assessment.verdict == "weak"
