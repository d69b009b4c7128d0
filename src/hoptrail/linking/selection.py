"""Choose which of a question's scored names become mentions."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import OSA

from hoptrail.english.similarity import MISSPELLED
from hoptrail.graph import spelling
from hoptrail.linking.lexicon import Label, Lexicon
from hoptrail.linking.scoring import NAMESAKES, MatchFeatures, single_features
from hoptrail.linking.text.sentence import Sentence, inside
from hoptrail.plans.mentions import Mention, Span, overlap

_MAX_NAMES, _MAX_NAMES_PER_SPAN, _MAX_TYPES = 12, 4, 6
_SMALL_GROUP, _SINGLES = 4, 3  # of so few namesakes, so many are also offered singly
_MIN_SCORE, _FAIR_SCORE, _GOOD_SCORE = 0.002, 0.02, 0.1
_MIN_TYPE_SCORE, _MIN_TABLE_SCORE = 0.3, 0.08
_LONG_WORD = 8  # letters
_MIN_SHARE = 0.005  # of the best score


class ScoredName(NamedTuple):
    """A name, the characters that may stand for it, and how well they do."""

    label: Label
    span: Span
    match: MatchFeatures


def name_mentions(
    sentence: Sentence, lexicon: Lexicon, scored: Sequence[ScoredName], beside_topics: bool
) -> list[Mention]:
    """Return entities and values, the best first.

    A weak reading stays only while there is no strong one, or if it may be a condition or a slip.

    Args:
        sentence: The question.
        lexicon: The graph's cached names.
        scored: All readings, the best first.
        beside_topics: The question came with topics, so other names need more evidence.
    """
    names = [name for name in scored if name.label.kind != "type"]
    types = [name.span for name in scored if name.label.kind == "type" and name.match.whole]
    mentions: list[Mention] = []
    spans: list[Span] = []
    for name in names:
        label, span, match = name
        if len(spans) == _MAX_NAMES:
            break
        if match.score < _min_score(match, names[0].match.score, beside_topics):
            if beside_topics or (match.exactness < 1 and any(overlap(span, at) for at in types)):
                continue
            condition = _may_be_condition(sentence, lexicon, name, names, spans)
            if not condition and not _is_slip(sentence, name, spans):
                continue
        weak_part = match.score < _MIN_SCORE and match.coverage < 1
        if weak_part and lexicon.from_tables and (match.ordinary == 1 or span in types):
            continue  # "farms" is the table, and no part of the row "farm 3"
        namesakes = lexicon.namesakes(label)
        terms = tuple(namesake.term for namesake in namesakes)
        if spans.count(span) == _MAX_NAMES_PER_SPAN or any(
            m.terms == terms and (match.coverage < 1 or overlap(m.span, span)) for m in mentions
        ):
            continue
        spans.append(span)
        written = sentence.written(span)
        group = match._replace(group=NAMESAKES * (len(terms) > 1))
        mentions.append(Mention(label.kind, written, span, terms, match=group))
        if label.kind == "entity" and 1 < len(terms) <= _SMALL_GROUP:
            for namesake in namesakes[:_SINGLES]:
                single = single_features(match, namesake, written, label)
                mentions.append(Mention("entity", written, span, (namesake.term,), match=single))
    return sorted(mentions, key=lambda mention: -mention.match[0])


def type_mentions(
    sentence: Sentence, lexicon: Lexicon, scored: Sequence[ScoredName]
) -> list[Mention]:
    """Return the types among some readings, which must come with the best first."""
    mentions: list[Mention] = []
    for label, span, match in scored:
        if label.kind != "type" or len(mentions) == _MAX_TYPES:
            continue
        # People name a table by one of its words: "counties" for "county_public_safety".
        if match.score < _MIN_TYPE_SCORE and (
            not lexicon.from_tables
            or match.score < _MIN_TABLE_SCORE
            or any(m.span and (m.span == span or inside(span, m.span)) for m in mentions)
        ):
            continue
        terms = tuple(name.term for name in lexicon.namesakes(label))
        if not match.whole and lexicon.unused_types.issuperset(terms):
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


def _is_slip(sentence: Sentence, name: ScoredName, taken: Sequence[Span]) -> bool:
    """Return whether a long word that nothing else reads is one letter off a word of the name."""
    label, span, match = name
    if span[1] - span[0] < _LONG_WORD or not math.isclose(match.exactness, MISSPELLED):
        return False
    word = spelling.key(sentence.written(span))
    # A difference in the last letter is more often an ending: "designed" and "designer".
    near = (own for own in label.words if own[-1] == word[-1] and OSA.distance(word, own) == 1)
    return any(near) and not any(overlap(span, other) for other in taken)


def _may_be_condition(
    sentence: Sentence,
    lexicon: Lexicon,
    name: ScoredName,
    names: Sequence[ScoredName],
    taken: Sequence[Span],
) -> bool:
    """Return whether a weak reading is a full value that the readings so far do not rule out.

    That holds where none of them has its words and more, and where it is one column of such a
    longer name: the first name of "Ann Lee", or the county of "Kent County".
    """
    label, span, match = name
    if not lexicon.is_cell(label) or match.coverage < 1 or match.exactness == MISSPELLED:
        return False
    written = sentence.written(span)
    if not match.length and not (written == label.text and (written[2:] or match.marked >= 0.5)):
        return False  # "done" may be a status, but "in" is not Indiana
    longer = next((other for other in taken if overlap(span, other) and other != span), None)
    if longer is None:
        return True
    full = (other for other in names if other.match.coverage == other.match.exactness == 1)
    parts = [other for other in full if inside(other.span, longer) and lexicon.is_cell(other.label)]
    return (name in parts and any(map(str.isalpha, written))) and all(
        lexicon.is_ordinary(word) or any(overlap(at, part.span) for part in parts)
        for word, at in zip(sentence.words, sentence.spans, strict=True)
        if overlap(at, longer)
    )
