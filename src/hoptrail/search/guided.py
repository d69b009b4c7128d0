"""A beam search that knows the answers, and steers towards them.

Tree search alone seldom meets a plan of five or six steps among hundreds of relations. Training
therefore seeds its trees with what this finds.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Protocol

from hoptrail.graph.terms import Direction, Hop
from hoptrail.plans.legal.states import State
from hoptrail.plans.steps import FilterStep, Follow, Group, LayoutStep, Plan, Start, Stop
from hoptrail.search.tree import LEAST_LOG_PROB, Branch, Tree

_POLICY_WEIGHT = 0.5  # softens the policy, so that the answers can overrule it
_SLACK = 2.5  # how far a state may trail the best plan, in log probability
_DISTANCE_WEIGHT = 1.5
_F1_WEIGHT = 2.0
_MENTION_BONUS = 2.0
_DUPLICATES = 3  # states in the beam that hold the same set and have used the same mentions
_STEPS_PER_WIDTH = 8
_MEMBERS_PER_WIDTH = 2000  # bounds members × filters tried: filtering a large set is slow
_FINISHED_PER_WIDTH = 2
_UNREACHED = 9

# A branch, one of its choices, and whether that is a filter which the question does not mention.
_Choice = tuple[Branch, int, bool]


class Guide(Protocol):
    """What the known answers say about a state."""

    @property
    def may_be_computed(self) -> bool:
        """Whether the answer could be the result of a Reduce."""

    def layouts(self, state: State) -> Iterable[Plan]:
        """Return ways to finish a plan as a table that may fit, each ending with Stop."""

    def distance(self, state: State) -> int:
        """Return how many hops the state's set lies from the answers; 0 where that is unknown."""

    def hop_distances(self, state: State) -> Mapping[Hop, int] | None:
        """Return the distance after each single hop, or None where that is unknown."""

    def answer_f1(self, state: State) -> float:
        """Return how right the state's set, or its result, is as the answer: from 0 to 1."""

    def penalised_f1(self, state: State) -> float:
        """Return `answer_f1`, lowered for a plan that is implausible or ignores mentions."""


def log_posterior(branch: Branch, penalised_f1: float) -> float:
    """Return how likely a plan is to be the question's meaning, as an unnormalised logarithm.

    Given enough steps, some plan fits almost any answers. So the policy's probability counts as a
    prior, and a simple plan that nearly fits beats a contrived one that fits.

    Args:
        branch: The plan, with the policy's scores.
        penalised_f1: How well it fits the answers, from 0 to 1. 0 gives minus infinity.
    """
    return _log_prior(branch) + math.log(penalised_f1) if penalised_f1 else -math.inf


def _log_prior(branch: Branch) -> float:
    return _POLICY_WEIGHT * branch.clipped_log_prob


def guided_search(tree: Tree, guide: Guide, width: int) -> None:
    """Add the plans with the highest `log_posterior` to `tree.finished`.

    Args:
        tree: Plans that it has finished already set the score to beat.
        guide: Scores states against the known answers.
        width: How many states that moved stay in the beam. The other quotas grow with it.
    """

    def score(branch: Branch) -> float:
        return log_posterior(branch, guide.penalised_f1(branch.state))

    def end(branch: Branch) -> float:
        """End a plan in each way that could fit, and return the best score."""
        tree.expand(branch)
        choices = list(branch.endings())
        if not guide.may_be_computed:
            choices = [i for i in choices if isinstance(branch.legal_steps[i].step, Stop)]
        ended = [tree.child(branch, choice) for choice in choices]
        ended += filter(None, (tree.walk(steps, branch) for steps in guide.layouts(branch.state)))
        return max(map(score, ended), default=-math.inf)

    def end_all(branches: list[Branch]) -> list[float]:
        tree.prefetch(branches)
        return [*map(end, branches)]

    best = max(map(score, tree.finished), default=-math.inf)
    beam, fitting = [tree.root], list[Branch]()
    while beam:
        chosen = [x for branch in beam for x in _choose(tree, guide, branch, width, best - _SLACK)]
        children = _take(tree, chosen)
        found = sorted((x for x in children if guide.answer_f1(x.state)), key=score, reverse=True)
        fitting += found
        best = max([best, *end_all(found[:2])])
        beam = _next_beam([x for x in children if _log_prior(x) > best - _SLACK / 4], guide, width)
        best = max([best, *end_all(beam)])
    for branch in sorted(fitting, key=score, reverse=True)[: _FINISHED_PER_WIDTH * width]:
        if score(branch) > best - _SLACK:
            end(branch)


