"""A query's formulas as the expressions of a set's members."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np

from hoptrail.graph.protocol import Handle
from hoptrail.graph.terms import Literal, Path, Quantity
from hoptrail.plans.execution import run_steps
from hoptrail.plans.parts.paths import path_kind, walk
from hoptrail.plans.queries.sparql.errors import NotConvertible
from hoptrail.plans.queries.sparql.reading.pattern import MIRROR, Call, Formula, Query
from hoptrail.plans.queries.sparql.reading.quantities import DAY, read_quantity
from hoptrail.plans.queries.sparql.reading.tables.scope import Scope
from hoptrail.plans.queries.sparql.reading.tree import single_valued
from hoptrail.plans.steps import FilterStep, Follow, Group, KeepIf, Plan, Reduce
from hoptrail.plans.steps.running import last_move
from hoptrail.plans.steps.tables.keep_if import ValueTest
from hoptrail.plans.tables.expressions import (
    Aggregate,
    Arithmetic,
    DatePart,
    Ends,
    Expression,
    Operator,
    PlanValue,
    is_constant,
    kind_of,
)

_OPERATORS: dict[str, Operator] = {"+": "sum", "-": "difference", "*": "product", "/": "ratio"}
_KIND_TESTS = ("ISNUMERIC", "DATATYPE")


@dataclass
class Frame:
    """A set, and how a query's formulas are read for each of its members.

    Attributes:
        scope: The query's variables.
        member: The one that holds the members.
        steps: They make the set. Reading a subquery may turn their last Follows into a Group.
        summarise: Reads a subquery of aggregates, given if it is OPTIONAL and these steps.
        aggregates: The expression of each aggregate that the query calls.
    """

    scope: Scope
    member: str
    steps: Plan
    summarise: Callable[[Query, bool, Plan], Frame]
    aggregates: dict[Formula, Aggregate] = field(default_factory=dict)

    @property
    def members(self) -> Handle:
        """The set."""
        return run_steps(self.scope.graph, self.steps)[-1]

    @property
    def group(self) -> Group | None:
        """The step that made the members as groups, if one did."""
        step = self.steps[last_move(self.steps)] if self.steps else None
        return step if isinstance(step, Group) else None

    def column(self, formula: Formula) -> Expression:
        """Return the expression of a column that shows a formula."""
        formula = self.unbound(formula)
        if isinstance(formula, Call) and formula.name in ("LCASE", "UCASE"):
            raise NotConvertible(f"it selects the {formula.name} of a text")
        if isinstance(formula, Call) and formula.name == "STR":
            return self.column(formula.arguments[0])
        value = self.value(formula, several=True)
        return Ends(value.path) if isinstance(value, Ends) else value

    def key(self, formula: Formula, largest: bool, several: bool = False) -> Expression:
        """Return the expression of a step that takes the largest, or smallest, of several ends."""
        match value := self.value(formula, several, largest):
            case Aggregate("minimum" | "maximum" as function, Ends() as ends, "member"):
                return ends if largest == (function == "maximum") else value
        return value

    def condition(self, formula: Formula, several: bool = False) -> KeepIf:
        """Return the step for a comparison. With `several`, any of a path's ends may pass it."""
        if not isinstance(formula, Call) or formula.name not in (*MIRROR, "!="):
            raise NotConvertible(f"it filters with {getattr(formula, 'name', 'a bare term')}")
        (first, second), test = formula.arguments, formula.name
        varies = [bool(self.scope.leaves([s])) or s in self.aggregates for s in (first, second)]
        if varies == [False, True]:
            first, second, test = second, first, MIRROR.get(test, test)
        several &= test in ("<", "<=", ">", ">=")
        left = self.key(first, test not in ("<", "<="), several)
        right = self.key(second, test not in (">", ">="), several)
        return self.compared(left, test, right)

    def compared(self, left: Expression, test: str, right: Expression) -> KeepIf:
        """Return the step that compares two expressions. A duration is written as its seconds."""
        kind = kind_of(self.scope.graph.schema, left)
        if kind == "duration" and isinstance(right, Quantity) and right.kind == "number":
            right = replace(right, kind=kind)
        if kind is None or kind != kind_of(self.scope.graph.schema, right):
            raise NotConvertible("it compares two things that are not values of one kind")
        return KeepIf(left, cast("ValueTest", test), right)

    def check_text_order(self, path: Path) -> None:
        """Refuse a path whose ends SPARQL, by their spelling, ranks otherwise than their names."""
        graph = self.scope.graph
        ends = graph.listed(walk(graph, self.members, path))
        terms = graph.terms_at(ends, np.arange(ends.size))
        spelled = (term.text if isinstance(term, Literal) else term.id for term in terms)
        names = [(name or "").lower() for name in graph.names_of(ends)]
        ranked = [name for _, name in sorted(zip(spelled, names, strict=True))]
        if not all(names) or ranked != sorted(names):
            raise NotConvertible("it ranks by the spelling of terms, and not by their names")

    def unbound(self, formula: Formula) -> Formula:
        """Return a formula, or that of the BIND whose variable it is."""
        while isinstance(formula, str) and formula in self.scope.binds and formula != self.member:
            formula = self.scope.binds[formula]
        return formula

    def value(self, formula: Formula, several: bool = False, largest: bool = True) -> Expression:
        """Return a formula's expression. Only with `several` may a bare path have several ends."""
        match formula := self.unbound(formula):
            case Call() if formula in self.aggregates:
                if self.aggregates[formula].over == "group" and not self.group:
                    raise NotConvertible("it joins its groups with another set")
                return self.aggregates[formula]
            case str() if formula in self.scope.subqueries:
                return self._subquery(formula, or_zero=False)
            case str():
                return self._ends(formula, several)
            case Literal() if quantity := read_quantity(formula):
                return quantity
            case Call("COALESCE", (str() as name, Literal("0"))) if name in self.scope.subqueries:
                return self._subquery(name, or_zero=True)
            case Call("STR" | "LCASE", (inner,)) if isinstance(
                ends := self.value(inner, several), Ends
            ):
                return Ends(self._without_label(ends.path))
            case Call("YEAR" | "MONTH" as unit, (date,)):
                return DatePart(self._date(date, largest), "year" if unit == "YEAR" else "month")
            case Call(
                "+", (Call("*", (Call("YEAR", (date,)), Literal("100"))), Call("MONTH", (same,)))
            ) if date == same:
                return DatePart(self._date(date, largest), "year and month")
            case Call("REPLACE", (Call("STR", (month,)), Literal("(..)$"), Literal("-$1"))):
                if (
                    isinstance(part := self.value(month), DatePart)
                    and part.unit == "year and month"
                ):
                    return part
            case Call("IF", (test, value, str() as missing)) if not self.scope.leaves([missing]):
                if _only_guards(test, value):
                    return self.value(value)
            case Call(name, (left, right)) if name in _OPERATORS:
                return self._arithmetic(_OPERATORS[name], left, right)
        raise NotConvertible(
            f"it computes {getattr(formula, 'name', 'a constant that is no value')}"
        )

    def _ends(self, variable: str, several: bool) -> Expression:
        scope, graph = self.scope, self.scope.graph
        path = scope.path(self.member, variable)
        if not several and not single_valued(graph, path):
            raise NotConvertible(f"it computes with {variable}, of which a member may have several")
        if variable in scope.names:
            return Ends(path)
        if path:
            return Ends(path, scope.kind(variable))
        if self.group and self.group.unit:
            return self.group.group_key.shown
        arrival = self.steps[last_move(self.steps)].hops[-1:]
        relations = (
            graph.schema.relations.get(h.relation) for h in arrival if h.direction != "backward"
        )
        return Ends((), scope.kinds.get(variable) or next((r.kind for r in relations if r), None))

    def _without_label(self, path: Path) -> Path:
        """Return a path without a last hop that gives each term just its name."""
        graph = self.scope.graph
        relation = graph.schema.relations.get(path[-1].relation) if path else None
        if not (relation and relation.label and path[-1].direction == "forward"):
            return path
        terms = graph.listed(walk(graph, self.members, path[:-1]))
        _, targets, labels = graph.pairs(terms, path[-1])
        texts = [getattr(label, "text", "") for label in graph.terms_at(labels, targets)]
        return path[:-1] if texts == [name for name in graph.names_of(terms) if name] else path

    def _date(self, formula: Formula, largest: bool) -> Path:
        if not isinstance(ends := self.key(formula, largest), Ends):
            raise NotConvertible("it takes a part of a computed date")
        return ends.path

    def _arithmetic(self, operator: Operator, first: Formula, second: Formula) -> Expression:
        left, right = self._number(first), self._number(second)
        match operator, left, right:
            case "ratio", Arithmetic("product", a, b), _ if _is_hundred(a) or _is_hundred(b):
                return Arithmetic("percentage", b if _is_hundred(a) else a, right)
            case "product", Arithmetic("ratio", part, whole), _ if _is_hundred(right):
                return Arithmetic("percentage", part, whole)
            case "product", _, Arithmetic("ratio", part, whole) if _is_hundred(left):
                return Arithmetic("percentage", part, whole)
        return Arithmetic(operator, left, right)

    def _number(self, formula: Formula) -> Expression:
        """Return an operand. A date has to be its seconds divided into days."""
        schema = self.scope.graph.schema
        match formula:
            case Call("/", (seconds, Literal(text))) if text == f"{DAY:.0f}":
                if kind_of(schema, date := self.key(seconds, largest=True)) == "date":
                    return date
        if kind_of(schema, value := self.key(formula, largest=True)) in (None, "date"):
            raise NotConvertible("it does arithmetic on dates or text")
        return value

    def _subquery(self, name: str, or_zero: bool) -> Expression:
        """Return a subquery's column: an aggregate over these members, or another plan's value."""
        query, formula, optional = self.scope.subqueries[name]
        if query.groups[:1] not in ((), (self.member,)):
            raise NotConvertible("it uses the aggregates of something other than its rows")
        if (optional or not query.groups) and (
            query.having or query.limit is not None or query.offset
        ):
            raise NotConvertible("it has a subquery of aggregates that may give no row")
        frame = self.summarise(query, optional, self.steps)
        value = frame.value(formula)
        self.steps = self.steps or frame.steps
        function = value.function if isinstance(value, Aggregate) else ""
        counts = function in ("count", "occurrences")
        if not query.groups and (frame.steps != self.steps or (or_zero and function == "sum")):
            value = _of_other_plan(frame, value)
        elif query.groups:
            self.steps = _continued(frame.steps, self.steps)
        is_size = bool(query.groups) and isinstance(value, Aggregate) and value.of == Ends()
        may_lack = optional and (query.guarded or query.groups) and not is_size
        if or_zero and not (counts or (function == "sum" and is_constant(value))):
            raise NotConvertible("it computes COALESCE")
        if counts and may_lack and not or_zero:
            raise NotConvertible("it leaves a count of nothing unbound")
        return value


