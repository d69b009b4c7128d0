"""Expressions as SPARQL: lines that add a variable to each member's solution, and drop none."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple, assert_never

import numpy as np

from hoptrail.graph.terms import Path, Quantity
from hoptrail.plans.parts.paths import path_kind
from hoptrail.plans.queries.sparql.writing.ends import (
    Items,
    Needs,
    date_part,
    end_items,
    group_keys,
)
from hoptrail.plans.queries.sparql.writing.notation import (
    Lines,
    Notation,
    block,
    optional,
    subquery,
)
from hoptrail.plans.queries.sparql.writing.patterns import NONE, Patterns
from hoptrail.plans.steps import Follow, Group, KeepIf, Reduce
from hoptrail.plans.steps.running import last_move
from hoptrail.plans.tables.expressions import (
    Aggregate,
    Arithmetic,
    DatePart,
    Ends,
    Expression,
    PlanValue,
    kind_of,
)
from hoptrail.plans.tables.joins import date_parts

_COUNTS, _EXTREMES = ("count", "occurrences"), ("minimum", "maximum")
_FUNCTIONS = {"sum": "SUM", "average": "AVG", "minimum": "MIN", "maximum": "MAX"}
_SIGNS = {"sum": "+", "difference": "-", "product": "*"}
_COMPARABLE = Needs()


class Cell(NamedTuple):
    """An expression's value for a member.

    Attributes:
        lines: They keep each solution that comes before them, once.
        value: The variable that compares as the cell does. It is unbound for an empty cell.
        term: The variable of the graph's own term, if that was asked for and the cell is one.
    """

    lines: Lines
    value: str
    term: str = ""


@dataclass(frozen=True)
class Scope:
    """Writes expressions over the set of one step.

    Attributes:
        patterns: Of the plan.
        number: The step's, from 0.
        grouped: Aggregates over "group" take the members that a Group step led from.
    """

    patterns: Patterns
    number: int
    grouped: bool = True

    @property
    def group(self) -> tuple[Scope, Group] | None:
        """The scope of the set that was grouped and the step that did so, if the set is groups."""
        number = last_move(self.patterns.plan[: self.number + 1])
        if self.grouped and isinstance(step := self.patterns.plan[number], Group):
            return Scope(self.patterns, number - 1, grouped=False), step
        return None

    def cell(
        self, expression: Expression, member: str, largest: bool = True, needs: Needs = _COMPARABLE
    ) -> Cell:
        """Return an expression's value for the member that a variable is bound to.

        Args:
            expression: What to compute.
            member: The variable.
            largest: Of a path's several ends, take the largest and not the smallest.
            needs: The form in which the value is wanted.
        """
        match expression:
            case Ends():
                return self._best(expression, member, largest, needs)
            case DatePart(path, unit):
                if not path and self.group and self.group[1].unit == unit:
                    return Cell([], member)
                date = self._best(Ends(path, "date"), member, largest, Needs(utc=True))
                return self._bound(date.lines, date_part(date.value, unit), unit.split()[-1])
            case Aggregate():
                return self._aggregate(expression, member, needs)
            case Arithmetic():
                sides = (expression.left, expression.right)
                left, right = (self._operand(side, member, Needs(number=True)) for side in sides)
                value = arithmetic(self.patterns, expression, left.value, right.value)
                return self._bound(left.lines + right.lines, value, expression.operator)
            case PlanValue():
                return self._plan_value(expression, needs)
            case Quantity():
                return self._bound([], self._operand(expression, member, needs).value, "value")
            case _:
                assert_never(expression)

    def condition(self, step: KeepIf, member: str) -> tuple[Lines, str]:
        """Return the lines that a KeepIf needs, and its test."""
        schema = self.patterns.graph.schema
        if (kind := kind_of(schema, step.left)) is None or kind != kind_of(schema, step.right):
            return [], f"BOUND({NONE})"
        left = self.cell(step.left, member, step.test not in ("<", "<="))
        if isinstance(step.right, Quantity):
            return left.lines, compared(self.patterns.notation, step, left.value, "")
        right = self.cell(step.right, member, step.test not in (">", ">="))
        return left.lines + right.lines, compared(
            self.patterns.notation, step, left.value, right.value
        )

    def own_term(self, member: str) -> tuple[Lines, str]:
        """Return the term that a member is. A group by a part of a date is its earliest date."""
        if self.group is None or (unit := self.group[1].unit) is None:
            return [], member
        graph, notation, date = (
            self.patterns.graph,
            self.patterns.notation,
            self.patterns.fresh("date"),
        )
        dates = graph.listed(self.patterns.members(self.number))
        parts = date_parts(graph.values(dates, "date"), unit)
        pairs = zip(parts, graph.terms_at(dates, np.arange(dates.size)), strict=True)
        rows = [f"({part:.0f} {notation.term(term)})" for part, term in pairs]
        return block(f"VALUES ({member} {date})", rows), date

    def items(self, expression: Expression, member: str, needs: Needs) -> Items:
        """Return the pattern of a member's items, as `Aggregate` defines them."""
        if isinstance(expression, Ends):
            lines, own = self.own_term(member)
            items = end_items(self.patterns, self.number, expression, own, needs)
            return items._replace(lines=lines + items.lines)
        lines, value, term = self.cell(expression, member, needs=needs)
        return Items(lines, [f"BOUND({value})"], member, term, value)

    def _operand(self, expression: Expression, member: str, needs: Needs) -> Cell:
        if not isinstance(expression, Quantity):
            return self.cell(expression, member, needs=needs)
        as_number = needs.number or expression.kind == "duration"
        return Cell(
            [],
            self.patterns.notation.value(
                "number" if as_number else expression.kind, expression.low
            ),
        )

    def _bound(self, lines: Lines, expression: str, stem: str) -> Cell:
        variable = self.patterns.fresh(stem)
        return Cell([*lines, f"BIND({expression} AS {variable})"], variable)

    def _best(self, ends: Ends, member: str, largest: bool, needs: Needs) -> Cell:
        if not self.patterns.is_functional(ends.path):
            extreme = Aggregate("maximum" if largest else "minimum", ends)
            return self._aggregate(extreme, member, needs)
        items = self.items(ends, member, needs)
        lines, value = optional(items.pattern) if items.lines else [], items.value
        if items.tests and not items.lines:
            value = f"IF({' && '.join(items.tests)}, {value}, {NONE})"
        return Cell(lines, value) if value.startswith("?") else self._bound(lines, value, "key")

    def _aggregate(self, aggregate: Aggregate, member: str, needs: Needs) -> Cell:
        patterns, function = self.patterns, aggregate.function
        owner = "" if aggregate.over == "all" else member

        def select(body: Lines, *columns: str) -> Lines:
            projection = " ".join(filter(None, (owner, *columns)))
            modifier = f"GROUP BY {owner}" if owner else "HAVING (COUNT(*) > 0)"
            return block(f"{{ SELECT {projection} WHERE", body, f"{modifier} }}")

        def optionally(lines: Lines) -> Lines:
            return [f"OPTIONAL {lines[0]}", *lines[1:]]

        shown = needs.term and function in _EXTREMES
        of_ends = isinstance(aggregate.of, Ends)
        body, items = self._all_items(aggregate, owner, needs._replace(term=shown and not of_ends))
        value = patterns.fresh(function)
        lines = select(body, f"({aggregated(patterns, aggregate, items)} AS {value})")
        if function in _COUNTS and not (aggregate.of == Ends() and owner):
            return self._bound(optionally(lines), f"COALESCE({value}, 0)", function)
        if not shown or not (items.term or of_ends):
            return Cell(optionally(lines), value)
        if items.term == items.value:
            return Cell(optionally(lines), value, value)
        body, items = self._all_items(aggregate, owner, needs)
        body += [*lines, f"FILTER({items.value} = {value})"]
        term, best = patterns.fresh(function), patterns.fresh("best")
        columns = f"(MIN({items.term}) AS {term})", f"(MIN({value}) AS {best})"
        return Cell(optionally(select(body, *columns)), best, term)

    def _all_items(self, aggregate: Aggregate, owner: str, needs: Needs) -> tuple[Lines, Items]:
        """Return a pattern with the items of every owner: each once, where that matters."""
        patterns, scope, of = self.patterns, self, aggregate.of
        member, path = owner or patterns.fresh("x"), of.path if isinstance(of, Ends) else ()
        if aggregate.over == "group" and self.group:
            (scope, group), member = self.group, patterns.fresh("x")
            body = patterns.distinct(scope.number, member)
            body += group_keys(patterns, scope.number, group, member, owner)
            once = reaches_once(patterns, group)
        elif owner and path and not (self.group and self.group[1].unit):
            body, once = [], True
        else:
            body, once = patterns.distinct(self.number, member), True
        items = scope.items(of, member, item_needs(patterns, aggregate, needs))
        body += items.pattern
        if aggregate.function in ("count", *_EXTREMES) or (
            once and _is_walked_once(patterns, path)
        ):
            return body, items
        variables = dict.fromkeys([owner, member, items.subject, items.term, items.value])
        return subquery(" ".join(["DISTINCT", *filter(None, variables)]), body), items

    def _plan_value(self, value: PlanValue, needs: Needs) -> Cell:
        *steps, last = value.plan
        assert isinstance(last, Reduce) and last.reduction != "exists"
        graph, ends = self.patterns.graph, Ends()
        if last.reduction in _EXTREMES:
            ends = Ends(last.path, path_kind(graph, last.path))
        elif last.path:  # each last subject counts once, however many members lead to it
            steps += map(Follow, last.path[:-1])
            ends = Ends(last.path[-1:], graph.schema.summed_kind(last.path[-1]))
        scope = Scope(self.patterns.other(tuple(steps)), len(steps) - 1)
        cell = scope._aggregate(Aggregate(last.reduction, ends, "all"), "", needs)
        if last.reduction == "sum":
            return self._bound(cell.lines, f"COALESCE({cell.value}, 0)", "sum")
        return cell


