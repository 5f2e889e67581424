"""The data that the contestants get, as (rows, labels). None of it ships with lowdim."""

import functools
import json
from itertools import product

import h5py
import numpy as np
from scipy.ndimage import rotate
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

import lowdim
from benchmarks.made_up import made_up

SOURCES = {
    "fashion.npz": "Fashion-MNIST (Xiao, Rasul and Vollgraf), from "
    "https://github.com/zalandoresearch/fashion-mnist; save the 70,000 x 784 pixels as X and the "
    "classes as y, training rows first",
    "20news-bydate.tar.gz": "20 Newsgroups (Lang; split by Rennie), from "
    "http://qwone.com/~jason/20Newsgroups/",
    "10x_pbmc68k_reduced.h5ad": "700 blood cells (10x Genomics; Zheng et al.), as shipped in "
    "scanpy's datasets folder",
    "mammoth_3d.json": "10,000 points of a mammoth (Smithsonian Institution; Noichl; Coenen and "
    "Pearce), from https://github.com/PAIR-code/understanding-umap",
    "tweets-100k.txt.gz": "100,000 lines of TweetEval (Barbieri et al.), from "
    "https://github.com/cardiffnlp/tweeteval",
    "tweets-embeddings.npy": "those lines as float32 unit vectors, from the sentence-transformers "
    "model all-MiniLM-L6-v2",
    "wide-embeddings.npy": "the same of those of the first 60,000 lines that have at most 16 "
    "tokens, from all-mpnet-base-v2",
    "more-embeddings.npy": "tweets-embeddings.npy, and then the same of 200,000 distinct lines of "
    "20 Newsgroups, each cut to nine words",
    "ag-news.csv": "the 7,600 test rows of AG News (Gulli; Zhang, Zhao and LeCun): label, title "
    "and description, with no header",
    "short-texts/banking77.csv.gz": "Banking77 (Casanueva et al., PolyAI), with the columns text, "
    "label and split",
    "short-texts/clinc150.csv.gz": "CLINC150 (Larson et al., Clinc), with the same columns",
    "short-texts/stackoverflow.csv.gz": "20,000 Stack Overflow titles (Xu et al., 2015), with the "
    "columns text and label",
    "tables/penguins.csv": "the Palmer penguins (Gorman; Horst and Hill)",
    "mixology-counts.h5ad": "raw counts of five cell lines (Tian et al., 2019, sc_mixology), with "
    "cell_line in obs",
    "SMSSpamCollection.tsv": "the SMS Spam Collection (Almeida and Gomez Hidalgo, UCI)",
    "chinese-titles.tsv": "10,000 THUCNews headlines (THUNLP, Tsinghua University), each with a "
    "tab and its label",
    "reuters21578.tar.gz": "Reuters-21578 (Reuters, Carnegie Group, Lewis; research use only), "
    "from https://archive.ics.uci.edu/dataset/137",
}


class MissingDataError(Exception):
    pass


def data_file(folder, name):
    if not (folder / name).exists():
        raise MissingDataError(f"{folder / name} is missing. It is {SOURCES[name]}.")
    return folder / name


def digits(folder):
    X, y = load_digits(return_X_y=True)
    return X.astype(np.float32), y


@functools.cache
def pixels(folder):
    with np.load(data_file(folder, "fashion.npz")) as fashion:
        return fashion["X"].astype(np.float32), fashion["y"]


@functools.cache
def fashion(folder):
    X, y = pixels(folder)
    return PCA(50).fit_transform(X), y


@functools.cache
def million(folder):
    """Fashion-MNIST with each image shifted in 15 ways, shuffled, and reduced to 50 columns."""
    X, y = pixels(folder)
    pca, images = PCA(50).fit(X), X.reshape(-1, 28, 28)
    shifts = product(range(-1, 2), range(-2, 3))
    rows = np.vstack([pca.transform(np.roll(images, by, (1, 2)).reshape(X.shape)) for by in shifts])
    distinct = np.unique(rows, axis=0, return_index=True)[1]
    chosen = np.random.default_rng(0).permutation(distinct)[:1_000_000]
    return rows[chosen], y[chosen % len(y)]


