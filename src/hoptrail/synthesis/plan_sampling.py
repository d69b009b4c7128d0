"""Draw plans that have answers, over all of a graph's relations and every kind of step."""

from __future__ import annotations

import random
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import accumulate, permutations

from hoptrail.english.words import END_RELATION, START_RELATION
from hoptrail.graph.literals.durations import duration_words
from hoptrail.graph.protocol import Handle
from hoptrail.graph.terms import Hop, Literal, Node, Path, Quantity, Term, ValueKind
from hoptrail.linking.text.durations import find_durations
from hoptrail.linking.text.quantities import find_quantities, whole_readings
from hoptrail.plans import steps
from hoptrail.plans.legal.conditions import Conditions
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.space import MAX_STEPS, ExclusionMode, PlanSpace, aggregates
from hoptrail.plans.legal.states import LegalStep, State
from hoptrail.plans.parts.paths import walk
from hoptrail.plans.steps import During, Follow, Keep, Reduce, Start, Step, Stop, Top, ValueOf
from hoptrail.policy.similarity import MANY_RELATIONS
from hoptrail.synthesis import suitability
from hoptrail.synthesis.suitability import is_symmetric, leads_to_mediator, named_types, namesakes

MAX_ANSWERS = 300

_MAX_HOLDERS = 400
_MAX_TRIPLES = 3000  # that one step may use: a wider one is slow, and seldom what people ask
# The shares of one, two and three hops. Thousands of relations take all the time there is to cover.
_LENGTHS, _SHORT_LENGTHS = (0.42, 0.35, 0.23), (0.8, 0.17, 0.03)
_TYPE_START, _CONDITION, _LAST_CONDITION, _REDUCE = 0.14, 0.08, 0.22, 0.15
_MAX_CHOICES = 30  # members or values to choose from
_COMPARISONS: tuple[steps.Test, ...] = ("<", "<", ">", ">", ">", "<=", ">=", "=")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class PlanSampler:
    """Draws plans by random walks from a node, a value or a type."""

    def __init__(self, grammar: Grammar, exclusion_mode: ExclusionMode) -> None:
        self._grammar, self._graph = grammar, grammar.graph
        self._space = PlanSpace(grammar, "", (), exclusion_mode)
        schema = self._graph.schema
        self._large = len(schema.relations) > MANY_RELATIONS
        relations = suitability.fact_relations(schema)
        self._hops = [Hop(r.id, way) for r in relations for way in ("forward", "backward")]
        self._weights = list(accumulate(map(self._popularity, self._hops)))
        self._holders = lru_cache(None)(lambda hop: self._graph.holders(hop, _MAX_HOLDERS))

    def _popularity(self, hop: Hop) -> float:
        """Return a first hop's weight. It grows slowly with use, so rare ones are drawn too."""
        relation = self._graph.schema.relations[hop.relation]
        owners = relation.sources if hop.direction == "forward" else relation.targets
        weight: float = (owners * relation.triples) ** (0.3 if self._large else 0.1)
        if hop.direction == "backward":
            weight *= 0.2 if relation.kind else 0.5 if self._large else 1
        return weight * (1 - self._grammar.unnamed(hop.reverse()))

    def sample(self, rng: random.Random, elaborate: bool = False) -> State | None:
        """Return a finished plan, or None where the walk came to nothing.

        An `elaborate` plan must do more than follow relations.
        """
        types = self._graph.schema.types
        hops = rng.choices((1, 2, 3), _SHORT_LENGTHS if self._large else _LENGTHS)[0]
        boost = 3.0 if elaborate else 1.0
        state: State | None
        if types and (rng.random() < _TYPE_START * boost or not any(self._weights)):
            type_ = types[int(len(types) * rng.random() ** 2)]
            state = self._take(self._space.root, Start((self._broader(type_, rng),), True))
            state, hops = self._with_conditions(state, 0.8, rng), rng.choice((0, 0, 0, 1))
            if len(state.plan) == 1:
                hops, boost = 0, 4.0
        else:
            state = self._begin(rng)
            # The hop from a value to whatever has it is often no more than a way to name that.
            valued = state and isinstance(state.plan[0].named_terms[0], Literal)
            hops -= not (valued and hops < 3 and rng.random() < 0.5)
        while state is not None and state.sets[-1].size and len(state.plan) < MAX_STEPS:
            passing = state.arrival is not None and leads_to_mediator(self._grammar, state.arrival)
            if state.arrival is not None:
                state = self._with_type(state, rng)
                chance = _CONDITION if hops or passing else _LAST_CONDITION
                state = self._with_conditions(state, boost * chance, rng)
            if not (hops or passing):
                ended = self._end(state, boost * _REDUCE, rng)
                plain = all(isinstance(s, Follow | Stop) for s in ended.plan[1:]) if ended else True
                return None if elaborate and plain else ended
            hops -= not passing
            state = self._follow(state, self._single_hops(state, not hops), rng)
        return None

    def _single_hops(self, state: State, to_types: bool = False) -> dict[Hop, int]:
        """Return the unrepeated hops that lead somewhere, with their triple counts."""
        schema = self._graph.schema
        typing = schema.type_relations
        return {
            hop: triples
            for hop, triples in self._grammar.available(state.sets[-1], state.arrival).hops.items()
            if triples
            and not hop.repeat
            and (hop.direction != "both" or schema.relations[hop.relation].symmetric)
            and hop.relation not in schema.subclass_relations
            and (hop.relation not in typing or (to_types and hop.direction == "forward"))
        }

    def _take(self, state: State, step: Step) -> State:
        return self._space.advance(state, LegalStep(step), 0)

    def _begin(self, rng: random.Random) -> State | None:
        if not any(self._weights):
            return None
        hop = rng.choices(self._hops, cum_weights=self._weights)[0]
        holders = self._holders(hop)
        # Of two, the better connected: people ask about what is well known.
        term = max(rng.choices(holders, k=2), key=self._graph.degree) if holders else None
        if not (terms := namesakes(self._graph, term)):
            return None
        state = self._take(self._space.root, Start(terms))
        wanted = {hop, self._grammar.equivalent(hop), Hop(hop.relation, "both")}
        offered = self._single_hops(state)
        return self._follow(state, {h: n for h, n in offered.items() if h in wanted}, rng)

    def _follow(self, state: State, hops: dict[Hop, int], rng: random.Random) -> State | None:
        narrow = [hop for hop, triples in hops.items() if triples <= _MAX_TRIPLES]
        if not narrow:
            return None
        typing = self._graph.schema.type_relations
        weights = [hops[hop] ** 0.2 * (0.3 if hop.relation in typing else 1) for hop in narrow]
        hop = rng.choices(narrow, weights)[0]
        offered = self._grammar.available(state.sets[-1], state.arrival).hops
        both, repeated = Hop(hop.relation, "both"), hop._replace(repeat=True)
        if both in offered and (is_symmetric(self._graph, hop) or rng.random() < 0.04):
            hop = both
        elif repeated in offered and rng.random() < (0.03 if self._large else 0.25):
            hop = repeated
        child = self._take(state, Follow(hop))
        return None if child.sets[-1] in state.sets else child

    def _broader(self, type_: Node, rng: random.Random) -> Node:
        for relation in self._graph.schema.subclass_relations:
            named = suitability.named_objects(self._graph, self._graph.select([type_]), relation)
            if named and rng.random() < 0.3:
                return self._broader(rng.choice(named), rng)
        return type_

    def _with_type(self, state: State, rng: random.Random) -> State:
        """Sometimes keep one type, where the members are of several."""
        types = named_types(self._graph, state.sets[-1])
        if len(types) > 1 and rng.random() < 0.4:
            kept = self._take(state, Keep((), "is a", (self._broader(rng.choice(types), rng),)))
            if 0 < kept.sets[-1].size < state.sets[-1].size:
                return kept
        return state

    def _with_conditions(self, state: State, chance: float, rng: random.Random) -> State:
        while rng.random() < chance and len(state.plan) < MAX_STEPS - 1:
            step = self._condition(state, rng)
            if step is not None and step not in state.plan:
                child = self._take(state, step)
                state = child if child.sets[-1].size else state
            chance *= 0.35
        return state

    def _end(self, state: State, chance: float, rng: random.Random) -> State | None:
        members = state.sets[-1]
        step: Step = Stop()
        if rng.random() < chance or members.size > MAX_ANSWERS:
            valued = self._grammar.available(members, state.arrival).valued
            paths = [(path, kind) for path, kind in valued if len(path) == 1]
            draw, step = rng.random(), Reduce("count")
            if draw < 0.3 and paths and members.size > 1:
                path, kind = rng.choice(paths)
                step = rng.choice(aggregates(path, kind)).step
            elif draw > 0.75 and state.arrival is not None:
                step = Reduce("exists")
                terms = namesakes(self._graph, rng.choice(self._graph.members(members, 20).items))
                if terms and isinstance(state.plan[-1], Follow) and rng.random() < 0.75:
                    state = self._take(state, Keep((), "=", terms))
        ended = self._take(state, step)
        found = ended.result.members if ended.result else None
        return ended if found is None or 0 < found.size <= MAX_ANSWERS else None

    def _condition(self, state: State, rng: random.Random) -> Step | None:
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
        hops = [hop for hop in self._single_hops(state) if self._leads_onward(state, hop)]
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
        if not terms or relation.label or relation.kind or terms == start.named_terms:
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
            if (
                kind == other != "duration"
                and START_RELATION.search(words[0])
                and END_RELATION.search(words[1])
            ):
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
        if kind == "duration":
            text = duration_words(value.low)
            lengths = find_durations(text, find_quantities(text))
            return lengths[0].quantity if lengths else None
        text = value.text
        if kind == "date" and abs(value.low) < 3e10:
            day = _EPOCH + timedelta(seconds=value.low)
            text = rng.choice((f"{day.year}", f"{day.year}", f"{day:%B %Y}", f"{day:%Y-%m-%d}"))
        readings = whole_readings(text, find_quantities(text, self._graph.schema.day_first))
        return next((quantity for quantity in readings if quantity.kind == kind), None)
