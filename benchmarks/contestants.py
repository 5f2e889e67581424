"""Who does each task, and how. Each is on its defaults, with every core.

A contestant imports its library as it runs, since no environment has them all.
"""

from functools import partial
from importlib import import_module
from itertools import product

import numpy as np
import scipy.sparse as sp

OURS = "lowdim"


def named(path):
    module, _, name = path.rpartition(".")
    return getattr(import_module(module), name)


def transforms(path, *arguments, **settings):
    return lambda X: named(path)(*arguments, **settings).fit_transform(X)


def fits(path, attribute, *arguments, **settings):
    return lambda X: getattr(named(path)(*arguments, **settings).fit(X), attribute)


def maps(path, **settings):
    """Sparse rows are tf-idf, and are compared by cosine."""

    def run(X, **seed):
        metric = {"metric": "cosine"} if sp.issparse(X) else {}
        model = named(path)(**settings | metric | seed)
        return np.asarray(model.fit(X) if path == "openTSNE.TSNE" else model.fit_transform(X))

    return run


def maps_dense(path, **settings):
    """For a peer that takes no sparse rows, its user would first make 100 columns of them."""

    def run(X, **seed):
        if sp.issparse(X):
            svd = transforms("sklearn.decomposition.TruncatedSVD", 100, random_state=0)
            X = named("sklearn.preprocessing.normalize")(svd(X))
        return named(path)(**settings | seed).fit_transform(X)

    return run


def unpooled_tsne(X):
    import_module("lowdim.maps.tsne").LEAST_WEIGHT = 0
    return named("lowdim.TSNE")(perplexity=500).fit_transform(X)


def neighbors(X, metric="euclidean"):
    return named("lowdim.neighbor_graph")(X, metric=metric).indices


def rinnd(X):
    return named("rinnd.RINND")(X, n_neighbors=15, n_jobs=-1, graph_only=True).neighbor_graph[0]


def pynndescent(X, listed=16, metric="euclidean"):
    # It counts a row among its own neighbours. Longer lists raise the recall of the first 15.
    index = named("pynndescent.NNDescent")(X, n_neighbors=listed, metric=metric, n_jobs=-1)
    return index.neighbor_graph[0][:, 1:16]


def gensim_lsi(k, X):
    model = named("gensim.models.LsiModel")
    terms = {column: str(column) for column in range(X.shape[1])}
    return model(X.T.tocsc(), k, terms, dtype=np.float32, random_seed=0).projection.u.T


def python_som(X):
    som = named("python_som.SOM")(25, 20, X.shape[1], neighborhood_radius=3, random_seed=0)
    som.weight_initialization(mode="linear", data=X)
    som.train(X, n_iteration=20, mode="batch")
    return som.get_weights()


def xpysom(X):
    som = named("xpysom.XPySom")(25, 20, X.shape[1], random_seed=0, xp=np)
    som.train(X, 20)
    return som.get_weights()


def minisom(X):
    som = named("minisom.MiniSom")(25, 20, X.shape[1], sigma=3, random_seed=0)
    som.train(X, len(X), random_order=True)
    return som.get_weights()


SEEDED = {"random_state": 0}
THREADED = {"random_state": 0, "n_jobs": -1}
RBF = {"kernel": "rbf", "gamma": 2.25e-7}  # lowdim's default for Fashion-MNIST's pixels

# After lowdim comes the reference, whose quality lowdim must match.
CONTESTANTS = {
    "tsne": {
        OURS: maps("lowdim.TSNE"),
        "openTSNE": maps("openTSNE.TSNE", **THREADED),
        "scikit-learn-intelex": maps_dense("sklearnex.manifold.TSNE", **THREADED),
        "tsne-h2pack": maps_dense("tsne_h2pack.TSNE", max_iter=750, **THREADED),
        "manifolds-rs, fft_3k": maps_dense("manifolds_rs.TSNE", approx="fft_3k"),
    },
    # A seed would hold umap-learn to one thread.
    "umap": {
        OURS: maps("lowdim.UMAP"),
        "umap-learn": maps("umap.UMAP"),
        "umap-learn, new layout": maps("umap.UMAP", compatibility_layout=False),
        "manifolds-rs": maps_dense("manifolds_rs.UMAP"),
    },
    "pacmap": {
        OURS: maps("lowdim.PaCMAP"),
        "pacmap": maps_dense("pacmap.PaCMAP"),
        "manifolds-rs": maps_dense("manifolds_rs.PaCMAP"),
    },
    "perplexity": {
        OURS: maps("lowdim.TSNE", perplexity=500),
        f"{OURS}, nothing pooled": unpooled_tsne,
    },
    "neighbors": {OURS: neighbors, "rinnd": rinnd, "pynndescent": pynndescent},
    "neighbors-sparse": {OURS: partial(neighbors, metric="cosine")},
    "kpca": {
        OURS: transforms("lowdim.KernelPCA", 10, **RBF),
        "scikit-learn, arpack": transforms(
            "sklearn.decomposition.KernelPCA", 10, eigen_solver="arpack", **RBF, **THREADED
        ),
        f"{OURS}, 2,000 landmarks": transforms("lowdim.KernelPCA", 10, n_landmarks=2000, **RBF),
    },
    "som": {
        OURS: fits("lowdim.SOM", "weights_", (25, 20)),
        "python-som": python_som,
        "XPySom": xpysom,
        "MiniSom": minisom,
    },
    "tfidf": {
        OURS: transforms("lowdim.TextVectorizer"),
        f"{OURS}, no cleaning": transforms("lowdim.TextVectorizer", skip="all"),
        "scikit-learn, no stemming": transforms(
            "sklearn.feature_extraction.text.TfidfVectorizer",
            stop_words="english",
            min_df=2,
            dtype=np.float32,
        ),
    },
}

for metric, shortest in product(["euclidean", "cosine"], [30, 45]):
    CONTESTANTS[f"neighbors-{metric}-{shortest}"] = {OURS: partial(neighbors, metric=metric)} | {
        f"pynndescent, lists of {x}": partial(pynndescent, listed=x, metric=metric)
        for x in range(shortest, 100, 5)
    }

for k in 2, 50, 350:
    CONTESTANTS[f"pca-{k}"] = {
        OURS: fits("lowdim.PCA", "components_", k),
        "scikit-learn": fits("sklearn.decomposition.PCA", "components_", k, **SEEDED),
        "scikit-learn-intelex": fits("sklearnex.decomposition.PCA", "components_", k, **SEEDED),
    }
    CONTESTANTS[f"lsi-{k}"] = {
        OURS: fits("lowdim.LSI", "components_", k),
        "scikit-learn": fits("sklearn.decomposition.TruncatedSVD", "components_", k, **SEEDED),
        "scikit-learn, arpack": fits(
            "sklearn.decomposition.TruncatedSVD", "components_", k, algorithm="arpack", **SEEDED
        ),
        "gensim": partial(gensim_lsi, k),
    }
    CONTESTANTS[f"rm-{k}"] = {
        OURS: transforms("lowdim.RandomMapping", k),
        "scikit-learn, Gaussian": transforms(
            "sklearn.random_projection.GaussianRandomProjection", k, **SEEDED
        ),
        "scikit-learn, sparse": transforms(
            "sklearn.random_projection.SparseRandomProjection", k, dense_output=True, **SEEDED
        ),
    }
