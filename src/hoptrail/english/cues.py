"""Recognise the words that suggest a kind of step, or a question that no plan can express.

Sentence encoders barely tell "above" from "below". A cue is only a feature: training decides how
far to trust it, and learns the wordings that are not listed.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from hoptrail.english.meanings import SHARED_CUES, TOTALS, cue_patterns
from hoptrail.english.words import GENERIC_WORDS, OPERATION_WORDS, STOP_WORDS

_CUES = cue_patterns()
# A direction along a hierarchy is sought separately, since its words are also cues of comparisons.
_DIRECTIONS = {way: re.compile(rf"\b(?:{_CUES.pop(way)})\b", re.I) for way in ("up", "down")}
_MEANINGS = list(_CUES)
_ANY_CUE = re.compile("|".join(rf"\b({cue})\b" for cue in _CUES.values()), re.I)
_ORDER = re.compile(
    r"\W*(?:(?:please|now|then|(?:can|could|would|will) you)\W+)*"
    r"(delete|erase|remove|drop|truncate|wipe|destroy|insert|rename|overwrite|modify"
    r"|update(?! me| on)|(?:add|create)(?= (?:an? )?new\b)|(?:set|change)(?! of| in)(?=.* to ))"
    r"(?= \w)(?! (?:dates?|times?|rates?|status)\b)",
    re.I,
)
_PRONOUNS = frozenset(("he", "she", "him", "her", "his", "they", "them", "their", "its"))
_NO_NOUNS = STOP_WORDS | GENERIC_WORDS | OPERATION_WORDS | {"old"}
_REACH = {"<": 3, "<=": 3, ">": 3, ">=": 3, "!=": 5}  # words between a cue and its value


def cued_meanings(text: str, names: Sequence[tuple[int, int]]) -> frozenset[str]:
    """Return the meanings that a question's words suggest.

    Args:
        text: The question.
        names: The character ranges of its names. A cue that begins inside one is ignored.

    Returns:
        Keys of `MEANINGS`: kinds of step, "up" and "down".
    """

    def matches(pattern: re.Pattern[str]) -> list[re.Match[str]]:
        return [m for m in pattern.finditer(text) if not any(a <= m.start() < b for a, b in names)]

    found = [_MEANINGS[(match.lastindex or 1) - 1] for match in matches(_ANY_CUE)]
    found += [SHARED_CUES[meaning] for meaning in found if meaning in SHARED_CUES]
    return frozenset(found + [way for way, pattern in _DIRECTIONS.items() if matches(pattern)])


def cue_beside(text: str, span: tuple[int, int], others: Sequence[tuple[int, int]]) -> str:
    """Return the comparison or negation that a question's words put on one value or name.

    Args:
        text: The question.
        span: The characters of that value or name.
        others: Those of the question's other values and names. No cue reaches across one.

    Returns:
        "<", "<=", ">", ">=", "!=", or "" for none.
    """
    begin = max((end for _, end in others if end <= span[0]), default=0)
    found = ""
    for match in _ANY_CUE.finditer(text, begin):
        if (meaning := _MEANINGS[(match.lastindex or 1) - 1]) not in _REACH:
            continue
        trailing = match[0].lower().startswith(("or ", "and "))
        if match.end() <= span[0] and not trailing:
            found = meaning if len(text[match.end() : span[0]].split()) <= _REACH[meaning] else ""
        elif match.start() >= span[1] and trailing:
            return meaning if len(text[span[1] : match.start()].split()) <= 1 else found
    return found


def order_to_change(text: str, names: Sequence[tuple[int, int]]) -> str | None:
    """Return the verb with which a text orders data to be changed, or None if it does not.

    Args:
        text: The question.
        names: The character ranges of its names, in which no verb counts.
    """
    found = _ORDER.match(text)
    return found[1] if found and not any(a <= found.start(1) < b for a, b in names) else None


def leading_pronoun(text: str) -> str | None:
    """Return a pronoun that no noun of the question comes before, such as "he", or None.

    Args:
        text: The question.
    """
    for word in re.findall(r"[^\W_]+", text):
        if word.lower() in _PRONOUNS:
            return str(word)
        if word.lower() not in _NO_NOUNS:
            break
    return None


class InexpressibleKind(NamedTuple):
    """A kind of question that a plain plan cannot answer. Its patterns are used ignoring case.

    Attributes:
        reason: Why not, to follow the cue's words in a message.
        cue: Finds such a question. The last group that matched holds the cue's words.
        stored: Finds the words of a relation that holds such a thing as a fact, which can be asked.
        steps: The kinds of step, as word usage names them, of which one answers it.
    """

    reason: str
    cue: str
    stored: str
    steps: tuple[str, ...] = ()


INEXPRESSIBLE_KINDS = (
    InexpressibleKind(
        "asks for an explanation, and plans only find facts",
        r"^\W*(?P<cue>why|explain|how come|summari[sz]e)\b",
        "reason|cause|purpose|motiv|rationale|expla|descri|summar|comment|note",
    ),
    InexpressibleKind(
        "needs a statistic that plans cannot compute",
        r"\b(?P<cue>median|standard deviation)\b",
        "median|deviation",
    ),
    InexpressibleKind(
        "needs arithmetic, and no plan with any was found",
        r"\b(?P<cue>(?<=what )(?:percent(?:age)?|fraction|proportion|share)(?= of)|ratio(?= of)"
        r"|(?<=the )percentage(?= of)|difference(?= (?:between|in))|(?:divided|multiplied)(?= by)"
        r"|(?<=how much )\w+er(?= (?:is|are|was|were|than))|(?<=how many )(?:more|fewer))\b",
        "percent|fraction|proportion|share|ratio|rate|differen",
        ("arithmetic",),
    ),
    InexpressibleKind(
        "asks for a table, and no plan for one was found",
        rf"\b(?:(?:{TOTALS})\b.*\b(?P<cue>(?:for|in|by|of|does|do) each|per)"
        r"|(?P<other>(?:grouped|broken down) by|(?:and|along with) their|respectively))\b",
        r"\bper\b",
        ("column", "group", "everything"),
    ),
)
