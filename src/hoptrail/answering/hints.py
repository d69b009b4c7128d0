"""Hints that go with an answer: how names were read, namesakes, near names, and relations."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence

from rapidfuzz import fuzz

from hoptrail.answering.answer import Json
from hoptrail.english.similarity import ACRONYM, DERIVED, INFLECTED, SAME, SHORTENED
from hoptrail.graph import spelling
from hoptrail.graph.protocol import Graph, Handle
from hoptrail.graph.terms import Hop, Node, Term
from hoptrail.linking.scoring import EITHER, MatchFeatures
from hoptrail.linking.text.sentence import inside
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import State
from hoptrail.plans.mentions import Mention, overlap
from hoptrail.plans.phrasing.paths import PathPhrases
from hoptrail.plans.phrasing.steps import Phrasing
from hoptrail.plans.records import steps_to_json
from hoptrail.plans.steps import Follow, Stop

_NAMESAKES, _NEAR_NAMES, _KNOWN, _FACTS = 6, 5, 12, 2
_WORDS, _SPELLINGS, _NAMES_PER_WORD = 4, 6, 20
_MIN_SIMILARITY = 55
_STORED_BOTH_WAYS = 0.9


def readings(space: PlanSpace, state: State) -> list[Json]:
    """Return the names that a plan uses and that the question does not spell as the graph does.

    Args:
        space: The question's plans.
        state: The plan.

    Returns:
        For each, `mention` (the question's words), `read_as` (the name or value), `id` or `value`,
        and `how`: "respelled", "partial", "abbreviation" or "related". Case, accents, punctuation,
        plurals and aliases are not reported, and nor are given topics.
    """
    found: list[Json] = []
    for used in space.used(state):
        for mention in _sides(space, used):
            if (
                mention.kind in ("entity", "value")
                and not mention.topics
                and (how := how_read(mention))
            ):
                term = mention.terms[0]
                which = {"id": term.id} if isinstance(term, Node) else {"value": term.text}
                read_as = space.graph.name(term) or next(iter(which.values()))
                found.append({"mention": mention.text, "read_as": read_as, **which, "how": how})
    return found


def _sides(space: PlanSpace, mention: Mention) -> list[Mention]:
    """Return the two mentions that "X or Y" joins, or else the mention itself."""
    if MatchFeatures(*mention.match).group != EITHER or not mention.span:
        return [mention]
    sides: list[Mention] = []
    for other in space.mentions:
        within = other.span and inside(other.span, mention.span)
        if within and other.terms and set(other.terms) <= set(mention.terms):
            sides += [] if any(overlap(other.span, side.span) for side in sides) else [other]
    return sides


def how_read(mention: Mention) -> str | None:
    """Return how a mention's words differ from its name, or None if too little to report."""
    match = MatchFeatures(*mention.match)
    exactness = round(match.exactness, 6)
    if exactness in (SAME, INFLECTED):
        return "partial" if match.coverage < 1 else None
    return {ACRONYM: "abbreviation", DERIVED: "related", SHORTENED: "partial"}.get(
        exactness, "respelled"
    )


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
        for node, description in zip(nodes, descriptions(graph, nodes), strict=True):
            named = {"mention": mention.text, "id": node.id, "name": graph.name(node)}
            yield named | {"description": description, "taken": node in taken}


def descriptions(
    graph: Graph, nodes: Sequence[Node], phrases: PathPhrases | None = None
) -> list[str]:
    """Return a fact or two about each node, to tell it from the others; by `phrases`, if given."""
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
        if phrases and hop.direction != "forward":
            return phrases.fact(hop, name)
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
                said = " ".join(spelling.words(name.text))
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


def available_plans(grammar: Grammar, state: State) -> Iterator[Json]:
    """Yield `{"label", "steps"}` for each hop that a plan's start has, those most used first."""
    hops, schema = grammar.available(state.sets[0], None).hops, grammar.graph.schema

    def is_shown(hop: Hop) -> bool:
        relation = schema.relations[hop.relation]
        if hop.direction == "backward":
            return relation.mutual < _STORED_BOTH_WAYS
        return hop.direction == "forward" or relation.symmetric

    held = (h for h in hops if hops[h] and not h.repeat and h[0] not in schema.type_relations)
    for hop in sorted(filter(is_shown, held), key=lambda hop: -hops[hop])[:_KNOWN]:
        plan = state.plan[0], Follow(hop), Stop()
        yield {"label": Phrasing(grammar).label(plan), "steps": steps_to_json(plan)}
