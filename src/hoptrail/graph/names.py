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
        """Return every node with a name or alias, and every literal so spelled.

        Args:
            text: Case is ignored, and underscores count as spaces. Punctuation and accents count.
        """

    def keyed(self, key: str, limit: int = -1) -> list[Name]:
        """Return the names that have a key.

        Args:
            key: It must match whole.
            limit: The most names to return, or -1 for all.
        """

    def next_key(self, key: str) -> str:
        """Return the first key that does not sort before a text, or "" if there is none.

        Args:
            key: It need not be in the index, so this tells whether any key begins with it.
        """

    def containing(self, words: Sequence[str], limit: int) -> list[Name]:
        """Return the names that hold all of some words.

        Args:
            words: In any order. With none, nothing is found.
            limit: The most names to return. Of equal names, only that of the highest degree counts.
        """

    def completions(self, text: str, limit: int) -> list[Name]:
        """Return the names that begin with a text, and then those that hold its words.

        Args:
            text: Its last word may be unfinished.
            limit: The most names to return of each of the two kinds.
        """

    def abbreviated(self, initials: str, limit: int, longer: bool = False) -> list[Name]:
        """Return the names that have some initials.

        Args:
            initials: As `spelling.initials` gives them.
            limit: The most names to return.
            longer: Names whose initials only begin so are found too.
        """

    def frequency(self, word: str) -> int:
        """Return how many different names hold a word.

        Args:
            word: One that no name holds gives 0.
        """

    def near_words(self, word: str, edits: int) -> list[str]:
        """Return the words that are spelled like a word: the nearest, then the most frequent first.

        Args:
            word: Only others that share its start or its end are tried, which misses none at one
                edit.
            edits: The most insertions, deletions, substitutions and swaps of neighbours.
        """

    def size(self) -> int:
        """Return the number of entries."""

    def named(self) -> int:
        """Return how many nodes have an entry."""

    def sample(self, limit: int) -> list[Name]:
        """Return preferred names of nodes, evenly spread from the highest degree to the lowest.

        Args:
            limit: The most names to return.
        """
