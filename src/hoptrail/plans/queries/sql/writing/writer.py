"""Write a whole plan as one SELECT statement: its last set, and how that is shown."""

from __future__ import annotations

from collections.abc import Sequence
from typing import assert_never

from hoptrail.graph.protocol import Graph
from hoptrail.graph.sources import SourceDatabase
from hoptrail.graph.table_mapping import TableMapping
from hoptrail.plans.parts import words
from hoptrail.plans.parts.paths import path_kind
from hoptrail.plans.queries.sql.writing.cells import not_null
from hoptrail.plans.queries.sql.writing.select import NOTHING, NULL, Members, Select, Value
from hoptrail.plans.queries.sql.writing.sets import Sets
from hoptrail.plans.queries.sql.writing.tables import Tables
from hoptrail.plans.queries.translating import UntranslatableError, planned_layout
from hoptrail.plans.steps import Follow, Plan, Reduce, Stop, TopBy
from hoptrail.plans.steps.base import Layout
from hoptrail.plans.tables.columns import headings
from hoptrail.plans.tables.expressions import (
    Aggregate,
    DatePart,
    Ends,
    Expression,
    SortKey,
    is_constant,
)


def write_sql(graph: Graph, source: SourceDatabase, mapping: TableMapping, plan: Plan) -> str:
    """Return a query that gives a plan's rows.

    Args:
        graph: The graph that the plan ran on.
        source: Its schema's.
        mapping: Likewise.
        plan: A finished plan.

    Raises:
        UntranslatableError: No query is sure to give those rows.
    """
    tables = Tables(graph, source, mapping)
    statement = _Writer(tables).statement(plan)
    if common := ",\n  ".join(tables.common):
        statement = f"WITH {'RECURSIVE ' * tables.is_recursive}{common}\n{statement}"
    if source.engine == "mariadb" and tables.cells.joins_lookalikes and "(SELECT" in statement:
        # It would reuse a subquery's result for "red" as that for "Red".
        return f"SET STATEMENT optimizer_switch = 'subquery_cache=off' FOR\n{statement}"
    return statement


