"""Make the mentions of what a question spells out itself: quantities, months and pieces of text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import date

from hoptrail.english.words import BEFORE_NAME
from hoptrail.graph import spelling
from hoptrail.graph.terms import Literal, Term
from hoptrail.linking.references import Resolver
from hoptrail.linking.scoring import EITHER, MatchFeatures, value_features
from hoptrail.linking.text.dates import find_months
from hoptrail.linking.text.fragments import find_fragments
from hoptrail.linking.text.quantities import StatedQuantity
from hoptrail.linking.text.ranges import find_ranges
from hoptrail.linking.text.relative_dates import find_relative_dates
from hoptrail.linking.text.sentence import Sentence, inside
from hoptrail.linking.topics import Topic
from hoptrail.plans.mentions import Mention, MentionKind, Span, overlap

_MAX_QUANTITIES, _MAX_RANGES, _MAX_MONTHS, _MAX_TEXTS = 16, 4, 4, 6
# From 0.5 up, a plan that leaves a mention out is in doubt.
_CUED, _STATED, _POSSIBLE = 0.8, 0.5, 0.2
_IN_GRAPH, _NESTED = 0.3, 0.3  # the one is added to a score, and the other multiplies it


def quantity_mentions(
    sentence: Sentence,
    resolver: Resolver,
    stated: Sequence[StatedQuantity],
    given: Sequence[Topic],
    names: set[Span],
    today: date | None,
) -> list[Mention]:
    """Return the quantities, then the ranges. One scores less inside a name or another quantity.

    Args:
        sentence: The question.
        resolver: Finds the literals that equal each.
        stated: The question's numbers, dates, times and durations.
        given: Its topics. A quantity that is only a part of one is left out.
        names: The spans of its whole names.
        today: The day from which relative dates are counted.
    """
    found = find_relative_dates(sentence.text, stated, today)
    relative = [day for day in found if not any(inside(day.span, name) for name in names)]
    readings, mentions, others = [*stated, *relative], list[Mention](), 0
    spans = names.union(reading.span for reading in readings)
    for reading in readings:
        span, quantity, ordinal = reading
        touching = [topic for topic in given if overlap(span, topic.span)]
        topics = frozenset(topic.position for topic in touching if topic.span == span)
        if not topics and (touching or (others := others + 1) > _MAX_QUANTITIES):
            continue
        terms = () if ordinal else resolver.equal_literals(quantity)
        nested = any(inside(span, other) for other in spans) or (
            reading in relative and span in names
        )
        score = 1.0 if topics else (_STATED + _IN_GRAPH * bool(terms)) * (_NESTED if nested else 1)
        degree = resolver.lexicon.graph.degree(terms[0]) if terms else 0
        text = sentence.written(span) if reading in relative else quantity.text
        match = value_features(score, degree, len(text.split()), nested)
        kind: MentionKind = "ordinal" if ordinal else "quantity"
        mentions.append(Mention(kind, text, span, terms, quantity, topics, match))
    if len(readings) > 1:
        mentions += list(_range_mentions(sentence, readings, mentions, names))[:_MAX_RANGES]
    return mentions


def _range_mentions(
    sentence: Sentence, stated: Sequence[StatedQuantity], ends: Sequence[Mention], names: set[Span]
) -> Iterator[Mention]:
    """Yield the ranges that are no names. Each stands for the topics of its ends."""
    for span, period, _ in find_ranges(sentence.text, stated):
        within = [end for end in ends if end.span and inside(end.span, span)]
        named = any(name == span or inside(span, name) for name in names)
        if len({end.span for end in within}) > 1 and not named:
            topics = frozenset[int]().union(*(end.topics for end in within))
            text = sentence.written(span)
            match = value_features(_STATED, 0, len(text.split()), nested=False)
            yield Mention("quantity", text, span, (), period, topics, match)


def month_mentions(sentence: Sentence, known: Sequence[Mention]) -> list[Mention]:
    """Return the months that have no year, and are no part of a topic or of a longer name."""
    mentions = []
    for span, month, cued in find_months(sentence):
        rivals = [m for m in known if overlap(m.span, span) and _is_whole(m)]
        if not any(m.topics or m.span != span for m in rivals):
            match = value_features(_STATED if cued and not rivals else _POSSIBLE, 0, 1, False)
            mentions.append(Mention("month", sentence.written(span), span, (), month, match=match))
    return mentions[:_MAX_MONTHS]


def text_mentions(sentence: Sentence, known: Sequence[Mention]) -> list[Mention]:
    """Return the words to seek inside values: quoted, cued, or found only as parts of values."""
    scores: dict[Span, float] = {}
    for span, sign in find_fragments(sentence):
        rivals = [m for m in known if m.span and overlap(m.span, span) and _is_whole(m)]
        if any(m.span and m.quantity is None and inside(span, m.span) for m in rivals):
            if sign == "quotes":
                scores[span] = _POSSIBLE * _NESTED
        elif sign != "weak cue" or not rivals:
            scores[span] = _CUED if sign == "cue" else _POSSIBLE
    for part in (m for m in known if m.kind == "value" and _is_part_of_value(sentence, m)):
        taken = (*scores, *(m.span for m in known if _is_whole(m)))
        if part.span and not any(overlap(part.span, span) for span in taken):
            scores[part.span] = min(part.match[0], _POSSIBLE)
    mentions = []
    for span, score in list(scores.items())[:_MAX_TEXTS]:
        text = sentence.written(span)
        terms: tuple[Term, ...] = (Literal(text),)
        topics = frozenset[int]().union(*(m.topics for m in known if m.span == span))
        match = value_features(score, 0, len(text.split()), nested=False)
        match = match._replace(marked=0.25 * sentence.quoted(span))
        mentions.append(Mention("text", text, span, terms, None, topics, match))
    return mentions


def _is_whole(mention: Mention) -> bool:
    """Return whether a mention is a topic, a quantity or a full name."""
    match = MatchFeatures(*mention.match)
    return match.group != EITHER and (bool(mention.topics or mention.quantity) or match.whole)


def _is_part_of_value(sentence: Sentence, mention: Mention) -> bool:
    """Return whether words of a longer value are used as a name is."""
    match = MatchFeatures(*mention.match)
    if match.exactness < 1 or match.coverage == 1 or match.ordinary == 1:
        return False
    before = spelling.words(sentence.text[: mention.span[0]])[-1:] if mention.span else []
    placed = not sentence.cased and not BEFORE_NAME.isdisjoint(before)
    return (placed or match.marked >= 0.5) and match.group != EITHER
