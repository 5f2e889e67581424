"""The same rows in three classes, in every form of input that the manual lists.

Each of FILES writes itself to a path, and each of OBJECTS gives itself. Row i has LABELS[i].
"""

import gzip
import io
import shutil
import struct
import zipfile

import anndata
import docx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import scipy.io
import scipy.sparse as sp
import xlwt
from matplotlib.figure import Figure
from PIL import Image

WORDS = {
    "grain": "wheat harvest maize farmer bushel barley drought acre",
    "money": "dollar bank currency lending deposit inflation bond yen",
    "oil": "crude barrel refinery pipeline tanker drilling petrol rig",
}
ROWS = 45
LABELS = [label for label in WORDS for _ in range(ROWS // 3)]
_rng = np.random.default_rng(0)
TEXTS = [" ".join(_rng.choice(WORDS[label].split(), 9)) for label in LABELS]
# Each class has high counts in its own third of the columns, and mostly zeros elsewhere.
COUNTS = _rng.poisson(0.2 + 9 * (np.arange(ROWS)[:, None] * 3 // ROWS == np.arange(36) // 12))
MEASURES = pd.DataFrame(COUNTS[:, ::6] / 2, columns=["mass", "age", "span", "size", "höhe", "pay"])
TABLE = MEASURES.assign(label=LABELS)
POSTS = pd.DataFrame({"text": TEXTS, "label": LABELS})


def cells(matrix, **more):
    obs = pd.DataFrame({"label": LABELS}, index=[f"cell{row}" for row in range(ROWS)])
    return anndata.AnnData(matrix, obs, pd.DataFrame(index=[f"g{n}" for n in range(36)]), **more)


def rows_of(frame):
    return [list(frame), *frame.to_numpy(object).tolist()]


def write_xls(path, rows, hidden=()):
    sheet = (book := xlwt.Workbook()).add_sheet("rows")
    for number, row in enumerate(rows):
        for column, value in enumerate(row):
            sheet.write(number, column, value)
    for column in hidden:
        sheet.col(column).hidden = True
    book.save(path)


def write_xlsb(path, rows, hidden=()):
    """The few records of [MS-XLSB] that a sheet of strings and numbers needs."""

    def record(kind, data=b""):
        def packed(number):
            return bytes([number]) if number < 128 else bytes([number & 127 | 128, number >> 7])

        return packed(kind) + packed(len(data)) + data

    def string(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    def links(kind, target):
        space = "http://schemas.openxmlformats.org"
        return (
            f'<Relationships xmlns="{space}/package/2006/relationships"><Relationship Id="rId1" '
            f'Type="{space}/officeDocument/2006/relationships/{kind}" Target="{target}"/>'
            "</Relationships>"
        )

    entry = record(156, struct.pack("<II", 0, 1) + string("rId1") + string("rows"))
    book = [record(131), record(143), entry, record(144), record(157, bytes(26)), record(132)]
    sheet = [record(129), record(148, struct.pack("<4I", 0, len(rows) - 1, 0, len(rows[0]) - 1))]
    if hidden:
        columns = [record(60, struct.pack("<4IH", at, at, 2000, 0, 1)) for at in hidden]
        sheet += [record(390), *columns, record(391)]
    sheet.append(record(145))
    for number, row in enumerate(rows):
        sheet.append(record(0, struct.pack("<IIH3xI", number, 0, 300, 0)))
        for column, value in enumerate(row):
            place, is_text = struct.pack("<II", column, 0), isinstance(value, str)
            sheet.append(
                record(6, place + string(value))
                if is_text
                else record(5, place + struct.pack("<d", value))
            )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("_rels/.rels", links("officeDocument", "xl/workbook.bin"))
        archive.writestr("xl/_rels/workbook.bin.rels", links("worksheet", "worksheets/sheet1.bin"))
        archive.writestr("xl/workbook.bin", b"".join(book))
        archive.writestr("xl/worksheets/sheet1.bin", b"".join([*sheet, record(146), record(130)]))


def folder_of(ending, write):
    def make(path):
        for row, label in enumerate(LABELS):
            (path / label).mkdir(parents=True, exist_ok=True)
            write(path / label / f"{row:02}{ending}", row)

    return make


def write_pdf(path, row):
    (page := Figure()).text(0.1, 0.5, TEXTS[row])
    page.savefig(path)


def write_word(path, row):
    (letter := docx.Document()).add_paragraph(TEXTS[row])
    letter.save(path)


def write_image(path, row):
    Image.fromarray((10 * COUNTS[row]).astype(np.uint8).reshape(6, 6)).save(path)


def write_tables(path):
    path.mkdir()
    TABLE[:20].to_csv(path / "1.csv", index=False)
    TABLE[20:].to_parquet(path / "2.parquet", index=False)


def archive_of(form, write):
    def make(path):
        write(folder := path.with_name(f"unpacked {path.name}"))
        shutil.move(shutil.make_archive(folder, form, folder), path)

    return make


def gzipped(write):
    def make(path):
        write(plain := path.with_name(f"plain {path.stem}"))
        path.write_bytes(gzip.compress(plain.read_bytes()))

    return make


def write_reuters(path):
    path.write_text("".join(
        f'<REUTERS TOPICS="YES" NEWID="{row}"><TOPICS><D>{label}</D></TOPICS>'
        f"<TEXT><BODY>{text}</BODY></TEXT></REUTERS>\n"
        for row, (text, label) in enumerate(zip(TEXTS, LABELS, strict=True))
    ))  # fmt: skip


def write_reuters_folder(path):
    path.mkdir()
    write_reuters(path / "reut2-000.sgm")


def write_mtx(path):
    scipy.io.mmwrite(file := io.BytesIO(), sp.coo_matrix(COUNTS))
    path.write_bytes(file.getvalue())


write_texts = folder_of(".txt", lambda path, row: path.write_text(TEXTS[row]))

FILES = {
    "table.csv": lambda path: TABLE.to_csv(path, index=False),
    "posts.csv": lambda path: POSTS.to_csv(path, index=False),
    "semicolons.csv": lambda path: TABLE.to_csv(path, index=False, sep=";", decimal=","),
    "utf-16.csv": lambda path: TABLE.to_csv(path, index=False, encoding="utf-16"),
    "table.tsv": lambda path: TABLE.to_csv(path, index=False, sep="\t"),
    "table.txt": lambda path: TABLE.to_csv(path, index=False, sep="\t"),
    "table.xlsx": lambda path: TABLE.to_excel(path, index=False),
    "table.ods": lambda path: TABLE.to_excel(path, index=False, engine="odf"),
    "table.xls": lambda path: write_xls(path, rows_of(TABLE)),
    "table.xlsb": lambda path: write_xlsb(path, rows_of(TABLE)),
    "table.parquet": TABLE.to_parquet,
    "vectors.parquet": pd.DataFrame({"e": list(COUNTS / 2), "label": LABELS}).to_parquet,
    "table.jsonl": lambda path: TABLE.to_json(path, orient="records", lines=True),
    "records.json": lambda path: TABLE.to_json(path, orient="records"),
    "columns.json": TABLE.to_json,
    "split.json": lambda path: TABLE.to_json(path, orient="split"),
    "counts.npy": lambda path: np.save(path, COUNTS),
    "images.npy": lambda path: np.save(path, COUNTS.reshape(-1, 6, 6).astype(np.uint8)),
    "counts.npz": lambda path: np.savez(path, X=COUNTS, y=LABELS),
    "csr_matrix.npz": lambda path: sp.save_npz(path, sp.csr_matrix(COUNTS)),
    "csc_array.npz": lambda path: sp.save_npz(path, sp.csc_array(COUNTS)),
    "counts.mtx": write_mtx,
    "dense.mtx": lambda path: scipy.io.mmwrite(path, COUNTS),
    "dense.h5ad": lambda path: cells(COUNTS / 2).write_h5ad(path),
    "csr.h5ad": lambda path: cells(sp.csr_matrix(COUNTS)).write_h5ad(path),
    "csc.h5ad": lambda path: cells(sp.csc_matrix(COUNTS)).write_h5ad(path),
    "reduced.h5ad": lambda path: cells(None, obsm={"X_pca": COUNTS[:, ::6] / 2}).write_h5ad(path),
    "lines.txt": lambda path: path.write_text("\n".join(TEXTS)),
    "stories.sgm": write_reuters,
    "reuters": write_reuters_folder,
    "reuters.tar.gz": archive_of("gztar", write_reuters_folder),
    "texts": write_texts,
    "pdfs": folder_of(".pdf", write_pdf),
    "letters": folder_of(".docx", write_word),
    "pngs": folder_of(".png", write_image),
    "jpegs": folder_of(".jpg", write_image),
    "tables": write_tables,
    "texts.zip": archive_of("zip", write_texts),
    "images.zip": archive_of("zip", folder_of(".png", write_image)),
    "tables.zip": archive_of("zip", write_tables),
    "texts.tar": archive_of("tar", write_texts),
    "texts.tar.gz": archive_of("gztar", write_texts),
    "texts.tar.bz2": archive_of("bztar", write_texts),
    "texts.tar.xz": archive_of("xztar", write_texts),
}
FILES |= {
    f"{name}.gz": gzipped(FILES[name])
    for name in (
        "table.csv", "table.xlsx", "table.parquet", "table.jsonl", "counts.npy", "counts.npz",
        "counts.mtx", "csr.h5ad", "lines.txt", "stories.sgm",
    )
}  # fmt: skip


def backed(matrix):
    def make(path):
        cells(matrix).write_h5ad(path / "backed.h5ad")
        return anndata.read_h5ad(path / "backed.h5ad", backed="r")

    return make


OBJECTS = {
    "pandas": lambda _: MEASURES,
    "pandas of Arrow types": lambda _: MEASURES.convert_dtypes(dtype_backend="pyarrow"),
    "pandas of nullable types": lambda _: MEASURES.convert_dtypes(),
    "pandas of sparse columns": lambda _: MEASURES.astype(pd.SparseDtype(float, 0)),
    "polars": lambda _: pl.from_pandas(MEASURES),
    "arrow": lambda _: pa.table(MEASURES),
    "array": lambda _: COUNTS,
    "array of float16": lambda _: COUNTS.astype(np.float16),
    "array of bits": lambda _: COUNTS > 2,
    "array in Fortran order": lambda _: np.asfortranarray(COUNTS / 2),
    "np.matrix": lambda _: sp.csr_matrix(COUNTS).todense(),
    "masked array": lambda _: np.ma.masked_array(COUNTS + 1e6 * np.eye(ROWS, 36), np.eye(ROWS, 36)),
    "list of rows": lambda _: COUNTS.tolist(),
    "list of texts": lambda _: TEXTS,
    "array of texts": lambda _: np.array(TEXTS),
    "pandas column of texts": lambda _: POSTS["text"],
    "polars column of texts": lambda _: pl.Series(TEXTS),
    "arrow column of texts": lambda _: pa.array(TEXTS),
    "AnnData": lambda _: cells(COUNTS),
    "sparse AnnData": lambda _: cells(sp.csr_matrix(COUNTS)),
    "view of AnnData": lambda _: cells(sp.csr_matrix(COUNTS))[:, ::-1],
    "backed AnnData": backed(COUNTS),
    "backed sparse AnnData": backed(sp.csr_matrix(COUNTS)),
}
OBJECTS |= {
    name: lambda _, name=name: getattr(sp, name)(COUNTS)
    for form in ("csr", "csc", "coo", "bsr", "dia", "dok", "lil")
    for name in (f"{form}_matrix", f"{form}_array")
}
