"""How well points show known classes, by scikit-learn alone."""

import numpy as np
from sklearn.neighbors import NearestNeighbors


def neighbors_of(points):
    return NearestNeighbors(n_neighbors=10).fit(points).kneighbors(return_distance=False)


def vote(points, labels):
    """The share of rows whose ten nearest vote for their class."""
    codes = np.unique(labels, return_inverse=True)[1]
    return np.mean([np.bincount(near).argmax() for near in codes[neighbors_of(points)]] == codes)
