"""The plan of a conversation's last turn, whose steps a follow-up question may carry over."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from hoptrail.graph.terms import Hop, Node
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.listing import MAX_STEPS
from hoptrail.plans.legal.states import State
from hoptrail.plans.legal.tables import MAX_COLUMNS, Members, TableSteps
from hoptrail.plans.parts.paths import reverse
from hoptrail.plans.steps import (
    Column,
    Combine,
    Condition,
    Either,
    Everything,
    FilterStep,
    Follow,
    Group,
    Keep,
    KeepIf,
    LayoutStep,
    Plan,
    Reduce,
    Sort,
    Start,
    Step,
    Stop,
    TopBy,
)
from hoptrail.plans.steps.running import last_move
from hoptrail.plans.tables.expressions import Aggregate, is_constant, parts_of

_LONGEST_PATH = 3  # from the members back to the previous start, as a condition


class Likeness(NamedTuple):
    """How a step compares with those of the previous plan.

    Attributes:
        same: It is one of them, or says what the previous start did.
        alike: It is not, but differs from one only in a value, a test or a direction.
        relation: One of them uses its last relation.
        type: It begins or ends at a type that they pass through.
    """

    same: bool
    alike: bool
    relation: bool
    type: bool


class Progress(NamedTuple):
    """How much of the previous plan a new one has taken over so far.

    Attributes:
        taken: How many of its steps.
        conditions: How many of its starts and conditions are neither taken nor replaced.
        moves: Likewise of its other steps that make a set.
        layout: Likewise of its orders and columns.
        slots: What each step of the new plan would be replaced by: see `PreviousPlan.slot`.
    """

    taken: int
    conditions: int
    moves: int
    layout: int
    slots: frozenset[object]


class PreviousPlan:
    """Offers the steps of an earlier plan again, and compares new steps with them.

    Args:
        grammar: That of the graph.
        plan: A finished one.

    Attributes:
        likeness: `(step)` gives its `Likeness`.
        slot: `(step)` gives a key that is equal for steps of which one would replace the other.
    """

    def __init__(self, grammar: Grammar, plan: Plan) -> None:
        self._grammar = grammar
        self._canonical = cache(lambda step: step.canonical(grammar.canonical))
        self.likeness, self.slot = cache(self._likeness), cache(self._slot)
        steps = [self._canonical(step) for step in plan if not isinstance(step, Stop)]
        # Each step that can be carried, with the previous plan's own steps that it stands for.
        self._stands_for: dict[Step, tuple[Step, ...]] = {step: (step,) for step in steps}
        self._stands_for |= dict(_start_as_conditions(steps))
        self._steps, self._slots = steps, set(map(self.slot, self._stands_for))
        self._arrivals = {(step, _arrival(steps[:n])) for n, step in enumerate(steps)}
        hops = [hop for step in steps for hop in step.hops]
        self._relations = {hop.relation for hop in hops}
        self._types = {type_ for step in steps for type_ in self._types_of(step)}

    def offers(self, state: State, tables: TableSteps) -> Iterator[Step]:
        """Yield those of the steps that could follow a state's."""
        if not state.plan:
            yield self._steps[0]
            return
        members, taken = tables.members(state), set(map(self._canonical, state.plan))
        for step in self._stands_for:
            if step not in taken and self._may_follow(state, step):
                arrival = state.arrival and self._grammar.canonical(state.arrival)
                if _applies(step, members, (step, arrival) in self._arrivals):
                    yield step

    def progress(self, plan: Plan) -> Progress:
        """Return how much of the previous plan some first steps have taken over or replaced."""
        own, slots = set(map(self._canonical, plan)), frozenset(map(self.slot, plan))
        met = {
            original
            for step, originals in self._stands_for.items()
            if self.slot(step) in slots
            for original in originals
        }
        left = [step for step in self._steps if step not in met]
        named = (isinstance(step, Start) and not step.instances for step in left)
        conditions = sum(named) + sum(isinstance(step, FilterStep) for step in left)
        moves = sum(isinstance(step, Follow | Group | Combine) for step in left)
        layout = sum(isinstance(step, LayoutStep) for step in left)
        return Progress(len(own & self._stands_for.keys()), conditions, moves, layout, slots)

    def _may_follow(self, state: State, step: Step) -> bool:
        """Return whether a plan's form allows a step next. Every Follow is legal already."""
        last = state.plan[-1]
        if isinstance(step, Start | Follow) or isinstance(last, Everything):
            return False
        if isinstance(last, Column):
            key = self._grammar.side_paths.column_order.key
            return (
                isinstance(step, Column)
                and sum(isinstance(other, Column) for other in state.plan) < MAX_COLUMNS
                and is_constant(step.expression) == is_constant(last.expression)
                and key(step.expression) > key(last.expression)
            )
        if isinstance(last, Sort):
            constant = isinstance(step, Column) and is_constant(step.expression)
            return isinstance(step, LayoutStep) and not constant
        group = state.plan[last_move(state.plan)].group_key
        if group and (group.unit or isinstance(last, Group)):
            return isinstance(step, KeepIf | TopBy | Sort | Column)
        if isinstance(step, LayoutStep | Reduce):
            return True
        joinable = isinstance(last, Condition | Either)
        return len(state.plan) < MAX_STEPS and (joinable or not isinstance(step, Either))

    def _likeness(self, step: Step) -> Likeness:
        same = self._canonical(step) in self._stands_for
        hops = self._canonical(step).hops
        return Likeness(
            same,
            not same and self.slot(step) in self._slots,
            bool(hops) and hops[-1].relation in self._relations,
            not self._types.isdisjoint(self._types_of(step)),
        )

    def _slot(self, step: Step) -> object:
        step = self._canonical(step)
        if isinstance(step, Start):
            return step if step.instances else "start"
        if isinstance(step, Column | Sort | Follow | Group | Everything):
            return step.kind, step.hops
        if isinstance(step, Reduce | Stop):
            return "end", step.hops
        return "rank" if step.sort_key else "condition", step.hops

    def _types_of(self, step: Step) -> set[Node]:
        if isinstance(step, Start) and step.instances:
            return {term for term in step.terms if isinstance(term, Node)}
        hop = step.hops[-1] if step.hops else None
        ends = map(self._grammar.target_type, (hop, hop.reverse()) if hop else ())
        return {type_ for type_ in ends if type_}


