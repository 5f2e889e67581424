import shutil

import pytest

from lowdim import InputError, read
from lowdim.io import limits


def story(number, side, indexed, topics, text):
    listed = "".join(f"<D>{topic}</D>" for topic in topics)
    return (
        f'<REUTERS TOPICS="{indexed}" LEWISSPLIT="{side}" NEWID="{number}">\n'
        f"<TOPICS>{listed}</TOPICS>\n"
        f"<PLACES><D>peru</D></PLACES>\n{text}\n</REUTERS>\n"
    )


SGML = "".join(
    [
        story(
            1,
            "TRAIN",
            "YES",
            ["tin", "zinc"],
            "<TEXT><TITLE>A &lt;B></TITLE><BODY>M\xfcller&#3;</BODY></TEXT>",
        ),
        story(2, "TRAIN", "YES", [], '<TEXT TYPE="BRIEF">***<TITLE>SHORT</TITLE>Blah.</TEXT>'),
        story(3, "TRAIN", "NO", [], "<TEXT><TITLE>NOT INDEXED</TITLE></TEXT>"),
        story(4, "TEST", "YES", ["tin"], '<TEXT TYPE="UNPROC">&#2;\nRaw wire</TEXT>'),
    ]
).encode("latin-1")


def test_reuters_and_its_modapte_split(write, tmp_path):
    path = write("reuters/reut2-000.sgm", SGML)
    write("reuters/all-topics.txt", "tin")
    train = read(shutil.make_archive(tmp_path / "all", "gztar", tmp_path, "reuters"), split="train")
    assert (train.ids, train.labels, train.texts) == (
        ["1", "2"],
        [["tin", "zinc"], []],
        ["A <B>\nMüller", "SHORT"],
    )
    assert read(path, split="test").texts == ["Raw wire"]
    assert read(path.parent).labels == [["tin", "zinc"], [], None, ["tin"]]
    with pytest.raises(InputError, match="cut off"):
        read(write("cut.sgm", SGML[:-30]))


@pytest.fixture(params=["folder", "zip", "gztar"])
def pack(request, write, tmp_path):
    def pack(files):
        for name, content in files.items():
            write(f"corpus/{name}", content)
        if request.param == "folder":
            return tmp_path / "corpus"
        return shutil.make_archive(tmp_path / "packed", request.param, tmp_path, "corpus")

    return pack


def test_label_folders_with_clutter(pack):
    clutter = {
        "README": "x",
        ".DS_Store": b"\0",
        "__MACOSX/oil/a": "x",
        "oil/scan.bin": b"\x89\0\0\1\0",
        "oil/a.pdf": "%PDF",
    }
    dataset = read(
        pack({"oil/a.txt": "crude", "corn/deep/b": "maïs et blé".encode("utf-16"), **clutter})
    )
    assert (dataset.labels, dataset.texts) == (["corn", "oil"], ["maïs et blé", "crude"])
    assert dataset.ids[1].endswith("oil/a.txt")
    assert "Skipped 5 files" in dataset.notes[0]


def test_one_file_under_two_labels_is_one_document(pack):
    dataset = read(pack({"corn/1": "both", "oil/1": "both", "corn/2": "this", "oil/2": "that"}))
    assert dict(zip(dataset.texts, dataset.labels, strict=True)) == {
        "both": ["corn", "oil"],
        "this": ["corn"],
        "that": ["oil"],
    }


def test_splits_lie_above_the_label_folders(pack):
    path = pack({"news-train/oil/1": "a", "news-train/latest/2": "b", "news-test/oil/1": "c"})
    assert (read(path, split="test").texts, read(path, split="test").labels) == (["c"], ["oil"])
    assert read(path, split="train").labels == ["latest", "oil"]
    assert read(path).labels == ["oil", "latest", "oil"]
    with pytest.raises(InputError, match="no folder with 'dev'"):
        read(path, split="dev")


def test_a_flat_folder_has_no_labels(pack):
    dataset = read(pack({"a.txt": "one", "b.txt": ""}))
    assert (dataset.labels, dataset.texts) == (None, ["one", ""])


def test_a_text_file_has_a_document_a_line(write):
    dataset = read(write("lines.txt", "one, two\r\n\r\nthree, four\r\n"))
    assert (dataset.ids, dataset.texts) == (["1", "3"], ["one, two", "three, four"])


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_a_damaged_or_oversized_archive_is_refused(kind, write, tmp_path, rng, monkeypatch):
    write("corpus/oil/1", rng.bytes(9000).hex())
    path = tmp_path / shutil.make_archive(tmp_path / "packed", kind, tmp_path, "corpus")
    with pytest.raises(InputError, match="cut off"):
        read(write(f"cut-{path.name}", path.read_bytes()[:5000]))
    monkeypatch.setattr(limits, "MOST_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="limit"):
        read(path)
