"""Make sets of other sets, in the fewest steps that mean the same."""

from __future__ import annotations

from dataclasses import replace

from hoptrail.graph.protocol import Order
from hoptrail.graph.schema import Schema
from hoptrail.graph.table_mapping import MappedTable
from hoptrail.graph.terms import Hop, Node, Path
from hoptrail.plans.steps import (
    Combine,
    Condition,
    Either,
    Follow,
    Keep,
    KeepIf,
    Match,
    Plan,
    Reduce,
    Start,
    Step,
    Test,
    Top,
    TopBy,
    ValueOf,
)
from hoptrail.plans.steps.combine import SetOperation
from hoptrail.plans.tables.expressions import (
    Aggregate,
    Ends,
    Expression,
    PlanValue,
    kind_of,
    parts_of,
)

_OPPOSITES: dict[Test, Test] = {"=": "!=", "!=": "=", "has": "has not", "has not": "has"}


def every(table: MappedTable) -> Start:
    """Return the step that begins with all rows of a table."""
    return Start((Node(table.type or table.name),), instances=True)


def reverse(path: Path) -> Path:
    """Return the hops that lead back."""
    return tuple(hop.reverse() for hop in reversed(path))


def followed(schema: Schema, steps: Plan, path: Path) -> Plan:
    """Return some steps and a Follow for each hop. Going to a row's key and back is left out."""
    tables = schema.mapping.tables if schema.mapping else ()
    keys = {t.relations.get(t.key[0]) for t in tables if len(t.key) == 1 and t.form != "edges"}
    for hop in path:
        returns = hop.direction == "backward" and steps[-1] == Follow(hop.reverse())
        steps = steps[:-1] if returns and hop.relation in keys else (*steps, Follow(hop))
    return steps


def name_hop(table: MappedTable) -> Hop:
    """Return the hop from a row to the value of its only name column."""
    return Hop(table.relations[table.name_columns[0]])


def as_condition(steps: Plan) -> Condition | None:
    """Return the one condition that holds for the members of a set alone, if there is one."""
    moves = 0
    while isinstance(steps[-1 - moves], Follow):
        moves += 1
    start, *conditions = steps[: len(steps) - moves]
    back = reverse(tuple(hop for step in steps[len(steps) - moves :] for hop in step.hops))
    if not (isinstance(start, Start) and start.instances):
        return None
    match conditions:
        case [] if back:
            return Keep(back, "has")
        case [Keep() | Match() as only] if not (back and only.negated):
            is_plain = isinstance(only, Match) or not isinstance(only.operand, ValueOf)
            return replace(only, path=back + only.path) if is_plain or not back else None
    return None


def opposite(condition: Condition | None) -> Condition | None:
    """Return the condition that keeps exactly what another drops, if there is one."""
    if isinstance(condition, Match):
        return replace(condition, negated=not condition.negated)
    if isinstance(condition, Keep) and condition.test in _OPPOSITES:
        return replace(condition, test=_OPPOSITES[condition.test])
    return None


def combined(operation: SetOperation, left: Plan, right: Plan, as_conditions: bool) -> Plan:
    """Return the steps for the members of both sets, of either, or of the left one alone.

    Args:
        operation: "all but" is the left set without the right one.
        left: Steps that make a set.
        right: Likewise.
        as_conditions: Say it by conditions where they mean the same. Both sets must then hold
            rows of one table.
    """
    condition = as_condition(right) if as_conditions else None
    if operation == "all but":
        negation = opposite(condition)
        return (*left, negation) if negation else (*right, Combine(operation, left))
    if as_conditions and operation == "and":
        if condition:
            return (*left, condition)
        if all(map(_looks_at_one_member, right[1:])):
            return (*left, *right[1:])
    if condition and operation == "or" and as_condition(left[:2]) and len(left) > 1:
        alternatives = all(isinstance(step, Either) for step in left[2:])
        if alternatives and not isinstance(left[1], Follow):
            return (*left, Either(condition))
    return (*left, Combine(operation, right))


def top(key: Expression, descending: bool, places: tuple[int, int]) -> Step:
    """Return the step that keeps some places of an order: a Top where one says it."""
    match key:
        case Ends(path, kind) if kind:
            return Top(Order(path, "value", descending, kind), *places)
        case Aggregate("count" | "sum" as by, Ends(path, kind), "member") if path:
            return Top(Order(path, by, descending, kind or "number"), *places)
    return TopBy(key, descending, *places)


def with_own_aggregates(schema: Schema, steps: Plan) -> Plan:
    """Return some steps, where a comparison with a value of the same set has no other plan."""
    for at, step in enumerate(steps):
        if not (isinstance(step, KeepIf) and isinstance(step.right, PlanValue)):
            continue
        *others, last = step.right.plan
        size, later = len(others), steps[at + 1 :]
        between = steps[size:at]
        if (
            size <= at
            and steps[:size] == tuple(others)
            and isinstance(last, Reduce)
            and last.reduction in ("sum", "average", "minimum", "maximum")
            and len(last.path) == 1
            and all(map(_looks_at_one_member, between))
            and not any(isinstance(s, Either) for s in (*between[:1], *later[:1]))
        ):
            ends = Ends(last.path, kind_of(schema, step.right))
            own: Step = replace(step, right=Aggregate(last.reduction, ends, "all"))
            if step.test == "=" and step.left == ends and last.reduction.endswith("imum"):
                own = top(ends, last.reduction == "maximum", (1, 1))
            return (*steps[:size], own, *between, *later)
    return steps


def _looks_at_one_member(step: Step) -> bool:
    """Return whether a step is a condition that holds for a member whatever the others are."""
    step = step.condition if isinstance(step, Either) else step
    if isinstance(step, KeepIf):
        parts = (*parts_of(step.left), *parts_of(step.right))
        return all(part.over == "member" for part in parts if isinstance(part, Aggregate))
    return isinstance(step, Keep | Match)
