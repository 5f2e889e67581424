"""What of a text is its message, apart from markup, links, quotes, signatures and boilerplate.

Quoted lines and repeated passages are left out unless the corpus shows that they tell what the
rest of a text is about, as the quotes of a forum do, and the stock lines of an earnings report.
"""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from enum import IntFlag, auto
from itertools import chain, compress
from typing import ClassVar, Self

import numpy as np
import scipy.sparse as sp

from lowdim.features import markup, replies
from lowdim.features.boilerplate import Passages, are_alternatives
from lowdim.features.cues import Cues
from lowdim.features.function_words import dropped_words
from lowdim.features.mail import gist
from lowdim.features.salutations import without_salutations
from lowdim.features.steps import TEXT_STEPS
from lowdim.features.terms import Analyzer, Usage, smoothed_idf
from lowdim.features.utf8 import (
    BLOCK_CHARACTERS,
    decoded,
    encoded_parts,
    ends_in,
    lowest_by_checksum,
    text_spans,
    with_terminators,
)
from lowdim.rows.lengths import unit_rows
from lowdim.runtime.state import Saved, declared
from lowdim.runtime.threads import parallel_map
from lowdim.runtime.types import Array, Sparse

SAMPLED_TEXTS, TRIED_TEXTS = 1000, 200
COMPARED_CHARACTERS = 300  # of each text, when asking whether texts are alike
RARE = 0.125  # the share of texts, below which a repeated passage may be one of many alternatives
_CAPITALISED = re.compile(r"[A-ZÀ-Þ]\w*+")
NEARLY_ALL, FEWEST_IN_A_TEMPLATE = 0.95, 10  # a share and a count of texts
FEWEST_QUOTES = 30
ALIKE = 1.5  # times the usual cosine
# Signatures or boilerplate that make up less of the average text move no point, and finding them
# would take longer than all else.
LEAST_SIGNED, LEAST_REPEATED = 0.05, 0.03


class Cue(IntFlag):
    """What a text must have for an edit to change it."""

    HTML = auto()
    WIKI = auto()
    LINKS = auto()
    FORWARD = auto()
    REPLY_LINE = auto()
    HISTORY = auto()
    QUOTED_LINES = auto()
    LINE_BREAKS = auto()


_CUES = Cues({
    Cue.HTML: markup.HTML_CUES,
    Cue.WIKI: markup.WIKI_CUES,
    Cue.LINKS: markup.LINK_CUES,
    Cue.FORWARD: replies.FORWARD_CUES,
    Cue.REPLY_LINE: replies.REPLY_LINE_CUES,
    Cue.HISTORY: replies.HISTORY_CUES,
    Cue.QUOTED_LINES: replies.QUOTE_CUES,
    Cue.LINE_BREAKS: ["\n"],
})  # fmt: skip
_EDITS: list[tuple[str, Cue, Callable[[str], str]]] = [
    ("markup", Cue.HTML, markup.without_html),
    ("markup", Cue.WIKI, markup.without_wiki),
    ("links", Cue.LINKS, markup.without_links),
    ("quotes", Cue.FORWARD, replies.without_forwarding),
    ("quotes", Cue.REPLY_LINE, replies.above_reply_line),
    ("quotes", Cue.HISTORY, replies.without_history),
    ("quotes", Cue.QUOTED_LINES, replies.without_quoted_lines),
    ("signatures", Cue.LINE_BREAKS, without_salutations),
]


