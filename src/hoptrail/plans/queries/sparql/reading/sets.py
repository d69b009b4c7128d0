"""A query of one column as the steps that follow and test paths, with its order and aggregate."""

import contextlib
from collections.abc import Iterator, Sequence
from operator import eq
from typing import NamedTuple

from hoptrail.graph.protocol import Graph, Order
from hoptrail.graph.terms import Path, Term, ValueKind
from hoptrail.plans.execution import run_steps
from hoptrail.plans.parts.paths import path_kind
from hoptrail.plans.queries.sparql.errors import NoStart, NotConvertible
from hoptrail.plans.queries.sparql.reading.keys import Key, addend, counted, order_key, value_key
from hoptrail.plans.queries.sparql.reading.pattern import (
    MIRROR,
    Among,
    Column,
    Item,
    OptionalGroup,
    Select,
    Source,
    VariableTest,
    is_constant,
    variables,
)
from hoptrail.plans.queries.sparql.reading.traversal import Traversal, traversals
from hoptrail.plans.queries.sparql.reading.tree import Tree
from hoptrail.plans.steps import During, Follow, Keep, Plan, Reduce, Stop, Top


class _Places(NamedTuple):
    """The rows to keep, by a variable's value."""

    key: str
    descending: bool
    first: int = 1
    last: int = 1
    cast: ValueKind | None = None


