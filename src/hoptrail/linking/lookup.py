"""What a text links to, as plain data."""

from __future__ import annotations

from typing import Any

from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Hop, Node, Term
from hoptrail.linking.linker import Linker

_TERMS, _TYPES = 5, 3


def look_up(graph: Graph, text: str) -> list[dict[str, Any]]:
    """The mentions that a question with these words would have, the best first."""
    linker = Linker(graph)
    found = [
        (
            m.text,
            m.kind,
            round(m.match[0], 4),
            _reachable(graph, m.terms) if m.quantity else m.terms,
        )
        for m in linker.link(text)
    ]
    # A topic may also be given by its id, or by a name that has no letters.
    seen = {term for *_, terms in found for term in terms}
    if terms := tuple(term for term in linker.resolve(text.strip()) if term not in seen):
        found.insert(0, (text, "entity" if isinstance(terms[0], Node) else "value", 1.0, terms))
    return [
        {
            "mention": words,
            "kind": kind,
            "score": score,
            "count": len(terms),
            "matches": [_match(graph, term) for term in terms[:_TERMS]],
        }
        for words, kind, score, terms in found
    ]


def _reachable(graph: Graph, values: tuple[Term, ...]) -> tuple[Term, ...]:
    """A quantity is read whatever the graph holds, and may equal a value that is hidden."""
    return values if graph.hops(graph.select(values)) else ()


def _match(graph: Graph, term: Term) -> dict[str, Any]:
    handle, schema = graph.select([term]), graph.schema
    if not isinstance(term, Node):
        relations = [schema.relations[hop.relation] for hop in graph.hops(handle)]
        return {"value": term.text, "relations": [r.words for r in relations if not r.label]}
    types = [
        graph.name(type_)
        for relation in schema.type_relations
        for type_ in graph.members(graph.follow(handle, Hop(relation)), _TYPES).items
        if type_ in schema.types
    ]
    return {
        "id": term.id,
        "name": graph.name(term),
        "types": list(filter(None, types)),
        "triples": graph.degree(term),
    }