class _Writer:
    def __init__(self, tables: Tables) -> None:
        self._tables, self._graph, self._dialect = tables, tables.graph, tables.dialect
        self._sets = Sets(tables, self._plan_value)
        self._values = self._sets.values

    def statement(self, plan: Plan) -> str:
        if isinstance(last := plan[-1], Reduce):
            return self._reduced(plan, last)
        layout = planned_layout(plan)
        if layout.facts:
            return self._facts(plan, layout)
        members = self._sets.members(plan)
        if not layout.columns:
            return self._rows(members, [Ends()], [""], layout.order)
        names = headings(self._graph, plan, layout)
        if all(map(is_constant, layout.columns)):
            return self._one_row(members, layout.columns, names)
        return self._rows(members, layout.columns, names, layout.order)

    def _rows(
        self,
        members: Members,
        columns: Sequence[Expression],
        names: Sequence[str],
        order: Sequence[SortKey],
    ) -> str:
        ref = members.ref
        if members.size == "repeated" and not (order or ref.table) and list(columns) == [Ends()]:
            column = self._named(self._tables.identity(ref)[0], names[0])
            return members.select.text(f"DISTINCT {column}", between="\n")
        members = self._once(members)
        shown = [self._column(members, column) for column in columns]
        keys = []
        for key, descending in self._keys(members, order):
            is_long = key in shown and "SELECT" in key and self._dialect.row_id is not None
            keys.append(
                self._dialect.order(str(shown.index(key) + 1) if is_long else key, descending)
            )
        ending = [f"ORDER BY {', '.join(keys)}"] if keys else []
        return members.select.text(", ".join(map(self._named, shown, names)), *ending, between="\n")

    def _once(self, members: Members) -> Members:
        """Return a set with one row for each member, by a GROUP BY where that is simplest."""
        if members.size != "repeated":
            return members
        if members.ref.cell or members.ref is NOTHING:
            return self._values.settled(members)
        members.group_by_member(self._tables.key(members.ref))
        return members

    def _column(self, members: Members, column: Expression) -> str:
        if members.dates and column == DatePart((), members.unit or "year"):
            assert members.select.group is not None
            return members.select.group[0]
        if isinstance(column, Ends) and not members.dates:
            end = self._sets.joins.walk(members.select, members.ref, column.path, outer=True)
            return self._tables.shown(end)
        if isinstance(column, Ends):
            self._values.start(members, column.path)
            column = Ends((), "date")
        value = self._values.value(members, column)
        return value.shown or value.sql

    def _keys(self, members: Members, order: Sequence[SortKey]) -> list[tuple[str, bool]]:
        keys = []
        for expression, descending in order:
            if (
                members.dates
                and isinstance(expression, DatePart)
                and expression == DatePart((), members.unit or "year")
            ):
                keys.append((self._column(members, expression), descending))
            elif not is_constant(expression):
                value = self._values.value(members, expression, descending)
                if value.sql not in (NULL, "0", "1"):
                    keys.append((self._tables.cells.comparable(value), descending))
        return keys

    def _named(self, column: str, name: str) -> str:
        """Return a column under its heading, unless that is the name that it has."""
        quoted = self._dialect.name(name.strip()[:200])
        is_own = not name.strip() or column.lower().partition(".")[2] == quoted.lower()
        return column if is_own else f"{column} AS {quoted}"

    def _one_row(
        self, members: Members, columns: Sequence[Expression], names: Sequence[str]
    ) -> str:
        if not members.grouped:
            whole = self._values.settled(members)
            members = Members(whole.select, NOTHING, whole=whole).written_by(whole.again)
        shown, select = [], Select()
        for column in columns:
            before = members.select.aggregates
            shown.append(self._column(members, column))
            if members.select.aggregates > before and shown[-1] != NULL:
                select = members.select
        return select.text(", ".join(map(self._named, shown, names)), between="\n")

    def _facts(self, plan: Plan, layout: Layout) -> str:
        """Return a row for each fact. One column has all values, so strict engines get text."""
        tables, dialect, parts, order = self._tables, self._dialect, [], []
        names = headings(self._graph, plan, layout)
        for hop in layout.facts:
            members = self._once(self._sets.members(plan))
            keys = self._keys(members, layout.order)
            end = self._sets.joins.step(members.select, self._values.start(members, (hop,)), hop)
            value = tables.shown(end)
            if tables.source.engine != "sqlite":
                is_number = end.cell and end.cell.kind == "number" and not end.table
                value = dialect.as_text(value) if is_number else tables.text(end)[0]
            cells = [
                tables.shown(members.ref),
                dialect.string(words.path(self._graph, (hop,))),
                value,
            ]
            cells += [key for key, _ in keys]
            parts.append(
                members.select.text(", ".join(f"{c} AS c{n}" for n, c in enumerate(cells)))
            )
            order = [dialect.order(f"facts.c{n}", down) for n, (_, down) in enumerate(keys, 3)]
        facts = "\n  UNION ALL ".join(parts)
        columns = ", ".join(self._named(f"facts.c{n}", name) for n, name in enumerate(names))
        ending = [f"ORDER BY {', '.join(order)}"] if order else []
        return Select([f"FROM (\n  {facts}\n) AS facts"]).text(columns, *ending, between="\n")

    def _reduced(self, plan: Plan, last: Reduce) -> str:
        match last.reduction:
            case "exists":
                return f"SELECT EXISTS ({self._sets.members(plan).select.text('1')})"
            case "count" | "sum" | "average":
                select, value = self._total(plan, last)
                if last.reduction == "average":  # of nothing, it has no row
                    select.keep(not_null(value.sql), of_groups=value.sql != NULL)
                return select.text(value.sql, between="\n")
            case "minimum" | "maximum":
                return self._extreme(plan, last)
            case _:
                assert_never(last.reduction)

    def _total(self, plan: Plan, last: Reduce) -> tuple[Select, Value]:
        """Return a query with no groups, and the aggregate of it that ends a plan."""
        members = self._sets.members(
            (*plan[:-1], *map(Follow, last.path[:-1]), Reduce(last.reduction, last.path[-1:]))
        )
        if last.reduction == "count":
            if members.size == "repeated" and members.ref is not NOTHING:
                parts = self._tables.identity(members.ref)
                counted = self._dialect.tuple(parts) if parts[1:] else parts[0]
                return members.select, Value(f"COUNT(DISTINCT {counted})", form="integer")
            select = members.select
            if select.group is not None:
                select = Select([f"FROM ({select.text('1')}) AS {self._tables.alias('groups')}"])
            return select, Value("COUNT(*)", form="integer")
        members = self._values.settled(members)
        end = self._sets.joins.walk(members.select, members.ref, last.path[-1:], outer=True)
        value = self._values.of_term(None, end, self._graph.schema.summed_kind(last.path[-1]))
        if value.sql == NULL:
            return Select(), Value("0" if last.reduction == "sum" else NULL)
        if last.reduction == "average":
            return members.select, Value(self._dialect.average(value.sql), computed=True)
        total = f"COALESCE(SUM({value.sql}), 0)"
        return members.select, Value(total, form=value.form, computed=value.form != "integer")

    def _extreme(self, plan: Plan, last: Reduce) -> str:
        """Return the literals that hold the largest or the smallest value."""
        ends, largest = (*plan[:-1], *map(Follow, last.path)), last.reduction == "maximum"
        kind, members = path_kind(self._graph, last.path), self._sets.members(ends)
        value, cell = self._values.of_term(None, members.ref, kind), members.ref.cell
        is_typed = cell and cell.column.storage in ("integer", "decimal", "mixed")
        if value.sql != NULL and (is_typed or value.form in ("integer", "day", "year", "time")):
            members.select.keep(not_null(value.sql))
            order = f"ORDER BY {value.sql}{' DESC' * largest}"
            return members.select.text(
                self._tables.shown(members.ref), order, "LIMIT 1", between="\n"
            )
        # Such a value may have several spellings.
        best = self._sets.members((*ends, TopBy(Ends((), kind), largest), Stop()))
        return self._rows(best, [Ends()], [""], ())

    def _plan_value(self, plan: Plan) -> Value:
        if not isinstance(last := plan[-1], Reduce) or last.reduction == "exists":
            raise UntranslatableError("a plan has no value")
        if last.reduction in ("minimum", "maximum"):
            ends = Ends(last.path, path_kind(self._graph, last.path))
            return self._values.value(
                self._sets.members(plan), Aggregate(last.reduction, ends, "all")
            )
        select, value = self._total(plan, last)
        return (
            value._replace(sql=f"({select.text(value.sql)})")
            if select.sources or select.where
            else value
        )
