"""What the rest of hoptrail may ask of a graph."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

from hoptrail.graph.names import NameIndex
from hoptrail.graph.schema import Schema
from hoptrail.graph.terms import (
    Comparison,
    Hop,
    Measure,
    Node,
    Path,
    Quantity,
    Term,
    Triple,
    ValueKind,
)

T = TypeVar("T")


class Handle(Protocol):
    """A set of terms. Only the graph that made it can look inside; equal sets are equal handles."""

    @property
    def size(self) -> int:
        """How many members it has."""

    @property
    def complete(self) -> bool:
        """No cap has cut it short, nor any set that it was made from."""

    def __hash__(self) -> int:
        """By its members."""


class Listing(NamedTuple, Generic[T]):
    """Some items, and whether they are all that there are."""

    items: list[T]
    complete: bool


class Order(NamedTuple):
    """A key for each member, from the ends of its side path.

    `value` is the best of its ends' values of `kind`: the largest when descending. `count` is its
    number of distinct ends, which may be 0. `sum` adds the values of `kind`, once for each distinct
    pair of a last subject and a value. A member with no value has no `value` or `sum` key.
    """

    path: Path
    by: Measure = "value"
    descending: bool = True
    kind: ValueKind = "number"


class DistanceHeuristic(Protocol):
    """How far terms lie from a set of goals. Training uses it to steer towards known answers."""

    def distance(self, handle: Handle) -> int:
        """The fewest hops from a member to a goal, or a number above the compass's reach."""

    def hop_distances(self, handle: Handle) -> Mapping[Hop, int]:
        """The distance of the set that each single hop leads to."""


class Graph(Protocol):
    """Set algebra over a graph. A relation or term that the graph lacks leads to nothing."""

    @property
    def schema(self) -> Schema:
        """Its relations, types and counts."""

    @property
    def names(self) -> NameIndex:
        """The index of its names and values."""

    def name(self, term: Term) -> str | None:
        """A node's preferred name, or a literal's text."""

    def degree(self, term: Term) -> int:
        """How many triples hold the term."""

    def value(self, term: Term) -> Quantity | None:
        """What a literal was parsed as, as a point."""

    def prefetch(self, handles: Iterable[Handle], moves: Iterable[tuple[Handle, Hop]] = ()) -> None:
        """A hint that the sets' hops and the moves' ends will be asked for. It changes no result.

        A graph on a server fetches them together. One that gains nothing never reads the arguments.
        """

    def select(self, terms: Iterable[Term]) -> Handle:
        """Those of the terms that the graph holds."""

    def members(self, handle: Handle, limit: int, order: Order | None = None) -> Listing[Term]:
        """Up to `limit` members: by `order`, then the best connected first, then by id."""

    def holders(self, hop: Hop, limit: int) -> list[Term]:
        """Up to `limit` terms that have a single forward or backward hop, in a repeatable order.

        They come from all over the graph where that is cheap, and otherwise are the first found.
        """

    def follow(self, handle: Handle, hop: Hop) -> Handle:
        """Where the hop leads from any member."""

    def having(self, handle: Handle, hop: Hop, ends: Handle) -> Handle:
        """The members from which the hop leads to one of the ends."""

    def union(self, first: Handle, second: Handle) -> Handle:
        """The members of either."""

    def intersect(self, first: Handle, second: Handle) -> Handle:
        """The members of both."""

    def subtract(self, first: Handle, second: Handle) -> Handle:
        """The members of the first that the second lacks."""

    def compare(self, handle: Handle | None, test: Comparison, quantity: Quantity) -> Handle:
        """The members whose value is of the quantity's kind and passes. None means every term."""

    def extreme(self, handle: Handle, kind: ValueKind, largest: bool) -> Quantity | None:
        """The largest or smallest value of a kind among the members, as a point."""

    def top(self, handle: Handle, order: Order, first: int, last: int) -> Handle:
        """The members in places `first` to `last`, counted from 1, and all that tie with them."""

    def total(self, handle: Handle, path: Path) -> tuple[float, int]:
        """The sum and count of the numbers at a path's end, each last subject's counted once."""

    def edges(self, sources: Handle, hop: Hop, targets: Handle, limit: int) -> Listing[Triple]:
        """The triples, as stored, by which one use of the hop leads from sources to targets."""

    def hops(self, handle: Handle) -> Mapping[Hop, int]:
        """The single forward and backward hops that members have, with how many triples each.

        For a very large set on a server, they come from a sample.
        """

    def cooccurring(self, hop: Hop) -> Mapping[Hop, float]:
        """What else the terms that have this hop most often have, with the share that do."""

    def common_values(self, handle: Handle, limit: int) -> Sequence[tuple[Hop, Term, float]]:
        """Category-like values that some members have and others lack, with the share that do."""

    def distance_heuristic(self, goals: Handle) -> DistanceHeuristic:
        """Distances to the goals."""

    def describe(self, node: Node) -> str:
        """A node in a few words: its name, or else its type and values."""
