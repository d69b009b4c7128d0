"""Compute the features of a match between words and a name, and score it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import starmap
from operator import mul
from typing import NamedTuple

from rapidfuzz.distance import Indel

from hoptrail.english.similarity import ACRONYM, INFLECTED, MISSPELLED
from hoptrail.graph.names import Name
from hoptrail.linking.candidates import Alignment, Candidate
from hoptrail.linking.lexicon import Label, Lexicon
from hoptrail.linking.text.sentence import Sentence
from hoptrail.plans.mentions import Span

NAMESAKES, EITHER = 0.5, 1.0

_LONG_NAME = 4  # words
_LOG_HUB = math.log(10_000)


class MatchFeatures(NamedTuple):
    """The numbers in `Mention.match`, each between 0 and 1. Trained models depend on their order.

    Attributes:
        score: The linker's estimate that the question means this. 1 for a given topic.
        similarity: The string similarity of the words and the name.
        exactness: 1 for the name's own words; less for a plural, a misspelling, an adjective, a
            shortened word and an acronym, in that order.
        coverage: The share of the name that the words account for.
        length: How many words, function words aside; 1 from four up.
        rarity: How rare the rarest word is among the graph's names.
        degree: The degree of the best connected term, on a log scale; 1 from 10,000 up.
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
        """Whether a full name stands there by itself, as it is or as a plural."""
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
        """Compare an alignment with every whole name of the question."""
        longer = much_longer = closer = is_type = False
        degree = 0
        for label, other in whole:
            if other.first == at.first and other.end == at.end:
                if other.exactness > at.exactness or at.coverage < 1:
                    closer, degree = True, max(degree, label.degree)
                is_type |= label.kind == "type"
            elif other.first <= at.first and at.end <= other.end:
                longer, degree = True, max(degree, label.degree)
                for index in (*range(other.first, at.first), *range(at.end, other.end)):
                    much_longer |= sentence.content[index] or sentence.capitals[index]
        return cls(longer, much_longer, closer, is_type, degree)


def degree_feature(degree: int) -> float:
    """Return `MatchFeatures.degree` for a number of triples."""
    return min(1.0, math.log1p(degree) / _LOG_HUB)


def length_feature(words: int) -> float:
    """Return `MatchFeatures.length` for a number of words."""
    return min(1.0, words / _LONG_NAME)


def name_features(
    sentence: Sentence, lexicon: Lexicon, candidate: Candidate, span: Span, rivals: CompetingNames
) -> MatchFeatures:
    """Return the features and the score of some words that are read as a name."""
    label, at = candidate
    words = sentence.words[at.first : at.end]
    content = [index for index in range(at.first, at.end) if sentence.content[index]]
    same_case = _same_case(sentence.written(span), label.text)
    capitals = _share([sentence.capitals[i] for i in content or range(at.first, at.end)])
    match = MatchFeatures(
        similarity=Indel.normalized_similarity(" ".join(words), " ".join(label.words)),
        exactness=at.exactness,
        coverage=at.coverage,
        length=length_feature(len(content)),
        rarity=max(map(lexicon.rarity, words)),
        degree=degree_feature(label.degree),
        marked=0.5 * capitals + 0.25 * same_case + 0.25 * sentence.quoted(span),
        nested=float(rivals.longer),
        ordinary=_share(
            [lexicon.is_ordinary(sentence.words[index]) for index in content] or [True]
        ),
    )
    if label.kind == "type":  # types are ordinary words, however rare or well connected
        odds = -3 + 4.5 * at.coverage + at.tail - 10 * (1 - at.exactness) - 3 * rivals.much_longer
        odds -= 2 * rivals.closer
    else:
        odds = sum(starmap(mul, _weighted_features(sentence, match, at, rivals)))
    return MatchFeatures(1 / (1 + math.exp(-odds)), *match[1:])


def single_features(group: MatchFeatures, name: Name, written: str, label: Label) -> MatchFeatures:
    """Return the features of one namesake, from its group's. It ranks just below the group."""
    degree = degree_feature(name.degree)
    gained = 0.25 * (_same_case(written, name.text) - _same_case(written, label.text))
    score = group.score * (0.7 + 0.2 * degree / (group.degree or 1) + 0.36 * gained)
    return group._replace(score=score, degree=degree, marked=group.marked + gained)


def value_features(score: float, degree: int, words: int, nested: bool) -> MatchFeatures:
    """Return the features of something that is read by its value. 0 words: it was not found."""
    found = float(words > 0)
    match = MatchFeatures(score, found, found, found, length_feature(words))
    return match._replace(degree=degree_feature(degree), nested=float(nested))


def _share(flags: Sequence[bool]) -> float:
    return sum(flags) / len(flags)


def _same_case(written: str, name: str) -> bool:
    return written == name and not written.islower()


def _weighted_features(
    sentence: Sentence, match: MatchFeatures, at: Alignment, rivals: CompetingNames
) -> tuple[tuple[float, float], ...]:
    """Return the weight, in log odds, and the value of each feature of an entity or a value.

    The weights are rounded from a logistic regression over training questions on three graphs.
    """
    lower_case = sentence.cased and not any(sentence.capitals[at.first : at.end])
    one_word = at.end - at.first == 1
    first, last = sentence.words[at.first], sentence.words[at.end - 1]
    lead = match.degree - degree_feature(rivals.degree) if rivals.longer or rivals.closer else 0.0
    return (
        (-14.5, 1),
        (5.5, at.coverage),
        (-11.5, 1 - at.exactness),
        (0.5, at.exactness == ACRONYM and _looks_like_acronym(sentence, at)),
        (-0.5, one_word and at.exactness == MISSPELLED),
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


def _looks_like_acronym(sentence: Sentence, at: Alignment) -> bool:
    """Return whether the words have capitals, full stops, no vowel, or "the" before them."""
    vowel = set(sentence.words[at.first]) & set("aeiouy")
    article = sentence.words[at.first - 1 : at.first] == ["the"]
    return sentence.capitals[at.first] or at.end - at.first > 1 or not vowel or article
