"""What holds for every estimator."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

import lowdim
from lowdim.runtime.checks import check_matrix

ESTIMATORS = [
    lowdim.PCA(2),
    lowdim.PCA(2, robust=True),
    lowdim.KernelPCA(2, kernel="rbf"),
    lowdim.KernelPCA(2, kernel="poly", n_landmarks=8),
    lowdim.LSI(),
    lowdim.RandomMapping(3),
    lowdim.RandomLSI(),
    lowdim.SOM((4, 3)),
    lowdim.SOM((4, 3), training="online", topology="hexagonal"),
    lowdim.HierarchicalSOM((2, 2), crowded=8),
    lowdim.TSNE(max_iter=90),
    lowdim.UMAP(n_epochs=40),
    lowdim.PaCMAP(num_iters=(15, 15, 15)),
]
each_estimator = pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)


@parametrize_with_checks(
    [
        *ESTIMATORS,
        lowdim.PCA(),
        lowdim.PCA("auto"),
        lowdim.KernelPCA(),
        lowdim.TableEncoder(),
        lowdim.CountNormalizer(),
        lowdim.TextVectorizer(),
        lowdim.Categorizer(),
        lowdim.SOMClassifier(),
        lowdim.SOMClassifier("classic"),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def result(estimator, X, **settings):
    out = clone(estimator).set_params(**settings).fit_transform(X)
    return out.toarray() if sp.issparse(out) else out


@pytest.fixture
def X(rng):
    return rng.integers(0, 9, (60, 6)).astype(float)


@each_estimator
def test_every_form_of_an_array_gives_the_same_result(estimator, X, tmp_path):
    np.save(tmp_path / "X.npy", X)
    forms = [
        X.astype(np.int16),
        np.asfortranarray(X),
        np.repeat(X, 2, axis=1)[:, ::2],
        np.load(tmp_path / "X.npy", mmap_mode="r"),
        X.tolist(),
        pd.DataFrame(X),
        pl.DataFrame(X),
    ]
    expected = result(estimator, X)
    for form in forms:
        np.testing.assert_array_equal(result(estimator, form), expected)


@each_estimator
def test_untidy_sparse_rows_give_the_same_result_and_are_left_alone(estimator, X):
    rows, columns = X.shape
    indices = np.tile(np.arange(columns, dtype=np.int64)[::-1], 2 * rows)
    halves = np.tile(X[:, ::-1] / 2, 2).ravel()
    untidy = sp.csr_array((halves.copy(), indices.copy(), np.arange(rows + 1) * 2 * columns))
    np.testing.assert_allclose(
        result(estimator, untidy), result(estimator, sp.csr_array(X)), atol=1e-9
    )
    np.testing.assert_array_equal(untidy.indices, indices)
    np.testing.assert_array_equal(untidy.data, halves)


@each_estimator
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_a_value_that_is_not_finite_is_located(estimator, X, value, word, form):
    X[7, 3] = X[20, 1] = value
    with pytest.raises(lowdim.InputError, match=f"{word}, first at row 7, column 3"):
        result(estimator, form(X))


@each_estimator
@pytest.mark.parametrize("shape", [(2, 5), (3, 2), (20, 2), (5, 40)])
def test_tiny_and_constant_inputs_give_finite_results(estimator, shape, rng):
    for X in rng.normal(size=shape), np.full(shape, 0.1), np.zeros(shape):
        assert np.isfinite(result(estimator, X)).all()


@each_estimator
def test_one_thread_and_two_give_the_same_bits(estimator, rng):
    X = rng.normal(size=(9000, 30)).astype(np.float32)
    np.testing.assert_array_equal(result(estimator, X, n_jobs=1), result(estimator, X, n_jobs=2))


@each_estimator
def test_a_frame_with_its_columns_reordered_is_refused(estimator, X):
    frame = pd.DataFrame(X, columns=list("abcdef"))
    with pytest.raises(lowdim.InputError, match="same order"):
        clone(estimator).fit(frame).transform(frame[list("fedcba")])


@each_estimator
def test_a_saved_model_transforms_alike(estimator, X, tmp_path):
    model = clone(estimator).fit(X[:40])
    lowdim.save(model, tmp_path / "model")
    loaded = lowdim.load(tmp_path / "model")
    assert loaded.get_params() == model.get_params()
    assert abs(loaded.transform(X) - model.transform(X)).max() == 0


def test_set_output_names_the_columns(X):
    assert list(lowdim.TSNE().set_output(transform="pandas").fit_transform(X)) == ["tsne0", "tsne1"]
    assert lowdim.PCA(2).set_output(transform="polars").fit_transform(X).columns == ["pca0", "pca1"]


def test_a_sparse_frame_stays_sparse(X):
    frame = pd.DataFrame(X, columns=list("abcdef")).astype(pd.SparseDtype(float, 0))
    assert sp.issparse(check_matrix(frame))
