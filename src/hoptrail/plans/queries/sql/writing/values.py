"""Expressions as SQL: a join where a member has one value, and else an aggregate or a subquery."""

from __future__ import annotations

from collections.abc import Callable
from typing import assert_never

from hoptrail.graph.sources import Form
from hoptrail.graph.terms import Path, Quantity, ValueKind
from hoptrail.plans.queries.sql.writing.cells import not_null
from hoptrail.plans.queries.sql.writing.joins import Joins
from hoptrail.plans.queries.sql.writing.select import NOTHING, NULL, Members, Ref, Select, Value
from hoptrail.plans.queries.sql.writing.tables import Tables
from hoptrail.plans.queries.translating import ALWAYS, DAY, NEVER, UntranslatableError, numeral
from hoptrail.plans.steps import Plan
from hoptrail.plans.tables.expressions import (
    Aggregate,
    Arithmetic,
    DatePart,
    Ends,
    Expression,
    Function,
    PlanValue,
    kind_of,
)

_COUNTS = ("count", "occurrences")
_ZERO = Value("0", form="integer")


class Values:
    """Writes the values of expressions. Any method may raise `UntranslatableError`.

    Args:
        tables: Those of the query.
        joins: Likewise.
        plan_value: Returns another plan's value, as a subquery.
    """

    def __init__(self, tables: Tables, joins: Joins, plan_value: Callable[[Plan], Value]) -> None:
        self._tables, self._joins, self._plan_value = tables, joins, plan_value
        self._cells, self._dialect = tables.cells, tables.dialect

    def value(self, members: Members, expression: Expression, largest: bool = True) -> Value:
        """Return an expression's value for each member. Of several ends it takes the `largest`."""
        match expression:
            case Ends():
                return self._of_member(members, "maximum" if largest else "minimum", expression)
            case DatePart(path, unit):
                date = self.value(members, Ends(path, "date"), largest)
                return self._cells.date_part(date, unit)
            case Aggregate(function, of, "all"):
                if members.whole:
                    return self._of_rows(members.whole, function, of, None)
                return self.of_all(members.again(), function, of)
            case Aggregate(function, of, "group") if members.grouped:
                return self._of_rows(members.grouped, function, of, members)
            case Aggregate(function, of):
                return self._of_member(members, function, of)
            case Arithmetic():
                return self._arithmetic(members, expression)
            case PlanValue(plan):
                value = self._plan_value(plan)
                if value.kind != kind_of(self._tables.graph.schema, expression):
                    raise UntranslatableError("dates are added up")
                return value
            case Quantity(kind, low):
                text = numeral(low)
                form: Form | None = (
                    "integer" if kind == "number" and text.lstrip("-").isdigit() else None
                )
                return Value(f"({text})" if low < 0 else text, kind, form)
            case _:
                assert_never(expression)

    def of_term(self, members: Members | None, ref: Ref, kind: ValueKind | None) -> Value:
        """Return a term's own value of a kind, or with None its text."""
        if members and members.dates and ref is members.ref:
            if kind is None:
                raise UntranslatableError("a group of dates is compared as text")
            members.select.aggregates += 1
            return self._folded("minimum", members.dates) if kind == "date" else Value(NULL, kind)
        if kind is None:
            return self._tables.alphabetical(ref)
        return (
            self._cells.value(ref.cell, kind) if ref.cell and not ref.table else Value(NULL, kind)
        )

    def start(self, members: Members, path: Path) -> Ref:
        """Return the term at which a side path begins."""
        if members.dates and path:
            raise UntranslatableError("a path begins at a group of dates")
        return members.ref

    def settled(self, members: Members) -> Members:
        """Return the same set as a query with one row for each member, and with no groups."""
        tables, ref = self._tables, members.ref
        if members.size != "repeated" and members.select.group is None:
            return members
        if members.dates:
            raise UntranslatableError("groups of dates are used as a set")
        select, identity = Select(), tables.identity(ref)
        if ref.cell:
            distinct = "DISTINCT " * (members.select.group is None)
            values = members.select.text(f"{distinct}{identity[0]} AS value")
            ref = self._joins.values(select, ref, values)
        elif ref.table:
            ref = tables.scan(select, ref.table)
            select.keep(tables.among(tables.identity(ref), members.select, identity, False))
        else:
            select.keep(NEVER)
        return Members(select, ref).written_by(lambda: self.settled(members.again()))

    def of_all(self, members: Members, function: Function, of: Expression) -> Value:
        """Return an aggregate over a whole set as a subquery, which uses up the set's query."""
        if members.select.group is not None and (members.dates or not isinstance(of, Ends)):
            if isinstance(of, Ends) and function in _COUNTS and not of.path:
                function, of = "occurrences", Quantity("number", 1, 1, "1")
            elif isinstance(of, Ends) and of.path:
                raise UntranslatableError("a path begins at a group of dates")
            return self.of_listed(function, self.value(members, of), members.select)
        if function not in ("minimum", "maximum", "count") or members.select.group is not None:
            members = self.settled(members)
        if isinstance(of, Ends):
            return self._subquery(members.select, members.ref, function, of, members.size)
        return _within(members.select, self._folded(function, self.value(members, of)))

    def of_listed(self, function: Function, value: Value, select: Select, *ending: str) -> Value:
        """Return an aggregate over a query's values, as a subquery that holds that query."""
        if value.sql == NULL:
            return self._folded(function, value)
        alias = self._tables.alias("listed")
        listed = Select([f"FROM ({select.text(f'{value.sql} AS value', *ending)}) AS {alias}"])
        return _within(listed, self._folded(function, value._replace(sql=f"{alias}.value")))

    def _of_member(self, members: Members, function: Function, of: Expression) -> Value:
        if isinstance(of, Ends):
            start = self.start(members, of.path)
            if not self._joins.is_functional(of.path):
                return self._subquery(Select(), start, function, of)
            end = self._joins.walk(members.select, start, of.path, outer=True)
            if function in _COUNTS and of.kind is None:
                return _one_if(ALWAYS.holds if end is start else self._tables.present(end).holds)
            value = self.of_term(members, end, of.kind)
        else:
            value = self.value(members, of)
        if function in _COUNTS:
            return _one_if(not_null(value.sql).holds)
        if function in ("sum", "average"):
            _check_amount(value)
        return value if isinstance(of, Ends) else value._replace(shown="")

    def _subquery(
        self, select: Select, ref: Ref, function: Function, of: Ends, size: str = "distinct"
    ) -> Value:
        """Return an aggregate over the ends of a path, which joins them to a subquery."""
        joins, path = self._joins, of.path
        if function in ("occurrences", "sum", "average"):
            ref, path = joins.walk_once(select, ref, path[:-1]), path[-1:]
        end = joins.walk(select, ref, path)
        if end is NOTHING:
            return _ZERO if function in _COUNTS else Value(NULL, of.kind)
        if function in _COUNTS:
            is_once = size != "repeated" and self._is_injective(of.path)
            return _within(select, self._counted(end, of.kind, function == "count" and not is_once))
        value = self.of_term(None, end, of.kind)
        folded = _within(select, self._folded(function, value))
        if of.kind is None and value.sql != NULL:
            select.keep(not_null(value.sql))
            order = f"ORDER BY {value.sql}{' DESC' * (function == 'maximum')} LIMIT 1"
            return folded._replace(shown=f"({select.text(value.shown, order)})")
        return folded

    def _of_rows(
        self, rows: Members, function: Function, of: Expression, groups: Members | None
    ) -> Value:
        """Return an aggregate over the query's own rows: those of each of some groups, or all."""
        if not isinstance(of, Ends):
            value = self.value(rows, of)
            if value.kind is None and function not in _COUNTS:
                raise UntranslatableError("computed text is added up")
            folded = self._folded(function, value)
        elif function in ("minimum", "maximum") and of.kind is None:
            return self._apart(rows, function, of, groups)
        elif self._joins.is_functional(of.path):
            end = self._joins.walk(rows.select, rows.ref, of.path, outer=True)
            if function in _COUNTS:
                is_distinct = function == "count" and not self._is_injective(of.path)
                folded = self._counted(end, of.kind, is_distinct)
            else:
                folded = self._folded(function, self.of_term(None, end, of.kind))
        elif function == "count" and not self._is_injective(of.path):
            return self._apart(rows, function, of, groups)
        elif function == "average":
            total = self._of_rows(rows, "sum", of, groups)
            return self._ratio(total, self._of_rows(rows, "occurrences", of, groups))
        else:
            own = self._subquery(Select(), rows.ref, function, of)
            folded = self._folded("sum" if function in _COUNTS else function, own)
            if function in _COUNTS and groups is None:
                folded = folded._replace(sql=f"COALESCE({folded.sql}, 0)")
        rows.select.aggregates += folded.sql not in (NULL, _ZERO.sql)
        return folded

    def _apart(self, rows: Members, function: Function, of: Ends, groups: Members | None) -> Value:
        """Return such an aggregate by a subquery, where its joins would multiply the rows."""
        if groups is None:
            return self.of_all(rows.again(), function, of)
        if groups.dates:
            raise UntranslatableError("a group of dates is needed in a subquery")
        other, identity = groups.again(), self._tables.identity
        assert other.grouped is not None
        pairs = zip(identity(other.ref), identity(groups.ref), strict=True)
        select = Select(other.select.sources, other.select.where)
        select.where += [f"{own} = {theirs}" for own, theirs in pairs]
        rows.select.aggregates += 1
        return self._subquery(select, other.grouped.ref, function, of, "repeated")

    def _is_injective(self, path: Path) -> bool:
        return all(self._joins.to_one(hop.reverse()) for hop in path)

    def _counted(self, end: Ref, kind: ValueKind | None, distinct: bool) -> Value:
        """Return the aggregate that counts the terms, or those that have a value of a kind."""
        tables = self._tables
        present = not_null(self.of_term(None, end, kind).sql) if kind else tables.present(end)
        if present == NEVER:
            return _ZERO
        if present == ALWAYS and not distinct:
            return Value("COUNT(*)", form="integer")
        parts = [end.cell.sql] if end.cell and not distinct else tables.identity(end)
        counted = self._dialect.tuple(parts) if parts[1:] and distinct else parts[0]
        if kind and end.cell and end.cell.column.others:
            counted = f"CASE WHEN {present.holds} THEN {counted} END"
        return Value(f"COUNT({'DISTINCT ' * distinct}{counted})", form="integer")

    def _folded(self, function: Function, value: Value) -> Value:
        """Return the aggregate of a value over a query's rows."""
        if value.sql == NULL:
            return _ZERO if function in _COUNTS else value
        match function:
            case "count":
                return Value(f"COUNT(DISTINCT {self._cells.comparable(value)})", form="integer")
            case "occurrences":
                return Value(f"COUNT({value.sql})", form="integer")
            case "sum":
                _check_amount(value)
                return Value(f"SUM({value.sql})", form=value.form, computed=value.form != "integer")
            case "average":
                _check_amount(value)
                return Value(self._dialect.average(value.sql), computed=True)
            case "minimum" | "maximum":
                return value._replace(sql=f"{function[:3].upper()}({value.sql})", shown="")
            case _:
                assert_never(function)

    def _arithmetic(self, members: Members, arithmetic: Arithmetic) -> Value:
        left, right = (self._number(members, side) for side in (arithmetic.left, arithmetic.right))
        if NULL in (left.sql, right.sql):
            return Value(NULL)
        operator = arithmetic.operator
        if operator in ("ratio", "percentage"):
            return self._ratio(left, right, "100 * " if operator == "percentage" else "")
        # Strict engines refuse an integer that overflows, or an unsigned one below 0.
        is_whole = left.form == right.form == "integer"
        widened = f"{self._dialect.one} * " * (is_whole and self._tables.source.engine != "sqlite")
        sign = {"sum": "+", "difference": "-", "product": "*"}[operator]
        sql = f"({widened}{left.sql} {sign} {right.sql})"
        return Value(sql, form="integer") if is_whole else Value(sql, computed=True)

    def _number(self, members: Members, side: Expression) -> Value:
        if kind_of(self._tables.graph.schema, side) is None:
            return Value(NULL)
        value = self.value(members, side)
        if value.sql == NULL or value.kind == "number":
            return value
        seconds = self._cells.seconds(value)
        return Value(
            f"({self._dialect.one} * {seconds} / {DAY})" if value.kind == "date" else seconds
        )

    def _ratio(self, left: Value, right: Value, factor: str = "") -> Value:
        if NULL in (left.sql, right.sql):
            return Value(NULL)
        sql = f"({self._dialect.one} * {factor}{left.sql} / NULLIF({right.sql}, 0))"
        return Value(sql, computed=True)


def _within(select: Select, value: Value) -> Value:
    """Return an aggregate as a subquery."""
    return (
        value
        if value.sql in (NULL, _ZERO.sql)
        else value._replace(sql=f"({select.text(value.sql)})")
    )


def _one_if(test: str) -> Value:
    known = {ALWAYS.holds: "1", NEVER.holds: "0"}
    return Value(known.get(test, f"CASE WHEN {test} THEN 1 ELSE 0 END"), form="integer")


def _check_amount(value: Value) -> None:
    if value.kind != "number" and value.sql != NULL:
        raise UntranslatableError("what is added up is no number")
