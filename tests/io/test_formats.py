"""Every format gives the table that a clean CSV file gives."""

import csv
import datetime
import gzip
import io
import json
import shutil
import struct
import subprocess
import sys
import zipfile

import anndata
import docx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from PIL import Image

from lowdim import InputError, explore, read
from lowdim.io.delimited import reader as delimited
from lowdim.io.delimited.quoting import quoting_of
from lowdim.runtime import memory

TOWNS = {
    "town": ["Zürich", "Malmö", "Nîmes", "Cádiz"],
    "kind": ["big", "small", "small", "big"],
    "area": [1087.5, 2.25, None, -12],
}
FRAME = pd.DataFrame(TOWNS)
ROWS = [list(TOWNS), *map(list, zip(*TOWNS.values(), strict=True))]
RECORDS = [dict(zip(TOWNS, row, strict=True)) for row in ROWS[1:]]
LINES = "".join(f"{json.dumps(record, ensure_ascii=False)}\n" for record in RECORDS)


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                sheet.write_row(number, 0, row)
    return file.getvalue()


SAVED = {
    "lines.jsonl": LINES,
    "windows.jsonl": ("\ufeff" + LINES.replace("\n", "\r\n\r\n")),
    "wide.jsonl": LINES.encode("utf-16"),
    "lines.json": LINES,
    "lines.jsonl.gz": gzip.compress(LINES.encode()),
    "lines.txt": LINES,
    "list.json": json.dumps(RECORDS, indent=2),
    "list.jsonl": json.dumps(RECORDS),
    "wrapped.json": json.dumps({"count": 4, "results": RECORDS}),
    "nested.json": json.dumps({"links": [{"next": 2}], "data": {"items": RECORDS}}),
    "paged.json": json.dumps([{"page": 1}, RECORDS]),
    "columns.json": json.dumps(TOWNS),
    "rows.json": json.dumps(ROWS),
    "split.json": FRAME.to_json(orient="split"),
    "pandas.json": FRAME.to_json(),
    "index.json": FRAME.to_json(orient="index"),
    "quoted numbers.jsonl": LINES.replace("2.25", '"2.25"').replace("null", '"NA"'),
    "not a number.jsonl": LINES.replace("null", "NaN"),
    "table.parquet": FRAME.to_parquet(),
    "table.parquet.gz": gzip.compress(FRAME.to_parquet()),
    "book.xlsx": workbook(a=ROWS),
    "titled.xlsx": workbook(a=[["Towns of Europe"], [], *([None, *row] for row in ROWS)]),
    "covered.xlsx": workbook(cover=[["Read me"]], a=ROWS),
    "misnamed.csv": workbook(a=ROWS),
    "really text.xls": FRAME.to_csv(sep="\t", index=False),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_reads_the_same_in_every_format(name, write):
    assert read(write(name, SAVED[name])).table.select(list(TOWNS)).to_pydict() == TOWNS


@pytest.mark.parametrize(
    "name", ["lines.jsonl", "table.parquet.gz", "book.xlsx", "really text.xls"]
)
def test_standard_input(name, monkeypatch):
    data = SAVED[name] if isinstance(SAVED[name], bytes) else SAVED[name].encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert read("-").table.to_pydict() == TOWNS


def test_sheets_and_their_dates(write):
    dates = [["when", "n"], *([datetime.date(2024, 1, day), day / 2] for day in (1, 2, 13))]
    path = write("book.xlsx", workbook(towns=ROWS, Dates=dates))
    assert "--sheet picks another: 'Dates'" in read(path).notes[0]
    assert (
        read(path, sheet="dates").roles
        == read(path, sheet=2).roles
        == {"when": "date", "n": "number"}
    )
    with pytest.raises(InputError, match="Its sheets are 'towns', 'Dates'"):
        read(path, sheet="third")


scalars = st.none() | st.integers(-(2**40), 2**40) | st.floats(-1e9, 1e9)


@given(
    st.lists(
        st.fixed_dictionaries(
            {"n": st.floats(-9, 9)}, optional={"a": st.fixed_dictionaries({"b": scalars})}
        ),
        min_size=2,
        max_size=9,
    ),
    st.booleans(),
)
def test_any_records_come_back_flat(tmp_path_factory, records, as_lines):
    path = tmp_path_factory.mktemp("json") / "any.json"
    path.write_text("\n".join(map(json.dumps, records)) if as_lines else json.dumps(records))
    columns = read(path).table.to_pydict()
    assert columns["n"] == [record["n"] for record in records]
    assert columns.get("a.b", [None] * len(records)) == [x.get("a", {}).get("b") for x in records]


@given(st.data(), st.sampled_from(sorted(SAVED)))
def test_a_damaged_file_is_read_or_refused_in_one_line(tmp_path_factory, data, name):
    content = bytearray(SAVED[name] if isinstance(SAVED[name], bytes) else SAVED[name].encode())
    position = data.draw(st.integers(0, len(content) - 1))
    content[position] ^= data.draw(st.integers(1, 255))
    path = tmp_path_factory.mktemp("damaged") / name
    path.write_bytes(content[: data.draw(st.sampled_from([position, None]))])
    try:
        outcome = f"{name} has {len(read(path).ids)} rows"
    except InputError as error:
        outcome = str(error)
    assert name in outcome


def test_lists_are_labels_categories_or_vectors(write):
    records = [
        {"tags": ["a", "b"], "by": ["x", "y"], "e": [1, 2, 3], "at": [0, 1], "n": 5},
        {"tags": [], "by": ["y"], "e": [4, 5, 6.5], "at": [1, 1], "n": 6},
        {"by": [], "e": None, "at": [1, 2], "n": 7},
    ]
    path = write("t.json", json.dumps(records))
    dataset = read(path)
    assert list(dataset.roles.values()) == ["label", "category", "vector", "ignored", "number"]
    assert dataset.labels == [["a", "b"], [], None]
    assert dataset.features.tolist() == [[1, 2, 3], [4, 5, 6.5], [2.5, 3.5, 4.75]]
    assert read(path, features="by").features.tolist() == [[1, 1], [1, 0], [0, 0]]


@pytest.mark.parametrize("form", [np.array, list])
def test_embeddings_that_pandas_wrote_are_compared_by_cosine(form, tmp_path, rng):
    rows = rng.normal(size=(30, 20)).round(4)
    frame = pd.DataFrame({"e": [form(row.tolist()) for row in rows], "n": rng.random(30)})
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.to_parquet(tmp_path / "t.parquet")
    for name in "t.csv", "t.parquet":
        np.testing.assert_array_equal(read(tmp_path / name).features, rows)
        assert explore(tmp_path / name).model[-1].metric == "cosine"


def test_matrix_market(tmp_path, rng):
    matrix = sp.coo_array(rng.random((9, 5)) * (rng.random((9, 5)) < 0.4))
    scipy.io.mmwrite(tmp_path / "m.mtx", matrix)
    (tmp_path / "m.mtx.gz").write_bytes(gzip.compress((tmp_path / "m.mtx").read_bytes()))
    for name in "m.mtx", "m.mtx.gz":
        np.testing.assert_allclose(read(tmp_path / name).features.toarray(), matrix.toarray())


def test_anndata_is_mapped_by_its_matrix_and_never_by_obs(tmp_path, rng):
    obs = pd.DataFrame(
        {"kind": pd.Categorical([1, 2] * 10), "depth": rng.random(20)},
        index=list("abcdefghijklmnopqrst"),
    )
    cells = anndata.AnnData(rng.random((20, 6)), obs, pd.DataFrame(index=list("uvwxyz")))
    made = explore(cells, method="pca")
    np.testing.assert_allclose(explore(cells[:, ::-1], model=made).coordinates, made.coordinates)
    cells.obsm["X_pca"] = rng.random((20, 3))
    cells.write_h5ad(tmp_path / "in.h5ad")
    dataset = read(tmp_path / "in.h5ad", ignore="depth")
    np.testing.assert_array_equal(dataset.features, cells.obsm["X_pca"])
    assert (dataset.ids[:2], dataset.roles["kind"]) == (["a", "b"], "category")

    (made := explore(dataset)).save(tmp_path / "out.h5ad")
    again = anndata.read_h5ad(tmp_path / "out.h5ad")
    np.testing.assert_array_equal(again.obsm["X_tsne"], made.coordinates)
    assert (again.shape, list(again.obs)) == ((20, 6), ["kind", "depth"])


def test_folders_of_images(write, tmp_path):
    for name, color, size in [
        ("red/a.png", "red", 90),
        ("red/b.jpg", "red", 20),
        ("no/c.png", (0, 0, 0, 0), 50),
    ]:
        Image.new("RGB" if color == "red" else "RGBA", (size, 40), color).save(
            write(f"photos/{name}", "")
        )
    write("photos/red/broken.png", b"\x89PNG")
    dataset = read(shutil.make_archive(tmp_path / "photos", "zip", tmp_path / "photos"))
    assert (dataset.ids, dataset.labels) == (
        ["no/c.png", "red/a.png", "red/b.jpg"],
        ["no", "red", "red"],
    )
    assert (dataset.images().shape, "1 file" in dataset.notes[0]) == ((3, 32, 32, 3), True)
    np.testing.assert_allclose(
        dataset.images()[:, 9, 9], [[255] * 3, [255, 0, 0], [255, 0, 0]], atol=2
    )


def test_pdf_and_word_files_and_a_scan(write, tmp_path):
    letter = docx.Document()
    letter.add_paragraph("wheat harvest")
    letter.add_table(1, 1).cell(0, 0).text = "barley"
    letter.save(write("papers/a.docx", ""))
    (page := Figure()).text(0.5, 0.5, "crude oil")
    page.savefig(write("papers/b.pdf", ""))
    Image.new("L", (9, 9)).save(write("papers/scan.pdf", ""))
    dataset = read(tmp_path / "papers")
    assert (dataset.texts, "'scan.pdf'" in dataset.notes[0]) == (
        ["wheat harvest\nbarley", "crude oil"],
        True,
    )


def test_a_folder_of_like_tables_is_one_table(write, tmp_path):
    write("parts/1.csv", FRAME[:2].to_csv(index=False))
    write("parts/2.parquet", FRAME.iloc[2:, ::-1].reset_index(drop=True).to_parquet())
    assert read(tmp_path / "parts").table.to_pydict() == TOWNS
    write("parts/3.csv", "town,size\nOslo,1\n")
    with pytest.raises(InputError, match=r"3\.csv and 1\.csv differ in the columns 'area'"):
        read(tmp_path / "parts")


LATE = ["7", "", "NA", "2.5", "1e3", " 4", "12%", "lost", "inf", '"5"']


@given(
    st.sampled_from(LATE),
    st.sampled_from(LATE),
    st.sampled_from(["a", " A", "", "NA"]),
    st.booleans(),
)
def test_a_large_file_reads_as_a_small_one_does(tmp_path_factory, whole, real, kind, european):
    rows = [f"{row},{row % 9},{row / 8},{'abc'[row % 3]},word {row} of many" for row in range(400)]
    rows[390] = f"390,{whole},{real},{kind},last but nine"
    text = "\n".join(["id,whole,real,kind,text", *rows, "NA,NA,NA,,"])
    path = tmp_path_factory.mktemp("large") / "t.csv"
    path.write_text(text.replace(",", ";").replace(".", ",") if european else text)
    small = read(path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "TYPED_FROM", 8000)
        large = read(path)
    assert (large.table.to_pydict(), large.roles) == (small.table.to_pydict(), small.roles)


@given(st.lists(st.text('a,"\n', max_size=40), min_size=1, max_size=9), st.data())
def test_quoting_is_sound_as_a_writer_leaves_it_and_not_with_a_quote_more(cells, data):
    csv.writer(file := io.StringIO()).writerow(cells)
    text, at = file.getvalue().encode(), data.draw(st.integers(0, len(file.getvalue())))
    assert quoting_of(memoryview(text), ",") == (True, "\n" in "".join(cells))
    assert not quoting_of(memoryview(text[:at] + b'"' + text[at:]), ",").is_sound
    assert not quoting_of(memoryview(text + b'5" disk\n3" disk'), ",").is_sound


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cut.jsonl", LINES[:-9], "line 4"),
        ("cut line.jsonl", LINES.replace("2.25}", "2.25"), "line 2"),
        ("mixed.jsonl", LINES + "[1]\n", "row 5"),
        ("deep.json", "[" * 100_000, "limit of 100 levels"),
        ("deep.jsonl", '{"a":' * 101 + "1" + "}" * 101, "limit of 100 levels"),
        ("two.json", json.dumps({"a": RECORDS, "b": RECORDS[1:]}), "several tables: 'a', 'b'"),
        ("cut.xlsx", SAVED["book.xlsx"][:900], "cut off"),
        ("cut.parquet", SAVED["table.parquet"][:-9], "cut off"),
        ("cut.h5ad", b"\x89HDF\r\n", "cut off"),
        (
            "far.xlsx",
            workbook(a={0: ["a"], 900_000: [None] * 9000 + ["stray"]}),
            "the limit here is",
        ),
        (
            "huge.mtx",
            "%%MatrixMarket matrix coordinate real general\n99999999999 9 1\n1 1 1\n",
            "the limit here is",
        ),
    ],
    ids=lambda value: str(value)[:14],
)
def test_a_fault_is_named(name, content, message, write):
    with pytest.raises(InputError, match=message):
        read(write(name, content))


