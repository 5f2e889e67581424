"""The contests: who does what to which data, and how the result is judged."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks import inputs, quality
from lowdim import TextVectorizer

MAPS = {"tsne": "t-SNE", "umap": "UMAP", "pacmap": "PaCMAP"}


@dataclass(frozen=True)
class Job:
    task: str
    title: str
    source: Callable
    judge: Callable
    group: str = ""  # jobs in a group take long, and run only when it is asked for
    contestants: int | None = None  # how many of the task's, from the first
    skipped: int = 0
    seeds: int = 0  # for a small input, where chance moves a figure by as much as its slack
    recall: float = 0  # the peers try ever harder, and only the first that has this recall counts


def map_jobs(data, source, **settings):
    return [
        Job(task, f"{name}, {data}", source, quality.of_map, **settings)
        for task, name in MAPS.items()
    ]


def embeddings_job(data, source, metric="euclidean", shortest=30, **settings):
    task, title = f"neighbors-{metric}-{shortest}", f"15 neighbours, {data}"
    return Job(task, title, source, quality.of_neighbors, recall=0.98, **settings)


def linear_jobs(task, name, data, source, judge, sizes=(2, 50, 350)):
    return [Job(f"{task}-{k}", f"{name} to {k}, {data}", source, judge) for k in sizes]


JOBS = [
    *map_jobs("digits", inputs.digits, seeds=8),
    Job("tsne", "t-SNE, Fashion-MNIST", inputs.first(10_000, inputs.fashion), quality.of_map),
    *map_jobs("Fashion-MNIST", inputs.fashion),
    Job("neighbors", "15 neighbours, Fashion-MNIST", inputs.fashion, quality.of_neighbors),
    Job("neighbors", "15 neighbours, raw pixels", inputs.pixels, quality.of_neighbors),
    embeddings_job("embeddings", inputs.first(10_000, inputs.embeddings)),
    embeddings_job("embeddings", inputs.first(25_000, inputs.embeddings)),
    embeddings_job("embeddings", inputs.embeddings, shortest=45),
    embeddings_job("embeddings under cosine", inputs.embeddings, "cosine", 45),
    embeddings_job("wider embeddings", inputs.wide_embeddings),
    embeddings_job("wider embeddings under cosine", inputs.wide_embeddings, "cosine"),
    embeddings_job("more embeddings", inputs.more_embeddings, group="million"),
    *(
        Job("neighbors-sparse", f"15 neighbours, {name}", terms(count), quality.of_sparse_neighbors)
        for name, terms in [
            ("tweets' terms", partial(inputs.tweet_terms, vectorizer=TextVectorizer)),
            ("all words", partial(inputs.tweet_terms, vectorizer=TfidfVectorizer)),
            ("made-up texts", inputs.made_up_terms),
        ]
        for count in (5_000, 50_000)
    ),
    *map_jobs("embeddings", inputs.embeddings, contestants=3)[1:2],
    *map_jobs("single cells", inputs.cells, seeds=8),
    *map_jobs("common terms", inputs.common_terms, seeds=8),
    *map_jobs("mammoth", inputs.mammoth, contestants=2)[:1],
    *map_jobs("mammoth", inputs.mammoth, contestants=2, seeds=8)[1:],
    *map_jobs("thin loops", inputs.loops(20), contestants=2, seeds=8),
    *map_jobs("sparse tf-idf", inputs.post_terms),
    *map_jobs("raw pixels", inputs.pixels),
    *linear_jobs("pca", "PCA", "raw pixels", inputs.pixels, quality.of_pca, [50]),
    *linear_jobs("pca", "PCA", "16 images a row", inputs.wide_pixels, quality.of_pca),
    Job(
        "kpca",
        "Kernel PCA to 10, raw pixels",
        inputs.first(10_000, inputs.pixels),
        quality.of_kernel_pca,
    ),
    Job(
        "kpca", "Kernel PCA to 10, raw pixels", inputs.pixels, quality.of_kernel_pca, contestants=1
    ),
    *linear_jobs("lsi", "LSI", "20 Newsgroups", inputs.post_terms, quality.of_lsi),
    *linear_jobs("lsi", "LSI", "Reuters", inputs.story_terms, quality.of_lsi),
    *linear_jobs(
        "rm", "Random mapping", "20 Newsgroups", inputs.post_terms, quality.of_random_mapping
    ),
    *linear_jobs(
        "rm", "Random mapping", "Reuters", inputs.story_terms, quality.of_random_mapping, [350]
    ),
    Job("som", "SOM of 25 x 20, LSI rows", inputs.post_topics, quality.of_som),
    Job("tfidf", "tf-idf, 20 Newsgroups", inputs.posts, quality.of_tfidf),
    Job("tfidf", "tf-idf, Reuters", inputs.stories, quality.of_tfidf),
    Job("tfidf", "tf-idf, tweets", inputs.tweets, quality.of_tfidf),
    *linear_jobs("pca", "PCA", "few digits", inputs.first(150, inputs.digits), quality.of_pca, [2]),
    Job(
        "kpca",
        "Kernel PCA to 10, few images",
        inputs.first(150, inputs.pixels),
        quality.of_kernel_pca,
        contestants=2,
    ),
    *linear_jobs("lsi", "LSI", "few stories", inputs.few_story_terms, quality.of_lsi, [2]),
    *linear_jobs(
        "rm",
        "Random mapping",
        "few stories",
        inputs.few_story_terms,
        quality.of_random_mapping,
        [50],
    ),
    Job(
        "som", "SOM of 25 x 20, few LSI rows", inputs.first(150, inputs.post_topics), quality.of_som
    ),
    Job("tfidf", "tf-idf, few stories", inputs.first(150, inputs.stories), quality.of_tfidf),
    *map_jobs(
        "shifted images", inputs.first(100_000, inputs.million), group="million", contestants=1
    ),
    *map_jobs("shifted images", inputs.million, group="million", contestants=1),
    *map_jobs(
        "turned images", inputs.first(10**6, inputs.ten_million), group="huge", contestants=1
    ),
    *map_jobs("turned images", inputs.ten_million, group="huge", contestants=1),
    *map_jobs(
        "the references on shifted images",
        inputs.million,
        group="references",
        skipped=1,
        contestants=2,
    )[:2],
    Job(
        "perplexity", "Perplexity 500, Fashion-MNIST", inputs.fashion, quality.of_map, "perplexity"
    ),
    Job(
        "perplexity",
        "Perplexity 500, shifted images",
        inputs.million,
        quality.of_map,
        "perplexity",
        1,
    ),
]
