"""Find the names that stretches of a question may stand for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hoptrail.english.inflection import singulars
from hoptrail.english.similarity import (
    ACRONYM,
    INFLECTED,
    SAME,
    SHORTENED,
    word_similarity,
)
from hoptrail.english.words import STOP_WORDS
from hoptrail.graph import spelling
from hoptrail.linking.lexicon import Label, Lexicon
from hoptrail.linking.text.sentence import Sentence

_TRIMMED = STOP_WORDS - {"no", "not"}
_LONGEST_NAME = 40  # words
_ANCHORS = 16  # words of one question from which loose matches are sought
_BEST_CONNECTED = 3  # names tried for a word without help from its neighbours
_LONG_NUMBER = 7  # digits from which punctuation is only layout, as in a phone number


class Alignment(NamedTuple):
    """The words from `first` up to `end`, read as a name.

    Attributes:
        likeness: How closely they match the name's words, from 0 to 1.
        coverage: The share of the name that they account for.
        tail: They include the name's last word, as a surname or a head noun does.
    """

    first: int
    end: int
    likeness: float = 1.0
    coverage: float = 1.0
    tail: bool = True

    @property
    def whole(self) -> bool:
        """The full name is there, as it is or as a plural."""
        return self.coverage == 1 and self.likeness >= INFLECTED


class Candidate(NamedTuple):
    """A name, and where the question may have it."""

    label: Label
    at: Alignment


def find_candidates(sentence: Sentence, lexicon: Lexicon) -> list[Candidate]:
    """Whole names first; then parts of names, misspellings and acronyms. None comes twice."""
    whole = list(_whole_names(sentence, lexicon))
    found: dict[tuple[object, ...], Candidate] = {}
    for candidate in (
        *whole,
        *_loose_names(sentence, lexicon, whole),
        *_acronyms(sentence, lexicon),
    ):
        label, at = candidate
        found.setdefault((label.kind, spelling.plain(label.text), at.first, at.end), candidate)
    return list(found.values())


def align(sentence: Sentence, index: int, name: Sequence[str], place: int) -> Alignment:
    """Grow a match outwards from a word of the question that stands for the name's at `place`."""
    words = sentence.words
    pairs = {place: (index, word_similarity(words[index], name[place]) or SHORTENED)}
    for step in (-1, 1):
        said, named = index, place
        while (found := _next_pair(sentence, said, name, named, step)) is not None:
            said, named, like = found
            pairs[named] = (said, like)
    # A function word at the edge belongs to the match only where the name ends with it.
    for edge, limit in ((min, 0), (max, len(name) - 1)):
        while (named := edge(pairs)) not in (place, limit) and name[named] in _TRIMMED:
            del pairs[named]
    weights = [1 if word in STOP_WORDS else len(word) + 1 for word in name]
    matched = sum(weights[named] for named in pairs)
    return Alignment(
        first=pairs[min(pairs)][0],
        end=pairs[max(pairs)][0] + 1,
        likeness=sum(weights[named] * like for named, (_, like) in pairs.items()) / matched,
        coverage=matched / sum(weights),
        tail=len(name) - 1 in pairs,
    )


def _next_pair(
    sentence: Sentence, said: int, name: Sequence[str], named: int, step: int
) -> tuple[int, int, float] | None:
    """The next matching words in a direction, past two of the name's or a function word."""
    words = sentence.words
    for index in (said + step, said + 2 * step):
        if not 0 <= index < len(words):
            break
        minor = not sentence.content[index]
        for place in range(named + step, named + (2 if minor else 4) * step, step):
            if 0 <= place < len(name) and (like := word_similarity(words[index], name[place])):
                # An initial in the name stands for a word only next to the match.
                adjacent = index == said + step and place == named + step
                if like > SHORTENED or adjacent or len(name[place]) > 1:
                    return index, place, like
        if not minor and len(words[index]) > 1:
            break
    return None


def _whole_names(sentence: Sentence, lexicon: Lexicon) -> Iterator[Candidate]:
    """Names that are there in full, the last word perhaps as a plural or an adjective."""
    words = sentence.words
    for first in range(len(words)):
        if sentence.clitic(first):
            continue
        start = ""
        for end in range(first + 1, min(len(words), first + _LONGEST_NAME) + 1):
            word = words[end - 1]
            for form, like in ((word, SAME), *lexicon.variants(word)):
                if lexicon.next_key(start + form) == start + form:
                    said = (*words[first : end - 1], form)
                    for label in lexicon.keyed(start + form):
                        if _same_reading(sentence, first, said, label):
                            yield Candidate(label, Alignment(first, end, like))
            start += word
            if not lexicon.next_key(start).startswith(start):
                break


def _same_reading(sentence: Sentence, first: int, said: tuple[str, ...], label: Label) -> bool:
    """Whether words with a name's letters are that name. "is a" is not "Isa", nor "1.5" "15"."""
    end = first + len(said)
    letters = "".join(said)
    if letters.isdigit() and len(letters) < _LONG_NUMBER:
        start, stop = sentence.span_of_name(first, end, label.text)
        return sentence.text[start:stop] == label.text.strip()
    if said == label.words:
        return True
    if len(said) < len(label.words):
        return any(sentence.content[first:end]) or any(sentence.capitals[first:end])
    return all(
        (sentence.content[index] or sentence.capitals[index] or said[index - first] in label.words)
        or (index > first and sentence.gap(index) in ("-", "."))
        or (index + 1 < end and sentence.gap(index + 1) in ("-", "."))
        for index in range(first, end)
    )


