"""Read the names of tables and columns as words, and measure how alike two of them are."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from hoptrail.english import headings as english
from hoptrail.english.inflection import heading_stem, stem
from hoptrail.english.words import PREPOSITIONS
from hoptrail.graph.vocabulary import split_words

Words = tuple[str, ...]

# How alike a column's noun is to a table's, with an example of each.
SAME = 1.0  # customer_id, customers
QUALIFIED = 0.85  # home_team_id or team_in_charge_id, teams
HEAD_OF_TABLE = 0.75  # order_id, customer_orders
ABBREVIATED = 0.7  # dept_id, departments
PART_OF_TABLE = 0.6  # user_id, user_profiles
INITIALS = 0.5  # mid, movies

_KEY_WORDS = english.ID_WORDS | english.CODE_WORDS
_JOINED_ENDING = re.compile(r"(.+?)(id|key|code|number|num|no|nr|name)")
_LETTERS = re.compile(r"[^\W\d_]+")
_CACHE_SIZE = 1 << 14


@dataclass(frozen=True)
class Heading:
    """A column's name, taken apart.

    Attributes:
        words: In lower case and without digits.
        noun: The words that say what it refers to: ("home", "team") for `HomeTeamID`.
        key_word: The word that marks it as an identifier, such as "id" or "code", or "".
    """

    words: Words
    noun: Words
    key_word: str

    @property
    def is_id(self) -> bool:
        """Whether it is marked as a row's identifier, and not only as some code or number."""
        return self.key_word in english.ID_WORDS


def read_headings(names: Sequence[str]) -> list[Heading]:
    """Take apart the names of a table's columns, without a short prefix that all of them share."""
    split = [_words(name) for name in names]
    prefixes = {words[0] if words[1:] else "" for words in split}
    shared = len(split) > 2 and len(prefixes) == 1 and 0 < len(min(prefixes)) <= 2
    return [_heading(words[shared:]) for words in split]


def table_noun(name: str) -> Words:
    """Return the words of a table's name that say what its rows are."""
    words = _words(name)
    kept = tuple(word for word in words if word not in english.TABLE_AFFIXES) or words
    return kept[:-1] if kept[1:] and is_among(kept[-1], _KEY_WORDS) else kept


@lru_cache(_CACHE_SIZE)
def root(word: str) -> str:
    """Return a key under which a word's singular and plural agree."""
    return heading_stem(stem(word)).rstrip("s") if len(word) > 3 else word


def is_among(word: str, nouns: frozenset[str]) -> bool:
    """Return whether a word is one of some nouns, in the singular or the plural."""
    return word in nouns or (stem(word) != word and root(word) in _roots(nouns))


@lru_cache(_CACHE_SIZE)
def likeness(noun: Words, table: Words) -> float:
    """Return how surely a column's noun means a table's, from 0 to `SAME`."""
    if not noun or not table:
        return 0.0
    if _same(noun, table):
        return SAME
    if any(_same(noun[at:], table) for at in range(1, len(noun))):
        return QUALIFIED
    if any(noun[at] in PREPOSITIONS and _same(noun[:at], table) for at in range(1, len(noun))):
        return QUALIFIED
    if any(_same(noun, table[at:]) for at in range(1, len(table))):
        return HEAD_OF_TABLE
    whole, joined = root("".join(table)), root("".join(noun))
    if len(whole) > 3 and joined.endswith(whole):
        return ABBREVIATED
    places = _places(noun, table)
    if places and len(joined) > 2:
        return ABBREVIATED if places[-1] == len(table) - 1 else PART_OF_TABLE
    if len(noun[-1]) > 2 and len(table) == 1 and _abbreviates(noun[-1], table[0]):
        return PART_OF_TABLE
    if len(joined) > 3 and whole.endswith(joined):
        return PART_OF_TABLE
    return INITIALS if places or joined == "".join(word[0] for word in table) else 0.0


def mentions(heading: Heading, table: Words) -> bool:
    """Return whether a table's noun is part of a heading, as in `Kundennummer` in any language."""
    whole = root("".join(table))
    return (len(whole) > 3 or not whole.isascii()) and whole in "".join(heading.words)


def _words(name: str) -> Words:
    spaced = split_words(unicodedata.normalize("NFKC", name[:200]))
    return tuple(_LETTERS.findall(spaced.lower()))


def _heading(words: Words) -> Heading:
    last = words[-1] if words else ""
    whole = last in _KEY_WORDS or last in english.FALSE_KEYS
    if not whole and (joined := _JOINED_ENDING.fullmatch(last)):
        words = (*words[:-1], *joined.groups())
    noun, key_word = words, ""
    while noun[1:] and noun[-1] in english.POSITION_WORDS:
        noun = noun[:-1]
    while noun and noun[-1] in _KEY_WORDS:
        noun, key_word = noun[:-1], key_word or noun[-1]
    if noun[1:] and noun[0] in english.ID_WORDS:
        noun, key_word = noun[1:], noun[0]
    if noun and noun[-1] in english.STANDARD_CODES:
        key_word = key_word or noun[-1]
    return Heading(words, noun, key_word)


@cache
def _roots(nouns: frozenset[str]) -> frozenset[str]:
    return frozenset(map(root, nouns))


def _same(one: Words, other: Words) -> bool:
    first, second = "".join(one), "".join(other)
    return first[0] == second[0] and (
        root(first) == root(second)
        or f"{first}s" == second
        or list(map(root, one)) == list(map(root, other))
    )


def _places(noun: Words, table: Words) -> list[int]:
    """Return where each word of a noun stands, whole or abbreviated, in a table's, or []."""
    places: list[int] = []
    end = len(table)
    for word in reversed(noun):
        end = next((at for at in reversed(range(end)) if _abbreviates(word, table[at])), -1)
        if end < 0:
            return []
        places.insert(0, end)
    return places


def _abbreviates(short: str, word: str) -> bool:
    """Return whether a word is the start of another and then some of its consonants: "dept"."""
    if short[0] != word[0]:
        return False
    if root(short) == root(word):
        return True
    shared = max(length for length in range(len(short) + 1) if word.startswith(short[:length]))
    rest = iter(word[shared:])
    return all(letter not in "aeiou" and letter in rest for letter in short[shared:])
