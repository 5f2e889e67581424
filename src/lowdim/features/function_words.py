"""Articles, pronouns and the like: which languages' are in some texts, and which of them to drop.

Published stop lists also hold negations and words of content, such as "bill", "interest" and the
Spanish "cuenta". Those carry meaning, and so stay terms.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache

import stop_words

from lowdim.features.terms import stop_list, words_in

_ENGLISH = frozenset(
    """
    about above across after again against all almost along already also although always am among
    an and another any anybody anyone anything anyway are aren around as at be because been before
    being below between both but by can could couldn did didn do does doesn doing don done during
    each eg either else enough etc even ever every everyone everything few for from further get had
    hadn has hasn have haven having he her here hers herself him himself his how however ie if im in
    into is isn it its itself ive just least less let ll many may maybe me might more most much must
    my myself now of on once one only onto or other others otherwise our ours ourselves own per
    perhaps please quite rather re really same several shall she should shouldn since so some
    somebody someone something sometimes still such than that the their theirs them themselves then
    there therefore these they this those though through thus to too toward towards until upon us
    ve very via was wasn we well were weren what whatever when where whether which while who whom
    whose why will with within would wouldn yet you your yours yourself
    """.split()  # noqa: SIM905
)
_NEGATIONS = frozenset(
    """
    no not never none nor nothing neither nobody without cannot cant dont didnt doesnt isnt wont
    nicht nichts nie kein keine keinem keinen keiner nein ohne pas non sans aucun rien nunca nada
    sin não nem sem mai senza niet geen nooit inte ej ikke ei nu nem bez tidak bukan değil yok
    không не нет без ні δεν όχι لا لم لن לא नहीं
    """.split()  # noqa: SIM905
)
_PARTICLES = frozenset(
    """
    up down out off over under go got like won hi hello thanks havent wasnt bitte danke hallo konnte
    möchte leider merci bonjour gracias favor può grazie
    """.split()  # noqa: SIM905
)
LONGEST_DROPPED = 5  # letters. The longer words of a published list are often words of content.
JUDGED_TEXTS, JUDGED_WORDS = 300, 25
LEAST_SHARE_OF_TEXTS = 0.01


@cache
def _listed(language: str) -> frozenset[str]:
    return _ENGLISH if language in ("english", "porter") else stop_list("auto", language)


@cache
def _every_listed() -> frozenset[str]:
    return frozenset[str]().union(*map(_listed, stop_words.AVAILABLE_LANGUAGES))


def languages_in(sample: list[str], given: str) -> list[str]:
    """The given language, and each other whose function words fill some of the texts."""
    own, votes = _listed(given), Counter[str]()
    texts = sample[:JUDGED_TEXTS]
    for text in texts:
        words = set(text[: 8 * JUDGED_WORDS].lower().split())
        if len(words) < 3 or 4 * len(words & own) >= len(words):
            continue
        if 5 * len((words - own) & _every_listed()) < len(words):
            continue
        found = {x: len(words & _listed(x)) for x in (given, *stop_words.AVAILABLE_LANGUAGES)}
        best = max(found, key=found.__getitem__)
        votes[best] += found[best] >= max(2, len(words) / 4, 2 * found[given])
    least = max(2, LEAST_SHARE_OF_TEXTS * len(texts), max(votes.values(), default=0) / 10)
    return [given, *sorted(x for x in votes if votes[x] >= least and x != given)]


def dropped_words(languages: list[str], sample: Sequence[str] = ()) -> frozenset[str]:
    """Their function words, but for those that texts of the first language use, such as "car"."""
    lists = list(map(_listed, languages))
    texts = (set(words_in(x[:1000])) for x in (sample if len(lists) > 1 else ()))
    own = (x for x in texts if len(x & lists[0]) > 2 * max(len(x & other) for other in lists[1:]))
    in_use = frozenset[str]().union(*own) - lists[0]
    short = (x for some in lists if some is not _ENGLISH for x in some if len(x) <= LONGEST_DROPPED)
    return frozenset(short).union(_ENGLISH if _ENGLISH in lists else ()) - _NEGATIONS - in_use


def unfit_for_names(languages: list[str]) -> frozenset[str]:
    """The words that would tell nothing as the name of a group, though some are terms."""
    return _NEGATIONS.union(_PARTICLES, _ENGLISH, *map(_listed, languages))
