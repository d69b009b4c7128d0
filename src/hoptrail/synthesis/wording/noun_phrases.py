"""The noun phrase for a set, and the questions that ask for its members."""

from __future__ import annotations

import random
from dataclasses import dataclass, field

from hoptrail.english import phrases
from hoptrail.english.morphology import with_number
from hoptrail.synthesis.wording.clauses import Clause, be

_SHORT = 5  # words, of an owner that can take "'s" at ease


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
        if draw < (0.3 if self.owner else 0.6):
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
