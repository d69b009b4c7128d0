"""Find the words by which a question refers to a topic that came with it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz import fuzz

from hoptrail.english.similarity import (
    ACRONYM,
    DERIVED,
    INFLECTED,
    SAME,
    SHORTENED,
    related,
    word_similarity,
)
from hoptrail.english.words import STOP_WORDS
from hoptrail.graph import spelling
from hoptrail.linking.candidates import Alignment, abbreviations, align
from hoptrail.linking.text import scripts
from hoptrail.linking.text.sentence import Sentence, Span, overlap

_LONGEST_NAME = 40  # words
_WIDEST_GAP = 3  # words between two that a name shares with the question
_FUZZY = 70  # the least ratio, of 100, between a name and a misspelling
_FUZZY_WORDS = 4


class Location(NamedTuple):
    """Where a topic may be, and how surely. `at` is None where its words are a quantity's."""

    quality: float
    span: Span
    at: Alignment | None = None


def place(sentence: Sentence, name: str, at: Alignment) -> Location:
    """An alignment as a place. Case and quotes decide between two with the same words."""
    whole = at.coverage == 1 and at.likeness == SAME
    span = sentence.span_of_name(at.first, at.end, name) if whole else sentence.span(*at[:2])
    hints = (
        (sentence.text[span[0] : span[1]] == name)
        + any(sentence.capitals[at.first : at.end])
        + sentence.quoted(span)
    )
    return Location(at.likeness * (0.3 + 0.7 * at.coverage) + 0.01 * hints, span, at)


def places(sentence: Sentence, name: str) -> Iterator[Location]:
    """Everywhere that a name may be: whole, in part, misspelled, as initials or reworded."""
    words = scripts.words(name)[:_LONGEST_NAME]
    if not words:
        if name.strip() and (start := sentence.text.find(name)) >= 0:
            yield Location(1.0, (start, start + len(name)))
        return
    found = list(_verbatim(sentence, words))
    if not found:
        found = [*_partial(sentence, words), *_reworded(sentence, words)]
        found += _misspelled(sentence, words)
        initials = spelling.initials(words)
        for letters, first, end in abbreviations(sentence):
            if initials.startswith(letters):
                found.append(Alignment(first, end, ACRONYM, len(letters) / len(initials)))
    for at in found:
        yield place(sentence, name, at)


def assign(options: Sequence[Sequence[Location]]) -> list[Location | None]:
    """One place for each topic, the surest and longest first, so that no two share words."""
    chosen: list[Location | None] = [None] * len(options)
    ranked = sorted(
        ((topic, option) for topic, offered in enumerate(options) for option in offered),
        key=lambda pair: (
            -min(pair[1].quality, INFLECTED),
            pair[1].span[0] - pair[1].span[1],
            -pair[1].quality,
        ),
    )
    for topic, option in ranked:
        if not chosen[topic] and not any(overlap(option.span, c.span) for c in chosen if c):
            chosen[topic] = option
    return chosen


def _verbatim(sentence: Sentence, name: list[str]) -> Iterator[Alignment]:
    for first, word in enumerate(sentence.words):
        if word == name[0] and sentence.words[first : first + len(name)] == name:
            yield Alignment(first, first + len(name))


def _partial(sentence: Sentence, name: list[str]) -> Iterator[Alignment]:
    for index, word in enumerate(sentence.words):
        if sentence.content[index] and len(word) > 1:
            for position, named in enumerate(name):
                like = word_similarity(word, named) if named not in STOP_WORDS else 0.0
                if like > SHORTENED or (like and min(len(word), len(named)) > 2):
                    yield align(sentence, index, name, position)


def _reworded(sentence: Sentence, name: list[str]) -> Iterator[Alignment]:
    """Runs of words with the roots of the name's, in any order."""
    roots = list(dict.fromkeys(word for word in name if word not in STOP_WORDS))
    hits = [
        (index, root)
        for index, word in enumerate(sentence.words)
        if sentence.content[index]
        for root in [root for root in roots if related(word, root)][:1]
    ]
    for start, (first, _) in enumerate(hits):
        seen: set[str] = set()
        last = first
        for index, root in hits[start : start + len(roots)]:
            if root in seen or index - last > _WIDEST_GAP + 1:
                break
            seen.add(root)
            last = index
            coverage = sum(map(len, seen)) / sum(map(len, roots))
            yield Alignment(first, last + 1, DERIVED, coverage, root == roots[-1])


def _misspelled(sentence: Sentence, name: list[str]) -> Iterator[Alignment]:
    letters = "".join(name)
    if not letters.isalpha():
        return
    for first in range(len(sentence.words)):
        for end in range(first + 1, min(len(sentence.words), first + _FUZZY_WORDS) + 1):
            if sentence.content[first] and sentence.content[end - 1]:
                said = "".join(sentence.words[first:end])
                if ratio := fuzz.ratio(said, letters, score_cutoff=_FUZZY):
                    yield Alignment(first, end, (ratio / 100) ** 2)
