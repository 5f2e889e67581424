import numpy as np
import pytest
import scipy.sparse as sp

from lowdim import InputError, read


def test_dense_and_sparse_files(tmp_path):
    images = np.arange(12, dtype=np.uint8).reshape(3, 2, 2)
    rows = images.reshape(3, 4)
    np.save(tmp_path / "images.npy", images)
    np.savez(tmp_path / "labelled.npz", X=rows, y=[7, 8, 7])
    sp.save_npz(tmp_path / "sparse.npz", sp.csc_array(rows))
    np.testing.assert_array_equal(read(tmp_path / "images.npy").features, rows)
    np.testing.assert_array_equal(read(tmp_path / "sparse.npz").features.toarray(), rows)
    labelled = read(tmp_path / "labelled.npz", scale="standard")
    assert labelled.labels == [7, 8, 7]
    np.testing.assert_allclose(labelled.features.std(axis=0), 1)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"a": [[1]], "b": [[2]]}, "Call the rows X"),
        ({"X": [[1], [2]], "y": [1]}, "2 rows, but its y"),
        ({"X": np.array([{}], object)}, "Python objects"),
        ({"X": ["a"]}, "not numbers"),
        ({"X": np.empty((0, 3))}, "is empty"),
    ],
)
def test_unusable_arrays_are_refused(arrays, message, tmp_path):
    np.savez(tmp_path / "bad.npz", **arrays)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "bad.npz")