@pytest.mark.skipif(not hasattr(memory.psutil, "RLIMIT_AS"), reason="needs a cap on memory")
def test_a_file_that_unpacks_without_end_is_refused_under_a_cap_on_memory(write):
    path = write("zeros.csv.gz", gzip.compress(b"0,0\n" * 2**22, 6) * 4000)
    capped = (
        "import resource, sys; resource.setrlimit(resource.RLIMIT_AS, (4 * 2**30,) * 2);"
        "from lowdim.cli import main; sys.exit(main(['inspect', sys.argv[1]]))"
    )
    done = subprocess.run([sys.executable, "-c", capped, path], capture_output=True, text=True)
    assert (done.returncode, "limit of 8 GB" in done.stderr) == (2, True)


def test_a_photo_is_turned_upright_whatever_else_is_wrong_with_its_tags(write, tmp_path):
    def tag(number, kind, value):
        return struct.pack(">HHI", number, kind, 1) + value

    # The second tag should be a fraction, and is text.
    tags = tag(0x112, 3, b"\0\x06\0\0") + tag(0x11A, 2, b"x\0\0\0")
    exif = b"Exif\0\0MM\0*\0\0\0\x08\0\x02" + tags + bytes(4)
    photo = Image.fromarray(np.repeat(np.uint8([255, 0]), 128).reshape(16, 16))
    photo.save(write("photos/1.jpg", ""), exif=exif)
    photo.save(write("photos/2.png", ""), exif=b"Exif\0\0nonsense")
    turned, plain = read(tmp_path / "photos").images() > 127
    assert (turned[:, 8:].all(), turned[:, :8].any(), plain[:8].all()) == (True, False, True)


