"""The steps that cross a pattern's tree, from one of its constants to a variable."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from hoptrail.graph.terms import Term
from hoptrail.plans.execution import run_steps
from hoptrail.plans.queries.sparql.errors import NoStart, NotConvertible
from hoptrail.plans.queries.sparql.reading.pattern import (
    Among,
    Bound,
    Deferred,
    Item,
    Link,
    NotExists,
    Source,
    VariableTest,
)
from hoptrail.plans.queries.sparql.reading.tree import Forked, Tree, during
from hoptrail.plans.steps import Follow, Plan, Start, Step

# The readings of a negated pattern, for one of its variables.
Readings = Callable[[Sequence[Item], str], list[Plan]]

_CHECKED_MEMBERS = 500


def traversals(
    tree: Tree, topics: Sequence[Term], readings: Readings, detours: bool = True
) -> Iterator[Traversal]:
    """Yield each way to reach the tree's root, the most natural first.

    Raises:
        NotConvertible: There is none.
    """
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
            elif not (isinstance(item, VariableTest) or self._exclude(variable, item, follow)):
                follow = follow if self._test(variable, item) else None
        for item in items:
            if isinstance(item, VariableTest):
                self._differ(variable, item, follow)
        self._passed[variable] = len(self.steps) - 1

    def _test(self, variable: str, item: Item) -> bool:
        """Add the steps that test an item, and return whether the earlier ones are unchanged."""
        if not isinstance(item, Deferred):
            self.steps += self.tree.keeps(variable, item)
            return True
        before, self.steps = self.steps, list(item.extend(tuple(self.steps)))
        if not (kept := self.steps[: len(before)] == before):
            self._passed.clear()
        return kept

    def _fork(self, variable: str, items: Sequence[Item]) -> Link | None:
        for link in (item for item in items if isinstance(item, Link)):
            try:
                self.tree.keeps(variable, link)
            except Forked:
                return link
        return None

    def _detour(self, variable: str, link: Link) -> int:
        """Follow into a branch, test it there, and follow back. Return the last step's number.

        The set that comes back may hold new members, so the caller tests the variable again.
        """
        hop, far = self.tree.hop(link, variable), link.beyond(variable)
        self.steps.append(Follow(hop))
        items = self.tree.conditions(far, [link])
        if fork := self._fork(far, items):
            self._detour(far, fork)
        self.steps += during([item for item in items if isinstance(item, Bound)])
        for item in items:
            if item != fork and not isinstance(item, Bound):
                self._test(far, item)
        self.steps.append(Follow(hop.reverse()))
        return len(self.steps) - 1

    def _exclude(self, variable: str, item: Item, follow: int | None) -> bool:
        """Return whether an item negates an earlier set, and so became the Follow's exclusion."""
        if follow is None:
            return False
        dropped: list[Plan] = []
        item = item.negation or item if isinstance(item, Deferred) else item
        if isinstance(item, Among) and item.negated:
            dropped = [(Start(item.terms),)]
        elif isinstance(item, NotExists):
            dropped = self._readings(item.items, variable)
        for steps in dropped:
            if len(steps) <= follow and tuple(self.steps[: len(steps)]) == steps:
                return self._set_exclusion(follow, len(steps) - 1)
        return False

    def _differ(self, variable: str, item: VariableTest, follow: int | None) -> None:
        """Convert `?x != ?y`, which holds row by row, while an exclusion drops a whole set.

        The graph decides whether excluding the earlier set, or nothing, gives the query's results.
        """
        other = item.other if item.variable == variable else item.variable
        if other not in self._passed and other in self._ahead(variable):
            return
        if other not in self._passed or follow is None:
            raise NotConvertible("it compares two variables on different branches")
        earlier = self._passed[other]
        survivors = self._survivors(earlier)
        if not any(survivors) and self._set_exclusion(follow, earlier):
            return
        if not all(survivors):
            raise NotConvertible(f"{variable} != {other} drops only a part of an earlier set")

    def _ahead(self, variable: str) -> list[str]:
        """Return the variables between one variable and the root, which are yet to be passed."""
        route = self.tree.route(variable, self.tree.root)
        return [end for link in route for end in (link.subject, link.object) if end != variable]

    def _survivors(self, earlier: int) -> list[bool]:
        """Return, for each member also in an earlier set, if another of that set leads to it."""
        graph = self.tree.graph
        sets = run_steps(graph, self.steps)
        shared = graph.members(graph.intersect(sets[earlier], sets[-1]), _CHECKED_MEMBERS)
        if not shared.complete:
            raise NotConvertible("it compares two variables that share too many members")
        found = []
        for member in shared.items:
            alone = graph.select([member])
            without = (*sets[:earlier], graph.subtract(sets[earlier], alone))
            without = run_steps(graph, self.steps, without)
            found.append(graph.intersect(without[-1], alone).size > 0)
        return found

    def _set_exclusion(self, number: int, excluded: int) -> bool:
        """Give a step an exclusion if it is a Follow that has none, and return whether it was."""
        step = self.steps[number]
        if not isinstance(step, Follow) or step.exclude is not None:
            return False
        self.steps[number] = Follow(step.hop, excluded)
        return True
