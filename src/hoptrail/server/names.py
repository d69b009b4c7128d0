"""Search for names as they are typed, and say in a few words what each node is."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

from hoptrail.graph import spelling
from hoptrail.graph.names import Name, NameIndex
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Hop, Node, Term

_WORDS = 12
_CANDIDATES = 200  # from each kind of match
_NEAR_WORDS, _SHORTEST_MISSPELLED = 3, 4
_FACTS, _LONGEST_FACT, _BUSY_HOP = 2, 60, 2000


def search_names(graph: Graph, text: str, limit: int) -> dict[str, Any]:
    """Return the nodes, and apart from them the values, whose names fit a text.

    Whole names come first, then those that begin with the text, then those that hold its words;
    among each, the highest degree. Misspellings are tried only where nothing else fits.

    Args:
        graph: Its name index is searched.
        text: A name, which may be unfinished, or a node's id.
        limit: The most nodes to return, and the most values.
    """
    nodes: dict[Node, str | None] = {}
    values: dict[str, None] = {}
    for term, name in _matches(graph, text.strip()):
        if isinstance(term, Node):
            nodes.setdefault(term, name)
        elif len(values) < limit:
            values[term.text] = None
        if len(nodes) == limit:
            break
    names = [
        {
            "id": node.id,
            "name": graph.name(node) or name or node.id,
            "description": _describe(graph, node),
            "matched": name or node.id,
        }
        for node, name in nodes.items()
    ]
    return {"names": names, "values": list(values)}


def _matches(graph: Graph, text: str) -> Iterator[tuple[Term, str | None]]:
    if not text:
        return
    index, words = graph.names, spelling.words(text)[:_WORDS]
    by_id = graph.select([Node(text)]).size > 0
    if by_id:
        yield Node(text), None
    found = [*index.keyed(spelling.key(text), _CANDIDATES), *index.completions(text, _CANDIDATES)]
    for name in found or (() if by_id else _respelled(index, words)):
        yield name.term, name.text
        # In the index of words, one entry stands for all equal names.
        yield from ((n.term, n.text) for n in index.keyed(spelling.key(name.text), _CANDIDATES))


def _respelled(index: NameIndex, words: list[str]) -> Iterator[Name]:
    for place, word in enumerate(words):
        if len(word) >= _SHORTEST_MISSPELLED:
            for near in index.near_words(word, 1 + (len(word) > 7))[:_NEAR_WORDS]:
                tried = [*words[:place], near, *words[place + 1 :]]
                yield from index.completions(" ".join(tried), _CANDIDATES)


def _describe(graph: Graph, node: Node) -> str:
    """Return what tells a node from others of its name: its type, and a few of its facts."""
    handle, schema = graph.select([node]), graph.schema

    def rank(hop: Hop) -> tuple[bool, bool, int, str]:
        gives_type = hop.relation in schema.type_relations and hop.direction == "forward"
        return not gives_type, hop.direction != "forward", hops[hop], hop.relation

    def facts() -> Iterator[str]:
        for hop in sorted(hops, key=rank):
            relation = schema.relations[hop.relation]
            if relation.label or relation.hidden or hops[hop] > _BUSY_HOP:
                continue
            ends = graph.members(graph.follow(handle, hop), 1).items
            if not ends or not (end := graph.name(ends[0])) or len(end) > _LONGEST_FACT:
                continue
            if hop.direction != "forward":
                yield f"{end} ({relation.words})"
            else:
                yield end if hop.relation in schema.type_relations else f"{relation.words}: {end}"

    hops = graph.hops(handle)
    return "; ".join(islice(facts(), _FACTS + 1))
