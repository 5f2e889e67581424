"""Whatever cells go into predict come out unchanged."""

import csv
import datetime as dt
import json
import re
import resource
import subprocess
import sys
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
import python_calamine
import xlsxwriter
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

import lowdim
from lowdim.cli import main
from lowdim.io import source
from lowdim.jobs import predictions
from tests.inputs import POSTS, TABLE, TEXTS
from tests.outputs import csv_rows

LOOKS_LIKE_A_VALUE = [
    "89445001021983048261", "89445001021983048262", "+491511234500", "+44 (0)20 7946-0958", "12E3",
    "1.10", "00123", "-5", "-$12.50", "1,234", "1 234,5", "12%", "TRUE", "NA", "null", " 7 ", "-0",
    "2024-01-02", "1/2", "0.30000000000000004", "1e999", "[1, 2]", "<r>x</r>", "_x0041_", "#N/A",
    "-5 degrees", "+1 (415) 555-0199 home",
]  # fmt: skip
FORMULAS = ["=1+1", "@SUM(A1)", "+cmd|'/c calc'!A0", "-2+3", " =A1", "\t=A1"]
letters = st.characters(codec="utf-8", exclude_characters="\0\x1a\ufeff\ufffe\uffff")
texts = st.sampled_from(LOOKS_LIKE_A_VALUE + FORMULAS) | st.text(letters, max_size=9)
texts |= st.text(" ,;\"'\n\r\t01.=a", max_size=6) | st.integers().map(str) | st.floats().map(str)


def columns_of(*kinds):
    """Some columns of one length, each of one of these kinds."""
    return st.integers(1, 6).flatmap(
        lambda rows: st.lists(
            st.one_of(st.lists(kind, min_size=rows, max_size=rows) for kind in kinds),
            min_size=1,
            max_size=3,
        )
    )


def table_of(columns):
    named = {f"column {at}": column for at, column in enumerate(columns)}
    return {"text": TEXTS[: len(columns[0])]} | named


def write_table(path, table, separator=","):
    rows = [list(table), *zip(*table.values(), strict=True)]
    if path.suffix in (".csv", ".tsv"):
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=separator).writerows(rows)
    elif path.suffix == ".jsonl":
        lines = (json.dumps(dict(zip(table, row, strict=True))) for row in rows[1:])
        path.write_text("\n".join(lines))
    elif path.suffix == ".parquet":
        pyarrow.parquet.write_table(pa.table(table), path)
    else:
        options = {"strings_to_formulas": False, "default_date_format": "yyyy-mm-dd hh:mm"}
        with xlsxwriter.Workbook(path, options | {"strings_to_urls": False}) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)


def sheet_rows(path):
    book = python_calamine.load_workbook(path)
    return book.get_sheet_by_index(0, load_merged_cells=False).to_python(skip_empty_area=False)


def own_columns(rows):
    """Those between the text and the two columns of answers."""
    assert (rows[0][0], rows[0][-2:]) == ("text", ["predicted", "confidence"])
    return [list(column) for column in zip(*rows[1:], strict=True)][1:-2]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("handing back")
    for name, frame in ("posts", POSTS), ("measures", TABLE):
        frame.to_csv(folder / f"{name}.csv", index=False)
        assert main(["train", str(folder / f"{name}.csv"), "-o", str(folder / name)]) == 0
    return folder


def predicted(folder, name, ending, model="posts"):
    output = folder / f"out{ending}"
    assert main(["predict", str(folder / model), str(folder / name), "-o", str(output)]) == 0
    return output


FORMS = [("in.csv", ","), ("in.csv", ";"), ("in.tsv", "\t")]
FORMS += [("in.jsonl", ""), ("in.parquet", ""), ("in.xlsx", "")]


@pytest.mark.parametrize(("name", "separator"), FORMS)
@settings(max_examples=40)
@given(columns=columns_of(texts))
@example(columns=[LOOKS_LIKE_A_VALUE])
@example(columns=[FORMULAS])
@example(columns=[[cell] * 3 for cell in LOOKS_LIKE_A_VALUE])
def test_text_comes_back_as_it_went_in(name, separator, columns, folder):
    write_table(folder / name, table_of(columns), separator)
    if separator == "\t":
        # If every line has as many tabs, a quoted line break cannot be told from two ditto marks.
        lines = [line for line in (folder / name).read_bytes().splitlines() if line.strip()]
        assume(len(lines) == 1 + len(columns[0]) or len({x.count(b"\t") for x in lines}) > 1)
    output = predicted(folder, name, ".csv")
    back = own_columns(csv_rows(output, ";" if separator == ";" else ","))
    for sent, received in zip(sum(columns, []), sum(back, []), strict=True):  # noqa: RUF017
        if sent in LOOKS_LIKE_A_VALUE or not re.match(r"\s*[=+@-]|[\t\r]", sent):
            assert received == sent
        else:
            assert received in ([f"'{sent}"] if sent in FORMULAS else [sent, f"'{sent}"])

    back = own_columns(sheet_rows(predicted(folder, name, ".xlsx")))
    for sent, received in zip(sum(columns, []), sum(back, []), strict=True):  # noqa: RUF017
        if isinstance(received, str) or not separator:
            assert received == sent
        else:  # delimited text has no types, and this number is spelled just as the cell was
            spellings = repr(received).removesuffix(".0"), f"{Decimal(repr(received)):f}"
            assert sent.replace(",", ".") in spellings


