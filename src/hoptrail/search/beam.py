"""Hop-level beam search (FD-PORT, section 4.3)."""

import math
from collections.abc import Sequence

import numpy as np

from hoptrail.garbage import gc_paused
from hoptrail.search.settings import SearchSettings
from hoptrail.search.tree import Branch, Tree

_ENDINGS_KEPT = 2
_EMPTY_KEPT = 2
_EMPTY_MARGIN = 1.4  # times `result_hint`: an empty state may trail by more than that penalty
# With a `step_budget`: the shares of the margin before and after it is spent, and the states after.
_EARLY_SHARE, _LATE_SHARE, _LATE_STATES = 0.8, 0.6, 5
_LEAST_ALLOWANCE = 0.5  # of the budget: the steps that each further depth may list


def step_score(branch: Branch, settings: SearchSettings) -> float:
    """Return the paper's combined score of a plan's log π and the log of its value.

    Args:
        branch: Finished or not.
        settings: Gives `policy_weight` and `value_weight`.
    """
    return settings.policy_weight * branch.log_prob + settings.value_weight * math.log(branch.value)


def reading_scores(tree: Tree, plans: Sequence[Branch], settings: SearchSettings) -> np.ndarray:
    """Return how well each plan fits the question's words, as log scores of shape [plans].

    Args:
        tree: The search tree that holds the plans, with its scorer.
        plans: Finished or not.
        settings: Say how whole-plan scores and step scores are blended.
    """
    by_steps = np.array([step_score(plan, settings) for plan in plans])
    if settings.ranking == "steps":
        return by_steps
    # Whole plans train against the few that a beam found, so a far-fetched one can score well.
    # The policy, which weighs every legal step, keeps those down.
    wholes = np.array(tree.scorer.plan_scores([plan.state for plan in plans]))
    return np.asarray(wholes + settings.policy_share * (by_steps - wholes))


@gc_paused()
def beam_search(tree: Tree, settings: SearchSettings) -> list[Branch]:
    """Search with a beam of B1 states and B2 steps from each.

    A state far behind the best is dropped, so a confident policy searches little.

    Args:
        tree: It keeps what is explored.
        settings: B1 is `beam_states`, B2 is `beam_steps`, and "far" is `beam_margin`. A
            `step_budget` narrows the beam further.

    Returns:
        The finished plans that the beam reached, unranked.
    """

    def score(branch: Branch) -> float:
        return step_score(branch, settings) - settings.result_hint * branch.state.is_empty

    finished: list[Branch] = []
    budget = 0 if settings.step_budget == "auto" else settings.step_budget
    beam, best, scored = [tree.root], -math.inf, 0
    while beam:
        proposals = []
        tree.prefetch(beam)
        if budget:
            beam = _affordable(tree, beam, max(budget - scored, _LEAST_ALLOWANCE * budget))
        tree.expand_all(beam)
        for branch in beam:
            log_probs, values = tree.expand(branch)
            scores = settings.policy_weight * (branch.log_prob + log_probs)
            scores += settings.value_weight * np.log(values)
            endings, scored = len(branch.endings()), scored + len(values)
            for place, choice in enumerate(_best(scores[:endings], _ENDINGS_KEPT)):
                if not place or scores[choice] >= best - settings.beam_margin:
                    finished.append(tree.child(branch, choice))
                    best = max(best, score(finished[-1]))
            for choice in _best(scores[endings:], settings.beam_steps):
                proposals.append((float(scores[endings + choice]), branch, endings + choice))
        proposals.sort(key=lambda proposal: -proposal[0])
        children, leader = [], best
        likely = proposals[: 3 * settings.beam_states]
        floor = max([best, *(prior for prior, _, _ in likely[:1])]) - settings.beam_margin
        tree.prefetch(choices=((b, choice) for prior, b, choice in likely if prior >= floor))
        for prior, branch, choice in likely:
            if prior < leader - settings.beam_margin:
                break
            children.append(tree.child(branch, choice))
            leader = max(leader, score(children[-1]))
        children.sort(key=score, reverse=True)
        # A plan with an empty set must stay in the beam, but many such would crowd out the rest.
        empty = [child for child in children if child.state.is_empty][:_EMPTY_KEPT]
        others = [child for child in children if not child.state.is_empty][: settings.beam_states]
        slack = max(settings.beam_margin, _EMPTY_MARGIN * settings.result_hint)
        beam = [child for child in others if score(child) >= leader - settings.beam_margin]
        beam += [child for child in empty if score(child) >= leader - slack]
        if beam and budget:
            beam = _narrowed(tree, beam, finished, settings, scored >= budget)
    return finished


def _narrowed(
    tree: Tree, beam: list[Branch], finished: list[Branch], settings: SearchSettings, late: bool
) -> list[Branch]:
    """Return the states that are near the best, in order, by the score that will rank their plans.

    That score says more than the policy's alone, so a narrower margin loses few right plans.
    """
    plans = [*beam, *finished]
    scores = reading_scores(tree, plans, settings)
    scores -= settings.result_hint * np.array([plan.state.is_empty for plan in plans])
    least = scores.max() - (_LATE_SHARE if late else _EARLY_SHARE) * settings.beam_margin
    best = _best(scores[: len(beam)], _LATE_STATES if late else len(beam))
    return [beam[i] for i in best if scores[i] >= least]


def _affordable(tree: Tree, beam: list[Branch], allowance: float) -> list[Branch]:
    """Return the first states, up to the one whose legal steps use up an allowance."""
    for count, branch in enumerate(beam, 1):
        allowance -= len(tree.legal_steps(branch))
        if allowance <= 0:
            return beam[:count]
    return beam


def _best(scores: np.ndarray, count: int) -> list[int]:
    return list(np.argsort(-scores, kind="stable")[:count].tolist())
