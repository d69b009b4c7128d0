"""Find the names that stretches of a question may stand for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import filterfalse
from operator import attrgetter
from typing import NamedTuple

from hoptrail.english.inflection import singulars
from hoptrail.english.similarity import ACRONYM, INFLECTED, SAME, SHORTENED, word_similarity
from hoptrail.english.words import STOP_WORDS
from hoptrail.graph import spelling
from hoptrail.linking.lexicon import Label, Lexicon
from hoptrail.linking.text.sentence import Sentence

MAX_NAME_WORDS = 40

_TRIMMED = STOP_WORDS - {"no", "not"}
_MAX_ANCHORS = 16  # words of one question from which approximate matches are sought
_BEST_CONNECTED = 3  # names tried for a word without help from its neighbours
_LONG_NUMBER = 7  # digits from which punctuation is only layout, as in a phone number


class Alignment(NamedTuple):
    """The question's words from `first` up to `end`, read as a name.

    Attributes:
        exactness: How closely they match the name's words, from 0 to 1.
        coverage: The share of the name that they account for.
        tail: They include the name's last word, as a surname or a head noun does.
    """

    first: int
    end: int
    exactness: float = 1.0
    coverage: float = 1.0
    tail: bool = True

    @property
    def whole(self) -> bool:
        """Whether the full name is there, as it is or as a plural."""
        return self.coverage == 1 and self.exactness >= INFLECTED


class Candidate(NamedTuple):
    """A name, and where the question may have it."""

    label: Label
    at: Alignment


def find_candidates(sentence: Sentence, lexicon: Lexicon) -> list[Candidate]:
    """Return whole names, and then parts of names, misspellings and acronyms, each once."""
    whole = list(_whole_names(sentence, lexicon))
    found: dict[tuple[object, ...], Candidate] = {}
    loose = _approximate_names(sentence, lexicon, whole)
    for candidate in (*whole, *loose, *_acronyms(sentence, lexicon)):
        label, at = candidate
        found.setdefault((label.kind, spelling.plain(label.text), at.first, at.end), candidate)
    return list(found.values())


def align(sentence: Sentence, index: int, name: Sequence[str], position: int) -> Alignment:
    """Extend a match both ways from the question's word `index` and the name's word `position`."""
    words = sentence.words
    pairs = {position: (index, word_similarity(words[index], name[position]) or SHORTENED)}
    for step in (-1, 1):
        said, named = index, position
        while (found := _next_pair(sentence, said, name, named, step)) is not None:
            said, named, like = found
            pairs[named] = (said, like)
    # A function word at the edge belongs to the match only where the name ends with it.
    for edge, limit in ((min, 0), (max, len(name) - 1)):
        while (named := edge(pairs)) not in (position, limit) and name[named] in _TRIMMED:
            del pairs[named]
    weights = [1 if word in STOP_WORDS else len(word) + 1 for word in name]
    matched = sum(weights[named] for named in pairs)
    return Alignment(
        first=pairs[min(pairs)][0],
        end=pairs[max(pairs)][0] + 1,
        exactness=sum(weights[named] * like for named, (_, like) in pairs.items()) / matched,
        coverage=matched / sum(weights),
        tail=len(name) - 1 in pairs,
    )


def _next_pair(
    sentence: Sentence, said: int, name: Sequence[str], named: int, step: int
) -> tuple[int, int, float] | None:
    """Return the next words that match, skipping up to two of the name's or one function word.

    Args:
        sentence: The question.
        said: The index of its last matched word.
        name: The name's folded words.
        named: The index of the last matched one.
        step: 1 to look forwards, -1 backwards.

    Returns:
        The next two such indices, and their words' similarity.
    """
    words = sentence.words
    for index in (said + step, said + 2 * step):
        if not 0 <= index < len(words):
            break
        word, minor = words[index], not sentence.content[index]
        for position in range(named + step, named + (2 if minor else 4) * step, step):
            if 0 <= position < len(name) and (like := word_similarity(word, name[position])):
                # An initial in the name stands for a word only next to the match.
                adjacent = index == said + step and position == named + step
                if like > SHORTENED or adjacent or len(name[position]) > 1:
                    return index, position, like
        if not minor and len(word) > 1:
            break
    return None


def _whole_names(sentence: Sentence, lexicon: Lexicon) -> Iterator[Candidate]:
    """Yield the names that are there in full, the last word perhaps as a plural or an adjective."""
    words = sentence.words
    for first in filterfalse(sentence.clitic, range(len(words))):
        start = ""
        for end in range(first + 1, min(len(words), first + MAX_NAME_WORDS) + 1):
            word = words[end - 1]
            for form, like in ((word, SAME), *lexicon.variants(word)):
                if lexicon.next_key(start + form) == start + form:
                    said = (*words[first : end - 1], form)
                    for label in lexicon.keyed(start + form):
                        if _is_name(sentence, first, said, label):
                            yield Candidate(label, Alignment(first, end, like))
            for form in lexicon.plurals(word):
                for label in lexicon.keyed(start + form):
                    said = (*words[first : end - 1], form)
                    named = sentence.capitals[first] and not lexicon.keyed(start + word)
                    if label.words == said and (label.kind == "type" or named):
                        yield Candidate(label, Alignment(first, end, INFLECTED))
            start += word
            if not lexicon.next_key(start).startswith(start):
                break


def _is_name(sentence: Sentence, first: int, said: tuple[str, ...], label: Label) -> bool:
    """Return whether words with a name's letters are that name: "is a" is not "Isa".

    Nor is "1.5" "15".
    """
    end = first + len(said)
    letters = "".join(said)
    if letters.isdigit() and len(letters) < _LONG_NUMBER:
        return sentence.written(sentence.span_of_name(first, end, label.text)) == label.text.strip()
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


def _approximate_names(
    sentence: Sentence, lexicon: Lexicon, whole: Sequence[Candidate]
) -> Iterator[Candidate]:
    """Yield the names of which the question has some words, or nearly has them."""
    words = sentence.words
    content = [index for index, is_content in enumerate(sentence.content) if is_content]
    matched: set[int] = set()
    phrases = {
        tuple(index for index in range(at.first, at.end) if sentence.content[index])
        for _, at in whole
        if at.exactness == SAME
    }
    for phrase in sorted(phrases, key=lambda phrase: (-len(phrase), phrase))[:_MAX_ANCHORS]:
        if len(phrase) > 1 and not matched.issuperset(phrase):
            matched.update(phrase)
            longer = lexicon.containing(tuple(words[index] for index in phrase[:_BEST_CONNECTED]))
            for label in longer[: _BEST_CONNECTED + 1]:
                yield from _aligned(sentence, phrase[0], words[phrase[0]], label, min_words=2)

    def priority(position: int) -> tuple[bool, bool, float]:
        index = content[position]
        word = words[index]
        return not sentence.capitals[index], lexicon.is_ordinary(word), -lexicon.rarity(word)

    unmatched = [position for position, index in enumerate(content) if index not in matched]
    for position in sorted(sorted(unmatched, key=priority)[:_MAX_ANCHORS]):
        index = content[position]
        beside = content[max(0, position - 1) : position + 2]
        neighbours = [words[other] for other in beside if 0 < abs(other - index) <= 3]
        yield from _names_with_word(sentence, lexicon, index, neighbours)


def _names_with_word(
    sentence: Sentence, lexicon: Lexicon, index: int, neighbours: list[str]
) -> Iterator[Candidate]:
    """Yield names that hold a word: the best connected, and those that match its neighbours."""
    word = sentence.words[index]
    alone = len(word) > 2 and not word.isdigit()
    corrections = lexicon.corrections(word)
    for label in lexicon.tables_with(word):
        form = next(named for named in label.words if word_similarity(word, named) >= INFLECTED)
        yield from _aligned(sentence, index, form, label, min_words=1)
    for form in dict.fromkeys((word, *singulars(word), *corrections)):
        if not lexicon.frequency(form):
            continue
        pool = lexicon.containing((form,))
        if form in corrections:
            for label in lexicon.keyed(form):
                yield Candidate(label, Alignment(index, index + 1, word_similarity(word, form)))
        if alone:
            for label in pool[: _BEST_CONNECTED if form == word else 1]:
                yield from _aligned(sentence, index, form, label, min_words=1)
        for neighbour in neighbours:
            more = lexicon.frequency(form) > len(pool) and lexicon.frequency(neighbour)
            shared = lexicon.containing(tuple(sorted((form, neighbour)))) if more else []
            for label in dict.fromkeys((*shared, *_with_similar_word(pool, form, neighbour))):
                yield from _aligned(sentence, index, form, label, min_words=2)


def _with_similar_word(pool: list[Label], form: str, neighbour: str) -> list[Label]:
    """Return a few names with a word like the neighbour. Comparing letters first saves time."""
    start, ending = neighbour[0], neighbour[-2:]
    return [
        label
        for label in pool
        for word in label.words
        if (word[0] == start or word[-2:] == ending) and word != form
        if word_similarity(neighbour, word)
    ][: 2 * _BEST_CONNECTED]


def _aligned(
    sentence: Sentence, index: int, form: str, label: Label, min_words: int
) -> Iterator[Candidate]:
    found = [align(sentence, index, label.words, i) for i, w in enumerate(label.words) if w == form]
    at = max(found, key=attrgetter("coverage"), default=None)
    if at and sum(sentence.content[at.first : at.end]) >= min_words:
        yield Candidate(label, at)


def abbreviations(sentence: Sentence) -> Iterator[tuple[str, int, int]]:
    """Yield the letters of each possible acronym ("UK", "u.s.", "the us"), and its word range."""
    words, first = sentence.words, 0
    while first < len(words):
        end = first + 1
        while end < len(words) and len(words[end - 1] + words[end]) == 2:
            if sentence.gap(end) != ".":
                break
            end += 1
        letters = "".join(words[first:end])
        upper = sentence.capitals[first] and sentence.written(sentence.span(first, end)).isupper()
        marked = upper or end > first + 1
        noun = sentence.content[first] or (first > 0 and words[first - 1] == "the")
        if letters.isalpha() and 2 <= len(letters) <= (6 if marked else 4 * noun):
            yield letters, first, end
        first = end


def _acronyms(sentence: Sentence, lexicon: Lexicon) -> Iterator[Candidate]:
    for letters, first, end in abbreviations(sentence):
        if letters in STOP_WORDS or sentence.capitals[first] or not lexicon.is_ordinary(letters):
            for label in lexicon.abbreviated(letters):
                coverage = len(letters) / len(spelling.initials(spelling.words(label.text)))
                yield Candidate(label, Alignment(first, end, ACRONYM, coverage))
