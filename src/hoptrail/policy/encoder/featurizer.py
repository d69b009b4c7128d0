"""Fill the tables of `features` for one graph's steps.

Saved models depend on the order and meaning of the numbers.
"""

from __future__ import annotations

import math
import struct
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, count
from operator import attrgetter

import numpy as np

from hoptrail.graph.terms import Hop, Path, Term
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import LegalStep, State
from hoptrail.plans.steps import During, Follow, Keep, Reduce, Start, Step, Stop, Top, ValueOf
from hoptrail.policy.encoder.features import (
    FEATURES,
    KINDS,
    MEASURE_CUES,
    PARTS,
    ROLES,
    STATE_FEATURES,
    STEP_FEATURES,
    WAY_CUES,
    Part,
    StepFeatures,
    relation_phrase,
)

_KIND_INDEX = {kind: i for i, kind in enumerate(KINDS)}
_ROLE_INDEX = {role: i for i, role in enumerate(ROLES)}
_KNOWN_TYPES = 2000
_SHAPES, _NAMED_SHAPES = 1 << 17, 1 << 9
_ANY_VALUE = ValueOf(())

# What is true of a step wherever it stands. Parts and hops go by the describer's numbers, and 0 is
# none. `hop` is the first of a Follow or a Keep, and `way` is 1 up a hierarchy and -1 down.
_SHAPE = np.dtype(
    [
        ("kind", "i4"),
        ("parts", "i4", PARTS),
        ("hop", "i4"),
        ("way", "f4"),
        ("numbers", "f4", STEP_FEATURES),
    ]
)
_PACKING = struct.Struct(f"={PARTS + 2}i{STEP_FEATURES + 1}f")  # as bytes, shapes join quickly
_FOLLOWS = np.array([kind.startswith("follow") for kind in KINDS])