def _start_as_conditions(steps: list[Step]) -> Iterator[tuple[Step, tuple[Step, ...]]]:
    """Yield "keep those of X" for each set that a plan reached straight from its start at X."""
    if isinstance(start := steps[0], Start) and not start.instances:
        follows = list(takewhile(lambda step: isinstance(step, Follow), steps[1:]))
        for count in range(1, min(len(follows), _LONGEST_PATH) + 1):
            path = reverse(tuple(step.hops[0] for step in follows[:count]))
            yield Keep(path, "=", start.terms), (start, *follows[:count])


def _arrival(steps: list[Step]) -> Hop | None:
    moves = [step.hops[-1] for step in steps if isinstance(step, Follow | Group) and step.hops]
    return moves[-1] if moves else None


def _applies(step: Step, members: Members, same_arrival: bool) -> bool:
    """Return whether a step suits some members, which may have been reached as they were before."""
    expression = step.left if isinstance(step, KeepIf) else getattr(step, "expression", None)
    parts = parts_of(expression) if expression else ()
    if any(isinstance(part, Aggregate) and part.over == "group" for part in parts):
        return members.grouped is not None and (not step.hops or step.hops[0] in members.grouped)
    if isinstance(step, Group) and members.grouped is not None:
        return False
    if not step.hops or isinstance(step, Combine):
        return same_arrival or isinstance(step, LayoutStep)
    return step.hops[0] in members.hops
