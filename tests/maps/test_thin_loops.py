import numpy as np
import pytest
from scipy.ndimage import rotate
from sklearn.datasets import load_digits
from sklearn.manifold import TSNE as ReferenceTSNE

from lowdim import TSNE
from tests.measures import neighbors_of, vote


@pytest.fixture(scope="module")
def loops():
    """Twenty digits, each turned full circle."""
    images = np.pad(load_digits().images[:20].repeat(2, 1).repeat(2, 2), [(0, 0), (3, 3), (3, 3)])
    turned = [rotate(images, angle, (1, 2), reshape=False, order=1) for angle in range(0, 360, 5)]
    return np.stack(turned, axis=1).reshape(1440, -1), np.arange(20).repeat(72)


def test_tsne_keeps_thin_loops_as_well_as_scikit_learn(loops):
    X, labels = loops
    true = neighbors_of(X)

    def scores(points):
        kept = (neighbors_of(points)[:, :, None] == true[:, None]).any(axis=2).mean()
        return kept, vote(points, labels)

    ours = np.mean([scores(TSNE(random_state=seed).fit_transform(X)) for seed in range(4)], axis=0)
    assert (ours > np.array(scores(ReferenceTSNE(random_state=0).fit_transform(X))) - 0.01).all()
