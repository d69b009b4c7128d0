"""The state that is shared while one plan is worded."""

from __future__ import annotations

import random
from collections.abc import Sequence

from hoptrail.english.meanings import Subject
from hoptrail.graph.terms import Path, Term
from hoptrail.synthesis.wording.vocabulary import Vocabulary


def placeholder(number: int) -> str:
    """Return the private-use character that stands for a name, so that no rule can alter it."""
    return chr(0xE000 + number)


class Writer:
    """The base of the writers of hops, of conditions and of whole questions.

    Args:
        vocabulary: The graph's words.
        rng: The source of every choice.
        names: Gains each name that the question holds, in the plan's order.
    """

    def __init__(self, vocabulary: Vocabulary, rng: random.Random, names: list[str]) -> None:
        self._vocabulary, self._rng, self._names = vocabulary, rng, names
        self._grammar, self._graph = vocabulary.grammar, vocabulary.grammar.graph

    def _name(self, terms: Sequence[Term]) -> str:
        """Record the name of some namesakes, and return its placeholder."""
        self._names.append(self._graph.name(terms[0]) or "")
        return placeholder(len(self._names) - 1)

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
