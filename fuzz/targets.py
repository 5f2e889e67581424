"""Each way in which a user's text reaches one of our patterns or parsers."""

import csv
import io
import json
import zipfile
from pathlib import Path

import pyarrow as pa

import lowdim
from lowdim.features.cleaning import Cleaner
from lowdim.features.contacts import masked
from lowdim.features.labels import loose_key
from lowdim.features.mail import gist
from lowdim.features.steps import TEXT_STEPS
from lowdim.features.terms import words_in
from lowdim.io.delimited import header
from lowdim.io.handing_back import as_csv, as_sheet
from lowdim.io.members import is_clutter
from lowdim.jobs.inspection import inspect_dataset
from lowdim.tables import roles
from lowdim.tables.dates import days_in
from lowdim.tables.groups import naturally
from lowdim.tables.numbers import looks_like_number


def read_fully(path, **flags):
    """Read a file, and do all that commands do with its cells short of fitting a model."""
    dataset = lowdim.read(path, verbatim=True, **flags)
    inspect_dataset(dataset)
    results = {"predicted": dataset.ids}
    as_csv(dataset, results)
    as_sheet(dataset, results, dataset.columns(roles.NUMBER))
    return dataset.labels, dataset.texts, dataset.features


def as_file(name, content=lambda text: text):
    def target(text, folder):
        data = content(text)
        (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        read_fully(folder / name)

    return target


def table(header, first, other):
    rows = [[header, "size", "kind"], [first, "1", "a"]]
    rows += [[other, str(row / 2), "ab"[row % 2]] for row in range(4)]
    csv.writer(file := io.StringIO()).writerows(rows)
    return file.getvalue()


def archive(name):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as packed:
        for path in f"a/{name[:16_000]}/b/1.txt", f"a/c/d/{name[:16_000]}x":
            packed.writestr(path, "some words")
    return file.getvalue()


def of_text(function):
    return lambda text, folder: function(text)


TARGETS = {
    "mail": of_text(gist),
    "cleaning": of_text(lambda text: Cleaner(list(TEXT_STEPS))([text, f"<p>{text}</p>"])),
    "contacts": of_text(lambda text: masked([text])),
    "words": of_text(words_in),
    "terms": of_text(lambda text: lowdim.TextVectorizer().fit([text, "some words"])),
    "number": of_text(looks_like_number),
    "date": of_text(lambda text: days_in(pa.array([text]), "day")),
    "usual name": of_text(header.is_usual_name),
    "units": of_text(lambda text: header.is_units_row([[text, "kg"], ["1", "2"], ["3", "4"]])),
    "role": of_text(lambda text: roles.role_of(text, pa.chunked_array([list(range(5, 40))]))),
    "label": of_text(lambda text: (loose_key(text), naturally(text))),
    "file name": of_text(lambda text: is_clutter((text,))),
    "csv": as_file("t.csv"),
    "tsv": as_file("t.tsv", lambda text: f"a\tb\n1\t{text}\n2\tx\n"),
    "header": as_file("t.csv", lambda text: table(text, "2", "3")),
    "first cell": as_file("t.csv", lambda text: table("name", text, "3")),
    "every cell": as_file("t.csv", lambda text: table("label", text, text)),
    "last lines": as_file("t.csv", lambda text: table("name", "2", "3") + text),
    "txt": as_file("t.txt"),
    "word vectors": as_file("t.vec"),
    "libsvm": as_file("t.txt", lambda text: f"1 1:2\n{text}"),
    "json": as_file("t.json"),
    "json value": as_file("t.jsonl", lambda text: f"{json.dumps({text: text, 'n': 1})}\n" * 2),
    "sgml": as_file("t.sgm"),
    "sgml story": as_file(
        "t.sgm", lambda text: f"<REUTERS {text}><TOPICS>{text}</TOPICS></REUTERS>"
    ),
    "archive": as_file("t.zip", archive),
}


def sample_files(folder: Path):
    """One small file of each format, to damage."""
    from tests.inputs import FILES

    for name, write in FILES.items():
        write(path := folder / name)
        if path.is_file():
            yield path
