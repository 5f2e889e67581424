"""What a mail or a news post is about, apart from where it came from."""

import re

# Each line can match in only one way, and none is given back, so the time is linear.
_HEADERS = re.compile(r"(?:[A-Za-z][\w-]*+: .*+\n(?:[ \t][^\S\n]*+\S.*+\n)*+){2,}+")
_SENDER = re.compile(r"^From: .*@", re.MULTILINE)
_SUBJECT = re.compile(r"^Subject: (.*)", re.MULTILINE)


def gist(text: str, length: int | None = None) -> str:
    """The subject and the body, less lines with an address. Any other text stays as it is.

    With a `length`, only so many characters of that.
    """
    headers = _HEADERS.match(text)
    if headers is None or not _SENDER.search(headers[0]):
        return text[:length]
    end = length and text.find("\n", headers.end() + 4 * length) + 1
    body = (line for line in text[headers.end() : end or None].split("\n") if "@" not in line)
    return "\n".join([*_SUBJECT.findall(headers[0]), *body])[:length]
