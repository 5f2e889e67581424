"""Documents: a file each, in plain text, PDF or Word, or a line each."""

import io
import logging
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from lowdim.io.dataset import Dataset
from lowdim.io.decoding import decode, is_binary, sample_of
from lowdim.io.delimited.pieces import pieces_of
from lowdim.io.limits import check_size
from lowdim.io.members import is_our_page
from lowdim.io.options import Options
from lowdim.io.source import Source, ending_of
from lowdim.runtime.errors import InputError
from lowdim.runtime.extras import extra


def read_lines(source: Source, options: Options) -> Iterator[Dataset]:
    """A document a line, whose id is the line's number."""
    for data, first, _ in pieces_of(source, sample_of(source, options.encoding)[1]):
        lines = re.split(r"\r\n?|\n", decode(data, source.name, "utf-8", first).rstrip("\0\x1a"))
        documents = {str(at): line for at, line in enumerate(lines, first) if line.strip()}
        if not (documents or source.is_streamed):
            raise InputError(f"{source.name} is empty.")
        if documents:
            ids, texts = list(documents), list(documents.values())
            yield Dataset(ids, texts=texts, options=options, name=source.name)


def text_of(name: str, data: bytes, encoding: str | None) -> str | None:
    """A file's text, or None for a binary file, a damaged one, or a scan with no text."""
    if data and name.lower().endswith(".gz"):
        data = Source.of(name, data).content
    if (reader := _READERS.get(ending_of(name))) is None:
        return (
            None if is_binary(data, encoding) or is_our_page(data) else decode(data, name, encoding)
        )
    try:
        return reader(name, data).strip() or None
    except InputError:
        raise
    except Exception:  # these libraries meet damage with errors of every kind
        return None


def _of_pdf(name: str, data: bytes) -> str:
    pypdf = extra("pypdf", "documents", f"PDF files such as {name}")
    logging.getLogger("pypdf").setLevel(logging.ERROR)
    return "\n".join(page.extract_text() for page in pypdf.PdfReader(io.BytesIO(data)).pages)


def _of_word(name: str, data: bytes) -> str:
    docx = extra("docx", "documents", f"Word files such as {name}")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(sum(entry.file_size for entry in archive.infolist()), name)
    body = docx.Document(io.BytesIO(data)).element.body
    return "\n".join(map(_text_of_paragraph, body.xpath(".//w:p")))  # those in tables too


def _text_of_paragraph(paragraph: Any) -> str:
    """The text with tracked changes accepted. The library's own leaves insertions out."""
    runs = paragraph.xpath(".//w:r[not(ancestor::w:del or ancestor::w:moveFrom)]")
    return "".join(run.text for run in runs if next(run.iterancestors(paragraph.tag)) is paragraph)


_READERS = {".pdf": _of_pdf, ".docx": _of_word}
