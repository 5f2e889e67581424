"""What of a dataset can name its regions, and the component planes of its SOM."""

import numpy as np
import pyarrow as pa

from lowdim.cluster.regions import Region
from lowdim.cluster.traits import Columns, Label, Terms, Traits, image_zones
from lowdim.features.topics import topic_vectorizer
from lowdim.io.dataset import Dataset
from lowdim.io.sharing import shareable_column
from lowdim.jobs.features import Features
from lowdim.rows.blocks import dense
from lowdim.runtime.errors import InputError
from lowdim.runtime.types import Array
from lowdim.tables.columns import is_numeric
from lowdim.tables.groups import Groups
from lowdim.tables.measures import numbers_in
from lowdim.tables.roles import CATEGORY, NUMBER

MOST_PLANES = 24


def traits_of(dataset: Dataset, features: Features) -> list[Traits]:
    """What can describe the dataset's regions, the most telling first."""
    if features.terms is not None:
        return [Terms(features.terms, features.encoder.words_)]
    traits: list[Traits] = []
    images = dataset.images()
    if dataset.texts is not None:
        traits += _terms(dataset.texts)
    elif dataset.labels is not None:
        traits.append(Label(Groups.of(dataset.labels, len(dataset)), dataset.label_title))
    if images is not None:
        return [*traits, image_zones(images.reshape(len(images), -1), images.shape[1:])]
    if dataset.columns(NUMBER, CATEGORY):
        traits.append(_columns(dataset))
    if (rows := dataset.vectors()) is not None:
        names = _column_names(dataset, rows.shape[1])
        traits.append(Columns(rows, names, {}, most=1 if traits else 2, last_resort=True))
    return traits


def _terms(texts: list[str]) -> list[Traits]:
    vectorizer = topic_vectorizer()
    try:
        return [Terms(vectorizer.fit_transform(texts), vectorizer.words_)]
    except InputError:  # they have no terms
        return []


def _columns(dataset: Dataset) -> Columns:
    table: pa.Table = dataset.table
    names = [name for name in dataset.columns(NUMBER) if is_numeric(table[name])]
    numbers = np.reshape([numbers_in(table, name) for name in names], (-1, len(table))).T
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
            encoder.get_feature_names_out() if encoder else _column_names(dataset, rows.shape[1])
        )
        spreads = dense(rows[:: 1 + len(dataset) // 200]).std(axis=0)
        columns = {names[at]: at for at in np.sort(np.argsort(-spreads)[:MOST_PLANES])}
    return {
        name: steps[1][1].components_[:, at] if len(steps) > 1 else np.eye(1, rows.shape[1], at)[0]
        for name, at in list(columns.items())[:MOST_PLANES]
    }
