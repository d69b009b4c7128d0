"""The normal forms under which names are stored and looked up."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

from hoptrail.english.words import ACRONYM_MINOR_WORDS

# Scripts written without spaces give one word for each character.
_UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}][\u0300-\u036f]*)+|&")
ASCII_FOLDED = bytes(b if b > 127 or chr(b).isalnum() else ord(" ") for b in range(256)).lower()
ACRONYM_SIZES = range(2, 7)
_UNDECOMPOSED = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th", "ħ": "h"}
)


def plain(text: str) -> str:
    """The text without case, underscores or spare space. Punctuation and accents stay."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().replace("_", " ").split())


def fold(word: str) -> str:
    """One match of `WORD` without case or accents. It may come out empty."""
    if word.isascii():
        return "and" if word == "&" else word.lower()
    letters = unicodedata.normalize("NFKD", word).casefold().translate(_UNDECOMPOSED)
    return "".join(filter(str.isalnum, letters))


def words(text: str) -> list[str]:
    """The folded words of a text, without its punctuation."""
    if text.isascii():
        return text.replace("&", " and ").encode().translate(ASCII_FOLDED).decode().split()
    return [word for word in map(fold, WORD.findall(text)) if word]


def key(text: str) -> str:
    """The folded words run together, so that "Spider-Man" and "spiderman" agree."""
    return "".join(words(text)) or plain(text).encode(errors="replace").decode()


def initials(folded: Sequence[str]) -> str:
    """The first letters of a name's main words, or "" where they make no likely acronym."""
    letters = "".join([word[0] for word in folded if word not in ACRONYM_MINOR_WORDS])
    return letters if len(letters) in ACRONYM_SIZES and letters.isalpha() else ""
