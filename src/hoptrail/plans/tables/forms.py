"""An expression's words, its heading, its part of a structure key, and its stored form."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, assert_never

from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Path, Quantity, ValueKind
from hoptrail.plans.parts import fields, words
from hoptrail.plans.parts.paths import HopMap
from hoptrail.plans.tables.expressions import (
    Aggregate,
    Arithmetic,
    DatePart,
    DateUnit,
    Ends,
    Expression,
    Extent,
    Function,
    Operator,
    PlanValue,
    kind_of,
    with_leaves,
)

if TYPE_CHECKING:
    from hoptrail.plans.steps import Plan

_OPERATORS: dict[Operator, str] = {
    "sum": "plus",
    "difference": "minus",
    "product": "times",
    "ratio": "divided by",
    "percentage": "as a percentage of",
}
_EXTENTS: dict[Extent, str] = {"member": "", "group": " in the group", "all": " of them all"}


def expression_words(
    graph: Graph,
    expression: Expression,
    brief: bool = False,
    word_path: Callable[[Path], str] | None = None,
    word_plan: Callable[[Plan], str] | None = None,
) -> str:
    """Return an expression in plain words, such as "sum of total in the group".

    Args:
        graph: Supplies the relations' words.
        expression: The member itself is worded as "name", or as "value" if it has a kind.
        brief: Leave out what an aggregate is taken over, as a column's heading does.
        word_path: Words a side path, in place of `words.path`.
        word_plan: Words another plan, in place of `words.other_plan`.
    """
    path_words = word_path or partial(words.path, graph)

    def operand(part: Expression) -> str:
        shorter = brief and not isinstance(part, Aggregate)
        text = expression_words(graph, part, shorter, word_path, word_plan)
        return f"({text})" if isinstance(part, Arithmetic) else text

    match expression:
        case Ends(path, kind):
            return path_words(path) if path or kind else "name"
        case DatePart(path, unit):
            return f"{unit} of {path_words(path)}" if path else unit
        case Aggregate(function, of, over):
            extent = "" if brief else _EXTENTS[over]
            if of == Ends() and function in ("count", "occurrences"):
                return f"count{extent}"
            return f"{_function_words(graph, expression)} {operand(of)}{extent}"
        case Arithmetic(operator, left, right):
            return f"{operand(left)} {_OPERATORS[operator]} {operand(right)}"
        case PlanValue(plan):
            return word_plan(plan) if word_plan else words.other_plan(graph, plan)
        case Quantity():
            return expression.text
        case _:
            assert_never(expression)


def _function_words(graph: Graph, aggregate: Aggregate) -> str:
    kind = kind_of(graph.schema, aggregate.of)
    match aggregate.function:
        case "count":
            return "number of" if aggregate.over == "member" else "number of distinct"
        case "occurrences":
            return "count of"
        case "sum":
            return "seconds of" if kind == "duration" else "sum of"
        case "average":
            return "average seconds of" if kind == "duration" else "average"
        case "minimum":
            return words.ranking("smallest", kind) if kind else "alphabetically first"
        case "maximum":
            return words.ranking("largest", kind) if kind else "alphabetically last"


def expression_structure(expression: Expression, canonical_hop: HopMap) -> str:
    """Return an expression's part of a structure key, which has no constant."""
    match expression:
        case Ends(path):
            return words.arrows(path, canonical_hop)
        case DatePart(path, unit):
            return f"{unit}({words.arrows(path, canonical_hop)})"
        case Aggregate(function, of, over):
            return f"{over} {function}({expression_structure(of, canonical_hop)})"
        case Arithmetic(operator, left, right):
            sides = (expression_structure(side, canonical_hop) for side in (left, right))
            return f"{operator}({', '.join(sides)})"
        case PlanValue(plan):
            return words.other_structure(plan, canonical_hop)
        case Quantity():
            return "Y"
        case _:
            assert_never(expression)


def canonical_expression(expression: Expression, canonical_hop: HopMap) -> Expression:
    """Return a form that is equal for expressions which are the same choice of the policy."""

    def canonical(leaf: Expression) -> Expression:
        if isinstance(leaf, Ends | DatePart):
            return replace(leaf, path=tuple(map(canonical_hop, leaf.path)))
        if isinstance(leaf, PlanValue):
            return PlanValue(tuple(step.canonical(canonical_hop) for step in leaf.plan))
        return leaf

    return with_leaves(expression, canonical)


def masked_expression(expression: Expression) -> Expression:
    """Return a copy for wording a structure, with Y in place of each value."""

    def masked(leaf: Expression) -> Expression:
        if isinstance(leaf, PlanValue):
            return PlanValue(tuple(step.masked() for step in leaf.plan))
        return replace(leaf, text="Y") if isinstance(leaf, Quantity) else leaf

    return with_leaves(expression, masked)


def write_expression(expression: Expression) -> fields.Record:
    """Return an expression's JSON form. Saved models hold it."""
    match expression:
        case Ends(path, kind):
            return {"path": fields.write_path(path)} | ({"kind": kind} if kind else {})
        case DatePart(path, unit):
            return {"path": fields.write_path(path), "unit": unit}
        case Aggregate(function, of, over):
            return {"function": function, "of": write_expression(of), "over": over}
        case Arithmetic(operator, left, right):
            sides = {"left": write_expression(left), "right": write_expression(right)}
            return {"operator": operator} | sides
        case PlanValue(plan):
            return fields.write_steps(plan)
        case Quantity():
            return {"quantity": fields.write_quantity(expression)}
        case _:
            assert_never(expression)


def read_expression(record: fields.Record) -> Expression:
    """Read what `write_expression` wrote, once `plans.records` has read the plans within it.

    Raises:
        KeyError: A field is missing.
        ValueError: A field has a value that this release does not know.
    """
    if "quantity" in record:
        return fields.read_quantity(record["quantity"])
    if fields.STEPS in record:
        plan = record[fields.STEPS]
        if getattr(plan[-1], "reduction", "exists") == "exists":
            raise ValueError("a plan that gives a value must end with a count or an aggregate")
        return PlanValue(plan)
    if "operator" in record:
        left, right = read_expression(record["left"]), read_expression(record["right"])
        return Arithmetic(fields.one_of(Operator, record["operator"]), left, right)
    if "function" in record:
        function, over = fields.one_of(Function, record["function"]), record["over"]
        return Aggregate(function, read_expression(record["of"]), fields.one_of(Extent, over))
    path = tuple(map(fields.read_hop, record["path"]))
    if "unit" in record:
        return DatePart(path, fields.one_of(DateUnit, record["unit"]))
    return Ends(path, fields.one_of(ValueKind, record["kind"]) if "kind" in record else None)