def test_a_zip_that_python_cannot_unpack_is_refused_by_name(write):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("a.txt", "words")
        archive.filelist[0].compress_type = 9
    with pytest.raises(InputError, match="Deflate64"):
        read(write("texts.zip", file.getvalue()))


def test_a_cell_merged_downwards_in_ods_fills_its_rows(tmp_path):
    FRAME.sort_values("kind").set_index(["kind", "town"]).to_excel(tmp_path / "t.ods", engine="odf")
    assert read(tmp_path / "t.ods").table["kind"].to_pylist() == ["big", "big", "small", "small"]


def test_leading_zeros_that_ods_shows_are_kept(tmp_path):
    pd.DataFrame({"id": [123, 124, 12345], "n": [0.5, 1, 2]}).to_excel(
        tmp_path / "a.ods", index=False, engine="odf"
    )
    with (
        zipfile.ZipFile(tmp_path / "a.ods") as old,
        zipfile.ZipFile(tmp_path / "b.ods", "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b">123<", b">00123<"))
    assert read(tmp_path / "b.ods").ids == ["00123", "124", "12345"]


def test_a_gap_in_sparse_rows_takes_its_columns_median():
    rows = np.array([[np.nan, 0], [4, np.inf], [6, 0], [5, 1]])
    filled = explore(sp.csr_matrix(rows), method="pca").dataset.features
    assert filled.toarray().tolist() == [[5, 0], [4, 1], [6, 0], [5, 1]]