def sample_of(texts: list[str]) -> list[str]:
    """Some of the distinct texts, which are the same in any order and any blocks."""
    sample: list[str] = []
    for block in text_spans(texts, BLOCK_CHARACTERS):
        sample = lowest_by_checksum(encoded_parts(sample + texts[block]), SAMPLED_TEXTS)
    return sample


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
        cleaner, cues = cls(), _cues_in(with_terminators(sample))[0]
        analyzer = Analyzer(dropped_words([language]), language, stem=False, hides_contacts=True)
        for step in (step for step in TEXT_STEPS if step not in skip):
            tried = replace(cleaner, steps=[*cleaner.steps, step])
            if step == "quotes":
                quoting = list(compress(sample, cues & Cue.QUOTED_LINES))
                tried = replace(tried, keeps_quoted_lines=_are_quotes_on_topic(quoting, analyzer))
            elif step == "signatures":
                some = _bodies(sample)
                lost = _share_lost(some, list(map(without_salutations, some)))
                tried = replace(tried, are_signed=lost >= LEAST_SIGNED)
                if not tried.are_signed and 2 * sum("\n" in text for text in some) > len(some):
                    continue
            elif step == "boilerplate":
                keys, counts = _boilerplate(sample, analyzer)
                if not len(keys):
                    continue
                tried = replace(tried, boilerplate=keys, counts=counts)
            after, cues = tried._after(step, sample, cues)
            changed = sum(
                x != y and _size(y) < _size(x) for x, y in zip(sample, after, strict=True)
            )
            cleaner = replace(tried, shares=tried.shares | {step: changed / (len(sample) or 1)})
            sample = after
        return cleaner, sample

    def __call__(self, texts: list[str]) -> list[str]:
        if not self.steps:
            return texts
        return list(chain(*map(decoded, self.of_encoded(encoded_parts(texts)))))

    def of_encoded(self, parts: list[bytes]) -> list[bytes]:
        if not self.steps:
            return parts
        # The edits hold the GIL, so threads would only wait for each other there.
        return list(map(self._of_part, parts, *zip(*parallel_map(_cues_in, parts), strict=True)))

    def _of_part(self, part: bytes, cues: Array, ends: Array) -> bytes:
        if self.are_signed or "boilerplate" in self.steps:
            return with_terminators(self._after_all(decoded(part), cues))
        # Most texts need nothing, and those are never decoded.
        cued = np.flatnonzero(cues & sum(self._edits(self.steps)))
        if not len(cued):
            return part
        starts, ends = np.append(0, ends + 1)[cued].tolist(), ends[cued].tolist()
        texts = [part[start:end].decode() for start, end in zip(starts, ends, strict=True)]
        cleaned = with_terminators(self._after_all(texts, cues[cued])).split(b"\0")
        pieces: list[bytes | memoryview] = []
        view, done = memoryview(part), 0
        for start, end, text in zip(starts, ends, cleaned, strict=False):
            pieces += view[done:start], text
            done = end
        return b"".join([*pieces, view[done:]])

    def _edits(self, steps: Collection[str]) -> dict[Cue, Callable[[str], str]]:
        spared = Cue.QUOTED_LINES if self.keeps_quoted_lines else None
        return {cue: edit for step, cue, edit in _EDITS if step in steps and cue != spared}

    def _after_all(self, texts: list[str], cues: Array) -> list[str]:
        for step in self.steps:
            texts, cues = self._after(step, texts, cues)
        return texts

    def _after(self, step: str, texts: list[str], cues: Array) -> tuple[list[str], Array]:
        """The texts after a step, and their cues, since an edit may uncover new ones."""
        # No later step reads the cues after one of these two.
        if step == "boilerplate":
            return self._without_boilerplate(texts), cues
        if step == "signatures" and self.are_signed:
            return list(map(without_salutations, texts)), cues
        texts, cues = texts.copy(), cues.copy()
        for cue, edit in self._edits([step]).items():
            changed = []
            for at in np.flatnonzero(cues & cue).tolist():
                if (edited := edit(texts[at])) != texts[at]:
                    texts[at] = edited
                    changed.append(at)
            if changed:
                cues[changed] = _cues_in(with_terminators([texts[at] for at in changed]))[0]
        return texts, cues

    def _without_boilerplate(self, texts: list[str]) -> list[str]:
        kept = Passages.of(texts).without(self.boilerplate, self.counts)
        if "signatures" not in self.steps:
            return kept
        # A banner may have stood before a greeting, and a disclaimer after a signature.
        pairs = zip(texts, kept, strict=True)
        return [new if new is old else without_salutations(new) for old, new in pairs]


def _cues_in(part: bytes) -> tuple[Array, Array]:
    """The kinds of cue that each text has, and where it ends."""
    ends = ends_in(letters := np.frombuffer(part, np.uint8))
    return _CUES.found_in(letters, ends), ends


def _bodies(sample: list[str]) -> list[str]:
    """Some texts to try a step on. A mail's headers are the business of `gist`."""
    return list(map(gist, sample[:TRIED_TEXTS]))


