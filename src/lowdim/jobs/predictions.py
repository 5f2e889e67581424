"""A categoriser's answers for a dataset, as a table or as JSON Lines."""

import codecs
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, BinaryIO, Self

import numpy as np

from lowdim.categorize.labelling import Explanation
from lowdim.categorize.scores import score
from lowdim.features.labels import Labels
from lowdim.io.dataset import Dataset
from lowdim.io.handing_back import as_csv, as_sheet
from lowdim.io.read import Reader
from lowdim.io.spreadsheets import MOST_ROWS, too_large, write_workbook
from lowdim.jobs.features import Features
from lowdim.jobs.fitted import FittedJob
from lowdim.jobs.inputs import over_blocks
from lowdim.runtime.errors import counted

ENDINGS = (".csv", ".xlsx", ".jsonl")


@dataclass(frozen=True)
class Predictions:
    dataset: Dataset
    job: FittedJob
    labels: list[list[Any]]
    scores: list[list[float]]  # the probability of each of those labels
    confidence: list[float]  # of the likeliest label or, where there is none, that none applies
    without_known_terms: int  # documents with no known term
    explanations: list[Explanation] | None

    @classmethod
    def of(cls, job: FittedJob, dataset: Dataset, explain: bool = False) -> Self:
        judge, inputs = job.last, Features.of(job, dataset).rows
        verdicts, blank = judge.judge(inputs)
        lists = judge.label_lists(verdicts)
        probabilities = verdicts.probabilities.astype(float).round(4)
        ranked = -np.sort(np.where(verdicts.chosen, -probabilities, 0), axis=1)
        ranked = ranked[:, : max(1, *map(len, lists))]
        scores = [row[: len(some)] for row, some in zip(ranked.tolist(), lists, strict=True)]
        doubts = np.round(1 - probabilities.max(axis=1), 4)
        confidence = np.where(verdicts.chosen.any(axis=1), ranked[:, 0], doubts).tolist()
        explanations = judge.explain(inputs) if explain else None
        return cls(dataset, job, lists, scores, confidence, int(blank.sum()), explanations)

    def _training_id(self, row: int) -> str:
        ids = self.job.training_ids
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
            measured = getattr(self.job.first, "numbers_", ())
            return as_sheet(self.dataset, self._added(), measured)
        return as_csv(self.dataset, self._added()) if ending else self.records()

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

    def columns(self) -> dict[str, list[Any]]:
        """What a map can be coloured by."""
        columns: dict[str, list[Any]] = {
            "predicted": [";".join(map(str, some)) or None for some in self.labels],
            "confidence": self.confidence,
        }
        if self.dataset.labels is None:
            return columns
        truth = Labels.parse(self.dataset.labels, len(self.dataset))
        classes = self.job.last.classes_.tolist()
        outcomes: list[Any] = [None] * len(self.dataset)
        if len(truth.rows):
            guesses = [self.labels[row] for row in truth.rows]
            given = score(truth, guesses, classes)[1]
            guessed = Labels(truth.rows, guesses, True).indicator(classes).toarray() > 0
            for row, is_right in zip(truth.rows, (given == guessed).all(axis=1), strict=True):
                outcomes[row] = "right" if is_right else "wrong"
        return columns | {"mistakes": outcomes}


def predict(
    job: FittedJob,
    source: Reader,
    file: BinaryIO,
    ending: str | None,
    explain: bool,
    client: Any,
    keeps_mark: bool = False,
) -> tuple[list[dict[str, Any]], list[str]]:
    """Write the answers as they come. Returns them as records if there is no `ending`, and notes.

    With `keeps_mark`, a CSV file has a byte-order mark if the input has.
    """
    if ending == ".xlsx" and source.rows > MOST_ROWS:
        raise too_large("This input")
    notes, records, blind = list[str](), [], 0

    def contents() -> Iterator[Any]:
        nonlocal blind
        answer = partial(_answered, ending, explain)
        for content, count in over_blocks(answer, job, source, client, notes):
            blind += count
            yield content

    if ending == ".xlsx":
        write_workbook(contents(), file)
    elif ending == ".jsonl":
        file.writelines(contents())
    elif ending == ".csv":
        if keeps_mark and source.first.original and source.first.original.has_byte_order_mark:
            file.write(codecs.BOM_UTF8)
        for number, (header, rows) in enumerate(contents()):
            file.writelines([rows] if number else [header, rows])
    else:
        records = [record for some in contents() for record in some]
    if blind:
        answer = "no label" if job.last.multilabel_ else "the commonest label"
        notes.append(f"Given {answer}, for want of known terms: {counted(blind, 'document')}.")
    return records, notes


def _answered(ending: str | None, explain: bool, job: FittedJob, block: Dataset) -> tuple[Any, int]:
    predictions = Predictions.of(job, block, explain)
    return predictions.written(ending), predictions.without_known_terms
