"""Ids are exact, and on their own rows."""

from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lowdim
from lowdim.cli import main
from lowdim.io import source
from lowdim.io.delimited import reader as delimited
from lowdim.io.options import Options
from lowdim.io.read import Reader
from tests.inputs import MEASURES, POSTS, ROWS

LONG = [89445001021983048261 + row for row in range(ROWS)]
SNOWFLAKES = [1234567890123456789 + 7 * row for row in range(ROWS)]


@pytest.mark.parametrize("name", ["id", "sim"])
@pytest.mark.parametrize(
    ("ids", "form"),
    [(LONG, x) for x in ("csv", "large csv", "jsonl", "decimal")]
    + [(SNOWFLAKES, x) for x in ("csv", "large csv", "jsonl", "decimal", "int64")],
)
def test_long_ids_keep_every_digit_and_give_no_distances(name, ids, form, tmp_path, monkeypatch):
    frame, path = MEASURES.assign(**{name: pd.Series(ids, dtype=object)}), tmp_path / "t.csv"
    if form == "large csv":
        monkeypatch.setattr(delimited, "TYPED_FROM", 2000)
    if form.endswith("csv"):
        frame.to_csv(path, index=False)
    elif form == "jsonl":
        (path := tmp_path / "t.jsonl").write_text(
            "".join(f'{{"{name}":{x},"a":{x % 9}.5}}\n' for x in ids)
        )
    else:
        column = pa.array(map(Decimal, ids), pa.decimal128(38, 0)) if form == "decimal" else ids
        pq.write_table(pa.table(MEASURES).append_column(name, [column]), path := tmp_path / "t.pq")
    dataset = lowdim.read(path)
    assert (dataset.ids, dataset.roles[name]) == (list(map(str, ids)), "id")


def test_large_amounts_are_still_numbers(write):
    rows = "".join(f"{(row + 3) * 123 * 10**14},{row % 5}\n" for row in range(ROWS))
    assert lowdim.read(write("t.csv", f"rials,n\n{rows}")).roles["rials"] == "number"


def test_a_workbook_has_ids_of_sixteen_digits_and_ids_padded_by_a_format(tmp_path):
    sheet = (book := openpyxl.Workbook()).active
    for row in [["id", "zip", "n"], *([4000000000000001 + n, 123 + n, n / 2] for n in range(4))]:
        sheet.append(row)
        sheet.cell(sheet.max_row, 2).number_format = "00000"
    book.save(tmp_path / "t.xlsx")
    assert lowdim.read(tmp_path / "t.xlsx").ids[:2] == ["4000000000000001", "4000000000000002"]
    assert lowdim.read(tmp_path / "t.xlsx", id="zip").ids[:2] == ["00123", "00124"]


@pytest.mark.parametrize("flag", ["--text", "--features"])
@pytest.mark.parametrize(("name", "role"), [("ticket_id", "id"), ("reference", "ignored")])
def test_naming_the_text_leaves_the_ids_in_place(flag, name, role, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ids = [f"T-{row}" for row in range(ROWS)]
    POSTS.assign(**{name: ids}).to_csv("t.csv", index=False)
    for command in (
        f"map t.csv {flag} text -o points.csv",
        f"train t.csv {flag} text -o model",
        "predict model t.csv -o out.jsonl",
    ):
        assert main(command.split()) == 0
    assert pd.read_csv("points.csv")["id"].tolist() == ids
    assert pd.read_json("out.jsonl", lines=True)["id"].tolist() == ids
    assert lowdim.read("t.csv", text="text").roles[name] == role
    assert lowdim.read("t.csv", text="text", ignore=name).ids[0] == "1"


FRAME = pd.DataFrame({"a": np.sin(np.arange(ROWS)), "b": np.cos(np.arange(ROWS))})
NAMED = pa.table(FRAME.set_axis([f"r{row}" for row in range(ROWS)]))
RANGED = pa.table(FRAME.set_axis(pd.RangeIndex(100, 100 + ROWS, name="key")))
ORDER, ROW_NUMBERS = FRAME["a"].argsort(), [str(row + 1) for row in range(ROWS)]


@pytest.mark.parametrize(
    ("table", "ids"),
    [
        (NAMED.select(["a", "b"]), ROW_NUMBERS),
        (NAMED.drop_columns(["a"]), [f"r{row}" for row in range(ROWS)]),
        (NAMED.sort_by("a"), [f"r{row}" for row in ORDER]),
        (RANGED, [str(100 + row) for row in range(ROWS)]),
        (RANGED.sort_by("a"), ROW_NUMBERS),
        (RANGED.sort_by([("b", "descending")]), ROW_NUMBERS),
        (RANGED[5:], ROW_NUMBERS[:-5]),
    ],
)
def test_what_pandas_said_of_a_table_counts_only_while_it_is_true(
    table, ids, tmp_path, monkeypatch
):
    pq.write_table(table, path := tmp_path / "t.parquet")
    monkeypatch.setattr(source, "BLOCK_BYTES", 400)
    blocks = list(Reader(path, Options(), 0))
    assert lowdim.read(path).ids == lowdim.explore(table, method="pca").dataset.ids == ids
    assert ([id_ for block in blocks for id_ in block.ids], len(blocks) > 1) == (ids, True)
