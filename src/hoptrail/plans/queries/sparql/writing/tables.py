"""A table or an ordered set as a SELECT query."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from hoptrail.graph.iris import quote_text
from hoptrail.graph.terms import Hop, Path, Quantity
from hoptrail.plans.parts import words
from hoptrail.plans.queries.sparql.prefixes import DESCRIBED
from hoptrail.plans.queries.sparql.writing.ends import Items, Needs, date_part, group_keys
from hoptrail.plans.queries.sparql.writing.expressions import (
    Cell,
    Scope,
    aggregated,
    arithmetic,
    compared,
    item_needs,
    reaches_once,
)
from hoptrail.plans.queries.sparql.writing.notation import Lines, block, optional, subquery, union
from hoptrail.plans.queries.sparql.writing.patterns import Patterns
from hoptrail.plans.steps import Column, Everything, KeepIf, Sort
from hoptrail.plans.steps.base import Layout
from hoptrail.plans.tables.expressions import (
    Aggregate,
    Arithmetic,
    DatePart,
    Ends,
    Expression,
    is_constant,
    kind_of,
)
from hoptrail.plans.tables.values import Calculation


def table_query(patterns: Patterns, number: int, layout: Layout) -> Lines:
    """Return the query that gives a layout's rows.

    Args:
        patterns: Of the plan.
        number: That of the last step before its Stop, from 0.
        layout: That of its result.
    """
    scope, columns = Scope(patterns, number), layout.columns or (Ends(),)
    try:
        with patterns.attempt():
            return _GroupBy(scope, layout).query()
    except _NeedsSubqueries:
        pass
    single = not layout.facts and all(map(is_constant, columns))
    member = _member_variable(scope)
    body = [] if single else patterns.distinct(number, member)
    own = member
    if any(isinstance(column, Ends) for column in columns):
        lines, own = scope.own_term(member)
        body += lines
    if layout.facts:
        lines, shown = _facts(patterns, own, layout.facts)
        body += lines
        return _ordered(scope, layout, member, shown, body, {})
    ends: dict[Path, str] = {(): own}
    cells: dict[Expression, Cell] = {}
    body += _side_paths(patterns, [c.path for c in columns if isinstance(c, Ends)], (), ends)
    shown = []
    for column in columns:
        if isinstance(column, Ends):
            variable = ends[column.path]
        else:
            cell = cells[column] = scope.cell(column, member, needs=Needs(term=True))
            body += cell.lines
            variable = _displayed(column, cell.term or cell.value)
        is_new = variable.startswith("?") and variable not in shown
        shown.append(variable if is_new else f"({variable} AS {patterns.fresh('column')})")
    return _ordered(
        scope, layout._replace(order=()) if single else layout, member, shown, body, cells
    )


def _member_variable(scope: Scope) -> str:
    if isinstance(scope.patterns.plan[scope.number], Everything):
        return DESCRIBED
    if scope.group is None:
        return "?answer"
    patterns, group = scope.patterns, scope.group[1]
    return patterns.fresh(group.unit.split()[-1]) if group.unit else patterns.named(group.path)


def _displayed(column: Expression, value: str) -> str:
    if isinstance(column, DatePart) and column.unit == "year and month":
        return f'REPLACE(STR({value}), "(..)$", "-$1")'
    return value


def _ordered(
    scope: Scope,
    layout: Layout,
    member: str,
    shown: list[str],
    body: Lines,
    cells: dict[Expression, Cell],
) -> Lines:
    """Return a query with its ORDER BY. SPARQL puts an unbound key first, unless it descends."""
    keys = []
    for expression, descending in layout.order:
        if (cell := cells.get(expression)) is None or isinstance(expression, DatePart):
            cell = scope.cell(expression, member, descending)
            body = body + cell.lines
        filled = cell.value == member or getattr(expression, "function", "") == "count"
        ascending = cell.value if filled else f"(!BOUND({cell.value})) {cell.value}"
        keys.append(f"DESC({cell.value})" if descending else ascending)
    return block(
        f"SELECT {' '.join(shown)} WHERE", body, " ".join(["ORDER BY", *keys] if keys else ())
    )


def _side_paths(
    patterns: Patterns, paths: Sequence[Path], start: Path, ends: dict[Path, str]
) -> Lines:
    """Return nested OPTIONAL groups for the paths that go on from a start, and add their `ends`."""
    lines, depth = [], len(start)
    for path in dict.fromkeys(p[: depth + 1] for p in paths if p[:depth] == start and p != start):
        ends[path] = patterns.named(path)
        triple = _pairs(patterns, ends[start], path[-1], ends[path])
        lines += optional(triple + _side_paths(patterns, paths, path, ends))
    return lines


def _pairs(patterns: Patterns, source: str, hop: Hop, target: str) -> Lines:
    """Return a hop's pattern with one solution for each pair, even if it holds both ways."""
    lines = [patterns.triple(source, hop, target)]
    return subquery(f"DISTINCT {source} {target}", lines) if hop.direction == "both" else lines


def _facts(patterns: Patterns, member: str, hops: Path) -> tuple[Lines, list[str]]:
    relation, value, branches = patterns.fresh("relation"), patterns.fresh("value"), []
    for hop in hops:
        named = f"BIND({quote_text(words.path(patterns.graph, (hop,)))} AS {relation})"
        branches.append([*_pairs(patterns, member, hop, value), named])
    return union(branches), [member, relation, value]


