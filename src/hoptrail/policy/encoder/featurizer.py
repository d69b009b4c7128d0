"""Turn one graph's legal steps into the arrays of `StepFeatures`."""

from __future__ import annotations

import math
import struct
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, chain, count, repeat
from operator import not_

import numpy as np
from numpy.typing import NDArray

from hoptrail.english.meanings import description_of
from hoptrail.graph.terms import Hop, Term
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.requests import Requests
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import LegalStep, State
from hoptrail.plans.steps import (
    Column,
    During,
    EndStep,
    FilterStep,
    Follow,
    Group,
    Keep,
    KeepIf,
    Sort,
    Step,
    Top,
    TopBy,
    ValueOf,
)
from hoptrail.plans.steps.running import last_move
from hoptrail.policy.encoder.features import (
    CONTEXT_FEATURES,
    FEATURES,
    KINDS,
    PARTS,
    ROLES,
    STATE_FEATURES,
    STEP_FEATURES,
    Ints,
    Part,
    StepFeatures,
    kind_attachments,
    relation_phrase,
)
from hoptrail.policy.encoder.outline import QUALIFIERS, outline
from hoptrail.policy.encoder.schema_words import SchemaWords
from hoptrail.policy.encoder.state_features import follow_up_features, state_features

_KIND_INDEX = {kind: i for i, kind in enumerate(KINDS)}
_ATTACHMENT_OF = kind_attachments()
_KNOWN_TYPES = 2000
_KINDS_BY_CUE = {
    **{f"asks {kind}": kind for kind in ("everything", "starts with", "ends with", "contains")},
    **{kind: f"{kind} column" for kind in ("count", "sum", "average", "minimum", "maximum")},
    **{"asks each": "group", "asks frequency": "group", "asks list": "column", "!=": "all but"},
}
_CACHED, _CACHED_NAMED = 1 << 17, 1 << 9
_UPWARD = (">", ">=", "largest", "maximum", "sort down")
_DOWNWARD = ("<", "<=", "smallest", "minimum", "sort up")
_ANY_VALUE = ValueOf(())
_TABLE_STEPS = Group | Column | Sort | TopBy | KeepIf

# A step's row: what is true of it wherever it stands. Parts and hops go by the featurizer's
# numbers, and 0 is none. `hop` is the first of a Follow or a Keep. `way` is 1 up a hierarchy and
# -1 down.
_ROW = np.dtype(
    [
        ("kind", "i4"),
        ("parts", "i4", PARTS),
        ("hop", "i4"),
        ("way", "f4"),
        ("numbers", "f4", len(STEP_FEATURES)),
    ]
)
_PACKING = struct.Struct(f"={PARTS + 2}i{len(STEP_FEATURES) + 1}f")  # as bytes, rows join quickly
_CONTEXT, _STATE, _FOLLOW_UP = accumulate(
    map(len, (STEP_FEATURES, CONTEXT_FEATURES, STATE_FEATURES))
)
_NO_STATISTICS, _FLAGS = (0.0,) * 7, STEP_FEATURES[7:]
_CARRIED = ROLES.index("carried"), description_of("carried")
_FOLLOWS = np.array([kind.startswith("follow") for kind in KINDS])


def cued_kinds(requests: Requests) -> frozenset[str]:
    """Return the kinds of step, and "up" or "down", that a question suggests outside its names.

    Sentence encoders barely tell "above" from "below". A cue is only a feature: training decides
    how far to trust it, and learns the wordings that are not listed.
    """
    cues = requests.cues
    if not requests.tables:
        return cues
    if requests.asks("order"):
        cues |= {"sort down" if requests.asks("falling") else "sort up"}
    if requests.operators:
        cues |= {"computed column"}
    return cues.union(kind for cue, kind in _KINDS_BY_CUE.items() if cue in cues)


