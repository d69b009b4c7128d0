"""How well one word can stand for another: as a plural, a misspelling or a short form."""

from __future__ import annotations

from functools import lru_cache

from rapidfuzz.distance import OSA, Prefix

from hoptrail.english.inflection import base_nouns, singulars
from hoptrail.english.words import STOP_WORDS

SAME, INFLECTED, MISSPELLED, DERIVED, SHORTENED, ACRONYM = 1.0, 0.95, 0.85, 0.8, 0.7, 0.6


def allowed_edits(word: str) -> int:
    """Return how many typing errors leave a word recognisable.

    Args:
        word: Without case or accents.

    Returns:
        An edit distance from 0 to 2. It is 0 for a word with a digit.
    """
    if len(word) < 4 or not word.isalpha():
        return 0
    return 1 if len(word) < 8 else 2


@lru_cache(1 << 11)
def word_similarity(said: str, named: str) -> float:
    """Return how well a word of a question stands for a word of a name.

    Args:
        said: The question's word, without case or accents.
        named: The name's word, likewise.

    Returns:
        `SAME`, `INFLECTED`, `MISSPELLED`, `DERIVED` or `SHORTENED`; 0 where none applies.
    """
    if said == named:
        return SAME
    if said in STOP_WORDS:
        return 0.0
    if named in singulars(said) or said in singulars(named):
        return INFLECTED
    edits = min(allowed_edits(max(said, named, key=len)), allowed_edits(said) or 1)
    if edits and said.isalpha() and OSA.distance(said, named, score_cutoff=edits) <= edits:
        return MISSPELLED
    if named in base_nouns(said):
        return DERIVED
    if said.isalpha() and named.isalpha() and (named.startswith(said) or named == said[0]):
        return SHORTENED
    if said.isalpha() and (said == named[0] + named[-1] or named == said[0] + said[-1]):
        return SHORTENED  # "St" and "Saint"
    return 0.0


def related(said: str, named: str) -> bool:
    """Return whether two words seem to have one root.

    Args:
        said: A word of a question, without case or accents.
        named: A word of a name or a relation, likewise.

    Returns:
        True for "investigated" and "investigation", and for plurals and misspellings.
    """
    shared = Prefix.similarity(said, named) >= max(4, 0.6 * min(len(said), len(named)))
    return word_similarity(said, named) > SHORTENED or (said.isalpha() and shared)
