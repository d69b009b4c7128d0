"""A query that needs expressions as a plan: its groups, order and columns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Node, Term
from hoptrail.plans.execution import run_steps
from hoptrail.plans.parts.paths import walk
from hoptrail.plans.queries.sparql.errors import NoStart, NotConvertible
from hoptrail.plans.queries.sparql.reading.pattern import (
    Among,
    Bind,
    Item,
    Query,
    Select,
    Source,
    TextTest,
    Union,
)
from hoptrail.plans.queries.sparql.reading.sets import SetReader
from hoptrail.plans.queries.sparql.reading.tables import layout
from hoptrail.plans.queries.sparql.reading.tables.conditions import Conditions
from hoptrail.plans.queries.sparql.reading.tables.frames import (
    first_reading,
    framed,
    member_variables,
)
from hoptrail.plans.queries.sparql.reading.tables.scope import Scope
from hoptrail.plans.queries.sparql.reading.tables.summary import Summary, aggregate_calls
from hoptrail.plans.queries.sparql.reading.tables.values import Frame
from hoptrail.plans.queries.sparql.reading.traversal import Traversal, traversals
from hoptrail.plans.queries.sparql.reading.tree import Tree
from hoptrail.plans.steps import Match, Plan
from hoptrail.plans.tables.expressions import Ends

_PASSES = {"contains": str.__contains__, "starts with": str.startswith, "ends with": str.endswith}


class TableReader(SetReader):
    """Reads all that `SetReader` does, with computed conditions too, and tables."""

    def __init__(self, graph: Graph, topics: Sequence[Term]) -> None:
        super().__init__(graph, topics)
        self._read: dict[tuple[tuple[Item, ...], str], Plan | NotConvertible] = {}

    def plan(self, query: Select) -> Plan:
        adds = any(c.function in ("COUNT", "SUM", "AVG") and not c.distinct for c in query.columns)
        if adds and any(isinstance(item, Union) and item.repeats for item in query.items):
            raise NotConvertible("it counts rows, in which one answer may come several times")
        bound = {item.variable for item in query.items if isinstance(item, Bind)}
        if any(c.variable in bound and not (c.distinct or query.distinct) for c in query.columns):
            raise NotConvertible("it gives a computed value for each row")
        return super().plan(query)

    def table(self, query: Query) -> Plan:
        """Return the plan that gives a whole query's rows."""
        if not query.columns or ((query.having or query.guarded) and not query.groups):
            raise NotConvertible("it tests all its rows with HAVING")
        query = layout.with_names_expanded(query)
        if query.groups or aggregate_calls(query):
            return layout.table_plan(self.summarise(query, False, ()), query)
        query, facts = layout.without_facts(self.graph, query)
        scope = Scope(self.graph, self.resolve(query.items))
        if not scope.required:
            return layout.table_plan(Frame(scope, "", (), self.summarise), query)
        shown = scope.leaves(formula for _, formula in query.columns)
        keys = scope.leaves(formula for formula, _ in query.keys)
        ranked = keys[:1] if len(keys) == 1 and query.limit and keys[0] not in shown else []
        candidates = member_variables(scope)
        if query.distinct:
            candidates.sort(key=lambda name: name not in shown)

        def read(member: str) -> Plan:
            frame = framed(
                self, scope, member, [*shown, *(k for k in keys if k not in ranked)], ranked
            )
            layout.check_rows(frame, query, shown)
            return layout.table_plan(frame, query, facts)

        return first_reading(candidates, read)

    def summarise(self, query: Query, optional: bool, context: Plan) -> Frame:
        """Return the frame of a query of aggregates. See `Summary`."""
        return Summary(self, layout.with_names_expanded(query), optional, context).frame()

    def kept(self, query: Query, context: Plan) -> Plan:
        """Return the steps to the groups for which a query of aggregates gives a row."""
        query = layout.with_names_expanded(query)
        return layout.kept_steps(self.summarise(query, False, context), query)

    def resolve(self, items: Sequence[Item]) -> list[Item]:
        """Return the items, with a Source for each subquery that gives a set or the top of one."""
        resolved = super().resolve(items)
        for place, item in enumerate(resolved):
            if isinstance(item, Query) and [(n, n) for n, _ in item.columns[:1]] == [*item.columns]:
                resolved[place] = Source(item.columns[0][0], self._query_set(item))
        return resolved

    def steps(self, items: Sequence[Item], target: str) -> Plan:
        """Return the steps to a variable of resolved items."""
        if (known := (tuple(items), target)) not in self._read:
            try:
                self._read[known] = self._checked_text(self._new_steps(items, target), items)
            except NotConvertible as error:
                self._read[known] = error
        if isinstance(found := self._read[known], NotConvertible):
            raise found
        return found

    def _new_steps(self, items: Sequence[Item], target: str) -> Plan:
        with suppress(NotConvertible):
            return super().steps(items, target)
        return tuple(next(self._traversals(items, target)).steps)

    def _set(self, select: Select) -> Plan:
        if not select.groups:
            with suppress(NotConvertible):
                return super()._set(select)
        return self._query_set(select.query)

    def _query_set(self, query: Query) -> Plan:
        """Return the steps to the terms of a query's one column."""
        query, (name, _) = layout.with_names_expanded(query), query.columns[0]
        if query.groups:
            frame = self.summarise(query, False, ())
        elif query.limit is None and not query.offset:
            return self.steps(self.resolve(query.items), name)
        else:
            scope = Scope(self.graph, self.resolve(query.items))
            frame = framed(self, scope, name, scope.leaves(key for key, _ in query.keys))
        if frame.column(name) not in (Ends(), frame.group and frame.group.group_key.shown):
            raise NotConvertible("it groups by something other than its answer")
        return layout.kept_steps(frame, query)

    def _traversals(
        self, items: Sequence[Item], target: str, detours: bool = True
    ) -> Iterator[Traversal]:
        """Start at a topic, or else where the text does, as the subqueries that repeat it do."""
        if not (items := Conditions(self, items, target).items()):
            raise NoStart
        first = next((i.terms for i in items if isinstance(i, Among) and not i.negated), ())
        return traversals(
            Tree(self.graph, items, target), self._topics or first, self._readings, detours
        )

    def _checked_text(self, steps: Plan, items: Sequence[Item]) -> Plan:
        """Refuse a Match that ignores case where that matters, and test a name, not its label."""
        graph, checked = self.graph, list(steps)
        tests = {(i.step.test, i.step.text): i for i in items if isinstance(i, TextTest)}
        for number, step in enumerate(steps):
            if not isinstance(step, Match) or (step.test, step.text) not in tests:
                continue
            sets = run_steps(graph, steps[: number + 1])
            ends = graph.listed(walk(graph, sets[-2], step.path))
            names, test = graph.names_of(ends), tests[step.test, step.text]
            terms = graph.terms_at(ends, np.arange(ends.size))
            is_name = test.variable in Scope(graph, items).names
            if not is_name and any(isinstance(term, Node) for term in terms):
                raise NotConvertible("it tests the text of an IRI")
            passes, text = _PASSES[step.test], step.text
            cased = filter(None, names) if test.cased else ()
            if any(passes(name, text) != passes(name.lower(), text.lower()) for name in cased):
                raise NotConvertible(f'its test for "{text}" tells upper from lower case')
            relation = graph.schema.relations.get(step.path[-1].relation) if step.path else None
            by_name = replace(step, path=step.path[:-1])
            if relation and relation.label and by_name.apply(graph, sets[:-1], ()) == sets[-1]:
                checked[number] = by_name
        return tuple(checked)
