"""Turn the conditions that compute something into items that a traversal can test."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import takewhile

from hoptrail.plans.queries.sparql.errors import NotConvertible
from hoptrail.plans.queries.sparql.reading.pattern import (
    Among,
    Bind,
    Compare,
    Deferred,
    Item,
    Link,
    Matching,
    NotExists,
    OptionalGroup,
    Query,
    Select,
    Source,
    Test,
    TextTest,
    Union,
    VariableTest,
    mentioned,
    variables,
)
from hoptrail.plans.queries.sparql.reading.quantities import period
from hoptrail.plans.queries.sparql.reading.tables.comparisons import compared_steps
from hoptrail.plans.queries.sparql.reading.tables.frames import PatternReader, with_some
from hoptrail.plans.queries.sparql.reading.tables.scope import Scope, path_of
from hoptrail.plans.queries.sparql.reading.tables.values import Frame
from hoptrail.plans.queries.sparql.reading.tree import Tree, single_valued
from hoptrail.plans.steps import Combine, Condition, Either, Match, Plan

_MOST_BRANCHES = 32  # of UNIONs that are each read together with the whole pattern


def united(plans: Sequence[Plan]) -> Plan:
    """Return the steps to the members of any of some sets: with Either, if they end alike."""
    first, *others = plans
    conditions = [plan[-1] for plan in others if plan[:-1] == first[:-1]]
    tests = [step for step in (first[-1], *conditions) if isinstance(step, Condition)]
    if len(tests) == len(plans):
        return (*first, *map(Either, tests[1:]))
    return (*first, *(Combine("or", plan) for plan in others))


class Conditions:
    """Prepares a pattern for the traversals to one of its variables.

    Args:
        reader: Reads the patterns inside the conditions.
        items: With their subqueries resolved.
        target: The variable.
    """

    def __init__(self, reader: PatternReader, items: Sequence[Item], target: str) -> None:
        self._reader, self._graph, self._target = reader, reader.graph, target
        self._scope = Scope(reader.graph, items)

    def items(self) -> list[Item]:
        """Return a pattern that has nothing `Computed`, and no OPTIONAL."""
        scope, target = self._scope, self._target
        if target in scope.binds:
            return self._again(self._with_dates_grouped())
        if scope.is_computed(target) or target in scope.names:
            raise NotConvertible(f"its answer {target} is OPTIONAL or computed")
        for union in (item for item in scope.required if isinstance(item, Union)):
            if replacement := self._union_as_set(union):
                return self._again(replacement)
        computed = [item for item in scope.required if self._is_computed(item)]
        read = {item: scope.leaves(self._shared(item)) for item in computed}
        movable = [item for item in computed if not isinstance(item, NotExists)]
        dangling = scope.dangling(target, [n for item in movable for n in read[item]], movable)
        keys = [name for sub in scope.subqueries.values() for name in sub.query.groups[:1]]
        pinned = {link for name in keys for link in scope.routes(target).get(name, ())}
        dangling = [link for link in dangling if link not in pinned]
        found: list[Item] = []
        for item in scope.required:
            if item in read:
                found.append(self._deferred(item, read, dangling))
            elif isinstance(item, TextTest):
                found.append(Matching(item.variable, item.step))
            elif isinstance(item, Query):
                found.append(self._groups(item))
            elif item not in dangling:
                found.append(item)
        for later in [item for item in found if isinstance(item, Source)][1:]:
            both = partial(_extended, Combine("and", later.steps))
            found[len(found) - 1 - found[::-1].index(later)] = Deferred(later.variable, both)
        return found

    def _again(self, items: Sequence[Item]) -> list[Item]:
        return Conditions(self._reader, items, self._target).items()

    def _with_dates_grouped(self) -> list[Item]:
        """Return the pattern with a Source for the target, which a BIND makes a part of a date."""
        scope, items = self._scope, self._scope.items
        start = items.index(Bind(self._target, scope.binds[self._target])) + 1
        later = [
            item
            for item in items[start:]
            if any(name == self._target or name in scope.subqueries for name in self._sources(item))
        ]
        query = Query((), tuple(i for i in items if i not in later), groups=(self._target,))
        return [Source(self._target, self._reader.kept(query, ())), *later]

    def _sources(self, item: Item) -> list[str]:
        """Return an item's variables, with those from which BINDs compute them."""
        names = mentioned([item])
        for name in names:
            if name in self._scope.binds:
                names += [n for n in variables([Test(self._scope.binds[name])]) if n not in names]
        return names

    def _union_as_set(self, union: Union) -> list[Item] | None:
        """Return the pattern with a Source for a UNION, unless that only narrows another set."""
        scope, reader, target = self._scope, self._reader, self._target
        if not union.repeats:
            return None
        place = scope.items.index(union)
        before, after = scope.items[:place], scope.items[place + 1 :]
        shared = [
            name for name in mentioned([union]) if name in (target, *mentioned(before + after))
        ]
        starts = [[_is_start(item) for item in items] for items in (before, after)]
        if len(shared) == 1 and not any(starts[0]):
            with suppress(NotConvertible):
                plans = [
                    reader.steps(reader.resolve(branch), shared[0]) for branch in union.branches
                ]
                return [Source(shared[0], united(plans)), *before, *after]
        if len(shared) == 1 and any(map(any, starts)) and shared[0] in mentioned(before + after):
            return None
        sizes = [len(item.branches) for item in scope.items if isinstance(item, Union)]
        if max(sizes) ** len(sizes) > _MOST_BRANCHES:
            raise NotConvertible(f"its UNIONs have more than {_MOST_BRANCHES} branches together")
        wholes = ([*before, *reader.resolve(branch), *after] for branch in union.branches)
        return [Source(target, united([reader.steps(whole, target) for whole in wholes]))]

    def _shared(self, item: Item) -> list[str]:
        """Return the variables that an item has in common with the rest of the pattern."""
        if not isinstance(item, Union | NotExists):
            return variables([item])
        others = mentioned(i for i in self._scope.items if not isinstance(i, Union | NotExists))
        return [name for name in mentioned([item]) if name in others or name == self._target]

    def _is_computed(self, item: Item) -> bool:
        """Return whether an item is a condition that no Keep says."""
        scope = self._scope
        if isinstance(item, NotExists):
            with suppress(NotConvertible):
                (name,) = self._shared(item)[:1] or [self._target]
                return scope.is_computed(name) or not Tree(self._graph, item.items, name).keeps(
                    name, item
                )
            return True
        if isinstance(item, VariableTest) and not any(map(scope.is_computed, variables([item]))):
            is_near = item.other in scope.routes(item.variable)
            return is_near and bool(scope.kind(item.variable) and scope.kind(item.other))
        if isinstance(item, Compare | VariableTest):
            return any(map(scope.is_computed, variables([item])))
        if isinstance(item, Among | TextTest) and scope.is_computed(item.variable):
            raise NotConvertible("it tests the text or the term of something OPTIONAL or computed")
        return isinstance(item, Test | Union)

    def _groups(self, query: Query) -> Item:
        """Return the condition that a subquery has a group for a term."""
        try:
            return Source(query.groups[0], self._reader.kept(query, ()))
        except NotConvertible:
            return Deferred(query.groups[0], partial(self._reader.kept, query))

    def _deferred(self, item: Item, read: dict[Item, list[str]], dangling: list[Link]) -> Deferred:
        """Return a condition at the nearest variable from which its side paths lead."""
        scope, routes = self._scope, self._scope.routes(self._target)
        own = [scope.route(self._target, name) for name in read[item]]
        alike = takewhile(lambda links: len(set(links)) == 1, zip(*own, strict=False))
        way = tuple(links[0] for links in alike)
        keys = [sub.query.groups[:1] for sub in scope.subqueries.values()]
        ends = {route: name for name, route in routes.items()}
        while way and (ends[way],) not in keys and not isinstance(item, NotExists):
            is_leaf = not any(route[:-1] == way for route in ends if route)
            is_value = is_leaf and single_valued(self._graph, path_of(self._target, way)[-1:])
            if way[-1] in scope.required and way[-1] not in dangling and not is_value:
                break
            way = way[:-1]
        owner = ends[way]
        if isinstance(item, NotExists):
            if any(map(scope.is_computed, self._shared(item))):
                return self._negated_test(item, read, dangling)
            if len(read[item]) != 1:
                raise NotConvertible("it has a negation that is not about one variable")
            return Deferred(owner, partial(self._negation, item, owner), item)
        links = [link for route in own for link in route[len(way) :]]
        theirs = {
            k for i in read if i != item for n in read[i] for k in scope.route(self._target, n)
        }
        alone = len(set(links)) == len(links) and not theirs.intersection(links)
        several = alone and all(link in dangling or link not in scope.required for link in links)
        extend: Callable[[Plan], Plan] = partial(self._comparison, item, owner, several)
        if isinstance(item, Union):
            extend = partial(self._either, item, owner, several)
        return Deferred(owner, extend)

    def _negated_test(
        self, item: NotExists, read: dict[Item, list[str]], dangling: list[Link]
    ) -> Deferred:
        """Read `!(?value = ...)` of a computed value, which may be a period, as `!=`."""
        match item.items:
            case [Compare(name, "=", quantity, False)]:
                pass
            case [Compare(name, ">=") as low, Compare(other, "<") as high] if name == other and (
                span := period(low, high)
            ):
                quantity = span
            case _:
                raise NotConvertible("it negates a test of a computed value")
        test = Compare(name, "=", quantity, negated=True)
        return self._deferred(test, {test if i == item else i: read[i] for i in read}, dangling)

    def _comparison(self, item: Item, owner: str, several: bool, steps: Plan) -> Plan:
        frame = Frame(self._scope, owner, steps, self._reader.summarise)
        return compared_steps(frame, item, several)

    def _either(self, union: Union, owner: str, several: bool, steps: Plan) -> Plan:
        """Read each branch as a condition on the set so far, with the side paths that it tests."""
        scope, reader, plans = self._scope, self._reader, []
        defined = [
            i for i in scope.items if isinstance(i, Bind | OptionalGroup) or self._defines(i)
        ]
        shared = self._shared(union)
        for name in (name for name in scope.leaves(shared) if not scope.is_computed(name)):
            if not several and not single_valued(self._graph, scope.path(owner, name)):
                raise NotConvertible(
                    f"it has alternatives for {name}, of which there may be several"
                )
            steps = with_some(self._graph, steps, scope.path(owner, name))
        for branch in union.branches:
            tested = scope.leaves(name for name in mentioned(branch) if name in shared)
            links = [k for name in tested for k in scope.route(owner, name) if k in scope.required]
            items = [Source(owner, steps), *dict.fromkeys(links), *defined, *reader.resolve(branch)]
            plans.append(reader.steps(items, owner))
        return united(plans)

    def _defines(self, item: Item) -> bool:
        """Return whether an item only gives a variable a name, or a value that every row shares."""
        if isinstance(item, Link):
            return item.object in self._scope.names
        return isinstance(item, Select | Query) and not item.groups

    def _negation(self, item: NotExists, owner: str, steps: Plan) -> Plan:
        reader, inner = self._reader, self._reader.resolve(item.items)
        with suppress(NotConvertible):
            dropped = reader.steps(inner, owner)
            return (*dropped, Combine("all but", steps))
        dropped = reader.steps([Source(owner, steps), *inner], owner)
        if dropped[:-1] == steps and isinstance(match := dropped[-1], Match):
            return (*steps, replace(match, negated=not match.negated))
        return (*dropped, Combine("all but", steps))


def _is_start(item: Item) -> bool:
    return isinstance(item, Source) or (isinstance(item, Among) and not item.negated)


def _extended(step: Combine, steps: Plan) -> Plan:
    return (*steps, step)
