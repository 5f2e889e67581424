"""What the readers refuse."""

import gzip
import lzma
import tarfile
import zipfile
import zlib

from lowdim.runtime.errors import InputError
from lowdim.runtime.memory import check_fits

MOST_UNPACKED_BYTES = 8 * 2**30
MOST_NESTED = 100  # levels of JSON
MOST_COLUMNS = 100_000  # keys of JSON

# What the standard library raises for a compressed file that is cut off or altered.
DAMAGE = (
    EOFError,
    NotImplementedError,  # of a zip: a method or a version that Python lacks
    gzip.BadGzipFile,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
)


def check_size(unpacked_bytes: int, name: str) -> None:
    if unpacked_bytes > MOST_UNPACKED_BYTES:
        raise InputError(
            f"{name} unpacks to more than the limit of {MOST_UNPACKED_BYTES // 2**30} GB. Split it."
        )
    check_fits(2 * unpacked_bytes, f"Unpacking {name}", "Split it.")