class Featurizer:
    """Turns one graph's steps into shapes and numbers.

    Attributes:
        parts: Those of all steps so far, by number. The numbers depend on what was asked before.
    """

    def __init__(self, grammar: Grammar) -> None:
        self.grammar, self._graph = grammar, grammar.graph
        self._relations = self._graph.schema.relations
        self.parts: dict[int, Part] = {}
        self._numbers = defaultdict[Part | Hop, int](count(1).__next__)
        self._shapes = lru_cache(_SHAPES)(self._shape)
        self._named = lru_cache(_NAMED_SHAPES)(self._shape)  # these seldom outlast a question
        self._condition = lru_cache(_SHAPES)(lambda *how: self._shape(Keep(*how), True, None))
        # The grammar offers the same objects again and again. Each is held, to keep its id.
        self._by_id: dict[int, tuple[bytes, Step]] = {}
        self._hop_parts = lru_cache(None)(self._parts_of)

    def phrases(self) -> list[str]:
        """The phrases that deserve a pass through the encoder: all but the values."""
        return [
            *(cue for *_, cue in KINDS.values() if cue),
            *MEASURE_CUES.values(),
            *WAY_CUES.values(),
            *map(relation_phrase, self._relations.values()),
            *(self._name([type_]) for type_ in self._graph.schema.types[:_KNOWN_TYPES]),
        ]

    def describe(
        self,
        states: Sequence[State],
        offers: Sequence[Sequence[LegalStep]],
        space: PlanSpace,
        cues: frozenset[str],
    ) -> StepFeatures:
        """The options of some states, joined. Their parts are numbered as in `parts`.

        An empty set counts as one member throughout, so the model cannot see that a step leads
        nowhere: its scores are a reading of the question alone.
        """
        sizes = list(map(len, offers))
        packed = (self._packed(*pair, space) for pair in zip(states, offers, strict=True))
        shapes = np.frombuffer(b"".join(chain.from_iterable(packed)), _SHAPE)
        legal_steps, kinds = list(chain.from_iterable(offers)), shapes["kind"].astype(np.int64)
        mentions = np.fromiter(map(attrgetter("mention"), legal_steps), np.int64, len(legal_steps))
        amount = np.fromiter(map(attrgetter("amount"), legal_steps), np.float64, len(legal_steps))
        kinds[(mentions >= 0) & (kinds == _KIND_INDEX["implied"])] = _KIND_INDEX["="]
        follows = _FOLLOWS[kinds]
        same = np.array([*map(self._landmarks, states)]).T.repeat(sizes, 1) == shapes["hop"]

        features = np.empty((len(kinds), FEATURES), np.float32)
        features[:, :STEP_FEATURES] = shapes["numbers"]
        own = features[:, STEP_FEATURES:-STATE_FEATURES]
        size, several, returns, repeats, share, given, cued = own.T
        size[:] = np.log(np.maximum(amount * follows, 1)) / 5
        several[:] = size > 0
        returns[:] = same[1:].any(0)
        repeats[:] = same[0] & follows
        share[:] = amount * (~follows & (mentions < 0))
        given[:] = np.array([*(bool(mention.topics) for mention in space.mentions), 0])[mentions]
        cued[:] = np.array([kind in cues for kind in KINDS])[kinds]
        if len(ways := cues & WAY_CUES.keys()) == 1:
            cued += shapes["way"] * (0.5 if "up" in ways else -0.5)
        situations = np.array([self._situation(state, space) for state in states], np.float32)
        features[:, -STATE_FEATURES:] = situations.repeat(sizes, 0)
        return StepFeatures(kinds, shapes["parts"].astype(np.int64), mentions, features)

    def _packed(
        self, state: State, legal_steps: Sequence[LegalStep], space: PlanSpace
    ) -> list[bytes]:
        if len(self._by_id) > _SHAPES:
            self._by_id = {}
        shapes, by_id = [], self._by_id
        for step, mention, _ in legal_steps:
            if mention >= 0:
                located = space.mentions[mention].span is not None
                if located and type(step) is Keep and step.test != "is a":
                    operand = _ANY_VALUE if type(step.operand) is ValueOf else None
                    shapes.append(self._condition(step.path, step.test, operand))
                else:
                    shapes.append(self._named(step, located, None))
            elif known := by_id.get(id(step)):
                shapes.append(known[0])
            elif type(step) is Stop or type(step) is Reduce:
                shapes.append(self._shapes(step, False, state.arrival))
            else:
                shapes.append(self._shapes(step, False, None))
                by_id[id(step)] = shapes[-1], step
        return shapes

    def _landmarks(self, state: State) -> list[int]:
        """The hop that a state arrived by, and the three at most that lead back. -1 is none."""
        arrival, last = state.arrival, state.plan[-1] if state.plan else None
        back = self.grammar.reverse_hops(arrival) if arrival else ()
        if isinstance(last, Keep) and last.test == "=" and len(last.path) == 1:
            back += last.path  # that hop would only lead to what the question has said
        hops = arrival, *back, None, None, None
        return [self._numbers[hop] if hop else -1 for hop in hops[:4]]

    def _situation(self, state: State, space: PlanSpace) -> tuple[float, ...]:
        size = max(state.sets[-1].size, 1) if state.sets else 1
        last = state.plan[-1] if state.plan else None
        return (
            len(space.topics - state.topics),
            min(len(space.ignored(state)), 3),
            math.log(size) / 5,
            size > 1,
            self.grammar.unnamed(state.arrival) if state.arrival else 0,
            len(state.plan) / 4,
            isinstance(last, Start),
            isinstance(last, Keep | During),
            isinstance(last, Top),
        )

    def _shape(self, step: Step, located: bool, arrival: Hop | None) -> bytes:
        """`located`: the step's value stands in the question, which then speaks for it."""
        path: Path = ()
        parts: list[Part] = []
        flags = (False, False)
        kind: str
        match step:
            case Start(terms, instances):
                kind = "start type" if instances else "start"
                if instances or not located:
                    parts = [self._part("target type" if instances else "value", self._name(terms))]
            case Follow(hop):
                both = "follow both" if hop.direction == "both" else "follow"
                kind, path = "follow repeat" if hop.repeat else both, (hop,)
                if hop.repeat:
                    parts = [self._part("cue", WAY_CUES[self._way(hop)])]
            case Keep(path, kind, operand):
                flags = (isinstance(operand, ValueOf), False)
                if isinstance(operand, tuple) and (kind == "is a" or not located):
                    role = "target type" if kind == "is a" else "value"
                    parts = [self._part(role, self._name(operand))]
                    kind = "implied" if kind == "=" else kind
            case During(begin, end):
                kind, path = "during", (begin,) if begin else ()
                parts = self._hop_parts("end", end)[:1] if end else []
            case Top(order, first):
                kind, path = "largest" if order.descending else "smallest", order.path
                flags = (first > 1, order.by != "value")
                if order.by != "value":
                    parts = [self._part("cue", MEASURE_CUES[order.by])]
            case Reduce(kind, path):
                pass
            case Stop():
                kind = "stop"
        if KINDS[kind][2]:
            parts.append(self._part("cue", KINDS[kind][2]))
        described = [self._hop_parts("follow" if type(step) is Follow else "side", h) for h in path]
        if arrival is not None and not path:
            described = [self._hop_parts("end", arrival)]
        parts += [hop_parts[0] for hop_parts in described if hop_parts]
        parts += described[0][1:] if described else []
        numbers = (*self._statistics(path), len(path) > 1, *flags)
        self.parts.update((self._numbers[part], part) for part in parts)
        slots = [*map(self._numbers.__getitem__, parts), *[0] * PARTS][:PARTS]
        first = self._numbers[path[0]] if path and isinstance(step, Follow | Keep) else 0
        way = (1 if self._way(path[0]) == "up" else -1) if kind == "follow repeat" else 0
        return _PACKING.pack(_KIND_INDEX[kind], *slots, first, way, *numbers)

    def _way(self, hop: Hop) -> str:
        return "up" if self.grammar.is_upward(hop) else "down"

    def _parts_of(self, use: str, hop: Hop) -> list[Part]:
        hop = self.grammar.canonical(hop)
        relation = self._relations.get(hop.relation)
        if relation is None:
            return []
        parts = [self._part(f"{use} {hop.direction}", relation_phrase(relation))]
        if type_ := self.grammar.target_type(hop):
            role = "end type" if use == "end" else "target type"
            parts.append(self._part(role, self._name([type_])))
        return parts

    def _statistics(self, path: Path) -> tuple[float, ...]:
        path = tuple(map(self.grammar.canonical, path))
        relation = self._relations.get(path[-1].relation) if path else None
        if relation is None:
            return (0.0,) * 7
        backward = path[-1].direction == "backward"
        owners, ends = relation.sources, relation.targets
        if backward:
            owners, ends = ends, owners
        return (
            self.grammar.unnamed(path[-1]),
            0 if backward else relation.literal,
            math.log(relation.triples) / 10,
            math.log(relation.triples / owners) / 3,
            math.log(relation.triples / ends) / 3,
            backward,
            path[0].repeat,
        )

    def _name(self, terms: Sequence[Term]) -> str:
        return ((self._graph.name(terms[0]) if terms else None) or "unnamed").lower()

    @staticmethod
    def _part(role: str, phrase: str) -> Part:
        return _ROLE_INDEX[role], phrase
