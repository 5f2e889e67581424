"""What a writer puts around a message: a greeting, a signature, and their name."""

import re

_NAME = r"[A-ZÀ-Þ][\w'.-]{0,20}+"
GREETING = re.compile(
    r"\s*+(?i:hi|hello|hey|dear|greetings|good (?:morning|afternoon|evening|day)|hallo|liebe[rs]?"
    r"|guten (?:tag|morgen)|sehr geehrte[rs]?|bonjour|ch[eè]re?|hola|estimad[oa]s?|olá|buongiorno)"
    rf"(?: (?:Sir/Madam|{_NAME}|there|team|all|guys|support|sirs?|or|madam|und|everyone)){{0,4}}"
    r"(?: ?[,:!.\r\n]| - |(?<=there) (?=[A-Z]))\s*+"
    r"|\s*+Good (?:morning|afternoon|evening) "
)
_SIGN_OFF = (
    r"(?i:(?:(?:with|kind|kindest|best|warm|warmest|many|all the|yours|viele|beste|liebe) ){0,2}"
    r"(?:regards|wishes|thanks|thank you|cheers|sincerely|faithfully|best|grüße|gruß|danke)"
    r"(?: in advance| again)?|mit freundlichen grüßen|(?:bien )?cordialement|merci|saludos|gracias)"
)
_SIGN_OFF_LINE = re.compile(rf"--|Sent from my \w{{1,12}}|{_SIGN_OFF}(?:[,.!](?: {_NAME}){{0,3}})?")
_PERSON = re.compile(rf"(?:- ?)?{_NAME}(?: {_NAME}){{0,2}}(?<![.])(?: ?[,|].*)?")
_THANKS = "Thanks,?|Many thanks,?|Thank you[,!]|Cheers,?"
_INLINE_CLOSING = re.compile(
    rf" (?:(?<=[.!?] )(?:{_SIGN_OFF}[,.!]|--)|(?=[A-Z]){_SIGN_OFF},|{_THANKS})"
    rf"(?: {_NAME}){{1,8}}\s*\Z"
)
# Where line breaks are lost: names on both sides of a job title that was blanked as boilerplate.
_AROUND_A_TITLE = re.compile(rf"(?: {_NAME}){{2}} \n {{8}}\s*+{_NAME}(?: {_NAME}){{0,3}}\Z")
_FULL_NAME = f"{_NAME} {_NAME}"
# A formal closing is the end of the message, whatever follows. So is a plain one above a full name.
_CLOSING = re.compile(
    r"Kind(?:est)? [Rr]egards[,\r\n]|Best (?:[Rr]egards[,\r\n]|wishes,)|Warm [Rr]egards[,\r\n]"
    r"|Regards,|Sincerely,|Yours (?:sincerely|faithfully)|Mit freundlichen Grüßen|Cordialement"
    + "".join(
        rf"|{word}(?:(?= ?\r?\n\s{{0,4}}{_FULL_NAME} ?[,|\r\n])| (?={_FULL_NAME}))"
        for word in [*_THANKS.split("|"), "Regards", "Best,", "--"]
    )
)
# A name, a title or a firm, and a way to reach them. It needs no sign-off, and a footer may follow.
_BUSINESS_CARD = re.compile(
    rf"\n\r?\n(?={_FULL_NAME}\r?\n(?:[A-Z][^\n:]{{2,70}}+\n){{1,3}}?"
    r"(?:[A-Z][a-z]{0,8}: ?)?(?:[+(\d][\d ()-]{8}|[\w.+-]{1,64}+@))"
)
_GOES_ON = re.compile(r"\bP\.?S\b|\nFrom: ")  # a postscript, or a message that is passed on
_PROSE = re.compile(r" [a-z]{1,20}+ [a-z]{1,20}+ [a-z]|[!?]")
SHORTEST_MESSAGE = 11  # characters
_TIME = r"[\[(]?[\d/.: -]{0,12}\d:\d\d(?::\d\d)?(?: ?[AP]M)?[\])]?"
_FIELDS = (
    "(?:Full n|First n|Last n|Your n|N)ame|From|To|Cc|Sent|Date|E-?mail|Phone|Requester|Company"
    "|Requested (?:for|by)|Caller|[Rr]eceived from"
)
# Who speaks: in a chat's lines, a form's fields, a help desk's bylines, and an introduction.
_SENDER = re.compile(
    rf"\n(?:{_TIME} ?(?:- )?{_NAME}(?: {_NAME}){{0,2}}:"
    rf"|{_NAME}(?: {_NAME}){{0,2}} {_TIME}(?::|\r?(?=\n))"
    rf"|(?:{_FIELDS}): (?![a-z]{{1,20}} )[^\n]{{1,80}}+(?=\n|\Z)"
    rf"|Chat with {_FULL_NAME}\r?(?=\n)"
    rf"|[^\n]{{0,60}} (?:has )?(?:joined|left) the (?:chat|conversation)"
    rf"|{_NAME} {_NAME}(?: \([^\n()]{{1,30}}\))?, [^\n]{{0,30}}\d:\d\d[^\n]{{0,12}}+(?=\n|\Z))"
)
_INTRODUCTION = re.compile(rf"[Mm]y name is {_NAME}(?: {_NAME})?")
MOST_SIGNATURE_LINES, MOST_SIGNATURE_WORDS = 16, 10


