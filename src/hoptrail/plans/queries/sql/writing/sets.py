"""A plan's sets as queries, step by step."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import assert_never

from hoptrail.graph.terms import Hop, Literal, Node, Path
from hoptrail.plans.queries.sql.writing.cells import not_null
from hoptrail.plans.queries.sql.writing.conditions import Conditions
from hoptrail.plans.queries.sql.writing.joins import Joins
from hoptrail.plans.queries.sql.writing.select import NOTHING, NULL, Members, Ref, Select, Value
from hoptrail.plans.queries.sql.writing.tables import Tables
from hoptrail.plans.queries.sql.writing.values import Values
from hoptrail.plans.queries.translating import (
    NEVER,
    Condition,
    UntranslatableError,
    any_of,
    filters_at_end,
    is_value_of,
    required_hop,
)
from hoptrail.plans.steps import (
    Column,
    Combine,
    During,
    Either,
    Everything,
    Follow,
    Group,
    Keep,
    KeepIf,
    Match,
    Plan,
    Reduce,
    Sort,
    Start,
    Stop,
    Top,
    TopBy,
)
from hoptrail.plans.tables.expressions import DateUnit


class Sets:
    """Writes sets. Any method may raise `UntranslatableError`.

    Args:
        tables: Those of the query.
        plan_value: Returns another plan's value, as a subquery.
    """

    def __init__(self, tables: Tables, plan_value: Callable[[Plan], Value]) -> None:
        self._tables, self.joins = tables, Joins(tables)
        self.values = Values(tables, self.joins, plan_value)
        self._conditions = Conditions(tables, self.joins, self.values, self.members)

    def members(self, plan: Plan, count: int | None = None) -> Members:
        """Return the set after a plan's first `count` steps, or after all, as a new query."""
        count = len(plan) if count is None else count
        return self._after(plan, count).written_by(partial(self.members, plan, count))

    def _after(self, plan: Plan, count: int) -> Members:
        match step := plan[count - 1]:
            case Start():
                return self._start(step, required_hop(plan))
            case Follow():
                members = self._follow(plan, count - 1, step.hop)
                if step.exclude is not None:
                    earlier = self._conditions.is_among(members.ref, plan[: step.exclude + 1])
                    members.select.keep(earlier.negated())
                return members
            case Group():
                return self._group(self.values.settled(self.members(plan, count - 1)), step)
            case Combine():
                return self._combine(plan[: count - 1], step)
            case Keep() | During() | Match() | KeepIf() | Top() | TopBy() | Either():
                return self._narrowed(plan, count)
            case Sort() | Column() | Everything() | Reduce() | Stop():
                return self._after(plan, count - 1)
            case _:
                assert_never(step)

    def _narrowed(self, plan: Plan, count: int) -> Members:
        """Return the set after a filter and the Either steps that follow it."""
        first, filters = filters_at_end(plan[:count])
        members = self.members(plan, first)
        before = members.select.aggregates
        test = any_of([self._conditions.test(members, step, len(filters) == 1) for step in filters])
        members.select.keep(test, of_groups=members.select.aggregates > before)
        return members

    def _start(self, start: Start, hop: Hop | None) -> Members:
        """Return a first set. Of terms of several sorts, it keeps those that have a hop."""
        tables, graph, select = self._tables, self._tables.graph, Select()
        terms = [term for term in start.terms if graph.select([term]).size]
        if start.instances:
            found, literals = tables.typed(terms), []
        else:
            nodes = (tables.table_of(term) for term in terms if isinstance(term, Node))
            found = list({table.mapped.name: table for table in nodes}.values())
            literals = [term for term in terms if isinstance(term, Literal)]
        if hop and len(found) + bool(literals) > 1:
            route = self.joins.route(hop.relation)
            ends = self.joins.ends(route) if route else (None, None)
            sides = {"forward": ends[:1], "backward": ends[1:], "both": ends}[hop.direction]
            found = [table for table in found if table.mapped.name in sides]
            literals = literals if route and route.column and hop.direction != "forward" else []
        if len(found) + bool(literals) > 1:
            raise UntranslatableError("a set has rows of several tables, or both rows and values")
        if literals:
            return self._literals(literals)
        if not found:
            select.keep(NEVER)
            return Members(select, NOTHING)
        row = tables.scan(select, found[0])
        if start.instances:
            return Members(select, row)
        select.keep(tables.is_any(row, terms))
        return Members(select, row, "one" if len(terms) == 1 else "distinct")

    def _literals(self, literals: list[Literal]) -> Members:
        """Return some literals, as the cells of a column that has them all."""
        tables, graph = self._tables, self._tables.graph
        for hop in graph.hops(graph.select(literals[:1])):
            route = self.joins.route(hop.relation)
            if (
                route
                and not route.links
                and all(is_value_of(graph, one, hop.relation) for one in literals)
            ):
                row = tables.scan(select := Select(), route.table)
                ref = self.joins.step(select, row, hop.reverse(), outer=True)
                select.keep(tables.is_any(ref, literals))
                cell = ref.cell and ref.cell._replace(nullable=False)
                return Members(select, Ref(cell=cell), "repeated")
        raise UntranslatableError("no one column has the values that a plan starts at")

    def _follow(self, plan: Plan, count: int, hop: Hop) -> Members:
        joins, start = self.joins, plan[0]
        if count == 1 and isinstance(start, Start) and (direct := self._holders(start, hop)):
            return direct
        members = self.members(plan, count)
        if members.select.group is not None:
            members = self.values.settled(members)

        def seed(row: Ref) -> Condition:
            return self._conditions.is_among(row, plan[:count])

        is_whole = count == 1 and isinstance(start, Start) and start.instances
        end = joins.step(members.select, members.ref, hop, seed=None if is_whole else seed)
        if members.size == "one":
            return Members(members.select, end, "one" if joins.to_one(hop) else "distinct")
        return Members(
            members.select, end, members.size if joins.to_one(hop.reverse()) else "repeated"
        )

    def _holders(self, start: Start, hop: Hop) -> Members | None:
        """Return the rows whose cell is among a start's terms, if a hop leads back from cells."""
        route = self.joins.route(hop.relation)
        if start.instances or hop != Hop(hop.relation, "backward") or not (route and route.column):
            return None
        row = self._tables.scan(select := Select(), route.table)
        select.keep(
            self._tables.is_any(self.joins.step(select, row, hop.reverse(), True), start.terms)
        )
        return Members(select, row)

    def _group(self, members: Members, group: Group) -> Members:
        tables, joins, select = self._tables, self.joins, members.select
        if group.unit:
            dates = self._dates(members, group.path, group.unit)
            select.keep(not_null(dates.sql))
            if dates.sql != NULL:
                key = tables.cells.date_part(dates, group.unit)
                select.group = [key.shown or key.sql]
                return Members(select, Ref(), grouped=members, unit=group.unit, dates=dates)
            return Members(select, NOTHING)
        end = joins.walk_once(select, members.ref, group.path)
        if end is NOTHING:
            return Members(select, NOTHING)
        if end.cell and (identity := tables.identity(end)) != [end.cell.sql]:
            # A subquery can refer to a group's key only if that is a plain column.
            end = joins.all_like(select, end)
            select.where.append(f"{tables.identity(end)[0]} = {identity[0]}")
        groups = Members(select, end, grouped=members)
        groups.group_by_member([end.cell.sql] if end.cell else tables.key(end))
        return groups

    def _dates(self, members: Members, path: Path, unit: DateUnit) -> Value:
        """Join to each member its earliest date in each year or month in which it has one."""
        tables, joins = self._tables, self.joins
        if joins.is_functional(path) or members.ref is NOTHING:
            end = joins.walk(members.select, members.ref, path, outer=True)
            return self.values.of_term(None, end, "date")
        start = joins.all_like(earliest := Select(), members.ref)
        dates = self.values.of_term(None, joins.walk(earliest, start, path), "date")
        if dates.sql == NULL:
            return dates
        alias, keys = tables.alias("dates"), tables.identity(start)
        earliest.group = [*keys, tables.cells.date_part(dates, unit).sql]
        columns = [
            *(f"{key} AS key{n}" for n, key in enumerate(keys)),
            f"MIN({dates.sql}) AS value",
        ]
        on = [f"{alias}.key{n} = {key}" for n, key in enumerate(tables.identity(members.ref))]
        members.select.join(f"({earliest.text(', '.join(columns))}) AS {alias}", on)
        return dates._replace(sql=f"{alias}.value")

    def _combine(self, steps: Plan, combine: Combine) -> Members:
        is_among, settled = self._conditions.is_among, self.values.settled
        if combine.operation == "or":
            return self._union(steps, combine.other)
        is_and = combine.operation == "and"
        kept, tested = (steps, combine.other) if is_and else (combine.other, steps)
        members = self.members(kept)
        members = members if members.select.group is None else settled(members)
        members.select.keep(is_among(members.ref, tested).negated(not is_and))
        return members

    def _union(self, *plans: Plan) -> Members:
        tables, select = self._tables, Select()
        first, second = (self.members(steps) for steps in plans)
        if first.dates or second.dates:
            raise UntranslatableError("groups of dates are used as a set")
        if NOTHING in (first.ref, second.ref):
            return self.values.settled(second if first.ref is NOTHING else first)
        one, other = first.ref, second.ref
        if (
            one.table
            and other.table
            and one.table.mapped is other.table.mapped
            and not (one.cell or other.cell)
        ):
            row = tables.scan(select, one.table)
            select.keep(any_of([self._conditions.is_among(row, steps) for steps in plans]))
            return Members(select, row)
        if not (one.cell and other.cell) or one.cell.column is not other.cell.column:
            raise UntranslatableError("a set has terms of several tables or columns")
        halves = (
            own.select.text(f"{tables.identity(own.ref)[0]} AS value") for own in (first, second)
        )
        return Members(select, self.joins.values(select, one, " UNION ".join(halves)))
