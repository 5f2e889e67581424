"""Reading what lowdim wrote, by other means than lowdim's."""

import base64
import csv
import re
import zipfile
import zlib


def every_byte(path):
    """Of a page, a report or a model, with each packed part unpacked after it."""
    data = path.read_bytes()
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            data += b"".join(map(archive.read, archive.namelist()))
        return data + data.replace(b"\0", b"")  # NumPy stores strings in UTF-32
    pieces = b" ".join(re.findall(rb'"text/plain">([^<]*)', data)).split()
    pictures = re.findall(rb'base64,([^"]*)"', data)
    unpacked = [zlib.decompress(base64.b64decode(piece)) for piece in pieces]
    return b"".join([data, *unpacked, *map(base64.b64decode, pictures)])


def csv_rows(path, separator=","):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file, delimiter=separator))
