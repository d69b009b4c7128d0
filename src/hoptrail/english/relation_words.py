"""Tell by rule how a relation's words stand in a sentence, without a dictionary."""

from __future__ import annotations

import typing
from functools import lru_cache
from typing import NamedTuple

from hoptrail.english.words import BE, HAVE, PREPOSITIONS

# Those that a relation is often named by, and that are seldom a plural noun there.
_VERBS = frozenset(
    """accepts activates affects associates attends binds borders buys causes cites contains
    contradicts controls covers creates crosses describes directs employs enables expresses feeds
    follows funds governs implements includes influences inhibits interacts involves knows leads
    likes loves makes manages measures mentions occupies offers operates owns participates performs
    plays precedes presents prevents produces provides publishes regulates replaces represents
    requires resembles sells serves speaks succeeds supervises supplies supports teaches touches
    treats uses visits writes""".split()  # noqa: SIM905
)
_PAST = frozenset("ate bought drew led made sang sold taught took won wrote".split())  # noqa: SIM905
_PARTICIPLES = frozenset(
    """born bought built drawn found given grown held kept known led made paid run seen sent set
    shot shown sold spoken sung taken taught won written""".split()  # noqa: SIM905
)
_ADJECTIVE_ENDINGS = ("ed", "ing", "able", "ible", "ar", "ent", "ive", "al")
_IRREGULAR = {"person": "people", "child": "children", "man": "men", "woman": "women"}
_UNCOUNTED = frozenset("people staff data media series species news equipment".split())  # noqa: SIM905


class Predicate(NamedTuple):
    """A relation's words, as a part of a sentence about a triple of A and B.

    Attributes:
        kind: A `noun` reads "A's words is B", a `verb` "A words B", and a `state` "A is words B".
        singular: The words after one subject.
        plural: The words after several, which only a verb changes.
    """

    kind: typing.Literal["noun", "verb", "state"]
    singular: str
    plural: str


@lru_cache(1 << 12)
def predicate(phrase: str, holds_values: bool) -> Predicate:
    """Return how a relation's words are used. Words that fit no rule count as a noun.

    Args:
        phrase: Such as "capital", "flows through", "based in" or "has part".
        holds_values: The relation ends at literals, so that a lone word is a noun.
    """
    first, *rest = phrase.split() or ["link"]
    last = rest[-1] if rest else first
    if rest and last in PREPOSITIONS:
        if first in BE:
            return Predicate("state", " ".join(rest), " ".join(rest))
        before = [first, *rest][-2]
        if first in HAVE or (len(rest) < 3 and _is_third_person(first) and last != "of"):
            return Predicate("verb", phrase, " ".join([_base_form(first), *rest]))
        if last in ("of", "by") or before in _PARTICIPLES or before.endswith(_ADJECTIVE_ENDINGS):
            return Predicate("state", phrase, phrase)
        return Predicate("verb", f"has {phrase}", f"have {phrase}")
    if rest and first in HAVE:
        return Predicate("noun", " ".join(rest), " ".join(rest))
    if not (holds_values or rest):
        if first in _VERBS:
            return Predicate("verb", first, _base_form(first))
        if first in _PAST or (len(first) > 5 and first.endswith("ed")):
            return Predicate("verb", first, first)
    return Predicate("noun", phrase, phrase)


def _is_third_person(word: str) -> bool:
    return word.endswith("s") and not word.endswith(("ss", "us", "is"))


def _base_form(verb: str) -> str:
    return "have" if verb in HAVE else _without_s(verb)


def _without_s(word: str) -> str:
    if word.endswith("ies") and len(word) > 4 and not word.endswith(("movies", "ookies")):
        return word[:-3] + "y"
    sibilant = ("sses", "xes", "ches", "shes", "goes", "does", "tuses", "puses", "buses")
    return word[:-2] if word.endswith(sibilant) else word[:-1]


def is_plural(noun: str) -> bool:
    """Return whether a noun phrase looks plural, as a table's name often is.

    Args:
        noun: Its head is the last word before any preposition.
    """
    head = _split(noun)[1].lower()
    return head in _UNCOUNTED or head in _IRREGULAR.values() or _is_third_person(head)


def in_number(noun: str, plural: bool) -> str:
    """Return a noun phrase in the singular or the plural, by the regular endings.

    Args:
        noun: In either number, such as "order lines" or "country of origin".
        plural: The number that it is to have.
    """
    before, head, after = _split(noun)
    if is_plural(noun) == plural or head.lower() in _UNCOUNTED or not head.isalpha():
        return noun
    forms = _IRREGULAR if plural else {many: one for one, many in _IRREGULAR.items()}
    if head.lower() in forms:
        head = head[0] + forms[head.lower()][1:]
    elif not plural:
        head = _without_s(head)
    elif head.endswith("y") and head[-2:-1] not in "aeiou":
        head = head[:-1] + "ies"
    else:
        head += "es" if head.endswith(("s", "x", "ch", "sh")) else "s"
    return " ".join([*before, head, *after])


def _split(noun: str) -> tuple[list[str], str, list[str]]:
    words = noun.split() or [""]
    at = next((i for i, word in enumerate(words) if i and word in PREPOSITIONS), len(words)) - 1
    return words[:at], words[at], words[at + 1 :]
