"""A beam that knows the answers, and steers towards them.

Tree search alone seldom meets a plan of five or six steps among hundreds of relations. Training
therefore seeds its trees with what this finds.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple, Protocol

from hoptrail.graph.terms import Direction, Hop
from hoptrail.plans.legal.states import State
from hoptrail.plans.steps import Follow, Reduce, Start, Stop
from hoptrail.search.tree import Branch, Tree

_POLICY_WEIGHT = 0.5
_LEAST_LOG_PROB = -10.0  # so that a kind of step which the model has learned to shun is still tried
_SLACK = 2.5  # how far behind the best plan a state is still worth a look
_DISTANCE_WEIGHT = 1.5
_PROMISE_WEIGHT = 2.0
_MENTION_BONUS = 2.0
_TWINS = 3  # states that hold the same set and have used the same mentions
_STEPS_PER_WIDTH = 8
_MEMBERS_PER_WIDTH = 2000  # times the tries: narrowing a large set is dear
_FINISHED_PER_WIDTH = 2
_UNREACHED = 9


class Guide(Protocol):
    """What the known answers say about a state."""

    @property
    def computed(self) -> bool:
        """The answer could be the result of a Reduce."""

    def distance(self, state: State) -> int:
        """How many hops its set lies from the answers; 0 where that is unknown."""

    def hop_distances(self, state: State) -> Mapping[Hop, int] | None:
        """The distance after each single hop, where that is known."""

    def answer_f1(self, state: State) -> float:
        """How right its set, or its result, is as the answer: from 0 to 1."""

    def penalised_f1(self, state: State) -> float:
        """Its promise, lowered for a plan that is far-fetched or ignores mentions."""


def log_posterior(branch: Branch, penalised_f1: float) -> float:
    """How likely a plan is to be the question's meaning, as a logarithm.

    Given enough steps, some plan fits almost any answers. So the policy's belief counts beside the
    merit, and a simple plan that nearly fits beats a contrived one that does.
    """
    credence = sum(_step_credence(b.log_prob - a.log_prob) for a, b in pairwise(branch.path()))
    return credence + math.log(penalised_f1) if penalised_f1 else -math.inf


def _step_credence(log_prob: float) -> float:
    """Softened, so that the answers can overrule it."""
    return _POLICY_WEIGHT * max(log_prob, _LEAST_LOG_PROB)


class _Lead(NamedTuple):
    credence: float
    branch: Branch


class _Try(NamedTuple):
    credence: float
    branch: Branch
    choice: int
    unasked: bool


def guided_search(tree: Tree, guide: Guide, width: int) -> None:
    """Add the plans of most worth to `tree.finished`."""

    def valued(branch: Branch) -> float:
        return log_posterior(branch, guide.penalised_f1(branch.state))

    def hope(lead: _Lead) -> float:
        return valued(lead.branch)

    def end(lead: _Lead) -> float:
        tree.expand(lead.branch)
        wanted = Stop | Reduce if guide.computed else Stop
        legal_steps = lead.branch.legal_steps
        choices = [i for i in lead.branch.endings() if isinstance(legal_steps[i].step, wanted)]
        ends = [tree.child(lead.branch, choice) for choice in choices]
        fitting = [plan for plan in ends if guide.answer_f1(plan.state)]
        return max(map(valued, fitting), default=-math.inf)

    def end_all(leads: list[_Lead]) -> list[float]:
        tree.prefetch([lead.branch for lead in leads])
        return [*map(end, leads)]

    best = max(map(valued, tree.finished), default=-math.inf)
    beam, fitting = [_Lead(0.0, tree.root)], list[_Lead]()
    while beam:
        tries = [x for parent in beam for x in _choose(tree, guide, parent, width, best - _SLACK)]
        leads = _take(tree, tries)
        found = sorted(
            (x for x in leads if guide.answer_f1(x.branch.state)), key=hope, reverse=True
        )
        fitting += found
        best = max([best, *end_all(found[:2])])
        beam = _narrow([lead for lead in leads if lead.credence > best - _SLACK / 4], guide, width)
        best = max([best, *end_all(beam)])
    for lead in sorted(fitting, key=hope, reverse=True)[: _FINISHED_PER_WIDTH * width]:
        if hope(lead) > best - _SLACK:
            end(lead)


def _choose(tree: Tree, guide: Guide, parent: _Lead, width: int, floor: float) -> list[_Try]:
    """The most hopeful steps."""
    branch, state = parent.branch, parent.branch.state
    log_probs = tree.expand(branch).log_probs.tolist()
    credences = [parent.credence + _step_credence(log_prob) for log_prob in log_probs]
    choices = [i for i in range(len(branch.endings()), len(credences)) if credences[i] > floor]
    if not choices:
        return []
    hop_distances = guide.hop_distances(state) if state.sets else None
    moves, mentioned, narrowings = [], [], []
    for choice in choices:
        step, mention, amount = branch.legal_steps[choice]
        if isinstance(step, Follow):
            if amount:
                away = _bearing(hop_distances, step.hop) if hop_distances else 0
                moves.append((credences[choice] - _DISTANCE_WEIGHT * away, choice))
        elif mention >= 0 or isinstance(step, Start):
            mentioned.append((log_probs[choice], choice))
        elif state.sets[-1].size > 1:
            narrowings.append((log_probs[choice], choice))
    # Narrowing is worth many tries only near the answers, and while the set is not yet right.
    most, tries = _STEPS_PER_WIDTH * width, width // 2
    if narrowings and (here := guide.distance(state)) <= 1 and guide.answer_f1(state) < 1:
        tries = most // (1 + here)
    if narrowings:
        tries = min(tries, 1 + _MEMBERS_PER_WIDTH * width // state.sets[-1].size)
    return [
        _Try(credences[choice], branch, choice, candidates is narrowings)
        for candidates, quota in ((moves, 2 * width), (mentioned, most), (narrowings, tries))
        for _, choice in sorted(candidates, reverse=True)[:quota]
    ]


def _take(tree: Tree, tries: list[_Try]) -> list[_Lead]:
    """A step must lead somewhere and, unless asked for, matter."""
    tree.prefetch(choices=((x.branch, x.choice) for x in tries))
    leads = []
    for credence, branch, choice, unasked in tries:
        child = tree.child(branch, choice)
        members = child.state.sets[-1]
        if members.size and not (unasked and members == branch.state.sets[-1]):
            leads.append(_Lead(credence, child))
    return leads


def _bearing(hop_distances: Mapping[Hop, int], hop: Hop) -> int:
    if hop in hop_distances:
        return hop_distances[hop]
    ways: list[Direction] = ["forward", "backward"] if hop.direction == "both" else [hop.direction]
    nearest = min(hop_distances.get(Hop(hop.relation, way), _UNREACHED) for way in ways)
    return max(nearest - 1, 0) if hop.repeat and nearest < 3 else nearest


def _narrow(leads: list[_Lead], guide: Guide, width: int) -> list[_Lead]:
    """The next beam. Steps that nothing asks for get only a few of its places."""

    def priority(lead: _Lead) -> float:
        state = lead.branch.state
        used = sum(o.mention >= 0 and not isinstance(o.step, Start) for o in state.steps_taken())
        return (
            lead.credence
            - _DISTANCE_WEIGHT * guide.distance(state)
            + _PROMISE_WEIGHT * guide.answer_f1(state)
            + _MENTION_BONUS * (len(state.topics) + used / 2)
        )

    beam: list[_Lead] = []
    taken: Counter[object] = Counter()
    for lead in sorted(leads, key=priority, reverse=True):
        state = lead.branch.state
        moved = isinstance(state.plan[-1], Follow | Start)
        asked = state.legal_step is not None and state.legal_step.mention >= 0
        group, places = ("move", width) if moved else (asked, width // (2 if asked else 3) + 1)
        twin = state.sets[-1], state.spent
        if taken[group] < places and taken[twin] < _TWINS:
            taken.update((group, twin))
            beam.append(lead)
    return beam
