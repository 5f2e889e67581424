"""HTML, wiki markup and links in a text.

No pattern looks past the next tag of its kind, so time is linear.
"""

import html
import re
from functools import lru_cache
from string import ascii_lowercase

# An opening tag alone may be what a text is about, as in "how to centre a <div>".
_EVIDENT = re.compile(
    r"<(?:/(?:p|div|span|a|b|i|u|em|strong|font|body|html|t[dr]|li|h\d|pre|code|blockquote)>"
    r"|(?:br|hr)\s?/?>|p>\w|[a-z]++ [a-z-]++=[\"'])",
    re.IGNORECASE,
)
_UNSEEN = re.compile(
    r"(?is)<!--(?:(?!<!--|-->).)*+-->|<(style|script|head)\b(?:[^<]|<(?!/?\1\b))*+</\1\s*+>"
)
_INLINE_TAG = re.compile(r"(?i)</?(?:[biu]|em|strong|su[bp])>")
_BLOCK_TAG = re.compile(r"(?i)</?(?:p|div|br|hr|tr|li|h\d|table|[uo]l|pre)\b[^<>]*+>")
_QUOTE_TAG = re.compile(r"(?i)<(/?)blockquote\b[^<>]*+>")
_TAG = re.compile(r"<[/!?]?[A-Za-z][\w:-]*+(?:[\s/][^<>]*+)?>")
_ENTITY = re.compile(r"&[#A-Za-z]\w{1,8};")
_character = lru_cache(html.unescape)
# Each choice begins with a letter and not with `\b`, so that the search can skip to those letters.
_LINK = re.compile(
    r"(?:https?://|w(?<!\ww)ww\.|\[cid:|c(?<!\wc)id:)"
    r"""[^\s<>"\u2e80-\uffef]*[^\s<>"\u2e80-\uffef.,!?)]"""
)
# Wiki markup, as Jira and Confluence write it.
_WIKI_HEADINGS = [f"{start}h{level}. " for start in "\0\n" for level in range(1, 7)]
WIKI_CUES = "{color", "{quote}", "{panel", "|thumbnail!", "|mailto:", "\n||", *_WIKI_HEADINGS
_EVIDENT_WIKI = re.compile("|".join(map(re.escape, WIKI_CUES)))
_WIKI_TAG = re.compile(
    r"(?m)\{(?:color|panel|noformat|code)(?::[^{}\n]{0,200}+)?\}|^h[1-6]\. |\*"
    r"|![^\s!|]{1,200}\.(?:png|jpe?g|gif)(?:\|[^!\n]{0,60}+)?!|\|mailto:[^\s\]]{1,200}+|[\[\]]"
)
_WIKI_ROW = re.compile(r"(?m)^\|.*")
# A text has no HTML, or no link, unless it has one of these.
_ENTITY_CUES = [f"&{first}" for first in "#" + ascii_lowercase]
HTML_CUES = "</", "<br", "<hr", "<p>", '="', "='", *_ENTITY_CUES
LINK_CUES = "://", "www.", "cid:"


def without_html(text: str) -> str:
    """The text that a browser would show, with ">" before each line of a block quote.

    >>> without_html('<p style="color: red">Fish &amp; chips<br>cost 3 < 4</p>').split("\\n")
    ['', 'Fish & chips', 'cost 3 < 4', '']
    """
    if "<" in text and _EVIDENT.search(text):
        return _unescaped(_without_tags(text))
    if "&" in text and "<" in (text := _unescaped(text)) and _EVIDENT.search(text):
        return _unescaped(_without_tags(text))  # an export has escaped the HTML once more
    return text


def without_wiki(text: str) -> str:
    """The text without wiki markup, and with each cell of a table on a line of its own."""
    if not _EVIDENT_WIKI.search(f"\0{text}"):
        return text
    text = _WIKI_ROW.sub(lambda row: row[0].replace("|", "\n"), _WIKI_TAG.sub("", text))
    parts = text.split("{quote}")
    parts[1::2] = [f"\n{quoted}".replace("\n", "\n> ") + "\n" for quoted in parts[1::2]]
    return "".join(parts)


def _unescaped(text: str) -> str:
    return _ENTITY.sub(lambda entity: _character(entity[0]), text).replace("\xa0", " ")


def _without_tags(text: str) -> str:
    first, *rest = _QUOTE_TAG.split(
        _BLOCK_TAG.sub("\n", _INLINE_TAG.sub("", _UNSEEN.sub(" ", text)))
    )
    parts, depth = [_TAG.sub(" ", first)], 0
    for closes, part in zip(rest[::2], rest[1::2], strict=True):
        depth = max(0, depth + (-1 if closes else 1))
        parts.append(f"\n{_TAG.sub(' ', part)}".replace("\n", "\n> " if depth else "\n"))
    return "".join(parts)


def without_links(text: str) -> str:
    """The text with a bar for each link, which most often ends a passage."""
    return _LINK.sub(" | ", text)
