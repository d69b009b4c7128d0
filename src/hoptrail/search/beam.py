"""Hop-level beam search (FD-PORT, section 4.3)."""

from __future__ import annotations

import math

import numpy as np

from hoptrail.garbage import gc_paused
from hoptrail.search.settings import SearchSettings
from hoptrail.search.tree import Branch, Tree

_ENDINGS_KEPT = 2
_BARREN_KEPT = 2
_BARREN_HINTS = 1.4  # a barren state may trail by this many hints, as the hint alone set it back


def step_score(branch: Branch, settings: SearchSettings) -> float:
    """The paper's combined score of policy and value."""
    return settings.policy_weight * branch.log_prob + settings.value_weight * math.log(branch.value)


@gc_paused()
def beam_search(tree: Tree, settings: SearchSettings) -> list[Branch]:
    """The finished plans that a beam of B1 states, with B2 steps from each, comes across.

    A state far behind the leader is dropped, so a sure model searches little.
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
        floor = max([best, *(hope for hope, _, _ in likely[:1])]) - settings.beam_margin
        tree.prefetch(choices=((b, choice) for hope, b, choice in likely if hope >= floor))
        for hope, branch, choice in likely:
            if hope < leader - settings.beam_margin:
                break
            children.append(tree.child(branch, choice))
            leader = max(leader, score(children[-1]))
        children.sort(key=score, reverse=True)
        # A reading that leads nowhere must stay in view, but many such would crowd out the rest.
        is_empty = [child for child in children if child.state.is_empty][:_BARREN_KEPT]
        fruitful = [child for child in children if not child.state.is_empty][: settings.beam_states]
        slack = max(settings.beam_margin, _BARREN_HINTS * settings.result_hint)
        beam = [child for child in fruitful if score(child) >= leader - settings.beam_margin]
        beam += [child for child in is_empty if score(child) >= leader - slack]
    return finished


def _best(scores: np.ndarray, count: int) -> list[int]:
    return list(np.argsort(-scores, kind="stable")[:count].tolist())
