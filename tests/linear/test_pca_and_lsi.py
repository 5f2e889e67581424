import numpy as np
import pytest
import scipy.sparse as sp
from scipy.linalg import subspace_angles
from sklearn import decomposition

from lowdim import LSI, PCA, InputError, TextVectorizer
from lowdim.linear import svd
from lowdim.linear.subspace import leading_eigenvectors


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


@pytest.mark.parametrize("shape", [(500, 12), (300, 300), (60, 900), (1500, 1100)])
@pytest.mark.parametrize(("rank", "noise"), [(1, 1), (5, 1), (5, 0)])
def test_auto_finds_a_planted_rank(shape, rank, noise, rng):
    signal = with_spectrum(shape, np.linspace(9, 4, rank) * np.sqrt(max(shape)), rng)
    assert PCA("auto").fit(signal + noise * rng.normal(size=shape) + 7).n_components_ == rank


def test_auto_finds_a_rank_beyond_its_first_guess_and_one_component_in_pure_noise(rng):
    noise = rng.normal(size=(1200, 1100))
    assert (
        PCA("auto").fit(noise + with_spectrum(noise.shape, np.full(90, 300), rng)).n_components_
        == 90
    )
    assert PCA("auto").fit(noise[:200, :50]).n_components_ == 1


def test_denoising_brings_rows_nearer_to_the_truth(rng):
    clean = with_spectrum((400, 50), [200, 150, 100], rng) + 3
    noisy = clean + rng.normal(size=clean.shape)
    denoised = PCA("auto", whiten=True).fit(noisy).denoise(noisy)
    assert np.std(denoised - clean) < 0.3


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array, np.float32])
@pytest.mark.parametrize("kind", ["scattered", "clustered", "near"])
def test_a_robust_fit_has_the_clean_subspace_and_ranks_outliers_first(form, kind, rng):
    clean = with_spectrum((1000, 30), [300, 200, 100], rng) + 0.3 * rng.normal(size=(1000, 30))
    direction = rng.normal(size=30)
    outliers = {
        "scattered": 100 * rng.normal(size=(20, 30)),
        "clustered": 50 * direction + rng.normal(size=(20, 30)),
        "near": 2 * direction,
    }
    X = clean.copy()
    X[:20] = outliers[kind]
    truth, robust = PCA(3).fit(clean[20:]), PCA(3, robust=True).fit(form(X))
    assert subspace_angles(robust.components_.T, truth.components_.T).max() < 0.01
    np.testing.assert_allclose(robust.explained_variance_, truth.explained_variance_, rtol=0.05)
    assert set(np.argsort(-robust.outlier_scores(form(X)))[:20]) == set(range(20))


def test_one_far_row_does_not_overflow_float32(rng):
    X = rng.normal(size=(9000, 20)).astype(np.float32)
    X[4321, 3] = 1e30
    assert PCA(2).fit(X).singular_values_[0] == pytest.approx(1e30, rel=1e-3)


def test_lsi_names_each_components_terms():
    texts = ["economies economy economy trade"] * 3 + ["goals goals strikers"] * 2
    vectorizer = TextVectorizer()
    lsi = LSI(2).fit(vectorizer.fit_transform(texts))
    assert lsi.top_terms(vectorizer, 2) == [["economy", "trade"], ["goals", "strikers"]]


@pytest.mark.parametrize("kind", [PCA, LSI])
@pytest.mark.parametrize("repeated", [False, True])
def test_a_large_unsorted_matrix_is_read_rightly_and_left_alone(kind, repeated, rng):
    columns = np.argsort(rng.random((2000, 90)))[:, :60].astype(np.int32)
    columns[:, 0] = columns[:, int(repeated)]
    values = rng.random(columns.size, np.float32)
    X = sp.csr_array((values.copy(), columns.ravel().copy(), np.arange(2001) * 60))
    found, expected = kind(3).fit(X), kind(3).fit(X.toarray())
    np.testing.assert_allclose(
        found.explained_variance_ratio_, expected.explained_variance_ratio_, rtol=1e-3
    )
    np.testing.assert_equal((X.indices, X.data), (columns.ravel(), values))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(1300, 1100), (1100, 1300)])
