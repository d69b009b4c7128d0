"""The steps that narrow a set, as tests on the rows of its query."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import assert_never

from hoptrail.graph.terms import Comparison, Path, Quantity, Term
from hoptrail.plans.parts.paths import path_kind
from hoptrail.plans.queries.sql.writing.cells import comparison
from hoptrail.plans.queries.sql.writing.joins import Joins
from hoptrail.plans.queries.sql.writing.select import NOTHING, NULL, Members, Ref, Select
from hoptrail.plans.queries.sql.writing.tables import Tables
from hoptrail.plans.queries.sql.writing.values import Values
from hoptrail.plans.queries.translating import (
    NEVER,
    Condition,
    Filter,
    UntranslatableError,
    all_of,
    any_of,
)
from hoptrail.plans.steps import (
    During,
    Follow,
    Keep,
    KeepIf,
    Match,
    Plan,
    Start,
    Top,
    TopBy,
    ValueOf,
)
from hoptrail.plans.tables.expressions import Aggregate, Ends, Function, kind_of

_WILDCARD = re.compile("[%_]")


class Conditions:
    """Writes tests. Any method may raise `UntranslatableError`.

    Args:
        tables: Those of the query.
        joins: Likewise.
        values: Likewise.
        members_of: Returns the set of some steps, as a new query.
    """

    def __init__(
        self, tables: Tables, joins: Joins, values: Values, members_of: Callable[[Plan], Members]
    ) -> None:
        self._tables, self._joins, self._values = tables, joins, values
        self._cells, self._members_of = tables.cells, members_of

    def test(self, members: Members, step: Filter, required: bool) -> Condition:
        """Return the test that a step keeps a member. If `required`, joins may drop others."""
        match step:
            case Keep():
                required &= not step.negated
                test = self._some(
                    members, step.path, required, lambda end: self._end(members, end, step)
                )
                return test.negated(step.negated)
            case Match():
                required &= not step.negated
                test = self._some(
                    members, step.path, required, lambda end: self._matches(members, end, step)
                )
                return test.negated(step.negated)
            case During():
                return all_of(
                    any_of(self.test(members, own, False) for own in (Keep(b.path, "has not"), b))
                    for b in step.bounds()
                )
            case KeepIf():
                return self._compared(members, step)
            case Top() | TopBy():
                return self._placed(members, step)
            case _:
                assert_never(step)

    def is_among(self, ref: Ref, steps: Plan) -> Condition:
        """Return the test that a term is in the set of some steps."""
        tables, start = self._tables, steps[0]
        if len(steps) == 1 and isinstance(start, Start):
            return (
                self._is_a(ref, start.terms) if start.instances else tables.is_any(ref, start.terms)
            )
        other = self._members_of(steps)
        theirs = other.ref
        if other.dates:
            raise UntranslatableError("groups of dates are used as a set")
        if ref.cell and theirs.cell:
            if ref.link != theirs.link:
                raise UntranslatableError("a dangling key may equal another column's value")
            if not (sides := self._cells.alike(ref.cell, theirs.cell)):
                return NEVER
            return tables.among(sides[:1], other.select, sides[1:], ref.cell.nullable)
        if ref.table is None or theirs.table is None or ref.table.mapped is not theirs.table.mapped:
            return NEVER
        other.select.keep(tables.is_row(theirs))
        nullable = ref.optional or ref.cell is not None
        return tables.among(tables.key(ref), other.select, tables.key(theirs), nullable)

    def _some(
        self, members: Members, path: Path, required: bool, test: Callable[[Ref], Condition]
    ) -> Condition:
        """Return the test that some end of a side path passes a test, which NULL does not."""
        joins, ref = self._joins, self._values.start(members, path)
        if joins.is_functional(path):
            for hop in path:
                route = joins.route(hop.relation)
                is_cell = route is None or (route.column is not None and hop.direction == "forward")
                ref = joins.step(members.select, ref, hop, outer=is_cell or not required)
            return test(ref)
        select = Select()
        end = joins.walk(select, ref, path[:-1])
        end = joins.step(select, end, path[-1], outer=self._is_column(path))
        if end is NOTHING or (passing := test(end)) == NEVER:
            return NEVER
        select.keep(passing)
        return Condition(exists := f"EXISTS ({select.text('1')})", f"NOT {exists}")

    def _is_column(self, path: Path) -> bool:
        route = self._joins.route(path[-1].relation)
        return route is not None and not route.links and path[-1].direction == "forward"

    def _end(self, members: Members, end: Ref, keep: Keep) -> Condition:
        """Return the test of the end of a Keep's side path."""
        tables, values, operand = self._tables, self._values, keep.operand
        if isinstance(operand, Quantity):
            value = values.of_term(members, end, operand.kind)
            return self._cells.passes(value, keep.comparison, operand)
        if members.dates:
            raise UntranslatableError("a group of dates is tested as a term")
        if operand is None:
            return tables.present(end)
        if not isinstance(operand, ValueOf):
            return self._is_a(end, operand) if keep.test == "is a" else tables.is_any(end, operand)
        theirs: Plan = (Start(operand.terms), *(Follow(hop) for hop in keep.path))
        if keep.comparison == "=":
            return self.is_among(end, theirs)
        kind = path_kind(tables.graph, keep.path)
        if (own := values.of_term(members, end, kind)).sql == NULL:
            return NEVER
        function: Function = "maximum" if "<" in keep.test else "minimum"
        bound = values.of_all(self._members_of(theirs), function, Ends((), kind))
        return self._cells.compared(own, keep.test, bound)

    def _is_a(self, ref: Ref, types: tuple[Term, ...]) -> Condition:
        typed = [table.mapped for table in self._tables.typed(types)]
        return self._tables.is_row(ref) if ref.table and ref.table.mapped in typed else NEVER

    def _matches(self, members: Members, end: Ref, match: Match) -> Condition:
        if members.dates:
            raise UntranslatableError("a group of dates is tested as text")
        dialect, wanted = self._tables.dialect, match.text.lower()
        text, capitals = self._tables.text(end)
        if text == NULL:
            return NEVER
        capitals = "".join(letter for letter in capitals if set(letter.lower()) & set(wanted))
        is_escaped = _WILDCARD.search(wanted) or "\\" in wanted
        if is_escaped:
            wanted = _WILDCARD.sub(r"!\g<0>", wanted.replace("!", "!!"))
        pattern = "%" * (match.test != "starts with") + wanted + "%" * (match.test != "ends with")
        pattern = dialect.string(pattern) + (" ESCAPE '!'" if is_escaped else "")
        return comparison(dialect.matchable(text, capitals), "LIKE", pattern)

    def _compared(self, members: Members, step: KeepIf) -> Condition:
        schema, test = self._tables.graph.schema, step.test
        if (kind := kind_of(schema, step.left)) is None or kind != kind_of(schema, step.right):
            return NEVER
        left = self._values.value(members, step.left, "<" not in test)
        if not isinstance(step.right, Quantity):
            right = self._values.value(members, step.right, ">" not in test)
            return self._cells.compared(left, "<>" if test == "!=" else test, right)
        if test != "!=":
            return self._cells.passes(left, test, step.right)
        sides: tuple[Comparison, ...] = ("<", ">")
        return any_of(self._cells.passes(left, side, step.right) for side in sides)

    def _placed(self, members: Members, step: Top | TopBy) -> Condition:
        """Return the test that a member's key is between those of the first and last place."""
        values, cells, (expression, descending) = self._values, self._cells, step.sort_key
        own = values.value(members, expression, descending)
        if own.sql == NULL:
            return NEVER
        best: Function = "maximum" if descending else "minimum"
        worst: Function = "minimum" if descending else "maximum"
        if step.last == 1:
            # Only for `Ends` does an aggregate take the same one of several values as an order.
            if isinstance(expression, Ends) and not members.dates:
                first = values.value(members, Aggregate(best, expression, "all"))
            else:
                others = members.again()
                key = values.value(others, expression, descending)
                first = values.of_listed(best, key, others.select)
            return cells.compared(own, "=", first)
        others = members.again()
        others = values.settled(others) if others.size == "repeated" else others
        key = values.value(others, expression, descending)
        if key.sql in ("0", "1"):  # ORDER BY would take it for a column's number
            key = key._replace(sql=f"{key.sql} + 0")
        order = f"ORDER BY {self._tables.dialect.order(key.sql, descending)}"
        limit = f"LIMIT {step.last - step.first + 1}"
        limit += f" OFFSET {step.first - 1}" * (step.first > 1)
        limits = [(">=" if descending else "<=", worst), ("<=" if descending else ">=", best)]
        return all_of(
            cells.compared(own, test, values.of_listed(function, key, others.select, order, limit))
            for test, function in limits[: 1 + (step.first > 1)]
        )
