"""The data that graphs and plans share: terms, hops and parsed values."""

from __future__ import annotations

import typing
from dataclasses import dataclass

Direction = typing.Literal["forward", "backward", "both"]
ValueKind = typing.Literal["number", "date", "time", "duration"]
Comparison = typing.Literal["=", "<", "<=", ">", ">="]
Measure = typing.Literal["value", "count", "sum"]

# The kinds that can be added up. The others are points in time.
AMOUNTS: tuple[ValueKind, ...] = ("number", "duration")

_OPPOSITE: dict[Direction, Direction] = {
    "forward": "backward",
    "backward": "forward",
    "both": "both",
}


@dataclass(frozen=True, slots=True)
class Node:
    """A node of a graph.

    Attributes:
        id: The id or full IRI that its source used. Its name is `Graph.name`.
    """

    id: str


@dataclass(frozen=True, slots=True)
class Literal:
    """A value at the end of a triple.

    Attributes:
        text: Spelled as in its source. `values.parse_value` says what it means.
        datatype: An IRI, or "" for a plain string.
        language: A language tag, or "".
    """

    text: str
    datatype: str = ""
    language: str = ""


Term = Node | Literal
Triple = tuple[Node, str, Term]


class Hop(typing.NamedTuple):
    """A relation with a direction.

    Attributes:
        relation: Its id in `Schema.relations`.
        direction: "forward" goes from subject to object, and "both" is the union of the two ways.
        repeat: It is taken one or more times, instead of once.
    """

    relation: str
    direction: Direction = "forward"
    repeat: bool = False

    def reverse(self) -> Hop:
        """Return the hop that leads back."""
        return Hop(self.relation, _OPPOSITE[self.direction], self.repeat)


Path = tuple[Hop, ...]


@dataclass(frozen=True, slots=True)
class Quantity:
    """A value to compare with: a point, or the period `low <= v < high`.

    Dates are seconds since 1970-01-01 UTC, times are seconds since midnight, and durations are
    seconds. A stored date counts as its first instant. Against a period, `=` is inside it, `<`
    before it, `>` after it, and `<=` and `>=` include it: so "after 2009" begins with 2010.

    Attributes:
        kind: It compares only with values of this kind.
        low: The point, or the start of the period.
        high: The end of the period. For a point it equals `low`.
        text: How the question or the graph spells it.
        digits: The number in full, where `low` may be rounded. See `long_numbers`.
    """

    kind: ValueKind
    low: float
    high: float
    text: str
    digits: str = ""