def without_salutations(text: str) -> str:
    """The text without its greeting, its signature, and the names of those who speak.

    >>> without_salutations("Hi Jo,\\nMy card is lost.\\nThanks,\\nAl Roe\\nRoe and Sons Ltd")
    'My card is lost.'
    """
    if (
        (":" in text or "Chat with " in text)
        and (own := _SENDER.sub("\n", f"\n{text}").strip())
        and len(own) < len(text.strip())
    ):
        text = own
    if " name is " in text:
        text = _INTRODUCTION.sub("", text) or text
    if (greeting := GREETING.match(text)) and greeting.end() < len(text):
        text = text[greeting.end() :]
    for sign_off in _CLOSING.finditer(text, SHORTEST_MESSAGE):
        if text[sign_off.start() - 1].isspace() and _ends_the_message(sign_off):
            text = text if _GOES_ON.search(text, sign_off.end()) else text[: sign_off.start() - 1]
            break
    if "\n" in text:
        card = _BUSINESS_CARD.search(text)
        if card and _is_whole(text[: card.start()]) and not _GOES_ON.search(text, card.end()):
            text = text[: card.start()]
        text = _without_signature(text)
    text = text.rstrip("|_ \t\r\n") or text
    if text[-20:].rpartition(" ")[2].istitle() and (
        closing := _INLINE_CLOSING.search(text, max(0, len(text) - 90))
        or _AROUND_A_TITLE.search(text, max(0, len(text) - 150))
    ):
        return text[: closing.start()]
    return text


def _ends_the_message(sign_off: re.Match[str]) -> bool:
    """A plain one within a line does so only if nothing but a signature follows."""
    if not sign_off[0].endswith(" "):
        return True
    following = sign_off.string[sign_off.end() :].split(maxsplit=2 * MOST_SIGNATURE_WORDS)
    if len(following) > 2 * MOST_SIGNATURE_WORDS or _PROSE.search(" ".join(following)):
        return False
    has_details = following[1].endswith(",") or any(x == "|" or "@" in x for x in following)
    if sign_off[0] == "-- " and not has_details:
        return False  # a title, such as "Request -- Product Detail Page"
    return _looks_like_names(" ".join(following[:MOST_SIGNATURE_WORDS]))


def _without_signature(text: str) -> str:
    """A signature is the last lines, if they look like names, from a sign-off or a person on."""
    kept, rest, below = text, text.rstrip(), ""
    for _ in range(MOST_SIGNATURE_LINES):
        rest, _, line = rest.rpartition("\n")
        if not rest or rest.isspace():
            break
        line = line.strip()
        if _SIGN_OFF_LINE.fullmatch(line) if line else _PERSON.fullmatch(below) and _is_whole(rest):
            kept = rest
        elif not _looks_like_names(line) or GREETING.fullmatch(f"{line}\n"):
            break
        below = line or below
    return kept


def _is_whole(message: str) -> bool:
    """Whether a name below this would be its signature, and not what it has led up to."""
    last_line = message.rstrip().rpartition("\n")[2]
    leads_on = last_line.endswith(":") or GREETING.fullmatch(f"{last_line}\n")
    return not leads_on and len(message.split(maxsplit=3)) > 2


def _looks_like_names(line: str) -> bool:
    words = line.split(maxsplit=MOST_SIGNATURE_WORDS)
    if len(words) > MOST_SIGNATURE_WORDS or "?" in line:
        return False
    initials = [word[0] for word in words if word[0].isalpha() and "@" not in word]
    is_shouted = line.isupper() and len(initials) > 2
    return 3 * sum(map(str.isupper, initials)) >= 2 * len(initials) and not is_shouted
