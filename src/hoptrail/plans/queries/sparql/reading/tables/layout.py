"""A query's HAVING, ORDER BY, LIMIT and columns as the last steps of a plan."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hoptrail.graph.protocol import Graph, Order
from hoptrail.graph.terms import Literal, Path
from hoptrail.plans.execution import execute, run_steps
from hoptrail.plans.parts import words
from hoptrail.plans.queries.sparql.errors import NotConvertible
from hoptrail.plans.queries.sparql.prefixes import DESCRIBED
from hoptrail.plans.queries.sparql.reading.pattern import (
    Bind,
    Call,
    Formula,
    Link,
    Query,
    Union,
    substituted,
)
from hoptrail.plans.queries.sparql.reading.tables.conditions import united
from hoptrail.plans.queries.sparql.reading.tables.scope import path_of, unwrapped
from hoptrail.plans.queries.sparql.reading.tables.values import Frame, reduction
from hoptrail.plans.queries.sparql.reading.tree import single_valued
from hoptrail.plans.steps import Column, Everything, Plan, Sort, Stop, Top, TopBy
from hoptrail.plans.steps.base import Layout
from hoptrail.plans.steps.running import layout_of
from hoptrail.plans.tables.columns import ColumnOrder
from hoptrail.plans.tables.expressions import Aggregate, Ends, SortKey, is_constant
from hoptrail.plans.tables.rows import rows_of
from hoptrail.plans.tables.values import Calculation

_CHECKED_ROWS = 100_000


def with_names_expanded(query: Query) -> Query:
    """Return a query with each column's formula wherever that column's name was used."""
    named: dict[Formula, Formula] = {}
    for name, formula in query.columns:
        named[name] = substituted(formula, named)
    return replace(
        query,
        columns=tuple((name, named[name]) for name, _ in query.columns),
        having=tuple(substituted(test, named) for test in query.having),
        keys=tuple((substituted(key, named), descending) for key, descending in query.keys),
    )


def without_facts(graph: Graph, query: Query) -> tuple[Query, Path]:
    """Take out a UNION that gives a row for each fact of the first column, and return its hops."""
    names = [formula for _, formula in query.columns]
    for union in (i for i in query.items if isinstance(i, Union) and len(names) == 3):
        hops: Path = ()
        for branch in union.branches:
            match [*map(unwrapped, branch)]:
                case [Link(subject, _, end) as link, Bind(relation, Literal(text))]:
                    if relation == names[1] and {subject, end} == {names[0], names[2]}:
                        hop = path_of(query.columns[0][0], [link])
                        hops += hop if text == words.path(graph, hop) else ()
        if len(hops) == len(union.branches):
            items = tuple(item for item in query.items if item != union)
            return replace(query, columns=query.columns[:1], items=items), hops
    return query, ()


def check_rows(frame: Frame, query: Query, shown: Sequence[str]) -> None:
    """Refuse a query whose rows are not the ways of walking its columns' paths together."""
    scope, member = frame.scope, frame.member
    routes = [scope.route(member, name) for name in shown]
    ways = {route[:n] for route in routes for n in range(1, len(route) + 1)}
    paths = [path_of(member, way) for way in ways]
    several = [path for path in paths if not single_valued(scope.graph, path)]
    if len(set(several)) < len(several):
        raise NotConvertible("it pairs the ends of one path with each other")
    if several and (query.limit is not None or query.offset):
        raise NotConvertible("it cuts short the rows of members that may have several")
    walked = [member, *(end for way in ways for end in (way[-1].subject, way[-1].object))]
    if not query.distinct and not scope.fixes_rows(walked):
        raise NotConvertible("it repeats its rows for a variable that it does not select")


def kept_steps(frame: Frame, query: Query) -> Plan:
    """Return the steps to the members that a query's HAVING and LIMIT keep."""
    for test in query.having:
        _having(frame, test)
    if query.limit is None and not query.offset:
        return frame.steps
    if not (query.limit and query.keys):
        raise NotConvertible("it cuts its answers short without both ORDER BY and LIMIT")
    graph, ((expression, descending), *others) = frame.scope.graph, _order(frame, query)
    places = query.offset + 1, query.offset + query.limit
    top: Top | TopBy = TopBy(expression, descending, *places)
    match expression:
        case Ends(path, kind) if kind:
            top = Top(Order(path, "value", descending, kind), *places)
        case Aggregate("count", Ends(path, None), "member"):
            top = Top(Order(path, "count", descending), *places)
        case Aggregate("sum", Ends(path, "number"), "member"):
            top = Top(Order(path, "sum", descending), *places)
        case Ends(path) if getattr(frame.unbound(query.keys[0][0]), "name", "") != "LCASE":
            frame.check_text_order(path)
    frame.steps += (top,)
    if others and run_steps(graph, frame.steps)[-1].size > query.limit:
        raise NotConvertible("it orders by several keys, and its LIMIT cuts a tie of the first")
    return frame.steps


