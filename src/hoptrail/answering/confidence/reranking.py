"""Reorder candidates in favour of the plans whose parts pair off with the question's words."""

import math

import numpy as np

from hoptrail.answering.confidence.coverage import CoverageChecker
from hoptrail.answering.confidence.features import is_linked, unused_mentions
from hoptrail.answering.ranking import Candidate
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import State
from hoptrail.plans.steps import FilterStep, Follow

_RERANKED = 12
_MISPLACED = 3.0
_OUT_OF_REACH = 2.0  # in log probability: further behind than that, no cost could matter


def rerank(
    checker: CoverageChecker,
    space: PlanSpace,
    ranked: list[Candidate],
    weight: float,
    general: bool,
) -> list[Candidate]:
    """Return some candidates with their probabilities lowered by their plans' costs, in order.

    Args:
        checker: Of the question's graph.
        space: The question's plans and mentions.
        ranked: At least one, the most probable first.
        weight: Scales the costs.
        general: The model is a base, whose word usage knows none of the graph's relations.
    """
    cost = _cost_by_labels if general else _cost_by_usage
    if not (first := cost(checker, space, ranked[0].state)):
        return ranked
    rivals = ranked[1:_RERANKED]
    if general:
        least = ranked[0].probability * math.exp(-weight * first - _OUT_OF_REACH)
        rivals = [rival for rival in rivals if rival.probability >= least]
    costs = [first, *(cost(checker, space, rival.state) for rival in rivals)]
    costs += [max(costs)] * (len(ranked) - len(costs))
    factors = np.exp(weight * (min(costs) - np.array(costs)))
    shares = np.array([(c.probability, c.unhinted) for c in ranked]) * factors[:, None] + 1e-300
    shares /= shares.sum(0)
    pairs = zip(ranked, shares, strict=True)
    reranked = (c._replace(probability=hinted, unhinted=plain) for c, (hinted, plain) in pairs)
    return sorted(reranked, key=lambda candidate: -candidate.probability)


def _cost_by_labels(checker: CoverageChecker, space: PlanSpace, state: State) -> float:
    """Return the log probability that a plan loses, going by its relations' own words.

    All weights but the last are rounded from a conditional logistic regression on held-out graphs.
    """
    coverage, pairing = checker.check(space, state), checker.pair(space, state)
    return (
        1.8 * len(coverage.unexplained)
        + 1.1 * (1 - coverage.support)
        + 1.5 * pairing.distance
        + 1.0 * pairing.unsaid
        + 0.8 * pairing.repeated
        + 0.6 * len(unused_mentions(space, state))
        + 0.4 * sum(not is_linked(mention) for mention in space.used(state))
        + _MISPLACED * _tests_the_previous_start(space, state)
    )


def _tests_the_previous_start(space: PlanSpace, state: State) -> bool:
    """Return whether a follow-up puts its condition on the one node that the last plan left from.

    "Only those over 50" is about the last answers, which may have the same relations as that node.
    """
    plan, carried = state.plan, space.carried(state)
    left = any(isinstance(plan[i], Follow) for i in carried)
    new = left and isinstance(plan[1], FilterStep) and 1 not in carried
    return new and 0 in carried and state.sets[0].size == 1


def _cost_by_usage(checker: CoverageChecker, space: PlanSpace, state: State) -> float:
    """Return the same, going by the words that came with its relations in training."""
    coverage = checker.check(space, state)
    return len(coverage.unexplained) + 2.5 * coverage.unmet + 2.0 * (1 - coverage.support)
