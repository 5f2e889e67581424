"""Snowball stems, and a model's way back to its own when PyStemmer's have changed since its fit."""

import warnings

import Stemmer

from lowdim.runtime.errors import InputError, counted

# Release 3.0 reports an older number, which the count of its languages sets apart.
STEMMER_VERSION = f"{Stemmer.version()}/{len(Stemmer.algorithms())}"


def stems_of(words: list[str], language: str) -> list[str]:
    if language not in Stemmer.algorithms():
        return words.copy()
    return Stemmer.Stemmer(language, 0).stemWords(words)


def as_fitted(words: list[str], terms: list[str], language: str) -> tuple[bool, dict[str, str]]:
    """Whether to stem, and which stems to rename, for these words to give these terms again."""
    # The terms of an n-gram model are phrases, of as many stems as they have words.
    pairs = dict(zip(" ".join(words).split(" "), " ".join(terms).split(" "), strict=True))
    pairs = {word: term for word, term in pairs.items() if term != "not" or word == term}  # "cant"
    words, terms = list(pairs), list(pairs.values())
    stems = stems_of(words, language)
    if stems == terms:
        return True, {}
    if words == terms:  # the language had no stemmer at the time
        return False, {}
    if language not in Stemmer.algorithms():
        raise InputError(
            f"The model was trained on {language} stems, which this version of PyStemmer lacks. "
            "Run: pip install --upgrade PyStemmer"
        )
    unchanged = {stem for stem, term in zip(stems, terms, strict=True) if stem == term}
    renamed = {stem: term for stem, term in zip(stems, terms, strict=True) if stem not in unchanged}
    changed = sum(map(str.__ne__, stems, terms))
    warnings.warn(
        f"The model was trained under another version of PyStemmer, which gave {changed:,} of its "
        f"{counted(len(words), 'word')} other stems. Their usual spellings are found, but other "
        "forms of them may be missed. Train it again to be exact.",
        stacklevel=2,
    )
    return True, renamed
