"""Find mentions that follow from others: names that lie near a topic, and "X or Y"."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product

from hoptrail.graph import spelling
from hoptrail.graph.terms import Literal, Term
from hoptrail.linking.lexicon import Lexicon
from hoptrail.linking.scoring import EITHER, MatchFeatures, degree_feature, length_feature
from hoptrail.linking.text.sentence import Sentence
from hoptrail.plans.mentions import Mention, MentionKind, overlap

_MAX_MENTIONS = 3
_MAX_MEDIATORS = 400  # by one relation; beyond that, a shared mediator is no evidence
_MAX_NEIGHBOURS = 2000
_MAX_WORDS = 12
_MAX_SCORE = 0.3
_OR = re.compile(
    r"""["'”’\]]?,?\s+(?:and/)?or\s+(?:(?:in|on|at|by|of|to|for|from|with)\s+)?"""
    r"""(?P<article>(?:the|an?)\s+)?["'“‘\[]?""",
    re.IGNORECASE,
)
_MAX_READINGS = 3  # readings on each side
_MAX_DISJUNCTIONS = 3  # "or"s in one question


class NearbyNames:
    """Matches a question's other words against the names around an entity.

    In "who played Andy in Toy Story?", hundreds of names hold "Andy", but only one shares a
    mediator with the film.
    """

    def __init__(self, lexicon: Lexicon) -> None:
        self._graph, self._lexicon = lexicon.graph, lexicon
        self._around = lru_cache(32)(self._names_around)

    def mentions(self, sentence: Sentence, known: Sequence[Mention]) -> list[Mention]:
        """Return further entities that share a mediator with the first of the known mentions."""
        if not known or known[0].kind != "entity":
            return []
        taken = [m.span for m in known if m.topics or m is known[0]]
        free = [
            index
            for index, word in enumerate(sentence.words)
            if sentence.content[index]
            and not any(overlap(sentence.spans[index], span) for span in taken)
            and self._lexicon.frequency(word)
            and not word.isdigit()
        ][:_MAX_WORDS]
        if all(self._lexicon.is_ordinary(sentence.words[index]) for index in free):
            return []
        seen = {term for mention in known for term in mention.terms}
        found = [m for m in self._matches(sentence, known[0], free) if m.terms[0] not in seen]
        return sorted(found, key=lambda mention: -mention.match[0])[:_MAX_MENTIONS]

    def _matches(self, sentence: Sentence, topic: Mention, free: list[int]) -> Iterator[Mention]:
        for term, words in self._around(topic.terms):
            hits = [index for index in free if sentence.words[index] in words]
            if all(self._lexicon.is_ordinary(sentence.words[index]) for index in hits):
                continue
            span = sentence.span(hits[0], hits[-1] + 1)
            if overlap(span, topic.span):
                continue
            coverage = min(len(hits) / len(words), 1.0)
            rarity = max(self._lexicon.rarity(sentence.words[index]) for index in hits)
            match = MatchFeatures(
                score=_MAX_SCORE * rarity * coverage**0.5,
                similarity=coverage,
                exactness=1.0,
                coverage=coverage,
                length=length_feature(len(hits)),
                rarity=rarity,
                degree=degree_feature(self._graph.degree(term)),
            )
            yield Mention("entity", sentence.written(span), span, (term,), match=match)

    def _names_around(self, terms: tuple[Term, ...]) -> list[tuple[Term, frozenset[str]]]:
        """Return each named node that shares a mediator with the terms, with its name's words."""
        graph, schema = self._graph, self._graph.schema
        counts = graph.hops(start := graph.select(terms))
        few = (hop for hop, count in counts.items() if count <= _MAX_MEDIATORS)
        inward = [hop for hop in few if schema.relations[hop.relation].unnamed(hop) > 0.5]
        mediators = graph.neighbours(start, inward)
        forward = (hop for hop in graph.hops(mediators) if hop.direction == "forward")
        outward = [hop for hop in forward if not schema.holds_values(hop.relation)]
        around = graph.neighbours(mediators, outward)
        named = ((term, graph.name(term)) for term in graph.members(around, _MAX_NEIGHBOURS).items)
        return [(term, frozenset(spelling.words(name))) for term, name in named if name]


def disjunction_mentions(
    text: str, mentions: Sequence[Mention], lexicon: Lexicon
) -> Iterator[Mention]:
    """Yield, for each "or", the best readings on its two sides that have a hop in common.

    The mentions must come with the best first.
    """
    placed = [(m, m.span) for m in mentions if m.span and m.terms and m.kind != "type"]
    for word in list(_OR.finditer(text))[:_MAX_DISJUNCTIONS]:
        resumes = word.start("article") if word["article"] else word.end() - 1
        before = [(m, s) for m, s in placed if word.start() <= s[1] <= word.start() + 1]
        after = [(m, s) for m, s in placed if resumes <= s[0] <= word.end()]
        pairs = product(before[:_MAX_READINGS], after[:_MAX_READINGS])
        for (left, (start, _)), (right, (_, end)) in pairs:
            literals = {isinstance(side.terms[0], Literal) for side in (left, right)}
            if len(literals) > 1 or set(left.terms) == set(right.terms):
                continue
            if lexicon.hops(left.terms) & lexicon.hops(right.terms):
                mean = ((a + b) / 2 for a, b in zip(left.match, right.match, strict=True))
                match = MatchFeatures(*mean)._replace(group=EITHER)
                kind: MentionKind = "value" if literals == {True} else "entity"
                terms = tuple(dict.fromkeys(left.terms + right.terms))
                topics = left.topics | right.topics
                yield Mention(kind, text[start:end], (start, end), terms, None, topics, match)
                break