class SetReader:
    """Reads the queries that need no expression. `tables` builds on it for the others."""

    def __init__(self, graph: Graph, topics: Sequence[Term]) -> None:
        self.graph, self._topics = graph, topics
        self._known: dict[tuple[tuple[Item, ...], str], list[Plan]] = {}

    def plan(self, query: Select) -> Plan:
        """Return the plan of a whole query."""
        if not query.columns:
            return (*self._ask(query.items), Reduce("exists"))
        if len(query.columns) > 1:
            raise NotConvertible("it asks for a table of several columns")
        if query.columns[0].function:
            return self._aggregate(query, query.columns[0])
        return self._finish(self._set(query))

    def _finish(self, steps: Plan) -> Plan:
        """End with Stop or, where the answer is the extreme of a relation, with that Reduce."""
        match steps[-2:]:
            case [Follow(hop, None), Top(Order((), "value", descending, kind), 1, 1)]:
                if kind == path_kind(self.graph, (hop,)):
                    return (*steps[:-2], Reduce("maximum" if descending else "minimum", (hop,)))
        return (*steps, Stop())

    def _ask(self, items: Sequence[Item]) -> Plan:
        """Return the steps to any one variable: an ASK holds if any of them has a member."""
        items = self.resolve(items)
        fixed = {i.variable for i in items if isinstance(i, Among) and not i.negated}
        free = [name for name in variables(items) if not is_constant(name) and name not in fixed]
        failures = []
        for target in dict.fromkeys(free + variables(items)[::-1]):
            try:
                return self.steps(items, target)
            except NotConvertible as error:
                failures.append(error)
        raise failures[0] if failures else NotConvertible("its pattern is empty")

    def _aggregate(self, query: Select, column: Column) -> Plan:
        if query.groups or query.offset or query.limit == 0:
            raise NotConvertible("it asks for an aggregate of each group")
        if query.guarded and column.function != "AVG":
            raise NotConvertible("it tests groups with HAVING")
        if column.function == "COUNT":
            items = self.resolve(query.items)
            return (*self.steps(items, counted(self.graph, items, column)), Reduce("count"))
        if column.function in ("MIN", "MAX"):
            places = _Places(column.variable, column.function == "MAX", cast=column.cast)
            return self._finish(self._ranked(self.resolve(query.items), column.variable, places))
        if column.function not in ("SUM", "AVG"):
            raise NotConvertible(f"it uses {column.function}")
        key = addend(self.graph, query.items, column, None, self.resolve)
        reduce = Reduce("sum" if column.function == "SUM" else "average", key.path)
        return (*self.steps(key.items, key.pivot), reduce)

    def _set(self, select: Select) -> Plan:
        """Return the steps that give a query's one plain column."""
        target, order = select.columns[0].variable, select.order
        if select.groups not in ((), (target,)):
            raise NotConvertible("it groups by something other than its answer")
        if order is None and select.limit is None and not select.offset:
            return self.steps(self.resolve(select.items), target)
        if order is None or not select.limit:
            raise NotConvertible("it cuts its answers short without both ORDER BY and LIMIT")
        first, last = select.offset + 1, select.offset + select.limit
        if order.function:
            steps, key = self._grouped(select, order, select.descending)
            return self._top(steps, Top(key, first, last), key.path)
        places = _Places(order.variable, select.descending, first, last, order.cast)
        return self._ranked(self.resolve(select.items), target, places)

    def resolve(self, items: Sequence[Item]) -> list[Item]:
        """Return the items, with a Source for each subquery that gives a set or the top of one."""
        resolved = list(items)
        for select in (item for item in items if isinstance(item, Select)):
            if len(select.columns) == 1 and not select.columns[0].function:
                resolved[resolved.index(select)] = Source(select.columns[0].name, self._set(select))
            elif _is_keyed(select):
                for extremes in _extremes(resolved):
                    if top := self._keyed_top(select, extremes, resolved):
                        source, tests = top
                        resolved = [i for i in resolved if i != extremes and i not in tests]
                        resolved[resolved.index(select)] = source
                        break
        return resolved

    def _keyed_top(
        self, keyed: Select, extremes: Select, items: Sequence[Item]
    ) -> tuple[Source, list[Item]] | None:
        """Read as a Top a subquery of keys that is compared with some places of the same order.

        Returns:
            The Top's set and the comparisons that it replaces; None if the shapes do not match.
        """
        member, key = keyed.columns
        tests = _bounds(extremes, items)
        if not tests or any(name != key.name for name, _, _ in tests.values()):
            return None
        limits = {(test, column.function) for _, test, column in tests.values()}
        rivals = extremes.items[0] if len(extremes.items) == 1 else None
        ranked = {column.variable for column in extremes.columns}
        if limits in ({("=", "MAX")}, {("=", "MIN")}):
            descending, first, last = limits == {("=", "MAX")}, 1, 1
        elif limits == {(">=", "MIN"), ("<=", "MAX")} and isinstance(rivals, Select):
            if not (rivals.limit and rivals.order and len(rivals.items) == 1) or rivals.distinct:
                return None
            descending, first = rivals.descending, rivals.offset + 1
            last, ranked = rivals.offset + rivals.limit, ranked | {rivals.order.variable}
            rivals = rivals.items[0]
        else:
            return None
        if not (isinstance(rivals, Select) and _is_keyed(rivals)):
            return None
        own = self._grouped(keyed, key, descending)
        rival = rivals.columns[1]
        if ranked != {rival.name} or own != self._grouped(rivals, rival, descending):
            return None
        steps, order = own
        return Source(member.name, self._top(steps, Top(order, first, last), order.path)), [*tests]

    def _grouped(self, select: Select, column: Column, descending: bool) -> tuple[Plan, Order]:
        """Return the steps to a query's GROUP BY variable, and an aggregate as their order."""
        key, order = order_key(self.graph, select, column, descending, self.resolve)
        optional = any(isinstance(item, OptionalGroup) for item in select.items)
        steps = self.steps(key.items, key.pivot)
        if order.by == "count" and order.path and not optional:
            steps += (Keep(order.path, "has"),)
        return steps, order

    def steps(self, items: Sequence[Item], target: str) -> Plan:
        """Return the steps to a variable of resolved items."""
        for extremes in _extremes(items):
            return self._best(items, target, extremes)
        return tuple(next(self._traversals(items, target)).steps)

    def _best(self, items: Sequence[Item], target: str, extremes: Select) -> Plan:
        """Read `?value = ?best`, where a subquery finds the best of the very same values."""
        tests = _bounds(extremes, items)
        rest = [item for item in items if item != extremes and item not in tests]
        for name, test, column in tests.values() if len(tests) == 1 else ():
            rivals = value_key(self.graph, self.resolve(extremes.items), *[column.variable] * 2)
            own = value_key(self.graph, rest, target, name)
            values = self._readings([*own.items, *own.links], own.end)
            if test == "=" and set(values) & set(self._readings(rivals.items, rivals.end)):
                places = _Places(name, column.function == "MAX", cast=column.cast)
                return self._ranked(rest, target, places, rivals.kind)
        raise NotConvertible("it compares with the extreme of another pattern")

    def _ranked(
        self, items: Sequence[Item], target: str, places: _Places, kind: ValueKind | None = None
    ) -> Plan:
        """Rank at the last variable that has conditions, then go on to the answers."""
        key = value_key(self.graph, items, target, places.key)
        kind = kind or key.kind or key.relation_kind(self.graph, places.cast)
        top = Top(Order(key.path, "value", places.descending, kind), places.first, places.last)
        if key.pivot == target:
            return (*self.steps(key.items, target), top)
        traversal, tree = self._to_pivot(key, target), Tree(self.graph, key.items, target)
        route, onward, variable = tree.route(key.pivot, target), [], key.pivot
        for link in route:
            onward.append(tree.hop(link, variable))
            variable = link.beyond(variable)
        traversal.steps = [*self._top(tuple(traversal.steps), top, tuple(onward), ("has", "!="))]
        traversal.tree = tree
        traversal.go(key.pivot, route)
        return tuple(traversal.steps)

    def _to_pivot(self, key: Key, target: str) -> Traversal:
        """Traverse to the variable that is ranked.

        What the answer must differ from is tested after the ranking, and before it too if that
        converts.
        """
        negated = (i for i in key.items if isinstance(i, Among | VariableTest) and i.negated)
        later = [item for item in negated if target in variables([item])]
        for items in (key.items, [item for item in key.items if item not in later]):
            with contextlib.suppress(NotConvertible):
                return next(self._traversals(items, key.pivot, detours=False))
        return next(self._traversals(key.items, key.pivot))

    def _top(self, steps: Plan, top: Top, path: Path, tests: Sequence[str] = ("has",)) -> Plan:
        """Add a Top. The tests of a path just before it are left out if they change nothing."""
        moved = max(n for n, step in enumerate(steps) if not isinstance(step, Keep | During))
        tested = [s for s in steps if isinstance(s, Keep) and s.path == path and s.test in tests]
        kept = [step for n, step in enumerate(steps) if n <= moved or step not in tested]
        plan, shorter = (*steps, top), (*kept, top)
        last_sets = (run_steps(self.graph, either)[-1] for either in (plan, shorter))
        return shorter if shorter != plan and eq(*last_sets) else plan

    def _traversals(
        self, items: Sequence[Item], target: str, detours: bool = True
    ) -> Iterator[Traversal]:
        if not items:  # the path of an order or a sum was the whole pattern
            raise NoStart
        return traversals(Tree(self.graph, items, target), self._topics, self._readings, detours)

    def _readings(self, items: Sequence[Item], target: str) -> list[Plan]:
        """Return the steps of every traversal without detours to a variable; none if it fails."""
        known = tuple(items), target
        if known not in self._known:
            self._known[known] = []
            with contextlib.suppress(NotConvertible):
                found = self._traversals(self.resolve(items), target, detours=False)
                self._known[known] = [tuple(traversal.steps) for traversal in found]
        return self._known[known]


def _is_keyed(select: Select) -> bool:
    """Return whether a subquery gives each member of a set, and an aggregate."""
    shape = [(column.name in select.groups, bool(column.function)) for column in select.columns]
    return shape == [(True, False), (False, True)] and select.limit is None and not select.offset


def _extremes(items: Sequence[Item]) -> Iterator[Select]:
    """Yield the subqueries that give one row of smallest and largest values."""
    for select in (item for item in items if isinstance(item, Select)):
        only = all(column.function in ("MIN", "MAX") for column in select.columns)
        if only and not select.groups and not select.offset and select.limit != 0:
            yield select


def _bounds(extremes: Select, items: Sequence[Item]) -> dict[Item, tuple[str, str, Column]]:
    """Return the comparisons with a subquery's extremes: a variable, a test and the column."""
    columns = {column.name: column for column in extremes.columns}
    found: dict[Item, tuple[str, str, Column]] = {}
    for item in items:
        if isinstance(item, VariableTest) and not item.negated:
            if item.other in columns:
                found[item] = item.variable, item.test, columns[item.other]
            elif item.variable in columns:
                found[item] = item.other, MIRROR[item.test], columns[item.variable]
    return found
