import base64
import csv
import io
import json
import re
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

import lowdim
from lowdim.cli import main


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, stories, digits):
    monkeypatch.chdir(tmp_path)
    for name, seed in ("old", 0), ("new", 1):
        texts, labels = stories(120, seed)
        columns = {
            "id": [f"{row:03}" for row in range(120)],
            "story": texts,
            "desk": labels,
            "town": ["a", "b"] * 60,
        }
        pd.DataFrame(columns).to_csv(f"{name}.csv", index=False)
    np.savez("digits.npz", X=digits[0][:200], y=digits[1][:200])
    Path("empty.csv").touch()


@pytest.fixture
def run(capsys):
    def run(command):
        status, printed = main(command.split()), capsys.readouterr()
        assert status == 0, printed.err
        return json.loads(printed.out) if "--json" in command else printed.out

    return run


def test_train_evaluate_and_predict(run):
    assert run("train old.csv --text story --label desk -k 10 -o model --json")["labels"] == [
        "grain",
        "money",
        "oil",
    ]
    scores = run("evaluate model new.csv --json")
    assert (scores["documents"], set(scores["per_label"])) == (120, {"grain", "money", "oil"})
    assert f"micro-F1 {scores['micro_f1']:.3f}" in run("evaluate model new.csv")

    rows = list(csv.DictReader(io.StringIO(run("predict model new.csv"))))
    assert list(rows[0]) == ["id", "story", "desk", "town", "predicted", "confidence"]
    assert np.mean([row["desk"] == row["predicted"] for row in rows]) == scores["micro_f1"] > 0.95
    run("predict model new.csv -o out.jsonl")
    first = json.loads(Path("out.jsonl").read_text().splitlines()[0])
    assert first == {
        "id": "000",
        "labels": [rows[0]["predicted"]],
        "scores": [float(rows[0]["confidence"])],
    }


def test_a_model_needs_the_text_columns_that_it_learned_from(run, capsys):
    run("train old.csv --text story --text town --label desk -o model")
    pd.read_csv("new.csv").rename(columns={"story": "notes"}).to_csv("other.csv", index=False)
    assert main(["predict", "model", "other.csv"]) == 2
    assert "no column 'story'" in capsys.readouterr().err


def test_labels_match_the_models_however_they_are_typed(run):
    run("train old.csv --label desk -o model")
    Path("upper.csv").write_text(Path("new.csv").read_text().replace(",oil,", ",Oil,"))
    assert run("evaluate model upper.csv --json") == run("evaluate model new.csv --json")


@pytest.mark.parametrize("flags", ["--ignore ssn --ignore pay", "--features a --features b"])
def test_what_is_left_out_reaches_no_page_then_or_later(flags, run):
    rows = [f"secret{row},{row % 7},{row % 5},{row * 1.5 or 'secret'}" for row in range(30)]
    Path("staff.csv").write_text("\n".join(["ssn,a,b,pay", *rows]))
    run(f"map staff.csv {flags} --save model -o first.html")
    run("map staff.csv --model model -o again.html")
    assert b"secret" not in Path("model").read_bytes()
    for name in "first.html", "again.html":
        page = Path(name).read_text()
        pieces = " ".join(re.findall(r'"text/plain">([^<]*)', page)).split()
        held = page.encode() + b"".join(zlib.decompress(base64.b64decode(x)) for x in pieces)
        assert (b"secret" in held, b"4\n5\n6\n" in held) == (False, True)


def test_output_never_replaces_or_joins_the_documents_of_a_folder(run, write, stories):
    for number, (text, label) in enumerate(zip(*stories(20), strict=True)):
        document = write(f"texts/{label}/{number}", text)
    assert main(["train", "texts", "-o", str(document)]) == 2
    assert document.read_text() == text
    assert [run("map texts -o texts/map.html --json")["rows"] for _ in range(2)] == [20, 20]


