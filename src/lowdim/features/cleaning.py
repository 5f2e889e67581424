"""What of a text is its message, apart from markup, links, quotes, signatures and boilerplate.

Quoted lines and repeated passages are left out unless the corpus shows that they tell what the
rest of a text is about, as the quotes of a forum do, and the stock lines of an earnings report.
"""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np
import scipy.sparse as sp

from lowdim.features import replies
from lowdim.features.boilerplate import are_alternatives, repeated_passages, without_passages
from lowdim.features.contacts import with_terminators
from lowdim.features.function_words import dropped_words
from lowdim.features.mail import gist
from lowdim.features.markup import without_links, without_markup
from lowdim.features.steps import TEXT_STEPS
from lowdim.features.terms import Analyzer, Usage, smoothed_idf
from lowdim.rows.lengths import squared_lengths, unit_rows
from lowdim.runtime.state import Saved, declared
from lowdim.runtime.types import Array, Sparse

SAMPLED_TEXTS, TRIED_TEXTS = 1000, 200
COMPARED_CHARACTERS = 300  # of each text, when asking whether texts are alike
RARE = 0.125  # the share of texts, below which a repeated passage may be one of many alternatives
FEWEST_QUOTES = 30
ALIKE = 1.5  # times the usual cosine
# Signatures or boilerplate that make up less of the average text move no point, and finding them
# would take longer than all else.
LEAST_SIGNED, LEAST_REPEATED = 0.05, 0.03


