import csv
import errno
import io

import pyarrow as pa
import pytest

from lowdim import InputError
from lowdim.io.output import replacing, write_csv


@pytest.mark.parametrize(
    ("mishap", "seen"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), InputError)],
)
def test_a_failed_write_leaves_the_earlier_file_and_nothing_else(mishap, seen, write):
    def write_half():
        with replacing(path) as file:
            file.write(b"half")
            raise mishap

    path = write("out.csv", "earlier")
    with pytest.raises(seen):
        write_half()
    assert {file: file.read_text() for file in path.parent.iterdir()} == {path: "earlier"}


def test_a_replaced_file_stays_private(write):
    path = write("out.csv", "earlier")
    path.chmod(0o600)
    with replacing(path) as file:
        file.write(b"later")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("later", 0o600)


def test_formulas_stay_text_and_numbers_stay_numbers():
    file = io.BytesIO()
    write_csv(pa.table({"=name": ["=1+1", "@SUM(A1)", " +x", "-2+3", "-2.5", "a=b"]}), file)
    cells = [row[0] for row in csv.reader(io.StringIO(file.getvalue().decode()))]
    assert cells == ["'=name", "'=1+1", "'@SUM(A1)", "' +x", "'-2+3", "-2.5", "a=b"]
