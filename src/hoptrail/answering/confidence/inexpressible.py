"""Recognise the kinds of question that no plan can express, such as "why" and arithmetic."""

from __future__ import annotations

import re
from collections.abc import Callable

from hoptrail.english.cues import INEXPRESSIBLE_KINDS
from hoptrail.model.usage import WORD
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import State
from hoptrail.plans.wording import word_plan

_NAME = 0.5  # the least score of a mention whose words are no cue
_CUES = [re.compile(kind.cue, re.IGNORECASE) for kind in INEXPRESSIBLE_KINDS]


def inexpressible(space: PlanSpace, state: State, familiar: Callable[[str], bool]) -> str | None:
    """Return why no plan can answer a question, or None if one might.

    A cue is ignored inside a name, where training has solved questions that had it (`familiar`),
    and where the plan reads a relation that stores such a thing as a fact.
    """
    for kind, pattern in zip(INEXPRESSIBLE_KINDS, _CUES, strict=True):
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
