"""Inputs that once hung lowdim or ended its process, most of them found by `make fuzz`.

Each text is long enough that any time worse than linear would not end, so no clock is needed.
"""

import zipfile

import pytest
import scipy.sparse as sp

import lowdim
from fuzz.targets import TARGETS
from lowdim.features.mail import gist
from tests.inputs import COUNTS, FILES

MANY = 1_000_000
INDENTED = " A patient was seen in the clinic.\n"
MARKS = "\u0301\u0323" * MANY


@pytest.mark.parametrize("start", ["Aspirin: a review.\n", "From: jo@example.com\n"])
def test_indented_lines_below_a_colon_are_no_mail(start):
    text = start + INDENTED * 100_000
    assert gist(text) == text


def test_a_folder_of_abstracts_is_mapped(write, tmp_path, stories):
    texts, labels = stories(60)
    for number, (text, label) in enumerate(zip(texts, labels, strict=True)):
        write(f"abstracts/{label}/{number}.txt", "Aspirin: a review.\n" + f" {text}\n" * 9)
    assert lowdim.explore(tmp_path / "abstracts").assessment.label_agreement > 0.95


def test_a_ruled_line_is_no_usual_name():
    assert TARGETS["usual name"]("_" * MANY, None) is False


def test_a_heap_of_combining_marks_is_cut_short(write):
    assert lowdim.TextVectorizer().fit([f"zalgo{MARKS} text"]).transform(["text"]).nnz == 1
    rows = [f"{row},{'ab'[row % 2]}" for row in range(30)]
    dataset = lowdim.read(write("t.csv", "\n".join(["n,label", f"1{MARKS},a{MARKS}", *rows])))
    assert dataset.labels[1:3] == ["a", "b"]


def test_long_runs_in_sgml_are_passed_once(write):
    story = f"<REUTERS {'a' * MANY}><TOPICS>{'<D>' * MANY}oil</D></TOPICS></REUTERS>"
    assert lowdim.read(write("long.sgm", story)).labels == [["oil"]]
    with pytest.raises(lowdim.InputError, match="cut off"):
        lowdim.read(write("open.sgm", "<REUTERS " * MANY))


def test_an_endless_number_in_json_is_refused(write):
    with pytest.raises(lowdim.InputError, match="too many digits"):
        lowdim.read(write("t.json", f'[{{"n": {"9" * 5000}}}]'))


@pytest.mark.parametrize("end", [" ", "\r", "\n\0\0"])
def test_matrix_market_may_end_without_a_line_break(end, write):
    text = f"%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 5\n2 2 7{end}"
    assert lowdim.read(write("t.mtx", text)).matrix.toarray().tolist() == [[5, 0], [0, 7]]
    with pytest.raises(lowdim.InputError, match="zero byte"):
        lowdim.read(write("t.mtx", text.replace("5", "5\0")))


@pytest.mark.parametrize("form", [sp.csr_matrix, sp.csc_array])
def test_a_sparse_file_that_points_outside_itself_is_refused(form, tmp_path):
    (matrix := form(COUNTS)).indices[7] = 2**30
    sp.save_npz(tmp_path / "t.npz", matrix)
    with pytest.raises(lowdim.InputError, match="damaged sparse matrix"):
        lowdim.read(tmp_path / "t.npz")


@pytest.mark.parametrize("parts", [("format", "shape", "data"), ("X", "y")])
def test_an_npz_with_a_part_that_is_no_array_is_refused(parts, tmp_path):
    with zipfile.ZipFile(tmp_path / "t.npz", "w") as archive:
        for name in parts:
            archive.writestr(f"{name}.npy", "nonsense")
    with pytest.raises(lowdim.InputError, match=r"not a NumPy file|not numbers"):
        lowdim.read(tmp_path / "t.npz")


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("csr.h5ad", b"SNOD", b"SNOB"),
        ("csr.h5ad", b"string-array", b"string-arrax"),
        ("table.parquet", b"h\xc3\xb6he", b"h\xa8\xa8he"),
    ],
)
def test_damage_inside_a_file_gives_one_line(name, old, new, tmp_path):
    FILES[name](path := tmp_path / name)
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(lowdim.InputError, match="damaged"):
        lowdim.read(path)
