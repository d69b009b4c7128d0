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
from hoptrail.linking.equivalents import Equivalents
from hoptrail.linking.lexicon import Lexicon
from hoptrail.linking.qualified import qualified_mentions
from hoptrail.linking.references import Reference, Resolver
from hoptrail.linking.scoring import CompetingNames
from hoptrail.linking.selection import ScoredName, name_mentions, type_mentions
from hoptrail.linking.stated import month_mentions, quantity_mentions, text_mentions
from hoptrail.linking.text.sentence import Sentence, inside
from hoptrail.linking.topics import Topic, locate_topics, topic_mentions
from hoptrail.plans.mentions import Mention, Span, overlap

_MAX_CHARACTERS = 2000
_MAX_NAMES, _MAX_NAMES_BESIDE_TOPICS = 12, 4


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
        self._equivalents = Equivalents(self._lexicon)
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
        candidates += self._equivalents.candidates(sentence, candidates)

        numeric = {reading.span for reading in stated}
        whole = {sentence.span(at.first, at.end) for _, at in candidates if at.whole}
        quantities = quantity_mentions(sentence, self.resolver, stated, given, whole, today)
        scored = self._score(sentence, candidates, numeric, given)
        repeated = {(mention.span, frozenset(mention.terms)) for mention in quantities}

        def is_new(mention: Mention) -> bool:
            return (mention.span, frozenset(mention.terms)) not in repeated

        names = filter(is_new, name_mentions(sentence, self._lexicon, scored, bool(given)))
        of_topics = (m for topic in given for m in topic_mentions(sentence, self._lexicon, topic))
        mentions = [
            *filter(is_new, of_topics),
            *quantities,
            *list(names)[: _MAX_NAMES_BESIDE_TOPICS if given else _MAX_NAMES],
            *type_mentions(sentence, self._lexicon, scored),
        ]
        mentions += qualified_mentions(sentence, self._lexicon, mentions)
        mentions.sort(key=_order)
        mentions += self._nearby.mentions(sentence, mentions)
        mentions += list(disjunction_mentions(sentence.text, mentions, self._lexicon))
        mentions += self._equivalents.flag_mentions(sentence, mentions)
        mentions += [*month_mentions(sentence, mentions), *text_mentions(sentence, mentions)]
        return [
            replace(mention, match=(*mention.match[:-1], 1 / rank))
            for rank, mention in enumerate(sorted(mentions, key=_order), 1)
        ]

    def _score(
        self, sentence: Sentence, found: list[Candidate], numeric: set[Span], given: list[Topic]
    ) -> list[ScoredName]:
        """Score the candidates that no topic or quantity rules out, and put the best first."""
        scored = []
        whole = [candidate for candidate in found if candidate.at.whole]
        for candidate in found:
            label, at = candidate
            span = sentence.span(at.first, at.end)
            if given and any(overlap(span, topic.span) for topic in given):
                continue
            if at.whole:
                span = sentence.span_of_name(at.first, at.end, label.text)
            if numeric and any(inside(span, q) or (span == q and not at.whole) for q in numeric):
                continue
            rivals = CompetingNames.among(whole, at, sentence)
            match = scoring.name_features(sentence, self._lexicon, candidate, span, rivals)
            scored.append(ScoredName(label, span, match))
        return sorted(scored, key=lambda entry: -entry.match.score)


def _order(mention: Mention) -> tuple[bool, float]:
    return not mention.topics, -mention.match[0]
