"""What a page says about each row, within a budget of bytes."""

from typing import Any

import numpy as np
import pyarrow as pa

from lowdim.cluster.traits import is_ink
from lowdim.colors import Coloring
from lowdim.features.mail import gist
from lowdim.io.dataset import Dataset, numbered
from lowdim.io.sharing import MARGIN, shareable_column, shareable_ids, shareable_texts
from lowdim.report.parts import Parts, as_lines, packed
from lowdim.report.scene import Scene
from lowdim.rows.blocks import MemoryRows, dense
from lowdim.runtime.errors import InputError
from lowdim.runtime.types import Array
from lowdim.tables.columns import Column, as_strings, is_numeric
from lowdim.tables.dates import days_in
from lowdim.tables.groups import Groups
from lowdim.tables.measures import numbers_in
from lowdim.tables.roles import CATEGORY, DATE, ID, LABEL, NUMBER

MOST_COLUMNS = 30
LONGEST_CELL, LONGEST_ID, LONGEST_TEXT = 80, 200, 500
MOST_PIXELS, FINE_PIXELS = 2**26, 2**23
THUMBNAIL_SIDES = 6, 48


def budget(rows: int) -> int:
    """Compressed bytes. A page is a third larger, so that of 70,000 rows stays under 5 MB."""
    return int(np.clip(51 * rows, 3_550_000, 36_000_000))


def columns_of(scene: Scene) -> dict[str, tuple[str, Column]]:
    """Each column that may be shown, with its role, the most useful first."""
    dataset = scene.dataset
    columns = {name: (CATEGORY, pa.array(values)) for name, values in scene.predictions.items()}
    if "confidence" in columns:
        columns["confidence"] = NUMBER, columns["confidence"][1]
    own = {}
    if dataset.labels is not None:
        own[dataset.label_title] = LABEL, pa.array(dataset.label_texts(), pa.string())
    if dataset.table is not None and dataset.image_shape is None:
        names = [name for role in (CATEGORY, DATE, NUMBER, ID) for name in dataset.columns(role)]
    else:
        names = dataset.columns(CATEGORY, DATE, ID)
    for name in _most_telling(names, scene):
        role, table, cells = dataset.roles[name], dataset.table, dataset.cells
        assert table is not None
        column = cells[name] if role == ID and cells is not None else table[name]
        if role != ID or as_strings(column[:100]).to_pylist() != dataset.ids[:100]:
            column = shareable_column(dataset, name, column)
            own[name] = DATE if role == NUMBER and not is_numeric(column) else role, column
    if dataset.table is None and dataset.matrix is not None and dataset.matrix.shape[1] <= 16:
        for number, values in enumerate(dense(dataset.matrix).T, 1):
            own[f"column {number}"] = NUMBER, pa.array(values)
    columns |= {f"{name} (in the data)" if name in columns else name: x for name, x in own.items()}
    return dict(list(columns.items())[:MOST_COLUMNS])


