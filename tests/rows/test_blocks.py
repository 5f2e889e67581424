import numpy as np
import pytest
import scipy.sparse as sp

from lowdim.linear import svd
from lowdim.rows import products
from lowdim.rows.blocks import MappedRows, MemoryRows, dense
from lowdim.rows.lengths import unit_rows
from lowdim.som.batch import train_batch
from lowdim.som.grid import Grid

dense_and_sparse = pytest.mark.parametrize("form", [np.asarray, sp.csr_array])


@pytest.fixture
def X(rng):
    return (rng.random((300, 60)) < 0.3) * rng.normal(2, 1, (300, 60)) * 0.8 ** np.arange(60)


def one_block_and_many(X):
    # The last has nothing but the protocol, as rows from outside memory would.
    streamed = MappedRows(MemoryRows(X, 41), lambda block: block, X.dtype)
    return MemoryRows(X, 10**6), MemoryRows(X, 7), streamed


@dense_and_sparse
@pytest.mark.parametrize("center", [True, False])
@pytest.mark.parametrize("exact_side", [1000, 0])
def test_one_block_and_many_give_the_same_axes(X, form, center, exact_side, monkeypatch):
    monkeypatch.setattr(svd, "EXACT_SIDE", exact_side)
    expected = np.linalg.svd(X - center * X.mean(axis=0), compute_uv=False)[:4]
    first, *others = (
        svd.leading_axes(rows, 4, np.random.default_rng(0), center=center)
        for rows in one_block_and_many(form(X))
    )
    np.testing.assert_allclose(first.singular_values, expected, rtol=1e-6)
    for other in others:
        np.testing.assert_allclose(other.axes, first.axes, atol=1e-9)


@dense_and_sparse
def test_one_block_and_many_give_the_same_som(X, form):
    first, *others = (
        train_batch(rows, Grid(5, 4, "rectangular"), 8, 1.0, np.random.default_rng(0))[0]
        for rows in one_block_and_many(form(X))
    )
    for other in others:
        np.testing.assert_allclose(other, first, atol=1e-9)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("width", [1, 4, 5, 16, 64, 66, 70, 300])
@pytest.mark.parametrize("form", [sp.csr_array, sp.csc_array])
def test_the_sparse_kernel_multiplies_as_numpy_does(X, dtype, width, form, rng, monkeypatch):
    monkeypatch.setattr(products, "KERNEL_FROM", 0)
    columns = rng.normal(size=(60, width))
    found = products.product(form(X.astype(dtype)), columns)
    assert found.dtype == dtype
    np.testing.assert_allclose(found, X @ columns, atol=100 * np.finfo(dtype).eps)


@dense_and_sparse
@pytest.mark.parametrize("scale", [1e-25, 1, 1e25])
def test_rows_of_any_size_get_unit_length(form, scale):
    X = np.array([[3, -4], [0, 0]], np.float32) * np.float32(scale)
    np.testing.assert_allclose(dense(unit_rows(form(X))), [[0.6, -0.8], [0, 0]], rtol=1e-6)
