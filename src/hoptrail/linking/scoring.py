"""How good a match is: the numbers in `Mention.match`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel

from hoptrail.english.similarity import (
    ACRONYM,
    INFLECTED,
    MISSPELLED,
)
from hoptrail.linking.candidates import Alignment, Candidate
from hoptrail.linking.lexicon import Label, Lexicon
from hoptrail.linking.text.sentence import Sentence, Span
from hoptrail.store.names import Name

NAMESAKES, EITHER = 0.5, 1.0

_LONG = 4  # words
_LOG_HUB = math.log(10_000)


class MatchFeatures(NamedTuple):
    """Each is between 0 and 1.

    Attributes:
        score: The linker's own belief that the question means this. 1 for a given topic.
        similarity: Of the words and the name, as strings.
        exactness: 1 for the name's own words; less for a plural, a misspelling, an adjective, a
            shortened word and an acronym, in that order.
        coverage: The share of the name that the words account for.
        length: How many words, function words aside; 1 from four up.
        rarity: Of the rarest word, among the graph's names.
        degree: Of the best connected term, on a log scale; 1 from 10,000 up.
        marked: Half for capitals, a quarter for the name's own case, a quarter for quotes.
        nested: 1 where the words lie inside a longer whole name or quantity.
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

    @property
    def whole(self) -> bool:
        """A full name stands there by itself, as it is or as a plural."""
        return self.coverage == 1 and self.exactness >= INFLECTED and not self.nested


class CompetingNames(NamedTuple):
    """The whole names that compete for a candidate's words.

    Attributes:
        longer: One has these words and more.
        much_longer: One has these words and more that are not function words.
        closer: One has the same words, and matches them better.
        type: One has the same words, and is a type.
        degree: Of the best connected of those that are longer or closer.
    """

    longer: bool = False
    much_longer: bool = False
    closer: bool = False
    type: bool = False
    degree: int = 0

    @classmethod
    def among(cls, whole: Sequence[Candidate], at: Alignment, sentence: Sentence) -> CompetingNames:
        longer = much_longer = closer = is_type = False
        degree = 0
        for label, other in whole:
            if other.first == at.first and other.end == at.end:
                if other.likeness > at.likeness or at.coverage < 1:
                    closer, degree = True, max(degree, label.degree)
                is_type |= label.kind == "type"
            elif other.first <= at.first and at.end <= other.end:
                longer, degree = True, max(degree, label.degree)
                for index in (*range(other.first, at.first), *range(at.end, other.end)):
                    much_longer |= sentence.content[index] or sentence.capitals[index]
        return cls(longer, much_longer, closer, is_type, degree)


def log_degree(degree: int) -> float:
    """`MatchFeatures.degree` for a number of triples."""
    return min(1.0, math.log1p(degree) / _LOG_HUB)


def length(words: int) -> float:
    """`MatchFeatures.length` for a number of words."""
    return min(1.0, words / _LONG)


def measure(
    sentence: Sentence,
    lexicon: Lexicon,
    label: Label,
    at: Alignment,
    span: Span,
    rivals: CompetingNames,
) -> MatchFeatures:
    """Describe the reading of some words as a name, and score it."""
    words = sentence.words[at.first : at.end]
    content = [index for index in range(at.first, at.end) if sentence.content[index]]
    written = sentence.text[span[0] : span[1]]
    capitals = _mean([sentence.capitals[i] for i in content or range(at.first, at.end)])
    match = MatchFeatures(
        similarity=Indel.normalized_similarity(" ".join(words), " ".join(label.words)),
        exactness=at.likeness,
        coverage=at.coverage,
        length=length(len(content)),
        rarity=max(map(lexicon.rarity, words)),
        degree=log_degree(label.degree),
        marked=0.5 * capitals
        + 0.25 * _same_case(written, label.text)
        + 0.25 * sentence.quoted(span),
        nested=float(rivals.longer),
        ordinary=_mean([lexicon.ordinary(sentence.words[index]) for index in content] or [True]),
    )
    return match._replace(score=_score(sentence, match, at, label, rivals))


def single(group: MatchFeatures, name: Name, written: str, label: Label) -> MatchFeatures:
    """The match of one namesake, from its group's. It ranks just below the group."""
    degree = log_degree(name.degree)
    gained = 0.25 * (_same_case(written, name.text) - _same_case(written, label.text))
    score = group.score * (0.7 + 0.2 * degree / (group.degree or 1) + 0.36 * gained)
    return group._replace(score=score, degree=degree, marked=group.marked + gained)


def stated(score: float, degree: int, words: int, nested: bool) -> MatchFeatures:
    """The match of something read by its value. With no words, it was not found at all."""
    found = float(words > 0)
    return MatchFeatures(
        score, found, found, found, length(words), degree=log_degree(degree), nested=float(nested)
    )


def _same_case(written: str, name: str) -> bool:
    return written == name and not written.islower()


def _score(
    sentence: Sentence, match: MatchFeatures, at: Alignment, label: Label, rivals: CompetingNames
) -> float:
    """A logistic function of the evidence."""
    if label.kind == "type":  # types are ordinary words, however rare or well connected
        odds = -3 + 4.5 * at.coverage + at.tail - 10 * (1 - at.likeness) - 3 * rivals.much_longer
        odds -= 2 * rivals.closer
    else:
        evidence = _evidence(sentence, match, at, rivals)
        odds = sum(weight * value for weight, value in evidence)
    return 1 / (1 + math.exp(-odds))


def _evidence(
    sentence: Sentence, match: MatchFeatures, at: Alignment, rivals: CompetingNames
) -> tuple[tuple[float, float], ...]:
    """Each sign that words mean an entity or a value, after its weight in log odds.

    The weights are a logistic regression's over training questions on three graphs, rounded.
    """
    lower_case = sentence.cased and not any(sentence.capitals[at.first : at.end])
    one_word = at.end - at.first == 1
    first, last = sentence.words[at.first], sentence.words[at.end - 1]
    lead = match.degree - log_degree(rivals.degree) if rivals.longer or rivals.closer else 0.0
    return (
        (-14.5, 1),
        (5.5, at.coverage),
        (-11.5, 1 - at.likeness),
        (0.5, at.likeness == ACRONYM and _spelled_out(sentence, at)),
        (-0.5, one_word and at.likeness == MISSPELLED),
        (7.0, match.length),
        (4.0, match.length == 0),
        (2.0, match.length == 0 and not one_word),
        (6.5, match.rarity),
        (5.5, match.degree),
        (3.0, match.marked),
        (-3.0, match.ordinary),
        (-1.0, one_word and first.endswith(("ed", "ing"))),
        (2.0, any(map(str.isdigit, last))),
        (-3.0, lower_case),
        (-2.5, rivals.longer),
        (-4.5, rivals.much_longer),
        (-2.0, rivals.closer),
        (-3.0, rivals.type),
        (5.5, max(lead, 0)),
        (5.0, min(lead, 0)),
        (-1.5, match.ordinary * one_word),
        (2.0, match.degree * (not at.whole)),
        (-2.0, match.rarity * (not at.whole)),
    )


def _spelled_out(sentence: Sentence, at: Alignment) -> bool:
    """Whether a word has the look of an acronym: capitals, stops, no vowel, or "the" before it."""
    return (
        sentence.capitals[at.first]
        or at.end - at.first > 1
        or not set(sentence.words[at.first]) & set("aeiouy")
        or sentence.words[at.first - 1 : at.first] == ["the"]
    )


def _mean(flags: Sequence[bool]) -> float:
    return sum(flags) / len(flags)
