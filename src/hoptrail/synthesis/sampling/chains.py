"""Draw plans that walk along relations, mostly from a name, and end with a set or one value."""

from __future__ import annotations

import random

from hoptrail.graph.terms import Literal
from hoptrail.plans.legal.listing import MAX_STEPS, aggregates
from hoptrail.plans.legal.states import State
from hoptrail.plans.steps import Follow, Keep, Reduce, Start, Step, Stop
from hoptrail.synthesis.sampling.conditions import ConditionSampler
from hoptrail.synthesis.sampling.walker import Walker
from hoptrail.synthesis.suitability import leads_to_mediator, named_types, namesakes

MAX_ANSWERS = 300

# The shares of one, two and three hops. Thousands of relations take all the time there is to cover.
_LENGTHS, _SHORT_LENGTHS = (0.42, 0.35, 0.23), (0.8, 0.17, 0.03)
_TYPE_START, _CONDITION, _LAST_CONDITION, _REDUCE = 0.14, 0.08, 0.22, 0.15


class ChainSampler:
    """Draws one question's plan by a random walk from a node, a value or a type."""

    def __init__(self, walker: Walker, conditions: ConditionSampler, rng: random.Random) -> None:
        self._walker, self._grammar, self._graph = walker, walker.grammar, walker.graph
        self._conditions, self._rng = conditions, rng

    def sample(self, elaborate: bool) -> State | None:
        """Return a finished plan, or None where the walk came to nothing.

        An `elaborate` plan must do more than follow relations.
        """
        rng, walker, types = self._rng, self._walker, self._graph.schema.types
        hops = rng.choices((1, 2, 3), _SHORT_LENGTHS if walker.large else _LENGTHS)[0]
        boost = 3.0 if elaborate else 1.0
        state: State | None
        if types and (rng.random() < _TYPE_START * boost or not walker.can_begin):
            type_ = types[int(len(types) * rng.random() ** 2)]
            state = walker.take(None, Start((walker.broader(type_, rng),), True))
            state, hops = self._narrowed(state, 0.8), rng.choice((0, 0, 0, 1))
            if len(state.plan) == 1:
                hops, boost = 0, 4.0
        else:
            state = walker.begin(rng)
            # The hop from a value to whatever has it is often no more than a way to name that.
            valued = state and isinstance(state.plan[0].named_terms[0], Literal)
            hops -= not (valued and hops < 3 and rng.random() < 0.5)
        while state is not None and state.sets[-1].size and len(state.plan) < MAX_STEPS:
            passing = state.arrival is not None and leads_to_mediator(self._grammar, state.arrival)
            if state.arrival is not None:
                chance = _CONDITION if hops or passing else _LAST_CONDITION
                state = self._narrowed(self._with_type(state), boost * chance)
            if not (hops or passing):
                ended = self._end(state, boost * _REDUCE)
                plain = all(isinstance(s, Follow | Stop) for s in ended.plan[1:]) if ended else True
                return None if elaborate and plain else ended
            hops -= not passing
            state = walker.follow(state, walker.single_hops(state, not hops), rng)
        return None

    def _narrowed(self, state: State, chance: float) -> State:
        return self._conditions.narrowed(state, chance, self._conditions.in_chains)

    def _with_type(self, state: State) -> State:
        """Sometimes keep one type, where the members are of several."""
        rng, types = self._rng, named_types(self._graph, state.sets[-1])
        if len(types) > 1 and rng.random() < 0.4:
            type_ = self._walker.broader(rng.choice(types), rng)
            kept = self._walker.take(state, Keep((), "is a", (type_,)))
            if 0 < kept.sets[-1].size < state.sets[-1].size:
                return kept
        return state

    def _end(self, state: State, chance: float) -> State | None:
        rng, members, identifiers = self._rng, state.sets[-1], self._walker.attributes.identifiers
        step: Step = Stop()
        if rng.random() < chance or members.size > MAX_ANSWERS:
            valued = self._grammar.available(members, state.arrival).valued
            paths = [(path, kind) for path, kind in valued if len(path) == 1]
            paths = [entry for entry in paths if entry[0][0].relation not in identifiers]
            draw, step = rng.random(), Reduce("count")
            if draw < 0.3 and paths and members.size > 1:
                step = rng.choice(aggregates(*rng.choice(paths))).step
            elif draw > 0.75 and state.arrival is not None:
                step = Reduce("exists")
                terms = namesakes(self._graph, rng.choice(self._graph.members(members, 20).items))
                named = terms and self._graph.value(terms[0]) is None  # else it reads as a quantity
                if named and isinstance(state.plan[-1], Follow) and rng.random() < 0.75:
                    state = self._walker.take(state, Keep((), "=", terms))
        ended = self._walker.take(state, step)
        found = ended.result.members if ended.result else None
        return ended if found is None or 0 < found.size <= MAX_ANSWERS else None
