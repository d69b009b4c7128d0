"""The normal forms under which names are stored and looked up."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

from hoptrail.english.words import ACRONYM_MINOR_WORDS

# Scripts written without spaces give one word for each character.
_UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}][\u0300-\u036f]*)+|&")
_ASCII_FOLDED = bytes(b if b > 127 or chr(b).isalnum() else ord(" ") for b in range(256)).lower()
ACRONYM_SIZES = range(2, 7)
_UNDECOMPOSED = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th", "ħ": "h"}
)


def plain(text: str) -> str:
    """Return a text without case, underscores or spare space.

    Args:
        text: Its punctuation and accents stay.
    """
    return " ".join(unicodedata.normalize("NFC", text).casefold().replace("_", " ").split())


def fold(word: str) -> str:
    """Return a word without case or accents, which may leave nothing.

    Args:
        word: One match of `WORD`.
    """
    if word.isascii():
        return "and" if word == "&" else word.lower()
    letters = unicodedata.normalize("NFKD", word).casefold().translate(_UNDECOMPOSED)
    return "".join(filter(str.isalnum, letters))


def words(text: str) -> list[str]:
    """Return the words of a text, each passed through `fold`.

    Args:
        text: Its punctuation is dropped, and "&" becomes "and".
    """
    if text.isascii():
        return text.replace("&", " and ").encode().translate(_ASCII_FOLDED).decode().split()
    return [word for word in map(fold, WORD.findall(text)) if word]


def spaced_words(texts: Sequence[str]) -> list[str]:
    """Return each text's `words` with one or more spaces around them, faster than one at a time.

    Args:
        texts: At least one.
    """
    folded = (text if text.isascii() else " ".join(words(text)) for text in texts)
    whole = "\xa0".join(folded).replace("&", " and ")  # no word holds that separator
    return whole.encode().translate(_ASCII_FOLDED).decode().split("\xa0")


def key(text: str) -> str:
    """Return a text's words run together, so that "Spider-Man" and "spiderman" agree.

    Args:
        text: If it has no words, its `plain` form is the key.
    """
    return "".join(words(text)) or plain(text).encode(errors="replace").decode()


def initials(folded: Sequence[str]) -> str:
    """Return the first letters of a name's main words, or "" where they make no likely acronym.

    Args:
        folded: A result of `words`.
    """
    letters = "".join([word[0] for word in folded if word not in ACRONYM_MINOR_WORDS])
    return letters if len(letters) in ACRONYM_SIZES and letters.isalpha() else ""
