"""Find names that a question gives only in part, among those that lie next to its topic.

In "who played Andy in Toy Story?", hundreds of names hold "Andy", but only one shares a mediator
with the film.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache

from hoptrail.graph import spelling
from hoptrail.graph.terms import Term
from hoptrail.linking.lexicon import Lexicon
from hoptrail.linking.scoring import MatchFeatures, degree_feature, length_feature
from hoptrail.linking.text.sentence import Sentence, overlap
from hoptrail.plans.mentions import Mention

_MAX_MENTIONS = 3
_MAX_MEDIATORS = 400  # by one relation; beyond that, a shared mediator is no evidence
_MAX_NEIGHBOURS = 2000
_MAX_WORDS = 12
_MAX_SCORE = 0.3


class NearbyNames:
    """Matches a question's other words against the names around an entity."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._graph, self._lexicon = lexicon.graph, lexicon
        self._around = lru_cache(256)(self._names_around)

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
        graph = self._graph
        start, mediators, around = graph.select(terms), graph.select(()), graph.select(())
        for hop, count in graph.hops(start).items():
            if count <= _MAX_MEDIATORS and graph.schema.relations[hop.relation].unnamed(hop) > 0.5:
                mediators = graph.union(mediators, graph.follow(start, hop))
        for hop in graph.hops(mediators):
            if hop.direction == "forward" and not graph.schema.relations[hop.relation].literal:
                around = graph.union(around, graph.follow(mediators, hop))
        named = ((term, graph.name(term)) for term in graph.members(around, _MAX_NEIGHBOURS).items)
        return [(term, frozenset(spelling.words(name))) for term, name in named if name]
