"""Set operations along paths and type hierarchies, on top of the graph protocol."""

from collections.abc import Callable, Iterable
from functools import reduce
from itertools import accumulate

from hoptrail.graph.protocol import Graph, Handle
from hoptrail.graph.terms import Hop, Path, ValueKind

HopMap = Callable[[Hop], Hop]


def walk(graph: Graph, members: Handle, path: Path) -> Handle:
    """Return the ends of a path.

    Args:
        graph: The graph that the members belong to.
        members: Where the path begins.
        path: The hops to follow in turn. An empty path ends at the members.
    """
    return reduce(graph.follow, path, members)


def layers(graph: Graph, members: Handle, path: Path) -> list[Handle]:
    """Return the members, and then the set after each hop of a path."""
    return list(accumulate(path, graph.follow, initial=members))


def reverse(path: Path) -> Path:
    """Return the path that leads back."""
    return tuple(hop.reverse() for hop in reversed(path))


def path_kind(graph: Graph, path: Path) -> ValueKind:
    """Return the kind of value that a path's last relation holds; "number" if that is unknown."""
    relation = graph.schema.relations.get(path[-1].relation) if path else None
    return relation.kind if relation and relation.kind else "number"


def values_of_kind(graph: Graph, members: Handle, kind: ValueKind) -> Handle:
    """Return the members that were parsed as a number, a date or a time."""
    least = graph.extreme(members, kind, largest=False)
    return graph.compare(members, ">=", least) if least else graph.select(())


def union(graph: Graph, sets: list[Handle]) -> Handle:
    """Return the members of any of the sets."""
    return reduce(graph.union, sets) if sets else graph.select(())


def follow_any(graph: Graph, members: Handle, hops: Iterable[Hop]) -> Handle:
    """Return where any one of the hops leads."""
    return union(graph, [graph.follow(members, hop) for hop in hops])


def breadth_first(graph: Graph, start: Handle, hops: list[Hop]) -> list[Handle]:
    """Return the terms at each distance from the start, 0 first, by any of the hops."""
    levels, seen = [start], start
    while (fresh := graph.subtract(follow_any(graph, levels[-1], hops), seen)).size:
        levels.append(fresh)
        seen = graph.union(seen, fresh)
    return levels


def with_subtypes(graph: Graph, types: Handle) -> Handle:
    """Return the types and all their subtypes."""
    narrower = [Hop(relation, "backward") for relation in graph.schema.subclass_relations]
    return union(graph, breadth_first(graph, types, narrower))


def instances_of(graph: Graph, types: Handle) -> Handle:
    """Return the nodes of some types.

    Args:
        graph: Its schema names the type and subclass relations.
        types: Their subtypes count too, at any depth.
    """
    typed = [Hop(relation, "backward") for relation in graph.schema.type_relations]
    return follow_any(graph, with_subtypes(graph, types), typed)
