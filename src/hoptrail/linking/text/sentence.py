"""Split a question into words, also in scripts that put no spaces around them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import NamedTuple

from hoptrail.english.words import STOP_WORDS
from hoptrail.graph import spelling
from hoptrail.plans.mentions import Span

# Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han. Any letter of these may begin a name.
UNSPACED = (
    "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u31f0-\u31ff\u3400-\u4dbf"
    "\u4e00-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U000323af"
)
HANGUL = "\uac00-\ud7a3"

_PIECE = re.compile(f"[{UNSPACED}]|[^{UNSPACED}]+")
_ENDING = re.compile(f"[{HANGUL}]+")  # Korean joins its particles to the end of a name
_PREFIX = re.compile("[وفبكل]{1,2}|[והבכלמש]{1,3}")  # Arabic and Hebrew, to its start
_MAX_ENDING, _MAX_PREFIX = 4, 3
_QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’", "«": "»", "`": "`"}
_SENTENCE_END = re.compile(r"[?!]|\.\s")


class _Token(NamedTuple):
    """A word's characters, or those of a particle that was joined to one."""

    start: int
    end: int
    particle: bool = False


def _tokens(text: str, known: Callable[[str], object]) -> Iterator[_Token]:
    """Yield the words of a text. `known` says whether some name has a folded word."""
    for found in spelling.WORD.finditer(text):
        if found.group().isascii():
            yield _Token(*found.span())
            continue
        for piece in _PIECE.finditer(text, *found.span()):
            start, end = piece.span()
            *others, last = _without_particles(piece.group(), start, known)
            while end < len(text) and unicodedata.category(text[end]).startswith("M"):
                end += 1  # vowel signs and tone marks belong to the letter before them
            yield from others
            yield last._replace(end=end)


def _without_particles(word: str, start: int, known: Callable[[str], object]) -> list[_Token]:
    """Cut a word in two, if it is in no name but is a name's word joined to a particle."""
    end = start + len(word)
    joins = _ENDING.fullmatch(word[-1]) or _PREFIX.fullmatch(word[0])
    if joins and not known(spelling.fold(word)):
        for cut in range(len(word) - 1, max(0, len(word) - _MAX_ENDING - 1), -1):
            if _ENDING.fullmatch(word[cut:]) and known(spelling.fold(word[:cut])):
                return [_Token(start, start + cut), _Token(start + cut, end, True)]
        for cut in range(1, min(_MAX_PREFIX + 1, len(word) - 1)):
            if _PREFIX.fullmatch(word[:cut]) and known(spelling.fold(word[cut:])):
                return [_Token(start, start + cut, True), _Token(start + cut, end)]
    return [_Token(start, end)]


def name_words(name: str) -> list[str]:
    """Return a name's folded words, cut as a question's are."""
    if name.isascii():
        return spelling.words(name)
    return [piece for word in spelling.words(name) for piece in _PIECE.findall(word)]


def inside(inner: Span, outer: Span) -> bool:
    """Return whether a span lies within a longer one."""
    return outer[0] <= inner[0] and inner[1] <= outer[1] and inner != outer


class Sentence:
    """A question's words, counted from 0. `first, end` stands for those from `first` up to `end`.

    Args:
        text: The question.
        known: Says whether a folded word is in some name, so that particles can be cut from it.

    Attributes:
        words: Folded as the name index folds them.
        spans: The characters of each.
        content: Which of them are not function words or particles.
        capitals: Which of them have a capital that the start of a sentence does not explain.
        cased: Some word has such a capital, so the writer does not put everything in lower case.
    """

    def __init__(self, text: str, known: Callable[[str], object] = lambda _: False) -> None:
        self.text = text
        self.words: list[str] = []
        self.spans: list[Span] = []
        self.capitals: list[bool] = []
        self.content: list[bool] = []
        upper, previous = text.isupper(), 0
        for start, end, particle in _tokens(text, known):
            written = text[start:end]
            if word := spelling.fold(written):
                if not self.words or (
                    word in STOP_WORDS and _SENTENCE_END.search(text, previous, start)
                ):
                    written = written[1:]
                self.capitals.append(not upper and written != "I" and written != written.lower())
                self.words.append(word)
                self.spans.append((start, end))
                self.content.append(not particle and word not in STOP_WORDS)
                previous = end
        self.cased = any(self.capitals)

    def span(self, first: int, end: int) -> Span:
        """Return the characters of some words."""
        return self.spans[first][0], self.spans[end - 1][1]

    def written(self, span: Span) -> str:
        """Return the text of a span."""
        return self.text[span[0] : span[1]]

    def span_of_name(self, first: int, end: int, name: str) -> Span:
        """Return those characters, with any outer punctuation that the name and the text share."""
        start, stop = self.span(first, end)
        if name[0].isalnum() and name[-1].isalnum():
            return start, stop
        inner = list(spelling.WORD.finditer(name))
        before, after = name[: inner[0].start()].strip(), name[inner[-1].end() :].strip()
        return (
            start - len(before) * self.text.endswith(before, 0, start),
            stop + len(after) * self.text.startswith(after, stop),
        )

    def gap(self, index: int) -> str:
        """Return the text between a word and the one before it."""
        return self.text[self.spans[index - 1][1] if index else 0 : self.spans[index][0]]

    def clitic(self, index: int) -> bool:
        """Return whether a word is only the end of another, like the "s" of a possessive."""
        return index > 0 and not self.content[index] and self.gap(index) in ("'", "’")

    def quoted(self, span: Span) -> bool:
        """Return whether quotation marks enclose exactly this span."""
        closing = _QUOTES.get(self.text[span[0] - 1]) if span[0] else None
        return closing is not None and closing in self.text[span[1] : span[1] + 2]
