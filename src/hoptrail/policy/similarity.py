"""Blend in the pretrained encoder's own opinion of which relation a question is about.

Synthetic questions echo a relation's words, so a policy trained on them alone is lost when a real
one does not ("born", for a place of birth). On a graph of thousands of relations no run is long
enough to mend that, while the untrained encoder already knows it.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from hoptrail.graph.terms import Hop
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import LegalStep, State
from hoptrail.plans.steps import Follow, Plan
from hoptrail.policy.encoder.base import EncoderBase
from hoptrail.policy.encoder.features import relation_phrase
from hoptrail.policy.encoder.scoring.formulas import logsumexp
from hoptrail.policy.protocol import QuestionScorer, StepScores

# In units of the cosine: for the logarithm of how many nodes have the first relation, against a
# first hop that goes backwards, and against each further hop that does not leave a mediator.
_HOLDERS, _BACKWARD, _FURTHER = 0.017, 0.04, 0.05
SIMILARITY_WEIGHT, ZERO_SHOT_SIMILARITY_WEIGHT = 70.0, 150.0
MANY_RELATIONS = 200


def _nameless(space: PlanSpace) -> str:
    """A name would drown out the rest."""
    named = (m.span for m in space.mentions if m.span and m.kind == "entity")
    span = next(named, None)
    return f"{space.text[: span[0]]}it{space.text[span[1] :]}" if span else space.text


class SimilarityScorer:
    """A plan gains by the mean likeness of its relations to the question as a whole.

    Args:
        weight: That of the cosine, beside the policy's logarithmic scores.
    """

    def __init__(
        self, scorer: QuestionScorer, space: PlanSpace, encoder: EncoderBase, weight: float
    ) -> None:
        self.value, self.inner, self._weight = scorer.value, scorer, weight
        self._grammar, self._phrases = space.grammar, encoder.phrases
        self._relations = space.graph.schema.relations
        (gist,) = encoder.embed([_nameless(space)])
        self._gist = np.concatenate([gist, gist]) / 2  # a phrase has two vectors
        self._likeness: dict[str, float] = {}
        self._best: dict[Plan, float] = {}  # of the first hops from each start

    def score_steps(self, state: State, legal_steps: Sequence[LegalStep]) -> StepScores:
        log_probs, values = self.inner.score_steps(state, legal_steps)
        hops = _hops(state.plan)
        gains = {
            i: self._gain([*hops, step.hop])
            for i, (step, *_) in enumerate(legal_steps)
            if type(step) is Follow
        }
        if not gains:
            return StepScores(log_probs, values)
        if not hops:
            self._best.setdefault(state.plan[:1], max(gains.values()))
        before, changed = self._standing(state.plan), log_probs.copy()
        changed[list(gains)] += self._weight * (np.array([*gains.values()]) - before)
        return StepScores(changed - logsumexp(changed), values)

    def plan_scores(self, states: Sequence[State]) -> list[float]:
        own = zip(self.inner.plan_scores(states), self.offsets(states), strict=True)
        return [score + offset for score, offset in own]

    def offsets(self, states: Sequence[State]) -> list[float]:
        """What it adds to the scores of finished plans."""
        return [self._weight * self._standing(state.plan) for state in states]

    def _standing(self, plan: Plan) -> float:
        """With no hop yet, a plan stands a little below its best one."""
        hops = _hops(plan)
        return self._gain(hops) if hops else self._best.get(plan[:1], 0.0) - 2 * _FURTHER

    def _gain(self, hops: Sequence[Hop]) -> float:
        first = self._grammar.canonical(hops[0])
        relation, backward = self._relations[first.relation], first.direction == "backward"
        holders = math.log(relation.targets if backward else relation.sources)
        further = sum(self._grammar.unnamed(hop) <= 0.5 for hop in hops[:-1])
        likeness = sum(map(self._alike, hops)) / len(hops)
        return likeness + _HOLDERS * holders - _BACKWARD * backward - _FURTHER * further

    def _alike(self, hop: Hop) -> float:
        relation = self._grammar.canonical(hop).relation
        if relation not in self._likeness:
            vector = self._phrases.encoded[relation_phrase(self._relations[relation])]
            self._likeness[relation] = float(vector @ self._gist)
        return self._likeness[relation]


def _hops(plan: Plan) -> list[Hop]:
    return [step.hop for step in plan if type(step) is Follow]
