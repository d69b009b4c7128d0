"""A plan's sets as clauses, step by step."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import assert_never

from hoptrail.graph.terms import Hop, Literal, Node, Term
from hoptrail.plans.queries.cypher.clauses import (
    NULL,
    Clause,
    EdgeRef,
    Members,
    NodeRef,
    Value,
    ValueRef,
    variables,
)
from hoptrail.plans.queries.cypher.conditions import Conditions
from hoptrail.plans.queries.cypher.patterns import Move, Patterns
from hoptrail.plans.queries.cypher.terms import Terms, date_part, name, not_null
from hoptrail.plans.queries.cypher.values import Values
from hoptrail.plans.queries.translating import (
    NEVER,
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
from hoptrail.plans.steps.running import run_steps
from hoptrail.plans.tables.expressions import Ends


class Sets:
    """Writes sets. Any method may raise `UntranslatableError`.

    Args:
        terms: Those of the query.
        plan_value: Returns the members of another plan, and the aggregate of them that it gives.
    """

    def __init__(self, terms: Terms, plan_value: Callable[[Plan], tuple[Members, Value]]) -> None:
        self._terms, self.patterns = terms, Patterns(terms)
        self.values = Values(terms, self.patterns, plan_value)
        self._conditions = Conditions(terms, self.patterns, self.values, self.members)

    def members(self, plan: Plan, count: int | None = None, is_main: bool = False) -> Members:
        """Return the set after a plan's first `count` steps, or after all, as new clauses.

        Args:
            plan: Its steps.
            count: How many of them to take.
            is_main: It is the plan that the whole query is for.
        """
        count = len(plan) if count is None else count
        members = self._after(plan, count, partial(self.members, plan, is_main=is_main))
        members.steps, members.again = plan[:count], partial(self.members, plan, count, is_main)
        members.is_vital = is_main and not any(
            (isinstance(step, Combine) and step.operation != "and")
            or (isinstance(step, Either) and isinstance(before, Top | TopBy))
            for before, step in pairwise(plan)
        )
        return members

    def _after(self, plan: Plan, count: int, after: Callable[[int], Members]) -> Members:
        match step := plan[count - 1]:
            case Start():
                return self._start(step, required_hop(plan))
            case Follow():
                members = self._holders(plan[0], step.hop) if count == 2 else None
                members = members or self._follow(after(count - 1), step.hop)
                if step.exclude is not None and self._excludes_any(plan[:count], step):
                    earlier = self._conditions.is_among(members.ref, plan[: step.exclude + 1])
                    members.keep(earlier.negated())
                return members
            case Group():
                return self._group(after(count - 1), step)
            case Combine("or"):
                members = self._all_like(after(count - 1), self.members(step.other))
                members.keep(self._conditions.is_among(members.ref, plan[:count]))
                return members
            case Combine(operation, other):
                members = self.ungrouped(
                    after(count - 1) if operation == "and" else self.members(other)
                )
                tested = other if operation == "and" else plan[: count - 1]
                members.keep(
                    self._conditions.is_among(members.ref, tested).negated(operation != "and")
                )
                return members
            case Keep() | During() | Match() | KeepIf() | Top() | TopBy() | Either():
                first, filters = filters_at_end(plan[:count])
                members = after(first)
                if not all(isinstance(one, Keep | During | Match) for one in filters):
                    self.values.settle(members)
                members.keep(any_of([self._conditions.test(members, one) for one in filters]))
                return members
            case Sort() | Column() | Everything() | Reduce() | Stop():
                return after(count - 1)
            case _:
                assert_never(step)

    def _excludes_any(self, steps: Plan, last: Follow) -> bool:
        """Return whether an exclusion drops anything. Ladybug errs on one of another label."""
        graph, sets = self._terms.graph, run_steps(self._terms.graph, steps)
        return sets[-1].size < graph.follow(sets[-2], last.hop).size

    def ungrouped(self, members: Members) -> Members:
        """Return the same members, whose groups are of no further use."""
        self.values.start(members, Ends())
        members.grouped = None
        return members

    def _start(self, start: Start, hop: Hop | None) -> Members:
        """Return a first set. Of nodes and literals, it keeps those that have a hop."""
        terms, graph = self._terms, self._terms.graph
        if start.instances:
            labels = terms.labels(start.terms)
            members = self._nodes(labels)
            if len(labels) != 1:
                members.keep(terms.is_a(members.ref, start.terms))
            return members
        known = [term for term in start.terms if graph.select([term]).size]
        literals = [term for term in known if isinstance(term, Literal)]
        nodes = [term for term in known if isinstance(term, Node)]
        if literals and nodes:
            if hop is None or hop.direction == "both":
                raise UntranslatableError("a set has both nodes and values")
            relation = graph.schema.relations.get(hop.relation)
            if not (relation and relation.literal and hop.direction == "backward"):
                literals = []
        if literals:
            return self._literals(literals)
        members = self._nodes(self._labels_of(nodes))
        members.keep(terms.is_any(members.ref, nodes))
        return members

    def _labels_of(self, nodes: Sequence[Term]) -> list[str]:
        """Return a label for each of some nodes, each once; or none if any node has none."""
        graph, labels = self._terms.graph, []
        for node in nodes:
            typing = map(Hop, graph.schema.type_relations[:1])
            types = (graph.members(graph.follow(graph.select([node]), h), 1).items for h in typing)
            found = [type.id.lstrip(":") for own in types for type in own if isinstance(type, Node)]
            if not found or found[0] not in self._terms.source.labels:
                return []
            labels += found
        return list(dict.fromkeys(labels))

    def _nodes(self, labels: Sequence[str]) -> Members:
        """Return all nodes of one label; or all nodes, which are to be kept to some labels."""
        source = self._terms.source
        namings = [source.labels[label] for label in labels] or [source.naming]
        node = self._terms.node(self._terms.merged(*namings))
        label = f":{name(labels[0])}" if len(labels) == 1 else ""
        return _matched(Move(node, f"({node.variable}{label})", (node.variable,)))

    def _literals(self, literals: list[Literal]) -> Members:
        """Return some literals, as the values of a property that has them all."""
        graph = self._terms.graph
        for hop in graph.hops(graph.select(literals[:1])):
            if all(is_value_of(graph, literal, hop.relation) for literal in literals):
                members = self._values_of(hop.relation)
                members.keep(self._terms.is_any(members.ref, literals))
                return members
        raise UntranslatableError("no one property has the values that a plan starts at")

    def _values_of(self, relation: str) -> Members:
        return self._follow(_matched(self.patterns.holders(relation)), Hop(relation))

    def _holders(self, start: object, hop: Hop) -> Members | None:
        """Return what has one of a start's values, if a hop leads back from a property."""
        relation = self._terms.graph.schema.relations.get(hop.relation)
        if not isinstance(start, Start) or start.instances or not (relation and relation.literal):
            return None
        if hop != Hop(hop.relation, "backward"):
            return None
        members = _matched(self.patterns.holders(hop.relation))
        members.keep(self._conditions.test(members, Keep((hop.reverse(),), "=", start.terms)))
        return members

    def _follow(self, members: Members, hop: Hop) -> Members:
        self.ungrouped(members)
        if not self.patterns.at_hand(members.ref, (hop,)):
            self.values.settle(members)
        members.ref, members.keys = self.patterns.walk(members, members.ref, (hop,)), None
        return members

    def _group(self, rows: Members, group: Group) -> Members:
        terms, keys, again = self._terms, self.values.settle(self.ungrouped(rows)), rows.again
        rows.again = lambda: self.ungrouped(again())
        end, dates = self.patterns.walk(rows, rows.ref, group.path), None
        if group.unit:
            dates = terms.value(end, "date")
            rows.keep(not_null(dates.text))
        if end is None or (dates and dates.text == NULL):
            rows.ref = None
            return rows
        if dates and group.unit:
            part, earliest = terms.variable("part"), terms.variable("day")
            items = {part: date_part(dates, group.unit).text, earliest: f"min({dates.text})"}
            rows.clauses.append(Clause(keys=keys, items=items))
            rows.keys, own, dates = [*keys, part], [part], replace(dates, text=earliest)
        else:
            end, rows.keys = self.patterns.once(rows, keys, end)
            own = variables(end)
        summing = Clause(keys=own, distinct=True)
        return Members([summing], end, own, grouped=rows, dates=dates, earlier=rows)

    def _all_like(self, first: Members, second: Members) -> Members:
        """Return all terms of the sort that two sets have."""
        one, other = self.ungrouped(first).ref, self.ungrouped(second).ref
        one, other = one or other, other or one
        if isinstance(one, NodeRef) and isinstance(other, NodeRef):
            node = self._terms.node(self._terms.merged(one.naming, other.naming))
            return _matched(Move(node, f"({node.variable})", (node.variable,)))
        if isinstance(one, EdgeRef) and isinstance(other, EdgeRef) and one.type == other.type:
            return _matched(self.patterns.edges(one.type))
        if (
            isinstance(one, ValueRef)
            and isinstance(other, ValueRef)
            and one.relation == other.relation
        ):
            self.values.settle(members := self._values_of(one.relation))
            return members
        if one is not None:
            raise UntranslatableError("a set has terms of several sorts")
        first.keep(NEVER)
        return first


def _matched(move: Move) -> Members:
    members = Members(
        [Clause(f"MATCH {move.pattern}", move.defines)], move.end, variables(move.end)
    )
    members.keep(move.test)
    return members
