"""Collect how a property graph holds its data, so that plans can be written as Cypher on it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from hoptrail.graph.sources import (
    Naming,
    SourceProperty,
    SourcePropertyGraph,
    SourceRelationship,
    Storage,
)
from hoptrail.ingest.tables.cells import folded

# By a declared type in lower case, as neo4j-admin and GraphML spell them.
STORAGES: dict[str, Storage] = {
    **dict.fromkeys(("string", "char"), "text"),
    **dict.fromkeys(("int", "integer", "long", "short", "byte"), "integer"),
    **dict.fromkeys(("float", "double"), "decimal"),
    **dict.fromkeys(("date", "datetime", "localdatetime"), "date"),
    "boolean": "boolean",
}


class NodeNames(NamedTuple):
    """How some nodes are named.

    Attributes:
        keys: Those of their properties that name any node of the graph.
        chosen: The keys that name these, or none.
    """

    keys: frozenset[str]
    chosen: tuple[str, ...]


class PropertyGraphRecorder:
    """Takes what a reader finds, in any order.

    Attributes:
        nodes: How all nodes are named.
        holders: By a property's key, how the nodes that have it are.
        labels: Likewise by label.
        starts: Likewise by a type of relationship, for the nodes that it begins at.
        ends: Likewise for those that it ends at.
        directed: By such a type, whether its relationships are.
    """

    def __init__(self) -> None:
        self.nodes: set[NodeNames] = set()
        self.holders, self.labels, self.starts, self.ends = (
            defaultdict[str, set[NodeNames]](set) for _ in range(4)
        )
        self.directed = defaultdict[str, set[bool]](set)
        self._properties = defaultdict[str | None, dict[str, SourceProperty]](dict)

    def add_property(self, type: str | None, key: str, found: SourceProperty) -> None:
        """Record a property of the relationships of a type, or with None of nodes."""
        self._properties[type][key] = found

    def source(self, id_key: str | None = None) -> SourcePropertyGraph:
        """Return what was recorded, given the property that a node's id is kept in, if any."""
        relationships = {
            type: SourceRelationship(
                self._properties[type],
                _naming(self.starts[type]),
                _naming(self.ends[type]),
                self.directed[type] == {False},
            )
            for type in _spelled_once(self.starts)
            if len(self.directed[type]) < 2
        }
        return SourcePropertyGraph(
            naming=_naming(self.nodes),
            properties=self._properties[None],
            holders={key: _naming(own) for key, own in self.holders.items()},
            labels={label: _naming(self.labels[label]) for label in _spelled_once(self.labels)},
            relationships=relationships,
            id_key=id_key,
        )


def _spelled_once(words: Collection[str]) -> list[str]:
    spellings = Counter(map(folded, words))
    return sorted(word for word in words if spellings[folded(word)] == 1)


def _naming(nodes: Iterable[NodeNames]) -> Naming | None:
    """Return an order of keys in which each node's first is the one that names it, if any is."""
    left, order = set(nodes), []
    while choices := sorted({own.chosen for own in left} - {()}):
        for choice in choices:
            having = {own for own in left if own.keys.intersection(choice)}
            if having and all(own.chosen == choice for own in having):
                order.append(choice)
                left -= having
                break
        else:
            return None
    return tuple(order)
