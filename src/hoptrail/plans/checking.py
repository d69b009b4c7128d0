"""Check a plan that came from outside: its size, the order of its steps, and what it names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from hoptrail.errors import InputError
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import AMOUNTS, Node, Quantity
from hoptrail.plans import steps
from hoptrail.plans.steps import FilterStep, LayoutStep, Plan, Step
from hoptrail.plans.steps.running import last_move
from hoptrail.plans.tables.expressions import (
    Aggregate,
    Ends,
    Expression,
    PlanValue,
    parts_of,
)

MAX_ALL_STEPS, MAX_PARTS, MAX_VALUES, MAX_DEPTH = 64, 64, 100_000, 24
MAX_PLACE = 10**9

# Moves and filters, of which a condition may have Either steps; then orders, and what is shown.
_SET, _LAYOUT = "S(?:m|f|ce*)*", "o*(?:l*|E)"
_WHOLE, _BEGUN = re.compile(f"{_SET}(?:{_LAYOUT}T|R)"), re.compile(_SET + _LAYOUT)
_LETTERS = {"start": "S", "stop": "T", "reduce": "R", "either": "e"}
_LETTERS |= {"sort": "o", "column": "l", "everything": "E"}
_LAST_SECOND = 3e14  # of the dates that can be spelled, at ten million years


def plain_json(data: Any) -> Any:
    """Return a copy of a plan's JSON without its null fields, once it is known to be small.

    Args:
        data: Anything that a caller gave.

    Raises:
        InputError: It has over `MAX_VALUES` values or `MAX_DEPTH` levels, or text that is not
            valid Unicode.
    """
    left = MAX_VALUES

    def copy(value: Any, depth: int) -> Any:
        nonlocal left
        if (left := left - 1) < 0 or depth > MAX_DEPTH:
            raise InputError(
                f'"steps" has more than {MAX_VALUES:,} values, or {MAX_DEPTH} levels.\n'
                "Give a smaller plan."
            )
        if isinstance(value, dict):
            return {key: copy(item, depth + 1) for key, item in value.items() if item is not None}
        if isinstance(value, list | tuple):
            return [copy(item, depth + 1) for item in value]
        if isinstance(value, str) and re.search("[\ud800-\udfff]", value):
            raise InputError('"steps" holds text that is not valid Unicode.\nSend it as UTF-8.')
        return value

    return copy(data, 0)


def plan_fault(plan: Plan, whole: bool = True) -> str | None:
    """Return why some steps are no plan on any graph, or None if they are one.

    Args:
        plan: Steps that have the schema's form.
        whole: They must end with Stop or Reduce. Otherwise they may also be a plan's first steps.
    """
    every = list(_all_steps(plan))
    if len(every) > MAX_ALL_STEPS:
        return f"it has {len(every)} steps in all, and the limit is {MAX_ALL_STEPS}"
    if any(len(_parts(step)) > MAX_PARTS for step in every):
        return f"a step's expressions have more than {MAX_PARTS} parts"
    letters = "".join(map(_letter, plan))
    if not (_WHOLE.fullmatch(letters) or (not whole and _BEGUN.fullmatch(letters))):
        return ", ".join(step.kind for step in plan)[:200] or "it is empty"
    for number, step in enumerate(plan):
        key = plan[last_move(plan[:number])].group_key if number else None
        if (
            key
            and key.unit
            and isinstance(step, steps.Follow | steps.Group | steps.Reduce)
            and step.hops
        ):
            return f"step {number + 1}, {step.kind}, cannot come after groups by date"
        if fault := _step_fault(step):
            return f"in step {number + 1}, {fault}"
    return None


def check_names(graph: Graph, plan: Plan) -> None:
    """Check that a graph has a plan's relations and nodes. Any value may be sought in it.

    Args:
        graph: The graph to run it on.
        plan: Finished or not.

    Raises:
        InputError: It lacks one. The plan would give an empty answer that looks true.
    """
    for number, step in enumerate(plan, 1):
        relations = (h.relation for h in step.hops if h.relation not in graph.schema.relations)
        if (relation := next(relations, None)) is not None:
            raise InputError(
                f"step {number} uses the relation {relation[:200]!r}, which the graph lacks.\n"
                "Give a relation's id, as the next steps or the graph's summary list it."
            )
        nodes = {term for term in step.named_terms if isinstance(term, Node)}
        if nodes and (held := graph.select(nodes)).size < len(nodes):
            missing = nodes.difference(graph.members(held, len(nodes)).items)
            raise InputError(
                f"step {number} names the node {min(node.id for node in missing)[:200]!r}, which "
                "the graph lacks.\nGive a node's id, as a search for its name lists it."
            )


def expressions_of(step: Step) -> tuple[Expression, ...]:
    """Return the expressions that a step holds itself.

    Args:
        step: Of any kind.
    """
    if isinstance(step, steps.KeepIf):
        return step.left, step.right
    return (step.expression,) if isinstance(step, steps.Column | steps.Sort | steps.TopBy) else ()


def _parts(step: Step) -> list[Expression]:
    return [part for expression in expressions_of(step) for part in parts_of(expression)]


def _all_steps(plan: Plan) -> Iterator[Step]:
    for step in plan:
        yield step
        if isinstance(step, steps.Combine | steps.Either):
            yield from _all_steps(
                step.other if isinstance(step, steps.Combine) else (step.condition,)
            )
        for part in _parts(step):
            yield from _all_steps(part.plan) if isinstance(part, PlanValue) else ()


def _letter(step: Step) -> str:
    if isinstance(step, steps.Condition):
        return "c"
    return _LETTERS.get(step.kind, "f" if isinstance(step, FilterStep) else "m")


def _step_fault(step: Step) -> str | None:
    match step:
        case steps.Either(condition):
            return _step_fault(condition)
        case steps.Combine(_, other):
            if isinstance(other[-1], steps.EndStep | LayoutStep):
                return "the other plan must have no order, column or ending"
            return plan_fault(other, whole=False)
        case steps.Keep():
            return _keep_fault(step)
        case steps.During(_, _, when):
            return _quantity_fault(when)
        case steps.Reduce(reduction, path) if bool(path) == (reduction in ("count", "exists")):
            return f"{reduction} {'takes no' if path else 'needs a'} path"
        case steps.Group(path) if not path:
            return "group needs a path"
        case steps.Top() | steps.TopBy() if step.first > step.last:
            return "the first place is after the last"
        case steps.Top(order) if order.by == "sum" and order.kind not in AMOUNTS:
            return f"{order.kind}s cannot be added up"
    return next(filter(None, map(_expression_fault, _parts(step))), None)


def _keep_fault(step: steps.Keep) -> str | None:
    operand, test = step.operand, step.test
    if test in ("has", "has not"):
        return None if operand is None else f'"{test}" takes no operand'
    if test == "is a":
        return None if isinstance(operand, tuple) else '"is a" takes types, as "terms"'
    if operand is None or (isinstance(operand, tuple) and test not in ("=", "!=")):
        terms = '"terms", ' if test in ("=", "!=") else ""
        return f'"{test}" takes {terms}"quantity" or "value_of"'
    return _quantity_fault(operand) if isinstance(operand, Quantity) else None


def _quantity_fault(quantity: Quantity) -> str | None:
    if quantity.low > quantity.high:
        return "a quantity's low is above its high"
    far = quantity.kind != "number" and max(-quantity.low, quantity.high) > _LAST_SECOND
    return f"a {quantity.kind} is out of range" if far else None


def _expression_fault(part: Expression) -> str | None:
    match part:
        case Quantity():
            return _quantity_fault(part)
        case PlanValue(plan):
            return plan_fault(plan)
        case Aggregate(_, of, "member") if not isinstance(of, Ends):
            return "an aggregate over a member takes a path"
    return None