def _having(frame: Frame, test: Formula) -> None:
    if isinstance(test, Call) and test.name == "&&":
        for part in test.arguments:
            _having(frame, part)
        return
    options = test.arguments if isinstance(test, Call) and test.name == "||" else (test,)
    conditions = [frame.condition(option) for option in options]
    frame.steps = united([(*frame.steps, condition) for condition in conditions])


def _order(frame: Frame, query: Query) -> list[SortKey]:
    """Return the keys of an ORDER BY. SPARQL puts an empty cell first, unless it is told not to."""
    keys, last = list[SortKey](), set[Formula]()
    for formula, descending in query.keys:
        match formula:
            case Call("!", (Call("BOUND", (variable,)),)) if not descending:
                last.add(variable)
                continue
        keys.append(key := SortKey(frame.key(formula, descending), descending))
        if not descending and formula not in last:
            graph = frame.scope.graph
            calculation = Calculation.after(graph, run_steps(graph, frame.steps), frame.steps)
            if np.isinf(calculation.sort_values(*key)).any() and _may_be_unbound(frame, formula):
                raise NotConvertible("it puts the rows that have no value first")
    if not keys and last:
        raise NotConvertible("it orders by BOUND")
    return keys


def _may_be_unbound(frame: Frame, formula: Formula) -> bool:
    return not isinstance(formula, str) or frame.scope.is_computed(formula)


def table_plan(frame: Frame, query: Query, facts: Path = ()) -> Plan:
    """Return the plan of a whole query.

    Args:
        frame: That of its rows.
        query: With its names expanded.
        facts: What `without_facts` took out of it.
    """
    graph = frame.scope.graph
    columns = list(dict.fromkeys(frame.column(formula) for _, formula in query.columns))
    if not frame.steps:
        raise NotConvertible("it names no entity, value or type to start at")
    if all(map(is_constant, columns)) != (
        not frame.member or not (query.groups or not frame.aggregates)
    ):
        raise NotConvertible(
            "it selects the same cells for each of its rows, or mixes rows with totals"
        )
    if all(map(is_constant, columns)):
        if query.offset or query.limit == 0:
            raise NotConvertible("it skips its only row")
        only = columns[0] if len(columns) == 1 and frame.member else None
        if isinstance(only, Aggregate) and (plan := reduction(frame, only)):
            return plan
        return ColumnOrder(graph.schema).arranged((*frame.steps, *map(Column, columns), Stop()))
    kept_steps(frame, query)
    order = _order(frame, query)
    steps, sets = frame.steps, run_steps(graph, frame.steps)

    def laid_out(last: Plan) -> Layout:
        found = layout_of(sets + sets[-1:] * len(last), steps + last) or Layout()
        return found._replace(columns=found.columns or (Ends(),))

    own = frame.group.group_key.shown if frame.group else Ends()
    paths = [column.path for column in columns[1:] if isinstance(column, Ends)]
    wide = columns[0] == Ends() and [len(path) for path in paths] == [1] * (len(columns) - 1)
    if facts and columns != [Ends()]:
        raise NotConvertible("it lists the facts of something other than its members")
    if facts or (wide and query.columns[0][0] == DESCRIBED):
        shown: Plan = (Everything(facts or tuple(hop for (hop,) in paths), wide=not facts),)
    else:
        options = ([column for column in columns if column != own], columns)
        tables = (tuple(map(Column, option)) for option in options)
        fitting = [table for table in tables if set(laid_out(table).columns) == set(columns)]
        if not fitting:
            raise NotConvertible("it selects the aggregates of groups without their keys")
        shown = fitting[0]
    ranked_set = not shown and isinstance(steps[-1], Top) and len(order) == 1 and query.limit
    implied = ranked_set or laid_out(shown).order == tuple(order)
    sorts = () if implied else tuple(Sort(*key) for key in order)
    plan = ColumnOrder(graph.schema).arranged((*steps, *sorts, *shown, Stop()))
    if query.distinct and shown and not facts:
        rows, complete, _ = rows_of(graph, plan, execute(graph, plan), _CHECKED_ROWS)
        if len(set(rows)) < len(rows) or not (complete or own in columns):
            raise NotConvertible("its DISTINCT merges the rows of different members")
    return plan