class _NeedsSubqueries(Exception):
    """One GROUP BY cannot give the table."""


class _GroupBy:
    """Writes a table of aggregates as one GROUP BY, if each member has just one of every value.

    Raises:
        _NeedsSubqueries: The table is of another kind.
    """

    def __init__(self, scope: Scope, layout: Layout) -> None:
        self._patterns, self._layout = scope.patterns, layout
        self._outer, self._inner, self._group = scope, scope, None
        if scope.group:
            self._inner, self._group = scope.group
        self._member = self._patterns.fresh("x")
        self._key = _member_variable(scope) if self._group else ""
        self._body: Lines = []
        self._items: dict[tuple[Expression, Needs], Items] = {}

    def query(self) -> Lines:
        patterns, group, number = self._patterns, self._group, self._inner.number
        columns = self._layout.columns or (Ends(),)
        later = patterns.plan[number + 2 : self._outer.number + 1] if group else ()
        if self._layout.facts or (
            group and (all(map(is_constant, columns)) or not reaches_once(patterns, group))
        ):
            raise _NeedsSubqueries
        tests = [self._having(step) for step in later if not isinstance(step, Sort | Column)]
        shown, names = list[str](), dict[Expression, str]()
        for column in columns:
            value = (
                self._key
                if group and column == group.group_key.shown
                else self._value(column, shown=True)
            )
            if (value := _displayed(column, value)) != self._key or value in shown:
                stem = getattr(column, "function", None) or getattr(column, "operator", "column")
                names[column] = patterns.fresh(stem)
                value = f"({value} AS {names[column]})"
            shown.append(value)
        keys = [
            f"{'DESC' if descending else 'ASC'}({names.get(key) or self._value(key)})"
            for key, descending in (self._layout.order if group else ())
        ]
        if not self._items or not patterns.members(number).size:
            raise _NeedsSubqueries
        body, modifiers = patterns.distinct(number, self._member), []
        if group:
            body += group_keys(patterns, number, group, self._member, self._key)
            modifiers = [f"GROUP BY {self._key}"]
        modifiers += ["HAVING", *tests] if tests else []
        modifiers += ["ORDER BY", *keys] if keys else []
        return block(f"SELECT {' '.join(shown)} WHERE", body + self._body, " ".join(modifiers))

    def _having(self, step: object) -> str:
        schema = self._patterns.graph.schema
        if not isinstance(step, KeepIf) or {
            kind_of(schema, step.left),
            kind_of(schema, step.right),
        } != {"number"}:
            raise _NeedsSubqueries
        left, right = self._value(step.left), self._value(step.right)
        return f"({compared(self._patterns.notation, step, left, right)})"

    def _value(self, expression: Expression, shown: bool = False) -> str:
        """Return the SPARQL for a value of each group, which is never empty."""
        patterns, group = self._patterns, self._group
        if group and group.unit and expression == group.group_key.shown:
            return self._key
        if isinstance(expression, Quantity) and expression.kind == "number":
            return patterns.notation.point(expression)
        if not isinstance(expression, Aggregate) or expression.over != (
            "group" if group else "all"
        ):
            raise _NeedsSubqueries
        is_extreme = expression.function in ("minimum", "maximum")
        needs = item_needs(patterns, expression, Needs(term=shown))
        items = self._single(expression.of, needs)
        if is_extreme and shown and items.term not in ("", items.value):
            raise _NeedsSubqueries
        return aggregated(patterns, expression, items)

    def _single(self, expression: Expression, needs: Needs) -> Items:
        """Return the one item that each member has."""
        patterns, inner = self._patterns, self._inner
        if isinstance(expression, Arithmetic):
            left, right = (
                self._single(side, Needs(number=True)).value
                for side in (expression.left, expression.right)
            )
            self._require_filled(expression)
            return Items([], [], "", "", arithmetic(patterns, expression, left, right))
        if isinstance(expression, DatePart):
            date = self._single(Ends(expression.path, "date"), Needs(utc=True)).value
            return Items([], [], "", "", date_part(date, expression.unit))
        if isinstance(expression, Quantity) and expression.kind == "number":
            return Items([], [], "", "", patterns.notation.point(expression))
        if not isinstance(expression, Ends) or not patterns.is_functional(expression.path):
            raise _NeedsSubqueries
        last = patterns.last_hop(inner.number, expression.path)
        if expression.kind == "number" and last and patterns.is_native(last):
            needs = Needs()  # one pattern meets every need
        if (expression, needs) not in self._items:
            ranked = needs.name or expression.kind
            self._require_filled(expression if ranked else Aggregate("occurrences", expression))
            items = self._items[expression, needs] = inner.items(expression, self._member, needs)
            self._body += items.pattern
        return self._items[expression, needs]

    def _require_filled(self, expression: Expression) -> None:
        calculation = Calculation(self._patterns.graph, self._patterns.members(self._inner.number))
        values = calculation.cells(expression).values
        empty = values == 0 if isinstance(expression, Aggregate) else np.isnan(values)
        if empty.any() or not calculation.complete:
            raise _NeedsSubqueries
