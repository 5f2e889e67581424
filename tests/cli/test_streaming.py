"""An input that is read a block at a time gives what it gives in one piece."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lowdim.cli import main
from lowdim.io import source
from lowdim.io.read import IN_BLOCKS
from lowdim.jobs import large, placing


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, stories, rng, write):
    monkeypatch.chdir(tmp_path)
    texts, labels = stories(300)
    numbers = np.sort(rng.normal(size=(300, 4)), axis=0) * [1, 9, 0.1, 3] + rng.normal(
        size=(300, 4)
    )
    np.save("rows.npy", numbers)
    np.save("columns.npy", np.asfortranarray(numbers, np.float32))
    table = pd.DataFrame(numbers, columns=list("abcd")).assign(kind=sorted(labels))
    table.loc[250, "b"] = None
    table.to_csv("table.csv", index=False, sep=";", decimal=",")
    table.to_parquet("table.parquet")
    for number in range(3):
        write(f"parts/{number}.csv", table[100 * number :][:100].to_csv(index=False))
    posts = pd.DataFrame(
        {
            "id": [f"p{row}" for row in range(300)],
            "text": [f'"é",\n{text}' for text in texts],
            "label": labels,
        }
    )
    posts.to_csv("posts.csv", index=False, encoding="utf-16")
    posts.assign(late=[None] * 299 + ["2024-01-31"]).apply(
        lambda row: row.dropna().to_json(), axis=1
    ).pipe(lambda lines: write("posts.jsonl.gz", gzip.compress("\n".join(lines).encode())))
    write("lines.txt", "\n\n".join(texts))
    for row, (text, label) in enumerate(zip(texts, labels, strict=True)):
        write(f"texts/{label}/{row}", text)


@pytest.fixture
def both_ways(monkeypatch, capsys):
    def run(command, ending="csv"):
        assert main(f"{command} -o whole.{ending}".split()) == 0
        assert IN_BLOCKS not in capsys.readouterr().err
        with monkeypatch.context() as patch:
            for module, name in ((source, "BLOCK_BYTES"), (large, "LARGE"), (placing, "LARGE")):
                patch.setattr(module, name, 3000)
            assert main(f"{command} -o blocks.{ending}".split()) == 0
        assert IN_BLOCKS in capsys.readouterr().err
        read = {
            "csv": pd.read_csv,
            "parquet": pd.read_parquet,
            "npy": lambda x: pd.DataFrame(np.load(x)),
        }[ending]
        pd.testing.assert_frame_equal(read(f"whole.{ending}"), read(f"blocks.{ending}"), atol=1e-4)

    return run


@pytest.mark.parametrize(
    "name",
    [
        "rows.npy",
        "columns.npy",
        "table.csv",
        "table.parquet",
        "parts",
        "posts.csv",
        "posts.jsonl.gz",
        "lines.txt",
        "texts",
    ],
)
def test_reduce_and_place(name, both_ways):
    both_ways(f"reduce {name} -k 3 --save reducer")
    both_ways(f"reduce {name} --model reducer", "parquet")
    assert main(f"map {name} --save map -o map.npy".split()) == 0
    both_ways(f"map {name} --model map")


@pytest.mark.parametrize("method", ["pca", "pca --robust", "lsi", "rm", "rm+lsi", "kpca"])
def test_every_reducer(method, both_ways):
    both_ways(f"reduce rows.npy -k 2 --method {method}", "npy")


@pytest.mark.parametrize("name", ["posts.csv", "posts.jsonl.gz", "lines.txt", "texts"])
def test_predict(name, both_ways):
    assert main(["train", "posts.csv", "-o", "model"]) == 0
    both_ways(f"predict model {name}")


def test_a_late_fault_names_its_line_and_leaves_the_earlier_output(monkeypatch, capsys):
    monkeypatch.setattr(source, "BLOCK_BYTES", 3000)
    monkeypatch.setattr(large, "LARGE", 3000)
    lines = Path("table.csv").read_text().splitlines()
    Path("table.csv").write_text("\n".join([*lines[:280], "1;2", *lines[280:]]))
    Path("out.csv").write_text("earlier")
    assert main(["reduce", "table.csv", "-o", "out.csv"]) == 2
    assert ("line 281: 2 cells" in capsys.readouterr().err, Path("out.csv").read_text()) == (
        True,
        "earlier",
    )


@pytest.mark.parametrize("odd", ["a late stray quote", "a late 1,234", "old line ends"])
def test_a_later_block_is_read_as_the_whole_file_is(both_ways, odd):
    rows = [[f"{n},5", f"{n % 7},25", "ab"[n % 2]] for n in range(1, 900)]
    if odd == "a late stray quote":
        rows[700][2], rows[705][2] = '"a', 'b"'
    elif odd == "a late 1,234":
        rows[200:] = [[f"{n % 9 + 1},125", "3,500", "a"] for n in range(700)]
    end = "\r" if odd == "old line ends" else "\n"
    Path("odd.tsv").write_bytes(end.join(map("\t".join, [["x", "y", "kind"], *rows])).encode())
    both_ways("reduce odd.tsv --method pca -k 2")


@pytest.mark.parametrize("late", ["text", "vector"])
def test_a_column_may_be_empty_in_the_first_block(both_ways, late, stories, rng):
    values = stories(300)[0] if late == "text" else rng.normal(size=(300, 4)).tolist()
    table = pd.DataFrame({"x": rng.random(300), late: [None] * 150 + values[150:]})
    table.to_json("late.jsonl", orient="records", lines=True)
    both_ways("reduce late.jsonl -k 2")
