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
from lowdim.tables.private import masked_column, masked_strings
from lowdim.tables.roles import ID, IGNORED, LABEL, TEXT

# Mask this much more of a text than is shown, since half an address would not be recognised.
MARGIN = 254


def shareable_ids(dataset: Dataset) -> list[str]:
    column = dataset.id_column
    if column in dataset.columns(IGNORED):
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


def with_shareable_labels(dataset: Dataset) -> Dataset:
    """The dataset with inferred labels masked, which a map of format 1 may need."""
    if not dataset.has_guessed_labels or set(dataset.columns(LABEL)) <= set(dataset.named):
        return dataset
    lists = (x if isinstance(x, list) else [x] for x in dataset.labels or ())
    names = list({name for some in lists for name in some if isinstance(name, str)})
    stars = {old: new for old, new in zip(names, masked_strings(names), strict=True) if old != new}

    def hidden(label: Any) -> Any:
        return list(map(hidden, label)) if isinstance(label, list) else stars.get(label, label)

    return replace(dataset, labels=hidden(list(dataset.labels))) if stars else dataset


def shareable(dataset: Dataset) -> Dataset:
    kept = with_shareable_labels(dataset).without_ignored()

    def of(table: pa.Table | None) -> pa.Table | None:
        if table is None or not table.num_columns:
            return table
        return pa.table({x: shareable_column(dataset, x, table[x]) for x in table.column_names})

    return replace(
        kept,
        ids=shareable_ids(dataset),
        texts=dataset.texts and shareable_texts(dataset, dataset.texts),
        table=of(kept.table),
        cells=of(kept.cells),
        id_column=dataset.id_column if dataset.id_column in kept.roles else None,
        path=None,
    )
