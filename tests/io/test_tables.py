import csv
import gzip
import io
import re
from math import inf

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lowdim import InputError, read

CLEAN = "town,kind,area\nZürich,big,1087.5\nMalmö,small,2.25\nNîmes,small,\nCádiz,big,-12\n"
SEMICOLONS = CLEAN.replace(",", ";")
EXPECTED = {
    "town": ["Zürich", "Malmö", "Nîmes", "Cádiz"],
    "kind": ["big", "small", "small", "big"],
    "area": [1087.5, 2.25, None, -12],
}
SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands": CLEAN.replace("1087.5", '"1,087.5"'),
    "dotted thousands": SEMICOLONS.replace(".", ",").replace("1087", "1.087"),
    "currency": CLEAN.replace("2.25", "$2.25").replace("-12", "($12)"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "titles": "Towns\nAs of May, 2020\n\n" + CLEAN,
    "padded title": "Towns,,\n,,\n" + CLEAN,
    "excel's hint": "sep=;\n" + SEMICOLONS,
    "blank rows": CLEAN.replace("Malmö", "\n,,\nMalmö") + ",,\n\n",
    "blank columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "trailing separator below the header": CLEAN.replace("\n", ",\n").replace("area,", "area"),
    "spaces": CLEAN.replace(",", ", ").replace("big", '"big" '),
    "stand-in": CLEAN.replace("small,\n", "small,NA\n"),
    "joined files": CLEAN.replace("Nîmes", "town,kind,area\nNîmes"),
    "full-width digits": CLEAN.replace("2.25", "２.２５"),
    "a total": CLEAN + "Total,,1077.75\n",
    "a footnote": CLEAN + "\nSource: the census\n",
    "units": CLEAN.replace("area\n", "area\n,,km2\n"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-32": CLEAN.encode("utf-32"),
    "apostrophes": re.sub(r"([^\W\d]+)", r"'\1'", CLEAN),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(way, write):
    assert read(write("towns.csv", SAVED[way])).table.to_pydict() == EXPECTED


def test_utf_8_that_mixes_scripts_stays_utf_8(write):
    text = (
        '{"town":"Zürich","note":"澈憾典茬"}\n'
        + '{"town":"Malmö","note":"good value, would buy"}\n' * 11
    )
    assert read(write("t.jsonl", text)).table["town"].to_pylist()[:2] == ["Zürich", "Malmö"]


def test_ids_and_dates_are_known_though_stored_as_plain_numbers(write):
    text = "".join(
        f'{{"id":{101.0 + row},"order date":{45_300 + row},"pay":{45_300 + row}}}\n'
        for row in range(9)
    )
    assert list(read(write("t.jsonl", text)).roles.values()) == ["id", "date", "number"]


def test_gzipped(write):
    assert read(write("towns.csv.gz", gzip.compress(CLEAN.encode()))).table.to_pydict() == EXPECTED


@given(
    st.lists(st.text(st.sampled_from('ab é,;|\t"\n'), max_size=12), min_size=3, max_size=8),
    st.sampled_from(",;\t|"),
)
def test_any_cell_that_a_csv_writer_quotes_comes_back(tmp_path_factory, cells, separator):
    text = io.StringIO()
    rows = [["x", "note", "y"], *([row + 0.5, cell, row] for row, cell in enumerate(cells))]
    csv.writer(text, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    path = tmp_path_factory.mktemp("table") / "any.csv"
    path.write_bytes(text.getvalue().encode())
    assert read(path).cells["note"].to_pylist() == cells


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("1.5,2\n3.5,4\n", ["1", "2"]),
        ("ham,see you soon\nspam,win a prize\nham,call me later\n", ["1", "2"]),
        ("land,2019,2020\nChad,1.5,2.5\nPeru,3.5,4.5\n", ["land", "2019", "2020"]),
        ("0,1,2\n0.5,0.1,0.2\n0.3,0.9,0.8\n", ["0", "1", "2"]),
        (",a\n0,1.5\n1,2.5\n", ["unnamed 1", "a"]),
        ("a\tb\nr1\t1\t2\nr2\t3\t\nr3\t5\t6\n", ["unnamed 1", "a", "b"]),
        ("0,1,2\n5,1,9\n3,3,3\n", ["0", "1", "2"]),
        (
            "400,402,404,406,408\n.1,.5,.2,.9,.3\n.4,.1,.1,.2,.8\n",
            ["400", "402", "404", "406", "408"],
        ),
        (
            "Timestamp,How glad are you with our work\n1/2/2020,Very\n2/2/2020,Not\n",
            ["Timestamp", "How glad are you with our work"],
        ),
        ("label,text\nlabel,it was torn off\nbox,it came crushed flat\n", ["label", "text"]),
        ("wheat harvest fails\noil price falls\ngoal wins cup\n", ["1"]),
        ("spam\tWin cash now\nham\tsee you at six\nham\tcall me later\n", ["1", "2"]),
        (
            "hello there my friend,\nsee you at six,ham\nwin cash right now,spam\ncall me later "
            "on,ham\n",
            ["1", "2"],
        ),
        ("text\nred apples, green pears\ncrude oil, natural gas\n", ["text"]),
        ("1.0e+00 2.5e+00\n3.0e+00  4.0e+00\n", ["1", "2"]),
        ("a,a\n1,2\n", ["a", "a (2)"]),
        ("a,b,c\n1,2,\n3,4\n5,6\n", ["a", "b", "c"]),
    ],
)
def test_the_header_is_told_from_the_data(text, names, write):
    assert read(write("table.csv", text)).table.column_names == names


def test_quotes_in_tab_separated_text_need_not_balance(write):
    texts = [
        '"Hello there my friend',
        'a 5" disk of mine',
        'so it ends here"',
        '"Why" she asked me',
    ]
    dataset = read(
        write("sms.tsv", "".join(f"{'ab'[row % 2]}\t{text}\n" for row, text in enumerate(texts)))
    )
    assert (dataset.texts, dataset.labels) == (texts, ["a", "b", "a", "b"])


def test_a_row_of_units_is_no_row_of_data(write):
    dataset = read(write("t.csv", "mass,height\nkg,m\n70,1.5\n80,2\n60,1\n"))
    assert dataset.table.to_pydict() == {"mass": [70, 80, 60], "height": [1.5, 2, 1]}


def test_a_label_typed_in_several_ways_is_one_label(write):
    typed = ["spam", "spam", "Spam", "spam.", "ｓｐａｍ", "café", "cafe\u0301", "AA", "Aa"]
    dataset = read(write("t.csv", "label,n\n" + "".join(f"{label},1\n" for label in typed)))
    assert dataset.labels == ["spam"] * 5 + ["café", "café", "AA", "Aa"]
    assert "'Spam'" in dataset.notes[0]


def test_labels_are_kept_as_written(write):
    assert read(write("t.csv", "label,n\n1.1,1\n1.10,2\n,3\n"), label="label").labels == [
        "1.1",
        "1.10",
        None,
    ]
    assert read(write("t.csv", "label,n\n1.0,1\n2.0,2\n,3\n"), label="label").labels == [
        "1",
        "2",
        None,
    ]


def test_measurements_with_limits_and_infinities_stay_numbers(write):
    table = read(write("t.csv", "a,b\n<0.01,inf\n0.5,1.5\n0.7,2.5\n")).table
    assert table.to_pydict() == {"a": [0.01, 0.5, 0.7], "b": [inf, 1.5, 2.5]}


@pytest.mark.parametrize("text", ["1.5 2\n3 4\n", "a,b\n1.5,2\n3,4\n", "a\tb\n1.5\t2\n3\t4\n"])
def test_a_txt_file_of_columns_is_a_table(text, write):
    assert read(write("t.txt", text), scale="none").features.tolist() == [[1.5, 2], [3, 4]]


def test_codes_stay_text(write):
    table = read(write("codes.csv", "land,zip,n\nNA,007,1\nDE,120,?\nFR,130,3\n")).table
    assert table.to_pydict() == {
        "land": ["NA", "DE", "FR"],
        "zip": ["007", "120", "130"],
        "n": [1, None, 3],
    }


def test_flags_give_roles_by_name_or_number(write):
    path = write("t.csv", "key,head,body,tags,secret,n\n07,Oil,up,a; b,x,-200\n08,Corn,down,,y,4\n")
    dataset = read(
        path,
        id="key",
        text=["head", 3],
        label="tags",
        label_separator=";",
        ignore="secret",
        missing=-200,
    )
    assert (dataset.ids, dataset.texts) == (["07", "08"], ["Oil\nup", "Corn\ndown"])
    assert (dataset.labels, dataset.roles["secret"]) == ([["a", "b"], None], "ignored")
    assert dataset.table["n"].to_pylist() == [None, 4]


def test_columns_of_ticks_are_labels(write):
    path = write("t.csv", "text,oil,corn\nfirst,1,1\nsecond,0,0\nthird,,\n")
    assert read(path, label=["oil", "corn"]).labels == [["oil", "corn"], [], None]


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        (" \n\n", {}, "is empty"),
        ("a,b\n", {}, "no rows"),
        ("id,text\n1,red apples, green pears\n2,oil, gas\n3,goal, cup\n", {}, "line 2: 3 cells"),
        (CLEAN + "Bern,big\n" + "Oslo,big,1\n", {}, "line 6: 2 cells"),
        (CLEAN.replace("2.25", "2,25"), {}, "line 3: 4 cells"),
        (CLEAN + 'Bern,big,"1', {}, "line 6: a quoted cell"),
        ('n,t\n1,"open\n2,lost\n3,"again\n4,x\n5,y\n6,z\n', {}, "line 2: a quoted cell"),
        (CLEAN, {"label": "knid"}, "no column 'knid'. Did you mean 'kind'"),
        (CLEAN, {"label": "kind", "ignore": "kind"}, "two roles"),
        (CLEAN.encode("cp1252"), {"encoding": "utf-8"}, "--encoding"),
        ("text,label\nx,a\ny,b\nz,a;b\n", {}, "--label-separator ';'"),
    ],
)
def test_a_fault_is_named(content, flags, message, write):
    with pytest.raises(InputError, match=message):
        read(write("bad.csv", content), **flags)


