"""What a mail or a news post is about, apart from where it came from."""

import re

_HEADERS = re.compile(r"(?:[A-Za-z][\w-]*: .*\n(?:[ \t].*\S.*\n)*){2,}")
_SENDER = re.compile(r"^From: .*@", re.MULTILINE)
_SUBJECT = re.compile(r"^Subject: (.*)", re.MULTILINE)


def gist(text: str) -> str:
    """The subject and the body, less lines with an address. Any other text stays as it is."""
    headers = _HEADERS.match(text)
    if headers is None or not _SENDER.search(headers[0]):
        return text
    body = (line for line in text[headers.end() :].split("\n") if "@" not in line)
    return "\n".join([*_SUBJECT.findall(headers[0]), *body])
