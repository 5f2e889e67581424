"""A categoriser's answers for a dataset, as a table or as JSON Lines."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any, BinaryIO, Self

import numpy as np
import pyarrow as pa

from lowdim.categorize.labelling import Explanation
from lowdim.categorize.scores import score
from lowdim.features.labels import Labels
from lowdim.io.dataset import Dataset
from lowdim.io.output import write_csv
from lowdim.io.spreadsheets import write_workbook
from lowdim.io.streaming import Streamed
from lowdim.jobs.inputs import MadeUp, prepared_for
from lowdim.jobs.models import last_step
from lowdim.rows.outside import in_order
from lowdim.runtime.errors import counted
from lowdim.tables.columns import as_strings, is_list, is_vector
from lowdim.tables.roles import NUMBER

ENDINGS = (".csv", ".xlsx", ".jsonl")


@dataclass(frozen=True)
class Predictions:
    dataset: Dataset
    model: Any
    labels: list[list[Any]]
    scores: list[list[float]]  # the chance of each of those labels
    confidence: list[float]  # of the likeliest label or, where there is none, that none applies
    without_evidence: int  # documents with no known term
    explanations: list[Explanation] | None

    @classmethod
    def of(cls, model: Any, dataset: Dataset, explain: bool = False) -> Self:
        judge, inputs = last_step(model), prepared_for(model, dataset)
        verdicts, blank = judge.judge(inputs)
        lists, chances = judge.label_lists(verdicts), verdicts.chances.astype(float).round(4)
        ranked = -np.sort(np.where(verdicts.chosen, -chances, 0), axis=1)[:, : max(map(len, lists))]
        scores = [row[: len(some)] for row, some in zip(ranked.tolist(), lists, strict=True)]
        doubts = np.round(1 - chances.max(axis=1), 4).tolist()
        confidence = [
            some[0] if some else doubt for some, doubt in zip(scores, doubts, strict=True)
        ]
        explanations = judge.explain(inputs) if explain else None
        return cls(dataset, model, lists, scores, confidence, int(blank.sum()), explanations)

    def _training_id(self, row: int) -> str:
        ids = getattr(self.model, "training_ids_", None)
        return ids[row] if ids else str(row + 1)

    def records(self) -> list[dict[str, Any]]:
        rows = zip(self.dataset.ids, self.labels, self.scores, strict=True)
        records = [{"id": id_, "labels": labels, "scores": scores} for id_, labels, scores in rows]
        for record, why in zip(records, self.explanations or (), strict=False):
            record["words"] = {str(reason.label): dict(reason.words) for reason in why.labels}
            record["neuron"] = why.neuron
            record["similar"] = [{"id": self._training_id(x.row)} | asdict(x) for x in why.similar]
        return records

    def written(self, ending: str | None) -> Any:
        """What goes into a file with this ending; for None, the records."""
        if ending == ".jsonl":
            lines = (f"{json.dumps(record, ensure_ascii=False)}\n" for record in self.records())
            return "".join(lines).encode(errors="replace")
        if ending == ".xlsx":
            table: Any = self.dataset.table
            return self.table(), {name: table[name] for name in self.dataset.columns(NUMBER)}
        return self.table() if ending else self.records()

    def _added(self) -> dict[str, list[Any]]:
        separator = self.dataset.options.label_separator or ";"
        added: dict[str, list[Any]] = {
            "predicted": [separator.join(map(str, some)) for some in self.labels],
            "confidence": self.confidence,
        }
        if (reasons := self.explanations) is not None:
            added["words"] = [
                "; ".join(
                    f"{x.label}: {', '.join(word for word, _ in x.words)}"
                    for x in why.labels
                    if x.words
                )
                for why in reasons
            ]
            added["neuron"] = ["row {}, column {}".format(*why.neuron) for why in reasons]
            added["similar"] = [
                "; ".join(self._training_id(x.row) for x in why.similar) for why in reasons
            ]
        return added

    def table(self) -> pa.Table:
        """The input table's own columns, or else the ids, and then the predictions."""
        cells = (
            self.dataset.cells
            if self.dataset.cells is not None
            else pa.table({"id": self.dataset.ids})
        )
        plain = [as_strings(x) if is_list(x) or is_vector(x) else x for x in cells.columns]
        table = pa.table(plain, cells.column_names)
        for name, values in self._added().items():
            if name in table.column_names:  # the input is an earlier output: keep both
                others = (f"{name}_{number}" for number in range(1, table.num_columns + 2))
                table = table.rename_columns(
                    {name: next(x for x in others if x not in table.column_names)}
                )
            table = table.append_column(name, pa.array(values))
        return table

    def columns(self) -> dict[str, list[Any]]:
        """What a map can be coloured by."""
        columns: dict[str, list[Any]] = {
            "predicted": [";".join(map(str, some)) or None for some in self.labels],
            "confidence": self.confidence,
        }
        if self.dataset.labels is None:
            return columns
        truth = Labels.parse(self.dataset.labels, len(self.dataset))
        classes = last_step(self.model).classes_.tolist()
        outcomes: list[Any] = [None] * len(self.dataset)
        if len(truth.rows):
            guesses = [self.labels[row] for row in truth.rows]
            given = score(truth, guesses, classes)[1]
            guessed = Labels(truth.rows, guesses, True).indicator(classes).toarray() > 0
            for row, is_right in zip(truth.rows, (given == guessed).all(axis=1), strict=True):
                outcomes[row] = "right" if is_right else "wrong"
        return columns | {"mistakes": outcomes}


@dataclass
class Labelled:
    first: Dataset  # the input, or its first block
    documents: int = 0
    notes: list[str] = field(default_factory=list)
    records: list[dict[str, Any]] = field(default_factory=list)


def predict(
    model: Any,
    source: Dataset | Streamed,
    file: BinaryIO,
    ending: str | None,
    explain: bool,
    client: Any,
) -> Labelled:
    """Write the answers as they come. With no `ending`, they are kept as records instead."""
    blocks = [source] if isinstance(source, Dataset) else source
    done, blind, made_up = Labelled(next(iter(blocks))), 0, MadeUp()

    def contents() -> Iterator[Any]:
        nonlocal blind
        answer = partial(_answered, model, ending, explain)
        for content, count, without, more in in_order(answer, zip(blocks, strict=True), client):
            yield content
            done.documents, blind = done.documents + count, blind + without
            made_up.add(more)

    if ending == ".xlsx":
        write_workbook(contents(), file)
    elif ending == ".jsonl":
        file.writelines(contents())
    elif ending == ".csv":
        for table in contents():
            write_csv(table, file, header=not done.documents)
    else:
        done.records = [record for records in contents() for record in records]
    done.notes = source.notes + made_up.notes
    if blind:
        answer = "no label" if last_step(model).multilabel_ else "the commonest label"
        done.notes.append(f"Given {answer}, for want of known terms: {counted(blind, 'document')}.")
    return done


def _answered(
    model: Any, ending: str | None, explain: bool, block: Dataset
) -> tuple[Any, int, int, MadeUp]:
    predictions = Predictions.of(model, block, explain)
    made_up = MadeUp.of(model, block)
    return predictions.written(ending), len(block), predictions.without_evidence, made_up
