"""Saving a model, and loading one of this format or of any earlier one."""

import json
import zipfile
from os import PathLike
from pathlib import Path
from tokenize import TokenError
from typing import Any

import pyarrow as pa
from sklearn.utils.validation import check_is_fitted

from lowdim.io.limits import DAMAGE, check_size
from lowdim.io.output import MANIFEST, check_model_output, replacing
from lowdim.io.read import check_exists
from lowdim.persistence import container, format_1
from lowdim.persistence.records import NewerModelError, from_record, to_record
from lowdim.runtime.errors import InputError

VERSION = 2
MIGRATIONS = {1: format_1.migrated}  # each from its version to the next
_MALFORMED = (
    OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError, ArithmeticError,
    SyntaxError, TokenError, pa.ArrowException,
)  # fmt: skip


def save(model: Any, path: str | PathLike[str]) -> None:
    """Write a fitted lowdim estimator, a Pipeline of them, or a Map, as one file."""
    path = Path(path).expanduser()
    check_model_output(path)
    record = to_record(model)
    if not _is_model(model):
        raise InputError(f"Cannot save a {type(model).__name__}. Save an estimator or a Map.")
    if hasattr(model, "fit"):
        check_is_fitted(model)
    with replacing(path) as file:
        container.write(record, VERSION, file)


def load(path: str | PathLike[str]) -> Any:
    """Read a file that `save` wrote."""
    path = Path(path).expanduser()
    check_exists(path)
    try:
        with zipfile.ZipFile(path) as archive:
            check_size(sum(entry.file_size for entry in archive.infolist()), str(path))
            manifest = json.loads(archive.read(MANIFEST))
            if manifest["version"] > VERSION:
                raise NewerModelError
            if archive.comment != container.seal_of(archive):
                raise ValueError
            record = container.from_json(manifest["model"], archive)
        for version in range(manifest["version"], VERSION):
            record = MIGRATIONS[version](record)
        if not _is_model(model := from_record(record)):
            raise ValueError
        return model
    except InputError:
        raise
    except NewerModelError:
        raise InputError(f"{path} is from a newer lowdim. Upgrade to open it.") from None
    except (PermissionError, IsADirectoryError) as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (*DAMAGE, *_MALFORMED):
        raise InputError(
            f"{path} is not a lowdim model, or it has been cut off or altered."
        ) from None


def _is_model(value: Any) -> bool:
    return hasattr(value, "fit") or type(value).__name__ == "Map"
