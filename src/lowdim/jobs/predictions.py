"""A categoriser's answers for a dataset, as a table or as JSON Lines."""

import json
from dataclasses import dataclass
from typing import Any, BinaryIO, Self

import numpy as np
import pyarrow as pa

from lowdim.categorize.categorizer import Categorizer
from lowdim.io.dataset import Dataset
from lowdim.io.output import write_csv


@dataclass(frozen=True)
class Predictions:
    dataset: Dataset
    labels: list[list[Any]]
    scores: list[list[float]]  # the chance of each of those labels
    confidence: list[float]  # of the likeliest label or, where there is none, that none applies
    without_evidence: int  # documents that match no category at all

    @classmethod
    def of(cls, model: Categorizer, dataset: Dataset) -> Self:
        cosines = model.cosines(dataset.require_texts())
        predicted, chances = model.decide(cosines)
        lists = predicted if model.multilabel_ else [[label] for label in predicted.tolist()]
        column = {label: number for number, label in enumerate(model.classes_.tolist())}
        scores = [
            [round(float(row[column[label]]), 4) for label in some]
            for row, some in zip(chances, lists, strict=True)
        ]
        doubts = np.round(1 - chances.max(axis=1), 4).tolist()
        return cls(
            dataset,
            lists,
            scores,
            [some[0] if some else doubt for some, doubt in zip(scores, doubts, strict=True)],
            int(np.count_nonzero(~cosines.any(axis=1))),
        )

    def records(self) -> list[dict[str, Any]]:
        rows = zip(self.dataset.ids, self.labels, self.scores, strict=True)
        return [{"id": id_, "labels": labels, "scores": scores} for id_, labels, scores in rows]

    def write_jsonl(self, file: BinaryIO) -> None:
        file.writelines(
            f"{json.dumps(record, ensure_ascii=False)}\n".encode() for record in self.records()
        )

    def write_csv(self, file: BinaryIO) -> None:
        """The input table's own columns, or else the ids, and then the predictions."""
        table = (
            self.dataset.cells
            if self.dataset.cells is not None
            else pa.table({"id": self.dataset.ids})
        )
        separator = self.dataset.options.label_separator or ";"
        added = {
            "predicted": [separator.join(map(str, some)) for some in self.labels],
            "confidence": self.confidence,
        }
        for name, values in added.items():
            if name in table.column_names:  # the input is an earlier output: keep both
                earlier = next(
                    f"{name}_{n}"
                    for n in range(1, table.num_columns + 2)
                    if f"{name}_{n}" not in table.column_names
                )
                table = table.rename_columns({name: earlier})
            table = table.append_column(name, pa.array(values))
        write_csv(table, file)
