"""The stored triples that support a plan's answers, found by pruning back from the final set."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import cast

from hoptrail.graph.protocol import Graph, Handle, Listing
from hoptrail.graph.terms import Comparison, Hop, Path, Quantity, Triple, ValueKind
from hoptrail.plans.execution import Result, instances_of, path_kind, reverse, walk
from hoptrail.plans.steps import During, Follow, Keep, Plan, Reduce, Start, Step, Top, ValueOf

_Leg = tuple[Handle, Hop, Handle]  # one use of a hop, from sources to targets


def evidence(graph: Graph, plan: Plan, result: Result, limit: int = 200) -> Listing[Triple]:
    """The triples on the way to the answers, and on the side paths that chose them.

    An absence (`!=`, `has not`, an exclusion) has no triple. Where there are more than `limit`,
    the listing is incomplete, and holds one whole trail for each of the first-ranked answers.
    """
    supporters = _supporters(graph, plan[-1], result)
    everything = _Trail(graph, single=False).triples(plan, result, supporters, limit)
    if everything.complete:
        return everything
    order = plan[-2].order if isinstance(plan[-2], Top) else None
    kept: dict[Triple, None] = {}
    for member in graph.members(supporters, limit, order).items:
        trail = _Trail(graph, single=True).triples(plan, result, graph.select([member]), limit)
        longer = kept | dict.fromkeys(trail.items)
        if len(longer) > limit:
            break
        kept = longer
    return Listing(list(kept), False)


def _supporters(graph: Graph, last: Step, result: Result) -> Handle:
    """The members of the last set that the answers come from."""
    members = result.sets[-1]
    if not isinstance(last, Reduce) or not last.path:
        return members
    ends = _reduced_values(graph, last, result, members)
    return graph.intersect(members, walk(graph, ends, reverse(last.path)))


def _reduced_values(graph: Graph, step: Reduce, result: Result, members: Handle) -> Handle:
    if result.members is not None:
        return result.members
    return _of_kind(graph, walk(graph, members, step.path), "number")


def _of_kind(graph: Graph, handle: Handle, kind: ValueKind) -> Handle:
    least = graph.extreme(handle, kind, largest=False)
    return graph.compare(handle, ">=", least) if least else graph.select(())


class _Trail:
    """Collects legs from the answers back to the start: all of them, or one `single` way."""

    def __init__(self, graph: Graph, single: bool) -> None:
        self._graph, self._single = graph, single
        self._legs: list[_Leg] = []

    def triples(self, plan: Plan, result: Result, members: Handle, limit: int) -> Listing[Triple]:
        """The support for some members of the last set, in the order of the steps."""
        graph, last = self._graph, plan[-1]
        if isinstance(last, Reduce) and last.path:
            self._side(members, last.path, _reduced_values(graph, last, result, members))
        for number in reversed(range(len(result.sets))):
            if not members.size:
                break
            step = plan[number]
            if isinstance(step, Follow):
                members = self._hop(result.sets[number - 1], step.hop, members)
            else:
                self._choice(members, step)
        found: dict[Triple, None] = {}
        for sources, hop, targets in reversed(self._legs):
            listing = graph.edges(sources, hop, targets, limit)
            found |= dict.fromkeys(listing.items)
            if len(found) > limit or not listing.complete:
                return Listing(list(found)[:limit], False)
        return Listing(list(found), True)

    def _choice(self, members: Handle, step: Step) -> None:
        """Why a step that does not move chose these members."""
        graph = self._graph
        match step:
            case Start(types, True):
                self._typing(members, graph.select(types))
            case Keep(test=test) if test not in ("!=", "has not"):
                self._condition(members, step)
            case During(begin, end, when):
                if end:
                    self._condition(members, Keep((end,), ">=", when))
                if begin:
                    self._condition(members, Keep((begin,), "<=", when))
            case Top(order):
                ends = walk(graph, members, order.path)
                if order.by != "count":
                    ends = _of_kind(graph, ends, order.kind)
                if order.by == "value":
                    ends = self._keys(members, step, ends)
                self._side(members, order.path, ends)

    def _keys(self, members: Handle, step: Top, values: Handle) -> Handle:
        """The values that are no worse than every member's best."""
        graph, order = self._graph, step.order
        last = graph.top(members, order, members.size, members.size)
        worst = graph.extreme(walk(graph, last, order.path), order.kind, order.descending)
        return graph.compare(values, ">=" if order.descending else "<=", worst) if worst else values

    def _condition(self, members: Handle, step: Keep) -> None:
        graph, path, operand = self._graph, step.path, step.operand
        ends, test = walk(graph, members, path), cast("Comparison", step.test)
        if isinstance(operand, Quantity):
            ends = graph.compare(ends, test, operand)
        elif isinstance(operand, ValueOf):
            others = graph.select(operand.terms)
            theirs = walk(graph, others, path)
            if test == "=":
                ends = theirs = self._narrow(graph.intersect(ends, theirs))
            elif bound := graph.extreme(theirs, path_kind(graph, path), test in ("<", "<=")):
                ends, theirs = graph.compare(ends, test, bound), graph.compare(theirs, "=", bound)
            self._side(others, path, theirs)
        elif operand is not None and step.test == "is a":
            types = graph.select(operand)
            ends = self._narrow(graph.intersect(ends, instances_of(graph, types)))
            self._typing(ends, types)
        elif operand is not None:
            ends = graph.select(operand)
        self._side(members, path, ends)

    def _side(self, members: Handle, path: Path, ends: Handle) -> None:
        layers = [members]
        for hop in path:
            layers.append(self._graph.follow(layers[-1], hop))
        ends = self._narrow(self._graph.intersect(layers.pop(), ends))
        for layer, hop in zip(reversed(layers), reversed(path), strict=True):
            ends = self._hop(layer, hop, ends)

    def _typing(self, members: Handle, types: Handle) -> None:
        graph, schema = self._graph, self._graph.schema
        broader = [Hop(relation) for relation in schema.subclass_relations]
        typed = [Hop(relation) for relation in schema.type_relations]
        subtypes = self._layers(types, [hop.reverse() for hop in broader])
        own = self._narrow(graph.intersect(self._step(members, typed), self._union(subtypes)))
        self._repeated(graph.subtract(own, types), broader, types)
        self._legs += [(members, hop, own) for hop in typed]

    def _hop(self, sources: Handle, hop: Hop, targets: Handle) -> Handle:
        """Record how the hop leads to the targets, and return the sources that it leads from."""
        if hop.repeat:
            return self._repeated(sources, [Hop(hop.relation, hop.direction)], targets)
        return self._once(sources, [hop], targets)

    def _once(self, sources: Handle, hops: Sequence[Hop], targets: Handle) -> Handle:
        before = self._step(targets, [hop.reverse() for hop in hops])
        sources = self._narrow(self._graph.intersect(sources, before))
        self._legs += [(sources, hop, targets) for hop in hops]
        return sources

    def _repeated(self, sources: Handle, hops: Sequence[Hop], targets: Handle) -> Handle:
        graph, layers = self._graph, self._layers(sources, hops)
        if self._single:  # a shortest way: back through the layers, from the first that arrives
            for depth, layer in enumerate(layers):
                if (arrived := graph.intersect(self._step(layer, hops), targets)).size:
                    targets = self._narrow(arrived)
                    for earlier in reversed(layers[: depth + 1]):
                        targets = self._once(earlier, hops, targets)
                    return targets
            return graph.select(())
        onward = self._union(self._layers(targets, [hop.reverse() for hop in hops]))
        return graph.intersect(sources, self._once(self._union(layers), hops, onward))

    def _layers(self, start: Handle, hops: Sequence[Hop]) -> list[Handle]:
        """The terms at each distance from the start, by any of the hops."""
        layers, seen = [start], start
        while (fresh := self._graph.subtract(self._step(layers[-1], hops), seen)).size:
            layers.append(fresh)
            seen = self._graph.union(seen, fresh)
        return layers

    def _step(self, handle: Handle, hops: Sequence[Hop]) -> Handle:
        return self._union([self._graph.follow(handle, hop) for hop in hops])

    def _union(self, handles: Sequence[Handle]) -> Handle:
        return functools.reduce(self._graph.union, handles) if handles else self._graph.select(())

    def _narrow(self, handle: Handle) -> Handle:
        if self._single and handle.size > 1:
            return self._graph.select(self._graph.members(handle, 1).items)
        return handle
