"""The forms of English words, from lemminflect's dictionary."""

from __future__ import annotations

from functools import cache

import lemminflect

from hoptrail.english.words import STOP_WORDS

_PREPOSITIONS = """
about after against as at before between by for from in into of on over through to
under via with within
"""
PREPOSITIONS = frozenset(_PREPOSITIONS.split())
_AGENT_ENDINGS = ("er", "or", "r")


@cache
def _lemmas(word: str) -> dict[str, tuple[str, ...]]:
    found: dict[str, tuple[str, ...]] = lemminflect.getAllLemmas(word)
    return found


def known(word: str) -> bool:
    """The dictionary has it as a noun or a verb, and it is no function word."""
    return word not in STOP_WORDS and bool(_lemmas(word).keys() & {"NOUN", "VERB"})


def noun(word: str) -> str | None:
    """Its singular, if it is a noun."""
    return next(iter(_lemmas(word).get("NOUN", ())), None)


@cache
def verb(word: str) -> str | None:
    """Its plain form, if it is a verb. A word that the dictionary lacks goes by its ending."""
    if not _lemmas(word) and word.isalpha() and word.endswith(("ates", "izes", "ises", "ed")):
        return str(lemminflect.getAllLemmasOOV(word, "VERB")["VERB"][0])
    return next(iter(_lemmas(word).get("VERB", ())), None)


@cache
def inflect(lemma: str, tag: str) -> str:
    """By a Penn Treebank tag, such as VBZ or NNS."""
    forms = lemminflect.getInflection(lemma, tag) if lemma.isalpha() and lemma.isascii() else ()
    return str(forms[0]) if forms else lemma


def verb_tag(word: str) -> str | None:
    """Which form of a verb the word is."""
    lemma = verb(word)
    tags = ("VB", "VBZ", "VBN", "VBD", "VBG") if lemma else ()
    return next((tag for tag in tags if lemma and inflect(lemma, tag) == word), None)


@cache
def numbered(phrase: str, plural: bool) -> str:
    """A noun phrase with its head in the singular or the plural."""
    words = phrase.split()
    head = next((i for i, w in enumerate(words) if i and w in PREPOSITIONS), len(words)) - 1
    if words[head] in ("person", "people"):
        words[head] = "people" if plural else "person"
    elif singular := noun(words[head]):
        form = inflect(singular, "NNS") if plural else singular
        words[head] = form if form != singular or not plural else words[head]
    elif plural and not _lemmas(words[head]) and not words[head].endswith("s"):
        words[head] += "s"
    return " ".join(words)


@cache
def agent(lemma: str) -> str | None:
    """Who or what does it: "owner" for "own"."""
    stems = (lemma, inflect(lemma, "VBG").removesuffix("ing"))
    forms = (stem + ending for stem in stems for ending in _AGENT_ENDINGS)
    return next((form for form in forms if noun(form) == form), None)


@cache
def action(word: str) -> str | None:
    """What such a one does: "own" for "owner"."""
    stems = (word[:-2], word[:-1], word[:-2] + "e", word[:-3])
    return next((stem for stem in stems if verb(stem) == stem and agent(stem) == word), None)
