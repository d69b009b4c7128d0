"""A beam that knows the answers, and steers towards them.

Tree search alone seldom meets a plan of five or six steps among hundreds of relations. Training
therefore seeds its trees with what this finds.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple, Protocol

from hoptrail.graph.terms import Hop
from hoptrail.plans.states import State
from hoptrail.plans.steps import Follow, Reduce, Start, Stop
from hoptrail.search.tree import Branch, Tree

_POLICY_WEIGHT = 0.5
_LEAST_LOG_PROB = -8.0  # so that a kind of step which the model has learned to shun is still tried
_DISTANCE_WEIGHT = 1.5
_PROMISE_WEIGHT = 2.0
_MENTION_BONUS = 2.0
_TWINS = 3  # states that hold the same set and have used the same mentions
_STEPS_PER_WIDTH = 8
_FINISHED_PER_WIDTH = 3


class Guide(Protocol):
    """What the known answers say about a state."""

    @property
    def computed(self) -> bool:
        """The answer could be the result of a Reduce."""

    def distance(self, state: State) -> int:
        """How many hops its set lies from the answers; 0 where that is unknown."""

    def bearings(self, state: State) -> Mapping[Hop, int] | None:
        """The distance after each single hop, where that is known."""

    def promise(self, state: State) -> float:
        """How right its set, or its result, is as the answer: from 0 to 1."""

    def merit(self, state: State) -> float:
        """Its promise, lowered for a plan that is far-fetched or ignores mentions."""

    def complete(self, state: State) -> bool:
        """It is exactly right, and ignores no mention."""


class _Lead(NamedTuple):
    score: float  # of its steps alone
    branch: Branch


def guided_search(tree: Tree, guide: Guide, width: int) -> None:
    """Add the plans that fit the answers best to `tree.finished`.

    The search goes on for one step after its first complete plan, which may fit by accident.
    """
    beam, seen, done = [_Lead(0.0, tree.root)], list[_Lead](), False
    while beam:
        leads = [lead for parent in beam for lead in _advance(tree, guide, parent, width)]
        seen += (lead for lead in leads if guide.promise(lead.branch.state))
        if done:
            break
        ended = [child for lead in beam for child in _end(tree, guide, lead.branch)]
        done = any(guide.complete(b.state) for b in (*ended, *(lead.branch for lead in leads)))
        beam = _narrow(leads, guide, width)
    seen.sort(key=lambda lead: (-round(guide.merit(lead.branch.state), 2), -lead.score))
    for lead in seen[: _FINISHED_PER_WIDTH * width]:
        _end(tree, guide, lead.branch)


def _end(tree: Tree, guide: Guide, branch: Branch) -> list[Branch]:
    tree.expand(branch)
    wanted = Stop | Reduce if guide.computed else Stop
    choices = [i for i in branch.endings() if isinstance(branch.options[i].step, wanted)]
    return [tree.child(branch, choice) for choice in choices]


def _advance(tree: Tree, guide: Guide, parent: _Lead, width: int) -> list[_Lead]:
    """The most hopeful children that lead somewhere, and that a mention asks for or change the set."""
    branch, state = parent.branch, parent.branch.state
    log_probs = tree.expand(branch).log_probs.tolist()
    bearings = guide.bearings(state) if state.sets else None
    here = guide.distance(state) if state.sets else 0
    moves, mentioned, narrowings = [], [], []
    for choice in range(len(branch.endings()), len(log_probs)):
        step, mention, amount = branch.options[choice]
        if isinstance(step, Follow):
            if amount:
                away = _bearing(bearings, step.hop) if bearings else 0
                moves.append((_POLICY_WEIGHT * log_probs[choice] - _DISTANCE_WEIGHT * away, choice))
        elif mention >= 0 or isinstance(step, Start):
            mentioned.append((log_probs[choice], choice))
        elif state.sets[-1].size > 1:
            narrowings.append((log_probs[choice], choice))
    most = _STEPS_PER_WIDTH * width
    quotas = (moves, 2 * width), (mentioned, most), (narrowings, width if here > 1 else most)
    leads = []
    for candidates, quota in quotas:
        for _, choice in sorted(candidates, reverse=True)[:quota]:
            child = tree.child(branch, choice)
            members = child.state.sets[-1]
            if not members.size or (candidates is narrowings and members == state.sets[-1]):
                continue
            score = _POLICY_WEIGHT * max(log_probs[choice], _LEAST_LOG_PROB)
            leads.append(_Lead(parent.score + score, child))
    return leads


def _bearing(bearings: Mapping[Hop, int], hop: Hop) -> int:
    ways = ("forward", "backward") if hop.direction == "both" else (hop.direction,)
    nearest = min(bearings.get(Hop(hop.relation, way), 9) for way in ways)  # type: ignore[arg-type]
    return max(nearest - 1, 0) if hop.repeat and nearest < 3 else nearest


def _narrow(leads: list[_Lead], guide: Guide, width: int) -> list[_Lead]:
    """The next beam. Steps that nothing asks for get only a few of its places."""

    def priority(lead: _Lead) -> float:
        state = lead.branch.state
        used = sum(option.mention >= 0 for option in state.options_taken())
        return (
            lead.score
            - _DISTANCE_WEIGHT * guide.distance(state)
            + _PROMISE_WEIGHT * guide.promise(state)
            + _MENTION_BONUS * (len(state.topics) + used / 2)
        )

    beam: list[_Lead] = []
    taken: Counter[object] = Counter()
    for lead in sorted(leads, key=priority, reverse=True):
        state = lead.branch.state
        moved = isinstance(state.plan[-1], Follow | Start)
        asked = state.option is not None and state.option.mention >= 0
        group, places = ("move", width) if moved else (asked, width // (2 if asked else 3) + 1)
        twin = state.sets[-1], state.spent
        if taken[group] < places and taken[twin] < _TWINS:
            taken.update((group, twin))
            beam.append(lead)
    return beam
