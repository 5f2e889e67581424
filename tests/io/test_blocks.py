"""A file gives the same roles and rows in one block as in many, and sorted as shuffled."""

import csv
import io
import json
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lowdim
from lowdim.io import source
from lowdim.io.delimited import reader as delimited
from lowdim.io.options import Options
from lowdim.io.read import IN_BLOCKS, Reader
from lowdim.tables import sampling

WORDS = ["wheat", "oil", "goal", "vote", "rain", "bank", "ship", "film", "tax", "gene"]


def sometimes(rng, share, odd, usual):
    return [odd if rng.random() < share else cell for cell in usual]


def amounts(rng, n):
    return rng.normal(50, 20, n).round(2).tolist()


def chosen(values, p=None):
    return lambda rng, n: [values[at] for at in rng.choice(len(values), n, p=p)]


# Each column, with the role that it must get. Sorting gathers its odd cells at one end of the file.
COLUMNS = {
    "mass": ("number", amounts),
    "level": ("number", lambda rng, n: sometimes(rng, 0.07, "pending", amounts(rng, n))),
    "seldom": ("number", lambda rng, n: sometimes(rng, 0.8, None, amounts(rng, n))),
    "count": (
        "number",
        lambda rng, n: sometimes(rng, 0.1, 0.5, rng.integers(900, size=n).tolist()),
    ),
    "price": ("number", lambda rng, n: [f"{x:,}" for x in rng.integers(100, 3000, n)]),
    "weight": ("number", lambda rng, n: [f"{x} kg" for x in amounts(rng, n)]),
    "counter": ("id", lambda rng, n: list(range(1, n + 1))),
    "ticket_id": ("id", lambda rng, n: [f"T{x}" for x in rng.permutation(n)]),
    "zip": ("category", chosen(["00123", "00456", "81245", "90210"])),
    "town": ("category", chosen(["Oslo", "oslo ", "Rome", "NA", None], [0.5, 0.1, 0.2, 0.1, 0.1])),
    "day": ("date", lambda rng, n: [f"2024-03-{x:02}" for x in rng.integers(1, 29, n)]),
    "email": ("ignored", lambda rng, n: [f"user{x}@example.org" for x in range(n)]),
    "vector": ("vector", lambda rng, n: sometimes(rng, 0.3, None, rng.random((n, 3)).tolist())),
    "note": ("text", lambda rng, n: [" ".join(x) + ',\n"so"' for x in rng.choice(WORDS, (n, 6))]),
}
LABELS = [chosen(["ham", "spam", "Spam.", None], [0.6, 0.3, 0.05, 0.05]), chosen([1, 2])]


def as_cell(value):
    return None if value is None else str(value)


