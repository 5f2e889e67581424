"""The text of one file among documents: plain text, PDF or Word."""

import io
import logging
import zipfile

from lowdim.io.decoding import decode, is_binary
from lowdim.io.limits import check_size
from lowdim.io.members import is_our_page
from lowdim.io.source import Source, ending_of
from lowdim.runtime.errors import InputError
from lowdim.runtime.extras import extra


def text_of(name: str, data: bytes, encoding: str | None) -> str | None:
    """None for a binary file, a damaged one, or a scan with no text."""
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
    return "\n".join(paragraph.text for paragraph in body.xpath(".//w:p"))  # those in tables too


_READERS = {".pdf": _of_pdf, ".docx": _of_word}
