"""The one rule for whether a text gives the distances, or the columns beside it do."""

import re
from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from lowdim.tables.columns import is_numeric, joined_texts
from lowdim.tables.measures import numbers_in
from lowdim.tables.roles import CATEGORY, NUMBER, TEXT

JUDGED_ROWS, JUDGED_COLUMNS = 1000, 30
CHARACTERS_PER_WORD = 6
FEW_WORDS = 100  # distinct ones, which stock remarks do not exceed
RELATED = 0.3  # the rank correlation from which columns are taken to measure one kind of thing
_REMARK = re.compile(
    r"(?i)((field|lab|observer|operator|other)[\W_]*)?(comment|note|remark|observation)s?"
)
_MAIN_TEXT = re.compile(
    r"(?i)text|body|content|title|message|description|review|abstract|summary|subject|question"
)


def is_side_text(sample: pa.Table, roles: Mapping[str, str]) -> bool:
    """Whether the table is one of measurements, with a remark beside them.

    That is so if the text is blank in most rows, or has fewer words than the row has numbers. So
    it is if the text is short and not named as a message is, and either it is named as a remark is,
    or it is made of stock phrases and the numbers are related.
    """
    texts, numbers, categories = (
        [name for name in roles if roles[name] == role] for role in (TEXT, NUMBER, CATEGORY)
    )
    if not texts or (len(numbers) < 2 and len(numbers + categories) < 5):
        return False
    written = joined_texts(sample := sample[:JUDGED_ROWS], texts)
    # Bytes, so that a script without spaces, which takes three a character, counts fairly.
    sizes = np.array([len(text.strip().encode()) for text in written])
    words, is_main = sizes.mean() / CHARACTERS_PER_WORD, any(map(_MAIN_TEXT.search, texts))
    if np.mean(sizes > 0) < 0.5:
        return len(numbers) > 2 or len(numbers + categories) >= 5 or _are_related(sample, numbers)
    if words * (1 + is_main) < len(numbers):
        return True
    if is_main or len(numbers) < 3 or words >= 4 * len(numbers):
        return False
    is_remark = all(map(_REMARK.fullmatch, texts))
    vocabulary = set(re.findall(r"[^\W\d]+", " ".join(written).lower()))
    if not is_remark and len(vocabulary) > FEW_WORDS:
        return False
    return (is_remark and len(numbers) > 3) or _are_related(sample, numbers)


def _are_related(sample: pa.Table, names: list[str]) -> bool:
    """Whether a typical column is correlated with some other, beyond chance."""
    columns = [numbers_in(sample, x) for x in names[:JUDGED_COLUMNS] if is_numeric(sample[x])]
    ranks = [np.searchsorted(np.sort(column), column) for column in columns]
    if len(ranks := [rank for rank in ranks if rank.any()]) < 2:
        return False
    strongest = np.abs(np.corrcoef(ranks) - np.eye(len(ranks))).max(axis=1)
    return bool(np.median(strongest) > max(RELATED, 2.5 / np.sqrt(len(sample))))