moments = st.datetimes(dt.datetime(1900, 3, 1), dt.datetime(2200, 1, 1))
moments = moments.map(lambda moment: moment.replace(microsecond=0, second=1))
numbers = st.floats(-1e300, 1e300), st.integers(-(10**14), 10**14)
typed = (
    st.booleans(),
    *numbers,
    moments,
    moments.map(dt.datetime.date),
    moments.map(dt.datetime.time),
)


@pytest.mark.parametrize("name", ["in.xlsx", "in.parquet", "in.jsonl"])
@settings(max_examples=40)
@given(data=st.data())
def test_a_typed_value_keeps_its_type_in_a_workbook(name, data, folder):
    kinds = {"in.xlsx": [st.one_of(*typed, texts)], "in.jsonl": [st.one_of(*typed[:3], texts)]}
    columns = data.draw(columns_of(*kinds.get(name, typed)))
    write_table(folder / name, table_of(columns))
    if name == "in.xlsx":  # whose writer may have rounded
        columns = [list(x) for x in zip(*sheet_rows(folder / name)[1:], strict=True)][1:]
    back = own_columns(sheet_rows(predicted(folder, name, ".xlsx")))
    assert back == columns
    assert [[x is True for x in some] for some in back] == [
        [x is True for x in some] for some in columns
    ]


def test_the_types_of_parquet_lose_nothing(folder):
    zone = dt.timezone(dt.timedelta(hours=2))
    table = {
        "big": pa.array([Decimal(89445001021983048261)], pa.decimal128(38, 0)),
        "long": [2**63 - 1],
        "price": pa.array([Decimal("1.10")], pa.decimal128(9, 2)),
        "single": pa.array([0.1], pa.float32()),
        "zoned": [dt.datetime(2024, 1, 2, 3, tzinfo=zone)],
        "nanoseconds": pa.array([86_400 * 10**9 + 1], pa.timestamp("ns")),
        "old": [dt.date(1815, 6, 18)],
        "wait": [dt.timedelta(minutes=90)],
        "tags": [["a;b", "ü"]],
        "kind": pa.array(["007"]).dictionary_encode(),
    }
    write_table(folder / "in.parquet", {"text": TEXTS[:1]} | table)
    expected = [
        "89445001021983048261", str(2**63 - 1), "1.10", "0.1", "2024-01-02 03:00:00.000000+0200",
        "1970-01-02 00:00:00.000000001", "1815-06-18", "1:30:00", '["a;b", "ü"]', "007",
    ]  # fmt: skip
    assert csv_rows(predicted(folder, "in.parquet", ".csv"))[1][1:-2] == expected
    expected[2:5] = 1.1, 0.1, "2024-01-02 03:00:00+02:00"
    expected[7] = dt.timedelta(minutes=90)
    assert sheet_rows(predicted(folder, "in.parquet", ".xlsx"))[1][1:-2] == expected


def test_a_date_that_stands_for_never_comes_back_as_text(folder):
    write_table(folder / "in.parquet", table_of([pa.array([3_000_000, 1], pa.date32())]))
    back = own_columns(sheet_rows(predicted(folder, "in.parquet", ".xlsx")))
    assert back == [["10183-09-21", dt.date(1970, 1, 2)]]