def test_reduce_says_why_it_chose_k_and_when_few_rows_steer(run, rng):
    X = rng.normal(size=(300, 4)) @ rng.normal(size=(4, 30)) + 0.1 * rng.normal(size=(300, 30))
    np.save("clean.npy", X)
    X[41] = 1000
    np.save("spoiled.npy", X)
    clean = run("reduce clean.npy -k auto -o out.npy --json")
    assert (clean["k"], len(clean["notes"]), "Chose k = 4" in clean["notes"][0]) == (4, 1, True)
    assert "1 row: '42'" in run("reduce spoiled.npy -k 2 -o out.npy --json")["notes"][0]
    assert run("reduce spoiled.npy -k auto --robust -o out.npy --json")["k"] == 4
    assert (
        "positive part"
        in run("reduce clean.npy --method kpca --kernel sigmoid -o out.npy --json")["notes"][0]
    )
    assert run("reduce clean.npy --method rm -k 400 -o out.npy --json")["distance_error"] < 0.05


def test_reduce_agrees_with_scikit_learn(run, digits):
    reference = PCA(0.8).fit(digits[0][:200])
    record = run("reduce digits.npz -k 0.8 -o out.npy --json")
    assert record["variance_kept"] == pytest.approx(reference.explained_variance_ratio_.sum())
    np.testing.assert_allclose(np.load("out.npy"), reference.transform(digits[0][:200]), atol=1e-8)


@pytest.mark.parametrize(
    "command",
    [
        "reduce -k 3",
        "reduce --method kpca -k 3",
        "map --method kpca",
        "reduce --text story --method rm",
        "reduce --text story --method rm+lsi -k 3",
        "map",
        "map --text story",
        "map --method pca",
        "map --method umap --neighbors 9 --min-dist 0.3",
        "map --method pacmap --sample 60",
    ],
)
def test_a_saved_model_finds_its_columns_by_name(command, run):
    run(f"{command} old.csv -o first.csv --save model")
    pd.read_csv("old.csv", dtype=str).iloc[::-1, ::-1].to_csv("shuffled.csv", index=False)
    run(f"{command.split()[0]} shuffled.csv -o again.parquet --model model")
    first, again = (
        pd.read_csv("first.csv", dtype={"id": str}),
        pd.read_parquet("again.parquet")[::-1],
    )
    assert first["id"].tolist() == again["id"].tolist()
    np.testing.assert_allclose(first.iloc[:, 1:3], again.iloc[:, 1:3], atol=1e-5)


def test_map_writes_what_the_library_gives(run, digits):
    assert run("map digits.npz --json")["output"] == "digits.map.html"
    for ending, start in [
        ("html", b"<!doctype"),
        ("png", b"\x89PNG"),
        ("svg", b"<?xml"),
        ("csv", b'"id","x","y"'),
    ]:
        run(f"map digits.npz --perplexity 9 --seed 4 -o out.{ending}")
        assert Path(f"out.{ending}").read_bytes().startswith(start)
    expected = lowdim.TSNE(perplexity=9, random_state=4).fit_transform(digits[0][:200])
    np.testing.assert_allclose(pd.read_csv("out.csv")[["x", "y"]], expected)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("map odl.csv", "Did you mean old.csv?"),
        ("map empty.csv", "empty.csv is empty"),
        ("train old.csv --label dsek -o model", "no column 'dsek'. Did you mean 'desk'?"),
        ("train old.csv -o model", "--label: 'desk', 'town'"),
        ("compare digits.npz", "needs texts"),
        ("train digits.npz -k 3 -o model", "no corpus of texts"),
        ("map digits.npz --image-shape 9x9", "takes 81 numbers"),
        ("reduce digits.npz --method rm -k 99999999999 -o out.csv", "the limit here is"),
        ("map old.csv -o ./old.csv", "would replace"),
        ("map old.csv -o out.csv --save out.csv", "would replace"),
        ("train old.csv --label desk -o out.csv", "would replace a file that is no model"),
        ("train old.csv --label desk -o answers.csv", "Name it answers.lowdim"),
        ("map old.csv --save new.csv", "would replace a file that is no model"),
        ("reduce old.csv -o small.npy --save digits.npz", "would replace a file that is no model"),
        ("map old.csv -o out.doc", "must end in"),
        ("map old.csv -o nowhere/out.csv", "no folder nowhere"),
        ("map old.csv --method pca --perplexity 5", "PCA has no perplexity"),
        ("map digits.npz --label y", "has no columns"),
        ("reduce digits.npz -k 99 -o out.csv", "at most 64"),
        ("predict old.csv new.csv", "not a lowdim model"),
        ("map", "required: INPUT"),
    ],
)
def test_bad_input_gives_one_line_and_status_two_and_changes_nothing(command, message, capsys):
    Path("out.csv").write_text("earlier")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert main(command.split()) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_the_demo_says_where_it_wrote_each_result():
    printed = subprocess.run(
        [sys.executable, "-m", "lowdim", "demo", "--quiet", "--json"],
        capture_output=True,
        check=True,
    )
    record = json.loads(printed.stdout)
    assert sorted(map(Path, record["files"])) == sorted(Path("lowdim-demo").iterdir())
    assert (record["micro_f1"] > 0.7, printed.stderr) == (True, b"")


