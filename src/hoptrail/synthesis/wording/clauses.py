"""Say something of a set, in each of the places where a sentence could say it."""

from __future__ import annotations

import random
from typing import NamedTuple

from hoptrail.english.morphology import inflect, numbered
from hoptrail.synthesis.wording.frames import Frame


class Clause(NamedTuple):
    """With "parts" as the set, and a firm X that makes them:

    Attributes:
        attached: After the noun: (the parts) "that X makes", or "made by X".
        asked: After a question word: (which parts) "does X make".
        leading: Before one, where that is possible: "X makes" (which parts).
    """

    attached: str
    asked: str
    leading: str = ""


def be(plural: bool, rng: random.Random) -> str:
    """Mostly in the present."""
    return (("is", "are") if rng.random() < 0.7 else ("was", "were"))[plural]


def predicate(finite: str, reduced: str, rng: random.Random) -> Clause:
    """A clause with the set as its subject."""
    relative = f"{rng.choice(('that', 'that', 'which'))} {finite}"
    return Clause(reduced if reduced and rng.random() < 0.55 else relative, finite)


def having(thing: str, plural: bool, rng: random.Random) -> Clause:
    """The set has something."""
    return predicate(f"{'have' if plural else 'has'} {thing}", f"with {thing}", rng)


def being(state: str, plural: bool, rng: random.Random) -> Clause:
    """The set is something."""
    return predicate(f"{be(plural, rng)} {state}", state, rng)


def clause(form: Frame, other: str, plural: bool, rng: random.Random, adverb: str = "") -> Clause:
    """Relate the set to another thing, which is the form's A if it is `forward`, and else its B.

    Args:
        adverb: Such as "also" or "not".
    """
    if form.forward:
        return _as_object(form, other, plural, rng, adverb)
    rest = f"{form.particle} {other}"
    if form.kind == "state":
        return being(f"{adverb} {form.words} {rest}", plural, rng)
    if form.kind == "verb":
        if adverb == "not":
            finite = f"{rng.choice(('did', 'do' if plural else 'does'))} not {form.words}"
        else:
            finite = f"{adverb} {_tensed(form.words, plural, rng)}"
        reduced = f"{adverb} {inflect(form.words, 'VBG')} {rest}" if rng.random() < 0.4 else ""
        return predicate(f"{finite} {rest}", reduced, rng)
    role, draw = numbered(form.words, False), rng.random()
    if adverb == "not" or draw < 0.2:
        said = f"{role} is {adverb} {other}"
        verb = "do not have" if adverb == "not" else "have"
        return Clause(f"whose {said}", f"{verb} {other} as {role}")
    if draw < 0.35:
        return _as_object(
            Frame("state", f"{_article(rng)} {role}", "of"), other, plural, rng, adverb
        )
    if draw < 0.5:
        return being(f"{rng.choice(('in', 'of', 'under', 'from'))} the {role} {other}", plural, rng)
    if draw < 0.58 and len(other.split()) > 1:
        return being(f"{rng.choice(('of', 'by', 'from'))} {other}", plural, rng)
    thing = rng.choice((f"{role} {other}", f"the {role} {other}", f"{other} as {role}"))
    return having(rng.choice((thing, thing, thing, f"a {role} of {other}")), plural, rng)


def _as_object(form: Frame, other: str, plural: bool, rng: random.Random, adverb: str) -> Clause:
    if form.kind == "role":
        role = numbered(form.words, plural)
        return being(f"{adverb} {_article(rng)} {role} of {other}", plural, rng)
    many = rng.random() < 0.3
    if form.kind == "state":
        verb, rest = be(many, rng), f"{adverb} {form.words} {form.particle}"
        stated, asked = f"{other} {verb} {rest}", f"{verb} {other} {rest}"
    else:
        helper = rng.choice(("does", "does", "did", "do"))
        asked = f"{helper} {other} {adverb} {form.words} {form.particle}"
        verb = f"{adverb} {_tensed(form.words, many, rng)}"
        if adverb == "not":
            verb = f"{helper} not {form.words}"
        stated = f"{other} {verb} {form.particle}"
    return Clause(f"{rng.choice(('that', 'that', '', 'which'))} {stated}", asked, stated)


def _tensed(lemma: str, plural: bool, rng: random.Random) -> str:
    if rng.random() < 0.4:
        return inflect(lemma, "VBD")
    return lemma if plural else inflect(lemma, "VBZ")


def _article(rng: random.Random) -> str:
    return rng.choice(("the", "the", "a"))
