"""Show what a text links to, as plain data."""

from __future__ import annotations

from typing import Any

from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Hop, Node, Term
from hoptrail.linking.linker import Linker

_MAX_TERMS, _MAX_TYPES = 5, 3


def look_up(graph: Graph, text: str) -> list[dict[str, Any]]:
    """Return the mentions that a question with these words would have.

    Args:
        graph: Where they are sought.
        text: A name, an id or a whole question.

    Returns:
        A record for each, the best first: `mention` (its words), `kind`, `score`, `count` (of its
        terms) and `matches` (the first five of those).
    """
    linker = Linker(graph)
    found = []
    for mention in linker.link(text):
        # A quantity or a text is read whatever the graph holds, and may equal a hidden value.
        stated = mention.quantity or mention.kind == "text"
        hidden = stated and not graph.hops(graph.select(mention.terms))
        terms = () if hidden else mention.terms
        found.append((mention.text, mention.kind, round(mention.match[0], 4), terms))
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
            "matches": [_describe(graph, term) for term in terms[:_MAX_TERMS]],
        }
        for words, kind, score, terms in found
    ]


def _describe(graph: Graph, term: Term) -> dict[str, Any]:
    handle, schema = graph.select([term]), graph.schema
    if not isinstance(term, Node):
        relations = [schema.relations[hop.relation] for hop in graph.hops(handle)]
        return {"value": term.text, "relations": [r.words for r in relations if not r.label]}
    types = [
        graph.name(type_)
        for relation in schema.type_relations
        for type_ in graph.members(graph.follow(handle, Hop(relation)), _MAX_TYPES).items
        if type_ in schema.types
    ]
    return {
        "id": term.id,
        "name": graph.name(term),
        "types": list(filter(None, types)),
        "triples": graph.degree(term),
    }