@functools.cache
def ten_million(folder):
    """The same, with each image shifted in 49 ways and turned in three."""
    X, y = pixels(folder)
    pca, images = PCA(50).fit(X), X.reshape(-1, 28, 28)
    turned = [rotate(images, x, (1, 2), reshape=False, order=1) for x in (-8, 0, 8)]
    ways = product(turned, product(range(-3, 4), repeat=2))
    rows = np.vstack([pca.transform(np.roll(x, by, (1, 2)).reshape(X.shape)) for x, by in ways])
    chosen = np.random.default_rng(0).permutation(len(rows))[:10_000_000]
    return rows[chosen], y[chosen % len(y)]


def loops(objects):
    """Images turned full circle in 72 steps, so that each is a thin loop, and a class."""

    def source(folder):
        images = np.pad(pixels(folder)[0][:objects].reshape(-1, 28, 28), [(0, 0), (4, 4), (4, 4)])
        turned = [rotate(images, x, (1, 2), reshape=False, order=1) for x in range(0, 360, 5)]
        return np.stack(turned, axis=1).reshape(72 * objects, -1), np.arange(objects).repeat(72)

    return source


def first(count, source):
    return lambda folder: tuple(part if part is None else part[:count] for part in source(folder))


def wide_pixels(folder):
    return pixels(folder)[0].reshape(-1, 16 * 784), None


@functools.cache
def posts(folder):
    dataset = lowdim.read(data_file(folder, "20news-bydate.tar.gz"), encoding="latin-1")
    order = np.random.default_rng(0).permutation(len(dataset))
    return [dataset.texts[row] for row in order], np.unique(dataset.labels, return_inverse=True)[1][
        order
    ]


@functools.cache
def post_terms(folder):
    texts, y = posts(folder)
    return TfidfVectorizer(stop_words="english", min_df=3, dtype=np.float32).fit_transform(texts), y


@functools.cache
def post_topics(folder):
    X, y = post_terms(folder)
    return normalize(TruncatedSVD(350, random_state=0).fit_transform(X)), y


def common_terms(folder):
    texts, y = (part[:1500] for part in posts(folder))
    vectorizer = TfidfVectorizer(stop_words="english", max_features=1000, dtype=np.float32)
    return vectorizer.fit_transform(texts).toarray(), y


def cells(folder):
    with h5py.File(data_file(folder, "10x_pbmc68k_reduced.h5ad")) as file:
        return file["X"][:], file["obs"]["bulk_labels"].astype(int)


def mammoth(folder):
    """It has no labels, so twelve parts of its body stand in for them."""
    X = np.array(json.loads(data_file(folder, "mammoth_3d.json").read_text()), np.float32)
    return X, KMeans(12, random_state=0).fit_predict(X)


def stories(folder):
    return lowdim.read(data_file(folder, "reuters21578.tar.gz")).texts, None


@functools.cache
def story_terms(folder):
    return TfidfVectorizer(stop_words="english", min_df=3, dtype=np.float32).fit_transform(
        stories(folder)[0]
    ), None


def few_story_terms(folder):
    return TfidfVectorizer(stop_words="english", dtype=np.float32).fit_transform(
        stories(folder)[0][:150]
    ), None


@functools.cache
def embeddings(folder):
    """They have no labels, so twenty k-means clusters stand in for them."""
    X = np.load(data_file(folder, "tweets-embeddings.npy"))
    return X, KMeans(20, random_state=0).fit(X[::10]).predict(X)


def wide_embeddings(folder):
    return np.load(data_file(folder, "wide-embeddings.npy")), None


def more_embeddings(folder):
    return np.load(data_file(folder, "more-embeddings.npy")), None


def made_up_terms(count):
    return lambda folder: (made_up(count)[1]["sparse"], None)


def tweet_terms(count, vectorizer):
    return lambda folder: (vectorizer().fit_transform(tweets(folder)[0][:count]), None)


def tweets(folder):
    return lowdim.read(data_file(folder, "tweets-100k.txt.gz")).texts, None
