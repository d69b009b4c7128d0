"""Turn one question's search tree into a training example."""

import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from hoptrail.evaluation.target import EXACT
from hoptrail.policy.similarity import SimilarityScorer
from hoptrail.policy.trainable import Recorded, RecordingScorer
from hoptrail.search.beam import reading_scores
from hoptrail.search.guided import log_posterior
from hoptrail.search.mcts import Statistics
from hoptrail.search.tree import Branch, Tree, with_ancestors
from hoptrail.training.settings import Settings

NEVER = -1e4  # a logarithm that stands for zero
Q_FLOOR = 0.01

_MIN_F1_SHARE = 0.85  # of the favourite's F1, where that is not exact
_MIN_WEIGHT = 0.03  # of the favourite's


class PlanQuality(NamedTuple):
    """A finished plan's F1, and its weight as the question's meaning."""

    f1: float
    weight: float


@dataclass(frozen=True, slots=True)
class TrainingExample:
    """What the losses need of one question. Its integers are positions among the record's states.

    Attributes:
        record: What the policy needs to score those states again, with gradients.
        importance: The F1 of the best plan, which weighs the example in its batch.
        log_q: log Q of each state, [states].
        paths: The states along some right and wrong plans, [paths, steps + 1], padded with -1.
        path_weights: Each one's log weight, or `NEVER` for a wrong one, [paths].
        pairs: A preferred and a dispreferred sibling, [pairs, 2].
        ranked: The finished plans to rank as wholes, [plans].
        ranked_weights: As `path_weights`, [plans].
        ranked_hints: What the ranking adds to the policy's score of each, [plans].
        ranked_lacking: 1 for a wrong plan that lacks a relation of the best, [plans]. Were that
            relation hidden, such plans would be all that is left.
    """

    record: Recorded
    importance: float
    log_q: NDArray[np.float32]
    paths: NDArray[np.int64]
    path_weights: NDArray[np.float32]
    pairs: NDArray[np.int64]
    ranked: NDArray[np.int64]
    ranked_weights: NDArray[np.float32]
    ranked_hints: NDArray[np.float32]
    ranked_lacking: NDArray[np.float32]


def right_and_wrong(
    tree: Tree, qualities: Mapping[Branch, PlanQuality], settings: Settings
) -> tuple[list[Branch], list[Branch]]:
    """Return the right plans, the likeliest meaning first, and the wrong ones by score."""
    plans = list(qualities)
    scores = dict(zip(plans, reading_scores(tree, plans, settings.search).tolist(), strict=True))
    favourite = max(plans, key=lambda plan: log_posterior(plan, qualities[plan].weight))
    best = qualities[favourite]

    def is_right(plan: Branch) -> bool:
        f1, weight = qualities[plan]
        fits = f1 >= (EXACT if best.f1 >= EXACT else _MIN_F1_SHARE * best.f1)
        return fits and weight > _MIN_WEIGHT * best.weight

    right = [plan for plan in plans if is_right(plan)]
    wrong = [plan for plan in plans if not is_right(plan)]
    right.sort(key=lambda p: (p is not favourite, -scores[p] - math.log(qualities[p].weight)))
    wrong.sort(key=lambda plan: settings.search.result_hint * plan.state.is_empty - scores[plan])
    return right, wrong


