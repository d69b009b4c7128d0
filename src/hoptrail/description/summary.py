"""Summarise what hoptrail understood of a graph. docs/graphs.md lists the fields."""

from __future__ import annotations

from typing import Any, Protocol, runtime_checkable

from hoptrail.description.advice import find_warnings
from hoptrail.description.samples import TypeSample, sample_named, sample_triples, sample_type
from hoptrail.graph.protocol import Graph
from hoptrail.graph.schema import Relation, Schema
from hoptrail.graph.terms import Node, Term

_LISTED_TYPES = 100
_EXAMPLES = 3


@runtime_checkable
class _LocalGraph(Protocol):
    """A graph that can scan all of its triples cheaply, as the embedded store can."""

    def term_counts(self) -> dict[str, int]: ...

    def example_triples(self) -> dict[str, tuple[Term, Term]]: ...


def summarise(graph: Graph) -> dict[str, Any]:
    """Return a graph's counts, its commonest types, its relations and its warnings, as JSON data.

    Args:
        graph: Only an imported one has a count of `literals`, and an example of every relation.
    """
    schema = graph.schema
    types = [sample_type(graph, node) for node in schema.types[:_LISTED_TYPES]]
    named = sample_named(graph)
    examples = sample_triples(graph, [*(sample.members for sample in types), list(named)])
    relations = sorted(schema.relations.values(), key=lambda r: (r.hidden, -r.triples))
    counts = {"triples": schema.triples, "nodes": schema.nodes, "relations": len(relations)}
    if isinstance(graph, _LocalGraph):
        counts |= graph.term_counts()
        examples = graph.example_triples() | examples
    else:
        counts["named_nodes"] = graph.names.named()
    return {
        **counts,
        "types": len(schema.types),
        "unused_types": len(schema.unused_types),
        "ontology_triples": schema.ontology_triples,
        "type_details": [_type(graph, sample) for sample in types],
        "relation_details": [_relation(graph, r, examples.get(r.id)) for r in relations],
        "warnings": find_warnings(graph, types, named, counts["named_nodes"]),
    }


def _type(graph: Graph, sample: TypeSample) -> dict[str, Any]:
    return {
        "id": sample.node.id,
        "name": graph.name(sample.node),
        "synonyms": list(graph.schema.type_synonyms.get(sample.node.id, ())),
        "instances": sample.instances,
        "examples": [_show(graph, member) for member in sample.members[:_EXAMPLES]],
    }


def _relation(
    graph: Graph, relation: Relation, example: tuple[Term, Term] | None
) -> dict[str, Any]:
    return {
        "id": relation.id,
        "words": relation.words,
        "synonyms": list(relation.synonyms),
        "triples": relation.triples,
        "subjects": relation.sources,
        "objects": relation.targets,
        "kind": relation.kind,
        "label": relation.label,
        "gives": _gives(graph.schema, relation),
        "symmetric": relation.symmetric,
        "hierarchy": relation.hierarchy,
        "hidden": relation.hidden,
        "example": [_show(graph, term) for term in example] if example else None,
        "example_parsed": example is not None and graph.value(example[1]) is not None,
    }


def _gives(schema: Schema, relation: Relation) -> str | None:
    if relation.id in schema.type_relations:
        return "types"
    if relation.id in schema.subclass_relations:
        return "subclasses"
    return "names" if relation.label else None


def _show(graph: Graph, term: Term) -> str:
    return graph.describe(term) if isinstance(term, Node) else term.text
