"""Choose from the answers what a model's Follow steps exclude."""

from __future__ import annotations

import time
from collections.abc import Sequence

from hoptrail.answering.answerer import Answerer
from hoptrail.errors import InputError
from hoptrail.evaluation.target import Target
from hoptrail.plans.legal.space import ExclusionMode, PlanSpace
from hoptrail.questions.record import Question
from hoptrail.search.guided import guided_search
from hoptrail.search.tree import Tree
from hoptrail.search.workers import batches, parallel_map

_HABITS: tuple[ExclusionMode, ...] = ("back", "start", "answer", "never")  # the earlier wins a tie
_PLANS = 8
_WIDTH = 3


def choose_exclusion_mode(
    answerer: Answerer, questions: Sequence[Question], deadline: float
) -> ExclusionMode:
    """Search with no exclusion, then see under which habit the best plans fit best."""

    def fit(question: Question) -> dict[ExclusionMode, float]:
        try:
            mentions = answerer.space(question).mentions
        except InputError:
            return {}
        spaces = {h: PlanSpace(answerer.grammar, question.text, mentions, h) for h in _HABITS}
        target = Target(spaces["never"], answerer.linker, question)
        if target.is_uninformative or not target.reachable:
            return {}
        tree = Tree(spaces["never"], answerer.policy.read([spaces["never"]])[0])
        guided_search(tree, target, _WIDTH)
        plans = sorted(
            (plan.state for plan in tree.finished), key=target.penalised_f1, reverse=True
        )
        merits = dict.fromkeys(_HABITS, 0.0)
        for habit, space in spaces.items():
            for plan in plans[:_PLANS]:
                state = space.root
                for legal_step in plan.steps_taken():
                    state = space.advance(state, legal_step, 0)
                merits[habit] = max(merits[habit], target.penalised_f1(state))
        return merits

    def job(batch: Sequence[Question]) -> list[dict[ExclusionMode, float]]:
        return [fit(question) for question in batch if time.monotonic() < deadline]

    totals = dict.fromkeys(_HABITS, 0.0)
    for results in parallel_map(job, batches(questions, 10)):
        for merits in results:
            for habit, penalised_f1 in merits.items():
                totals[habit] += penalised_f1
    return max(_HABITS, key=lambda habit: round(totals[habit], 6))
