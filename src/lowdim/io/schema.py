"""A table's schema: the format and role of each column, decided once for all of its blocks.

A sample of the whole table decides formats and roles. Every row then counts towards the usual
spelling of each category, and towards the choice of the id column. `survey` has those passes.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import pyarrow as pa

from lowdim.io.cells import Cells, joined_cells
from lowdim.io.dataset import Dataset, Opened, numbered
from lowdim.io.given_roles import flagged_roles, with_remembered
from lowdim.io.options import Options
from lowdim.io.survey import CellPass, count_values, first_distinct, sample_cells
from lowdim.io.table_labels import check_unsplit, label_columns, labels_of, marks_unlabelled
from lowdim.runtime.errors import InputError
from lowdim.tables.columns import (
    as_type,
    is_numeric,
    is_vector,
    joined_texts,
    share_matching,
    trimmed,
    written,
)
from lowdim.tables.formats import Format, formats_of, parsed
from lowdim.tables.private import masked_strings, private_columns
from lowdim.tables.roles import (
    CATEGORY,
    ID,
    IGNORED,
    LABEL,
    NUMBER,
    TEXT,
    VECTOR,
    all_roles,
    id_candidates,
)
from lowdim.tables.side_text import is_side_text
from lowdim.tables.spelling import spellings_of
from lowdim.tables.vectors import are_shortened


def dataset_of(cells: Cells, name: str, options: Options, key: str | None = None) -> Dataset:
    """A whole table's Dataset. `key` is the column that its format names rows by, if any."""
    # Ids are found on demand, which must not keep the original values in memory until then.
    schema = Schema.of(partial(list, [cells.without_values()]), name, options, key)
    return schema.dataset_of(cells, 0)


def read_table(
    blocks: Callable[[Options], Iterable[Cells]], name: str, options: Options, is_streamed: bool
) -> Opened:
    if not is_streamed:
        whole = dataset_of(joined_cells(list(blocks(options))), name, options)
        return Opened(lambda: [whole])
    schema = Schema.of(partial(blocks, replace(options, verbatim=True)), name, options)
    # A block may go to a cluster, which cannot read the file, so the id column is found now.
    schema = replace(schema, id_column=schema.sample.id_column)

    def datasets() -> Iterator[Dataset]:
        rows = 0
        for cells in blocks(replace(options, remembered=schema.sample.as_remembered())):
            yield schema.dataset_of(cells, rows)
            rows += len(cells)

    return Opened(datasets, schema.rows, schema.sample)


