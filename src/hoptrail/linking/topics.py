"""Mentions for the topics that came with a question."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hoptrail.english.similarity import (
    SAME,
)
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Node, Quantity, Term
from hoptrail.linking import locating, scoring
from hoptrail.linking.candidates import Candidate
from hoptrail.linking.lexicon import Label, Lexicon
from hoptrail.linking.locating import Location
from hoptrail.linking.references import Reference, Resolver, reference_text
from hoptrail.linking.scoring import CompetingNames
from hoptrail.linking.text import scripts
from hoptrail.linking.text.quantities import StatedQuantity
from hoptrail.linking.text.sentence import Sentence, Span
from hoptrail.plans.mentions import Mention, MentionKind


class Topic(NamedTuple):
    """A given topic, with its terms and the words that stand for it."""

    position: int
    name: str
    terms: tuple[Term, ...]
    place: Location | None

    @property
    def span(self) -> Span | None:
        return self.place.span if self.place else None


class TopicLocator:
    """Resolves topics, and finds their words."""

    def __init__(self, graph: Graph, lexicon: Lexicon, resolver: Resolver) -> None:
        self._graph = graph
        self._lexicon = lexicon
        self._resolver = resolver

    def locate(
        self,
        sentence: Sentence,
        references: Sequence[Reference],
        candidates: Sequence[Candidate],
        stated: Sequence[StatedQuantity],
    ) -> list[Topic]:
        """Each topic, in order. A quantity that the question states need not be in the graph."""
        topics, options = [], []
        for position, reference in enumerate(references):
            terms = tuple(self._resolver.resolve(reference))
            offered = list(self._by_value(reference, terms, stated))
            if not terms and not offered:
                raise self._resolver.unknown(reference)
            name = self._name(reference, terms)
            if not offered:
                offered += locating.places(sentence, name)
                if all(option.quality < 1 for option in offered):
                    offered += self._by_alias(sentence, terms, candidates)
            topics.append(Topic(position, name, terms, None))
            options.append(offered)
        places = locating.assign(options)
        return [topic._replace(place=place) for topic, place in zip(topics, places, strict=True)]

    def mentions(self, sentence: Sentence, topic: Topic) -> Iterator[Mention]:
        """One for each kind of term that the topic resolved to."""
        groups: dict[MentionKind, list[Term]] = {}
        for term in topic.terms:
            for kind in self._lexicon.kinds(term):
                groups.setdefault(kind, []).append(term)
        span, at = topic.span, topic.place.at if topic.place else None
        words = tuple(scripts.words(topic.name))
        for kind, terms in groups.items():
            label = Label(topic.name, kind, self._graph.degree(terms[0]), words)
            if span and at:
                match = scoring.measure(sentence, self._lexicon, label, at, span, CompetingNames())
            else:
                match = scoring.stated(1.0, label.degree, len(words) * bool(span), nested=False)
            yield Mention(
                kind,
                sentence.text[span[0] : span[1]] if span else topic.name,
                span,
                tuple(terms),
                topics=frozenset({topic.position}),
                match=match._replace(score=1.0, group=scoring.NAMESAKES * (len(terms) > 1)),
            )

    def _name(self, reference: Reference, terms: tuple[Term, ...]) -> str:
        """A topic that was given by its id goes by its node's name."""
        if terms == (Node(reference_text(reference)),):
            return self._graph.name(terms[0]) or reference_text(reference)
        return reference_text(reference)

    def _by_value(
        self, reference: Reference, terms: tuple[Term, ...], stated: Sequence[StatedQuantity]
    ) -> Iterator[Location]:
        """Where the question states the topic's number, date or time, in whatever form."""
        if not stated:
            return
        values = [value for term in terms[:1] if (value := self._graph.value(term))]
        values = values or self._resolver.values(reference)
        for reading in stated:
            if not reading.ordinal and any(_states(reading.quantity, value) for value in values):
                yield Location(SAME, reading.span)

    def _by_alias(
        self, sentence: Sentence, terms: tuple[Term, ...], candidates: Sequence[Candidate]
    ) -> Iterator[Location]:
        wanted = set(terms)
        for label, at in candidates:
            if at.coverage == 1 and any(n.term in wanted for n in self._lexicon.bearers(label)):
                yield locating.place(sentence, label.text, at)


def _states(said: Quantity, value: Quantity) -> bool:
    """Whether the words give the value, or for a date the day, month or year that it lies in."""
    within = said.kind == "date" and said.low <= value.low < said.high
    return said.kind == value.kind and (within or said.low == said.high == value.low)
