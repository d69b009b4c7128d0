"""Plain English that suggests a kind of step, in any domain.

Sentence encoders barely tell "above" from "below". A cue is only a feature: training decides how
far to trust it, and learns the wordings that are not here.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from hoptrail.plans.mentions import Mention

_MORE = "more|greater|larger|bigger|higher|longer|heavier|taller|later|newer"
_LESS = "less|fewer|smaller|lower|shorter|lighter|cheaper|earlier"
_ABOVE, _BELOW = "above|over|after|beyond", "below|under|before"
_NOT = "(?:no|not|never)"
_LARGEST = "largest|biggest|highest|greatest|longest|tallest|heaviest|latest|newest|last|most|top"
_SMALLEST = "smallest|lowest|least|fewest|shortest|lightest|cheapest|earliest|first|bottom"

# Where two begin at the same word, the earlier entry wins.
_CUES: dict[tuple[str, ...], str] = {
    (">=",): rf"at least|{_NOT} (?:{_LESS}|{_BELOW})|(?:or|and) (?:{_MORE}|{_ABOVE}|up)|since",
    ("<=",): rf"at most|{_NOT} (?:{_MORE}|{_ABOVE}|exceed\w*)|(?:or|and) (?:{_LESS}|{_BELOW})"
    r"|up to|until",
    (">",): rf"{_MORE}|{_ABOVE}|exceed\w*|in excess of",
    ("<",): rf"{_LESS}|{_BELOW}|prior to",
    ("largest", "maximum"): rf"{_LARGEST}|max|maximum",
    ("smallest", "minimum"): rf"{_SMALLEST}|min|minimum",
    ("!=", "has not"): rf"{_NOT}|\w+n['’]t|without|except|excluding|other than|apart from|besides"
    r"|outside|lack\w*|missing",
    ("count",): r"how many|(?:the|total) (?:number|count) of|^count|^number of",
    ("exists",): r"^(?:is|are|was|were|does|do|did|has|have)|whether",
    ("sum",): r"total|sum|combined|altogether",
    ("average",): r"average|mean",
    ("during",): r"during|as of",
    ("follow repeat",): r"indirect\w*|any (?:level|depth)|all (?:levels|the way)|ultimately"
    r"|anywhere",
}
# Which way along a hierarchy. These words are also cues of comparisons.
_WAYS = {
    "up": re.compile(r"\b(?:above|up|upwards?|ancestors?)\b", re.IGNORECASE),
    "down": re.compile(r"\b(?:below|under|beneath|down|inside|within|descend\w+)\b", re.IGNORECASE),
}
_KINDS = list(_CUES)
_PATTERN = re.compile("|".join(rf"\b({cue})\b" for cue in _CUES.values()), re.IGNORECASE)
_NAME = 0.5  # the least score of a mention whose words are no cue


def cued_kinds(text: str, mentions: Sequence[Mention]) -> frozenset[str]:
    """The kinds of step that a question's words suggest outside its names, and "up" or "down"."""
    names = [m.span for m in mentions if m.span and m.quantity is None and m.match[0] >= _NAME]

    def matches(pattern: re.Pattern[str]) -> list[re.Match[str]]:
        return [m for m in pattern.finditer(text) if not any(a <= m.start() < b for a, b in names)]

    kinds = [kind for found in matches(_PATTERN) for kind in _KINDS[(found.lastindex or 1) - 1]]
    return frozenset(kinds + [way for way, pattern in _WAYS.items() if matches(pattern)])