@dataclass(frozen=True)
class Schema:
    sample: Dataset  # whose roles, options and notes every block shares
    formats: dict[str, Format]
    rows: int
    id_column: Any  # its name or None, or a function that finds that, since it takes a pass

    @classmethod
    def of(cls, blocks: CellPass, name: str, options: Options, key: str | None = None) -> Self:
        found, rows = sample_cells(blocks)
        cells, notes = found.table, list[str]()
        flagged = flagged_roles(cells.column_names, name, options)
        given, options = with_remembered(flagged, cells, name, options)
        remembered, remarks = options.remembered, dict[str, str]()
        numbers = {x for x, role in (remembered.get("roles", {}) | given).items() if role == NUMBER}
        formats = formats_of(
            cells, options.missing, found.original.separator, remarks, numbers=numbers,
            words={column for column, role in given.items() if role in (TEXT, CATEGORY)},
            marks=(marks := found.marks | remembered.get("marks", {})),
            evident=found.marks.values(), has_declared_types=found.places is None,
        )  # fmt: skip
        labels = [column for column, role in given.items() if role == LABEL]
        for column in {
            *label_columns(cells.column_names, labels),
            *found.unlabelled,
        } & formats.keys():
            is_no_label = column in found.unlabelled or marks_unlabelled(cells, column)
            if is_no_label and not options.knows_minus_one:
                notes.append(f"In {column!r}, -1 is taken to mean that a row has no label.")
                formats[column] = formats[column]._replace(gaps=("-1",))
        table = parsed(cells, formats, options.missing, {})

        named = [column for column, role in flagged.items() if role != IGNORED]
        named += [x for x in remembered.get("named", ()) if x in given and x not in flagged]
        # A model cannot do without the texts and the labels that it was trained on.
        exempt = {*named, *(x for x, role in given.items() if role in (TEXT, LABEL, IGNORED))}
        private = private_columns(cells, table, found.original.hidden, exempt, notes)
        roles = dict.fromkeys(found.index, ID) | given | dict.fromkeys(private, IGNORED)
        roles = all_roles(table, roles, bool(options.features), bool(options.text), rows)
        for column, role in roles.items():
            if role not in (IGNORED, NUMBER) and are_shortened(table[column]):
                raise InputError(
                    f"The arrays in {column!r} were cut short with '...' when {name} was written. "
                    "Save the table as Parquet, or --ignore that column."
                )
        # The column that gave a model's ids gives them again, even if the model ignores it.
        spare = {*private, *({remembered.get("id", "")} - flagged.keys())}
        key = next((column for column, role in flagged.items() if role == ID), key)
        candidates = id_candidates(cells, table, roles, given, spare, rows)
        id_column: Any = key or partial(first_distinct, blocks, candidates)
        sample = Dataset(
            table=table, cells=cells, roles=roles, options=options, notes=notes, name=name,
            image_shape=options.image_shape, marks=marks, named=named, id_column=id_column,
            original=found.original,
        )  # fmt: skip

        _count_categories(blocks, sample, formats, given)
        sample.text_columns = _in_joining_order(sample)
        if not (options.text or options.features):
            sample.has_side_text = is_side_text(table, sample.roles)
        # Notes quote values and reach the page, so they speak only of columns that are in use.
        notes += [remarks[column] for column in sample.columns(NUMBER) if column in remarks]
        notes += [f"The distances come from {x!r} alone." for x in sample.columns(VECTOR)]
        return cls(sample, formats, rows, id_column)

    def dataset_of(self, block: Cells, earlier_rows: int) -> Dataset:
        sample: Any = self.sample
        cells, present, blank = block.table, set(block.table.column_names), pa.nulls(len(block))
        if cells.column_names != sample.cells.column_names:
            cells = pa.table({
                x.name: cells[x.name] if x.name in present else as_type(blank, x.type)
                for x in sample.cells.schema
            })  # fmt: skip
        cells = cells.replace_schema_metadata()
        table = parsed(cells, self.formats, sample.options.missing, remarks := dict[str, str]())
        notes = [remarks[column] for column in sample.columns(NUMBER) if column in remarks]
        own = block.original
        original = replace(sample.original, values=own.values, formats=own.formats)
        dataset = replace(
            sample, table=table, cells=cells, roles=dict(sample.roles), labels=block.folders,
            notes=block.notes + sample.notes + notes, id_column=self.id_column,
            original=original if sample.options.verbatim else None,
        )  # fmt: skip
        dataset.ids = partial(_ids, cells, self.id_column, earlier_rows)
        if texts := sample.text_columns:
            dataset.texts = partial(joined_texts, cells, texts)
        if sample.columns(LABEL):
            dataset.labels = labels_of(dataset, sample)
        return dataset


def _in_joining_order(sample: Dataset) -> list[str]:
    """The columns of text. Mails go last, since all that follows a quoted reply is left out."""
    names, remembered, table = sample.columns(TEXT), sample.options.remembered, sample.cells
    if remembered.get("roles") or len(names) < 2 or table is None:
        order = remembered.get("texts", names)
        return order if set(order) == set(names) else names
    return sorted(names, key=lambda name: share_matching(written(table[name]), r"\n.*\n") > 0.2)


def _ids(cells: pa.Table, column: Any, earlier_rows: int) -> list[str]:
    name = column() if callable(column) else column
    return numbered(len(cells), earlier_rows + 1) if name is None else trimmed(cells[name])


def _count_categories(
    blocks: CellPass, sample: Dataset, formats: dict[str, Format], given: dict[str, str]
) -> None:
    """Add the categories' spellings to `formats`, and check the labels against all rows."""
    table: Any = sample.table
    names = (name for name in sample.columns(CATEGORY, LABEL) if not is_numeric(table[name]))
    counts = count_values(blocks, (name for name in names if not is_vector(table[name])))
    for name in counts:
        values, has_lists = list(counts[name]), formats[name].nested is not None
        if not has_lists:
            spellings = spellings_of(name, counts[name], sample.options.missing, sample.notes)
            formats[name] = formats[name]._replace(spellings=spellings)
            values = sorted(set(filter(None, spellings.values())))
        if sample.roles[name] != LABEL:
            continue
        # A model must spell out its labels, so these would reach its file.
        if name not in given and masked_strings(values) != values:
            sample.roles[name] = CATEGORY
            sample.notes.append(
                f"{name!r} has an address or a phone number, so only --label makes it the label."
            )
        elif sample.columns(LABEL) == [name] and sample.options.label_separator is None:
            check_unsplit([] if has_lists else values, sample.name)
