"""Draw the set that a question about records is about: all of a type, or some of them."""

from __future__ import annotations

import random

from hoptrail.graph.terms import Literal, Path, Term
from hoptrail.plans.legal.states import State
from hoptrail.plans.parts.paths import reverse, walk
from hoptrail.plans.steps import Combine, Follow, Keep, KeepIf, Reduce, Start
from hoptrail.plans.steps.reduce import Reduction
from hoptrail.plans.tables.expressions import PlanValue
from hoptrail.synthesis.sampling.conditions import ConditionSampler
from hoptrail.synthesis.sampling.walker import DeadEnd, Walker, pick
from hoptrail.synthesis.suitability import leads_to_mediator, namesakes

_TRIES = 6
_COMPARED: tuple[Reduction, ...] = ("average", "average", "maximum", "minimum")


class RecordSampler:
    """Draws sets of like things for one question. A method may raise `DeadEnd`."""

    def __init__(self, walker: Walker, conditions: ConditionSampler, rng: random.Random) -> None:
        self._walker, self._graph = walker, walker.graph
        self._conditions, self._rng = conditions, rng

    def members(self, whole: float) -> State:
        """Return an unfinished plan whose set has several members.

        Args:
            whole: The chance that they are all of a type. In a graph without types they never are.
        """
        rng, every = self._rng, self.every()
        if rng.random() < whole:
            return every
        if every.arrival is not None:
            return self._conditions.narrowed(every, 0.2, self._conditions.in_records)
        kinds = (self.narrowed, self.having, self._against_others, self._all_but)
        state = rng.choices(kinds, (48, 44, 3, 5))[0](every)
        if state.arrival is not None and isinstance(state.plan[-1], Follow):
            state = self._conditions.narrowed(state, 0.3, self._conditions.in_records)
        if state.sets[-1].size < 2:
            raise DeadEnd
        return state

    def every(self) -> State:
        """Return all of a type or, in a graph without types, some neighbours of a named term."""
        rng, walker, types = self._rng, self._walker, self._graph.schema.types
        if types:
            type_ = walker.broader(types[int(len(types) * rng.random() ** 1.3)], rng)
            state: State | None = walker.take(None, Start((type_,), True))
        else:
            state = walker.begin(rng)
        if state is None or state.sets[-1].size < 2:
            raise DeadEnd
        first = self._graph.members(state.sets[-1], 1).items[0]
        if state.arrival and leads_to_mediator(walker.grammar, state.arrival):
            raise DeadEnd
        if isinstance(first, Literal) or (not self._graph.name(first) and rng.random() < 0.6):
            raise DeadEnd
        return state

    def two(self) -> tuple[State, State]:
        """Return plans that start at two named members of one type."""
        members = self._rng.sample(self._listed(self.every()), 2)
        first, second = (namesakes(self._graph, member) for member in members)
        if not (first and second) or first == second:
            raise DeadEnd
        return self._walker.take(None, Start(first)), self._walker.take(None, Start(second))

    def narrowed(self, state: State) -> State:
        """Return a state with at least one more condition, which drops some members."""
        for _ in range(_TRIES):
            child = self._conditions.narrowed(state, 0.6, self._conditions.in_records)
            if child.sets[-1].size < state.sets[-1].size:
                return child
        raise DeadEnd

    def having(self, every: State) -> State:
        """Return the members that have some value or neighbour, by a plan that starts there."""
        path = self._path_to_names(every)
        terms = self._end_of(every, path)
        if self._rng.random() < 0.12:  # "X or Y"
            terms = tuple(dict.fromkeys(terms + self._end_of(every, path)))
        return self._back_from(terms, path, every)

    def both(self) -> State:
        """Return what two sets of like things have in common, or what has two named things."""
        rng, walker, every = self._rng, self._walker, self.every()
        if every.arrival is not None:
            raise DeadEnd
        if rng.random() < 0.5:
            path = self._path_through_many(every)
            some = walker.take(None, Start((pick(rng, self._listed(every)),)))
            sides = [self._back_from(self._end_of(some, path), path, every) for _ in "ab"]
        else:
            key = pick(rng, [path for path in walker.attributes.of(every).keys if len(path) == 1])
            sides = [
                walker.take(every, keep, Follow(key[0])) for keep in self._conditions.opposed(every)
            ]
        if sides[0].plan == sides[1].plan:
            raise DeadEnd
        return walker.take(sides[0], Combine("and", sides[1].plan))

    def _listed(self, state: State) -> list[Term]:
        return self._graph.members(state.sets[-1], 20).items

    def _all_but(self, every: State) -> State:
        """Return the members that no neighbour of some description leads to."""
        rng, walker = self._rng, self._walker
        if rng.random() < 0.5:
            path = self._path_through_many(every)
            dropped = self._back_from(self._end_of(every, path), path, every)
        else:
            (hop,) = pick(rng, walker.attributes.of(every).many)
            if (type_ := walker.grammar.target_type(hop)) is None:
                raise DeadEnd
            others = self._conditions.comparison(walker.take(None, Start((type_,), True)))
            dropped = self._followed(others, (hop.reverse(),))
        if not dropped.sets[-1].size:
            raise DeadEnd
        return walker.take(dropped, Combine("all but", every.plan))

    def _against_others(self, every: State) -> State:
        """Return the members whose amount passes the average or the extreme of some of them."""
        rng, walker = self._rng, self._walker
        path = pick(rng, walker.attributes.of(every).amounts)
        key = pick(rng, [key for key in walker.attributes.of(every).keys if key != path])
        if walker.values(key).kind:
            raise DeadEnd
        some = Keep(key, "=", self._end_of(every, key))
        others = (*every.plan, some, Reduce(rng.choice(_COMPARED), path))
        test = KeepIf(walker.values(path), rng.choice((">", ">", "<")), PlanValue(others))
        return walker.take(every, test)

    def _path_to_names(self, every: State) -> Path:
        rng, attributes, draw = self._rng, self._walker.attributes.of(every), self._rng.random()
        if draw < 0.25:
            return self._path_through_many(every)
        if draw < 0.35:
            return pick(rng, attributes.many)
        near = [path for path in attributes.keys if len(path) == 1]
        return pick(rng, near if near and draw < 0.8 else attributes.keys)

    def _path_through_many(self, every: State) -> Path:
        attributes = self._walker.attributes
        path = pick(self._rng, attributes.of(every).many)
        return path + pick(self._rng, [x for x in attributes.beyond(path[0]).keys if len(x) == 1])

    def _end_of(self, state: State, path: Path) -> tuple[Term, ...]:
        """Return the namesakes of one end of a path. A node's name stands for the node."""
        end = self._walker.any_of(walk(self._graph, state.sets[-1], path), self._rng)
        if self._walker.name_relations.get(path[-1].relation) or not (
            terms := namesakes(self._graph, end)
        ):
            raise DeadEnd
        return terms

    def _back_from(self, terms: tuple[Term, ...], path: Path, every: State) -> State:
        state = self._followed(self._walker.take(None, Start(terms)), reverse(path))
        if self._graph.subtract(state.sets[-1], every.sets[-1]).size:  # others have it too
            return self._walker.take(state, Keep((), "is a", every.plan[0].named_terms))
        return state

    def _followed(self, state: State, path: Path) -> State:
        for hop in path:
            offered = list(self._walker.offered_as(state, hop))
            state = self._walker.take(state, Follow(pick(self._rng, offered)))
        return state
