"""How a relation's words can stand in a sentence, judged by their grammar alone."""

from __future__ import annotations

import re
import typing
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from hoptrail.graph.schema import Relation
from hoptrail.synthesis.morphology import (
    PREPOSITIONS,
    action,
    agent,
    inflect,
    noun,
    verb,
    verb_tag,
)

_HAVING, _BEING = ("has", "have", "had"), ("is", "are", "was", "were")
_PAST = ("VBN", "VBD")


class Form(NamedTuple):
    """One way to state a triple, with A and B for its ends.

    A `verb` reads "A words particle B" (A works on B), a `state` "A is words particle B" (A is
    owned by B), and a `role` "B is the words of A".

    Attributes:
        forward: A is the triple's subject.
        head: A noun for B that belongs with the words, as "year" does with "founded in".
    """

    kind: typing.Literal["verb", "state", "role"]
    words: str
    particle: str = ""
    forward: bool = True
    weight: float = 1.0
    head: str = ""


class Name(NamedTuple):
    """A relation's own words, and the noun for its subjects where a dotted id holds one."""

    words: str
    owner: str


def split_name(relation: Relation) -> Name:
    """`shop.order_line.unit_price` is the "unit price" of an "order line"."""
    *prefix, last = re.split(r"[/#]", relation.id)[-1].split(".")
    words, own = relation.words.lower().split(), len(last.split("_"))
    if prefix and own < len(words):
        return Name(" ".join(words[-own:]), prefix[-1].replace("_", " ").lower())
    return Name(" ".join(words) or "link", "")


@cache
def forms_of(phrase: str) -> tuple[Form, ...]:
    """At least one. Words that fit no pattern of English are taken as a noun."""
    words = [word for word in phrase.split() if len(word) > 1] or phrase.split()
    if len(words) > 1 and words[0] in _HAVING and words[-1] not in PREPOSITIONS:
        return tuple(_nominal(words[1:]))
    stative = len(words) > 1 and words[0] in (*_BEING, *_HAVING)
    words = words[stative:]
    if len(words) > 1 and words[-1] in PREPOSITIONS:
        return tuple(_prepositional(words[:-1], words[-1], stative))
    if len(words) > 1 and words[0] in PREPOSITIONS:
        rest = " ".join(words[1:])
        return Form("state", "", words[0], head=rest, weight=0.6), *_nominal(words[1:])
    if verb_tag(words[0]) not in (None, "VB") or (verb(words[0]) and not noun(words[0])):
        return tuple(_verbal(words))
    return tuple(_nominal(words))


def _active(lemma: str, forward: bool, weight: float, head: str = "") -> Iterator[Form]:
    """A transitive verb, its passive, and the noun for whoever does it."""
    yield Form("verb", lemma, "", forward, weight, head)
    yield Form("state", inflect(lemma, "VBN"), "by", not forward, weight * (0.4 if forward else 1))
    if doer := agent(lemma):
        yield Form("role", doer, "", not forward, weight * (0.2 if forward else 1))


def _prepositional(words: Sequence[str], particle: str, stative: bool) -> Iterator[Form]:
    """ "Reports to", "owned by", "based in", "part of", "compatible with"."""
    first, last = verb(words[0]), verb(words[-1])
    acts = verb_tag(words[0]) == "VBZ" or (verb_tag(words[0]) == "VB" and not noun(words[0]))
    if first and acts and not stative:
        yield Form("verb", first, " ".join([*words[1:], particle]))
        return
    yield Form("state", " ".join(words), particle)
    if last and verb_tag(words[-1]) in _PAST:
        if particle == "by":
            yield from _active(last, False, 1.0)
        else:
            yield Form("verb", last, particle, weight=0.4)
    elif noun(words[-1]) and particle != "with":
        yield Form("role", " ".join(words), forward=False)


def _verbal(words: Sequence[str]) -> Iterator[Form]:
    """ "Supplies", "uses material", "lives in city"."""
    lemma, rest = verb(words[0]) or words[0], list(words[1:])
    particle = rest.pop(0) if rest and rest[0] in PREPOSITIONS else ""
    head = " ".join(rest)
    if particle:
        yield from (f._replace(head=head) for f in _prepositional(words[:1], particle, False))
    else:
        yield from _active(lemma, True, 1.0, head)
    if rest:
        yield from (form._replace(weight=form.weight * 0.8) for form in _nominal(rest))
    if noun(words[0]) or (rest and not particle):
        yield Form("role", " ".join(words), weight=0.3)


def _nominal(words: Sequence[str]) -> Iterator[Form]:
    """ "Colour", "owner", "delivery date", "country of origin", "parts used"."""
    yield Form("role", " ".join(words))
    inner = next((i for i, word in enumerate(words) if i and word in PREPOSITIONS), 0)
    if inner and (after := list(words[inner + 1 :])):
        if words[inner] != "of":
            yield Form("state", "", words[inner], head=" ".join(after))
            yield Form("role", " ".join(after))
            return
        words = [*after, *words[:inner]]
        yield Form("role", " ".join(words), weight=0.4)
    elif len(words) > 1 and verb_tag(words[-1]) in _PAST:
        head = " ".join(words[:-1])
        yield Form("verb", verb(words[-1]) or words[-1], head=head, weight=0.6)
        yield Form("state", words[-1], "in", forward=False, weight=0.3)
        yield Form("role", head, weight=0.4)
        return
    singular = noun(words[-1]) or words[-1]
    if deed := action(singular):
        yield from _active(deed, False, 0.4)
    elif len(words) == 1 and verb(singular) == singular:
        yield Form("state", inflect(singular, "VBN"), "with", weight=0.15)
    if len(words) > 1:
        yield Form("role", words[-1], weight=0.3)
        yield Form("role", " ".join(words[:-1]), weight=0.1)
        if lemma := verb(words[-2]):
            yield Form("state", inflect(lemma, "VBN"), "in", head=words[-1], weight=0.7)
