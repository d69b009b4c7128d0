"""Propose finished plans by search, and rank them. Plans that give the same answers are pooled."""

from __future__ import annotations

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hoptrail.plans.legal.idle import without_idle_steps
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import State
from hoptrail.search.beam import beam_search, reading_scores
from hoptrail.search.mcts import tree_search
from hoptrail.search.settings import SearchSettings
from hoptrail.search.tree import Branch, Tree


class Candidate(NamedTuple):
    """One set of answers, with the best plan that gives it.

    Attributes:
        state: The finished plan, with its result.
        probability: The sum over all the plans that give these answers.
        unhinted: The same from the question's words alone, without the bonus for a result that is
            not empty (`result_hint`).
        value: The value head's estimate for the plan.
        fit: Its score as a whole. Only a base is taught to keep that below 0 where no plan fits.
        log_prob: log π of its steps.
    """

    state: State
    probability: float
    unhinted: float
    value: float = 1.0
    fit: float = 0.0
    log_prob: float = 0.0


def propose_plans(tree: Tree, settings: SearchSettings) -> list[Branch]:
    """Search a question's tree, and return the finished plans that were found.

    Args:
        tree: The question's search tree, which grows.
        settings: Its `strategy` picks beam search, or tree search rewarded by the value head.
    """
    if settings.strategy == "beam":
        return beam_search(tree, settings)
    rng = random.Random(0)
    outcomes = tree_search(tree, lambda end: end.value, settings.simulations, settings, rng)
    return list(dict.fromkeys(branch for branch, _ in outcomes))


def plan_probabilities(
    tree: Tree, plans: Sequence[Branch], settings: SearchSettings, temperature: float = 1.0
) -> np.ndarray:
    """Return the model's distribution over finished plans, of shape [plans].

    Args:
        tree: The search tree that holds the plans, with its scorer.
        plans: At least one. Those with a result gain the settings' `result_hint`.
        settings: Say how the plans are scored.
        temperature: Divides the scores before the softmax.
    """
    return _softmax(_hinted(reading_scores(tree, plans, settings), plans, settings) / temperature)


def outcome_of(state: State) -> object:
    """Return a key that is equal for plans with the same answers.

    Args:
        state: A plan. The key of an unfinished one is None.
    """
    return state.result and state.result.outcome


def rank(tree: Tree, plans: Sequence[Branch], settings: SearchSettings) -> list[Candidate]:
    """Pool the plans that give the same answers, and return the pools, the most probable first."""
    if not plans:
        return []
    scores = reading_scores(tree, plans, settings)
    probabilities, readings = _softmax(_hinted(scores, plans, settings)), _softmax(scores)
    pools: dict[object, list[int]] = {}
    for i in np.argsort(-probabilities, kind="stable").tolist():
        pools.setdefault(outcome_of(plans[i].state), []).append(i)
    candidates = []
    for pool in pools.values():
        # Plans that lead nowhere agree by accident, so each stands for itself.
        for group in [[i] for i in pool] if plans[pool[0]].state.is_empty else [pool]:
            best, total = plans[group[0]], probabilities[group].sum()
            own = best.value, *tree.scorer.plan_scores([best.state]), best.log_prob
            candidates.append(Candidate(best.state, total, readings[group].sum(), *own))
    return sorted(candidates, key=lambda candidate: -candidate.probability)


def shortened(space: PlanSpace, tree: Tree, candidate: Candidate) -> Candidate:
    """Return a candidate whose plan has no step that changes nothing and that no word asks for.

    Args:
        space: The question's plans.
        tree: The search tree that holds the candidate. Steps above its root are kept.
        candidate: Its answers and its probability stay as they are.
    """
    state, kept = candidate.state, tree.root.state.plan
    while (plan := without_idle_steps(space, state)) and plan[: len(kept)] == kept:
        branch = tree.walk(plan[len(kept) :])
        if branch is None or outcome_of(branch.state) != outcome_of(state):
            break
        state = branch.state
    return candidate._replace(state=state)


def _hinted(scores: np.ndarray, plans: Sequence[Branch], settings: SearchSettings) -> np.ndarray:
    # That a near namesake has the fact is no reason to think that the question means it.
    unhinted = np.array([plan.state.is_empty or plan.state.respelled for plan in plans])
    # Nor may a plan gain by dropping or turning a condition of the likeliest reading.
    likeliest = plans[int(scores.argmax())].state
    if likeliest.is_empty and (condition := likeliest.emptied_by):
        unhinted |= np.array([not plan.state.keeps(condition) for plan in plans])
    return np.asarray(scores - settings.result_hint * unhinted)


def _softmax(scores: np.ndarray) -> np.ndarray:
    weights = np.exp(scores - scores.max())
    return np.asarray(weights / weights.sum())
