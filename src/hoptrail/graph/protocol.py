"""The `Graph` protocol: all that the rest of hoptrail may ask of a store or an endpoint.

A plan runs as operations on sets of terms. The sets stay inside the graph, as handles, and only
`Graph.members` turns one into terms:

    heat = graph.select(graph.names.exact("Heat"))
    actors = graph.follow(heat, Hop("cast_member"))
    names = [graph.name(actor) for actor in graph.members(actors, 10).items]
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

from hoptrail.graph.names import NameIndex
from hoptrail.graph.positions import PositionalGraph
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
    """A set of terms, which only the graph that made it can read. Equal sets are equal handles."""

    @property
    def size(self) -> int:
        """The number of members."""

    @property
    def complete(self) -> bool:
        """Whether no cap has cut it short, nor any set that it was made from."""

    def __hash__(self) -> int:
        """Hash by the members, so that a handle can be a cache key."""


class Listing(NamedTuple, Generic[T]):
    """The first items of a result.

    Attributes:
        items: At most as many as were asked for.
        complete: Nothing was left out, by that limit or by a cap.
    """

    items: list[T]
    complete: bool


class Order(NamedTuple):
    """How to rank the members of a set, by what a path leads to from each.

    Attributes:
        path: The hops from a member to its *ends*. With none, a member is its own end.
        by: "value" is the best of the ends' values: the largest when descending. "count" is the
            number of distinct ends, which may be 0. "sum" adds the values, once for each distinct
            pair of a last subject and a value. A member with no value has no "value" or "sum" key.
        descending: The largest key comes first.
        kind: Values of any other kind are ignored.
    """

    path: Path
    by: Measure = "value"
    descending: bool = True
    kind: ValueKind = "number"


class DistanceHeuristic(Protocol):
    """Distances to a set of goals, by which training steers its search towards known answers.

    A distance may be too large, since hubs are not expanded, but is never too small.
    """

    def distance(self, handle: Handle) -> int:
        """Return the fewest hops from a member of a set to a goal.

        Args:
            handle: If it is empty or out of range, the result is one more than the range.
        """

    def hop_distances(self, handle: Handle) -> Mapping[Hop, int]:
        """Return, for each single hop that members have, the distance of the set it leads to.

        Args:
            handle: Of a large set, only some of the nearest members are looked at.
        """


class Graph(PositionalGraph, Protocol):
    """Set algebra over a graph. `EmbeddedGraph` and `EndpointGraph` give the same results.

    A relation or term that the graph lacks is no error: it leads to the empty set. A *single* hop
    goes forward or backward, once; the others go both ways or repeat. An endpoint may cap a large
    set, and then says so in `Handle.complete`, and may raise `HoptrailError` from any method.
    """

    @property
    def schema(self) -> Schema:
        """Its relations, types and counts, with its description applied."""

    @property
    def names(self) -> NameIndex:
        """The index that finds terms by their names and values."""

    def name(self, term: Term) -> str | None:
        """Return a node's preferred name, or a literal's text.

        Args:
            term: A type is named by its description's words, if it has any.

        Returns:
            None for a node that has no name, or that the graph lacks.
        """

    def degree(self, term: Term) -> int:
        """Return how many triples hold a term.

        Args:
            term: It counts as a subject and as an object.

        Returns:
            0 where the graph lacks it, or where an endpoint's survey did not count it.
        """

    def value(self, term: Term) -> Quantity | None:
        """Return the number, date or time that a literal was parsed as.

        Args:
            term: A term of this graph.

        Returns:
            A point (`low == high`), or None for a node or for plain text.
        """

    def prefetch(self, handles: Iterable[Handle], moves: Iterable[tuple[Handle, Hop]] = ()) -> None:
        """Announce calls that will follow, so that an endpoint can batch them. No result changes.

        Args:
            handles: Sets whose `hops` will be asked for.
            moves: Arguments with which `follow` will be called. Both may be lazy: a graph that
                gains nothing never iterates them.
        """

    def select(self, terms: Iterable[Term]) -> Handle:
        """Return the set of some terms.

        Args:
            terms: Repeats, and terms that the graph lacks, are dropped.
        """

    def members(self, handle: Handle, limit: int, order: Order | None = None) -> Listing[Term]:
        """List the members of a set.

        Args:
            handle: A set from this graph.
            limit: The most members to return.
            order: What to sort by first. Members with no key come last.

        Returns:
            The members by `order`, then by falling degree, then by id.
        """

    def holders(self, hop: Hop, limit: int) -> list[Term]:
        """Return a sample of the terms from which a hop leads somewhere.

        Args:
            hop: A single hop.
            limit: The most terms to return.

        Returns:
            Terms in a repeatable order: from all over the graph where that is cheap, and otherwise
            the first found.
        """

    def follow(self, handle: Handle, hop: Hop) -> Handle:
        """Return the set of all terms that a hop leads to from any member.

        Args:
            handle: Where to start.
            hop: One that repeats is taken one or more times, so it reaches a member only by an
                edge.
        """

    def neighbours(self, handle: Handle, hops: Sequence[Hop]) -> Handle:
        """Return the set of all terms that any of some hops leads to from any member.

        Args:
            handle: Where to start.
            hops: None of them repeats.
        """

    def having(self, handle: Handle, hop: Hop, ends: Handle) -> Handle:
        """Return the members from which a hop leads to at least one of some terms.

        Args:
            handle: The set to filter.
            hop: Taken from each member, in any of its forms.
            ends: The terms to reach.
        """

    def union(self, first: Handle, second: Handle) -> Handle:
        """Return the members of either set."""

    def intersect(self, first: Handle, second: Handle) -> Handle:
        """Return the members of both sets."""

    def subtract(self, first: Handle, second: Handle) -> Handle:
        """Return the members of the first set that the second lacks."""

    def compare(self, handle: Handle | None, test: Comparison, quantity: Quantity) -> Handle:
        """Return the literals whose parsed values pass a comparison.

        Args:
            handle: The set to filter, or None for every term of the graph.
            test: With the member on its left. `Quantity` says how it treats a period.
            quantity: Values of another kind never pass.
        """

    def extreme(self, handle: Handle, kind: ValueKind, largest: bool) -> Quantity | None:
        """Return the largest or smallest value among a set's own members.

        Args:
            handle: A set of literals. Other members are ignored.
            kind: Values of another kind are ignored.
            largest: False asks for the smallest.

        Returns:
            A point, or None if no member has such a value.
        """

    def top(self, handle: Handle, order: Order, first: int, last: int) -> Handle:
        """Return the members in a range of ranks, and all that tie with them.

        Args:
            handle: The set to rank.
            order: Members with no key under it have no rank.
            first: The best rank to keep, counted from 1.
            last: The worst rank to keep.
        """

    def total(self, handle: Handle, path: Path) -> tuple[float, int]:
        """Add up the numbers that a path leads to, or the seconds of a relation of durations.

        Args:
            handle: Where the path starts.
            path: At least one hop.

        Returns:
            The sum, and how many numbers went into it. Each distinct pair of a last subject and a
            number counts once, so two equal salaries are both added.
        """

    def edges(self, sources: Handle, hop: Hop, targets: Handle, limit: int) -> Listing[Triple]:
        """List the triples by which one use of a hop leads from one set to another.

        Args:
            sources: Where the hop starts.
            hop: Its `repeat` is ignored.
            targets: Where it must end.
            limit: The most triples to return.

        Returns:
            Triples as they are stored, so a backward hop's have their subjects in `targets`.
        """

    def hops(self, handle: Handle) -> Mapping[Hop, int]:
        """Return the single hops that lead somewhere from a set, with how many triples each has.

        Args:
            handle: If it is very large, an endpoint looks at a sample.

        Returns:
            No hop of a hidden relation. The mapping may be cached, and must not be changed.
        """

    def cooccurring(self, hop: Hop) -> Mapping[Hop, float]:
        """Return the hops that most often lead from the same terms as a given hop.

        Args:
            hop: Its `repeat` is ignored.

        Returns:
            For each other single hop, the share of this hop's sources that have it too, as measured
            over the whole graph. Label relations and hidden ones are left out.
        """

    def common_values(self, handle: Handle, limit: int) -> Sequence[tuple[Hop, Term, float]]:
        """Return category-like values, such as a genre, that some members have and others lack.

        Args:
            handle: A large set is judged from a sample.
            limit: The most values to return.

        Returns:
            A forward hop, its value and the share of members that have it; the most widely used
            first.
        """

    def distance_heuristic(self, goals: Handle) -> DistanceHeuristic:
        """Return a heuristic for the distance from any set to some goals.

        Args:
            goals: In training, a question's known answers.
        """

    def describe(self, node: Node) -> str:
        """Return a node in a few words, to show to a user.

        Args:
            node: One with no name is given by its type or id, and up to three of its values.
        """


def describe_node(graph: Graph, node: Node) -> str:
    """Implement `Graph.describe` by the protocol's other methods.

    Args:
        graph: Any implementation.
        node: One with no name is given by its type or id, and up to three of its values.
    """
    if name := graph.name(node):
        return name
    handle = graph.select([node])
    types, facts = [], []
    for hop in (hop for hop in graph.hops(handle) if hop.direction == "forward"):
        end = graph.members(graph.follow(handle, hop), 1).items[0]
        if name := graph.name(end):
            if hop.relation in graph.schema.type_relations:
                types.append(name)
            else:
                fact = f"{graph.schema.relations[hop.relation].words}: {name}"
                facts.append((isinstance(end, Node), len(name) > 30, fact))
    shown = "; ".join(fact for *_, fact in sorted(facts)[:3])
    head = types[0] if types else node.id
    return f"{head} ({shown})" if shown else head