def write_table(folder, form, names, rows):
    def delimited_text(some, separator):
        csv.writer(text := io.StringIO(), delimiter=separator).writerows([names, *some])
        return text.getvalue()

    path = folder / f"table.{form}"
    if form == "jsonl":
        records = ({k: v for k, v in zip(names, row, strict=True) if v is not None} for row in rows)
        path.write_text("\n".join(map(json.dumps, records)))
    elif form == "parquet":
        columns = [list(map(as_cell, column)) for column in zip(*rows, strict=True)]
        pa.parquet.write_table(pa.table(columns, names), path)
    elif form == "parts":
        path.mkdir()
        for number, start in enumerate(range(0, len(rows), size := len(rows) // 3 + 1)):
            (path / f"{number}.csv").write_text(delimited_text(rows[start : start + size], ","))
    else:
        path.write_text(delimited_text(rows, "\t" if form == "tsv" else ","))
    return path


def contents(blocks):
    """The roles, and for each row its id, label, text and parsed cells."""
    assert all(block.roles == blocks[0].roles for block in blocks)
    rows = []
    for block in blocks:
        blank = [None] * len(block)
        cells = blank if block.table is None else block.table.to_pylist()
        rows += zip(block.ids, block.labels or blank, block.texts or blank, cells, strict=True)
    return blocks[0].roles, rows


def in_blocks(path, size):
    with patch.object(source, "BLOCK_BYTES", size):
        blocks = list(reader := Reader(path, Options(), streams_from=0))
    assert len(blocks) > 2
    assert (IN_BLOCKS in reader.notes, reader.rows) == (True, sum(map(len, blocks)))
    return blocks


def check_table(folder, form, names, count, seed, sort_by):
    rng = np.random.default_rng(seed)
    columns = [COLUMNS[name][1](rng, count) for name in names] + [LABELS[seed % 2](rng, count)]
    names, rows = [*names, "label"], list(zip(*columns, strict=True))
    orders = sorted(rows, key=lambda row: repr(row[sort_by % len(names)])), rows
    found = []
    for number, order in enumerate(orders):
        (own := folder / str(number)).mkdir()
        path = write_table(own, form, names, order)
        whole = lowdim.read(path)
        roles, some = contents([whole])
        assert contents(in_blocks(path, whole.cells.nbytes // 24)) == (roles, some)
        assert roles == {name: COLUMNS.get(name, ["label"])[0] for name in names}
        if whole.id_column is None:  # the ids are then row numbers
            some = [row[1:] for row in some]
        found.append(sorted(json.dumps(row, sort_keys=True) for row in some))
    assert found[0] == found[1]


@settings(max_examples=60)
@given(
    st.sampled_from(["csv", "tsv", "jsonl", "parquet", "parts"]),
    st.lists(st.sampled_from(list(COLUMNS)), min_size=1, max_size=6, unique=True),
    st.integers(300, 600),
    st.integers(0, 99),
    st.integers(0, 6),
)
def test_a_table_is_read_alike_in_any_blocks_and_any_order(
    tmp_path_factory, form, names, count, seed, sort_by
):
    names = list(dict.fromkeys(["mass", *names]))
    check_table(tmp_path_factory.mktemp("table"), form, names, count, seed, sort_by)


@pytest.mark.parametrize("sort_by", ["level", "seldom", "zip"])
def test_so_is_one_that_is_sampled_and_parsed_by_arrow(sort_by, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "TYPED_FROM", 20_000)
    names = [name for name in COLUMNS if name != "vector"]
    check_table(tmp_path, "csv", names, 12_000, 0, names.index(sort_by))


def test_a_folder_of_texts_is_read_alike(write, tmp_path):
    for number in range(40):
        write(f"posts/{'ab'[number % 2]}/{number // 2}.txt", f"story number {number}")
    for label in "ab":
        write(f"posts/{label}/both.txt", "a story with two labels")
        write(f"posts/{label}/logo", b"\0x" * 100)
    whole = lowdim.read(tmp_path / "posts")
    assert (len(whole), whole.labels[whole.ids.index("a/both.txt")]) == (41, ["a", "b"])
    blocks = in_blocks(tmp_path / "posts", 100)
    assert (contents(blocks), blocks[-1].notes) == (contents([whole]), whole.notes)


def test_tables_in_the_folders_of_labels_are_read_alike(write, tmp_path):
    for label in "ab":
        write(f"parts/{label}/rows.csv", "x,y\n" + "1.5,2.5\n" * 50)
    whole = lowdim.read(tmp_path / "parts")
    assert whole.labels == ["a"] * 50 + ["b"] * 50
    assert contents(in_blocks(tmp_path / "parts", 100)) == contents([whole])


def test_gaps_in_an_array_are_filled_alike(rng, tmp_path):
    rows = np.sort(rng.normal(size=(200, 3)), axis=0)
    rows[[3, 190], [0, 2]] = np.nan
    np.save(path := tmp_path / "rows.npy", rows)
    expected = np.where(np.isnan(rows), np.nanmedian(rows, axis=0), rows)
    np.testing.assert_array_equal(lowdim.read(path).matrix, expected)
    np.testing.assert_array_equal(np.vstack([x.matrix for x in in_blocks(path, 100)]), expected)


def test_what_stands_around_a_table_is_skipped_wherever_the_blocks_end(write):
    rows = "".join(f"a,{n}.5,,{'late' if n > 90 else ''},{n % 7}\n" for n in range(100))
    text = f"Harvest\nby farm\n\nkind,mass,,,age\n,kg,,,years\n{rows}Total,5000,,,295\nSource: us\n"
    whole = lowdim.read(path := write("t.csv", text))
    assert (len(whole), list(whole.roles)) == (100, ["kind", "mass", "unnamed 4", "age"])
    for size in range(150, 200):
        blocks = in_blocks(path, size)
        assert contents(blocks) == contents([whole])
        assert list(blocks[0].roles) == list(whole.roles)


@pytest.mark.parametrize("seed", range(6))
def test_a_few_cells_decide_a_column_whichever_rows_are_sampled(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLED_ROWS", 200)
    monkeypatch.setattr(delimited, "TYPED_FROM", 20_000)
    rng, count = np.random.default_rng(seed), 4000
    kilos = rng.uniform(1, 90, count).round(3)
    kilos[:2], customers = 0.624, np.append(np.arange(count - 1), 0) + 7000
    rows = [
        f"{customers[n]};R{n};{kilos[n]:.3f};{'12' if n < 3 else ''};{int(n < 2)};{n % 97}"
        for n in rng.permutation(count)
    ]
    header = "customer_id;order_id;kg;refund;class;age"
    (path := tmp_path / "t.csv").write_text("\n".join([header, *rows]))
    whole = lowdim.read(path)
    assert list(whole.roles.values()) == ["id", "id", "number", "number", "label", "number"]
    assert (whole.id_column, sorted(whole.table["kg"].to_pylist())) == ("order_id", sorted(kilos))
    assert contents(in_blocks(path, 25_000)) == contents([whole])


def test_a_large_and_a_small_file_with_decimal_commas_are_one_table(write, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "TYPED_FROM", 2000)
    for name, count in ("large", 900), ("small", 9):
        write(f"parts/{name}.csv", "x;y\n" + "".join(f"0,8;{n},5\n" for n in range(count)))
    assert lowdim.read(tmp_path / "parts").table["x"].to_pylist() == [0.8] * 909


def test_json_labels_that_turn_from_numbers_to_words_are_read_alike(write):
    labels = [0.0, 1.0] * 100 + ["spam", 1.0] * 9
    lines = (json.dumps({"label": label, "x": at / 4}) for at, label in enumerate(labels))
    whole = lowdim.read(path := write("t.jsonl", "\n".join(lines)))
    assert set(whole.labels) == {"0", "1", "spam"}
    assert contents(in_blocks(path, 500)) == contents([whole])
