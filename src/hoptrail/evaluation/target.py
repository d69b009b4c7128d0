"""A question's known answers, as a reward for plans and a guide for search."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property

from hoptrail.evaluation.matching import value_key
from hoptrail.graph.protocol import DistanceHeuristic, Handle
from hoptrail.graph.terms import Hop, Node
from hoptrail.linking.linker import Linker
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import LegalStep, State
from hoptrail.plans.steps import Follow, Keep, Start, Top
from hoptrail.questions.record import Question, Reference

EXACT = 0.9999

# Many plans fit by accident. These factors favour the ones that a question is likely to mean.
_INEXACT = 0.3
_DETOUR = 0.1  # a needless start at a type, or a condition that looks back
_UNUSED_TOPIC = 0.002
_IGNORED_MENTION = 0.3
_STEP, _UNASKED_STEP, _ROUNDABOUT = 0.9, 0.3, 0.6


class _Accepted:
    """One accepted set of answers, found in the graph."""

    def __init__(self, space: PlanSpace, linker: Linker, references: Sequence[Reference]) -> None:
        self._graph = space.graph
        answers = {r if isinstance(r, Node) else value_key(r): r for r in references}
        self.size = len(answers)
        self.value = next(iter(answers)) if self.size == 1 else None
        bearers = [linker.resolve(reference) for reference in answers.values()]
        self.terms = self._graph.select(term for terms in bearers for term in terms)
        self._shared = [self._graph.select(terms) for terms in bearers if len(terms) > 1]

    def f1(self, members: Handle) -> float:
        if not (members.size and self.size):
            return float(members.size == self.size)
        right = self._graph.intersect(members, self.terms)
        if not right.size:
            return 0.0
        repeats = (self._graph.intersect(right, shared).size - 1 for shared in self._shared)
        found = max(right.size - sum(max(extra, 0) for extra in repeats), 1)
        precision, recall = right.size / members.size, min(found / self.size, 1)
        return 2 * precision * recall / (precision + recall)


class Target:
    """The reward is the F1 of a plan's answers: one right answer in a huge set earns little."""

    def __init__(self, space: PlanSpace, linker: Linker, question: Question) -> None:
        self._space = space
        answers = question.answers or ()
        self._accepted = [_Accepted(space, linker, a) for a in (answers, *question.alt_answers)]
        self._values = {a.value for a in self._accepted if isinstance(a.value, tuple)}
        self._kinds = {kind for kind, _ in self._values}
        self._numeric = any(not isinstance(answer, str | Node) for answer in answers)
        self._scores: dict[Handle, float] = {}
        self.computed = bool(self._kinds & {"number", "truth"}) or any(
            space.graph.value(term)
            for term in space.graph.members(self._accepted[0].terms, 1).items
        )

    @property
    def is_uninformative(self) -> bool:
        """Most plans fit "none", 0, "yes" or "no", so only a trained model can use them."""
        return not self._accepted[0].size or "truth" in self._kinds or ("number", 0) in self._values

    @property
    def reachable(self) -> bool:
        """Some plan could score above zero."""
        return self.computed or self.is_uninformative or any(a.terms.size for a in self._accepted)

    @cached_property
    def _compass(self) -> DistanceHeuristic | None:
        goals = self._accepted[0].terms
        return (
            self._space.graph.distance_heuristic(goals)
            if goals.size and not self._numeric
            else None
        )

    def distance(self, state: State) -> int:
        return self._compass.distance(state.sets[-1]) if self._compass else 0

    def hop_distances(self, state: State) -> Mapping[Hop, int] | None:
        return self._compass.hop_distances(state.sets[-1]) if self._compass else None

    def answer_f1(self, state: State) -> float:
        """The F1 of a finished plan. For an unfinished one, the best of stopping and counting."""
        result = state.result
        if result is not None and result.value is not None:
            return float(value_key(result.value) in self._values)
        members = state.sets[-1] if result is None or result.members is None else result.members
        if result is None and ("number", members.size) in self._values:
            return 1.0
        if members not in self._scores:
            self._scores[members] = max(accepted.f1(members) for accepted in self._accepted)
        return self._scores[members]

    def penalised_f1(self, state: State) -> float:
        f1 = self.answer_f1(state)
        penalised_f1 = 1.0 if f1 >= EXACT else _INEXACT * f1**3
        if penalised_f1:
            penalised_f1 *= _UNUSED_TOPIC ** len(self._space.topics - state.topics)
            penalised_f1 *= _IGNORED_MENTION ** len(self._space.ignored(state))
            back: tuple[Hop, ...] = ()
            legal_steps = state.steps_taken()
            named = any(o.mention >= 0 and getattr(o.step, "test", "") == "=" for o in legal_steps)
            for legal_step in legal_steps:
                penalised_f1 *= _plausibility(legal_step, back, named)
                if isinstance(legal_step.step, Follow):
                    back = self._space.grammar.reverse_hops(legal_step.step.hop)
        return penalised_f1

    def complete(self, state: State) -> bool:
        return self.answer_f1(state) >= EXACT and state.topics >= self._space.topics


def _plausibility(legal_step: LegalStep, back: tuple[Hop, ...], named: bool) -> float:
    """`back` undoes the last hop. `named`: the plan tests for a term that it could start at."""
    unasked = legal_step.mention < 0
    match legal_step.step:
        case Start(_, instances):
            return (_DETOUR if named else _UNASKED_STEP) if instances else 1.0
        case Follow(hop):
            return _STEP * (_ROUNDABOUT if hop.repeat else 1)
        case Keep(path) if path and path[0] in back:
            return _DETOUR
        case Keep(_, "=") if unasked:
            return _UNASKED_STEP * _ROUNDABOUT
        case Keep(path, test):
            rare = (test in ("!=", "has not")) + (len(path) > 1)
            return (_UNASKED_STEP if unasked else 1.0) * _ROUNDABOUT**rare
        case Top(order):
            plain = order.by == "value" and len(order.path) == 1
            return _STEP if plain else _UNASKED_STEP * _ROUNDABOUT
    return 1.0