def _size(text: str) -> int:
    return len(text) - text.count(" ") - text.count("\n") - text.count("\r")


def _share_lost(before: list[str], after: list[str]) -> float:
    """Of the average text."""
    pairs = zip(before, after, strict=True)
    return sum(1 - _size(y) / (_size(x) or 1) for x, y in pairs if x != y) / (len(before) or 1)


def _tf_idf(texts: list[str], analyzer: Analyzer) -> Sparse:
    """Without capitalised words, since the same people, firms and places make no common topic."""
    texts = [_CAPITALISED.sub("", text[:COMPARED_CHARACTERS]) for text in texts]
    counts = analyzer.count(encoded_parts(texts))
    idf = smoothed_idf(Usage.of(counts).frequencies, len(texts))
    return unit_rows(sp.csr_array(counts.matrix.sign() * idf))


def _are_quotes_on_topic(quoting: list[str], analyzer: Analyzer) -> bool:
    """Whether a text is evidently more like its own quoted lines than like those of others."""
    texts = Cleaner(["quotes"], keeps_quoted_lines=True)(quoting[:TRIED_TEXTS])
    pairs = [(text, quoted) for text in texts if (quoted := replies.quoted_in(text))]
    if len(pairs) < FEWEST_QUOTES:
        return False
    own = [replies.without_quoted_lines(text) for text, _ in pairs]
    own = [text[max(0, len(text) - COMPARED_CHARACTERS) // 2 :] for text in own]
    rows = _tf_idf(own + [quoted for _, quoted in pairs], analyzer)
    cosines = (rows[: len(own)] @ rows[len(own) :].T).toarray()
    chance = ALIKE * cosines.mean() + 3 * cosines.std() / np.sqrt(len(own))
    return bool(cosines.diagonal().mean() > chance)


def _sums_of_cosines(groups: Sparse, rows: Sparse) -> Array:
    """Over the ordered pairs within each group of texts, but for terms that nearly all have.

    Such terms are what is left of a template, and no sign of a common topic.
    """
    sums, squares, having = (groups @ x for x in (rows, rows.power(2), rows.sign()))
    sizes = np.diff(groups.indptr).repeat(np.diff(having.indptr))
    having.data = (having.data < np.maximum(FEWEST_IN_A_TEMPLATE, NEARLY_ALL * sizes)).astype("f4")
    return (sums.power(2) - squares).multiply(having).sum(axis=1)


def _boilerplate(sample: list[str], analyzer: Analyzer) -> tuple[Array, Array]:
    """The repeated passages whose texts are otherwise no more alike than any, and their counts."""
    passages = Passages.of(sample)
    keys, holders = passages.repeated()
    counts = np.diff(holders.indptr).astype(np.int64)
    if not len(keys):
        return keys, counts
    tried = passages if (bodies := _bodies(sample)) == sample else Passages.of(bodies)

    def is_worth_removing(chosen: Array | slice) -> bool:
        return _share_lost(bodies, tried.without(keys[chosen], counts[chosen])) >= LEAST_REPEATED

    if not is_worth_removing(slice(None)):
        return keys[:0], counts[:0]
    rests = passages.without(keys, counts)
    rests = [without_salutations(x) if len(x) < 1000 else x for x in rests]
    rows = _tf_idf([" ".join(text[:1000].split()) for text in rests], analyzer)
    groups = sp.vstack([holders, np.ones((1, len(sample)), np.float32)], format="csr")
    pairs = (sizes := np.append(counts, len(sample))) * (sizes - 1)
    *cosines, usual = _sums_of_cosines(groups, rows) / pairs
    # Cosines lie between 0 and 1, so their variance is at most their mean.
    is_idle = cosines <= ALIKE * usual + 3 * np.sqrt(max(usual, 1e-3) / pairs[:-1])
    # Greetings, the values of a field and firms' footers exclude each other too.
    rare = np.flatnonzero((counts < RARE * len(sample)) & passages.are_opening_sentences(keys))
    is_idle[rare] &= ~are_alternatives(holders[rare])
    if not is_idle.all() and not is_worth_removing(is_idle):
        return keys[:0], counts[:0]
    return keys[is_idle], counts[is_idle]
