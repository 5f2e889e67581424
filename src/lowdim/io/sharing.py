"""What of a dataset may go into a page, a report or a model file, all of which get passed on.

Ignored columns stay out, and so do ids that come from one. Addresses and phone numbers are masked,
but for those in a column that a flag has named, and those in texts under `keep_contacts`.
"""

from dataclasses import replace
from typing import Any

import pyarrow as pa

from lowdim.features.contacts import masked
from lowdim.io.dataset import Dataset, numbered
from lowdim.tables.columns import Column
from lowdim.tables.private import masked_column
from lowdim.tables.roles import CATEGORY, ID, IGNORED, TEXT

# Mask this much more of a text than is shown, since half an address would not be recognised.
MARGIN = 254


def shareable_ids(dataset: Dataset) -> list[str]:
    column = dataset.id_column
    if dataset.roles.get(column) == IGNORED:
        return numbered(len(dataset))
    if column in dataset.named or (column is None and dataset.ids == numbered(len(dataset))):
        return dataset.ids
    return masked_column(pa.array(dataset.ids, pa.string()), bare_numbers=False).to_pylist()


def shareable_texts(dataset: Dataset, texts: list[str]) -> list[str]:
    return texts if dataset.options.keep_contacts else masked(texts)


def shareable_column(dataset: Dataset, name: str, column: Column) -> Column:
    role = dataset.roles[name]
    if dataset.options.keep_contacts if role == TEXT else name in dataset.named:
        return column
    return masked_column(column, bare_numbers=role != ID)


def likeliest_grouping(dataset: Dataset) -> Any:
    """What to colour a picture by: the labels, or else the first column of categories."""
    if (
        dataset.labels is None
        and dataset.table is not None
        and (names := dataset.columns(CATEGORY))
    ):
        return shareable_column(dataset, names[0], dataset.table[names[0]])
    return dataset.labels


def shareable(dataset: Dataset) -> Dataset:
    roles = {name: role for name, role in dataset.roles.items() if role != IGNORED}

    def of(table: pa.Table | None) -> pa.Table | None:
        if table is None:
            return None
        kept = table.select(list(roles))  # which has the rows' count even with no column
        for at, name in enumerate(roles):
            if (column := shareable_column(dataset, name, own := kept.column(at))) is not own:
                kept = kept.set_column(at, name, column)
        return kept

    return replace(
        dataset,
        ids=shareable_ids(dataset),
        texts=dataset.texts and shareable_texts(dataset, dataset.texts),
        table=of(dataset.table),
        cells=of(dataset.cells),
        roles=roles,
        id_column=dataset.id_column if dataset.id_column in roles else None,
        origin=None,
        original=None,
        path=None,
    )
