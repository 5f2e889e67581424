"""Data that nothing was tuned to, in every form that users bring."""

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.feature_extraction.text import TfidfVectorizer

SIZES = 150, 5_000, 50_000
COLUMNS = 100


def made_up(rows):
    rng = np.random.default_rng(7)
    y = rng.integers(12, size=rows)
    hidden = 2 * rng.normal(size=(12, 10))[y] + rng.normal(size=(rows, 10))
    X = np.tanh(hidden @ rng.normal(size=(10, COLUMNS)) / 6) + 0.05 * rng.normal(
        size=(rows, COLUMNS)
    )
    ranks = np.minimum(rng.zipf(1.2, (rows, 60)), 30_000)
    numbers = np.where(rng.random(ranks.shape) < 0.2, ranks + 997 * y[:, None], ranks)
    words = np.array(["".join(rng.choice(list("aeioubdklmnrst"), 6)) for _ in range(45_000)])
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
