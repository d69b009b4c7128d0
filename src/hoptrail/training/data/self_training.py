"""Label questions with the model's own answers, where it is sure of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from hoptrail.answering.answerer import Answerer
from hoptrail.answering.ranking import Candidate
from hoptrail.evaluation.evaluator import Evaluator
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.structure import structure
from hoptrail.questions.record import Question
from hoptrail.search.tree import Tree
from hoptrail.synthesis.plan_sampling import MAX_ANSWERS
from hoptrail.synthesis.synthesiser import SyntheticQuestion, plan_answers

_MIN_PROBABILITY = 0.6
_KEPT = 0.7  # of each structure's questions


def self_labelled(
    answerer: Answerer, questions: Sequence[Question], deadline: float
) -> list[SyntheticQuestion]:
    """Return the surest questions of each structure, with the model's answers and plans.

    One threshold for all structures would keep only the easy ones.
    """

    def label(
        question: Question, space: PlanSpace, _: Tree, ranked: Sequence[Candidate]
    ) -> tuple[float, SyntheticQuestion] | None:
        if not ranked or ranked[0].probability < _MIN_PROBABILITY:
            return None
        state = ranked[0].state
        members = state.result.members if state.result else None
        too_many = members and members.size > MAX_ANSWERS
        if state.is_empty or space.topics - state.topics or too_many:
            return None
        labelled = replace(question, answers=plan_answers(space.graph, state))
        return float(ranked[0].probability), SyntheticQuestion(labelled, state.plan)

    groups: dict[str, list[tuple[float, SyntheticQuestion]]] = {}
    unscored = [replace(question, answers=()) for question in questions]
    for outcome in Evaluator(answerer, deadline=deadline, observe=label).run(unscored):
        if outcome.observed is not None:
            key = structure(answerer.grammar, outcome.observed[1].plan)
            groups.setdefault(key, []).append(outcome.observed)
    surest = (sorted(group, key=lambda entry: -entry[0]) for group in groups.values())
    return [made for group in surest for _, made in group[: round(_KEPT * len(group))]]
