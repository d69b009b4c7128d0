"""Write a whole plan as one query: its last set, and what is returned of that."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from hoptrail.graph.protocol import Graph
from hoptrail.graph.sources import SourcePropertyGraph
from hoptrail.graph.terms import Path
from hoptrail.plans.parts import words
from hoptrail.plans.parts.paths import path_kind
from hoptrail.plans.queries.cypher.clauses import (
    NULL,
    Clause,
    Members,
    Ref,
    Value,
    render,
    variables_in,
)
from hoptrail.plans.queries.cypher.sets import Sets
from hoptrail.plans.queries.cypher.terms import Terms, name, not_null, sortable, string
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


def write_cypher(graph: Graph, source: SourcePropertyGraph, plan: Plan) -> str:
    """Return a query that gives a plan's rows.

    Args:
        graph: The graph that the plan ran on.
        source: Its schema's.
        plan: A finished plan.

    Raises:
        UntranslatableError: No query is sure to give those rows.
    """
    return _Writer(graph, source).query(plan)


class _Writer:
    def __init__(self, graph: Graph, source: SourcePropertyGraph) -> None:
        self._graph, self._terms = graph, Terms(graph, source)
        self._sets = Sets(self._terms, self._total)
        self._values, self._patterns = self._sets.values, self._sets.patterns

    def query(self, plan: Plan) -> str:
        if isinstance(last := plan[-1], Reduce):
            return self._reduced(plan, last)
        layout, members = planned_layout(plan), self._sets.members(plan, is_main=True)
        if not (layout.columns or layout.facts):
            return self._rows(members, [Ends()], [""], layout.order)
        names = headings(self._graph, plan, layout)
        if layout.facts:
            return self._facts(members, layout, names)
        if all(map(is_constant, layout.columns)):
            return self._one_row(members, layout.columns, names)
        return self._rows(members, layout.columns, names, layout.order)

    def _facts(self, members: Members, layout: Layout, names: Sequence[str]) -> str:
        if (path := layout.facts)[1:]:
            raise UntranslatableError("Ladybug mixes up the columns of a UNION, which has no order")
        keys, order = self._values.settle(members), self._order(members, layout.order)
        end = self._patterns.walk(members, self._values.start(members, Ends(path)), path)
        end, _ = self._patterns.once(members, keys, end)
        relation = string(words.path(self._graph, path))
        cells = [self._terms.shown(members.ref), relation, self._terms.shown(end)]
        return self._returned(members, cells, names, order)

    def _rows(
        self,
        members: Members,
        columns: Sequence[Expression],
        names: Sequence[str],
        order: Sequence[SortKey],
    ) -> str:
        keys, sorting = self._values.settle(members), self._order(members, order)
        shown = {
            c: self._computed(members, c)
            for c in columns
            if members.dates or not isinstance(c, Ends)
        }
        ends: dict[Path, Ref] = {(): members.ref}
        for column in columns:
            if isinstance(column, Ends) and column not in shown:
                for size, hop in enumerate(path := column.path, 1):
                    if path[:size] not in ends:
                        is_at_hand = self._patterns.at_hand(ends[path[: size - 1]], (hop,))
                        end = self._patterns.walk(members, ends[path[: size - 1]], (hop,), True)
                        if not is_at_hand:
                            end, keys = self._patterns.once(members, keys, end)
                        ends[path[:size]] = end
                shown[column] = self._terms.shown(ends[path])
        return self._returned(members, [shown[column] for column in columns], names, sorting)

    def _computed(self, members: Members, column: Expression) -> str:
        if column == Ends() and members.dates:
            column = Ends((), "date")
        value = self._values.value(members, column)
        if value.shown is None:
            raise UntranslatableError("the alphabetically first of several texts is shown")
        if value.pattern == "0000-00" and not isinstance(column, DatePart):
            raise UntranslatableError("a year and month is shown as a number")
        return value.shown or value.text

    def _order(self, members: Members, order: Sequence[SortKey]) -> list[str]:
        items = []
        for expression, descending in order:
            value = (
                Value(NULL)
                if is_constant(expression)
                else self._values.value(members, expression, descending)
            )
            if value.text not in (NULL, "0"):
                key = sortable(value)
                items += [f"{value.text} IS NULL", f"{key} DESC"] if descending else [key]
        return items

    def _one_row(
        self, members: Members, columns: Sequence[Expression], names: Sequence[str]
    ) -> str:
        match columns:
            case [Aggregate(function, of)]:
                value = self._values.of_all(members, function, of)
                if value.shown is not None and value.pattern != "0000-00":
                    return self._single(members, value, names[0])
        self._values.settle(members)
        whole = Members(
            [Clause(one_row=True)], None, [], grouped=members, is_whole=True, earlier=members
        )
        shown = [self._computed(whole, column) for column in columns]
        return self._returned(whole if whole.clauses[0].items else None, shown, names)

    def _reduced(self, plan: Plan, last: Reduce) -> str:
        if last.reduction in ("minimum", "maximum"):
            best = TopBy(Ends((), path_kind(self._graph, last.path)), last.reduction == "maximum")
            return self.query((*plan[:-1], *map(Follow, last.path), best, Stop()))
        if last.reduction == "exists":
            return self._single(
                self._sets.members(plan, is_main=True), Value("count(*) > 0"), "found"
            )
        members, value = self._total(plan, is_main=True)
        if last.reduction != "average":
            return self._single(members, value, "total" if last.path else "number")
        mean = self._terms.variable("mean")  # of nothing, it has no row
        members.clauses.append(Clause(items={mean: value.text}))
        members.keep(not_null(NULL if value.text == NULL else mean))
        return self._returned(members, [mean], [""])

    def _total(self, plan: Plan, is_main: bool = False) -> tuple[Members, Value]:
        """Return a plan's members, and the aggregate of them that it ends with."""
        if not isinstance(last := plan[-1], Reduce) or last.reduction == "exists":
            raise UntranslatableError("a plan has no value")
        steps = (*plan[:-1], *map(Follow, last.path[:-1]), replace(last, path=last.path[-1:]))
        members = self._sets.members(steps, is_main=is_main)
        if last.reduction == "count":
            self._values.settle(members)
            return members, Value("count(*)", form="integer")
        kind = path_kind(self._graph, last.path)
        if last.reduction in ("sum", "average"):
            kind = self._graph.schema.summed_kind(last.path[-1])
        value = self._values.of_all(members, last.reduction, Ends(last.path[-1:], kind))
        if last.reduction == "sum":
            total = value.text.partition(" THEN ")[2].removesuffix(" END")
            value = replace(value, text=f"coalesce({total}, 0)" if total else "0")
        return members, value

    def _single(self, members: Members, value: Value, heading: str) -> str:
        """Return one row with an aggregate, which needs no members if it is known already."""
        return self._returned(
            None if value.text in (NULL, "0") else members, [value.text], [heading]
        )

    def _returned(
        self,
        members: Members | None,
        cells: Sequence[str],
        names: Sequence[str],
        order: Sequence[str] = (),
    ) -> str:
        # A heading that is a variable too would hide that from ORDER BY.
        named = (
            f"{cell} AS {name(heading + ' ' * (bool(order) and self._terms.is_variable(heading)))}"
            if heading
            else cell
            for cell, heading in zip(cells, (own.replace("`", "'") for own in names), strict=True)
        )
        ending = f"\nORDER BY {', '.join(order)}" if order else ""
        last = Clause(f"RETURN {', '.join(named)}{ending}")
        if members is None and not any(map(self._terms.is_variable, variables_in(" ".join(cells)))):
            return last.head
        if members is None and not (self._values.first and self._values.first[-1].one_row):
            raise UntranslatableError("a set that may be empty is added up beforehand")
        return render([*self._values.first, *(members.all_clauses() if members else ()), last])
