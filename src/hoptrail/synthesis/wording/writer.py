"""The state that is shared while one plan is worded."""

from __future__ import annotations

import random
from collections.abc import Sequence

from hoptrail.english.meanings import Subject
from hoptrail.english.morphology import with_number
from hoptrail.english.numbers import CARDINALS
from hoptrail.english.stock import patterns, phrases
from hoptrail.graph.terms import Hop, Path, Term
from hoptrail.synthesis.wording.filling import FIXED_SPACE, fill
from hoptrail.synthesis.wording.lexicon.vocabulary import Vocabulary
from hoptrail.synthesis.wording.syntax import Clause, NounPhrase, being, having


def placeholder(number: int) -> str:
    """Return the private-use character that stands for a name, so that no rule can alter it."""
    return chr(0xE000 + number)


class Writer:
    """The base of the writers of hops, conditions, expressions and whole questions.

    Args:
        vocabulary: The graph's words.
        rng: The source of every choice.
        names: Gains each name that the question holds, in the plan's order.
    """

    def __init__(self, vocabulary: Vocabulary, rng: random.Random, names: list[str]) -> None:
        self._vocabulary, self._rng, self._names = vocabulary, rng, names
        self._grammar, self._graph = vocabulary.grammar, vocabulary.grammar.graph

    def _name(self, terms: Sequence[Term]) -> str:
        """Record the name of some namesakes, or two joined by "or", and return its placeholder."""
        name = self._graph.name(terms[0]) or ""
        said = self._verbatim(name)
        namesakes = self._graph.names.exact(name) if len(terms) > 1 else terms
        if terms[0] in namesakes and (rest := [term for term in terms if term not in namesakes]):
            return FIXED_SPACE.join((said, "or", self._name(rest)))
        return said

    def _verbatim(self, text: str) -> str:
        self._names.append(text)
        return placeholder(len(self._names) - 1)

    def _fill(self, pattern: str | Sequence[str], **slots: str) -> str:
        return fill(pattern, self._rng, **slots)

    def _whole(self, members: NounPhrase) -> str:
        """Return a phrase with an article, which may be "all" where nothing narrows it."""
        wide = members.plural and not members.is_ranked and not members.owner
        return members.phrase(self._rng, self._fill(patterns.ALL) if wide else "the").strip()

    def _neighbour(self, path: Path) -> str:
        """Return a noun for the nodes that a side path leads to."""
        type_ = self._grammar.target_type(path[-1])
        if type_ is None or type_ == self._grammar.target_type(path[-1].reverse()):
            return self._path_noun(path[-1:])
        exact = self._rng.random() < 0.5
        return with_number(self._vocabulary.type_noun(type_, self._rng, exact), False)

    def _attribute(
        self, path: Path, owner: str, plural: bool = False, compound: bool = False
    ) -> str:
        """Return the heading of a column, as people say it of some members.

        Args:
            path: With none, the column is of the members themselves.
            owner: The members' noun, which a heading need not repeat.
            plural: The number of the heading's own noun.
            compound: A neighbour's attribute must be one compound noun.
        """
        if len(path) > 1:
            neighbour = self._attribute(path[:1], owner)
            value = self._attribute(path[1:], neighbour, plural)
            pattern = patterns.NEIGHBOURS_VALUE[: 1 if compound else None]
            return self._fill(pattern, neighbour=neighbour, value=value)
        if path and path[0].direction == "backward":
            return with_number(self._neighbour(path), plural)
        words = self._vocabulary.heading(path[0], owner, self._rng) if path else "name"
        return with_number(words, True) if plural and " they " not in words else words

    def _add_places(self, members: NounPhrase, first: int, last: int) -> None:
        """Make a phrase one for the first few, with their number, or for a single place."""
        rng, members.plural, members.is_ranked = self._rng, first < last, True
        if members.plural:
            count = rng.choice((str(last), CARDINALS.get(last, str(last))))
            members.before.insert(0, f"{rng.choice(('', '', 'top'))} {count}".strip())

    def _valued(self, value: str, test: str, plural: bool) -> Clause:
        """Return a clause such as "whose price is above 5" or "with a price above 5"."""
        if self._rng.random() < 0.45:
            test = test.removeprefix("of ")
            return Clause(f"whose {value} is {test}", f"have {value} {test}")
        return having(f"{self._rng.choice(('a', ''))} {value} {test}", plural, self._rng)

    def _dated(self, path: Path, period: str, members: NounPhrase) -> Clause:
        """Return a clause for a date in a period: "hired in May", "with a hire date in May"."""
        rng, frame = self._rng, self._vocabulary.frame(path[-1], self._rng)
        if len(path) == 1 and frame.kind == "state" and frame.forward and frame.words:
            return being(f"{frame.words} {period}", members.plural, rng)
        if len(path) == 1 and self._is_only_date(path[0]) and rng.random() < 0.6:
            return being(f"{rng.choice(phrases.DATED)} {period}", members.plural, rng)
        return self._valued(self._attribute(path, members.noun), period, members.plural)

    def _is_only_date(self, hop: Hop) -> bool:
        """Return whether what has this date has no other, so that "when" is enough to name it."""
        relations = self._graph.schema.relations
        others = (h for h in self._graph.cooccurring(hop) if h != hop and h.direction == "forward")
        return all(relations[other.relation].kind != "date" for other in others)

    def _path_noun(self, path: Path) -> str:
        """Return a noun for where a side path leads."""
        words = []
        for hop in path:
            frame = self._vocabulary.frame(hop, self._rng, role=True)
            if frame.names_target:
                words.append(frame.words)
            elif hop.direction == "forward":
                words.append(self._vocabulary.words(hop))
            else:
                words.append(self._vocabulary.noun(hop, self._rng))
        return " ".join(words)

    def _subject(self, path: Path) -> Subject:
        """Return "dates" for a side path that ends in dates or times, and otherwise "general"."""
        return "dates" if self._vocabulary.question_word(path[-1]) == "when" else "general"
