"""Files as other tools write them give the values that those tools meant."""

import datetime
import gzip
import io
import json
import math

import docx
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
import scipy.sparse as sp
import xlsxwriter
from PIL import Image
from sklearn.datasets import dump_svmlight_file

from lowdim import InputError, read
from lowdim.io import source
from lowdim.io.options import Options
from lowdim.io.read import Reader
from lowdim.jobs.predictions import Predictions
from lowdim.jobs.training import train


@pytest.fixture(params=["whole", "streamed"])
def columns_of(request, monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", 256)

    def columns_of(path, **flags):
        blocks = list(
            Reader(path, Options.of(flags), 0 if request.param == "streamed" else math.inf)
        )
        found = {x: [y for b in blocks for y in b.table[x].to_pylist()] for x in blocks[0].roles}
        labels = [label for block in blocks for label in block.labels or ()]
        return found | {"LABELS": labels} if labels else found

    return columns_of


def test_utf_8_is_never_taken_for_anything_else(write):
    assert read(write("t.csv", "done,n\n✓,1\n✗,2\n")).table["done"].to_pylist() == ["✓", "✗"]


@pytest.mark.parametrize("name", ["t.csv", "t.txt", "t.jsonl"])
@pytest.mark.parametrize(
    ("word", "encoding"), [("é", "cp1252"), ("é", "mac_roman"), ("ş", "cp1254")]
)
def test_another_encoding_is_refused_with_its_line(name, word, encoding, write):
    lines = ["text", "a plain line", f"caf{word} au lait"]
    lines = (
        [json.dumps({"text": x}, ensure_ascii=False) for x in lines] if "json" in name else lines
    )
    path = write(name, "\n".join(lines).encode(encoding))
    with pytest.raises(InputError, match=r"line 3: .* --encoding cp1252"):
        read(path)
    assert read(path, encoding=encoding).texts[-1] == f"caf{word} au lait"


def test_a_late_stray_byte_is_found(write, monkeypatch, columns_of):
    monkeypatch.setattr("lowdim.io.decoding.JUDGED_BYTES", 100)
    with pytest.raises(InputError, match="line 202:"):
        columns_of(write("t.csv", b"town,n\n" + "Zürich,1\n".encode() * 200 + b"Malm\xf6,2\n"))


def test_a_folder_skips_and_names_a_file_of_another_encoding(write):
    write("posts/a.txt", "café")
    dataset = read(write("posts/b.txt", "café".encode("cp1252")).parent)
    assert dataset.texts == ["café"]
    assert "'b.txt'. Name their --encoding" in dataset.notes[0]


def test_words_at_the_top_of_a_sorted_column_leave_it_numbers(write, columns_of):
    lines = [f"{n % 7},{'pending' if n < 20 else n + 0.5}" for n in range(270)]
    found = columns_of(write("t.csv", "\n".join(["a,b", *lines])))
    assert found["b"] == [None] * 20 + [n + 0.5 for n in range(20, 270)]


@pytest.mark.parametrize("first", "az")
def test_each_file_of_a_folder_has_its_own_decimal_mark(first, write, columns_of):
    write(f"parts/{first}.csv", "shop,price\nx,1.250\ny,1.250\n")
    path = write("parts/m.csv", "shop;price\nx;1,250\ny;1,250\n")
    assert columns_of(path.parent)["price"] == [1.25] * 4


def test_a_number_in_a_workbook_is_not_parsed_again(tmp_path):
    table = {"mixed": [1.125, "1,5", "2,5", "3,25"], "typed": [1.125, 2.375, 3.625, 4.875]}
    pd.DataFrame(table).to_excel(tmp_path / "t.xlsx", index=False)
    assert read(tmp_path / "t.xlsx", label="typed").labels[0] == "1.125"
    assert read(tmp_path / "t.xlsx").table.to_pydict() == table | {"mixed": [1.125, 1.5, 2.5, 3.25]}


@pytest.mark.parametrize(
    ("last", "is_data"),
    [
        ("Total,4950,100", False),
        ("Total,4950,100\nAverage,49.5,1", False),
        ("Total,,", False),
        ("Total (100 firms),4950,-", False),
        ("Total,184,2", True),
        ("Mean,3,7", True),
    ],
)
def test_a_last_row_is_dropped_only_if_it_sums_up(last, is_data, write, columns_of):
    lines = [f"firm {n},{n},1" for n in range(100)]
    found = columns_of(write("t.csv", "\n".join(["firm,sales,plants", *lines, last])))
    assert len(found["sales"]) == 100 + is_data


def test_a_first_row_of_prices_is_no_row_of_units(write):
    assert read(write("t.csv", "a,b\n€12,€15\n€3,€4\n€5,€6\n")).table["a"].to_pylist() == [12, 3, 5]


BODY = [[f"{1.5 + n}", f"{n * n}.25"] for n in range(6)]


@pytest.mark.parametrize(
    ("header", "row", "names"),
    [
        ('"mass","size"', '"r{n}",{0},{1}', ["unnamed 1", "mass", "size"]),
        ("mass,size", "{n},{0},{1}", ["unnamed 1", "mass", "size"]),
        ("# mass size", "{0} {1}", ["mass", "size"]),
        ("# made on Monday by a script\n# mass,size", "{0},{1}", ["mass", "size"]),
        ("#mass\tsize", "{0}\t{1}", ["mass", "size"]),
        ("# rooms,# baths", "{0},{1}", ["# rooms", "# baths"]),
        (",a,a\n,mean,std\nsite,,", "s{n},{0},{1}", ["site", "a: mean", "a: std"]),
        ("# of legs,size", "{0},{1}", ["# of legs", "size"]),
        ("ID,Rate,\n,Staff,Hours", "{n},{0},{1}", ["ID", "Rate: Staff", "Rate: Hours"]),
        ("V1,Q1,Q2\nRespID,Age?,Height", "{n},{0},{1}", ["V1: RespID", "Q1: Age?", "Q2: Height"]),
        ("mass,mass\nleast,most", "{0},{1}", ["mass: least", "mass: most"]),
    ],
)  # fmt: skip
def test_names_stand_on_their_own_columns(header, row, names, write):
    lines = [row.format(*cells, n=n + 1) for n, cells in enumerate(BODY)]
    table = read(write("t.csv", "\n".join([header, *lines]))).table
    assert table.column_names == names
    assert table[names[-1]].to_pylist() == [float(cells[1]) for cells in BODY]


@pytest.mark.parametrize(
    ("top", "rows"),
    [
        ("a,b\nrefused,pending", "1.5,2.5\n2.5,3.5"),
        ("Q1,Q2\nrefused,Yes", "1,Yes\n2,No"),
        ("name,,score\nann,left,", "bo,left,1\ncy,right,2"),
        ("type,text\nResponse,hello there", "Question,why so\nAnswer,that is why"),
    ],
)
def test_an_odd_first_row_is_no_second_header(top, rows, write):
    assert len(read(write("t.csv", "\n".join([top, *[rows] * 15])))) == 31


def test_metres_are_no_minutes(write):
    assert read(write("t.csv", "length\n12.5 m\n3 m\n")).table["length"].to_pylist() == [12.5, 3]


def test_numpys_labels_are_whole(tmp_path):
    np.savetxt(tmp_path / "t.txt", [[0.5, 1], [1.5, 2]] * 3, header="size label")
    assert read(tmp_path / "t.txt").labels == ["1", "2"] * 3


@pytest.mark.parametrize("quoted", ["'it''s red, and ripe'", r"'it\'s red, and ripe'"])
def test_apostrophes_may_quote(quoted, write, columns_of):
    path = write("t.csv", "text,n\n" + f"{quoted},1\n'plain one',2\n" * 20)
    assert columns_of(path)["text"] == ["it's red, and ripe", "plain one"] * 20


def test_arrays_that_pandas_wrote_are_vectors_unless_cut(tmp_path, rng):
    X = rng.normal(size=(30, 1001)).astype(np.float32)
    pd.DataFrame({"n": range(30), "x": list(X[:, :200])}).to_csv(tmp_path / "a.csv", index=False)
    np.testing.assert_allclose(read(tmp_path / "a.csv").vectors(), X[:, :200], atol=1e-5)
    pd.DataFrame({"n": range(30), "x": list(X)}).to_csv(tmp_path / "b.csv", index=False)
    with pytest.raises(InputError, match="'x' were cut short"):
        read(tmp_path / "b.csv")


@pytest.mark.parametrize(
    "spell", [str, json.dumps, lambda some: str(tuple(some)), lambda some: str(np.array(some))]
)
def test_lists_in_cells_are_lists_of_labels(spell, tmp_path, columns_of):
    labels = [["a", "it's b"], ["café, crème"], [], ["a"]] * 10
    table = pd.DataFrame({"text": "one two three", "labels": list(map(spell, labels))})
    table.to_csv(tmp_path / "t.csv", index=False)
    assert columns_of(tmp_path / "t.csv")["LABELS"] == labels


@pytest.mark.parametrize("flags", [{}, {"label": "tag"}])
def test_columns_of_one_name_are_lists_of_labels(flags, write):
    path = write("t.csv", "text,tag,tag\n" + "one two three,a,b\nfour five six,b,\n" * 3)
    assert read(path, **flags).labels == [["a", "b"], ["b"]] * 3


def test_minus_one_is_no_label_only_where_that_is_evident(write, tmp_path, columns_of):
    def labels_of(header, lines):
        return columns_of(write("t.csv", "\n".join([header, *lines])), label="label").get("LABELS")

    assert labels_of("x,label", ["1.5,-1"] * 60 + ["2.5,1"] * 9) == ["-1"] * 60 + ["1"] * 9
    assert labels_of("subset,label", ["controls,-1", "ill,1"] * 4) == ["-1", "1"] * 4
    assert labels_of("x,label", ["1.5,-1"] * 9) == [None] * 9
    assert labels_of("split,label", ["train,0", "train,1", "test,-1"] * 4) == ["0", "1", None] * 4
    write("sets/train.csv", "x,label\n" + "1.5,0\n2.5,1\n" * 3)
    write("sets/test.csv", "x,label\n" + "1.5,-1\n" * 50)
    assert columns_of(tmp_path / "sets")["LABELS"] == [None] * 50 + ["0", "1"] * 3
    described = {"info": {"features": {"label": {"names": ["no", "yes"], "_type": "ClassLabel"}}}}
    table = pa.table({"x": [0.5] * 6, "label": [0, 1, -1] * 2})
    pq.write_table(
        table.replace_schema_metadata({"huggingface": json.dumps(described)}),
        path := tmp_path / "t.parquet",
    )
    assert columns_of(path)["LABELS"] == ["0", "1", None] * 2


def test_folders_named_by_key_and_value_are_columns(tmp_path, columns_of):
    table = {
        "x": [0.5, 1.5, 2.5],
        "year": [2023, 2024, 2024],
        "town": ["St. Paul/MN", "Bern", None],
    }
    pq.write_to_dataset(pa.table(table), tmp_path / "set", partition_cols=["year", "town"])
    assert columns_of(tmp_path / "set") == table


@pytest.mark.parametrize("given", ["cells", "cells/matrix.mtx.gz"])
def test_a_10x_folder_is_cells_by_genes(given, write, tmp_path, rng):
    counts = rng.poisson(1, size=(5, 4))
    scipy.io.mmwrite(matrix := io.BytesIO(), sp.coo_matrix(counts.T))
    kinds = ["Gene Expression"] * 3 + ["Antibody Capture"]
    files = {
        "matrix.mtx": matrix.getvalue().decode(),
        "barcodes.tsv": "".join(f"AAC{n}-1\n" for n in range(5)),
        "features.tsv": "".join(f"E{n}\tG{n}\t{kind}\n" for n, kind in enumerate(kinds)),
    }
    for name, text in files.items():
        write(f"cells/{name}.gz", gzip.compress(text.encode()))
    dataset = read(tmp_path / given)
    assert dataset.features.toarray().tolist() == counts[:, :3].tolist()
    assert (dataset.ids[4], dataset.matrix_columns) == ("AAC4-1", ["G0", "G1", "G2"])


@pytest.mark.parametrize(
    ("name", "top"), [("glove.txt", ""), ("w.txt", "8 12\n"), ("w.vec", "8 12\n")]
)
def test_word_vectors_are_named_by_their_words(name, top, write, rng):
    words, X = ["the", ",", '"', "'s", "1990", ";", "NA", "cat"], rng.normal(size=(8, 12)).round(4)
    lines = [" ".join([word, *map(str, row)]) for word, row in zip(words, X, strict=True)]
    dataset = read(write(name, top + " \n".join(lines)))
    assert dataset.ids == words
    np.testing.assert_allclose(dataset.features, X, atol=1e-6)


def test_lines_of_fasttext_and_libsvm_give_their_labels(write, tmp_path):
    dataset = read(write("a.train", "__label__a __label__b red, ripe\nstill green __label__b\n"))
    assert (dataset.texts, dataset.labels) == (["red, ripe", "still green"], [["a", "b"], ["b"]])
    X = np.array([[0, 1.5, 0], [2, 0, 3]])
    dump_svmlight_file(X, [1, -1], str(tmp_path / "b.txt"))
    dataset = read(tmp_path / "b.txt")
    assert (dataset.features.toarray().tolist(), dataset.labels) == (X.tolist(), [1, -1])


def test_a_libsvm_file_may_lack_the_last_columns(write):
    model = train(read(write("a.svm", "1 1:2 9:1\n2 2:3\n1 1:3 9:2\n2 2:4\n")), [])
    assert Predictions.of(model, read(write("b.svm", "0 2:3.5\n"))).labels == [[2]]


def test_twelve_bits_in_a_png_of_sixteen_keep_their_levels(tmp_path):
    levels = np.arange(0, 4096, 16, dtype=np.uint16).reshape(16, 16)
    for name, pixels in {"a": levels, "b": levels.T}.items():
        Image.fromarray(pixels).save(tmp_path / f"{name}.png")
    np.testing.assert_allclose(257 * read(tmp_path).features[0], levels.ravel(), atol=0.01)


def test_tracked_changes_in_word_count_as_accepted(tmp_path):
    paragraph = (document := docx.Document()).add_paragraph("kept")
    for tag, text in ("w:ins", " added"), ("w:del", " struck"):
        paragraph._p.append(change := docx.oxml.OxmlElement(tag))
        change.append(paragraph.add_run(text)._r)
    document.save(tmp_path / "a.docx")
    assert read(tmp_path).texts == ["kept added"]


@pytest.mark.parametrize(
    "cells",
    [
        ["26:15:00", "0:01:30"],
        ["1 days 02:15:00", "0 days 00:01:30"],
        ["1 day, 2:15:00", "0:01:30"],
        ["P1DT2H15M0S", "PT1M30S"],
        ["26h 15m", "1m 30s"],
        [datetime.timedelta(hours=26.25), datetime.timedelta(seconds=90)],
    ],
)
def test_durations_are_seconds(cells, tmp_path):
    (book := openpyxl.Workbook()).active.append(["kind", "x"])
    for cell in cells:
        book.active.append(["a", cell])
    book.save(tmp_path / "t.xlsx")
    dataset = read(tmp_path / "t.xlsx")
    assert (dataset.roles["x"], dataset.table["x"].to_pylist()) == ("number", [94_500, 90])


def test_time_zones_count(write):
    times = ["2024-03-01T12:00:00+02:00", "2024-03-01T10:00:00Z", "2024-03-01T11:00:00-05:00"]
    days = read(write("t.csv", "\n".join(["at", *times])), features="at", scale="none").features
    np.testing.assert_allclose(24 * (days - days[0]).ravel(), [0, 0, 6], atol=1e-6)


@pytest.mark.parametrize("writer", ["xlsxwriter", "openpyxl"])
def test_a_formula_with_no_stored_value_is_no_zero(writer, tmp_path):
    table = pd.DataFrame({"a": [1, 2, 3], "b": ["=A2*2", "=A3*2", 6]})
    table.to_excel(tmp_path / "t.xlsx", index=False, engine=writer)
    dataset = read(tmp_path / "t.xlsx")
    assert dataset.table["b"].to_pylist() == [None, None, 6]
    assert "2 formulas with no stored value" in dataset.notes[0]
    with xlsxwriter.Workbook(tmp_path / "u.xlsx") as book:
        (sheet := book.add_worksheet()).write_column(0, 0, ["a", 1])
        sheet.write_formula(2, 0, "=A2*2", value=2)
    assert read(tmp_path / "u.xlsx").table["a"].to_pylist() == [1, 2]


def test_a_wide_table_has_the_values_that_pandas_reads(tmp_path, rng):
    table = pd.DataFrame(rng.normal(size=(40, 1200)).round(3)).add_prefix("g").astype(object)
    table.iloc[30, 5], table.iloc[35, 6], table.iloc[2, 7] = "N/A", "NaN", ""
    table.assign(label=["01", "02"] * 20).to_csv(tmp_path / "t.csv", index=False)
    dataset, expected = read(tmp_path / "t.csv"), pd.read_csv(tmp_path / "t.csv")
    pd.testing.assert_frame_equal(dataset.table.to_pandas().iloc[:, :-1], expected.iloc[:, :-1])
    assert dataset.labels == ["01", "02"] * 20
