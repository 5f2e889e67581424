"""Data that nothing was tuned to, in every form that users bring."""

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.feature_extraction.text import TfidfVectorizer

SIZES = 150, 5_000, 50_000
COLUMNS = 100


def made_up(rows):
    """The 12 classes and the words are the same at every size."""
    rng = np.random.default_rng(7)
    centers, mixing = 2 * rng.normal(size=(12, 10)), rng.normal(size=(10, COLUMNS)) / 6
    words = np.array(list(map("".join, rng.choice(list("aeioubdklmnrst"), (45_000, 6)))))
    y = rng.integers(12, size=rows)
    X = np.tanh((centers[y] + rng.normal(size=(rows, 10))) @ mixing)
    X += 0.05 * rng.normal(size=X.shape)
    ranks = np.minimum(rng.zipf(1.2, (rows, 60)), 30_000)
    numbers = np.where(rng.random(ranks.shape) < 0.2, ranks + 997 * y[:, None], ranks)
    texts = list(map(" ".join, words[numbers]))
    frame = pd.DataFrame(X).add_prefix("c")
    return y, {
        "float32": X.astype(np.float32),
        "float64": X,
        "frame": frame,
        "bits": X > 0,
        "sparse": sp.csr_array(TfidfVectorizer(dtype=np.float32).fit_transform(texts)),
        "texts": texts,
        "mixed": frame.iloc[:, :8].assign(kind=words[y], gap=np.where(y, X[:, 9], np.nan)),
        "noisy": (X + 2 * rng.normal(size=X.shape)).astype(np.float32),
    }
