"""Find the mentions in a question's text."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Term
from hoptrail.linking import scoring
from hoptrail.linking.candidates import Candidate, find_candidates
from hoptrail.linking.derived import NearbyNames, disjunction_mentions
from hoptrail.linking.lexicon import Label, Lexicon
from hoptrail.linking.references import Reference, Resolver
from hoptrail.linking.scoring import NAMESAKES, CompetingNames, MatchFeatures
from hoptrail.linking.stated import month_mentions, quantity_mentions, text_mentions
from hoptrail.linking.text.sentence import Sentence, inside
from hoptrail.linking.topics import Topic, locate_topics, topic_mentions
from hoptrail.plans.mentions import Mention, Span, overlap

_MAX_CHARACTERS = 2000
_MAX_NAMES, _MAX_NAMES_BESIDE_TOPICS, _MAX_NAMES_PER_SPAN = 12, 4, 4
_MAX_TYPES = 6
_SMALL_GROUP, _SINGLES = 4, 3  # of so few namesakes, so many are also offered singly
_MIN_SCORE, _FAIR_SCORE, _GOOD_SCORE = 0.002, 0.02, 0.1
_MIN_TYPE_SCORE = 0.3
_MIN_SHARE = 0.005  # of the best score

_Scored = tuple[Label, Span, MatchFeatures]


class Linker:
    """Finds what questions mention in one graph. It may be shared by threads, and across a fork.

    Args:
        graph: Its names are looked up when a question needs them, and then cached.

    Attributes:
        resolver: Resolves topics and answers, and words the error for an unknown one.
    """

    def __init__(self, graph: Graph) -> None:
        self._lexicon = Lexicon(graph)
        self._nearby = NearbyNames(self._lexicon)
        self.resolver = Resolver(graph, self._lexicon)

    def resolve(self, reference: Reference) -> list[Term]:
        """Return the terms that a topic or an answer stands for.

        Args:
            reference: A string is tried as a name or value, as an id, as a number or date, and
                last as a name without its accents and punctuation.

        Returns:
            The terms of the first reading that has any; none where the graph has no such thing.
        """
        return self.resolver.resolve(reference)

    def link(
        self, text: str, topics: Sequence[Reference] = (), today: date | None = None
    ) -> list[Mention]:
        """Return the mentions in a question.

        Args:
            text: The question, of which the first 2,000 characters are read.
            topics: Things that it is known to be about, each as `resolve` takes them.
            today: The day from which "last month" and the like are counted. None is the real one.

        Returns:
            The topics' mentions and then the rest, the best first. They may overlap.
            `MatchFeatures` names the numbers in each one's `match`.

        Raises:
            InputError: A topic is not in the graph.
        """
        sentence = Sentence(text[:_MAX_CHARACTERS], self._lexicon.has_word)
        stated = self.resolver.quantities(sentence.text)
        candidates = find_candidates(sentence, self._lexicon)
        given = locate_topics(sentence, self.resolver, topics, candidates, stated)

        numeric = {reading.span for reading in stated}
        whole = {sentence.span(at.first, at.end) for _, at in candidates if at.whole}
        quantities = quantity_mentions(sentence, self.resolver, stated, given, whole, today)
        scored = self._score(sentence, candidates, numeric, given)
        repeated = {(mention.span, frozenset(mention.terms)) for mention in quantities}

        def is_new(mention: Mention) -> bool:
            return (mention.span, frozenset(mention.terms)) not in repeated

        names = filter(is_new, self._name_mentions(sentence, scored, bool(given)))
        of_topics = (m for topic in given for m in topic_mentions(sentence, self._lexicon, topic))
        mentions = [
            *filter(is_new, of_topics),
            *quantities,
            *list(names)[: _MAX_NAMES_BESIDE_TOPICS if given else _MAX_NAMES],
            *self._type_mentions(sentence, scored),
        ]
        mentions.sort(key=_order)
        mentions += self._nearby.mentions(sentence, mentions)
        mentions += list(disjunction_mentions(sentence.text, mentions, self._lexicon))
        mentions += [*month_mentions(sentence, mentions), *text_mentions(sentence, mentions)]
        return [
            replace(mention, match=(*mention.match[:-1], 1 / rank))
            for rank, mention in enumerate(sorted(mentions, key=_order), 1)
        ]

    def _score(
        self, sentence: Sentence, found: list[Candidate], numeric: set[Span], given: list[Topic]
    ) -> list[_Scored]:
        """Score the candidates that no topic or quantity rules out, and put the best first."""
        scored = []
        whole = [candidate for candidate in found if candidate.at.whole]
        for candidate in found:
            label, at = candidate
            span = sentence.span(at.first, at.end)
            if any(overlap(span, topic.span) for topic in given):
                continue
            if at.whole:
                span = sentence.span_of_name(at.first, at.end, label.text)
            if any(inside(span, q) or (span == q and not at.whole) for q in numeric):
                continue
            rivals = CompetingNames.among(whole, at, sentence)
            match = scoring.name_features(sentence, self._lexicon, candidate, span, rivals)
            scored.append((label, span, match))
        return sorted(scored, key=lambda entry: -entry[2].score)

    def _name_mentions(
        self, sentence: Sentence, scored: Sequence[_Scored], beside_topics: bool
    ) -> list[Mention]:
        """Return entities and values. A weak reading stays only while there is no strong one."""
        scored = [entry for entry in scored if entry[0].kind != "type"]
        mentions: list[Mention] = []
        spans: list[Span] = []
        for label, span, match in scored:
            if len(spans) == _MAX_NAMES:
                break
            if match.score < _min_score(match, scored[0][2].score, beside_topics):
                continue
            namesakes = self._lexicon.namesakes(label)
            terms = tuple(name.term for name in namesakes)
            if spans.count(span) == _MAX_NAMES_PER_SPAN or any(
                m.terms == terms and (match.coverage < 1 or overlap(m.span, span)) for m in mentions
            ):
                continue
            spans.append(span)
            written = sentence.written(span)
            group = match._replace(group=NAMESAKES * (len(terms) > 1))
            mentions.append(Mention(label.kind, written, span, terms, match=group))
            if label.kind == "entity" and 1 < len(terms) <= _SMALL_GROUP:
                for name in namesakes[:_SINGLES]:
                    single = scoring.single_features(match, name, written, label)
                    mentions.append(Mention("entity", written, span, (name.term,), match=single))
        return sorted(mentions, key=_order)

    def _type_mentions(self, sentence: Sentence, scored: Sequence[_Scored]) -> list[Mention]:
        mentions: list[Mention] = []
        for label, span, match in scored:
            if label.kind != "type" or match.score < _MIN_TYPE_SCORE or len(mentions) == _MAX_TYPES:
                continue
            terms = tuple(name.term for name in self._lexicon.namesakes(label))
            if not match.whole and self._lexicon.unused_types.issuperset(terms):
                continue
            if not any(m.terms == terms and overlap(m.span, span) for m in mentions):
                group = match._replace(group=NAMESAKES * (len(terms) > 1))
                mentions.append(Mention("type", sentence.written(span), span, terms, match=group))
        return mentions


def _min_score(match: MatchFeatures, best: float, beside_topics: bool) -> float:
    """Return the score that a name needs. A whole one needs less, since it may be a condition."""
    if beside_topics:
        return _FAIR_SCORE if match.whole and match.ordinary < 1 else _GOOD_SCORE
    return max(best * _MIN_SHARE, 0.0 if match.whole else min(best / 3, _MIN_SCORE))


def _order(mention: Mention) -> tuple[bool, float]:
    return not mention.topics, -mention.match[0]
