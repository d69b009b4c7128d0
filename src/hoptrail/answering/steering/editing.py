"""Change one step of a plan, and keep the later steps that still apply."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from hoptrail.answering.steering.walking import take, walk
from hoptrail.graph.terms import Hop
from hoptrail.plans import steps
from hoptrail.plans.checking import expressions_of, plan_fault
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import State
from hoptrail.plans.steps import FilterStep, LayoutStep, Plan, Step
from hoptrail.plans.steps.running import last_move
from hoptrail.plans.tables.expressions import (
    Aggregate,
    Arithmetic,
    DatePart,
    Ends,
    Expression,
    is_constant,
    is_of_group,
)


class Edited(NamedTuple):
    """A finished plan, and the later steps of the old one that it could not keep."""

    state: State
    dropped: Plan


def later_steps(plan: Plan, at: int, replaced: bool, new: Step | None) -> Plan:
    """Return the steps after an edit's place, without their exclusions.

    Args:
        plan: The old one.
        at: Where the edit is.
        replaced: The step there goes. Otherwise it is the first of the later ones.
        new: The step that is put there, if any.
    """
    later = [steps.Follow(x.hop) if isinstance(x, steps.Follow) else x for x in plan[at:]]
    if replaced and later:
        old, *later = later
        alone = isinstance(old, steps.Condition) and not isinstance(new, steps.Condition)
        if alone and later and isinstance(later[0], steps.Either):  # "a or b" without a is b
            later[0] = later[0].condition
    return tuple(later)


def keeps_kind(*changed: Step | None) -> bool:
    """Return whether adding or removing some steps leaves a set of the same kind of members."""
    return all(step is None or isinstance(step, FilterStep | LayoutStep) for step in changed)


def hides_members(begun: Plan, old: Plan) -> bool:
    """Return whether a new last step is a plain set's first column, which would replace its names.

    Args:
        begun: The plan up to and with the new step.
        old: The plan before the edit. An unfinished one is being built, and shows nothing yet.
    """
    step, finished = begun[-1], bool(old) and isinstance(old[-1], steps.EndStep)
    if not (finished and isinstance(step, steps.Column)) or any(x.kind == "column" for x in old):
        return False
    summed = isinstance(begun[last_move(begun)], steps.Group) and is_of_group(step.expression)
    return not (summed or is_constant(step.expression) or step.expression == Ends())


def go_on(space: PlanSpace, state: State, later: Plan, same_kind: bool) -> Edited:
    """Take those of some steps that apply, and end the plan if they do not.

    Args:
        space: Adds the exclusions.
        state: The plan up to and with the edit.
        later: What `later_steps` gave.
        same_kind: The members are of the kind that those steps were chosen for.
    """
    dropped: list[Step] = []
    lost_condition = False
    for step in later:
        if lost_condition and isinstance(step, steps.Either):
            step = step.condition
        kept = not state.finished and plan_fault((*state.plan, step), whole=False) is None
        if kept and step in state.plan[last_move(state.plan) + 1 :]:
            continue
        if kept := kept and (same_kind or _applies(space, state, step)):
            state = walk(space, (step,), state)
        elif not isinstance(step, steps.Stop):
            dropped.append(step)
        lost_condition = not kept and isinstance(step, steps.Condition)
    return Edited(state if state.finished else take(space, state, steps.Stop()), tuple(dropped))


def _applies(space: PlanSpace, state: State, step: Step) -> bool:
    """Return whether the members, or others like them, have the hops that a step begins with."""
    step = step.condition if isinstance(step, steps.Either) else step
    expressions = expressions_of(step)
    if isinstance(step, steps.Combine) and step.operation == "or":
        return True
    of_itself = isinstance(step, steps.Condition) and not (step.hops or expressions)
    if isinstance(step, steps.Combine | steps.Condition) and (of_itself or step.kind == "combine"):
        return step.apply(space.graph, state.sets, state.plan).size > 0  # only its result can tell
    number = last_move(state.plan)
    grouped = state.earlier(number) if isinstance(state.plan[number], steps.Group) else None
    if expressions:
        needs = [need for expression in expressions for need in _first_hops(expression, False)]
    else:
        several = isinstance(step, steps.During | steps.Everything)
        needs = [(hop, False) for hop in (step.hops if several else step.hops[:1])]
    for hop, of_group in needs:
        owner = grouped if of_group else state
        if owner is None or (hop and not _has(space, owner, hop)):
            return False
    return not (grouped and isinstance(step, steps.Group))


def _first_hops(expression: Expression, of_group: bool) -> Iterator[tuple[Hop | None, bool]]:
    """Yield the first hop of each path, and whether it begins at the members of a group."""
    match expression:
        case Ends(path) | DatePart(path):
            yield next(iter(path), None), of_group
        case Aggregate(_, of, over):
            yield from _first_hops(of, of_group or over == "group")
        case Arithmetic(_, left, right):
            yield from (*_first_hops(left, of_group), *_first_hops(right, of_group))


def _has(space: PlanSpace, state: State, hop: Hop) -> bool:
    grammar, members = space.grammar, state.typical
    known = space.graph.hops(members), grammar.available(members, state.arrival).hops
    forms = hop, grammar.equivalent(hop), hop._replace(repeat=False)
    return any(form in hops for hops in known for form in forms)
