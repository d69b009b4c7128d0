"""Build clauses about a set, in each form that a sentence may need."""

from __future__ import annotations

import random
from typing import NamedTuple

from hoptrail.english.morphology import inflect, with_number
from hoptrail.synthesis.wording.frames import Frame


class Clause(NamedTuple):
    """One statement about a set, in three forms. The examples are of parts that a firm X makes.

    Attributes:
        attached: After the noun: (the parts) "that X makes", or "made by X".
        asked: After a question word: (which parts) "does X make".
        leading: Before one, where that is possible: "X makes" (which parts).
    """

    attached: str
    asked: str
    leading: str = ""


def be(plural: bool, rng: random.Random) -> str:
    """Return a form of "to be", mostly in the present."""
    return (("is", "are") if rng.random() < 0.7 else ("was", "were"))[plural]


def predicate(finite: str, reduced: str, rng: random.Random) -> Clause:
    """Return a clause with the set as its subject, from "has X" and its reduced form "with X"."""
    relative = f"{rng.choice(('that', 'that', 'which'))} {finite}"
    return Clause(reduced if reduced and rng.random() < 0.55 else relative, finite)


def having(thing: str, plural: bool, rng: random.Random) -> Clause:
    """Return a clause that says that the set has something."""
    return predicate(f"{'have' if plural else 'has'} {thing}", f"with {thing}", rng)


def being(state: str, plural: bool, rng: random.Random) -> Clause:
    """Return a clause that says that the set is something."""
    return predicate(f"{be(plural, rng)} {state}", state, rng)


def clause(frame: Frame, other: str, plural: bool, rng: random.Random, adverb: str = "") -> Clause:
    """Return a clause that relates the set to another thing.

    That is the frame's A if the frame is `forward`, and otherwise its B. `adverb` may be "also" or
    "not".
    """
    if frame.forward:
        return _as_object(frame, other, plural, rng, adverb)
    rest = f"{frame.particle} {other}"
    if frame.kind == "state":
        return being(f"{adverb} {frame.words} {rest}", plural, rng)
    if frame.kind == "verb":
        if adverb == "not":
            finite = f"{rng.choice(('did', 'do' if plural else 'does'))} not {frame.words}"
        else:
            finite = f"{adverb} {_tensed(frame.words, plural, rng)}"
        reduced = f"{adverb} {inflect(frame.words, 'VBG')} {rest}" if rng.random() < 0.4 else ""
        return predicate(f"{finite} {rest}", reduced, rng)
    role, draw = with_number(frame.words, False), rng.random()
    if adverb == "not" or draw < 0.2:
        said = f"{role} is {adverb} {other}"
        verb = "do not have" if adverb == "not" else "have"
        return Clause(f"whose {said}", f"{verb} {other} as {role}")
    if draw < 0.35:
        inverse = Frame("state", f"{_article(rng)} {role}", "of")
        return _as_object(inverse, other, plural, rng, adverb)
    if draw < 0.5:
        return being(f"{rng.choice(('in', 'of', 'under', 'from'))} the {role} {other}", plural, rng)
    if draw < 0.58 and len(other.split()) > 1:
        return being(f"{rng.choice(('of', 'by', 'from'))} {other}", plural, rng)
    thing = rng.choice((f"{role} {other}", f"the {role} {other}", f"{other} as {role}"))
    return having(rng.choice((thing, thing, thing, f"a {role} of {other}")), plural, rng)


def _as_object(frame: Frame, other: str, plural: bool, rng: random.Random, adverb: str) -> Clause:
    if frame.kind == "role":
        role = with_number(frame.words, plural)
        return being(f"{adverb} {_article(rng)} {role} of {other}", plural, rng)
    many = rng.random() < 0.3
    if frame.kind == "state":
        verb, rest = be(many, rng), f"{adverb} {frame.words} {frame.particle}"
        stated, asked = f"{other} {verb} {rest}", f"{verb} {other} {rest}"
    else:
        auxiliary = rng.choice(("does", "does", "did", "do"))
        asked = f"{auxiliary} {other} {adverb} {frame.words} {frame.particle}"
        verb = f"{adverb} {_tensed(frame.words, many, rng)}"
        if adverb == "not":
            verb = f"{auxiliary} not {frame.words}"
        stated = f"{other} {verb} {frame.particle}"
    return Clause(f"{rng.choice(('that', 'that', '', 'which'))} {stated}", asked, stated)


def _tensed(lemma: str, plural: bool, rng: random.Random) -> str:
    if rng.random() < 0.4:
        return inflect(lemma, "VBD")
    return lemma if plural else inflect(lemma, "VBZ")


def _article(rng: random.Random) -> str:
    return rng.choice(("the", "the", "a"))
