"""The state of a search within a plan, and a step that could come next."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hoptrail.graph.protocol import Handle
from hoptrail.graph.terms import Hop
from hoptrail.plans.mentions import Mention
from hoptrail.plans.steps import FilterStep, LayoutStep, Plan, Result, Start, Step

_WAYS = {"<": "<", "<=": "<", ">": ">", ">=": ">"}


class LegalStep(NamedTuple):
    """A legal next step.

    Attributes:
        step: The step, without any exclusion.
        mention: The position of the mention that it uses, or -1.
        amount: For a Follow, the triples that it would use. For an implied condition, the share of
            the members that meet it.
    """

    step: Step
    mention: int = -1
    amount: float = 0.0


@dataclass(slots=True, eq=False)
class State:
    """A plan's first steps and the sets that they made. States compare by identity.

    Attributes:
        parent: The state before the last step; None for the empty plan.
        choice: The position of `legal_step` among the parent's legal steps.
        legal_step: The last step, as it was offered.
        plan: The steps, with the exclusions that the exclusion mode added.
        sets: The set after each step but an ending.
        spent: A bit for each mention that is used, or that overlaps a used one.
        topics: The positions of the given topics that the plan has used.
        arrival: The last hop followed.
        result: Set once the plan has ended.
        respelled: The plan reads a name that the graph holds as a misspelling of another.
        emptied_by: The condition that left no member, if the question clearly states it.
    """

    parent: State | None = None
    choice: int = -1
    legal_step: LegalStep | None = None
    plan: Plan = ()
    sets: tuple[Handle, ...] = ()
    spent: int = 0
    topics: frozenset[int] = frozenset()
    arrival: Hop | None = None
    result: Result | None = None
    respelled: bool = False
    emptied_by: LegalStep | None = None

    @property
    def finished(self) -> bool:
        """Whether the plan has ended."""
        return self.result is not None

    @property
    def is_empty(self) -> bool:
        """Whether the last set is empty. A "no" does not count: it is as likely as a "yes"."""
        if self.result is not None and isinstance(self.result.value, bool):
            return False
        return bool(self.sets) and not self.sets[-1].size

    @property
    def typical(self) -> Handle:
        """The last set; or, if conditions have emptied it, what they were applied to."""
        number = len(self.sets) - 1
        while not self.sets[number].size and isinstance(self.plan[number], FilterStep | LayoutStep):
            number -= 1
        return self.sets[number]

    @property
    def starts_at_terms(self) -> bool:
        """Whether the plan starts at entities, which can be excluded, and not at a whole type."""
        return isinstance(self.plan[0], Start) and not self.plan[0].instances

    def keeps(self, condition: LegalStep) -> bool:
        """Return whether the plan uses a condition's mention, and compares it the same way."""
        way = _WAYS.get(getattr(condition.step, "test", ""))
        ways = (_WAYS.get(getattr(step, "test", "")) for step in self.plan)
        return bool(self.spent >> condition.mention & 1) and (way is None or way in ways)

    def unspent(self, mentions: Sequence[Mention]) -> list[tuple[int, Mention]]:
        """Return those of the question's mentions that are still free, with their positions."""
        return [(i, mention) for i, mention in enumerate(mentions) if not self.spent >> i & 1]

    def earlier(self, steps: int) -> State:
        """Return the state after the plan's first few steps."""
        return self.parent.earlier(steps) if self.parent and len(self.plan) > steps else self

    def steps_taken(self) -> list[LegalStep]:
        """Return the legal steps that led here, in order."""
        if self.parent is None or self.legal_step is None:
            return []
        return [*self.parent.steps_taken(), self.legal_step]