def _loose_names(
    sentence: Sentence, lexicon: Lexicon, whole: Sequence[Candidate]
) -> Iterator[Candidate]:
    """Names of which the question has some words, or nearly has them."""
    words = sentence.words
    content = [index for index, is_content in enumerate(sentence.content) if is_content]
    settled: set[int] = set()
    phrases = {
        tuple(index for index in range(at.first, at.end) if sentence.content[index])
        for _, at in whole
        if at.likeness == SAME
    }
    for phrase in sorted(phrases, key=lambda phrase: (-len(phrase), phrase))[:_ANCHORS]:
        if len(phrase) > 1 and not settled.issuperset(phrase):
            settled.update(phrase)
            longer = lexicon.containing(tuple(words[index] for index in phrase[:_BEST_CONNECTED]))
            for label in longer[: _BEST_CONNECTED + 1]:
                yield from _aligned(sentence, phrase[0], words[phrase[0]], label, least=2)

    def promise(position: int) -> tuple[bool, bool, float]:
        index = content[position]
        word = words[index]
        return not sentence.capitals[index], lexicon.ordinary(word), -lexicon.rarity(word)

    unsettled = [position for position, index in enumerate(content) if index not in settled]
    for position in sorted(sorted(unsettled, key=promise)[:_ANCHORS]):
        index = content[position]
        beside = content[max(0, position - 1) : position + 2]
        neighbours = [words[other] for other in beside if 0 < abs(other - index) <= 3]
        yield from _around(sentence, lexicon, index, neighbours)


def _around(
    sentence: Sentence, lexicon: Lexicon, index: int, neighbours: list[str]
) -> Iterator[Candidate]:
    """Names that hold one word: the best connected, and those that its neighbours bear out."""
    word = sentence.words[index]
    alone = len(word) > 2 and not word.isdigit()
    corrections = lexicon.corrections(word)
    for form in dict.fromkeys((word, *singulars(word), *corrections)):
        if not lexicon.frequency(form):
            continue
        pool = lexicon.containing((form,))
        if form in corrections:
            for label in lexicon.keyed(form):
                yield Candidate(label, Alignment(index, index + 1, word_similarity(word, form)))
        if alone:
            for label in pool[: _BEST_CONNECTED if form == word else 1]:
                yield from _aligned(sentence, index, form, label, least=1)
        for neighbour in neighbours:
            if lexicon.frequency(form) > len(pool) and lexicon.frequency(neighbour):
                shared = lexicon.containing((min(form, neighbour), max(form, neighbour)))
            else:
                shared = []
            for label in (*shared, *_resembling(pool, form, neighbour)):
                yield from _aligned(sentence, index, form, label, least=2)


def _resembling(pool: list[Label], form: str, neighbour: str) -> list[Label]:
    """A quick sieve for the names with a word like the neighbour."""
    start, ending = neighbour[0], neighbour[-2:]
    return [
        label
        for label in pool
        for word in label.words
        if (word[0] == start or word[-2:] == ending)
        and word != form
        and word_similarity(neighbour, word)
    ][: 2 * _BEST_CONNECTED]


def _aligned(
    sentence: Sentence, index: int, form: str, label: Label, least: int
) -> Iterator[Candidate]:
    places = [place for place, word in enumerate(label.words) if word == form]
    if places:
        at = max((align(sentence, index, label.words, p) for p in places), key=lambda a: a.coverage)
        if sum(sentence.content[at.first : at.end]) >= least:
            yield Candidate(label, at)


def abbreviations(sentence: Sentence) -> Iterator[tuple[str, int, int]]:
    """The letters of each possible acronym ("UK", "u.s.", "the us"), with its range of words."""
    words, first = sentence.words, 0
    while first < len(words):
        end = first + 1
        while end < len(words) and len(words[end - 1] + words[end]) == 2:
            if sentence.gap(end) != ".":
                break
            end += 1
        letters = "".join(words[first:end])
        start, stop = sentence.span(first, end)
        written_so = end > first + 1 or (
            sentence.capitals[first] and sentence.text[start:stop].isupper()
        )
        noun = sentence.content[first] or (first > 0 and words[first - 1] == "the")
        if letters.isalpha() and 2 <= len(letters) <= (6 if written_so else 4 * noun):
            yield letters, first, end
        first = end


def _acronyms(sentence: Sentence, lexicon: Lexicon) -> Iterator[Candidate]:
    for letters, first, end in abbreviations(sentence):
        if letters in STOP_WORDS or sentence.capitals[first] or not lexicon.ordinary(letters):
            for label in lexicon.abbreviated(letters):
                coverage = len(letters) / len(spelling.initials(spelling.words(label.text)))
                yield Candidate(label, Alignment(first, end, ACRONYM, coverage))