def test_inspect_points_out_what_would_mislead(run, rng):
    frame = pd.DataFrame(
        {"a": rng.random(60), "b": rng.random(60), "same": 1.5, "kind": ["x", "y", "NA"] * 20}
    )
    frame.loc[[3, 4, 5], "a"], frame.loc[41, "b"], frame.loc[59] = -999, 500, frame.loc[0]
    frame.to_csv("t.csv", index=False)
    record = run("inspect t.csv --json")
    assert [(x["role"], x["missing"]) for x in record["columns"]] == [("number", 0)] * 3 + [
        ("category", 19)
    ]
    for words in "stand-in -999", "no use: 'same'", "earlier row: 1 row", "in 'b': 1 row ('42')":
        assert words in " ".join(record["notes"])
    assert run("inspect t.csv --label kind --json")["labels"] == {"x": 21, "y": 20}
    run("map t.csv --save model")
    assert "holds training rows" in run("inspect model")


def test_a_table_of_numbers_is_learned_and_handed_back_as_a_workbook(run, digits):
    frame = pd.DataFrame(digits[0][:400]).add_prefix("p").assign(id="=1+1", digit=digits[1][:400])
    frame.to_csv("t.csv", index=False)
    assert run("train t.csv --label digit --id id -o model --json")["micro_f1"] > 0.95
    assert run("evaluate model t.csv --json")["seen_in_training"] == 400
    run("predict model t.csv --explain -o out.xlsx")
    found = pd.read_excel("out.xlsx", engine="calamine")
    assert list(found) == [*frame, "predicted", "confidence", "words", "neuron", "similar"]
    pd.testing.assert_frame_equal(found[list(frame)], frame, check_dtype=False)
    assert np.mean(found["predicted"] == frame["digit"]) > 0.99


def test_a_categoriser_colours_a_map_by_predictions_and_mistakes(run):
    run("train old.csv --text story --label desk -o model")
    frame = pd.read_csv("new.csv")
    frame.loc[4, "desk"] = "oil" if frame["desk"][4] != "oil" else "grain"
    frame.to_csv("new.csv", index=False)
    assert run("evaluate model new.csv --json")["suspects"] == ["4"]
    made = lowdim.explore("new.csv", model=lowdim.load("model"))
    assert made.predictions["mistakes"] == ["right"] * 4 + ["wrong"] + ["right"] * 115
    assert '"title":"mistakes"' in made.page()[0]


def test_compare_runs_every_reducer_k_and_seed(run):
    record = run("compare old.csv --text story --label desk -k 1,12 --seeds 2 --json")
    runs = {(x["reducer"], x["k"], x["seed"]): x for x in record["runs"]}
    assert (len(runs), record["smallest_k"], record["tested_on"]) == (12, 12, 30)
    assert runs["lsi", 1, 0]["micro_f1"] < 0.6 < 0.95 < runs["lsi", 12, 0]["micro_f1"]
    assert list(runs["rm", 12, 1]["f1_by_threshold"]) == [
        f"{cut / 100:.2f}" for cut in range(1, 31)
    ]
