"""From a question's text to its mentions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Term
from hoptrail.linking import scoring
from hoptrail.linking.candidates import Candidate, find_candidates
from hoptrail.linking.disjunctions import disjunction_mentions
from hoptrail.linking.lexicon import Label, Lexicon
from hoptrail.linking.nearby import NearbyNames
from hoptrail.linking.references import Reference, Resolver
from hoptrail.linking.scoring import CompetingNames, MatchFeatures
from hoptrail.linking.text.quantities import StatedQuantity
from hoptrail.linking.text.sentence import Sentence, Span, inside, overlap
from hoptrail.linking.topics import Topic, TopicLocator
from hoptrail.plans.mentions import Mention

MOST_NAMES = 12
MOST_BESIDE_TOPICS = 4
MOST_TYPES = 6
MOST_QUANTITIES = 16
MOST_CHARACTERS = 2000

_PER_SPAN = 4  # names for the same words
_SMALL_GROUP, _SINGLES = 4, 3
_LEAST_SCORE, _FAIR_SCORE, _GOOD_SCORE = 0.002, 0.02, 0.1
_LEAST_TYPE_SCORE = 0.3
_LEAST_SHARE = 0.005  # of the best score

_Scored = tuple[Label, Span, MatchFeatures]


class Linker:
    """Finds what questions mention in one graph. It may be shared by threads, and across a fork."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._lexicon = Lexicon(graph)
        self._resolver = Resolver(graph, self._lexicon)
        self._nearby = NearbyNames(graph, self._lexicon)
        self._topics = TopicLocator(graph, self._lexicon, self._resolver)

    def resolve(self, reference: Reference) -> list[Term]:
        """The terms that a topic stands for; none where the graph has no such thing.

        A string is tried as a name or value, as an id, as a number or date, and last as a name
        without its accents and punctuation.
        """
        return self._resolver.resolve(reference)

    def link(self, text: str, topics: Sequence[Reference] = ()) -> list[Mention]:
        """The mentions in a question: those of the given topics, then the rest, the best first.

        `scoring.Match` names the numbers in each `Mention.match`.

        Raises:
            InputError: A topic is not in the graph.
        """
        sentence = Sentence(text[:MOST_CHARACTERS], self._lexicon.known)
        stated = self._resolver.stated(sentence.text)
        candidates = find_candidates(sentence, self._lexicon)
        given = self._topics.locate(sentence, topics, candidates, stated)

        whole = {sentence.span(at.first, at.end) for _, at in candidates if at.whole}
        quantities = list(self._quantities(stated, given, whole))
        scored = self._score(sentence, candidates, stated, given)
        repeated = {(mention.span, frozenset(mention.terms)) for mention in quantities}

        def fresh(mention: Mention) -> bool:
            return (mention.span, frozenset(mention.terms)) not in repeated

        names = filter(fresh, self._names(sentence.text, scored, bool(given)))
        mentions = [
            *filter(fresh, (m for topic in given for m in self._topics.mentions(sentence, topic))),
            *quantities,
            *list(names)[: MOST_BESIDE_TOPICS if given else MOST_NAMES],
            *self._type_mentions(sentence.text, scored),
        ]
        mentions.sort(key=_order)
        mentions += self._nearby.mentions(sentence, mentions)
        mentions += list(disjunction_mentions(sentence.text, mentions, self._lexicon.hops))
        mentions.sort(key=_order)
        return [
            replace(mention, match=(*mention.match[:-1], 1 / place))
            for place, mention in enumerate(mentions, 1)
        ]

    def _quantities(
        self, stated: Sequence[StatedQuantity], given: Sequence[Topic], whole: set[Span]
    ) -> Iterator[Mention]:
        spans = whole | {reading.span for reading in stated}
        others = 0
        for span, quantity, ordinal in stated:
            touching = [topic for topic in given if overlap(span, topic.span)]
            topics = frozenset(topic.position for topic in touching if topic.span == span)
            if not topics and (touching or (others := others + 1) > MOST_QUANTITIES):
                continue
            terms = () if ordinal else self._resolver.equal(quantity)
            nested = any(inside(span, other) for other in spans)
            score = 1.0 if topics else (0.5 + 0.3 * bool(terms)) * (0.3 if nested else 1)
            degree = self._graph.degree(terms[0]) if terms else 0
            yield Mention(
                "ordinal" if ordinal else "quantity",
                quantity.text,
                span,
                terms,
                quantity,
                topics,
                scoring.stated(score, degree, len(quantity.text.split()), nested),
            )

    def _score(
        self,
        sentence: Sentence,
        candidates: Sequence[Candidate],
        stated: Sequence[StatedQuantity],
        given: Sequence[Topic],
    ) -> list[_Scored]:
        """The candidates that no topic or quantity rules out, the best first."""
        scored = []
        whole = [candidate for candidate in candidates if candidate.at.whole]
        quantities = {reading.span for reading in stated}
        for label, at in candidates:
            span = sentence.span(at.first, at.end)
            if any(overlap(span, topic.span) for topic in given):
                continue
            rivals = CompetingNames.among(whole, at, sentence)
            if at.whole:
                span = sentence.span_of_name(at.first, at.end, label.text)
            if any(inside(span, q) or (span == q and not at.whole) for q in quantities):
                continue
            match = scoring.measure(sentence, self._lexicon, label, at, span, rivals)
            scored.append((label, span, match))
        return sorted(scored, key=lambda entry: -entry[2].score)

    def _names(self, text: str, scored: Sequence[_Scored], beside_topics: bool) -> list[Mention]:
        """Entities and values. A weak reading stays only while there is no strong one."""
        scored = [entry for entry in scored if entry[0].kind != "type"]
        best = scored[0][2].score if scored else 0.0
        mentions: list[Mention] = []
        spans: list[Span] = []
        for label, span, match in scored:
            if len(spans) == MOST_NAMES:
                break
            if match.score < _least_score(match, best, beside_topics):
                continue
            bearers = self._lexicon.bearers(label)
            terms = tuple(name.term for name in bearers)
            if spans.count(span) == _PER_SPAN or any(
                m.terms == terms and (match.coverage < 1 or overlap(m.span, span)) for m in mentions
            ):
                continue
            spans.append(span)
            written = text[span[0] : span[1]]
            group = match._replace(group=scoring.NAMESAKES * (len(terms) > 1))
            mentions.append(Mention(label.kind, written, span, terms, match=group))
            if label.kind == "entity" and 1 < len(terms) <= _SMALL_GROUP:
                mentions += [
                    Mention(
                        "entity",
                        written,
                        span,
                        (name.term,),
                        match=scoring.single(match, name, written, label),
                    )
                    for name in bearers[:_SINGLES]
                ]
        return sorted(mentions, key=_order)

    def _type_mentions(self, text: str, scored: Sequence[_Scored]) -> list[Mention]:
        mentions: list[Mention] = []
        for label, span, match in scored:
            if (
                label.kind == "type"
                and match.score >= _LEAST_TYPE_SCORE
                and len(mentions) < MOST_TYPES
            ):
                terms = tuple(name.term for name in self._lexicon.bearers(label))
                if not match.whole and self._lexicon.unused.issuperset(terms):
                    continue
                if not any(m.terms == terms and overlap(m.span, span) for m in mentions):
                    group = match._replace(group=scoring.NAMESAKES * (len(terms) > 1))
                    mentions.append(
                        Mention("type", text[span[0] : span[1]], span, terms, match=group)
                    )
        return mentions


def _least_score(match: MatchFeatures, best: float, beside_topics: bool) -> float:
    """A whole name gets more benefit of the doubt, as to lose it may be to lose a condition."""
    if beside_topics:
        return _FAIR_SCORE if match.whole and match.ordinary < 1 else _GOOD_SCORE
    return max(best * _LEAST_SHARE, 0.0 if match.whole else min(best / 3, _LEAST_SCORE))


def _order(mention: Mention) -> tuple[bool, float]:
    return not mention.topics, -mention.match[0]