def test_a_workbook_keeps_its_formats_and_hidden_columns_below_a_title(folder):
    sheet = (book := openpyxl.Workbook()).active
    sheet.append(["Tickets\nof March"])
    sheet.append([None, "text", "zip", "zip", "due", "share", "paid"])
    for row in range(4):
        sheet.append(
            [None, f"{TEXTS[row]}\nand more", 123 + row, "00123", dt.date(2024, 1, 2), 0.5, True]
        )
        for column, code in {3: "00000", 5: "d mmm yy", 6: "0%"}.items():
            sheet.cell(sheet.max_row, column).number_format = code
        sheet.append([None, ""])
    sheet.column_dimensions["G"].hidden = True
    book.save(folder / "in.xlsx")

    back = openpyxl.load_workbook(predicted(folder, "in.xlsx", ".xlsx")).active
    assert [cell.value for cell in back[1]][1:-2] == ["zip", "zip", "due", "share", "paid"]
    assert [(cell.value, cell.number_format) for cell in back[5]][1:-2] == [
        (126, "00000"), ("00123", "General"), (dt.datetime(2024, 1, 2), "d mmm yy"), (0.5, "0%"),
        (True, "General"),
    ]  # fmt: skip
    assert back.column_dimensions["F"].hidden
    assert csv_rows(predicted(folder, "in.xlsx", ".csv"))[4][1:4] == [
        "00126",
        "00123",
        "2024-01-02",
    ]


@pytest.mark.parametrize("block_bytes", [source.BLOCK_BYTES, 500])
def test_a_file_from_a_german_excel_comes_back_as_one(block_bytes, folder, monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", block_bytes)
    options = {"sep": ";", "decimal": ",", "float_format": "%.2f", "encoding": "utf-8-sig"}
    TABLE.rename(columns={"pay": " pay"}).to_csv(folder / "in.csv", **options)
    output = predicted(folder, "in.csv", ".csv", "measures")
    rows = csv_rows(output, ";")
    assert [row[:-2] for row in rows] == csv_rows(folder / "in.csv", ";")
    assert (output.read_text()[0], rows[1][-1][:2]) == ("\ufeff", "0,")
    cell = openpyxl.load_workbook(predicted(folder, "in.csv", ".xlsx", "measures")).active["B2"]
    assert (cell.value, cell.number_format) == (TABLE["mass"][0], "0.00")


def test_a_folder_of_tables_keeps_the_types_of_each(folder):
    (folder / "parts").mkdir()
    write_table(folder / "parts/1.parquet", table_of([[dt.date(2024, 1, 2)]]))
    write_table(folder / "parts/2.csv", table_of([["00123"]]))
    assert own_columns(sheet_rows(predicted(folder, "parts", ".xlsx"))) == [
        [dt.date(2024, 1, 2), "00123"]
    ]


@pytest.mark.parametrize("name", ["in.csv", "in.jsonl", "in.parquet"])
@pytest.mark.parametrize("block_bytes", [source.BLOCK_BYTES, 2**20])
def test_too_many_rows_for_a_workbook_are_refused_before_any_is_labelled(
    name, block_bytes, folder, monkeypatch, capsys
):
    monkeypatch.setattr(source, "BLOCK_BYTES", block_bytes)
    monkeypatch.delattr(predictions.Predictions, "of")
    if name == "in.parquet":
        write_table(folder / name, {"text": ["oil"] * 2**20})
    else:
        (folder / name).write_text(
            "text\n" + "oil\n" * 2**20 if name == "in.csv" else '{"text":"oil"}\n' * 2**20
        )
    assert (
        main(["predict", str(folder / "posts"), str(folder / name), "-o", str(folder / "x.xlsx")])
        == 2
    )
    assert "holds 1,048,575 rows" in capsys.readouterr().err


@pytest.mark.parametrize("room", [1000, 6000, 100_000])
@pytest.mark.parametrize(
    "command", ["predict posts in.csv -o full.xlsx", "map in.csv --method pca -o full.h5ad"]
)
def test_a_full_disk_gives_one_line_and_leaves_nothing(
    command, room, folder, tmp_path, monkeypatch
):
    write_table(folder / "in.csv", {"text": TEXTS * 200})
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    before = set(folder.iterdir())
    done = subprocess.run(
        [sys.executable, "-m", "lowdim", *command.split()],
        cwd=folder,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert re.fullmatch(r"lowdim: Cannot write full\.\w+: File too large\.\n", done.stderr)
    assert (done.returncode, set(folder.iterdir()), list(tmp_path.iterdir())) == (2, before, [])


def test_python_never_writes_over_the_input_either(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(folder)
    before, made = (folder / "measures.csv").read_bytes(), lowdim.explore("measures.csv")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "link.csv").symlink_to(folder / "measures.csv")
    for path in folder / "measures.csv", "link.csv":
        with pytest.raises(lowdim.InputError, match="would replace"):
            made.save(path)
        with pytest.raises(lowdim.InputError, match="would replace"):
            lowdim.save(made, path)
    command = [sys.executable, "-m", "lowdim", "map", "-", "-o", "link.csv"]
    with (folder / "measures.csv").open() as piped:
        assert subprocess.run(command, stdin=piped, capture_output=True).returncode == 2
    assert (folder / "measures.csv").read_bytes() == before