def _choose(tree: Tree, guide: Guide, branch: Branch, width: int, floor: float) -> list[_Choice]:
    """Return a branch's best hops, mentioned steps and other filters, each up to a quota."""
    state, log_probs = branch.state, tree.expand(branch).log_probs.tolist()
    priors = [_log_prior(branch) + _POLICY_WEIGHT * max(x, LEAST_LOG_PROB) for x in log_probs]
    choices = [i for i in range(len(branch.endings()), len(priors)) if priors[i] > floor]
    distances = guide.hop_distances(state) if choices and state.sets else None
    moves, groups, mentioned, filters = [], [], [], []
    for choice in choices:
        step, mention, amount = branch.legal_steps[choice]
        if isinstance(step, Follow):
            if amount:
                away = _distance_after(distances, step.hop) if distances else 0
                moves.append((priors[choice] - _DISTANCE_WEIGHT * away, choice))
        elif isinstance(step, LayoutStep):
            continue  # the guide chooses these
        elif isinstance(step, Group):
            groups.append((log_probs[choice], choice))
        elif mention >= 0 or not isinstance(step, FilterStep):
            mentioned.append((log_probs[choice], choice))
        elif state.sets[-1].size > 1:
            filters.append((log_probs[choice], choice))
    # Many filters are tried only near the answers, and while the set is not yet right.
    most, tries = _STEPS_PER_WIDTH * width, width // 2
    if filters:
        if (here := guide.distance(state)) <= 1 and guide.answer_f1(state) < 1:
            tries = most // (1 + here)
        tries = min(tries, 1 + _MEMBERS_PER_WIDTH * width // state.sets[-1].size)
    quotas = (moves, 2 * width), (groups, 2 * width), (mentioned, most), (filters, tries)
    return [
        (branch, choice, candidates is filters)
        for candidates, quota in quotas
        for _, choice in sorted(candidates, reverse=True)[:quota]
    ]


def _take(tree: Tree, chosen: list[_Choice]) -> list[Branch]:
    """Take the steps. Drop an empty set, and an unmentioned filter that removes nothing."""
    tree.prefetch(choices=((branch, choice) for branch, choice, _ in chosen))
    children = []
    for branch, choice, unmentioned in chosen:
        child = tree.child(branch, choice)
        members = child.state.sets[-1]
        if members.size and not (unmentioned and members == branch.state.sets[-1]):
            children.append(child)
    return children


def _distance_after(distances: Mapping[Hop, int], hop: Hop) -> int:
    """Estimate the distance after any hop, from those after single hops in one direction."""
    if hop in distances:
        return distances[hop]
    ways: list[Direction] = ["forward", "backward"] if hop.direction == "both" else [hop.direction]
    nearest = min(distances.get(Hop(hop.relation, way), _UNREACHED) for way in ways)
    return max(nearest - 1, 0) if hop.repeat and nearest < 3 else nearest


def _next_beam(branches: list[Branch], guide: Guide, width: int) -> list[Branch]:
    """Return the best branches. Filters get few of the places, and unmentioned ones fewest."""

    def priority(branch: Branch) -> float:
        state = branch.state
        used = sum(x.mention >= 0 and not isinstance(x.step, Start) for x in state.steps_taken())
        return (
            _log_prior(branch)
            - _DISTANCE_WEIGHT * guide.distance(state)
            + _F1_WEIGHT * guide.answer_f1(state)
            + _MENTION_BONUS * (len(state.topics) + used / 2)
        )

    beam: list[Branch] = []
    taken: Counter[object] = Counter()
    for branch in sorted(branches, key=priority, reverse=True):
        state = branch.state
        moved = not isinstance(state.plan[-1], FilterStep)
        asked = state.legal_step is not None and state.legal_step.mention >= 0
        group, places = ("move", width) if moved else (asked, width // (2 if asked else 3) + 1)
        key = state.sets[-1], state.spent, state.plan[-1].group_key
        if taken[group] < places and taken[key] < _DUPLICATES:
            taken.update((group, key))
            beam.append(branch)
    return beam
