"""Draw a step that narrows a set, with values that its members really have."""

from __future__ import annotations

import random
import re
from datetime import UTC, datetime, timedelta
from itertools import permutations

from hoptrail.graph.protocol import Handle
from hoptrail.graph.terms import Hop, Literal, Node, Path, Quantity, Term, ValueKind
from hoptrail.linking.text.quantities import find_quantities
from hoptrail.plans.execution import walk
from hoptrail.plans.legal.conditions import Conditions
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.states import State
from hoptrail.plans.steps import During, Follow, Keep, Start, Step, Test, Top, ValueOf

_SHOWN = 30  # members or values to choose from
_LONGEST_NAME, _MOST_NAMESAKES = 60, 4
_COMPARISONS: tuple[Test, ...] = ("<", "<", ">", ">", ">", "<=", ">=", "=")
_BEGINS = re.compile(r"\b(start|begin|began|from|since|open)")
_ENDS = re.compile(r"\b(end|to\b|until|finish|clos|expir)")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def plain_hops(grammar: Grammar, state: State, typing: bool) -> dict[Hop, int]:
    """The single hops that lead somewhere, with their triples. `typing`: also to the types."""
    schema = grammar.graph.schema
    return {
        hop: triples
        for hop, triples in grammar.available(state.sets[-1], state.arrival).hops.items()
        if triples
        and not hop.repeat
        and (hop.direction != "both" or schema.relations[hop.relation].symmetric)
        and hop.relation not in schema.subclass_relations
        and (hop.relation not in schema.type_relations or (typing and hop.direction == "forward"))
    }


class ConditionSampler:
    """Draws Keep, During and Top steps."""

    def __init__(self, grammar: Grammar) -> None:
        self._grammar, self._graph = grammar, grammar.graph

    def named(self, term: Term) -> tuple[Term, ...]:
        """What the term's name would stand for in a question; nothing if it has no usable one."""
        name = self._graph.name(term) or ""
        if not 1 < len(name) <= _LONGEST_NAME or not name.isprintable():
            return ()
        terms = tuple(t for t in self._graph.names.exact(name) if type(t) is type(term))
        return terms if term in terms and len(terms) <= _MOST_NAMESAKES else ()

    def types(self, members: Handle) -> list[Node]:
        """The named types that some of the members have."""
        graph, schema = self._graph, self._graph.schema
        found = (graph.follow(members, Hop(relation)) for relation in schema.type_relations)
        return [
            node
            for types in found
            for node in graph.members(types, _SHOWN).items
            if isinstance(node, Node) and graph.name(node) and node not in schema.hidden_types
        ]

    def step(self, state: State, rng: random.Random) -> Step | None:
        """None where the kind that was drawn does not suit the set."""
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
            tests = [o.step for o in conditions.presence() if self._outward(state, o.step)]
            return rng.choice(tests) if tests else None
        return self._equality(state, rng)

    def _outward(self, state: State, step: Step) -> bool:
        back = self._grammar.reverse_hops(state.arrival) if state.arrival else ()
        hop = step.path[0] if isinstance(step, Keep) else None
        return hop is not None and hop not in back and hop.direction != "both"

    def _top(self, conditions: Conditions, size: int, rng: random.Random) -> Step | None:
        tops = [option.step for option in conditions.superlatives()]
        orders = [top.order for top in tops if isinstance(top, Top)]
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
        plain = plain_hops(self._grammar, state, False)
        hops = [hop for hop in plain if self._outward(state, Keep((hop,), "has"))]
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
        terms = self.named(end) if end else ()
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
        terms = self._graph.members(members, _SHOWN).items
        return rng.choice(terms) if terms else None

    def _comparison(
        self, members: Handle, path: Path, kind: ValueKind, rng: random.Random
    ) -> Step | None:
        if len(path) == 1 and rng.random() < 0.15:
            other = self._any(members, rng)
            terms = self.named(other) if other else ()
            return Keep(path, rng.choice(("<", ">")), ValueOf(terms)) if terms else None
        quantity = self._quantity(members, path, kind, rng)
        return Keep(path, rng.choice(_COMPARISONS), quantity) if quantity else None

    def _period(
        self, members: Handle, valued: list[tuple[Path, ValueKind]], rng: random.Random
    ) -> Step | None:
        relations = self._graph.schema.relations
        for ((begin,), kind), ((end,), other) in permutations(valued, 2):
            words = relations[begin.relation].words, relations[end.relation].words
            if kind == other and _BEGINS.search(words[0]) and _ENDS.search(words[1]):
                when = self._quantity(members, (begin,), kind, rng)
                return During(begin, end, when) if when and rng.random() < 0.7 else None
        return None

    def _quantity(
        self, members: Handle, path: Path, kind: ValueKind, rng: random.Random
    ) -> Quantity | None:
        """One of the members' values, as a question would state it and linking would read it."""
        term = self._any(walk(self._graph, members, path), rng)
        value = self._graph.value(term) if term else None
        if value is None or value.kind != kind:
            return None
        text = value.text
        if kind == "date" and abs(value.low) < 3e10:
            day = _EPOCH + timedelta(seconds=value.low)
            text = rng.choice((f"{day.year}", f"{day.year}", f"{day:%B %Y}", f"{day:%Y-%m-%d}"))
        readings = find_quantities(text, self._graph.schema.day_first, lambda: range(0))
        whole = (r.quantity for r in readings if r.span == (0, len(text)) and not r.ordinal)
        return next((quantity for quantity in whole if quantity.kind == kind), None)
