"""Sample a few nodes of each type and a triple of each relation, to show what a graph is like."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Hop, Node, Term

_MEMBERS = 12
_NAMES = 200
_MOST_EXAMPLES = 100  # relations, as each example may cost a server two queries


class TypeSample(NamedTuple):
    """A type, how many nodes have it directly, and those of them with the highest degrees."""

    node: Node
    instances: int
    members: list[Term]


def sample_type(graph: Graph, node: Node) -> TypeSample:
    """Count and sample a type's instances."""
    instances = graph.select([])
    for relation in graph.schema.type_relations:
        members = graph.follow(graph.select([node]), Hop(relation, "backward"))
        instances = graph.union(instances, members)
    return TypeSample(node, instances.size, graph.members(instances, _MEMBERS).items)


def sample_named(graph: Graph) -> dict[Term, str]:
    """Return nodes from all over the graph, with their names."""
    return {name.term: name.text for name in graph.names.sample(_NAMES) if name.role == "name"}


def sample_triples(graph: Graph, groups: Iterable[Iterable[Term]]) -> dict[str, tuple[Term, Term]]:
    """Return a subject and an object of each relation that is found around some groups of nodes."""
    found: dict[str, tuple[Term, Term]] = {}
    wanted = min(_MOST_EXAMPLES, sum(not r.hidden for r in graph.schema.relations.values()))
    for handle in map(graph.select, filter(None, groups)):
        for hop in graph.hops(handle):
            if len(found) < wanted and hop.relation not in found:
                edges = graph.edges(handle, hop, graph.follow(handle, hop), 1).items
                found |= {relation: (subject, end) for subject, relation, end in edges}
        if len(found) == wanted:
            break
    return found
