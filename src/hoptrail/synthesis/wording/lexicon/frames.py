"""Find the ways in which a relation's words can stand in a sentence, from their grammar alone."""

from __future__ import annotations

import re
import typing
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from hoptrail.english import morphology
from hoptrail.english.morphology import inflect, noun_lemma, verb_lemma, verb_tag
from hoptrail.english.words import BE, HAVE, PREPOSITIONS
from hoptrail.graph.schema import Relation

AGENT_WEIGHT = 0.4  # of the verb that a noun such as "owner" comes from

_WORD_BREAK = re.compile(r"[_ ]|(?<=[a-z])(?=[A-Z])")
_PAST = ("VBN", "VBD")


class Frame(NamedTuple):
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

    @property
    def names_target(self) -> bool:
        """Whether the words are a noun for the triple's object."""
        return self.kind == "role" and self.forward


class RelationName(NamedTuple):
    """A relation's own words, and the noun for its subjects where a dotted id holds one."""

    words: str
    owner: str


def split_name(relation: Relation) -> RelationName:
    """Split a dotted id: `shop.order_line.unit_price` is the "unit price" of an "order line"."""
    *prefix, last = re.split(r"[/#]", relation.id)[-1].split(".")
    words, own = relation.words.lower().split(), len(_WORD_BREAK.split(last))
    if prefix and own < len(words) and words[0] in prefix[0].lower():
        return RelationName(" ".join(words[-own:]), prefix[-1].replace("_", " ").lower())
    return RelationName(" ".join(words) or "link", "")


@cache
def frames_of(phrase: str) -> tuple[Frame, ...]:
    """Return at least one frame for a relation's words. Words that fit no rule count as a noun."""
    words = [word for word in phrase.split() if len(word) > 1] or phrase.split()
    if len(words) > 1 and words[0] in HAVE and words[-1] not in PREPOSITIONS:
        return tuple(_nominal(words[1:]))
    stative = len(words) > 1 and words[0] in BE | HAVE
    words = words[stative:]
    if len(words) > 1 and words[-1] in PREPOSITIONS:
        return tuple(_prepositional(words[:-1], words[-1], stative))
    if len(words) > 1 and words[0] in PREPOSITIONS:
        rest = " ".join(words[1:])
        return Frame("state", "", words[0], head=rest, weight=0.6), *_nominal(words[1:])
    only_verb = verb_lemma(words[0]) and not noun_lemma(words[0])
    inflected = verb_tag(words[0]) not in (None, "VB")
    return tuple(_verbal(words) if only_verb or inflected else _nominal(words))


def _active(lemma: str, forward: bool, weight: float, head: str = "") -> Iterator[Frame]:
    """Yield a transitive verb, its passive, and the noun for whoever does it."""
    yield Frame("verb", lemma, "", forward, weight, head)
    yield Frame("state", inflect(lemma, "VBN"), "by", not forward, weight * (0.4 if forward else 1))
    if agent := morphology.agent_noun(lemma):
        yield Frame("role", agent, "", not forward, weight * (0.2 if forward else 1))


def _prepositional(words: Sequence[str], particle: str, stative: bool) -> Iterator[Frame]:
    """Yield the frames of words like "reports to", "owned by", "based in" and "part of"."""
    first, last = verb_lemma(words[0]), verb_lemma(words[-1])
    acts = verb_tag(words[0]) == "VBZ" or (verb_tag(words[0]) == "VB" and not noun_lemma(words[0]))
    if first and acts and not stative:
        yield Frame("verb", first, " ".join([*words[1:], particle]))
        return
    yield Frame("state", " ".join(words), particle)
    if last and verb_tag(words[-1]) in _PAST:
        if particle == "by":
            yield from _active(last, False, 1.0)
        else:
            yield Frame("verb", last, particle, weight=0.4)
    elif noun_lemma(words[-1]) and particle != "with":
        yield Frame("role", " ".join(words), forward=False)


def _verbal(words: Sequence[str]) -> Iterator[Frame]:
    """Yield the frames of words like "supplies", "uses material" and "lives in city"."""
    lemma, rest = verb_lemma(words[0]) or words[0], list(words[1:])
    particle = rest.pop(0) if rest and rest[0] in PREPOSITIONS else ""
    head = " ".join(rest)
    if particle:
        yield from (f._replace(head=head) for f in _prepositional(words[:1], particle, False))
    else:
        yield from _active(lemma, True, 1.0, head)
    if rest:
        yield from (frame._replace(weight=frame.weight * 0.8) for frame in _nominal(rest))
    if noun_lemma(words[0]) or (rest and not particle):
        yield Frame("role", " ".join(words), weight=0.3)


def _nominal(words: Sequence[str]) -> Iterator[Frame]:
    """Yield the frames of words like "owner", "delivery date" and "country of origin"."""
    yield Frame("role", " ".join(words))
    inner = next((i for i, word in enumerate(words) if i and word in PREPOSITIONS), 0)
    if inner and (after := list(words[inner + 1 :])):
        if words[inner] != "of":
            yield Frame("state", "", words[inner], head=" ".join(after))
            yield Frame("role", " ".join(after))
            return
        words = [*after, *words[:inner]]
        yield Frame("role", " ".join(words), weight=0.4)
    elif len(words) > 1 and verb_tag(words[-1]) in _PAST:
        head = " ".join(words[:-1])
        yield Frame("verb", verb_lemma(words[-1]) or words[-1], head=head, weight=0.6)
        yield Frame("state", words[-1], "in", forward=False, weight=0.3)
        yield Frame("role", head, weight=0.4)
        return
    singular = noun_lemma(words[-1]) or words[-1]
    if action := morphology.agent_verb(singular):
        yield from _active(action, False, AGENT_WEIGHT)
    elif len(words) == 1 and verb_lemma(singular) == singular:
        yield Frame("state", inflect(singular, "VBN"), "with", weight=0.15)
    if len(words) > 1:
        yield Frame("role", words[-1], weight=0.3)
        yield Frame("role", " ".join(words[:-1]), weight=0.1)
        if lemma := verb_lemma(words[-2]):
            yield Frame("state", inflect(lemma, "VBN"), "in", head=words[-1], weight=0.7)
