"""Draw a condition on a set, with values that its members really have."""

from __future__ import annotations

import random
from datetime import UTC, datetime, timedelta
from itertools import permutations

from hoptrail.english.words import END_RELATION, START_RELATION
from hoptrail.graph.protocol import Handle
from hoptrail.graph.terms import Hop, Literal, Node, Path, Quantity, Term, ValueKind
from hoptrail.linking.text.quantities import find_quantities, whole_readings
from hoptrail.plans.execution import walk
from hoptrail.plans.legal.conditions import Conditions
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.states import State
from hoptrail.plans.steps import During, Follow, Keep, Start, Step, Test, Top, ValueOf
from hoptrail.synthesis.suitability import namesakes, single_hops

_MAX_CHOICES = 30  # members or values to choose from
_COMPARISONS: tuple[Test, ...] = ("<", "<", ">", ">", ">", "<=", ">=", "=")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class ConditionSampler:
    """Draws Keep, During and Top steps."""

    def __init__(self, grammar: Grammar) -> None:
        self._grammar, self._graph = grammar, grammar.graph

    def step(self, state: State, rng: random.Random) -> Step | None:
        """Draw a condition on a state's set. Return None if the drawn kind does not suit it."""
        members = state.sets[-1]
        if members.size < 2 or isinstance(self._graph.members(members, 1).items[0], Literal):
            return None
        valued = self._grammar.available(members, state.arrival).valued
        conditions = Conditions(self._grammar, members, state.arrival)
        ranked = any(isinstance(step, Top) for step in state.plan)
        draw = rng.random()
        if valued and draw < 0.25:
            near = [entry for entry in valued if len(entry[0]) == 1]
            path, kind = rng.choice(near if near and rng.random() < 0.9 else valued)
            return self._period(members, near, rng) or self._comparison(members, path, kind, rng)
        if 0.25 <= draw < 0.5 and not ranked:
            return self._top(conditions, members.size, rng)
        if 0.5 <= draw < 0.58:
            keeps = (legal.step for legal in conditions.presence() if isinstance(legal.step, Keep))
            tests = [keep for keep in keeps if self._leads_onward(state, keep.path[0])]
            return rng.choice(tests) if tests else None
        return self._equality(state, rng)

    def _leads_onward(self, state: State, hop: Hop) -> bool:
        back = self._grammar.reverse_hops(state.arrival) if state.arrival else ()
        return hop not in back and hop.direction != "both"

    def _top(self, conditions: Conditions, size: int, rng: random.Random) -> Step | None:
        orders = [s.step.order for s in conditions.superlatives() if isinstance(s.step, Top)]
        if not orders:
            return None
        weights = [
            (4 if order.by == "value" else 1)
            * (2 if order.descending else 1)
            / len(order.path) ** 4
            for order in orders
        ]
        order, place, draw = rng.choices(orders, weights)[0], rng.randint(2, 5), rng.random()
        if draw < 0.25 and place < size:
            return Top(order, place if draw < 0.1 else 1, place)
        return Top(order)

    def _equality(self, state: State, rng: random.Random) -> Step | None:
        graph, start = self._graph, state.plan[0]
        hops = [hop for hop in single_hops(self._grammar, state) if self._leads_onward(state, hop)]
        if not hops:
            return None
        path: Path = (rng.choice(hops),)
        end = self._any(graph.follow(state.sets[-1], path[0]), rng)
        if isinstance(end, Node) and not graph.name(end):
            onward = [h for h in graph.hops(graph.select([end])) if h.direction == "forward"]
            onward = [h for h in onward if h.relation not in graph.schema.type_relations]
            if not onward:
                return None
            path += (rng.choice(onward),)
            end = self._any(graph.follow(graph.select([end]), path[1]), rng)
        terms = namesakes(graph, end)
        relation = graph.schema.relations[path[-1].relation]
        if not terms or relation.label or relation.kind or terms == getattr(start, "terms", ()):
            return None
        if len(path) == 1 and rng.random() < 0.12:
            return Keep(path, "!=", terms)
        # "Every X whose R is Y" is a plan that starts at Y.
        every = isinstance(start, Start) and start.instances
        if every and all(isinstance(step, Follow) for step in state.plan[1:]):
            return None
        return Keep(path, "=", terms)

    def _any(self, members: Handle, rng: random.Random) -> Term | None:
        terms = self._graph.members(members, _MAX_CHOICES).items
        return rng.choice(terms) if terms else None

    def _comparison(
        self, members: Handle, path: Path, kind: ValueKind, rng: random.Random
    ) -> Step | None:
        if len(path) == 1 and rng.random() < 0.15:
            terms = namesakes(self._graph, self._any(members, rng))
            return Keep(path, rng.choice(("<", ">")), ValueOf(terms)) if terms else None
        quantity = self._quantity(members, path, kind, rng)
        return Keep(path, rng.choice(_COMPARISONS), quantity) if quantity else None

    def _period(
        self, members: Handle, valued: list[tuple[Path, ValueKind]], rng: random.Random
    ) -> Step | None:
        relations = self._graph.schema.relations
        for ((begin,), kind), ((end,), other) in permutations(valued, 2):
            words = relations[begin.relation].words, relations[end.relation].words
            if kind == other and START_RELATION.search(words[0]) and END_RELATION.search(words[1]):
                when = self._quantity(members, (begin,), kind, rng)
                return During(begin, end, when) if when and rng.random() < 0.7 else None
        return None

    def _quantity(
        self, members: Handle, path: Path, kind: ValueKind, rng: random.Random
    ) -> Quantity | None:
        """Draw a member's value, as a question would state it and linking would read it."""
        term = self._any(walk(self._graph, members, path), rng)
        value = self._graph.value(term) if term else None
        if value is None or value.kind != kind:
            return None
        text = value.text
        if kind == "date" and abs(value.low) < 3e10:
            day = _EPOCH + timedelta(seconds=value.low)
            text = rng.choice((f"{day.year}", f"{day.year}", f"{day:%B %Y}", f"{day:%Y-%m-%d}"))
        readings = whole_readings(text, find_quantities(text, self._graph.schema.day_first))
        return next((quantity for quantity in readings if quantity.kind == kind), None)
