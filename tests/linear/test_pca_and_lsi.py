import numpy as np
import pytest
import scipy.sparse as sp
from sklearn import decomposition

from lowdim import LSI, PCA, InputError


def with_spectrum(shape, values, rng):
    left, right = (np.linalg.qr(rng.normal(size=(side, len(values))))[0] for side in shape)
    return left * values @ right.T


@pytest.mark.parametrize("kind", [PCA, LSI])
@pytest.mark.parametrize("shape", [(200, 30), (30, 200)])
@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_six_orders_of_magnitude_agree_with_lapack(kind, shape, form, rng):
    X = with_spectrum(shape, np.geomspace(1, 1e-6, 20), rng)
    _, values, axes = np.linalg.svd(X - X.mean(axis=0) * (kind is PCA))
    model = kind(20).fit(form(X))
    np.testing.assert_allclose(model.singular_values_, values[:20], rtol=1e-6)
    np.testing.assert_allclose(np.abs(model.components_ @ axes[:20].T), np.eye(20), atol=1e-3)


@pytest.mark.parametrize("kind", [PCA, LSI])
@pytest.mark.parametrize("shape", [(1500, 1100), (1100, 1500)])
@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_large_inputs_are_solved_by_iteration(kind, shape, form, rng):
    X = with_spectrum(shape, 100 / np.arange(1, 301), rng) + 0.05
    expected = np.linalg.svd(X - X.mean(axis=0) * (kind is PCA), compute_uv=False)[:10]
    model = kind(10).fit(form(X.astype(np.float32)))
    np.testing.assert_allclose(model.singular_values_, expected, rtol=1e-4)
    np.testing.assert_allclose(model.components_ @ model.components_.T, np.eye(10), atol=1e-4)


@pytest.mark.parametrize("offset", [0, 1000])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (PCA(5), decomposition.PCA(5, svd_solver="full")),
        (PCA(0.9, whiten=True), decomposition.PCA(0.9, whiten=True, svd_solver="full")),
        (LSI(5), decomposition.TruncatedSVD(5, algorithm="arpack")),
    ],
)
def test_results_mean_what_they_do_in_scikit_learn(ours, theirs, offset, digits):
    X = digits[0] + offset
    scores = theirs.fit_transform(X)
    np.testing.assert_allclose(ours.fit_transform(X), scores, atol=1e-5)
    np.testing.assert_allclose(
        ours.inverse_transform(scores), theirs.inverse_transform(scores), atol=1e-5
    )
    for name in "explained_variance_", "explained_variance_ratio_", "singular_values_":
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-6)


@pytest.mark.parametrize(
    ("dtype", "offset", "scale"),
    [
        (np.float32, 1e4, 1),
        (np.float32, 1e7, 1),
        (float, 1e8, 1),
        (np.float32, 0, 1e25),
        (np.float32, 0, 1e-25),
    ],
)
def test_offset_and_scale_cost_no_precision(dtype, offset, scale, digits):
    X = np.tile(digits[0], (2, 1))
    plain, moved = PCA(5).fit(X), PCA(5)
    scores = moved.fit_transform((X * scale + offset).astype(dtype))
    np.testing.assert_allclose(
        moved.explained_variance_ / scale**2, plain.explained_variance_, rtol=1e-4
    )
    np.testing.assert_allclose(scores / scale, plain.transform(X), atol=0.01)


@pytest.mark.parametrize("shape", [(50, 8), (8, 50)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_components_beyond_the_rank_have_no_variance(shape, dtype, rng):
    X = with_spectrum(shape, [3, 2, 1], rng).astype(dtype)
    model = PCA(6, whiten=True)
    np.testing.assert_allclose(
        model.fit_transform(X).std(axis=0, ddof=1), [1, 1, 1, 0, 0, 0], atol=1e-4
    )
    np.testing.assert_allclose(model.components_ @ model.components_.T, np.eye(6), atol=1e-5)


@pytest.mark.parametrize("kind", [PCA, LSI])
def test_equal_rows_explain_nothing(kind):
    assert kind(2).fit(np.full((9, 4), 0.1)).explained_variance_ratio_.tolist() == [0, 0]


@pytest.mark.parametrize("kind", [PCA, LSI])
def test_signs_do_not_depend_on_the_order_of_rows(kind, digits, rng):
    X = digits[0]
    np.testing.assert_allclose(
        kind(9).fit(rng.permutation(X)).components_, kind(9).fit(X).components_, atol=1e-8
    )


@pytest.mark.parametrize("count", [5, 0, -1, 1.5, "many", True])
def test_an_impossible_number_of_components_is_refused(count):
    with pytest.raises(InputError, match="components"):
        PCA(count).fit(np.eye(4))
