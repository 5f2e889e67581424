import matplotlib
import numpy as np
import pytest
from hypothesis import settings
from sklearn.datasets import load_digits

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

TOPICS = {
    "grain": ["wheat", "harvest", "maize", "farmer", "bushel", "barley", "drought", "acre"],
    "oil": ["crude", "barrel", "refinery", "pipeline", "tanker", "drilling", "petrol", "rig"],
    "money": ["dollar", "bank", "currency", "lending", "deposit", "inflation", "bond", "yen"],
}
FILLER = ["report", "week", "official", "market", "price", "country", "the", "of", "said"]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def digits():
    X, y = load_digits(return_X_y=True)
    X.flags.writeable = False
    return X, y


@pytest.fixture(scope="session")
def stories():
    """Makes `count` texts and their labels, from a seed."""

    def make(count, seed=0, several=False):
        rng = np.random.default_rng(seed)
        texts, labels = [], []
        for _ in range(count):
            size = rng.choice([0, 1, 1, 1, 2]) if several else 1
            topics = rng.choice(list(TOPICS), size, replace=False).tolist()
            words = [word for topic in topics for word in rng.choice(TOPICS[topic], 9)]
            texts.append(" ".join(rng.permutation([*words, *rng.choice(FILLER, 6)])))
            labels.append(topics if several else topics[0])
        return texts, labels

    return make


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes to a new file, and gives its path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
