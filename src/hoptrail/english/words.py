"""What linking knows of English: its function words, and how a name changes inside a sentence."""

from __future__ import annotations

from functools import lru_cache

from rapidfuzz.distance import OSA, Prefix

_STOP_WORDS = """
a about above after again against all also am among an and another any anybody anyone anything are
as at be because been before being below between both but by can could d did do does doing done
down during each either else ever every few for from get gets give got had has have having he her
here hers him his how i if in into is it its just ll m many may me might more most much must my
neither no nor not now of off on once only onto or other others our out over own per please re s
same shall she should show since so some somebody someone something such t tell than that the their
them then there these they this those through to too under until up upon us ve very was we were
what whats when where whether which while who whom whose why will with within without would you
your
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())

SAME, INFLECTED, MISSPELLED, DERIVED, SHORTENED = 1.0, 0.95, 0.85, 0.8, 0.7

_PLURALS = (
    ("s", ""),
    ("ses", "s"),
    ("xes", "x"),
    ("zes", "z"),
    ("hes", "h"),
    ("oes", "o"),
    ("ies", "y"),
    ("ves", "f"),
    ("ves", "fe"),
    ("ses", "sis"),
    ("ices", "ex"),
    ("ices", "ix"),
    ("ae", "a"),
    ("men", "man"),
    ("people", "person"),
    ("children", "child"),
    ("feet", "foot"),
    ("teeth", "tooth"),
    ("mice", "mouse"),
    ("geese", "goose"),
)
_ADJECTIVE_ENDINGS = ("ian", "ean", "an", "ese", "ish", "ic", "i")
_NOUN_ENDINGS = ("", "a", "e", "o", "y", "ia", "en", "ey", "ium", "land", "and")
_CACHED = 1 << 11


@lru_cache(_CACHED)
def singulars(word: str) -> tuple[str, ...]:
    """What a word might be the plural of."""
    if word in STOP_WORDS or word.endswith("ss") or not word.isalpha():
        return ()
    forms = (word.removesuffix(end) + to for end, to in _PLURALS if word.endswith(end))
    return tuple(form for form in forms if len(form) >= 2 and form not in STOP_WORDS)


@lru_cache(_CACHED)
def nouns(word: str) -> tuple[str, ...]:
    """What a word might be the adjective of, as "italian" and "italians" are of "italy"."""
    word = word.removesuffix("s")
    stems = [word.removesuffix(end) for end in _ADJECTIVE_ENDINGS if word.endswith(end)]
    forms = [stem + end for stem in stems if len(stem) >= 3 for end in _NOUN_ENDINGS]
    if word.endswith("an"):
        forms.append(word + "y")
    return tuple(form for form in dict.fromkeys(forms) if len(form) >= 4 and form != word)


def allowed_edits(word: str) -> int:
    """How many slips of the keyboard leave a word recognisable. A number has no near misses."""
    if len(word) < 4 or not word.isalpha():
        return 0
    return 1 if len(word) < 8 else 2


@lru_cache(_CACHED)
def likeness(said: str, named: str) -> float:
    """How well a word of a question stands for a word of a name: 0 if it does not."""
    if said == named:
        return SAME
    if said in STOP_WORDS:
        return 0.0
    if named in singulars(said) or said in singulars(named):
        return INFLECTED
    edits = min(allowed_edits(max(said, named, key=len)), allowed_edits(said) or 1)
    if edits and said.isalpha() and OSA.distance(said, named, score_cutoff=edits) <= edits:
        return MISSPELLED
    if named in nouns(said):
        return DERIVED
    if said.isalpha() and named.isalpha() and (named.startswith(said) or named == said[0]):
        return SHORTENED
    if said.isalpha() and (said == named[0] + named[-1] or named == said[0] + said[-1]):
        return SHORTENED  # "St" and "Saint"
    return 0.0


def related(said: str, named: str) -> bool:
    """Whether two words seem to have one root, as "investigated" and "investigation" do."""
    shared = Prefix.similarity(said, named)
    return likeness(said, named) > SHORTENED or (
        said.isalpha() and shared >= max(4, 0.6 * min(len(said), len(named)))
    )
