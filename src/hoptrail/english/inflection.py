"""Word endings, by rule and without a dictionary, so that answering starts quickly.

The three stemmers cut different amounts, and stored things depend on each: a model's word counts
on `stem`, its mention features on `verb_stem`, and an imported table's ids on `heading_stem`.
"""

from __future__ import annotations

import re
from functools import lru_cache

from hoptrail.english.words import STOP_WORDS

# Each ending of a plural, and what may replace it in the singular. The likeliest come first.
_PLURAL_ENDINGS = (
    ("s", ""),
    ("ses", "s"),
    ("xes", "x"),
    ("zes", "z"),
    ("hes", "h"),
    ("oes", "o"),
    ("ies", "y"),
    ("ves", "f"),
    ("ves", "fe"),
    ("ses", "sis"),
    ("ices", "ex"),
    ("ices", "ix"),
    ("ae", "a"),
    ("men", "man"),
    ("people", "person"),
    ("children", "child"),
    ("feet", "foot"),
    ("teeth", "tooth"),
    ("mice", "mouse"),
    ("geese", "goose"),
)
_ADJECTIVE_ENDINGS = ("ian", "ean", "an", "ese", "ish", "ic", "i")
_NOUN_ENDINGS = ("", "a", "e", "o", "y", "ia", "en", "ey", "ium", "land", "and")
_CACHE_SIZE = 1 << 11


@lru_cache(_CACHE_SIZE)
def singulars(word: str) -> tuple[str, ...]:
    """Return the words that a word may be the plural of.

    Args:
        word: In lower case.

    Returns:
        Guesses, not all of them real words: "citie" and "city" for "cities".
    """
    if word in STOP_WORDS or word.endswith("ss") or not word.isalpha():
        return ()
    forms = (word.removesuffix(end) + to for end, to in _PLURAL_ENDINGS if word.endswith(end))
    return tuple(form for form in forms if len(form) >= 2 and form not in STOP_WORDS)


@lru_cache(_CACHE_SIZE)
def plurals(word: str) -> tuple[str, ...]:
    """Return what may be the plural of a word.

    Args:
        word: In lower case.

    Returns:
        Guesses, as `singulars` gives them.
    """
    if word in STOP_WORDS or len(word) < 3 or not word.isalpha():
        return ()
    return tuple(word.removesuffix(to) + end for end, to in _PLURAL_ENDINGS if word.endswith(to))


def verb_forms(word: str) -> tuple[str, ...]:
    """Return the participles of a word's verb, and that verb itself.

    Args:
        word: In lower case: a verb in any regular form, or its noun in "-ion".

    Returns:
        Guesses, most of them no real words. Those for "nomination" include "nominated".
    """
    root = re.sub(r"(ing|ed|ions?|e)$", "", word)
    if len(root) < 4 or not word.isalpha():
        return ()
    roots = dict.fromkeys((root, root[:-1] if root[-1] == root[-2] else root + root[-1]))
    forms = (form + end for form in roots for end in ("", "e", "ed", "ing"))
    return tuple(form for form in forms if form != word)


def place_adjectives(word: str) -> tuple[str, ...]:
    """Return what may be the adjective of a place, or the word for one of its people.

    Args:
        word: In lower case.

    Returns:
        Guesses, for each of which `base_nouns` gives the word. Those for "italy" include "italian".
    """
    stems = [word.removesuffix(end) for end in _NOUN_ENDINGS if word.endswith(end)]
    forms = (stem + end for stem in stems if len(stem) >= 3 for end in _ADJECTIVE_ENDINGS)
    return tuple(dict.fromkeys(forms)) if len(word) >= 4 and word.isalpha() else ()


@lru_cache(_CACHE_SIZE)
def base_nouns(word: str) -> tuple[str, ...]:
    """Return the nouns that a word may be the adjective of.

    Args:
        word: In lower case, singular or plural.

    Returns:
        Guesses, most of them no real words. Those for "italians" include "italy".
    """
    word = word.removesuffix("s")
    stems = [word.removesuffix(end) for end in _ADJECTIVE_ENDINGS if word.endswith(end)]
    forms = [stem + end for stem in stems if len(stem) >= 3 for end in _NOUN_ENDINGS]
    if word.endswith("an"):
        forms.append(word + "y")
    return tuple(form for form in dict.fromkeys(forms) if len(form) >= 4 and form != word)


@lru_cache(_CACHE_SIZE)
def stem(word: str) -> str:
    """Return a word in lower case, without what looks like a plural's ending.

    Args:
        word: As a question has it.

    Returns:
        A key to count the word under, which need not be a word itself.
    """
    word = word.casefold()
    return next(iter(singulars(word)), word)


def verb_stem(word: str) -> str:
    """Return a word without the ending of a verb form or a plural.

    Args:
        word: In lower case.

    Returns:
        A key under which "lives", "lived" and "living" agree.
    """
    return re.sub(r"(?<=...)(ing|ies|ed|es|s|e|y)$", "", word)


def heading_stem(word: str) -> str:
    """Return the name of a table or a column without its singular or plural ending.

    Args:
        word: In lower case.

    Returns:
        A key under which "companies" and "company" agree.
    """
    return re.sub(r"(ies|y|ie)$|(?<=[sxh])es$|(?<!s)s$", "", word).removesuffix("e")


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, for a message.

    Args:
        count: Any whole number.
        noun: A singular whose plural adds "s".

    Returns:
        Such as "1 pair" and "1,200 pairs".
    """
    return f"{count:,} {noun}{'s' * (count != 1)}"
