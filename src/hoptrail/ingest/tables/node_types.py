"""The type nodes that tables and property graphs name."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from hoptrail.graph.iris import RDF_TYPE
from hoptrail.graph.vocabulary import split_words
from hoptrail.ingest.facts import Facts
from hoptrail.ingest.tables.cells import folded


def unique_id(id: str, taken: set[str]) -> str:
    """Return an id that is not in `taken`, with colons before it if need be, and add it there."""
    while id in taken:
        id = ":" + id
    taken.add(id)
    return id


class NodeTypes:
    """Gives nodes their types. A type's id is its label, unless that is among the ids `taken`."""

    def __init__(self, facts: Facts, taken: set[str]) -> None:
        self._facts = facts
        self._taken = taken
        self._types: dict[str, str] = {}

    def add(self, nodes: Sequence[str], labels: Sequence[str]) -> None:
        """Make each node an instance of the type with its label, in any letter case."""
        facts, types = self._facts, {}
        for label, _ in Counter(labels).most_common():
            if (key := folded(label)) not in self._types:
                self._types[key] = unique_id(label, self._taken)
                facts.names[facts.nodes[self._types[key]]] = split_words(label)
                facts.words[RDF_TYPE] = "instance of"  # "type" is a common name for a property
            types[label] = self._types[key]
        facts.add_edges(nodes, RDF_TYPE, [types[label] for label in labels])
