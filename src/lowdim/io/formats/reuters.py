"""The SGML of Reuters-21578."""

import html
import re
from collections.abc import Iterable

from lowdim.io.dataset import Dataset
from lowdim.io.options import Options
from lowdim.runtime.errors import InputError, check_choice

_OPENING, _CLOSING = "<REUTERS ", "</REUTERS>"
_ATTRIBUTE = re.compile(r'\b(\w++)="([^"]*+)"')
_TOPIC = re.compile(r"<D>([^<]*+)</D>")


def read_reuters(files: Iterable[tuple[str, bytes]], name: str, options: Options) -> Dataset:
    """A split is the train or the test side of the ModApte split."""
    if (split := options.split) is not None:
        check_choice("For Reuters, the split", split, ("train", "test"))
    ids: list[str] = []
    texts, labels = [], []
    for file, data in sorted(files):
        sgml = data.decode("latin-1")  # ASCII but for one stray byte
        for rest in sgml.split(_OPENING)[1:]:
            tagged, closing, _ = rest.partition(_CLOSING)
            if not closing:
                raise InputError(f"{file} is cut off: a story has no {_CLOSING}.")
            opening, _, story = tagged.partition(">")
            attributes = dict(_ATTRIBUTE.findall(opening))
            indexed = attributes.get("TOPICS") == "YES"
            side = attributes.get("LEWISSPLIT", "").lower() if indexed else None
            if split not in (None, side):
                continue
            topics = _TOPIC.findall(_inside("TOPICS", story))
            text = f"{_inside('TITLE', story)}\n{_inside('BODY', story)}".strip()
            text = text or _inside("TEXT", story)
            ids.append(attributes.get("NEWID", str(len(ids) + 1)))
            texts.append(html.unescape(text).strip())
            labels.append(list(dict.fromkeys(topics)) if topics or indexed else None)
    if not ids:
        raise InputError(
            f"{name} holds no Reuters stories{f' of the {split} split' if split else ''}."
        )
    hint = "Read every story. --split train or --split test picks one side of the ModApte split."
    notes = [] if split else [hint]
    return Dataset(
        ids, labels, texts, options=options, notes=notes, name=name, has_splits=not split
    )


def _inside(tag: str, story: str) -> str:
    start, end = story.find(f"<{tag}"), story.find(f"</{tag}>")
    return story[story.find(">", start) + 1 : end] if 0 <= start < end else ""
