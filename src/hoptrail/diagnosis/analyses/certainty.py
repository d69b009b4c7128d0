"""How firmly a model chooses: gold-plan probability (DR², 5.5) and ΔQ (FD-PORT, 5.5)."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from hoptrail.plans.steps import Follow
from hoptrail.search.tree import Branch, Tree, with_ancestors

SURE = 0.9

_BINS = 10


class HopValues(NamedTuple):
    """The value head's verdict at one hop of a gold plan.

    Attributes:
        hop: Counted from 1, over the plan's Follow steps.
        right: The value of the gold step.
        wrong: The mean value of the other relations. The paper draws one at random.
        rival: The highest among them.
    """

    hop: int
    right: float
    wrong: float
    rival: float


def gold_probability(probabilities: Sequence[float]) -> dict[str, Any]:
    """The share above 0.9, and counts for [0, 0.1], (0.1, 0.2] and so on. Takes at least one."""
    bins = np.searchsorted(np.arange(1, _BINS) / _BINS, probabilities)
    return {
        "mean": fmean(probabilities),
        "share_above_0_9": fmean(p > SURE for p in probabilities),
        "histogram": np.bincount(bins, minlength=_BINS).tolist(),
    }


def hop_values(tree: Tree, gold: Branch, equals: Sequence[Branch] = ()) -> list[HopValues]:
    """Each hop of a gold plan at which a wrong relation was on offer.

    Args:
        equals: Other plans that give the gold answers. Their steps are not wrong.
    """
    good = set(with_ancestors([gold, *equals]))
    hops = [pair for pair in pairwise(gold.path()) if isinstance(pair[1].state.plan[-1], Follow)]
    found = []
    for hop, (parent, child) in enumerate(hops, 1):
        values = tree.expand(parent).values
        wrong = [
            float(values[choice])
            for choice, legal_step in enumerate(parent.legal_steps)
            if isinstance(legal_step.step, Follow) and parent.children.get(choice) not in good
        ]
        if wrong:
            found.append(HopValues(hop, child.value, fmean(wrong), max(wrong)))
    return found


def delta_q_by_hop(found: Iterable[HopValues]) -> list[dict[str, Any]]:
    """For each hop, the mean values of right and wrong steps, and their gap ΔQ."""
    by_hop: dict[int, list[HopValues]] = {}
    for fork in found:
        by_hop.setdefault(fork.hop, []).append(fork)
    return [
        {
            "hop": hop,
            "questions": len(group),
            "right": fmean(fork.right for fork in group),
            "wrong": fmean(fork.wrong for fork in group),
            "best_wrong": fmean(fork.rival for fork in group),
            "delta_q": fmean(fork.right - fork.wrong for fork in group),
        }
        for hop, group in sorted(by_hop.items())
    ]
