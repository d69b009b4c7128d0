"""Find the words by which a question refers to the topics that came with it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz import fuzz

from hoptrail.english import similarity
from hoptrail.english.similarity import DERIVED, INFLECTED, SAME, SHORTENED, word_similarity
from hoptrail.english.words import STOP_WORDS
from hoptrail.graph import spelling
from hoptrail.graph.terms import Node, Quantity, Term
from hoptrail.linking import scoring
from hoptrail.linking.candidates import MAX_NAME_WORDS, Alignment, Candidate, abbreviations, align
from hoptrail.linking.lexicon import Label, Lexicon
from hoptrail.linking.references import Reference, Resolver, reference_text
from hoptrail.linking.scoring import CompetingNames
from hoptrail.linking.text.quantities import StatedQuantity
from hoptrail.linking.text.sentence import Sentence, name_words
from hoptrail.plans.mentions import Mention, Span, overlap

_MAX_GAP = 3  # words between two that a name shares with the question
_MIN_FUZZY_RATIO = 70  # of 100, between a name and a misspelling
_MAX_FUZZY_WORDS = 4


class _Location(NamedTuple):
    """Where a topic may be, and how surely. `at` is None where no words of a name are aligned."""

    quality: float
    span: Span
    at: Alignment | None = None


class Topic(NamedTuple):
    """A given topic, resolved and located.

    Attributes:
        position: Its index among the question's topics.
        name: What it was given as, or its node's name if that was an id.
        terms: What it resolves to. Empty for a quantity that the graph lacks.
        span: The characters that stand for it in the question, if any were found.
        at: How those align with its name, unless they were found by value.
    """

    position: int
    name: str
    terms: tuple[Term, ...]
    span: Span | None = None
    at: Alignment | None = None


def locate_topics(
    sentence: Sentence,
    resolver: Resolver,
    references: Sequence[Reference],
    candidates: Sequence[Candidate],
    stated: Sequence[StatedQuantity],
) -> list[Topic]:
    """Resolve each topic and find its words, so that no two topics share any.

    Raises:
        InputError: A topic is neither in the graph nor a quantity that the question states.
    """
    topics, lexicon = list[Topic](), resolver.lexicon
    offers: list[tuple[_Location, int]] = []
    for position, reference in enumerate(references):
        name, terms = reference_text(reference), tuple(resolver.resolve(reference))
        values = _values(resolver, reference, terms) if stated else []
        found = [_Location(SAME, reading.span) for reading in stated if _states(reading, values)]
        if not terms and not found:
            raise resolver.unknown(reference)
        if terms == (Node(name),):
            name = lexicon.graph.name(terms[0]) or name
        if not found:
            found += _by_name(sentence, name)
            if all(location.quality < 1 for location in found):
                found += _by_alias(sentence, lexicon, set(terms), candidates)
        topics.append(Topic(position, name, terms))
        offers += [(location, position) for location in found]
    for (_, span, at), position in sorted(offers, key=lambda offer: _precedence(offer[0])):
        if not topics[position].span and not any(overlap(span, other.span) for other in topics):
            topics[position] = topics[position]._replace(span=span, at=at)
    return topics


def topic_mentions(sentence: Sentence, lexicon: Lexicon, topic: Topic) -> Iterator[Mention]:
    """Yield one mention for each kind of term that a topic resolved to."""
    position, name, _, span, at = topic
    words = tuple(name_words(name))
    for kind in dict.fromkeys(kind for term in topic.terms for kind in lexicon.kinds(term)):
        terms = tuple(term for term in topic.terms if kind in lexicon.kinds(term))
        label = Label(name, kind, lexicon.graph.degree(terms[0]), words)
        if span and at:
            candidate = Candidate(label, at)
            match = scoring.name_features(sentence, lexicon, candidate, span, CompetingNames())
        else:
            match = scoring.value_features(1.0, label.degree, len(words) * bool(span), nested=False)
        match = match._replace(score=1.0, group=scoring.NAMESAKES * (len(terms) > 1))
        text = sentence.written(span) if span else name
        yield Mention(kind, text, span, terms, topics=frozenset({position}), match=match)


def _precedence(location: _Location) -> tuple[float, int, float]:
    """Return a sort key: the surest first, and among whole names the longest."""
    quality, (start, end), _ = location
    return -min(quality, INFLECTED), start - end, -quality


def _values(resolver: Resolver, reference: Reference, terms: tuple[Term, ...]) -> list[Quantity]:
    """Return a topic's number, date or time: as the graph holds it, or else as it may be read."""
    stored = resolver.lexicon.graph.value(terms[0]) if terms else None
    return [stored] if stored else resolver.values(reference)


