"""The moves that every sampler makes: begin a plan, take a step, follow some hop."""

from __future__ import annotations

import random
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import TypeVar

from hoptrail.graph.protocol import Handle
from hoptrail.graph.terms import Hop, Node, Path, Term
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.space import ExclusionMode, PlanSpace
from hoptrail.plans.legal.states import LegalStep, State
from hoptrail.plans.steps import Follow, Start, Step
from hoptrail.plans.tables.expressions import Ends
from hoptrail.synthesis import suitability
from hoptrail.synthesis.sampling.attributes import AttributeIndex
from hoptrail.synthesis.suitability import is_symmetric, namesakes

T = TypeVar("T")

_MAX_HOLDERS = 400
_MAX_TRIPLES = 3000  # that one step may use: a wider one is slow, and seldom what people ask
_MAX_CHOICES = 30  # members or values to choose from


class DeadEnd(Exception):
    """The graph lacks what the plan being drawn needs next. Another plan is drawn instead."""


def pick(rng: random.Random, choices: Sequence[T]) -> T:
    """Return one of some choices, or raise `DeadEnd` if there are none."""
    if not choices:
        raise DeadEnd
    return rng.choice(choices)


class Walker:
    """Takes steps on one graph, for all of its questions.

    Attributes:
        large: The graph has too many relations for a run to cover.
        name_relations: As `suitability.name_relations` gives them.
        can_begin: Some hop leads to a named term.
    """

    def __init__(self, grammar: Grammar, exclusion_mode: ExclusionMode) -> None:
        self.grammar, self.graph = grammar, grammar.graph
        self.attributes = AttributeIndex(grammar)
        self._space = PlanSpace(grammar, "", (), exclusion_mode)
        self.large = self.graph.schema.has_many_relations
        self.name_relations = suitability.name_relations(self.graph.schema)
        relations = suitability.fact_relations(self.graph.schema)
        self._hops = [Hop(r.id, way) for r in relations for way in ("forward", "backward")]
        self._weights = list(accumulate(map(self._popularity, self._hops)))
        self._holders = lru_cache(None)(lambda hop: self.graph.holders(hop, _MAX_HOLDERS))
        self.can_begin = any(self._weights)

    def _popularity(self, hop: Hop) -> float:
        """Return a first hop's weight. It grows slowly with use, so rare ones are drawn too."""
        relation = self.graph.schema.relations[hop.relation]
        owners = relation.sources if hop.direction == "forward" else relation.targets
        weight: float = (owners * relation.triples) ** (0.3 if self.large else 0.1)
        if self.name_relations.get(hop.relation):  # a row and its name are one thing
            return 0.0
        if hop.direction == "backward":
            weight *= 0.2 if relation.kind else 0.5 if self.large else 1
        return weight * (1 - self.grammar.unnamed(hop.reverse()))

    def take(self, state: State | None, *steps: Step) -> State:
        """Return the state after some more steps. With no state, they begin a plan."""
        state = state or self._space.root
        for step in steps:
            state = self._space.advance(state, LegalStep(step), 0)
        return state

    def single_hops(self, state: State, to_types: bool = False) -> dict[Hop, int]:
        """Return the unrepeated hops that lead somewhere, with their triple counts."""
        schema = self.graph.schema
        typing = schema.type_relations
        return {
            hop: triples
            for hop, triples in self.grammar.available(state.sets[-1], state.arrival).hops.items()
            if triples
            and not hop.repeat
            and (hop.direction != "both" or schema.relations[hop.relation].symmetric)
            and hop.relation not in schema.subclass_relations
            and (hop.relation not in typing or (to_types and hop.direction == "forward"))
            and not (schema.mapping and state.arrival and self._joins_by_chance(state.arrival, hop))
        }

    def _joins_by_chance(self, arrival: Hop, hop: Hop) -> bool:
        """Return whether two hops meet at a value that unrelated columns happen to share."""
        at_values = arrival.direction == "forward" and self.graph.schema.holds_values(
            arrival.relation
        )
        return at_values and hop.relation != arrival.relation

    def begin(self, rng: random.Random) -> State | None:
        """Return a plan of a named start and one hop, or None where the draw came to nothing."""
        if not self.can_begin:
            return None
        hop = rng.choices(self._hops, cum_weights=self._weights)[0]
        holders = self._holders(hop)
        # Of two, the better connected: people ask about what is well known.
        term = max(rng.choices(holders, k=2), key=self.graph.degree) if holders else None
        if not (terms := namesakes(self.graph, term)):
            return None
        state = self.take(None, Start(terms))
        return self.follow(state, self.offered_as(state, hop), rng)

    def offered_as(self, state: State, hop: Hop) -> dict[Hop, int]:
        """Return those of `single_hops` that mean the same as a hop."""
        wanted = {hop, self.grammar.equivalent(hop), Hop(hop.relation, "both")}
        return {other: n for other, n in self.single_hops(state).items() if other in wanted}

    def follow(self, state: State, hops: dict[Hop, int], rng: random.Random) -> State | None:
        """Follow one of some hops. Return None if none is narrow, or it leads to an earlier set."""
        narrow = [hop for hop, triples in hops.items() if triples <= _MAX_TRIPLES]
        if not narrow:
            return None
        typing = self.graph.schema.type_relations
        weights = [hops[hop] ** 0.2 * (0.3 if hop.relation in typing else 1) for hop in narrow]
        hop = rng.choices(narrow, weights)[0]
        offered = self.grammar.available(state.sets[-1], state.arrival).hops
        both, repeated = Hop(hop.relation, "both"), hop._replace(repeat=True)
        if both in offered and (is_symmetric(self.graph, hop) or rng.random() < 0.04):
            hop = both
        elif repeated in offered and rng.random() < (0.03 if self.large else 0.25):
            hop = repeated
        child = self.take(state, Follow(hop))
        return None if child.sets[-1] in state.sets else child

    def broader(self, type_: Node, rng: random.Random) -> Node:
        """Return a type, or sometimes one that it is a subtype of."""
        for relation in self.graph.schema.subclass_relations:
            named = suitability.named_objects(self.graph, self.graph.select([type_]), relation)
            if named and rng.random() < 0.3:
                return self.broader(rng.choice(named), rng)
        return type_

    def any_of(self, members: Handle, rng: random.Random) -> Term | None:
        """Return one of the best connected members, or None if there is none."""
        terms = self.graph.members(members, _MAX_CHOICES).items
        return rng.choice(terms) if terms else None

    def values(self, path: Path) -> Ends:
        """Return the expression that compares the ends of a side path by their parsed values."""
        relation = self.graph.schema.relations[path[-1].relation]
        return Ends(path, relation.kind if path[-1].direction == "forward" else None)
