"""Examine each question on the tree that answered it, so that one search serves both."""

from __future__ import annotations

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from hoptrail.answering.ranking import Candidate, outcome_of
from hoptrail.answering.trail import count_answers, count_rows
from hoptrail.diagnosis.analyses.agreement import ErrorKind, edges, error_kind
from hoptrail.diagnosis.analyses.certainty import HopValues, hop_values
from hoptrail.diagnosis.error_sampling import (
    LEAST_GOLD_F1,
    ErrorSampler,
    QuestionErrors,
    same_answers,
)
from hoptrail.evaluation.target import Target
from hoptrail.graph.terms import Literal
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.steps import Plan
from hoptrail.plans.tables.rows import rows_of
from hoptrail.questions.record import Question, Table
from hoptrail.search.tree import Tree

ANSWERS_SHOWN = 5

_PLANS_KEPT = 3  # as many as FD-PORT measures diversity over


@dataclass(frozen=True, slots=True)
class Observation:
    """What a model did with one question.

    Attributes:
        plans: The best plan of each of its likeliest few answers, the chosen one first.
        rows: The first few of the chosen plan's `count`. A set is a table of one column.
        finding: None where there is no gold plan.
        searched: The gold plan was found from the answers, and not given.
        by_hop: The value head's estimates at each hop of the gold plan.
        error: What went wrong, supposing that the answers are not exact.
    """

    plans: tuple[Plan, ...] = ()
    confidence: float = 0.0
    rows: Table = ()
    count: int = 0
    finding: QuestionErrors | None = None
    searched: bool = False
    by_hop: tuple[HopValues, ...] = ()
    error: ErrorKind = "no_gold"

    @property
    def chosen(self) -> Plan:
        """The plan that the model chose; empty where it had none."""
        return self.plans[0] if self.plans else ()


@dataclass(frozen=True)
class Observer:
    """Records an `Observation` of each question that an `Evaluator` answers.

    It runs once the answer is fixed, so no gold plan can sway a score.

    Attributes:
        sampler: Samples the model's errors on the question's own tree.
        golds: The known plans. Where one is missing or does not suit the graph, search finds one.
    """

    sampler: ErrorSampler
    golds: Mapping[Question, Plan | None]

    def __call__(
        self, question: Question, space: PlanSpace, tree: Tree, candidates: Sequence[Candidate]
    ) -> Observation:
        seen = _answered(space, candidates)
        plan, space, tree = self._with_gold(question, space, tree) or (None, space, tree)
        rng = random.Random(f"{self.sampler.seed}/{question.id}/{question.text}")
        finding = self.sampler.examine(question, plan, space, tree, rng)
        gold = tree.walk(finding.case.gold.plan) if finding else None
        if gold is None:
            return seen
        right = outcome_of(gold.state)
        equals = [other for other in tree.finished if outcome_of(other.state) == right]
        error: ErrorKind = "inexact_gold"
        if not (candidates and same_answers(space.graph, candidates[0].state, gold.state)):
            error = error_kind(space.grammar, seen.chosen, gold.state.plan)
        hops = tuple(hop_values(tree, gold, equals))
        return replace(seen, finding=finding, searched=plan is None, by_hop=hops, error=error)

    def _with_gold(
        self, question: Question, space: PlanSpace, tree: Tree
    ) -> tuple[Plan, PlanSpace, Tree] | None:
        """Return the known plan and a tree that holds it, if it gives the answers on this graph."""
        answerer, plan = self.sampler.answerer, self.golds.get(question)
        relations = space.graph.schema.relations
        if not plan or any(hop.relation not in relations for hop in edges(space.grammar, plan)):
            return None
        if tree.walk(plan) is None:  # one of its steps was not on offer
            space = PlanSpace(space.grammar, space.text, space.mentions, space.exclusion_mode, plan)
            tree = Tree(space, answerer.policy.read([space])[0])
        gold = tree.walk(plan)
        fits = gold and Target(space, answerer.linker, question).answer_f1(gold.state)
        return (plan, space, tree) if fits and fits >= LEAST_GOLD_F1 else None


def _answered(space: PlanSpace, candidates: Sequence[Candidate]) -> Observation:
    if not candidates:
        return Observation()
    state, probability, *_ = candidates[0]
    assert state.result is not None
    first = rows_of(space.graph, state.plan, state.result, ANSWERS_SHOWN).rows
    return Observation(
        tuple(candidate.state.plan for candidate in candidates[:_PLANS_KEPT]),
        float(probability),
        tuple(tuple(c.text if isinstance(c, Literal) else c for c in row) for row in first),
        count_rows(space.graph, state) if state.result.is_table else count_answers(state),
    )
