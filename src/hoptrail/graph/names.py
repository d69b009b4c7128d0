"""Lookups of a graph's terms by the names and values that a question may use for them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

from hoptrail.graph.terms import Term

Role = Literal["name", "alias", "value", "type", "unused"]


class Name(NamedTuple):
    """One text by which a term can be found.

    Attributes:
        text: As the source spells it.
        term: The node that bears it, or the literal that it spells.
        degree: How many triples hold the term.
        role: A node's preferred "name", its "alias", a literal's "value", or the name of a "type".
            An ontology's class with no instances is "unused", and is found only by its whole name.
    """

    text: str
    term: Term
    degree: int
    role: Role


class NameIndex(Protocol):
    """The index of a graph's names and values. Threads and forked processes may share it.

    A *key* is a result of `spelling.key`, and a *word* is one of `spelling.words`. Names come back
    with the highest degree first, so a limit keeps the likeliest.
    """

    def exact(self, text: str) -> list[Term]:
        """Return every node with this name or alias and every literal so spelled, in any case.

        Underscores count as spaces. Punctuation and accents count as written.
        """

    def keyed(self, key: str, limit: int = -1) -> list[Name]:
        """Return up to `limit` names that have this key, or with -1 all of them."""

    def next_key(self, key: str) -> str:
        """Return the first key that does not sort before this one, or "" if there is none."""

    def containing(self, words: Sequence[str], limit: int) -> list[Name]:
        """Return names that hold all of the words: of equal names, that of the highest degree."""

    def completions(self, text: str, limit: int) -> list[Name]:
        """Return names for a text that may be unfinished, up to `limit` of each kind.

        First come those that begin with it, then those with its words, the last one as a prefix.
        """

    def abbreviated(self, initials: str, limit: int, longer: bool = False) -> list[Name]:
        """Return names with these initials, or with `longer` names whose initials begin so."""

    def frequency(self, word: str) -> int:
        """Return how many different names hold a word."""

    def near_words(self, word: str, edits: int) -> list[str]:
        """Return other words within some edits: the nearest first, then the most frequent.

        Only words that share its start or its end are tried, which misses none at one edit.
        """

    def size(self) -> int:
        """Return the number of entries."""

    def named(self) -> int:
        """Return how many nodes have an entry."""

    def sample(self, limit: int) -> list[Name]:
        """Return preferred names of nodes, evenly spread from the highest degree to the lowest."""
