"""The contests: who does what to which data, and how the result is judged."""

from collections.abc import Callable
from dataclasses import dataclass

from benchmarks import inputs, quality

MAPS = {"tsne": "t-SNE", "umap": "UMAP", "pacmap": "PaCMAP"}


@dataclass(frozen=True)
class Job:
    task: str
    title: str
    source: Callable
    judge: Callable
    group: str = ""  # jobs in a group take hours, and run only when it is asked for
    contestants: int | None = None  # how many of the task's, from the first


def map_jobs(data, source, **settings):
    return [
        Job(task, f"{name}, {data}", source, quality.of_map, **settings)
        for task, name in MAPS.items()
    ]


JOBS = [
    *map_jobs("digits", inputs.digits),
    Job("tsne", "t-SNE, Fashion-MNIST", inputs.first(10_000, inputs.fashion), quality.of_map),
    *map_jobs("Fashion-MNIST", inputs.fashion),
    Job("neighbors", "15 neighbours, Fashion-MNIST", inputs.fashion, quality.of_neighbors),
    Job("neighbors", "15 neighbours, raw pixels", inputs.pixels, quality.of_neighbors),
    *map_jobs("single cells", inputs.cells),
    *map_jobs("common terms", inputs.common_terms),
    *map_jobs("mammoth", inputs.mammoth),
    *map_jobs("sparse tf-idf", inputs.post_terms),
    *map_jobs("raw pixels", inputs.pixels),
    Job("pca", "PCA to 50, raw pixels", inputs.pixels, quality.of_pca),
    Job("pca", "PCA to 50, 16 images a row", inputs.wide_pixels, quality.of_pca),
    Job("lsi", "LSI to 350, sparse tf-idf", inputs.post_terms, quality.of_lsi),
    Job("rm", "Random mapping to 350, sparse tf-idf", inputs.post_terms, quality.of_random_mapping),
    Job("som", "SOM of 25 x 20, LSI rows", inputs.post_topics, quality.of_som),
    Job("tfidf", "tf-idf, 20 Newsgroups", inputs.posts, quality.of_tfidf),
    *map_jobs(
        "shifted images", inputs.first(100_000, inputs.million), group="million", contestants=1
    ),
    *map_jobs("shifted images", inputs.million, group="million", contestants=2),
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
