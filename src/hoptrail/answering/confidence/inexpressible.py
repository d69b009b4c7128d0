"""Kinds of question that no plan can express, by plain English that belongs to no domain."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from hoptrail.model.usage import WORD
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import State
from hoptrail.plans.wording import word_plan

_TOTALS = "how many|number of|count|total|sum|average|mean|maximum|minimum"
_NAME = 0.5  # the least score of a mention whose words are no cue


class _Kind(NamedTuple):
    """`stored`: words of a relation that holds such a thing as a fact, which can then be asked."""

    reason: str
    cue: str
    stored: str


_KINDS = (
    _Kind(
        "asks for an explanation, and plans only find facts",
        r"^\W*(?P<cue>why|explain|how come|summari[sz]e)\b",
        "reason|cause|purpose|motiv|rationale|expla|descri|summar|comment|note",
    ),
    _Kind(
        "needs arithmetic, which plans cannot do",
        r"\b(?P<cue>(?<=what )(?:percent(?:age)?|fraction|proportion|share)(?= of)|ratio(?= of)"
        r"|(?<=the )percentage(?= of)|difference(?= (?:between|in))|(?:divided|multiplied)(?= by)"
        r"|median|standard deviation|(?<=how much )\w+er(?= (?:is|are|was|were|than))"
        r"|(?<=how many )(?:more|fewer))\b",
        "percent|fraction|proportion|share|ratio|rate|differen|median|deviation",
    ),
    _Kind(
        "asks for a table, and an answer is one set or one value",
        rf"\b(?:(?:{_TOTALS})\b.*\b(?P<cue>(?:for|in|by|of|does|do) each|per)"
        r"|(?P<other>(?:grouped|broken down) by|(?:and|along with) their|respectively))\b",
        r"\bper\b",
    ),
)
_CUES = [re.compile(kind.cue, re.IGNORECASE) for kind in _KINDS]


def inexpressible(space: PlanSpace, state: State, familiar: Callable[[str], bool]) -> str | None:
    """Why no plan fits. A cue is ignored where training has solved questions that had it."""
    for kind, pattern in zip(_KINDS, _CUES, strict=True):
        if not (found := pattern.search(space.text)):
            continue
        group = found.lastgroup or "cue"
        names = (m.span for m in space.mentions if m.span and m.match[0] >= _NAME)
        if any(start <= found.start(group) < end for start, end in names):
            continue
        if " " not in found[group] and all(map(familiar, WORD.findall(found[group]))):
            continue
        if not re.search(kind.stored, " ".join(word_plan(space.graph, state.plan)[1:]), re.I):
            return f'"{found[group]}" {kind.reason}'
    return None
