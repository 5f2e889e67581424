import numpy as np
import pytest
import scipy.sparse as sp
from sklearn import decomposition
from sklearn.datasets import make_moons
from sklearn.metrics.pairwise import rbf_kernel, sigmoid_kernel

from lowdim import InputError, KernelPCA

pytestmark = pytest.mark.filterwarnings("ignore:The sigmoid kernel")


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly", "sigmoid", "cosine", "precomputed"])
@pytest.mark.parametrize("rows", [150, 900])
@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_it_agrees_with_a_full_decomposition(kernel, rows, form, digits):
    X = digits[0][: rows + 20] / 16
    X = rbf_kernel(X, X[:rows]) if kernel == "precomputed" else X
    ours = KernelPCA(5, kernel=kernel, gamma=0.05)
    theirs = decomposition.KernelPCA(5, kernel=kernel, gamma=0.05, eigen_solver="dense")
    np.testing.assert_allclose(
        ours.fit_transform(form(X[:rows])), theirs.fit_transform(X[:rows]), atol=1e-4
    )
    np.testing.assert_allclose(ours.eigenvalues_, theirs.eigenvalues_, rtol=1e-6)
    np.testing.assert_allclose(
        ours.transform(form(X[rows:])), theirs.transform(X[rows:]), atol=1e-4
    )


def test_six_orders_of_magnitude_agree_with_lapack(rng):
    X = (
        rng.normal(size=(90, 12))
        * np.geomspace(1, 1e-6, 12)
        @ np.linalg.qr(rng.normal(size=(12, 12)))[0]
    )
    expected = np.linalg.svd(X - X.mean(axis=0), compute_uv=False)
    np.testing.assert_allclose(np.sqrt(KernelPCA().fit(X).eigenvalues_), expected, rtol=1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_landmarks_come_close_to_the_exact_answer(kernel, dtype, digits):
    X = digits[0].astype(dtype)
    exact, rough = KernelPCA(5, kernel=kernel), KernelPCA(5, kernel=kernel, n_landmarks=800)
    scores, rough_scores = exact.fit_transform(X), rough.fit_transform(X)
    np.testing.assert_allclose(rough.eigenvalues_, exact.eigenvalues_, rtol=0.01)
    np.testing.assert_allclose(
        rough.explained_variance_ratio_, exact.explained_variance_ratio_, rtol=0.04
    )
    np.testing.assert_allclose(np.abs(rough_scores), np.abs(scores), atol=0.02)
    np.testing.assert_allclose(rough.transform(X), rough_scores, atol=1e-4)


@pytest.mark.parametrize(("offset", "scale"), [(1e6, 1), (0, 1e25), (0, 1e-25)])
def test_the_default_gamma_suits_any_offset_and_scale(offset, scale, digits):
    X = digits[0][:300]
    expected = decomposition.KernelPCA(4, kernel="rbf", gamma=1 / X.var(axis=0).sum()).fit(X)
    moved = KernelPCA(4, kernel="rbf").fit(np.float32(X * scale + offset))
    np.testing.assert_allclose(moved.eigenvalues_, expected.eigenvalues_, rtol=1e-3)


def test_of_a_kernel_that_is_not_positive_only_that_part_is_used(rng):
    X = rng.normal(size=(40, 3))
    centering = np.eye(40) - 1 / 40
    values = np.linalg.eigvalsh(centering @ sigmoid_kernel(X, gamma=1) @ centering)[::-1]
    model = KernelPCA(40, kernel="sigmoid", gamma=1)
    with pytest.warns(UserWarning, match="positive part"):
        scores = model.fit_transform(X)
    assert values[-1] < -0.1
    np.testing.assert_allclose(np.square(scores).sum(axis=0), np.maximum(values, 0), atol=1e-9)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_the_way_back_keeps_the_mean_and_the_shape(kernel):
    X = make_moons(1500, noise=0.03, random_state=0)[0] + 500
    model = KernelPCA(6, kernel=kernel)
    back = model.inverse_transform(model.fit_transform(X))
    np.testing.assert_allclose(back.mean(axis=0), X.mean(axis=0), atol=1e-3)
    assert np.abs(back - X).mean() < 0.02


@pytest.mark.parametrize("kernel", ["rbf", "sigmoid", "linear"])
@pytest.mark.parametrize("rows", [9, 600])
def test_equal_rows_have_no_variance(kernel, rows):
    model = KernelPCA(2, kernel=kernel)
    assert not model.fit_transform(np.full((rows, 3), 0.1)).any()
    assert not model.eigenvalues_.any()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_components": 9}, "9 components"),
        ({"kernel": "precomputed"}, "symmetric"),
        ({"kernel": "poly", "gamma": 1e200}, "not finite"),
    ],
)
def test_what_cannot_be_done_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        KernelPCA(**settings).fit(np.arange(16.0).reshape(4, 4))


def test_one_far_row_does_not_set_the_default_gamma(digits):
    X = np.float32(digits[0][:600])
    clean = KernelPCA(3, kernel="rbf").fit(X)
    X[0, 5] = 1e6
    np.testing.assert_allclose(
        KernelPCA(3, kernel="rbf").fit(X).eigenvalues_, clean.eigenvalues_, rtol=0.02
    )


def test_the_way_back_can_be_left_out(rng):
    X = rng.normal(size=(30, 3))
    model = KernelPCA(2, kernel="rbf", fit_inverse_transform=False).fit(X)
    with pytest.raises(InputError, match="fit_inverse_transform=True"):
        model.inverse_transform(model.transform(X))