def reduction(frame: Frame, aggregate: Aggregate) -> Plan | None:
    """Return the plan whose Reduce gives an aggregate over a frame's members, if one does."""
    graph, steps = frame.scope.graph, frame.steps
    match aggregate:
        case Aggregate("count", Ends(path, None), "all"):
            return (*steps, *map(Follow, path), Reduce("count"))
        case Aggregate("sum" | "average" as function, Ends((hop,), kind), "all"):
            same = kind == graph.schema.summed_kind(hop)
            return (*steps, Reduce(function, (hop,))) if same else None
        case Aggregate("minimum" | "maximum" as function, Ends(path, kind), "all") if path:
            return (*steps, Reduce(function, path)) if kind == path_kind(graph, path) else None
    return None


def _of_other_plan(frame: Frame, value: Expression) -> Expression:
    if isinstance(value, Arithmetic):
        left, right = (_of_other_plan(frame, side) for side in (value.left, value.right))
        return Arithmetic(value.operator, left, right)
    if not isinstance(value, Aggregate):
        return value
    if (plan := reduction(frame, value)) is None:
        raise NotConvertible("it compares with an aggregate that is not a plan's value")
    return PlanValue(plan)


def _continued(start: Plan, steps: Plan) -> Plan:
    """Return steps that begin with others and then only narrow them. Follows may be their Group."""
    ways, last = [start], start[-1]
    if isinstance(last, Group) and not last.unit:
        ways.append((*start[:-1], *map(Follow, last.path)))
    for way in ways:
        rest = steps[len(way) :]
        if steps[: len(way)] == way and all(isinstance(step, FilterStep) for step in rest):
            return start + rest
    raise NotConvertible("its subquery aggregates over another set than that of its rows")


def _only_guards(test: Formula, value: Formula) -> bool:
    """Return whether an IF's test only keeps a division from zero, or a value to its kind."""
    match test, value:
        case Call("!=", (divisor, Literal("0"))), Call("/", (_, same)):
            return divisor == same
        case (Call(name, (tested,)), _) | (Call("=", (Call(name, (tested,)), _)), _):
            return name in _KIND_TESTS and tested == value
    return False


def _is_hundred(expression: Expression) -> bool:
    return isinstance(expression, Quantity) and (expression.kind, expression.low) == ("number", 100)