def _is_walked_once(patterns: Patterns, path: Path) -> bool:
    """Return whether a path's pattern has one solution for each last subject and end."""
    return patterns.is_functional(path[:-2]) and all(hop.direction != "both" for hop in path)


def reaches_once(patterns: Patterns, group: Group) -> bool:
    """Return whether the pattern from a member to a key has only one solution."""
    walked = group.path if group.unit else group.path[:-1]
    return patterns.is_functional(walked) and _is_walked_once(patterns, group.path)


def item_needs(patterns: Patterns, aggregate: Aggregate, needs: Needs) -> Needs:
    """Return what an aggregate needs of its items, so that its own value meets some needs."""
    function, of = aggregate.function, aggregate.of
    if function in _EXTREMES:
        return needs
    if not isinstance(of, Ends):
        return Needs(number=True)
    spelled = function == "count" or not patterns.is_functional(of.path[-1:])
    return Needs(term=spelled, number=function not in _COUNTS, name=False)


def aggregated(patterns: Patterns, aggregate: Aggregate, items: Items) -> str:
    """Return the SPARQL aggregate of some items."""
    function, of, notation = aggregate.function, aggregate.of, patterns.notation
    if function == "occurrences":
        return f"COUNT({items.value})"
    if function == "count":
        if isinstance(of, Ends):
            return f"COUNT(DISTINCT {items.term})"
        as_it_is = isinstance(of, DatePart) or kind_of(patterns.graph.schema, of) is None
        # Equal numbers of different datatypes are one value, as are 0 and -0.
        return (
            f"COUNT(DISTINCT {items.value if as_it_is else notation.double(items.value) + ' + 0'})"
        )
    if function not in _EXTREMES and isinstance(of, Ends) and of.path:
        return f"{_FUNCTIONS[function]}({notation.addend(items.value, of.path[-1])})"
    return f"{_FUNCTIONS[function]}({items.value})"


