"""Draw plans that have answers, over all of a graph's relations and every kind of step."""

from __future__ import annotations

import random
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

from hoptrail.graph.terms import Hop, Literal, Node, Term
from hoptrail.model.usage import named_terms
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.space import MAX_STEPS, ExclusionMode, PlanSpace
from hoptrail.plans.legal.states import LegalStep, State
from hoptrail.plans.steps import Follow, Keep, Reduce, Reduction, Start, Step, Stop
from hoptrail.policy.similarity import MANY_RELATIONS
from hoptrail.synthesis.condition_sampling import ConditionSampler
from hoptrail.synthesis.suitability import (
    fact_relations,
    is_symmetric,
    leads_to_mediator,
    named_objects,
    named_types,
    namesakes,
    single_hops,
)

MAX_ANSWERS = 300

_MAX_HOLDERS = 400
_MAX_TRIPLES = (
    3000  # triples that one step may use: a wider one is slow, and seldom what people ask
)
# The shares of one, two and three hops. Thousands of relations take all the time there is to cover.
_LENGTHS, _SHORT_LENGTHS = (0.42, 0.35, 0.23), (0.8, 0.17, 0.03)
_TYPE_START, _CONDITION, _LAST_CONDITION, _REDUCE = 0.14, 0.08, 0.22, 0.15


class PlanSampler:
    """Draws plans by random walks from a node, a value or a type."""

    def __init__(self, grammar: Grammar, exclusion_mode: ExclusionMode) -> None:
        self._grammar, self._graph = grammar, grammar.graph
        self._space, self._conditions = (
            PlanSpace(grammar, "", (), exclusion_mode),
            ConditionSampler(grammar),
        )
        schema = self._graph.schema
        self._large = len(schema.relations) > MANY_RELATIONS
        relations = fact_relations(schema)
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
            valued = state and any(isinstance(t, Literal) for t in named_terms(state.plan))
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
            state = self._follow(state, single_hops(self._grammar, state, not hops), rng)
        return None

    def _take(self, state: State, step: Step) -> State:
        return self._space.advance(state, LegalStep(step), 0)

    def _begin(self, rng: random.Random) -> State | None:
        if not any(self._weights):
            return None
        hop = rng.choices(self._hops, cum_weights=self._weights)[0]
        holders: Sequence[Term] = self._holders(hop)
        # Of two, the better connected: people ask about what is well known.
        term = max(rng.choices(holders, k=2), key=self._graph.degree) if holders else None
        terms = namesakes(self._graph, term)
        if not terms:
            return None
        state = self._take(self._space.root, Start(terms))
        wanted = {hop, self._grammar.equivalent(hop), Hop(hop.relation, "both")}
        offered = single_hops(self._grammar, state)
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
            named = named_objects(self._graph, self._graph.select([type_]), relation)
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
            step = self._conditions.step(state, rng)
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
                reductions: tuple[Reduction, ...] = ("minimum", "maximum", "sum", "average")
                step = Reduce(rng.choice(reductions[: 4 if kind == "number" else 2]), path)
            elif draw > 0.75 and state.arrival is not None:
                step = Reduce("exists")
                terms = namesakes(self._graph, rng.choice(self._graph.members(members, 20).items))
                if terms and isinstance(state.plan[-1], Follow) and rng.random() < 0.75:
                    state = self._take(state, Keep((), "=", terms))
        ended = self._take(state, step)
        found = ended.result.members if ended.result else None
        return ended if found is None or 0 < found.size <= MAX_ANSWERS else None
