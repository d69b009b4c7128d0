"""Monte Carlo tree search (FD-PORT, eq. 3-7). The reward is a callback."""

import math
import random
from collections import defaultdict
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from hoptrail.search.settings import SearchSettings
from hoptrail.search.tree import Branch, Tree

Reward = Callable[[Branch], float]


class Statistics:
    """The visit counts and mean returns of one tree search.

    Attributes:
        visits: N, for each branch.
        q: Q, for each branch.
    """

    def __init__(self) -> None:
        self.visits: dict[Branch, int] = defaultdict(int)
        self.q: dict[Branch, float] = defaultdict(float)

    def back_up(self, leaf: Branch, value: float) -> None:
        """Count a visit and update Q along the path to a leaf (eq. 6 and 7).

        Args:
            leaf: Where the simulation ended.
            value: Its return, in [0, 1].
        """
        for branch in leaf.path():
            self.visits[branch] += 1
            self.q[branch] += (value - self.q[branch]) / self.visits[branch]


def selection_probabilities(
    q: NDArray[np.float64],
    visits: NDArray[np.float64],
    prior: NDArray[np.floating],
    settings: SearchSettings,
) -> NDArray[np.float64]:
    """Return the probability of selecting each step (eq. 3 and 4).

    The softmax has a temperature: Q lies in [0, 1], so the plain one would be nearly flat.

    Args:
        q: Q(s, ·), [steps].
        visits: N(s, ·), [steps].
        prior: P(· | s), [steps].
        settings: Gives `c_puct`, `temperature`, `epsilon`, `extra_visits` and `pool_untried`.

    Returns:
        [steps], adding up to 1.
    """
    total = visits.sum()
    exploration = settings.c_puct * prior * np.sqrt((settings.extra_visits + total) / (1 + visits))
    scores = (q + exploration) / settings.temperature
    weights = np.exp(scores - scores.max())
    # Steps not yet tried share one place in the softmax, by their priors. With hundreds of legal
    # steps, one place each would drown out both Q and the prior.
    untried = (visits == 0) & settings.pool_untried
    weights[untried] *= (prior[untried] + 1e-9) / (prior[untried] + 1e-9).sum()
    uniform = settings.epsilon / (math.log(total + 1) + 1)
    mixed: NDArray[np.float64] = (1 - uniform) * weights / weights.sum() + uniform / len(q)
    return mixed


def tree_search(
    tree: Tree,
    reward: Reward,
    simulations: int,
    settings: SearchSettings,
    rng: random.Random,
    statistics: Statistics | None = None,
) -> list[tuple[Branch, float]]:
    """Run simulations, and return the finished plan and the reward of each.

    Args:
        tree: It keeps what is explored.
        reward: Of a finished plan, in [0, 1]: from the answers in training (eq. 5), and from the
            value head when answering.
        simulations: How many to run. None runs if the root has no legal step.
        settings: Gives the constants of selection.
        rng: Draws the selected steps.
        statistics: Earlier visits to begin with. They are updated in place.
    """
    statistics = statistics or Statistics()
    outcomes = []
    tree.expand(tree.root)
    for _ in range(simulations if tree.root.legal_steps else 0):
        branch = _select(tree, tree.root, statistics, settings, rng)
        while not branch.state.finished and statistics.visits[branch]:
            branch = _select(tree, branch, statistics, settings, rng)
        while not branch.state.finished:  # the rollout: the likeliest way to end here
            tree.prefetch([branch])
            log_probs = tree.expand(branch).log_probs
            endings = len(branch.endings()) or None  # a Group or a first column must go on
            branch = tree.child(branch, int(log_probs[:endings].argmax()))
        outcomes.append((branch, reward(branch)))
        statistics.back_up(*outcomes[-1])
    return outcomes


def _select(
    tree: Tree, branch: Branch, statistics: Statistics, settings: SearchSettings, rng: random.Random
) -> Branch:
    prior = np.exp(settings.policy_weight * tree.expand(branch).log_probs)
    prior /= prior.sum()
    q, visits = np.zeros((2, len(prior)))
    for choice, child in branch.children.items():
        q[choice], visits[choice] = statistics.q[child], statistics.visits[child]
    cumulative = selection_probabilities(q, visits, prior, settings).cumsum()
    return tree.child(branch, int(cumulative.searchsorted(rng.random() * cumulative[-1])))