def make_example(
    tree: Tree,
    qualities: Mapping[Branch, PlanQuality],
    statistics: Statistics,
    settings: Settings,
    rng: random.Random,
) -> TrainingExample:
    """Take a few right and wrong paths, their sibling preferences, and many plans to rank."""
    right, wrong = right_and_wrong(tree, qualities, settings)
    best = qualities[right[0]].weight
    good, bad = (
        rng.sample(plans, min(len(plans), settings.paths))
        if settings.path_choice == "random"
        else plans[: settings.paths]
        for plans in (right, wrong)
    )
    walked = good + bad
    for plan in walked:
        if not statistics.visits[plan]:
            statistics.back_up(plan, reward(qualities[plan], best, settings))
    ranked = walked
    if settings.search.ranking == "whole":
        ranked = right[: -(-settings.ranked_plans // 3)] + wrong[: settings.ranked_plans]
    weights = {plan: min(math.log(qualities[plan].weight / best), 0.0) for plan in right}
    pairs = _preferences(good, statistics)
    example = _example(tree, walked, ranked, weights, pairs, statistics.q, rng)
    # Some questions are asked as if their facts had been removed from the graph. The right plan
    # then leads nowhere, and must still beat the wrong plans that have results.
    emptied = rng.random() < settings.empty_answer_share
    is_empty = [plan.state.is_empty or (emptied and plan in weights) for plan in ranked]
    hints = -settings.search.result_hint * _floats(is_empty)
    if isinstance(tree.scorer, SimilarityScorer):  # the model must learn to outweigh it
        hints += _floats(tree.scorer.offsets([plan.state for plan in ranked]))
    needed = _relations(right[0])
    lacking = _floats([not (qualities[p].f1 >= EXACT or needed <= _relations(p)) for p in ranked])
    lacking *= _floats([plan not in weights for plan in ranked])
    importance = qualities[right[0]].f1
    return replace(example, importance=importance, ranked_hints=hints, ranked_lacking=lacking)


def _relations(plan: Branch) -> set[str]:
    return {hop.relation for step in plan.state.plan for hop in step.hops}


def preference_example(
    tree: Tree, right: Branch, wrong: Sequence[Branch], rng: random.Random
) -> TrainingExample:
    """Return an example for DPO, which prefers one plan to some others and ranks none."""
    return _example(tree, [right, *wrong], [right], {right: 0.0}, [], {}, rng)


def _example(
    tree: Tree,
    walked: Sequence[Branch],
    ranked: Sequence[Branch],
    weights: Mapping[Branch, float],
    pairs: Sequence[tuple[Branch, Branch]],
    q: Mapping[Branch, float],
    rng: random.Random,
) -> TrainingExample:
    states = list(with_ancestors([*walked, *ranked, *(worse for _, worse in pairs)]))
    numbers = {branch: number for number, branch in enumerate(states)}
    normalised = {branch.state for branch in with_ancestors(walked)}
    paths = np.full((len(walked), max(len(plan.path()) for plan in walked)), -1)
    for row, plan in zip(paths, walked, strict=True):
        row[: len(plan.path())] = [numbers[branch] for branch in plan.path()]
    inner = tree.scorer.inner if isinstance(tree.scorer, SimilarityScorer) else tree.scorer
    scorer = cast("RecordingScorer", inner)
    return TrainingExample(
        record=scorer.record([branch.state for branch in states], normalised, rng),
        importance=1.0,
        log_q=np.log(_floats([max(q.get(branch, 0.0), Q_FLOOR) for branch in states])),
        paths=paths,
        path_weights=_floats([weights.get(plan, NEVER) for plan in walked]),
        pairs=np.array([(numbers[a], numbers[b]) for a, b in pairs], np.int64).reshape(-1, 2),
        ranked=np.array([numbers[plan] for plan in ranked]),
        ranked_weights=_floats([weights.get(plan, NEVER) for plan in ranked]),
        ranked_hints=_floats([0.0] * len(ranked)),
        ranked_lacking=_floats([0.0] * len(ranked)),
    )


def reward(quality: PlanQuality, best: float, settings: Settings) -> float:
    """Return a plan's reward in tree search, from 0 to 1. `best` is the highest weight known."""
    return quality.weight if settings.reward == "plain" else min(quality.weight / best, 1.0) ** 2


def _preferences(right: Sequence[Branch], statistics: Statistics) -> list[tuple[Branch, Branch]]:
    """Pair each right step, from the top down, with visited siblings whose Q is lower."""
    good = dict.fromkeys(with_ancestors(right))
    return [
        (branch, sibling)
        for branch in good
        if branch.parent is not None
        for sibling in branch.parent.children.values()
        if sibling not in good
        and statistics.visits[sibling]
        and statistics.q[branch] > statistics.q[sibling]
    ]


def _floats(values: Sequence[float]) -> NDArray[np.float32]:
    return np.array(values, np.float32)
