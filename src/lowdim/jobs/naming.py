"""What of a dataset can name its regions, and the component planes of its SOM."""

from typing import Any

import numpy as np
import pyarrow as pa

from lowdim.cluster.regions import Region
from lowdim.cluster.traits import Columns, Label, Terms, Traits, image_zones
from lowdim.features.counts import log_normalized
from lowdim.features.function_words import unfit_for_names
from lowdim.features.topics import topic_vectorizer
from lowdim.io.dataset import Dataset
from lowdim.io.sharing import shareable_column
from lowdim.jobs.features import Features
from lowdim.rows.blocks import dense
from lowdim.runtime.errors import InputError
from lowdim.runtime.types import Array, Sparse
from lowdim.tables.columns import is_numeric
from lowdim.tables.groups import Groups
from lowdim.tables.measures import numbers_in
from lowdim.tables.roles import CATEGORY, NUMBER

MOST_PLANES = 24


def traits_of(dataset: Dataset, features: Features) -> list[Traits]:
    """What can describe the dataset's regions, the most telling first."""
    if features.terms is not None:
        return [_terms_of(features.terms, features.encoder)]
    traits: list[Traits] = []
    images = dataset.images()
    if dataset.texts is not None and not dataset.has_side_text:
        traits += _terms(dataset)
    elif dataset.labels is not None:
        traits.append(Label(Groups.of(dataset.labels, len(dataset)), dataset.label_title))
    if images is not None:
        return [*traits, image_zones(images.reshape(len(images), -1), images.shape[1:])]
    if dataset.columns(NUMBER, CATEGORY):
        traits.append(_columns(dataset, features.encoder))
    if (rows := dataset.vectors()) is not None:
        names = _column_names(dataset, rows.shape[1])
        if total := getattr(features.encoder, "total_", None):
            rows = log_normalized(rows, total)
        traits.append(Columns(rows, names, {}, most=1 if traits else 2, last_resort=True))
    return traits


def _terms(dataset: Dataset) -> list[Traits]:
    vectorizer = topic_vectorizer(dataset.options.language, dataset.options.skip)
    try:
        return [_terms_of(vectorizer.fit_transform(dataset.texts), vectorizer)]
    except InputError:  # they have no terms
        return []


def _terms_of(weights: Sparse, vectorizer: Any) -> Terms:
    return Terms(weights, vectorizer.words_, unfit_for_names(getattr(vectorizer, "languages_", [])))


def _columns(dataset: Dataset, encoder: Any) -> Columns:
    table: pa.Table = dataset.table
    names = [name for name in dataset.columns(NUMBER) if is_numeric(table[name])]
    # As the distances have them, or a stand-in or one typo would name a region.
    has_numbers = bool(getattr(encoder, "numbers_", None))
    tamed = dict(zip(encoder.numbers_, encoder.tamed(table), strict=True)) if has_numbers else {}
    columns = [tamed[name] if name in tamed else numbers_in(table, name) for name in names]
    numbers = np.reshape(columns, (-1, len(table))).T
    if has_numbers and encoder.total_:
        numbers = log_normalized(np.nan_to_num(numbers).clip(0), encoder.total_)
    categories = {
        name: Groups.of(shareable_column(dataset, name, table[name]), len(table))
        for name in dataset.columns(CATEGORY)
    }
    return Columns(numbers, [f"column {x}" if x.isdecimal() else x for x in names], categories)


def _column_names(dataset: Dataset, count: int) -> list[str]:
    word = "PC" if dataset.matrix_name == "X_pca" else "column"
    return dataset.matrix_columns or [f"{word} {number + 1}" for number in range(count)]


def planes_of(dataset: Dataset, features: Features, regions: list[Region]) -> dict[str, Array]:
    """Named directions among the rows' columns, along which a neuron's weights can be read."""
    encoder, steps, rows = features.encoder, features.steps, features.rows
    if features.terms is not None:
        column_of = {word: column for column, word in enumerate(encoder.words_)}
        said = [region.name.split(", ") for region in regions]
        words = [some[at] for at in range(3) for some in said if at < len(some)]
        columns = {word: column_of[word] for word in words if word in column_of}
    else:
        names = (
            encoder.get_feature_names_out()
            if dataset.matrix is None and encoder
            else _column_names(dataset, getattr(encoder, "n_features_in_", rows.shape[1]))
        )
        spreads = dense(rows[:: 1 + len(dataset) // 200]).std(axis=0)
        if len(steps) > 1:
            spreads = np.square(spreads) @ np.square(steps[1][1].components_)
        columns = {names[at]: at for at in np.sort(np.argsort(-spreads)[:MOST_PLANES])}
    return {
        name: steps[1][1].components_[:, at] if len(steps) > 1 else np.eye(1, rows.shape[1], at)[0]
        for name, at in list(columns.items())[:MOST_PLANES]
    }
