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
    """The value head's estimates at one hop of a gold plan.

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
    """Summarise one or more probabilities: mean, share above 0.9, and counts in ten bins."""
    bins = np.searchsorted(np.arange(1, _BINS) / _BINS, probabilities)
    return {
        "mean": fmean(probabilities),
        "share_above_0_9": fmean(p > SURE for p in probabilities),
        "histogram": np.bincount(bins, minlength=_BINS).tolist(),
    }


def hop_values(tree: Tree, gold: Branch, equals: Sequence[Branch] = ()) -> list[HopValues]:
    """Return the values at each hop of a gold plan at which a wrong relation was legal.

    Args:
        tree: The question's search tree.
        gold: The gold plan in it.
        equals: Other plans that give the gold answers. Their steps are not wrong.
    """
    good = set(with_ancestors([gold, *equals]))
    hops = [pair for pair in pairwise(gold.path()) if isinstance(pair[1].state.plan[-1], Follow)]
    found = []
    for hop, (parent, child) in enumerate(hops, 1):
        values = tree.expand(parent).values
        wrong = [
            float(values[choice])
            for choice, legal in enumerate(parent.legal_steps)
            if isinstance(legal.step, Follow) and parent.children.get(choice) not in good
        ]
        if wrong:
            found.append(HopValues(hop, child.value, fmean(wrong), max(wrong)))
    return found


def delta_q_by_hop(found: Iterable[HopValues]) -> list[dict[str, Any]]:
    """Return, for each hop, the mean values of right and wrong steps, and their gap ΔQ."""
    by_hop: dict[int, list[HopValues]] = {}
    for at_hop in found:
        by_hop.setdefault(at_hop.hop, []).append(at_hop)
    return [
        {
            "hop": hop,
            "questions": len(group),
            "right": fmean(at_hop.right for at_hop in group),
            "wrong": fmean(at_hop.wrong for at_hop in group),
            "best_wrong": fmean(at_hop.rival for at_hop in group),
            "delta_q": fmean(at_hop.right - at_hop.wrong for at_hop in group),
        }
        for hop, group in sorted(by_hop.items())
    ]
