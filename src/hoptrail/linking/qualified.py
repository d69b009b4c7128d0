"""Narrow a name by the words beside it: its type ("the Apollo theatre") or its place."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice, product

from hoptrail.english.inflection import singulars
from hoptrail.graph import spelling
from hoptrail.graph.protocol import Graph, Handle
from hoptrail.graph.terms import Hop, Term
from hoptrail.linking.lexicon import Lexicon
from hoptrail.linking.scoring import NAMESAKES, MatchFeatures
from hoptrail.linking.text.sentence import Sentence, name_words
from hoptrail.plans.mentions import Mention, Span
from hoptrail.plans.parts.paths import instances_of

_MAX_PAIRS, _MAX_MENTIONS = 6, 3
_MAX_HOPS, _MAX_TERMS = 8, 200
_MIN_PLACE_SCORE = 0.02
_BEFORE_NAME = re.compile(r""" (?:(?:of|named|called) )?["'“‘]?""")
_BEFORE_TYPE = re.compile(r"""["'”’]? | \(""")
_BEFORE_PLACE = re.compile(r", ?| \(|(?P<loose> in (?:the )?| )")

_Filter = Callable[[Handle], Handle]


def qualified_mentions(
    sentence: Sentence, lexicon: Lexicon, known: Sequence[Mention]
) -> list[Mention]:
    """Return a mention for each name with its type or place, of only the nodes that fit.

    Where no node of that very name fits, longer names that hold its words are tried.
    """
    if len({mention.span for mention in known}) < 2:
        return []
    found: dict[tuple[Span, tuple[Term, ...]], Mention] = {}
    for name, span, fits, joined in islice(_pairs(sentence, lexicon.graph, known), _MAX_PAIRS):
        match = MatchFeatures(*name.match)
        terms = _fitting(lexicon.graph, name.terms, fits)
        if not terms and not joined and match.exactness == 1:
            terms, coverage = _longer_name(lexicon, name.text, fits)
            match = match._replace(coverage=coverage, score=match.score * coverage)
        elif terms == name.terms and not joined:
            continue
        if terms:
            match = match._replace(score=match.score**0.5, group=NAMESAKES * (len(terms) > 1))
            mention = Mention("entity", sentence.written(span), span, terms, match=match)
            found.setdefault((span, terms), mention)
    return list(found.values())[:_MAX_MENTIONS]


def _pairs(
    sentence: Sentence, graph: Graph, known: Sequence[Mention]
) -> Iterator[tuple[Mention, Span, _Filter, bool]]:
    """Yield each name that has a type or a place beside it.

    With it come the span of both, the test of its nodes, and whether punctuation joins the two:
    then they are one mention, even if the name alone is clear.
    """
    text = sentence.text
    firsts: dict[tuple[str, Span], Mention] = {}  # namesakes come as a group before any singly
    for mention in known:
        if mention.span and not mention.topics and not MatchFeatures(*mention.match).nested:
            firsts.setdefault((mention.kind, mention.span), mention)
    names = [(span, mention) for (kind, span), mention in firsts.items() if kind == "entity"]
    for (at, name), ((kind, beside), other) in product(names, firsts.items()):
        span = (min(at[0], beside[0]), max(at[1], beside[1]))
        if kind == "type":
            before = beside[1] < at[0] and _BEFORE_NAME.fullmatch(text, beside[1], at[0])
            after = at[1] < beside[0] and _BEFORE_TYPE.fullmatch(text, at[1], beside[0])
            plural = singulars(spelling.words(other.text)[-1])  # "Paris hotels" are not Paris
            if (before or after) and not plural and MatchFeatures(*other.match).whole:
                yield name, span, partial(_of_type, graph, other.terms), False
        elif kind in ("entity", "value") and other.match[0] >= _MIN_PLACE_SCORE:
            gap = at[1] < beside[0] and _BEFORE_PLACE.fullmatch(text, at[1], beside[0])
            if gap and (len(name.terms) > 1 or not gap["loose"]):
                yield name, span, partial(_in_place, graph, other.terms), not gap["loose"]


def _fitting(graph: Graph, terms: Sequence[Term], fits: _Filter) -> tuple[Term, ...]:
    kept = set(graph.members(fits(graph.select(terms[:_MAX_TERMS])), _MAX_TERMS).items)
    return tuple(term for term in terms if term in kept)


def _longer_name(lexicon: Lexicon, words: str, fits: _Filter) -> tuple[tuple[Term, ...], float]:
    """Return the fitting nodes of the likeliest name with some words, and their share of it."""
    said = name_words(words)
    labels = [label for label in lexicon.containing(tuple(said)) if label.kind == "entity"]
    owners = {name.term: label for label in labels for name in lexicon.namesakes(label)}
    terms = _fitting(lexicon.graph, list(owners), fits)
    if not terms:
        return (), 0.0
    label = owners[terms[0]]
    coverage = min(1.0, len(" ".join(said)) / len(" ".join(label.words)))
    return tuple(term for term in terms if owners[term] == label), coverage


def _of_type(graph: Graph, types: Sequence[Term], nodes: Handle) -> Handle:
    return graph.intersect(nodes, instances_of(graph, graph.select(types)))


def _in_place(graph: Graph, place: Sequence[Term], nodes: Handle) -> Handle:
    """Return the nodes that point at a place or, if none does, at something that points at it."""
    target = graph.select(place)
    into = [hop.reverse() for hop in graph.hops(target) if _is_one_way(graph, hop, "backward")]

    def pointing(members: Handle) -> Handle:
        found, held = graph.select(()), graph.hops(members)
        for hop in [hop for hop in into if hop in held][:_MAX_HOPS]:
            found = graph.union(found, graph.having(members, hop, target))
        return found

    if (found := pointing(nodes)).size:
        return found
    onward = [hop for hop in graph.hops(nodes) if _is_one_way(graph, hop, "forward")]
    for hop in [hop for hop in onward if not graph.schema.holds_values(hop.relation)][:_MAX_HOPS]:
        found = graph.union(found, graph.having(nodes, hop, pointing(graph.follow(nodes, hop))))
    return found


def _is_one_way(graph: Graph, hop: Hop, direction: str) -> bool:
    """Return whether a hop could say where a thing is, unlike a border, a name or a type."""
    relation = graph.schema.relations[hop.relation]
    mutual = relation.symmetric or relation.mutual > 0.5
    structural = relation.label or hop.relation in graph.schema.type_relations
    return hop.direction == direction and not mutual and not structural
