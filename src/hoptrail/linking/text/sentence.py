"""A question cut into words, each with its place in the text."""

from __future__ import annotations

import re
from collections.abc import Callable

from hoptrail.english.words import STOP_WORDS
from hoptrail.graph import spelling
from hoptrail.linking.text import scripts

Span = tuple[int, int]

_QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’", "«": "»", "`": "`"}
_SENTENCE_END = re.compile(r"[?!]|\.\s")


def overlap(first: Span | None, second: Span | None) -> bool:
    """Return whether two spans share a character."""
    return bool(first and second and first[0] < second[1] and second[0] < first[1])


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
        all_capitals, previous = text.isupper(), 0
        for start, end, particle in scripts.tokens(text, known):
            written = text[start:end]
            if word := spelling.fold(written):
                if not self.words or (
                    word in STOP_WORDS and _SENTENCE_END.search(text, previous, start)
                ):
                    written = written[1:]
                self.capitals.append(
                    not all_capitals and written != "I" and written != written.lower()
                )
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
