"""What hoptrail understood of a graph, as plain data."""

from __future__ import annotations

from typing import Any

import numpy as np

from hoptrail.graph.embedded import EmbeddedGraph
from hoptrail.graph.terms import Hop, Node

_LISTED_TYPES = 100


def summarise(graph: EmbeddedGraph) -> dict[str, Any]:
    """A graph's counts, its commonest types, and its relations, the most used first."""
    schema = graph.schema
    return {
        "triples": schema.triples,
        "nodes": schema.nodes,
        "relations": len(schema.relations),
        "named_nodes": int(np.count_nonzero(np.diff(graph.arrays.name_offsets))),
        "literals": len(graph.arrays.values) - schema.nodes,
        "types": len(schema.types),
        "type_details": [_type(graph, node) for node in schema.types[:_LISTED_TYPES]],
        "relation_details": sorted(_relations(graph), key=lambda entry: -entry["triples"]),
    }


def _type(graph: EmbeddedGraph, node: Node) -> dict[str, Any]:
    instances = graph.select([])
    for relation in graph.schema.type_relations:
        members = graph.follow(graph.select([node]), Hop(relation, "backward"))
        instances = graph.union(instances, members)
    return {"id": node.id, "name": graph.name(node), "instances": instances.size}


def _relations(graph: EmbeddedGraph) -> list[dict[str, Any]]:
    arrays, relations = graph.arrays, graph.schema.relations
    slots = 2 * len(relations)
    first = np.full(slots, len(arrays.group_keys))
    np.minimum.at(first, arrays.group_keys % slots, np.arange(len(arrays.group_keys)))
    return [
        {
            "id": relation.id,
            "words": relation.words,
            "triples": relation.triples,
            "subjects": relation.sources,
            "objects": relation.targets,
            "kind": relation.kind,
            "label": relation.label,
            "example": [
                _show(graph, int(arrays.group_keys[group]) // slots),
                _show(graph, int(arrays.targets[arrays.group_offsets[group]])),
            ],
        }
        for relation, group in zip(relations.values(), first[::2], strict=True)
    ]


def _show(graph: EmbeddedGraph, index: int) -> str:
    term = graph.term(index)
    return (graph.name(term) or term.id) if isinstance(term, Node) else term.text
