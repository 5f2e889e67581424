"""Lines that look like prose and are not: word vectors, and the formats of fastText and LIBSVM."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from lowdim.io.cells import Cells
from lowdim.io.dataset import Dataset
from lowdim.io.decoding import decode
from lowdim.io.formats.arrays import dataset_of_matrix
from lowdim.io.options import Options
from lowdim.io.source import Source
from lowdim.runtime.errors import InputError
from lowdim.tables.columns import LISTS

_NUMBER = r"[-+]?[\d.]++(?:[eE][-+]?\d++)?"
_SIZES = re.compile(r"\d+ \d+\s*")
_WORD_VECTOR = re.compile(rf"\S++(?: {_NUMBER}){{10,}}+\s*")
_LABEL = re.compile(r"(?<!\S)__label__(\S+)")
_LIBSVM = re.compile(rf"{_NUMBER}(?:,\d++)*+(?: qid:\d++)?(?:\s++\d++:{_NUMBER})*+\s*(?:#.*)?")


def line_format(sample: str) -> str | None:
    """The usual ending of the format that this text begins, if it is one of these."""
    lines = [line for line in sample.split("\n", 50)[:50] if line.strip()]
    if 2 * sum(bool(_LABEL.search(line)) for line in lines) > len(lines):
        return ".ft"
    body = [line for line in lines if not line.startswith("#")]
    if all(map(_LIBSVM.fullmatch, body)) and any(":" in line for line in body):
        return ".svm"
    body = lines[1:] if lines and _SIZES.fullmatch(lines[0]) else lines
    words = {line.partition(" ")[0] for line in body}
    are_words = len(words) == len(body) < 2 * sum(not re.fullmatch(_NUMBER, x) for x in words)
    return ".vec" if are_words and all(map(_WORD_VECTOR.fullmatch, body)) else None


def _lines(source: Source, options: Options) -> list[str]:
    text = decode(source.data, source.name, options.encoding)
    if not (lines := [line.rstrip(" \r") for line in text.split("\n") if line.strip()]):
        raise InputError(f"{source.name} is empty.")
    return lines


def read_word_vectors(source: Source, options: Options) -> Iterator[Cells]:
    lines = _lines(source, options)
    lines = lines[len(lines) > 1 and bool(_SIZES.fullmatch(lines[0])) :]
    length = lines[0].count(" ")
    words = [line.rsplit(" ", length)[0] for line in lines]  # a few have spaces in them
    try:
        numbers = (line[len(word) + 1 :] or "?" for word, line in zip(words, lines, strict=True))
        vectors = np.loadtxt(numbers, np.float32, comments=None, ndmin=2)
    except ValueError as error:
        raise InputError(f"{source.name} is cut off, or is not word vectors: {error}") from None
    column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
    yield Cells(pa.table({"word": words, "vector": column}), index=["word"])


def read_fasttext(source: Source, options: Options) -> Iterator[Cells]:
    lines = _lines(source, options)
    labels = pa.array([_LABEL.findall(line) or None for line in lines], LISTS)
    if len(labels.values) == len(labels) - labels.null_count:
        labels = pa.array([some and some[0] for some in labels.to_pylist()], pa.string())
    yield Cells(
        pa.table({"text": [_LABEL.sub("", line).strip() for line in lines], "label": labels})
    )


def read_libsvm(source: Source, options: Options) -> Dataset:
    from sklearn.datasets import load_svmlight_file

    try:
        with source.open() as file:
            # Left to guess, it would shift the columns of a file that happens to lack the first.
            rows, lists = load_svmlight_file(file, zero_based=True, multilabel=True)
    except (ValueError, OverflowError) as error:
        raise InputError(
            f"{source.name} is cut off, or is not in LIBSVM's format: {error}"
        ) from None
    dataset = dataset_of_matrix(rows, None, source.name, options)
    dataset.is_open_ended = True
    labels = [[int(x) if x.is_integer() else x for x in some] for some in lists]
    dataset.labels = labels if set(map(len, labels)) != {1} else [some[0] for some in labels]
    return dataset
