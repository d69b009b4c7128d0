"""Questions with their gold plans, grouped by structure (DR², section 4.1)."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import State
from hoptrail.plans.steps import Plan
from hoptrail.plans.structure import structure
from hoptrail.questions.record import Question

_MASKS = "XYZ"


@dataclass(frozen=True, slots=True)
class StructuredPlan:
    """A plan for a question, split into its structure and its names.

    Attributes:
        plan: The steps.
        structure: The plan without its entities, values and exclusions.
        names: The question's words for the entities and values that the plan uses, in its order.
        implied: The values that its steps use and the question does not name, as text.
    """

    plan: Plan
    structure: str
    names: tuple[str, ...]
    implied: str


@dataclass(frozen=True)
class GoldExample:
    """A question and its gold plan."""

    question: Question
    gold: StructuredPlan

    @cached_property
    def masked(self) -> str:
        """The question's text with X, Y and Z for its names, which say nothing of the structure."""
        return mask(self.question.text, self.gold.names)


def wording_of(masked: str) -> str:
    """Return a key that is equal for masked questions which differ only in case and punctuation."""
    return " ".join(re.findall(r"\w+", masked.casefold()))


def structured_plan(space: PlanSpace, state: State) -> StructuredPlan:
    """Return a finished plan's structure, names and implied values."""
    taken = state.steps_taken()
    names = tuple(space.mentions[legal.mention].text for legal in taken if legal.mention >= 0)
    unnamed = (legal.step.named_terms for legal in taken if legal.mention < 0)
    implied = "; ".join(map(repr, filter(None, unnamed)))
    return StructuredPlan(state.plan, structure(space.grammar, state.plan), names, implied)


def by_structure(cases: Iterable[GoldExample]) -> dict[str, list[GoldExample]]:
    """Group examples by the structure of their gold plans, keeping one of each question text."""
    groups: dict[str, dict[str, GoldExample]] = {}
    for case in cases:
        groups.setdefault(case.gold.structure, {}).setdefault(case.question.text.casefold(), case)
    return {key: list(group.values()) for key, group in groups.items()}


def replace_names(text: str, old: Sequence[str], new: Sequence[str]) -> str:
    """Return the text with each `old` name, in any case, replaced by its `new` one."""
    swaps = sorted(zip(old, new, strict=False), key=lambda swap: -len(swap[0]))
    if not swaps:
        return text

    def group(name: str) -> str:
        # Whole words first, so that "us" is not found in "use". Some scripts have no spaces.
        whole = rf"(?<!\w){re.escape(name)}(?!\w)"
        return f"({whole if re.search(whole, text, re.IGNORECASE) else re.escape(name)})"

    groups = (group(name) for name, _ in swaps)
    return re.sub("|".join(groups), lambda m: swaps[(m.lastindex or 1) - 1][1], text, flags=re.I)


def mask(text: str, names: Sequence[str]) -> str:
    """Return the text with X, Y and Z for its names."""
    return replace_names(text, names, (_MASKS * len(names))[: len(names)])