class Featurizer:
    """Computes the features of one graph's steps, and caches what does not depend on a state.

    Attributes:
        parts: Those of all steps so far, by number. The numbers depend on what was asked before.
        schema_words: Those of the graph.
    """

    def __init__(self, grammar: Grammar) -> None:
        self.grammar, self._graph = grammar, grammar.graph
        self._relations = self._graph.schema.relations
        self.parts: dict[int, Part] = {}
        self.schema_words = SchemaWords(self._graph)
        self._numbers = defaultdict[Part | Hop, int](count(1).__next__)
        self._cached_row = lru_cache(_CACHED)(self._row)
        self._named_row = lru_cache(_CACHED_NAMED)(self._row)  # these seldom outlast a question
        self._condition_row = lru_cache(_CACHED)(lambda *how: self._row(Keep(*how), True, None))
        # The grammar offers the same objects again and again. Each is held, to keep its id.
        # One attribute, so that threads cannot part the ids from their steps.
        self._seen: tuple[dict[int, bytes], list[Step]] = {}, []
        self._hop_parts = lru_cache(None)(self._parts_of)
        self._statistics = lru_cache(None)(self._statistics_of)
        self._end_flags = lru_cache(None)(self._end_flags_of)

    def phrases(self) -> list[str]:
        """Return the phrases that deserve a pass through the encoder: all but the values."""
        return [
            *filter(None, map(description_of, (*KINDS, *QUALIFIERS))),
            *map(relation_phrase, self._relations.values()),
            *(self._name([type_]) for type_ in self._graph.schema.types[:_KNOWN_TYPES]),
        ]

    def featurize(
        self,
        states: Sequence[State],
        legal_steps_of: Sequence[Sequence[LegalStep]],
        space: PlanSpace,
        cues: frozenset[str],
    ) -> StepFeatures:
        """Return the features of some states' legal steps, joined. `parts` holds their parts.

        An empty set counts as one member throughout, so the model cannot see that a step leads
        nowhere: its scores depend on the question alone.
        """
        sizes = list(map(len, legal_steps_of))
        steps, used, amounts = zip(*chain.from_iterable(legal_steps_of), strict=True)
        mentions, amount = np.array(used, np.int64), np.array(amounts, np.float64)
        arrivals = list(chain.from_iterable(map(repeat, (x.arrival for x in states), sizes)))
        rows = np.frombuffer(b"".join(self._rows(steps, mentions, arrivals, space)), _ROW)
        kinds = rows["kind"].astype(np.int64)
        kinds[(mentions >= 0) & (kinds == _KIND_INDEX["implied"])] = _KIND_INDEX["="]
        follows = _FOLLOWS[kinds]
        same = np.array([*map(self._recent_hops, states)]).T.repeat(sizes, 1) == rows["hop"]

        features = np.zeros((len(kinds), len(FEATURES)), np.float32)
        features[:, :_CONTEXT] = rows["numbers"]
        own = features[:, _CONTEXT:_STATE].T
        size, several, goes_back, same_hop, share, given, cued = own[:7]
        cued_beside, other_cued, just_tested = own[7:]
        size[:] = np.log(np.maximum(amount * follows, 1)) / 5
        several[:] = size > 0
        goes_back[:], just_tested[:] = same[1:4].any(0), same[4:].any(0)
        same_hop[:] = same[0] & follows
        share[:] = amount * (~follows & (mentions < 0))
        given[:] = np.array([*(bool(mention.topics) for mention in space.mentions), 0])[mentions]
        cued[:] = _cued(cues)[kinds]
        if len(ways := cues & {"up", "down"}) == 1:
            cued += rows["way"] * (0.5 if "up" in ways else -0.5)
        beside = np.array([*(_KIND_INDEX.get(cue, -1) for cue in space.requests.beside), -1])
        cued_beside[:] = beside[mentions] == kinds
        other_cued[:] = (beside[mentions] >= 0) & (beside[mentions] != kinds)
        by_state = np.array([state_features(state, space) for state in states], np.float32)
        features[:, _STATE:_FOLLOW_UP] = by_state.repeat(sizes, 0)
        parts = rows["parts"].astype(np.int64)
        if previous := space.previous:
            pairs = zip(states, legal_steps_of, strict=True)
            features[:, _FOLLOW_UP:] = [
                x for own in pairs for x in follow_up_features(previous, *own)
            ]
            # A word such as "those" may stand for the step, in place of words of its own.
            self.parts[number := self._numbers[_CARRIED]] = _CARRIED
            parts[features[:, FEATURES.index("carried")] > 0, -1] = number
        return StepFeatures(kinds, _ATTACHMENT_OF[kinds], parts, mentions, features)

    def _rows(
        self,
        steps: Sequence[Step],
        mentions: Ints,
        arrivals: Sequence[Hop | None],
        space: PlanSpace,
    ) -> list[bytes]:
        """Return each step's `_ROW`. Most have been met before, and need no work in Python."""
        if len(self._seen[0]) > _CACHED:
            self._seen = {}, []
        by_id, held = self._seen
        rows = list(map(by_id.get, map(id, steps), repeat(b"")))
        is_new = np.fromiter(map(not_, rows), bool, len(rows))
        (places,) = (is_new | (mentions >= 0)).nonzero()
        for place, mention in zip(places.tolist(), mentions[places].tolist(), strict=True):
            step = steps[place]
            if mention >= 0:
                located = space.mentions[mention].span is not None
                if located and type(step) is Keep and step.test != "is a":
                    operand = _ANY_VALUE if type(step.operand) is ValueOf else None
                    rows[place] = self._condition_row(step.path, step.test, operand)
                else:
                    rows[place] = self._named_row(step, located, None)
            elif isinstance(step, EndStep):
                rows[place] = self._cached_row(step, False, arrivals[place])
            else:
                rows[place] = by_id[id(step)] = self._cached_row(step, False, None)
                held.append(step)
        return rows

    def _recent_hops(self, state: State) -> list[int]:
        """Return a state's arrival, three hops that lead back and two just tested. -1 is none."""
        arrival, last = state.arrival, state.plan[-1] if state.plan else None
        back = self.grammar.reverse_hops(arrival) if arrival else ()
        if isinstance(last, Keep) and last.test == "=" and len(last.path) == 1:
            back += last.path  # that hop would only lead to what the question has said
        since = state.plan[last_move(state.plan) + 1 :] if last else ()
        tested = [step.hops[0] for step in since if isinstance(step, FilterStep) and step.hops]
        hops = *(arrival, *back, None, None, None)[:4], *(None, None, *tested)[-2:]
        return [self._numbers[hop] if hop else -1 for hop in hops]

    def _row(self, step: Step, located: bool, arrival: Hop | None) -> bytes:
        """Return a step's `_ROW`. If `located`, its value is in the question and needs no part."""
        kind, path, phrases, flags, operand = outline(step, located)
        parts = [_part(role, self._name(x) if isinstance(x, tuple) else x) for role, x in phrases]
        match step:
            case Follow(hop) if hop.repeat:
                parts = [_part("cue", description_of(self._way(hop)))]
            case During(_, end) if end:
                parts = self._hop_parts("end", end)[:1]
        if cue := description_of(kind):
            parts.append(_part("cue", cue))
        by_hop = [self._hop_parts("follow" if type(step) is Follow else "side", h) for h in path]
        if arrival is not None and not path:
            by_hop = [self._hop_parts("end", arrival)]
        own = [hop_parts[0] for hop_parts in by_hop if hop_parts]
        if operand and (last := self._hop_parts("side", operand[-1])):
            own = [*own[-1:], _part("second operand", last[0][1])]
        if len(parts) + len(own) > PARTS and not isinstance(step, Keep | Top | During):
            own.reverse()  # the last relation says the most
        parts += own + (by_hop[0][1:] if by_hop else [])
        fans_out = self.grammar.side_paths.fans_out
        known = [hop for hop in path if hop.relation in self._relations]
        flags |= {"longest path": len(path) > 2, "long path": len(path) > 1}
        flags |= {"to several": isinstance(step, _TABLE_STEPS) and any(map(fans_out, known))}
        flags |= self._end_flags(path[-1]) if known and known[-1] == path[-1] else {}
        # Signed, so that a question's own weights can say that "younger" is less age, but later.
        sign = (kind in _UPWARD) - (kind in _DOWNWARD)
        values: dict[str, float] = {**flags, "greater": sign * flags.get("to numbers", 0)}
        values["later"] = sign * flags.get("to dates", 0)
        statistics = self._statistics(path[-1], path[0].repeat) if path else _NO_STATISTICS
        numbers = (*statistics, *map(values.get, _FLAGS, repeat(0)))
        slots = list(map(self._numbers.__getitem__, parts))
        self.parts.update(zip(slots, parts, strict=True))
        slots = [*slots, *[0] * PARTS][:PARTS]
        first = (
            self._numbers[path[0]] if path and isinstance(step, Follow | Keep | _TABLE_STEPS) else 0
        )
        way = (1 if self._way(path[0]) == "up" else -1) if kind == "follow repeat" else 0
        return _PACKING.pack(_KIND_INDEX[kind], *slots, first, way, *numbers)

    def _end_flags_of(self, hop: Hop) -> dict[str, bool]:
        """Return what a relation holds, whichever way it is taken."""
        kind, index = self._relations[hop.relation].kind, self.grammar.side_paths
        return {
            "to numbers": kind in ("number", "duration"),
            "to dates": kind in ("date", "time"),
            "to keys": hop.relation in index.keys,
            "to names": hop.relation in index.names,
        }

    def _way(self, hop: Hop) -> str:
        return "up" if self.grammar.is_upward(hop) else "down"

    def _parts_of(self, use: str, hop: Hop) -> list[Part]:
        hop = self.grammar.canonical(hop)
        relation = self._relations.get(hop.relation)
        if relation is None:
            return []
        parts = [_part(f"{use} {hop.direction}", relation_phrase(relation))]
        if type_ := self.grammar.target_type(hop):
            role = "end type" if use == "end" else "target type"
            parts.append(_part(role, self._name([type_])))
        return parts

    def _statistics_of(self, last: Hop, any_depth: bool) -> tuple[float, ...]:
        """Return the first seven `STEP_FEATURES`, which describe a path's last relation."""
        last = self.grammar.canonical(last)
        if (relation := self._relations.get(last.relation)) is None:
            return _NO_STATISTICS
        backward = last.direction == "backward"
        owners, ends = relation.sources, relation.targets
        if backward:
            owners, ends = ends, owners
        return (
            self.grammar.unnamed(last),
            0 if backward else relation.literal,
            math.log(relation.triples) / 10,
            math.log(relation.triples / owners) / 3,
            math.log(relation.triples / ends) / 3,
            backward,
            any_depth,
        )

    def _name(self, terms: Sequence[Term]) -> str:
        return ((self._graph.name(terms[0]) if terms else None) or "unnamed").lower()


@lru_cache(1 << 8)
def _cued(cues: frozenset[str]) -> NDArray[np.bool_]:
    return np.array([kind in cues for kind in KINDS])


def _part(role: str, phrase: str) -> Part:
    return ROLES.index(role), phrase
