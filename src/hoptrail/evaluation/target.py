"""A question's known answers, as a reward for plans and a guide for search."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import assert_never

from hoptrail.evaluation.matching import value_key
from hoptrail.evaluation.table_target import TableTarget
from hoptrail.graph.protocol import DistanceHeuristic, Handle
from hoptrail.graph.terms import Hop, Node
from hoptrail.linking.linker import Linker
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import LegalStep, State
from hoptrail.plans.steps import (
    Column,
    Combine,
    During,
    Either,
    Everything,
    Follow,
    Group,
    Keep,
    KeepIf,
    Match,
    Plan,
    Reduce,
    Result,
    Sort,
    Start,
    Stop,
    Top,
    TopBy,
)
from hoptrail.questions.record import SYNTHETIC, Question, Reference

EXACT = 0.9999

# Many plans fit by accident. These factors favour the ones that a question is likely to mean.
_INEXACT = 0.3
_DETOUR = 0.1  # a needless start at a type, or a condition that looks back
_UNUSED_TOPIC = 0.002
_IGNORED_MENTION = 0.3
_NAMES_NOTHING = 0.02  # a plan that uses no name, though the question has one
_STEP, _UNMENTIONED, _INDIRECT = 0.9, 0.3, 0.6


class _Accepted:
    """One accepted set of answers, found in the graph."""

    def __init__(self, space: PlanSpace, linker: Linker, references: Sequence[Reference]) -> None:
        self._graph = space.graph
        answers = {r if isinstance(r, Node) else value_key(r): r for r in references}
        self.size = len(answers)
        self.value = next(iter(answers)) if self.size == 1 else None
        resolved = [linker.resolve(reference) for reference in answers.values()]
        self.terms = self._graph.select(term for terms in resolved for term in terms)
        self._shared = [self._graph.select(terms) for terms in resolved if len(terms) > 1]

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
    """A question's gold answers, as the reward of plans and as a `search.guided.Guide`.

    The reward is the F1 of a plan's answers, so one right answer in a huge set earns little.

    Args:
        space: The question's plans.
        linker: Finds the answers in the graph.
        question: Its `answers` and `alt_answers` are the accepted sets. If its `rows` have several
            columns or an order, they take their place.
        more = gold and gold.members and gold.members.size > len(question.answers or ())
        unlisted = question.answers is None or (more and SYNTHETIC in question.tags)
        self._gold = gold if gold and (gold.layout or unlisted) else None

    Attributes:
        may_be_computed: The answer could be the result of a Reduce.
    """

    def __init__(
        self, space: PlanSpace, linker: Linker, question: Question, gold: Result | None = None
    ) -> None:
        self._space, self._question = space, question
        more = gold and gold.members and gold.members.size > len(question.answers or ())
        unlisted = question.answers is None or (more and SYNTHETIC in question.tags)
        self._gold = gold if gold and (gold.layout or unlisted) else None
        wide = any(len(row) > 1 for row in (question.rows or ())[:1])
        self._is_table = bool(self._gold) or wide or (question.ordered and bool(question.rows))
        answers = () if self._is_table else question.answers or ()
        alternatives = () if self._is_table else question.alt_answers
        self._accepted = [_Accepted(space, linker, a) for a in (answers, *alternatives)]
        self._values = {a.value for a in self._accepted if isinstance(a.value, tuple)}
        self._kinds = {kind for kind, _ in self._values}
        self._numeric = any(not isinstance(answer, str | Node) for answer in answers)
        self._scores: dict[Handle, float] = {}
        first = space.graph.members(self._accepted[0].terms, 1).items
        is_value = any(map(space.graph.value, first))
        self.may_be_computed = is_value or bool(self._kinds & {"number", "truth"})

    @property
    def is_uninformative(self) -> bool:
        """Whether the answer is "none", 0, "yes" or "no". Most plans fit those by accident."""
        empty = not (self._is_table or self._accepted[0].size)
        return empty or "truth" in self._kinds or ("number", 0) in self._values

    @property
    def reachable(self) -> bool:
        """Whether some plan could score above zero."""
        in_graph = any(accepted.terms.size for accepted in self._accepted)
        return in_graph or self._is_table or self.may_be_computed or self.is_uninformative

    @cached_property
    def _heuristic(self) -> DistanceHeuristic | None:
        graph, goals = self._space.graph, self._accepted[0].terms
        return graph.distance_heuristic(goals) if goals.size and not self._numeric else None

    @cached_property
    def _table(self) -> TableTarget:
        return TableTarget(self._space, self._question)

    def layouts(self, state: State) -> Iterable[Plan]:
        return self._table.layouts(state) if self._is_table and not self._gold else ()

    def distance(self, state: State) -> int:
        return self._heuristic.distance(state.sets[-1]) if self._heuristic else 0

    def hop_distances(self, state: State) -> Mapping[Hop, int] | None:
        return self._heuristic.hop_distances(state.sets[-1]) if self._heuristic else None

    def answer_f1(self, state: State) -> float:
        """Return a plan's F1 against the accepted set that suits it best.

        Args:
            state: If it is unfinished, the better of stopping and counting is taken; or, for a
                table, how well its best columns hold the gold ones' cells.
        """
        result = state.result
        if self._gold:
            if result is None:
                return float(state.sets[-1] == self._gold.members)
            return float(result.outcome == self._gold.outcome)
        if self._is_table or (result is not None and result.is_table):
            if result is None:
                return self._table.promise(state)
            fits = self._is_table or len(result.layout.columns if result.layout else ()) == 1
            return self._table.f1(state) if fits else 0.0
        if result is not None and result.value is not None:
            return float(value_key(result.value) in self._values)
        members = state.sets[-1] if result is None or result.members is None else result.members
        if result is None and ("number", members.size) in self._values:
            return 1.0
        if members not in self._scores:
            self._scores[members] = max(accepted.f1(members) for accepted in self._accepted)
        return self._scores[members]

    def penalised_f1(self, state: State) -> float:
        if not (f1 := self.answer_f1(state)):
            return 0.0
        score = 1.0 if f1 >= EXACT else _INEXACT * f1**3
        score *= _UNUSED_TOPIC ** len(self._space.topics - state.topics)
        score *= _IGNORED_MENTION ** len(self._space.ignored(state))
        score *= _NAMES_NOTHING if self._names_nothing(state) else 1.0
        back: tuple[Hop, ...] = ()
        taken = state.steps_taken()
        named = any(isinstance(s, Keep) and s.test == "=" for s, used, _ in taken if used >= 0)
        for legal_step in taken:
            score *= _plausibility(legal_step, back, named)
            if isinstance(legal_step.step, Follow):
                back = self._space.grammar.reverse_hops(legal_step.step.hop)
        return score

    def complete(self, state: State) -> bool:
        """Return whether a plan gives exactly the answers, from what the question names.

        Args:
            state: Finished or not, as for `answer_f1`.
        """
        exact = self.answer_f1(state) >= EXACT and state.topics >= self._space.topics
        return exact and not self._names_nothing(state)

    def _names_nothing(self, state: State) -> bool:
        """Return whether a plan uses no entity or value, though the question spells out a name."""
        mentions = self._space.mentions
        names = [m for m in mentions if m.kind == "entity" and m.exact]
        used = [mentions[taken.mention] for taken in state.steps_taken() if taken.mention >= 0]
        if not names or any(m.kind in ("entity", "value", "text") for m in used):
            return False
        return not {name.span for name in names} <= {m.span for m in used}


def _plausibility(legal_step: LegalStep, back: tuple[Hop, ...], named: bool) -> float:
    """Return the factor by which a step lowers a plan's score.

    Args:
        legal_step: The step, with the mention that it used.
        back: The hops that undo the last one followed.
        named: The plan tests for a term that it could have started at.
    """
    unmentioned = legal_step.mention < 0
    match step := legal_step.step:
        case Start(_, instances):
            return (_DETOUR if named else _UNMENTIONED) if instances else 1.0
        case Follow(hop):
            return _STEP * (_INDIRECT if hop.repeat else 1)
        case Keep(path) if path and path[0] in back:
            return _DETOUR
        case Keep(_, "=") if unmentioned:
            return _UNMENTIONED * _INDIRECT
        case Keep(path):
            rare = step.negated + (len(path) > 1)
            return (_UNMENTIONED if unmentioned else 1.0) * _INDIRECT**rare
        case Top(order):
            plain = order.by == "value" and len(order.path) == 1
            return _STEP if plain else _UNMENTIONED * _INDIRECT
        case Group(path):
            return _UNMENTIONED * _INDIRECT ** (len(path) - 1)
        case Match() | KeepIf() | Either() | Combine():
            return _UNMENTIONED if unmentioned else _INDIRECT
        case TopBy() | Sort() | Column():
            return _STEP * _INDIRECT ** max(len(step.hops) - 1, 0)
        case During() | Everything() | Reduce() | Stop():
            return 1.0
        case _:
            assert_never(step)
