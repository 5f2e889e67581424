"""Labelled corpora, as (train texts, train labels, test texts, test labels)."""

import functools
from collections import Counter

from sklearn.model_selection import train_test_split

import lowdim
from benchmarks.inputs import data_file


def own_splits(folder, name):
    train, test = (
        lowdim.read(data_file(folder, name), split=side, encoding="latin-1")
        for side in ("train", "test")
    )
    return train.texts, train.labels, test.texts, test.labels


def held_out(folder, name):
    dataset = lowdim.read(data_file(folder, name))
    parts = train_test_split(dataset.texts, dataset.labels, stratify=dataset.labels, random_state=0)
    return parts[0], parts[2], parts[1], parts[3]


def reuters(folder, top):
    """The stories that carry one of the `top` topics or, for None, one that both splits have."""
    parts = own_splits(folder, "reuters21578.tar.gz")
    counts, tested = (Counter(topic for some in labels for topic in some) for labels in parts[1::2])
    topics = {topic for topic, _ in counts.most_common(top)} if top else counts.keys() & tested
    kept = []
    for texts, labels in parts[:2], parts[2:]:
        pairs = [
            (text, sorted(topics.intersection(some)))
            for text, some in zip(texts, labels, strict=True)
        ]
        kept += map(list, zip(*(pair for pair in pairs if pair[1]), strict=True))
    return tuple(kept)


@functools.cache
def corpora(folder):
    whole = {
        "20 Newsgroups": own_splits(folder, "20news-bydate.tar.gz"),
        "AG News": held_out(folder, "ag-news.csv"),
        "SMS": held_out(folder, "SMSSpamCollection.tsv"),
        "Chinese headlines": held_out(folder, "chinese-titles.tsv"),
    }
    few = {}
    for name, (texts, labels, *test) in whole.items():
        parts = train_test_split(texts, labels, train_size=500, stratify=labels, random_state=0)
        few[f"{name}, 500"] = parts[0], parts[2], *test
    return (
        {"Reuters, top 25": reuters(folder, 25), "Reuters, 90 topics": reuters(folder, None)}
        | whole
        | few
    )
