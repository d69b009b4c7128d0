"""The forms of English words, from lemminflect's dictionary. Only synthesis needs them."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

import lemminflect

from hoptrail.english.words import PREPOSITIONS, STOP_WORDS

_AGENT_ENDINGS = ("er", "or", "r")

_lemmas: Callable[[str], dict[str, tuple[str, ...]]] = cache(lemminflect.getAllLemmas)


def is_content_word(word: str) -> bool:
    """Return whether a word is a noun or a verb of the dictionary, and no function word.

    Args:
        word: In lower case and in any form.

    Returns:
        False for names and for pieces of words.
    """
    return word not in STOP_WORDS and bool(_lemmas(word).keys() & {"NOUN", "VERB"})


def noun_lemma(word: str) -> str | None:
    """Return a noun's singular.

    Args:
        word: In lower case.

    Returns:
        None if the dictionary does not have it as a noun.
    """
    return next(iter(_lemmas(word).get("NOUN", ())), None)


@cache
def verb_lemma(word: str) -> str | None:
    """Return a verb's base form.

    Args:
        word: In lower case. One that the dictionary lacks is judged by its ending.

    Returns:
        None if it is not a verb.
    """
    if not _lemmas(word) and word.isalpha() and word.endswith(("ates", "izes", "ises", "ed")):
        return str(lemminflect.getAllLemmasOOV(word, "VERB")["VERB"][0])
    return next(iter(_lemmas(word).get("VERB", ())), None)


@cache
def inflect(lemma: str, tag: str) -> str:
    """Return one form of a word.

    Args:
        lemma: The base form.
        tag: A Penn Treebank tag, such as VBZ or NNS.

    Returns:
        The first form that lemminflect gives, or the lemma if it gives none.
    """
    forms = lemminflect.getInflection(lemma, tag) if lemma.isalpha() and lemma.isascii() else ()
    return str(forms[0]) if forms else lemma


def verb_tag(word: str) -> str | None:
    """Return which form of a verb a word is.

    Args:
        word: In lower case.

    Returns:
        The first that fits of VB, VBZ, VBN, VBD and VBG, or None.
    """
    lemma = verb_lemma(word)
    tags = ("VB", "VBZ", "VBN", "VBD", "VBG")
    return next((tag for tag in tags if lemma and inflect(lemma, tag) == word), None)


@cache
def with_number(phrase: str, plural: bool) -> str:
    """Return a noun phrase in the singular or the plural.

    Args:
        phrase: At least one word. Its head is the last before any preposition.
        plural: The number that the head is to have.

    Returns:
        Such as "countries of origin".
    """
    words = phrase.split()
    head = next((i for i, w in enumerate(words) if i and w in PREPOSITIONS), len(words)) - 1
    if words[head] in ("person", "people"):
        words[head] = "people" if plural else "person"
    elif singular := noun_lemma(words[head]):
        form = inflect(singular, "NNS") if plural else singular
        words[head] = form if form != singular or not plural else words[head]
    elif plural and not _lemmas(words[head]) and not words[head].endswith("s"):
        words[head] += "s"
    return " ".join(words)


@cache
def agent_noun(lemma: str) -> str | None:
    """Return the noun for whoever does something.

    Args:
        lemma: A verb's base form, such as "own".

    Returns:
        Such as "owner", or None if the dictionary has no such noun.
    """
    stems = (lemma, inflect(lemma, "VBG").removesuffix("ing"))
    forms = (stem + ending for stem in stems for ending in _AGENT_ENDINGS)
    return next((form for form in forms if noun_lemma(form) == form), None)


@cache
def agent_verb(word: str) -> str | None:
    """Return the verb for what someone does. This is the inverse of `agent_noun`.

    Args:
        word: A singular noun, such as "owner".

    Returns:
        Such as "own", or None if the noun is not made from a verb.
    """
    stems = (word[:-2], word[:-1], word[:-2] + "e", word[:-3])
    verbs = (stem for stem in stems if verb_lemma(stem) == stem)
    return next((verb for verb in verbs if agent_noun(verb) == word), None)
