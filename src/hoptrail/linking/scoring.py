"""How good a match is: the numbers in `Mention.match`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel

from hoptrail.graph.names import Name
from hoptrail.linking.candidates import ACRONYM, Alignment
from hoptrail.linking.lexicon import Label, Lexicon
from hoptrail.linking.sentence import Sentence, Span

NAMESAKES, EITHER = 0.5, 1.0

_LONG = 4  # words
_LOG_HUB = math.log(10_000)


class Match(NamedTuple):
    """Each is between 0 and 1.

    Attributes:
        score: The linker's own estimate that the question means this. 1 for a given topic.
        similarity: Of the words and the name, as strings.
        exactness: 1 for the name's own words; less for a plural, a misspelling, an adjective, a
            shortened word and an acronym, in that order.
        coverage: The share of the name that the words account for.
        length: How many words, function words aside; 1 from four up.
        rarity: Of the rarest word, among the graph's names.
        degree: Of the best connected term, on a log scale; 1 from 10,000 up.
        marked: Half for capitals, a quarter for the name's own case, a quarter for quotes.
        nested: 1 where the words lie inside a longer match of a whole name.
        group: 0 for one term, `NAMESAKES` for several, `EITHER` for "X or Y".
        ordinary: The share of the words that are function words or words of relations.
        rank: 1 for the question's first mention, 1/2 for its second, and so on.
    """

    score: float = 0.0
    similarity: float = 0.0
    exactness: float = 0.0
    coverage: float = 0.0
    length: float = 0.0
    rarity: float = 0.0
    degree: float = 0.0
    marked: float = 0.0
    nested: float = 0.0
    group: float = 0.0
    ordinary: float = 0.0
    rank: float = 0.0


def log_degree(degree: int) -> float:
    """`Match.degree` for a number of triples."""
    return min(1.0, math.log1p(degree) / _LOG_HUB)


def length(words: int) -> float:
    """`Match.length` for a number of words."""
    return min(1.0, words / _LONG)


def measure(
    sentence: Sentence, lexicon: Lexicon, label: Label, at: Alignment, span: Span, nested: bool
) -> Match:
    """Describe the reading of some words as a name, and score it."""
    words = sentence.words[at.first : at.end]
    content = [index for index in range(at.first, at.end) if sentence.content[index]]
    written = sentence.text[span[0] : span[1]]
    capitals = _mean([sentence.capitals[i] for i in content or range(at.first, at.end)])
    match = Match(
        similarity=Indel.normalized_similarity(" ".join(words), " ".join(label.words)),
        exactness=at.likeness,
        coverage=at.coverage,
        length=length(len(content)),
        rarity=max(map(lexicon.rarity, words)),
        degree=log_degree(label.degree),
        marked=0.5 * capitals
        + 0.25 * _same_case(written, label.text)
        + 0.25 * sentence.quoted(span),
        nested=float(nested),
        ordinary=_mean([lexicon.ordinary(sentence.words[index]) for index in content] or [True]),
    )
    return match._replace(score=_score(match, at, label))


def single(group: Match, name: Name, written: str, label: Label) -> Match:
    """The match of one namesake, from its group's. It ranks just below the group."""
    degree = log_degree(name.degree)
    gained = 0.25 * (_same_case(written, name.text) - _same_case(written, label.text))
    score = group.score * (0.7 + 0.2 * degree / (group.degree or 1) + 0.36 * gained)
    return group._replace(score=score, degree=degree, marked=group.marked + gained)


def stated(score: float, degree: int, words: int, nested: bool) -> Match:
    """The match of something read by its value. With no words, it was not found at all."""
    found = float(words > 0)
    return Match(
        score, found, found, found, length(words), degree=log_degree(degree), nested=float(nested)
    )


def _same_case(written: str, name: str) -> bool:
    return written == name and not written.islower()


def _score(match: Match, at: Alignment, label: Label) -> float:
    """A logistic function of the evidence."""
    if label.kind == "type":  # types are ordinary words, however rare or well connected
        odds = -3 + 4.5 * at.coverage + at.tail - 10 * (1 - at.likeness) - 3 * match.nested
    else:
        odds = (
            -7.5
            + 1.5 * at.whole
            + 3.0 * match.coverage
            + 0.5 * at.tail
            - 6.0 * (1 - match.exactness)
            + 1.0 * (at.likeness == ACRONYM)
            + 4.0 * match.length
            + 2.0 * match.rarity
            + 4.5 * match.degree
            + 4.0 * match.marked
            - 3.0 * match.nested
            - 2.0 * match.ordinary
        )
    return 1 / (1 + math.exp(-odds))


def _mean(flags: Sequence[bool]) -> float:
    return sum(flags) / len(flags)
