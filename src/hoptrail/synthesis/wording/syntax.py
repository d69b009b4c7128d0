"""Build clauses and noun phrases about a set, and the questions that ask for its members."""

from __future__ import annotations

import random
from dataclasses import dataclass, field
from typing import NamedTuple

from hoptrail.english.morphology import inflect, with_number
from hoptrail.english.stock import phrases
from hoptrail.synthesis.wording.lexicon.frames import Frame

_SHORT = 5  # words, of an owner that can take "'s" at ease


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


@dataclass
class NounPhrase:
    """A set as a question describes it. It grows as a plan's steps are worded.

    Attributes:
        owner: The noun is a role, and this is whose. Otherwise the first clause says how the set
            was reached.
        name: The set is one named thing.
        value: That thing is a literal, with this text.
        keeps_noun: The noun expresses a step, so a bare "what" must not replace it.
        before: The words before the noun.
        clauses: What is said after it.
        is_ranked: Only the first one or few of them are meant.
        is_said: The question already holds its description.
    """

    noun: str
    plural: bool
    question_word: str = "what"
    owner: str = ""
    name: str = ""
    value: str = ""
    keeps_noun: bool = False
    before: list[str] = field(default_factory=list)
    clauses: list[Clause] = field(default_factory=list)
    is_ranked: bool = False
    is_said: bool = False

    @property
    def is_bare(self) -> bool:
        """Whether it is only a noun, and so means all such things."""
        return not (self.owner or self.name or self.before or self.clauses)

    def add(self, said: Clause | None) -> None:
        """Say more after the noun."""
        self.clauses += [said] if said else []

    def bare(self, rng: random.Random) -> str:
        """Return it as text that can follow "each" or "how many"."""
        if self.name:
            return self.name
        owner = f"{rng.choice(('of', 'of', 'for', 'in'))} {self.owner}" if self.owner else ""
        said = _joined([clause.attached for clause in self.clauses], rng)
        return f"{self.head} {owner} {said}".strip()

    @property
    def head(self) -> str:
        return " ".join([*self.before, with_number(self.noun, self.plural)])

    def phrase(self, rng: random.Random, article: str | None = None) -> str:
        """Return it as text, with a drawn article unless one is given."""
        if self.name:
            return self.name
        if article is None:
            article = rng.choice(("the", "the", "the", "" if self.plural else "the"))
        said = f"{article} {self.head}"
        if self.owner and rng.random() < (0.3 if len(self.owner.split()) <= _SHORT else 0.05):
            said = rng.choice((f"{self.owner}'s {self.head}",) * 3 + (f"{self.owner} {self.head}",))
        elif self.owner:
            said += f" {rng.choice(('of',) * 6 + ('for', 'in'))} {self.owner}"
        return f"{said} {_joined([clause.attached for clause in self.clauses], rng)}"

    def interrogative(self, opener: str, rng: random.Random) -> str:
        """Return a question that opens with "which" or "how many", with one clause as its verb."""
        clauses = [clause.attached for clause in self.clauses]
        if self.owner:
            plural = rng.random() < 0.3
            asked = rng.choice(
                (
                    f"{'do' if plural else 'does'} {self.owner} have",
                    f"{be(plural, rng)} {self.owner} {rng.choice(('', '', 'in', 'under'))}",
                    f"{be(self.plural, rng)} {rng.choice(phrases.VAGUE_STATES)} {self.owner}",
                    f"{be(self.plural, rng)} {rng.choice(phrases.TIES)} {self.owner}",
                )
            )
            if clauses and rng.random() < 0.5:
                asked, clauses = self.clauses[-1].asked, [f"of {self.owner}", *clauses[:-1]]
        elif not clauses:
            asked = rng.choice(("are there", "exist", "do we have"))
        elif len(clauses) > 1 and rng.random() < 0.35:
            asked, clauses = " and ".join(clause.asked for clause in self.clauses), []
        else:
            main = rng.choice((0, len(clauses) - 1))
            asked = self.clauses[main].asked
            del clauses[main]
        if rng.random() < 0.3 and not self.owner:
            return f"{opener} {self.head} {asked} {_joined(clauses, rng)}"
        return f"{opener} {self.head} {_joined(clauses, rng)} {asked}"

    def question(self, rng: random.Random) -> str:
        """Return a question that asks for its members."""
        wh, draw = self.question_word if rng.random() < 0.8 else "what", rng.random()
        which = rng.choice(("which", "what"))
        if draw < 0.55 and not self.owner and len(self.clauses) == 1:
            optional = not (self.keeps_noun or self.before)
            bare = optional and rng.random() < (0.25 if wh == "what" else 0.7)
            clause = self.clauses[0]
            # A long subject reads better before its verb.
            if clause.leading and draw < (0.12 if len(clause.leading.split()) <= _SHORT else 0.25):
                return f"{clause.leading} {wh if bare else f'{which} {self.head}'}"
            if bare and wh in ("when", "where"):
                return f"{wh} {_without_preposition(clause.asked)}"
            if bare:
                return f"{wh} {clause.asked}"
        if draw < 0.1 and self.owner and not self.clauses and len(self.owner.split()) > 2:
            tie = f"{be(rng.random() < 0.5, rng)} {rng.choice(phrases.TIES)}"
            return f"{self.owner} {rng.choice(('has', 'have', tie, tie))} {which} {self.head}"
        if draw < (0.3 if self.owner or self.is_ranked else 0.6):
            return self.interrogative(which, rng)
        phrase, verb, draw = self.phrase(rng), be(self.plural, rng), rng.random()
        if draw < 0.6:
            return f"{wh if draw < 0.55 else 'which'} {verb} {phrase}"
        if draw < 0.85:
            return f"{rng.choice(phrases.REQUESTS)} {phrase}"
        return phrase if draw < 0.95 else f"{phrase} {verb} {wh}"


def _joined(clauses: list[str], rng: random.Random) -> str:
    if len(clauses) > 1 and rng.random() < 0.3:
        clauses = clauses[::-1]
    return rng.choice((" ", " and ")).join(clauses)


def _without_preposition(asked: str) -> str:
    """Drop a last preposition: "when was it built", not "when was it built in"."""
    words = asked.split()
    return " ".join(words[:-1] if words[-1] in ("in", "on", "at") else words)
