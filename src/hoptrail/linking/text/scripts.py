"""Split text into words, also in scripts that put no spaces around them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import NamedTuple

from hoptrail.graph import spelling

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


class Token(NamedTuple):
    """A word's characters, or those of a particle that was joined to one."""

    start: int
    end: int
    particle: bool = False


def tokens(text: str, known: Callable[[str], object]) -> Iterator[Token]:
    """Yield the words of a text. `known` says whether some name has a folded word."""
    for found in spelling.WORD.finditer(text):
        if found.group().isascii():
            yield Token(*found.span())
            continue
        for piece in _PIECE.finditer(text, *found.span()):
            start, end = piece.span()
            *others, last = _without_particles(piece.group(), start, known)
            while end < len(text) and unicodedata.category(text[end]).startswith("M"):
                end += 1  # vowel signs and tone marks belong to the letter before them
            yield from others
            yield last._replace(end=end)


def _without_particles(word: str, start: int, known: Callable[[str], object]) -> list[Token]:
    """Cut a word in two, if it is in no name but is a name's word joined to a particle."""
    end = start + len(word)
    joins = _ENDING.fullmatch(word[-1]) or _PREFIX.fullmatch(word[0])
    if joins and not known(spelling.fold(word)):
        for cut in range(len(word) - 1, max(0, len(word) - _MAX_ENDING - 1), -1):
            if _ENDING.fullmatch(word[cut:]) and known(spelling.fold(word[:cut])):
                return [Token(start, start + cut), Token(start + cut, end, True)]
        for cut in range(1, min(_MAX_PREFIX + 1, len(word) - 1)):
            if _PREFIX.fullmatch(word[:cut]) and known(spelling.fold(word[cut:])):
                return [Token(start, start + cut, True), Token(start + cut, end)]
    return [Token(start, end)]


def words(name: str) -> list[str]:
    """Return a name's folded words, cut as a question's are."""
    if name.isascii():
        return spelling.words(name)
    return [piece for word in spelling.words(name) for piece in _PIECE.findall(word)]
