"""The vocabulary that graphs and plans share: terms, hops and parsed values."""

from __future__ import annotations

import typing
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat

Direction = typing.Literal["forward", "backward", "both"]
ValueKind = typing.Literal["number", "date", "time"]
Comparison = typing.Literal["=", "<", "<=", ">", ">="]
Measure = typing.Literal["value", "count", "sum"]

_OPPOSITE: dict[Direction, Direction] = {
    "forward": "backward",
    "backward": "forward",
    "both": "both",
}


@dataclass(frozen=True, slots=True)
class Node:
    """A node, by the id or full IRI that its source used."""

    id: str


def nodes_of(ids: Sequence[str]) -> list[Term]:
    """`map(Node, ids)` without the constructor, which is slow in a frozen class."""
    nodes: list[Term] = list(map(object.__new__, repeat(Node, len(ids))))
    deque(map(vars(Node)["id"].__set__, nodes, ids), maxlen=0)
    return nodes


@dataclass(frozen=True, slots=True)
class Literal:
    """A value, spelled as in its source. A plain string has no datatype."""

    text: str
    datatype: str = ""
    language: str = ""


Term = Node | Literal
Triple = tuple[Node, str, Term]


class Hop(typing.NamedTuple):
    """One relation, taken in a direction: once, or with `repeat` one or more times."""

    relation: str
    direction: Direction = "forward"
    repeat: bool = False

    def reverse(self) -> Hop:
        """The hop that leads back."""
        return Hop(self.relation, _OPPOSITE[self.direction], self.repeat)


Path = tuple[Hop, ...]


@dataclass(frozen=True, slots=True)
class Quantity:
    """A number, date or time to compare with: a point, or the period `low <= v < high`.

    Dates are seconds since 1970-01-01 UTC, and times are seconds since midnight. A stored date
    counts as its first instant. With `high == low` the quantity is a point, and comparisons
    are the usual ones. Against a period, `=` is inside it, `<` before it, `>` after it, and
    `<=` and `>=` include it: so "after 2009" begins with 2010.
    """

    kind: ValueKind
    low: float
    high: float
    text: str