def arithmetic(patterns: Patterns, expression: Arithmetic, left: str, right: str) -> str:
    """Return the SPARQL expression that combines two numbers, or two values given in seconds.

    Stores may refuse to multiply decimals as long as a quotient's, so quotients are doubles.
    """
    notation = patterns.notation

    def operand(side: Expression, value: str) -> str:
        if (kind := kind_of(patterns.graph.schema, side)) == "date":
            return f"({notation.double(value)} / 86400)"
        is_average = isinstance(side, PlanValue) or getattr(side, "function", "") == "average"
        return NONE if kind is None else notation.double(value) if is_average else value

    left, right = operand(expression.left, left), operand(expression.right, right)
    if sign := _SIGNS.get(expression.operator):
        return f"({left} {sign} {right})"
    dividend = notation.double(f"100 * {left}" if expression.operator == "percentage" else left)
    return f"IF({right} != 0, {dividend} / {right}, {NONE})"


def compared(notation: Notation, step: KeepIf, left: str, right: str) -> str:
    """Return a KeepIf's test of two SPARQL expressions. A constant on its right needs none."""
    if not isinstance(quantity := step.right, Quantity):
        return f"{left} {step.test} {right}"
    if quantity.kind == "duration":
        quantity = replace(quantity, kind="number")
    if step.test == "!=":
        return f"!({notation.comparison(left, '=', quantity)})"
    return notation.comparison(left, step.test, quantity)
