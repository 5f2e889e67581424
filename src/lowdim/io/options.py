"""How an input is to be read: the command's input flags, which are also the keywords of `read`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Self

import stop_words

from lowdim.features.steps import skipped
from lowdim.features.terms import LANGUAGES
from lowdim.runtime.errors import InputError, check_choice
from lowdim.runtime.state import declared
from lowdim.tables.encoder import SCALES

_REPEATABLE = ("text", "features", "label", "ignore", "missing")


@dataclass(frozen=True)
class Options:
    """The input flags. A column is given by its name, or by a number from 1."""

    text: Sequence[str] = ()
    features: Sequence[str] = ()
    label: Sequence[str] = ()
    ignore: Sequence[str] = ()
    missing: Sequence[str] = ()
    id: str | None = None
    label_separator: str | None = None
    header: bool | None = None
    scale: str = "auto"
    skip: Sequence[str] = ()  # steps of preparation
    language: str | None = None
    split: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    image_shape: tuple[int, ...] | None = None
    keep_contacts: bool = False  # leave addresses and phone numbers in texts unmasked
    verbatim: bool = False  # keep even a large file's numbers as they were written, in `cells`
    prefer_genes: bool = False  # of AnnData, take X, which means the same in other files
    knows_minus_one: bool = False  # whether a model has that class, so that it is a true label
    # How a model's training table was read, which holds wherever its columns recur.
    remembered: Mapping[str, Any] = field(default_factory=dict)

    saved_state: ClassVar = declared(
        "text", "features", "label", "ignore", "missing", "id", "label_separator", "header",
        "scale", "split", "sheet", "encoding", "image_shape", "keep_contacts", "skip", "language",
    )  # fmt: skip

    @classmethod
    def of(cls, flags: dict[str, Any], like: Any = None) -> Self:
        """Checked keywords, with what the model or Map `like` remembers of its own input."""
        model = getattr(like, "model", like)
        flags = {**flags, "remembered": getattr(model, "input_flags_", None)}
        flags["knows_minus_one"] = "-1" in map(str, getattr(model, "classes_", ()))
        if unknown := flags.keys() - {field.name for field in fields(cls)}:
            raise TypeError(f"read() got an unexpected keyword argument {min(unknown)!r}")
        given = {name: value for name, value in flags.items() if value is not None}
        for name in given.keys() & _REPEATABLE:
            several = isinstance(given[name], Iterable) and not isinstance(given[name], str)
            given[name] = list(map(str, given[name] if several else [given[name]]))
        for name in given.keys() & {"id", "sheet"}:
            given[name] = str(given[name])
        if "image_shape" in given:
            given["image_shape"] = _image_shape(given["image_shape"])
        check_choice("scale", given.get("scale", "auto"), SCALES)
        if "language" in given:
            language = str(given["language"]).lower()
            given["language"] = stop_words.LANGUAGE_MAPPING.get(language, language)
        check_choice("language", given.get("language", "english"), LANGUAGES)
        given["skip"] = sorted(skipped(given.get("skip")))
        return cls(**given)

    @property
    def column_flag(self) -> str | None:
        """One of the given flags that only a table can obey, if there is any."""
        return next((x for x in (*_REPEATABLE, "id", "label_separator") if getattr(self, x)), None)


def _image_shape(shape: Any) -> tuple[int, ...]:
    text = shape if isinstance(shape, str) else "x".join(map(str, shape))
    if not re.fullmatch(r"[1-9]\d{0,3}x[1-9]\d{0,3}(x3)?", text):
        raise InputError(f"An image's shape is such as 28x28, or 32x32x3 in colour, not {shape!r}.")
    return tuple(map(int, text.split("x")))