def test_iteration_copes_with_a_rank_below_its_width(shape, dtype, rng):
    model = LSI(5).fit(with_spectrum(shape, [900, 20, 1], rng).astype(dtype))
    np.testing.assert_allclose(model.singular_values_, [900, 20, 1, 0, 0], atol=1e-3)
    np.testing.assert_allclose(model.components_ @ model.components_.T, np.eye(5), atol=1e-4)
    assert not LSI(5).fit(np.zeros(shape, dtype)).singular_values_.any()


def test_a_crowd_of_blank_rows_does_not_make_outliers_of_the_rest(digits):
    X = np.vstack([digits[0][:100], np.zeros((400, 64))])
    assert PCA(2, robust=True).fit(X).n_outliers_ < 5


@pytest.mark.parametrize("kind", [PCA, LSI])
@pytest.mark.parametrize("count", [1, 2, 8])
@pytest.mark.parametrize("case", ["rank 3", "rank 11", "a dominant column", "a column of years"])
def test_awkward_sparse_spectra_are_solved_by_iteration(kind, count, case, rng, monkeypatch):
    monkeypatch.setattr(svd, "EXACT_SIDE", 0)
    X = (rng.random((500, 400)) < 0.05) * rng.random((500, 400)) * np.arange(1, 401) ** -0.3
    if case.startswith("rank"):
        X = rng.random((500, int(case[5:]))) @ X[: int(case[5:])]
    else:
        X[:, 0] = 300 * rng.random(500) if "dominant" in case else rng.integers(2020, 2022, 500)
        X = X.astype(np.float32)
    for rows in X, X.T:
        exact = rows.astype(float) - rows.mean(axis=0, dtype=float) * (kind is PCA)
        expected = np.linalg.svd(exact, compute_uv=False)[:count]
        model = kind(count).fit(sp.csr_array(rows))
        np.testing.assert_allclose(model.singular_values_, expected, rtol=1e-3, atol=1e-6)
        np.testing.assert_allclose(np.linalg.norm(model.components_, axis=1), 1, rtol=1e-4)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_many_equal_sparse_rows_have_no_variance(dtype, rng):
    row = sp.csr_array((rng.random((1, 1100)) < 0.02) * rng.random(1100), dtype=dtype)
    model = PCA(2).fit(sp.vstack([row] * 1200))
    assert not model.explained_variance_ratio_.any()
    np.testing.assert_allclose(np.linalg.norm(model.components_, axis=1), 1, rtol=1e-4)


@pytest.mark.parametrize(("columns", "slack"), [(40, 1e-9), (400, 1e-3)])
@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("wanted", [5, 0.9])
def test_batches_give_what_all_rows_give(columns, slack, form, wanted, rng):
    X = (
        np.sort(rng.normal(size=(900, columns)), axis=0) / 9
        + rng.normal(size=(900, columns)) / np.arange(1, columns + 1)
        + 7
    )
    model, whole = PCA(wanted), PCA(wanted).fit(X)
    for batch in np.split(X, [200, 201, 650]):
        model.partial_fit(form(batch))
    np.testing.assert_allclose(
        model.explained_variance_ratio_, whole.explained_variance_ratio_, rtol=slack
    )
    np.testing.assert_allclose(model.transform(X), whole.transform(X), atol=10 * slack)


def test_auto_cuts_a_spectrum_that_only_fades(digits):
    model = PCA("auto").fit(digits[0])
    assert (model.n_components_ < 32, model.explained_variance_ratio_.sum() > 0.85) == (True, True)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "spectrum", [np.linspace(1, 2, 150), np.ones(150), np.zeros(150), 0.3 ** np.arange(150.0)]
)
def test_leading_eigenvectors_of_a_small_matrix(spectrum, dtype, rng):
    turn = np.linalg.qr(rng.normal(size=(150, 150)))[0]
    matrix, slack = ((turn * spectrum) @ turn.T).astype(dtype), 2000 * np.finfo(dtype).eps
    values, vectors = leading_eigenvectors(matrix, 10)
    np.testing.assert_allclose(values, np.sort(spectrum)[:-11:-1], atol=slack)
    np.testing.assert_allclose(matrix @ vectors, vectors * values, atol=slack)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(10), atol=slack)
