"""A value that should stay private is in no byte of a page, a report or a model."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from odf import opendocument, table, text

import lowdim
from lowdim.cli import main
from lowdim.io import source
from lowdim.jobs import placing
from tests.inputs import LABELS, POSTS, ROWS, TABLE, TEXTS, rows_of, write_xls, write_xlsb
from tests.outputs import csv_rows, every_byte

# Each form holds a marker, and whatever has the marker has leaked.
WORD, DIGITS = "zqxjk", "90417"
ADDRESSES = [
    "{word}{n}@example.com", "Jo Doe <jo.{word}+{n}@mail.example.org>", "JO{n}@{word}.co.uk",
    "mailto:{word}_{n}@example.com",
]  # fmt: skip
PHONES = [
    "+44 77{n:02} {digits}3", "+49151{digits}{n:02}", "077{n:02} {digits}3", "077{digits}{n:04}",
    "(11) {digits}-{n:04}", "+1-555-{digits}{n:02}", "030/{digits}{n:02}",
]  # fmt: skip
# A seventh of the labels are wrong, so that reports have rows to dispute.
NOISY = [LABELS[row - 20] if row % 7 == 0 else label for row, label in enumerate(LABELS)]


def planted(form, kinds=ROWS):
    return [form.format(word=WORD, digits=DIGITS, n=row % kinds) for row in range(ROWS)]


def leaks(*names):
    # A coordinate may have the same digits by chance.
    held = {x: re.sub(rb"\d\.\d+", b"", every_byte(Path(x)).lower()) for x in names}
    return [name for name in names if WORD.encode() in held[name] or DIGITS.encode() in held[name]]


def run(command):
    assert main(command.split()) == 0


def share_everything(name, flags=""):
    """Returns the files that hold a marker."""
    run(f"map {name} {flags} --method tsne,som -o page.html --save map.lowdim")
    run(f"map {name} {flags} --model map.lowdim -o placed.html")
    run(f"reduce {name} {flags} -o small.npy --save reducer.lowdim")
    run(f"train {name} --label label {flags} -o model.lowdim --report folds.html")
    run(f"evaluate model.lowdim {name} -o scores.html")
    run(f"map {name} --model model.lowdim -o predicted.html")
    run(f"predict model.lowdim {name} --explain -o answers.csv")
    Path("explained").write_text(repr([row[-3:] for row in csv_rows(Path("answers.csv"))]))
    keywords = dict(zip(flags.replace("--", "").split()[::2], flags.split()[1::2], strict=True))
    lowdim.save(made := lowdim.explore(name, **keywords), "whole.lowdim")
    made.save("picture.svg")
    return leaks(
        *(x.name for x in Path().iterdir() if x.suffix in (".html", ".lowdim", ".svg", ""))
    )


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@settings(max_examples=14, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.randoms(use_true_random=True))
def test_contacts_in_a_column_or_astray_in_one_reach_nothing_that_is_shared(rng):
    frame = rng.choice([POSTS, TABLE]).assign(label=NOISY)
    for name in rng.sample(["email", "name", "id", "who", "class", "phone"], 2):
        cells = planted(rng.choice(ADDRESSES + PHONES), rng.choice([1, 3, ROWS]))
        if name == "id" and cells[0].isdecimal():
            continue  # digits alone under that name are what they say
        frame.insert(
            rng.randrange(frame.shape[1]), name, [x if rng.random() > 0.1 else None for x in cells]
        )
    strays = planted(rng.choice(ADDRESSES + PHONES[:3]))
    frame["channel"] = [strays[0] if row % 9 == 0 else "web" for row in range(ROWS)]
    frame["age"] = [strays[row] if row == 30 else str(row % 7) for row in range(ROWS)]
    frame["code"] = [strays[row] if row % 9 == 0 else f"T-{row}" for row in range(ROWS)]
    if "text" in frame:
        contacts = planted(rng.choice(ADDRESSES + PHONES), rng.choice([2, ROWS]))
        # Some lie across the places where pages and reports cut a text.
        starts = [(f"{x} " * 12)[: rng.choice([0, 50, 290, 492])] for x in TEXTS]
        frame["text"] = list(map("{} {} {}".format, starts, contacts, TEXTS))
    name = rng.choice(["in.csv", "in.xlsx", "in.parquet", "in.jsonl"])
    save = {"csv": frame.to_csv, "xlsx": frame.to_excel, "parquet": frame.to_parquet}
    if name == "in.jsonl":
        frame.to_json(name, orient="records", lines=True)
    else:
        save[name[3:]](name, index=False)
    assert share_everything(name, rng.choice(["", "--text text"]) if "text" in frame else "") == []


def test_the_search_finds_what_a_flag_lets_through():
    texts = list(map("{} {}".format, TEXTS, planted(PHONES[0])))
    POSTS.assign(text=texts, label=NOISY, email=planted(ADDRESSES[0])).to_csv("in.csv", index=False)
    assert {"page.html", "folds.html", "model.lowdim", "whole.lowdim", "explained"} <= set(
        share_everything("in.csv", "--id email")
    )
    run("map in.csv --keep-contacts -o page.html --save map.lowdim")
    run("train in.csv --keep-contacts -o model.lowdim --report folds.html")
    assert leaks("page.html", "map.lowdim", "model.lowdim", "folds.html") == [
        "page.html",
        "folds.html",
    ]
    assert WORD.encode() not in every_byte(Path("page.html"))
    lowdim.explore(texts, keep_contacts=True).save("list.html")
    assert leaks("list.html") == ["list.html"]


def test_addresses_are_still_the_ids_of_an_output_table():
    TABLE.assign(email=(addresses := planted(ADDRESSES[0]))).to_csv("in.csv", index=False)
    run("map in.csv -o points.csv")
    run("train in.csv -o model.lowdim")
    run("predict model.lowdim in.csv -o answers.jsonl")
    assert pd.read_csv("points.csv")["id"].tolist() == addresses
    assert pd.read_json("answers.jsonl", lines=True)["id"].tolist() == addresses


LONG = 5559041700 + 7919 * np.arange(ROWS)
AMOUNTS = np.geomspace(2e6, 9e9, ROWS).round()
DAYS = [f"2024-10-{1 + row % 28:02} 10:30" for row in range(ROWS)]


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        *(
            (x, LONG, "ignored")
            for x in ("Mobile No.", "phone_primary", "Phone 1 - Value", "phones")
        ),
        *((x, 4.4e11 + LONG, "ignored") for x in ("workMobile", "customer_phone_e164", "Contact")),
        ("Phone (optional)", [f"678 694 {row:03}" for row in range(ROWS)], "ignored"),
        ("tel", 5550100 + np.arange(ROWS), "ignored"),
        *((x, LONG, "number") for x in ("revenue", "reads_per_cell", "sales_iphone")),
        *((x, AMOUNTS, "number") for x in ("revenue_mobile", "T cell")),
        *((x, DAYS, "date") for x in ("last_contact", "last phone call")),
        ("contact_id", LONG, "id"),
        ("band", [f"{row % 3 + 1}0000-{row % 3 + 1}9999" for row in range(ROWS)], "category"),
    ],
)
def test_a_name_makes_phone_numbers_only_of_values_that_could_be(name, values, role):
    (frame := TABLE.assign(**{name: values})).to_csv("in.csv", index=False)
    assert (
        lowdim.read("in.csv").roles[name] == lowdim.TableEncoder().fit(frame).roles_[name] == role
    )


def test_masking_merges_no_categories_and_no_labels():
    teams = [f"{WORD}{row % 2}@example.com" if row % 5 < 2 else "desk" for row in range(ROWS)]
    (frame := pd.DataFrame({"team": teams})).assign(label=teams).to_csv("in.csv", index=False)
    rows = (encoder := lowdim.TableEncoder().fit(frame)).transform(frame)
    assert pd.factorize(rows @ [1, 2, 3])[0].tolist() == pd.factorize(frame["team"])[0].tolist()
    lowdim.save(encoder, "encoder.lowdim")
    assert (rows.sum(), leaks("encoder.lowdim")) == (ROWS, [])

    assert main(["train", "in.csv", "-o", "model"]) == 2
    run("train in.csv --label label -o model")
    run("predict model in.csv -o answers.csv")
    assert pd.read_csv("answers.csv")["predicted"].tolist() == teams


def test_a_frame_with_addresses_in_its_index_or_in_lists_keeps_them_too():
    frame = TABLE.assign(copied=[[x, x] for x in planted(ADDRESSES[0], 3)])
    frame["tags"] = [["a", f"{WORD}@example.com" if row < 9 else "b"] for row in range(ROWS)]
    frame.index = planted(ADDRESSES[0])
    lowdim.save(made := lowdim.explore(frame), "whole.lowdim")
    lowdim.save(lowdim.TableEncoder().fit(frame), "encoder.lowdim")
    made.save("page.html")
    assert leaks("whole.lowdim", "encoder.lowdim", "page.html") == []


def write_hiding(path, rows, hidden):
    if path.suffix in (".xls", ".xlsb"):
        (write_xls if path.suffix == ".xls" else write_xlsb)(path, rows, hidden)
    elif path.suffix == ".xlsx":
        sheet = (book := openpyxl.Workbook()).create_sheet("rows")
        for row in rows:
            sheet.append(row)
        sheet.column_dimensions.group(*("ABCDE"[at] for at in hidden), hidden=True)
        book.save(path)
    else:
        sheet = table.Table(name="rows")
        sheet.addElement(table.TableColumn(numbercolumnsrepeated=hidden[0]))
        sheet.addElement(
            table.TableColumn(numbercolumnsrepeated=len(hidden), visibility="collapse")
        )
        for row in rows:
            sheet.addElement(line := table.TableRow())
            for value in row:
                line.addElement(cell := table.TableCell(valuetype="string"))
                cell.addElement(text.P(text=value))
        (book := opendocument.OpenDocumentSpreadsheet()).spreadsheet.addElement(sheet)
        book.save(path)


@pytest.mark.parametrize("name", ["in.xlsx", "in.xls", "in.xlsb", "in.ods"])
def test_hidden_columns_stay_hidden(name):
    frame = POSTS.assign(
        label=NOISY, remark=[f"{WORD} {x}" for x in TEXTS], ward=planted("{word}{n}", 2)
    )
    frame.insert(0, "", "")
    write_hiding(Path(name), rows_of(frame), [3, 4])
    assert list(lowdim.read(name).roles.values()) == ["text", "label", "ignored", "ignored"]
    assert share_everything(name) == []
    assert lowdim.read(name, label="ward").labels[0] == f"{WORD}0"


@pytest.mark.parametrize("is_streamed", [False, True])
@pytest.mark.parametrize("output", ["out.html", "out.svg"])
def test_without_data_only_a_label_that_was_named_is_shown(output, is_streamed, monkeypatch):
    if is_streamed:
        monkeypatch.setattr(placing, "streams_from", lambda *_: 1)
        monkeypatch.setattr(source, "BLOCK_BYTES", 2000)
    columns = {
        "ticket": planted("T{digits}-{n}"),
        "patient": planted("{word} {n}", 3),
        "message": TEXTS,
    }
    pd.DataFrame(columns).to_csv("in.csv", index=False)
    assert lowdim.read("in.csv").roles["patient"] == "label"
    run(f"map in.csv --sample 30 --no-data -o {output}")
    assert leaks(output) == []
    run(f"map in.csv --sample 30 --no-data --label patient -o {output}")
    assert leaks(output) == [output]


@pytest.mark.parametrize("flags", [{}, {"label": "label"}])
def test_an_address_late_in_a_streamed_label_column_needs_the_flag(flags, monkeypatch):
    monkeypatch.setattr(placing, "memory_limit", lambda: 5)
    monkeypatch.setattr(source, "BLOCK_BYTES", 1000)
    labels = [*LABELS[:-1], planted(ADDRESSES[0])[0]]
    pd.DataFrame({"text": TEXTS, "label": labels}).to_csv("in.csv", index=False)
    made = lowdim.explore("in.csv", sample=30, **flags)
    shared = ["page.html", "picture.svg", "map.lowdim"]
    made.save(shared[0]), made.save(shared[1]), lowdim.save(made, shared[2])
    assert (
        made.dataset.labels == lowdim.read("in.csv", **flags).labels == (labels if flags else None)
    )
    assert leaks(*shared) == (shared if flags else [])


@pytest.mark.parametrize("form", [ADDRESSES[0], PHONES[0]])
def test_a_region_that_an_old_map_named_after_a_contact_is_masked(form):
    made = lowdim.load(Path(__file__).parent / "models/1/table-Map.lowdim")
    made.regions[0] = replace(made.regions[0], name=f"north, {planted(form)[0]}")
    made.save("page.html"), made.save("picture.svg")
    assert leaks("page.html", "picture.svg") == []
    assert b"north, " in every_byte(Path("page.html"))


def test_a_streamed_page_has_no_addresses_for_ids(monkeypatch, capsys):
    monkeypatch.setattr(placing, "streams_from", lambda *_: 1)
    monkeypatch.setattr(source, "BLOCK_BYTES", 1000)
    TABLE.assign(email=planted(ADDRESSES[0])).to_csv("in.csv", index=False)
    run("map in.csv --sample 30 -o page.html --save map.lowdim")
    assert (leaks("page.html", "map.lowdim"), "The page holds" in capsys.readouterr().err) == (
        [],
        True,
    )


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("train in.csv -o model", "The model holds: column names, 24 words of the texts, 3 labels"),
        ("train in.csv -o model --report r.html", "disputed rows, with the first 300 characters"),
        ("map in.csv --save model", "every training row as numbers, the map's points."),
        ("reduce in.csv -o x.npy --save model", "24 words of the texts, components."),
        ("compare in.csv -k 2 --seeds 1 -o r.html", "The report holds: scores and times"),
        (
            "map in.csv --no-data --label label",
            "The page holds: points, colours, the values of 'label'.",
        ),
    ],
)
def test_each_file_to_pass_on_comes_with_a_line_on_what_it_holds(command, said, capsys):
    POSTS.assign(label=NOISY).to_csv("in.csv", index=False)
    run(command)
    assert said in capsys.readouterr().err
