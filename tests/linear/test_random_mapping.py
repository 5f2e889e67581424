import numpy as np
import pytest
import scipy.sparse as sp
from scipy.spatial.distance import pdist

from lowdim import LSI, InputError, RandomLSI, RandomMapping


def test_a_document_of_one_term_keeps_its_length():
    reduced = RandomMapping(15).fit_transform(sp.eye_array(500, format="csr"))
    np.testing.assert_allclose(np.linalg.norm(reduced, axis=1), 1)


def test_distances_are_kept(rng):
    X = rng.random((40, 3000))
    ratios = pdist(RandomMapping(1000).fit_transform(X)) / pdist(X)
    np.testing.assert_allclose(ratios, 1, atol=0.1)


def test_lsi_after_a_wide_random_step_finds_what_lsi_does(digits):
    X = digits[0][:200]
    exact, quick = LSI(5).fit_transform(X), RandomLSI(5, n_random=2000).fit_transform(X)
    assert np.corrcoef(pdist(exact), pdist(quick))[0, 1] > 0.99


def test_lsi_at_the_same_width_only_rotates(digits):
    X = digits[0][:200]
    both, alone = RandomLSI(20, n_random=20).fit_transform(X), RandomMapping(20).fit_transform(X)
    np.testing.assert_allclose(pdist(both), pdist(alone))


def test_a_narrower_random_step_is_refused():
    with pytest.raises(InputError, match="n_random"):
        RandomLSI(5, n_random=4).fit(np.eye(9))


def test_auto_keeps_every_squared_distance_within_eps(rng):
    X = rng.random((30, 2000))
    reduced = RandomMapping(eps=0.3).fit_transform(X)
    assert reduced.shape[1] == int(4 * np.log(30) / (0.3**2 / 2 - 0.3**3 / 3))
    np.testing.assert_allclose((pdist(reduced) / pdist(X)) ** 2, 1, atol=0.3)
    with pytest.raises(InputError, match="Raise eps"):
        RandomMapping().fit(X)
