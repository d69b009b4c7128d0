"""Hop-level beam search (FD-PORT, section 4.3)."""

import math

import numpy as np

from hoptrail.garbage import gc_paused
from hoptrail.search.settings import SearchSettings
from hoptrail.search.tree import Branch, Tree

_ENDINGS_KEPT = 2
_EMPTY_KEPT = 2
_EMPTY_MARGIN = 1.4  # times `result_hint`: an empty state may trail by more than that penalty


def step_score(branch: Branch, settings: SearchSettings) -> float:
    """Return the paper's combined score of a plan's log π and the log of its value.

    Args:
        branch: Finished or not.
        settings: Gives `policy_weight` and `value_weight`.
    """
    return settings.policy_weight * branch.log_prob + settings.value_weight * math.log(branch.value)


@gc_paused()
def beam_search(tree: Tree, settings: SearchSettings) -> list[Branch]:
    """Search with a beam of B1 states and B2 steps from each.

    A state far behind the best is dropped, so a confident policy searches little.

    Args:
        tree: It keeps what is explored.
        settings: B1 is `beam_states`, B2 is `beam_steps`, and "far" is `beam_margin`.

    Returns:
        The finished plans that the beam reached, unranked.
    """

    def score(branch: Branch) -> float:
        return step_score(branch, settings) - settings.result_hint * branch.state.is_empty

    finished: list[Branch] = []
    beam, best = [tree.root], -math.inf
    while beam:
        proposals = []
        tree.prefetch(beam)
        tree.expand_all(beam)
        for branch in beam:
            log_probs, values = tree.expand(branch)
            scores = settings.policy_weight * (branch.log_prob + log_probs)
            scores += settings.value_weight * np.log(values)
            endings = len(branch.endings())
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
    return finished


def _best(scores: np.ndarray, count: int) -> list[int]:
    return list(np.argsort(-scores, kind="stable")[:count].tolist())