def test_a_unit_is_dropped_and_footnotes_are_no_rows(write):
    rows = "".join(f"a,{n}.5 kg,USD {n}\n" for n in range(12))
    table = read(write("t.csv", f"kind,mass,price\n{rows}Source: a survey\n")).table
    assert table["mass"].to_pylist() == [n + 0.5 for n in range(12)]
    assert table["price"].to_pylist() == list(range(12))


def test_a_name_that_only_ends_like_an_id_is_a_number(write):
    rows = "".join(f"{n * 37 + 5},{n * 41 + 3},{n * 43 + 9}\n" for n in range(30))
    roles = read(write("t.csv", f"lipid,casino,order no\n{rows}")).roles
    assert list(roles.values()) == ["number", "number", "id"]


def test_one_word_is_a_gap_among_numbers_but_not_among_codes(write):
    rows = [f"{n}.5,{'PC ' * (n % 3 == 0)}{n}" for n in range(40)] + ["refused,LINE"] * 9
    dataset = read(write("t.csv", "\n".join(["level,ticket", *rows])))
    assert dataset.table["level"].null_count == 9
    assert dataset.roles == {"level": "number", "ticket": "id"}


@pytest.mark.parametrize("mark", ";|")
@pytest.mark.parametrize("rows", [5, 500])
def test_a_mark_between_the_tags_of_every_row_is_no_separator(mark, rows, tmp_path):
    lines = [
        f"the story of day {row},{'grain' if row % 2 else 'oil'}{mark}all" for row in range(rows)
    ]
    (path := tmp_path / "t.csv").write_text("\n".join(["text,tags", *lines]))
    dataset = read(path, label="tags", label_separator=mark)
    assert (len(dataset), dataset.labels[:2]) == (rows, [["oil", "all"], ["grain", "all"]])


def test_a_comma_in_every_line_below_a_title_leaves_semicolons_the_separator(tmp_path):
    lines = [f"{'ab'[row % 2]};{row % 7},5" for row in range(100)]
    (path := tmp_path / "t.csv").write_text("\n".join(["Sales, 2024", "shop;price, EUR", *lines]))
    assert read(path).table["price, EUR"].to_pylist()[:2] == [0.5, 1.5]
