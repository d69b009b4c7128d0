"""Hints that go with a doubtful answer: namesakes, near names, and the relations that exist."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence

from rapidfuzz import fuzz

from hoptrail.answering.answer import Json
from hoptrail.graph import spelling
from hoptrail.graph.protocol import Graph, Handle
from hoptrail.graph.terms import Hop, Node, Term
from hoptrail.linking.scoring import EITHER, MatchFeatures
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import State

_NAMESAKES, _NEAR_NAMES, _KNOWN, _FACTS = 6, 5, 12, 2
_WORDS, _SPELLINGS, _NAMES_PER_WORD = 4, 6, 20
_MIN_SIMILARITY = 55


def namesakes(space: PlanSpace, state: State, cited: Container[str]) -> Iterator[Json]:
    """Yield the nodes that share a name which the plan uses. `cited` has its evidence's ids."""
    graph = space.graph
    for mention in space.used(state):
        if mention.kind != "entity":
            continue
        same = (m for m in space.mentions if m.text == mention.text and mention.terms[0] in m.terms)
        nodes = [t for t in max((m.terms for m in same), key=len) if isinstance(t, Node)]
        if len(nodes) < 2 or MatchFeatures(*mention.match).group == EITHER:
            continue
        used = [node for node in nodes if node in mention.terms]
        taken = [node for node in used if node.id in cited] or used
        nodes = sorted(nodes, key=lambda node: node not in taken)[:_NAMESAKES]
        for node, description in zip(nodes, _descriptions(graph, nodes), strict=True):
            named = {"mention": mention.text, "id": node.id, "name": graph.name(node)}
            yield named | {"description": description, "taken": node in taken}


def _descriptions(graph: Graph, nodes: Sequence[Node]) -> list[str]:
    """Return a fact or two about each node, to tell it from the others."""
    relations, handles = graph.schema.relations, [graph.select([node]) for node in nodes]
    graph.prefetch(handles)

    def distinguishing_hops(handle: Handle) -> list[Hop]:
        hops = {h: n for h, n in graph.hops(handle).items() if not relations[h.relation].label}
        return sorted(
            (hop for hop in hops if relations[hop.relation].unnamed(hop) < 0.5),
            key=lambda h: (h.direction != "forward", -relations[h.relation].sources, h.relation),
        )[:_FACTS]

    def fact(handle: Handle, hop: Hop) -> str:
        end, words = graph.members(graph.follow(handle, hop), 1).items[0], _words(graph, hop)
        name = graph.name(end) or "something"
        return f"{words}: {name}" if hop.direction == "forward" else f"{name} —{words}→ it"

    chosen = [(handle, distinguishing_hops(handle)) for handle in handles]
    graph.prefetch((), ((handle, hop) for handle, hops in chosen for hop in hops))
    return ["; ".join(fact(handle, hop) for hop in hops) for handle, hops in chosen]


def _words(graph: Graph, hop: Hop) -> str:
    return graph.schema.relations[hop.relation].words


def near_names(graph: Graph, words: Sequence[str]) -> Iterator[Json]:
    """Yield the nodes whose names are most like some words, as `{"id", "name"}`."""
    index, text = graph.names, " ".join(words).casefold()
    found: dict[Term, float] = {}
    for word in spelling.words(text)[:_WORDS]:
        for other in (word, *index.near_words(word, max(1, min(len(word) // 2, 3)))[:_SPELLINGS]):
            for name in index.containing([other], _NAMES_PER_WORD):
                said = name.text.casefold()
                similarity = max(fuzz.ratio(text, said), 0.85 * fuzz.token_set_ratio(other, said))
                similarity *= 1 if other == word else fuzz.ratio(word, other) / 200 + 0.5
                found[name.term] = max(found.get(name.term, 0), similarity)
    nodes = [t for t in found if isinstance(t, Node) and found[t] >= _MIN_SIMILARITY]
    for node in sorted(nodes, key=lambda node: -found[node])[:_NEAR_NAMES]:
        yield {"id": node.id, "name": graph.name(node)}


def known_relations(grammar: Grammar, state: State) -> tuple[str, ...]:
    """Return, in words, the relations that a plan's start has: those with most triples first."""
    hops = grammar.available(state.sets[0], None).hops
    held = sorted((h for h in hops if hops[h] and not h.repeat), key=lambda hop: -hops[hop])
    return tuple(dict.fromkeys(_words(grammar.graph, hop) for hop in held))[:_KNOWN]
