"""Where a question's F1 was lost: in linking, the plan language, search or ranking."""

from collections.abc import Sequence
from typing import NamedTuple

from hoptrail.answering.answerer import Answerer
from hoptrail.errors import InputError
from hoptrail.evaluation.target import EXACT, Target
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.questions.record import Question
from hoptrail.search.guided import guided_search
from hoptrail.search.tree import Branch, Tree

_WIDTH = 8


class LostF1(NamedTuple):
    """Where one question's F1 was lost. The shares add up to 1 minus its F1.

    Attributes:
        linking: The given topics would have allowed a better plan, or nothing was linked.
        no_plan: Even a search that knew the answers found no plan for this part. The graph may lack
            the facts, or the language the step.
        search: That search found a better plan than any which the model proposed.
        ranking: The model proposed a better plan than the one that it chose.
        declining: The plan that it chose would have scored this, but the question was declined.
    """

    linking: float = 0.0
    no_plan: float = 0.0
    search: float = 0.0
    ranking: float = 0.0
    declining: float = 0.0


def attribute_loss(
    answerer: Answerer,
    question: Question,
    space: PlanSpace,
    tree: Tree,
    proposed: Sequence[Branch],
    f1: float,
) -> LostF1:
    """Split the lost F1 by stage. Plans that fit by accident count, so `no_plan` errs low."""
    if f1 >= EXACT:
        return LostF1()
    if not proposed:
        return LostF1(linking=1.0)
    target = Target(space, answerer.linker, question)
    offered = max(f1, *(target.answer_f1(plan.state) for plan in proposed))
    possible = linked = offered if offered >= EXACT else max(offered, _best(tree, target))
    if linked < EXACT and question.topics and not space.topics:
        try:
            given = answerer.space(question)
        except InputError:
            return LostF1(1 - linked, 0.0, linked - offered, offered - f1)
        tree = Tree(given, answerer.policy.read([given])[0])
        possible = max(linked, _best(tree, Target(given, answerer.linker, question)))
    return LostF1(possible - linked, 1 - possible, linked - offered, offered - f1)


def _best(tree: Tree, target: Target) -> float:
    if target.reachable:
        guided_search(tree, target, _WIDTH)
    return max((target.answer_f1(plan.state) for plan in tree.finished), default=0.0)