def _states(reading: StatedQuantity, values: list[Quantity]) -> bool:
    """Return whether the words give one of the values or, for a date, a period that it lies in."""
    _, said, ordinal = reading
    points = [value.low for value in values if value.kind == said.kind and not ordinal]
    within = said.kind == "date" and any(said.low <= point < said.high for point in points)
    return within or (said.low == said.high and said.low in points)


def _by_alias(
    sentence: Sentence, lexicon: Lexicon, terms: set[Term], candidates: Sequence[Candidate]
) -> Iterator[_Location]:
    for label, at in candidates:
        if at.coverage == 1 and any(name.term in terms for name in lexicon.namesakes(label)):
            yield _location(sentence, label.text, at)


def _by_name(sentence: Sentence, name: str) -> list[_Location]:
    """Return everywhere that a name may be: whole, in part, reworded, misspelled or as initials."""
    words = name_words(name)[:MAX_NAME_WORDS]
    if not words:
        start = sentence.text.find(name) if name.strip() else -1
        return [_Location(SAME, (start, start + len(name)))] if start >= 0 else []
    found = [
        Alignment(first, first + len(words))
        for first, word in enumerate(sentence.words)
        if word == words[0] and sentence.words[first : first + len(words)] == words
    ]
    if not found:
        found = [at for find in (_partial, _reworded, _misspelled) for at in find(sentence, words)]
        initials = spelling.initials(words)
        for letters, first, end in abbreviations(sentence):
            if initials.startswith(letters):
                coverage = len(letters) / len(initials)
                found.append(Alignment(first, end, similarity.ACRONYM, coverage))
    return [_location(sentence, name, at) for at in found]


def _location(sentence: Sentence, name: str, at: Alignment) -> _Location:
    """Rate an alignment. Case and quotes decide between two with the same words."""
    whole = at.coverage == 1 and at.exactness == SAME
    span = sentence.span_of_name(at.first, at.end, name) if whole else sentence.span(*at[:2])
    capitals = any(sentence.capitals[at.first : at.end])
    hints = (sentence.written(span) == name) + capitals + sentence.quoted(span)
    return _Location(at.exactness * (0.3 + 0.7 * at.coverage) + 0.01 * hints, span, at)


def _partial(sentence: Sentence, name: list[str]) -> Iterator[Alignment]:
    for index, word in enumerate(sentence.words):
        if sentence.content[index] and len(word) > 1:
            for position, named in enumerate(name):
                like = word_similarity(word, named) if named not in STOP_WORDS else 0.0
                if like > SHORTENED or (like and min(len(word), len(named)) > 2):
                    yield align(sentence, index, name, position)


def _reworded(sentence: Sentence, name: list[str]) -> Iterator[Alignment]:
    """Yield runs of words that have the roots of the name's, in any order."""
    roots = list(dict.fromkeys(word for word in name if word not in STOP_WORDS))
    hits = [
        (index, root)
        for index, word in enumerate(sentence.words)
        if sentence.content[index]
        for root in [root for root in roots if similarity.related(word, root)][:1]
    ]
    for start, (first, _) in enumerate(hits):
        seen: set[str] = set()
        last = first
        for index, root in hits[start : start + len(roots)]:
            if root in seen or index - last > _MAX_GAP + 1:
                break
            seen.add(root)
            last = index
            coverage = sum(map(len, seen)) / sum(map(len, roots))
            yield Alignment(first, last + 1, DERIVED, coverage, root == roots[-1])


def _misspelled(sentence: Sentence, name: list[str]) -> Iterator[Alignment]:
    letters = "".join(name)
    for first in range(len(sentence.words)) if letters.isalpha() else ():
        for end in range(first + 1, min(len(sentence.words), first + _MAX_FUZZY_WORDS) + 1):
            if sentence.content[first] and sentence.content[end - 1]:
                said = "".join(sentence.words[first:end])
                if ratio := fuzz.ratio(said, letters, score_cutoff=_MIN_FUZZY_RATIO):
                    yield Alignment(first, end, (ratio / 100) ** 2)
