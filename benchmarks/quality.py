"""How good each result is, judged with NumPy, SciPy and scikit-learn alone."""

import numpy as np
import scipy.sparse as sp
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.extmath import row_norms

SAMPLED_ROWS = 5_000
TRIPLETS = 50_000


def sampled_rows(count):
    return np.random.default_rng(0).permutation(count)[:SAMPLED_ROWS]


def true_neighbors(X, rows, k):
    found = NearestNeighbors(n_neighbors=k + 1).fit(X).kneighbors(X[rows], return_distance=False)
    return np.array([near[near != row][:k] for row, near in zip(rows, found, strict=True)])


def overlap(first, second):
    return float((first[:, :, None] == second[:, None, :]).any(axis=2).mean())


def vote(labels, points):
    rows = sampled_rows(len(points))
    votes = [np.bincount(near).argmax() for near in labels[true_neighbors(points, rows, 10)]]
    return float(np.mean(votes == labels[rows]))


def of_map(X, labels, points):
    rows = sampled_rows(len(points))
    on_map = true_neighbors(points, rows, 10)
    a, b, c = np.random.default_rng(0).integers(len(points), size=(3, TRIPLETS))

    def b_is_nearer(Z):
        return row_norms(Z[a] - Z[b]) < row_norms(Z[a] - Z[c])

    return {
        "kept": overlap(true_neighbors(X, rows, 10), on_map),
        "vote": vote(labels, points),
        "triplets": float(np.mean(b_is_nearer(X) == b_is_nearer(points))),
    }


def of_neighbors(X, labels, indices):
    rows = sampled_rows(len(X))
    return {"recall": overlap(true_neighbors(X, rows, 15), indices[rows])}


def of_sparse_neighbors(X, labels, indices):
    """Short texts tie often, so any row as similar as the 15th nearest is a hit."""
    rows = sampled_rows(X.shape[0])[::5]
    cosines = (X[rows] @ X.T).toarray()
    cosines[np.arange(len(rows)), rows] = -1
    least = np.partition(cosines, -15)[:, [-15]]
    return {"recall": float(np.mean(np.take_along_axis(cosines, indices[rows], 1) > least - 1e-6))}


def captured(X, components):
    basis = np.linalg.qr(components.T.astype(np.float64))[0]
    energy = np.square(X.data if sp.issparse(X) else X).sum(dtype=np.float64)
    return {"captured": float(np.square(X @ basis).sum() / energy)}


def of_pca(X, labels, components):
    return captured(X - X.mean(axis=0, dtype=np.float64), components)


def of_kernel_pca(X, labels, scores):
    variances = scores.var(axis=0, dtype=np.float64)
    return {"variance": float(variances.sum()), "tenth eigenvalue": float(variances[-1] * len(X))}


def of_lsi(X, labels, components):
    return captured(X, components)


def of_random_mapping(X, labels, reduced):
    rows = sampled_rows(X.shape[0])[:1000]
    before, after = (pairwise_distances(Z[rows], metric="cosine") for Z in (X, reduced))
    return {"cosine error": float(np.abs(before - after).mean())}


def of_som(X, labels, weights):
    neurons = weights.reshape(-1, X.shape[1])
    distances, nearest = NearestNeighbors(n_neighbors=2).fit(neurons).kneighbors(X)
    steps = np.abs(np.diff(np.unravel_index(nearest, weights.shape[:2]), axis=2))
    return {"error": float(distances[:, 0].mean()), "ordered": float(np.mean(steps.max(0) <= 1))}


def of_tfidf(texts, labels, matrix):
    return {"terms": matrix.shape[1]}
