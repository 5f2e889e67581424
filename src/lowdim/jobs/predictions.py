"""A categoriser's answers for a dataset, as a table or as JSON Lines."""

import codecs
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any, BinaryIO, Self

import numpy as np

from lowdim.categorize.labelling import Explanation
from lowdim.categorize.scores import score
from lowdim.features.labels import Labels
from lowdim.io.dataset import Dataset
from lowdim.io.handing_back import as_csv, as_sheet
from lowdim.io.spreadsheets import MOST_ROWS, too_large, write_workbook
from lowdim.io.streaming import Streamed
from lowdim.jobs.fitted import FittedJob
from lowdim.jobs.inputs import ImputationCounts, prepared_for
from lowdim.rows.outside import in_order
from lowdim.runtime.errors import counted

ENDINGS = (".csv", ".xlsx", ".jsonl")


@dataclass(frozen=True)
class Predictions:
    dataset: Dataset
    job: FittedJob
    labels: list[list[Any]]
    scores: list[list[float]]  # the chance of each of those labels
    confidence: list[float]  # of the likeliest label or, where there is none, that none applies
    without_known_terms: int  # documents with no known term
    explanations: list[Explanation] | None

    @classmethod
    def of(cls, job: FittedJob, dataset: Dataset, explain: bool = False) -> Self:
        judge, inputs = job.last, prepared_for(job, dataset)
        verdicts, blank = judge.judge(inputs)
        lists, probabilities = (
            judge.label_lists(verdicts),
            verdicts.probabilities.astype(float).round(4),
        )
        ranked = -np.sort(np.where(verdicts.chosen, -probabilities, 0), axis=1)[
            :, : max(map(len, lists))
        ]
        scores = [row[: len(some)] for row, some in zip(ranked.tolist(), lists, strict=True)]
        doubts = np.round(1 - probabilities.max(axis=1), 4).tolist()
        confidence = [
            some[0] if some else doubt for some, doubt in zip(scores, doubts, strict=True)
        ]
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


@dataclass
class Labelled:
    first: Dataset  # the input, or its first block
    documents: int = 0
    notes: list[str] = field(default_factory=list)
    records: list[dict[str, Any]] = field(default_factory=list)


def predict(
    job: FittedJob,
    source: Dataset | Streamed,
    file: BinaryIO,
    ending: str | None,
    explain: bool,
    client: Any,
    keeps_mark: bool = False,
) -> Labelled:
    """Write the answers as they come. With no `ending`, they are kept as records instead.

    With `keeps_mark`, a CSV file has a byte-order mark if the input has.
    """
    if ending == ".xlsx" and _has_more_rows_than(source, MOST_ROWS):
        raise too_large("This input")
    blocks = [source] if isinstance(source, Dataset) else source
    done, blind, imputed = Labelled(next(iter(blocks))), 0, ImputationCounts()

    def contents() -> Iterator[Any]:
        nonlocal blind
        answer = partial(_answered, job, ending, explain)
        for content, count, without, more in in_order(answer, zip(blocks, strict=True), client):
            yield content
            done.documents, blind = done.documents + count, blind + without
            imputed.add(more)

    if ending == ".xlsx":
        write_workbook(contents(), file)
    elif ending == ".jsonl":
        file.writelines(contents())
    elif ending == ".csv":
        if keeps_mark and done.first.original and done.first.original.has_byte_order_mark:
            file.write(codecs.BOM_UTF8)
        for header, rows in contents():
            file.writelines([rows] if done.documents else [header, rows])
    else:
        done.records = [record for records in contents() for record in records]
    done.notes = source.notes + imputed.notes
    if blind:
        answer = "no label" if job.last.multilabel_ else "the commonest label"
        done.notes.append(f"Given {answer}, for want of known terms: {counted(blind, 'document')}.")
    return done


def _has_more_rows_than(source: Dataset | Streamed, limit: int) -> bool:
    return len(source) > limit if isinstance(source, Dataset) else source.has_more_rows_than(limit)


def _answered(
    job: FittedJob, ending: str | None, explain: bool, block: Dataset
) -> tuple[Any, int, int, ImputationCounts]:
    predictions = Predictions.of(job, block, explain)
    imputed = ImputationCounts.of(job, block)
    return predictions.written(ending), len(block), predictions.without_known_terms, imputed