def sample_of(texts: list[str]) -> list[str]:
    """The distinct texts of lowest checksum, which are the same in any order and any blocks."""
    if len(texts) <= TRIED_TEXTS:
        return sorted(set(texts))
    middles = [text[len(text) // 3 : len(text) // 3 + 48] for text in texts]
    letters = np.frombuffer(with_terminators(middles), np.uint8)
    sums = np.add.reduceat(letters, np.append(0, np.flatnonzero(letters == 0)[:-1] + 1), dtype="u4")
    keys = (sums + (np.fromiter(map(len, texts), "u4") << 14)) * np.uint32(0x9E3779B1)
    keys = (keys ^ (keys >> 15)) * np.uint32(0x85EBCA6B)
    lowest = np.flatnonzero(keys <= np.unique(keys)[:SAMPLED_TEXTS][-1]).tolist()
    return [text for _, text in sorted({(keys[at], texts[at]) for at in lowest})[:SAMPLED_TEXTS]]


@dataclass(frozen=True, eq=False)
class Cleaner:
    steps: list[str] = field(default_factory=list)
    keeps_quoted_lines: bool = False
    are_signed: bool = False  # whether so many texts are, that those of one line are searched too
    boilerplate: Array = field(default_factory=lambda: np.empty(0, np.uint64))  # sorted keys
    counts: Array = field(default_factory=lambda: np.empty(0, np.int64))  # of texts with each
    shares: dict[str, float] = field(default_factory=dict)  # of the texts that each step changed

    saved_state: ClassVar = declared(
        "steps", "keeps_quoted_lines", "are_signed", Saved("boilerplate", "passages"),
        Saved("counts", "passages"), "shares",
    )  # fmt: skip

    @classmethod
    def fit(cls, sample: list[str], skip: Collection[str], language: str) -> tuple[Self, list[str]]:
        """Returns the cleaner, and the sample as it cleans it."""
        cleaner = cls()
        analyzer = Analyzer(dropped_words([language]), language, stem=False, hides_contacts=True)
        for step in (step for step in TEXT_STEPS if step not in skip):
            tried = replace(cleaner, steps=[*cleaner.steps, step])
            if step == "quotes":
                tried = replace(tried, keeps_quoted_lines=_are_quotes_on_topic(sample, analyzer))
            elif step == "signatures":
                some = _bodies(sample)
                lost = _shares_lost(some, list(map(replies.without_salutations, some)))
                tried = replace(tried, are_signed=bool(lost.mean() >= LEAST_SIGNED))
                if not tried.are_signed and 2 * sum("\n" in text for text in some) > len(some):
                    continue
            elif step == "boilerplate":
                keys, counts = _boilerplate(sample, analyzer)
                if not _is_worth_removing(sample, keys, counts):
                    continue
                tried = replace(tried, boilerplate=keys, counts=counts)
            lost = _shares_lost(sample, after := tried._after(step, sample))
            cleaner = replace(tried, shares=tried.shares | {step: float(np.mean(lost > 0))})
            sample = after
        return cleaner, sample

    def __call__(self, texts: list[str]) -> list[str]:
        for step in self.steps:
            texts = self._after(step, texts)
        return texts

    def _after(self, step: str, texts: list[str]) -> list[str]:
        # A search for one character is many times as fast as a call, which spares most texts.
        if step == "markup":
            return [without_markup(x) if "<" in x or "&" in x else x for x in texts]
        if step == "links":
            return [
                without_links(x) if "://" in x or "www." in x or ("[" in x and "[cid:" in x) else x
                for x in texts
            ]
        if step == "signatures":
            return [
                replies.without_salutations(x) if self.are_signed or "\n" in x else x for x in texts
            ]
        if step == "quotes":
            texts = [replies.without_history(x) if ":" in x or "--" in x else x for x in texts]
            if self.keeps_quoted_lines:
                return texts
            return [replies.without_quoted_lines(x) if ">" in x else x for x in texts]
        kept = without_passages(texts, self.boilerplate, self.counts)
        if "signatures" not in self.steps:
            return kept
        # A disclaimer may have stood between a signature and the end.
        pairs = zip(texts, kept, strict=True)
        return [
            new if new[-300:] == old[-300:] else replies.without_salutations(new)
            for old, new in pairs
        ]


def _bodies(sample: list[str]) -> list[str]:
    """Some texts to try a step on. A mail's headers are the business of `gist`."""
    return list(map(gist, sample[:TRIED_TEXTS]))


def _is_worth_removing(sample: list[str], keys: Array, counts: Array) -> bool:
    if not len(keys):
        return False
    some = _bodies(sample)
    return bool(_shares_lost(some, without_passages(some, keys, counts)).mean() >= LEAST_REPEATED)


def _shares_lost(before: list[str], after: list[str]) -> Array:
    def size(text: str) -> int:
        return len(text) - text.count(" ") - text.count("\n") - text.count("\r")

    pairs = zip(before, after, strict=True)
    return np.array([0 if x is y else 1 - size(y) / (size(x) or 1) for x, y in pairs] or [0])


def _tf_idf(texts: list[str], analyzer: Analyzer) -> Sparse:
    counts = analyzer.count([text[:COMPARED_CHARACTERS] for text in texts])
    idf = smoothed_idf(Usage.of(counts).frequencies, len(texts))
    return unit_rows(sp.csr_array(counts.matrix.sign() * idf))


def _are_quotes_on_topic(sample: list[str], analyzer: Analyzer) -> bool:
    """Whether a text is evidently more like its own quoted lines than like those of others."""
    texts = [replies.without_history(x) for x in [x for x in sample if ">" in x][:TRIED_TEXTS]]
    pairs = [(text, quoted) for text in texts if (quoted := replies.quoted_in(text))]
    if len(pairs) < FEWEST_QUOTES:
        return False
    own = [replies.without_quoted_lines(text) for text, _ in pairs]
    own = [text[max(0, len(text) - COMPARED_CHARACTERS) // 2 :] for text in own]
    rows = _tf_idf(own + [quoted for _, quoted in pairs], analyzer)
    cosines = (rows[: len(own)] @ rows[len(own) :].T).toarray()
    chance = ALIKE * cosines.mean() + 3 * cosines.std() / np.sqrt(len(own))
    return bool(cosines.diagonal().mean() > chance)


def _boilerplate(sample: list[str], analyzer: Analyzer) -> tuple[Array, Array]:
    """The repeated passages whose texts are otherwise no more alike than any, and their counts."""
    keys, holders = repeated_passages(sample)
    counts = np.diff(holders.indptr).astype(np.int64)
    if not _is_worth_removing(sample, keys, counts):
        return keys[:0], counts[:0]
    rests = without_passages(sample, keys, counts)
    rests = [replies.without_salutations(x) if len(x) < 1000 else x for x in rests]
    rows = _tf_idf([" ".join(text[:1000].split()) for text in rests], analyzer)
    groups = sp.vstack([holders, np.ones((1, len(sample)), np.float32)], format="csr")
    sizes = np.append(counts, len(sample))
    pairs = sizes * (sizes - 1)
    *cosines, usual = (squared_lengths(groups @ rows) - groups @ squared_lengths(rows)) / pairs
    # Cosines lie between 0 and 1, so their variance is at most their mean.
    is_idle = cosines <= ALIKE * usual + 3 * np.sqrt(max(usual, 1e-3) / pairs[:-1])
    is_rare = counts < RARE * len(sample)
    if are_alternatives(holders[np.flatnonzero(is_rare)]):
        is_idle &= ~is_rare
    return keys[is_idle], counts[is_idle]
