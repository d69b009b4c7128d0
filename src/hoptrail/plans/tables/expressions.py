"""Expressions: what a column shows, an order goes by, or a condition tests.

An expression has a value for each member of the current set, or none: an empty cell. Where one
value is needed and a path has several ends, the largest counts, unless the step says otherwise.
"""

from __future__ import annotations

import typing
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, assert_never

from hoptrail.graph.schema import Schema
from hoptrail.graph.terms import Path, Quantity, Term, ValueKind

if TYPE_CHECKING:
    from hoptrail.plans.steps import Plan

DateUnit = typing.Literal["year", "month", "year and month"]
Function = typing.Literal["count", "occurrences", "sum", "average", "minimum", "maximum"]
Extent = typing.Literal["member", "group", "all"]
Operator = typing.Literal["sum", "difference", "product", "ratio", "percentage"]


@dataclass(frozen=True, slots=True)
class Ends:
    """What a side path leads to from a member.

    Attributes:
        path: With none, a member is its own end.
        kind: Only the ends that were parsed as such a value count, and they compare by it. With
            None every end counts, and they compare as text: by their names in lower case, code
            point by code point. An end with no name then has no place in an order.
    """

    path: Path = ()
    kind: ValueKind | None = None


@dataclass(frozen=True, slots=True)
class DatePart:
    """A part of the date at the end of a side path, in UTC.

    Attributes:
        path: With none, the member is the date.
        unit: A year is a number such as 2024, and a month one from 1 to 12. "year and month"
            compares as 202403, and is shown as the text "2024-03".
    """

    path: Path
    unit: DateUnit


@dataclass(frozen=True, slots=True)
class Aggregate:
    """One value that is made of many.

    An *item* of `Ends` is a distinct triple of a member, the path's last subject and an end, so
    that two equal salaries are two items. Any other expression has one item for each member that
    has a value.

    Attributes:
        function: "count" is the number of distinct ends or values, and "occurrences" that of the
            items. Both may be 0. The others have no value where there is no item. A minimum or
            maximum of `Ends` is one of those terms.
        of: Gives the items. A sum or an average takes numbers, or durations as seconds.
        over: Whose items are taken. "member": its own, and `of` is then `Ends`. "group": those of
            the members that a Group step led from, at which `of` begins; without such a step a
            member is its own group. "all": those of the whole current set, the same for each.
    """

    function: Function
    of: Expression = Ends()
    over: Extent = "member"


@dataclass(frozen=True, slots=True)
class Arithmetic:
    """Two values, combined into a number. A duration counts as its seconds, and a date as days.

    It has no value where either side has none, or where it would divide by zero.

    Attributes:
        operator: A percentage is 100 times the ratio.
        left: The minuend or the dividend.
        right: The subtrahend or the divisor.
    """

    operator: Operator
    left: Expression
    right: Expression


@dataclass(frozen=True, slots=True)
class PlanValue:
    """The value of another plan, the same for each member.

    Attributes:
        plan: It ends with a Reduce other than "exists".
    """

    plan: Plan


# A `Quantity` is a constant. Only the right side of a KeepIf may be a period.
Expression = Ends | DatePart | Aggregate | Arithmetic | PlanValue | Quantity


class GroupKey(NamedTuple):
    """What members are grouped by: the ends of a path, or with `unit` a part of their dates."""

    path: Path
    unit: DateUnit | None = None

    @property
    def shown(self) -> Expression:
        """The expression that gives a group's own key."""
        return DatePart((), self.unit) if self.unit else Ends()


class SortKey(NamedTuple):
    """One key of an order. An ascending one takes a member's smallest value, not its largest."""

    expression: Expression
    descending: bool = False


def parts_of(expression: Expression) -> Iterator[Expression]:
    """Yield an expression and all that it holds, outside other plans."""
    yield expression
    if isinstance(expression, Aggregate):
        yield from parts_of(expression.of)
    elif isinstance(expression, Arithmetic):
        yield from parts_of(expression.left)
        yield from parts_of(expression.right)


def with_leaves(expression: Expression, change: Callable[[Expression], Expression]) -> Expression:
    """Return a copy in which each part that holds no other has been changed."""
    if isinstance(expression, Aggregate):
        return replace(expression, of=with_leaves(expression.of, change))
    if isinstance(expression, Arithmetic):
        left, right = (with_leaves(side, change) for side in (expression.left, expression.right))
        return Arithmetic(expression.operator, left, right)
    return change(expression)


def hops_of(*expressions: Expression) -> Path:
    """Return every hop that some expressions use, those of other plans included."""
    hops: Path = ()
    for part in (part for expression in expressions for part in parts_of(expression)):
        if isinstance(part, Ends | DatePart):
            hops += part.path
        elif isinstance(part, PlanValue):
            hops += tuple(hop for step in part.plan for hop in step.hops)
    return hops


def terms_of(*expressions: Expression) -> tuple[Term, ...]:
    """Return the entities, values and types that the other plans of some expressions name."""
    parts = (part for expression in expressions for part in parts_of(expression))
    plans = (part.plan for part in parts if isinstance(part, PlanValue))
    return tuple(term for plan in plans for step in plan for term in step.named_terms)


def is_constant(expression: Expression) -> bool:
    """Return whether an expression has the same value for every member."""
    if isinstance(expression, Arithmetic):
        return is_constant(expression.left) and is_constant(expression.right)
    if isinstance(expression, Aggregate):
        return expression.over == "all"
    return isinstance(expression, PlanValue | Quantity)


def is_of_group(expression: Expression) -> bool:
    """Return whether an expression says nothing of a member but what its group adds up to."""
    if isinstance(expression, Arithmetic):
        return is_of_group(expression.left) and is_of_group(expression.right)
    return (
        expression.over != "member"
        if isinstance(expression, Aggregate)
        else is_constant(expression)
    )


def kind_of(schema: Schema, expression: Expression) -> ValueKind | None:
    """Return the kind of an expression's values, or None if they are terms that compare as text."""
    match expression:
        case Ends(_, kind) | Quantity(kind):
            return kind
        case Aggregate("minimum" | "maximum", of):
            return kind_of(schema, of)
        case Aggregate("sum" | "average", of):
            return "duration" if kind_of(schema, of) == "duration" else "number"
        case PlanValue(plan):
            relation = schema.relations.get(hops[-1].relation) if (hops := plan[-1].hops) else None
            return relation.kind if relation and relation.kind else "number"
        case DatePart() | Aggregate() | Arithmetic():
            return "number"
        case _:
            assert_never(expression)