def _most_telling(names: list[str], scene: Scene) -> list[str]:
    """The columns to show. Of too many numbers, those that differ most between regions."""
    dataset, room = scene.dataset, MOST_COLUMNS - 1 - len(scene.predictions)
    if len(names) <= room or dataset.table is None or not scene.regions:
        return names[: MOST_COLUMNS + 1]
    table, samples = dataset.table, [x.rows[:: 1 + x.size // 100] for x in scene.regions]
    rows = np.concatenate(samples)
    starts = np.cumsum([0, *map(len, samples[:-1])])

    def contrast(name: str) -> float:
        if dataset.roles[name] != NUMBER or not is_numeric(table[name]):
            return 0 if dataset.roles[name] == ID else 1
        values = numbers_in(table.select([name]).take(rows), name).astype(np.float64)
        known = np.isfinite(values)
        values = np.where(known, values - values[known].mean(), 0) if known.any() else 0.0 * known
        values /= np.abs(values).max() or 1
        between = np.square(np.add.reduceat(values, starts)) / list(map(len, samples))
        return float(between.sum() / (values @ values or 1))

    kept = set(sorted(names[:5000], key=contrast, reverse=True)[:room])
    return [name for name in names if name in kept]


def coloring_of(name: str, role: str, column: Column, dataset: Dataset) -> Coloring | None:
    if role in (LABEL, CATEGORY):
        return Coloring.of(Groups.of(dataset.labels if role == LABEL else column, len(dataset)))
    if role == NUMBER or (role == DATE and is_numeric(column)):
        return Coloring.of(Groups.of_numbers(numbers_in(pa.table({name: column}), name)))
    if role != DATE or len(column) > 200_000:
        return None
    try:
        days = days_in(column, name)
    except InputError:  # it can be shown, though not put in order
        return None
    unit = "D" if np.nanmax(days, initial=0) > 1 else "m"
    return Coloring.of(Groups.of_numbers(days, lambda day: _date(day, unit)))


def _date(day: float, unit: Any) -> str:
    moment = np.datetime64(round(day * 1440), "m")
    return str(np.datetime_as_string(moment, unit)).removeprefix("1970-01-01T")


def add_ids(parts: Parts, dataset: Dataset, room: int) -> int | None:
    if (ids := shareable_ids(dataset)) == numbered(len(dataset)):
        return None
    return parts.add(as_lines(pa.array(ids), LONGEST_ID), room)


def masking_of(dataset: Dataset) -> str:
    """The words that follow a mention of the texts, if they are masked."""
    return "" if dataset.options.keep_contacts else " (addresses and phone numbers masked)"


def add_texts(parts: Parts, dataset: Dataset, room: int) -> tuple[int | None, int]:
    """Add the texts. Returns their part, and how much of each there was room for."""
    gists = [gist(text, LONGEST_TEXT + MARGIN) for text in dataset.texts]
    texts = shareable_texts(dataset, gists)
    encoded = [text[: LONGEST_TEXT + 1].encode(errors="replace") for text in texts]
    starts = pa.array(encoded, pa.large_binary()).cast(pa.large_string())
    sample, length = starts[:: 1 + len(texts) // 1000], LONGEST_TEXT
    while length >= 16:
        likely = sum(map(len, packed(as_lines(sample, length)))) * len(texts) / len(sample)
        if likely <= room and (part := parts.add(as_lines(starts, length), room)) is not None:
            return part, length
        length = int(length * min(0.9, 1.1 * room / likely))
    return None, 0


def add_thumbnails(parts: Parts, images: Array) -> dict[str, Any] | None:
    count, (least, most) = len(images), THUMBNAIL_SIDES
    step = max(-(-max(images.shape[1:3]) // most), int(np.ceil(np.sqrt(images.size / MOST_PIXELS))))
    height, width = (side // step for side in images.shape[1:3])
    if step > 1 and min(height, width) < least:
        return None
    rows = images.reshape(count, -1)
    low, high = (float(end) for end in (np.nanmin(rows), np.nanmax(rows)))
    levels = 255 if images.size <= FINE_PIXELS * step**2 else 15  # fewer compress better

    def shrunk(block: Array) -> Array:
        pixels = block.reshape(-1, *images.shape[1:])[:, : height * step, : width * step]
        if step > 1:
            pixels = pixels.reshape(len(block), height, step, width, step, -1).mean(axis=(2, 4))
        shares = (np.nan_to_num(pixels, nan=low) - low) * (levels / (high - low or 1))
        return (shares + 0.5).astype(np.uint8) * np.uint8(255 // levels)

    return {
        "part": parts.add(MemoryRows(rows).stack(shrunk)),
        "height": height,
        "width": width,
        "channels": 1 if images.ndim == 3 else 3,
        "ink": is_ink(rows, images.shape[1:]),
    }
