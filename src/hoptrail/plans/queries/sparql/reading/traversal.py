"""The steps that cross a pattern's tree, from one of its constants to a variable."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator, Sequence

from hoptrail.graph.terms import Term
from hoptrail.plans.execution import run_steps
from hoptrail.plans.queries.sparql.errors import NoStart, NotConvertible
from hoptrail.plans.queries.sparql.reading.pattern import (
    Absent,
    Among,
    Bound,
    Item,
    Link,
    Source,
    Versus,
)
from hoptrail.plans.queries.sparql.reading.tree import Forked, Tree, during
from hoptrail.plans.steps import Follow, Plan, Start, Step

# The readings of a negated pattern, for one of its variables.
Readings = Callable[[Sequence[Item], str], list[Plan]]

_CHECKED_MEMBERS = 500


def traversals(
    tree: Tree, topics: Sequence[Term], readings: Readings, detours: bool = True
) -> Iterator[Traversal]:
    """Each way to reach the tree's root, the most natural first. Raises if there is none."""
    anchors = _anchors(tree, topics)
    failure: NotConvertible = NoStart()
    found = False
    for allowed in (False, True)[: 1 + detours]:
        for anchor in anchors:
            traversal = Traversal(tree, readings, allowed)
            try:
                traversal.start(anchor)
            except NotConvertible as error:
                failure = error if anchor is anchors[0] else failure
            else:
                found = True
                yield traversal
    if not found:
        raise failure


def _anchors(tree: Tree, topics: Sequence[Term]) -> list[Among | Source]:
    if sources := [item for item in tree.items if isinstance(item, Source)]:
        if len(sources) > 1:
            raise NotConvertible("it joins two subqueries")
        return [sources[0]]
    named = [item for item in tree.items if isinstance(item, Among)]
    excluded = {item.terms for item in named if item.negated}

    def rank(anchor: Among) -> tuple[bool, bool, bool]:
        is_type = any(
            isinstance(item, Link) and tree.types(item, item.subject) == anchor
            for item in tree.at[anchor.variable]
        )
        return not set(anchor.terms) & set(topics), anchor.terms not in excluded, is_type

    return [*sorted((item for item in named if not item.negated), key=rank)]


class Traversal:
    """The steps so far, and the step after which each variable that they passed was complete."""

    def __init__(self, tree: Tree, readings: Readings, detours: bool) -> None:
        self.tree, self._readings, self._detours = tree, readings, detours
        self.steps: list[Step] = []
        self._passed: dict[str, int] = {}

    def start(self, anchor: Among | Source) -> None:
        """Go from an anchor to the tree's root."""
        variable = anchor.variable
        arrival: Item = anchor
        route = self.tree.route(variable, self.tree.root)
        if isinstance(anchor, Source):
            self.steps += anchor.steps
        elif route and self.tree.types(route[0], route[0].subject) == anchor:
            self.steps.append(Start(anchor.terms, instances=True))
            variable, arrival, route = route[0].subject, route[0], route[1:]
        else:
            self.steps.append(Start(anchor.terms))
        self._visit(variable, arrival, route[:1], None)
        self.go(variable, route)

    def go(self, variable: str, route: Sequence[Link]) -> None:
        """Follow links from a variable, and test all else that holds for those on the way."""
        for number, link in enumerate(route, 1):
            self.steps.append(Follow(self.tree.hop(link, variable)))
            variable = link.beyond(variable)
            self._visit(variable, link, route[number : number + 1], len(self.steps) - 1)

    def _visit(
        self, variable: str, arrival: Item, onward: Sequence[Link], follow: int | None
    ) -> None:
        """Test a variable's conditions. Step number `follow` arrived at it, if any did."""
        items = self.tree.conditions(variable, [arrival, *onward])
        if self._detours and (fork := self._fork(variable, items)):
            follow = self._detour(variable, fork)
            items = [item for item in (arrival, *items) if item != fork]
        bounds = [item for item in items if isinstance(item, Bound)]
        for item in items:
            if isinstance(item, Bound):
                self.steps += during(bounds) if item == bounds[0] else []
            elif not (isinstance(item, Versus) or self._exclude(variable, item, follow)):
                self.steps += self.tree.keeps(variable, item)
        for item in items:
            if isinstance(item, Versus):
                self._differ(variable, item, follow)
        self._passed[variable] = len(self.steps) - 1

    def _fork(self, variable: str, items: Sequence[Item]) -> Link | None:
        for link in (item for item in items if isinstance(item, Link)):
            try:
                self.tree.keeps(variable, link)
            except Forked:
                return link
        return None

    def _detour(self, variable: str, link: Link) -> int:
        """Go into a branch, test it there, and return. That forgets how the members were found."""
        hop, far = self.tree.hop(link, variable), link.beyond(variable)
        self.steps.append(Follow(hop))
        items = self.tree.conditions(far, [link])
        if fork := self._fork(far, items):
            self._detour(far, fork)
        self.steps += during([item for item in items if isinstance(item, Bound)])
        for item in items:
            if item != fork and not isinstance(item, Bound):
                self.steps += self.tree.keeps(far, item)
        self.steps.append(Follow(hop.reverse()))
        return len(self.steps) - 1

    def _exclude(self, variable: str, item: Item, follow: int | None) -> bool:
        """Write a negation of an earlier step's set into the Follow, if it is one."""
        if follow is None or not self._is_free(follow):
            return False
        dropped: list[Plan] = []
        if isinstance(item, Among) and item.negated:
            dropped = [(Start(item.terms),)]
        elif isinstance(item, Absent):
            dropped = self._readings(item.items, variable)
        for steps in dropped:
            if len(steps) <= follow and tuple(self.steps[: len(steps)]) == steps:
                self._set_exclusion(follow, len(steps) - 1)
                return True
        return False

    def _differ(self, variable: str, item: Versus, follow: int | None) -> None:
        """`?x != ?y` holds row by row, but a plan drops a whole set: see which the graph needs."""
        other = item.other if item.variable == variable else item.variable
        if other not in self._passed:
            if other in self._ahead(variable):
                return
            raise NotConvertible("it compares two variables on different branches")
        earlier = self._passed[other]
        if follow is None:
            raise NotConvertible("it compares two variables on different branches")
        survivors = self._survivors(earlier)
        if not any(survivors) and self._is_free(follow):
            self._set_exclusion(follow, earlier)
        elif not all(survivors):
            raise NotConvertible(f"{variable} != {other} drops only a part of an earlier set")

    def _ahead(self, variable: str) -> list[str]:
        route = self.tree.route(variable, self.tree.root)
        return [end for link in route for end in (link.subject, link.object) if end != variable]

    def _survivors(self, earlier: int) -> list[bool]:
        """For each member that an earlier set has too: whether another of that set leads to it."""
        graph = self.tree.graph
        sets = run_steps(graph, self.steps)
        shared = graph.members(graph.intersect(sets[earlier], sets[-1]), _CHECKED_MEMBERS)
        if not shared.complete:
            raise NotConvertible("it compares two variables that share too many members")
        found = []
        for member in shared.items:
            alone = graph.select([member])
            without = (*sets[:earlier], graph.subtract(sets[earlier], alone))
            without = run_steps(graph, self.steps[earlier + 1 :], without)
            found.append(graph.intersect(without[-1], alone).size > 0)
        return found

    def _is_free(self, number: int) -> bool:
        step = self.steps[number]
        return isinstance(step, Follow) and step.exclude is None

    def _set_exclusion(self, number: int, excluded: int) -> None:
        step = self.steps[number]
        if isinstance(step, Follow):
            self.steps[number] = dataclasses.replace(step, exclude=excluded)
