"""Add the pretrained encoder's similarity of a question and a relation to a policy's scores.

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
_FREQUENCY, _BACKWARD, _FURTHER = 0.017, 0.04, 0.05
SIMILARITY_WEIGHT, ZERO_SHOT_SIMILARITY_WEIGHT = 70.0, 150.0


def _without_name(space: PlanSpace) -> str:
    """Return the question with "it" for its first entity, whose name would dominate its vector."""
    named = (m.span for m in space.mentions if m.span and m.kind == "entity")
    span = next(named, None)
    return f"{space.text[: span[0]]}it{space.text[span[1] :]}" if span else space.text


class SimilarityScorer:
    """A QuestionScorer that adds the mean cosine of a plan's relations with the whole question.

    Args:
        scorer: The policy's own, kept as `inner`.
        space: The question.
        encoder: Embeds the question. It has been prepared for the question's graph.
        weight: That of the cosine, beside the policy's logarithmic scores.
    """

    def __init__(
        self, scorer: QuestionScorer, space: PlanSpace, encoder: EncoderBase, weight: float
    ) -> None:
        self.value, self.inner, self._weight = scorer.value, scorer, weight
        self._grammar, self._phrases = space.grammar, encoder.phrases
        self._relations = space.graph.schema.relations
        (vector,) = encoder.embed([_without_name(space)])
        self._question = np.concatenate([vector, vector]) / 2  # a phrase has two vectors
        self._cosines: dict[str, float] = {}
        self._best: dict[Plan, float] = {}  # of the first hops from each start

    def score_steps(self, state: State, legal_steps: Sequence[LegalStep]) -> StepScores:
        log_probs, values = self.inner.score_steps(state, legal_steps)
        hops = _hops(state.plan)
        similarities = {
            i: self._similarity([*hops, step.hop])
            for i, (step, *_) in enumerate(legal_steps)
            if type(step) is Follow
        }
        if not similarities:
            return StepScores(log_probs, values)
        if not hops:
            self._best.setdefault(state.plan[:1], max(similarities.values()))
        before, changed = self._plan_similarity(state.plan), log_probs.copy()
        changed[list(similarities)] += self._weight * (np.array([*similarities.values()]) - before)
        return StepScores(changed - logsumexp(changed), values)

    def plan_scores(self, states: Sequence[State]) -> list[float]:
        own = zip(self.inner.plan_scores(states), self.offsets(states), strict=True)
        return [score + offset for score, offset in own]

    def offsets(self, states: Sequence[State]) -> list[float]:
        """Return what is added to the policy's score of each plan.

        Args:
            states: Plans whose steps this scorer has scored.
        """
        return [self._weight * self._plan_similarity(state.plan) for state in states]

    def _plan_similarity(self, plan: Plan) -> float:
        """Return a plan's similarity. With no hop yet, a little below its best first hop's."""
        hops = _hops(plan)
        return self._similarity(hops) if hops else self._best.get(plan[:1], 0.0) - 2 * _FURTHER

    def _similarity(self, hops: Sequence[Hop]) -> float:
        first = self._grammar.canonical(hops[0])
        relation, backward = self._relations[first.relation], first.direction == "backward"
        log_nodes = math.log(relation.targets if backward else relation.sources)
        further = sum(self._grammar.unnamed(hop) <= 0.5 for hop in hops[:-1])
        cosine = sum(map(self._cosine, hops)) / len(hops)
        return cosine + _FREQUENCY * log_nodes - _BACKWARD * backward - _FURTHER * further

    def _cosine(self, hop: Hop) -> float:
        relation = self._grammar.canonical(hop).relation
        if relation not in self._cosines:
            vector = self._phrases.encoded[relation_phrase(self._relations[relation])]
            self._cosines[relation] = float(vector @ self._question)
        return self._cosines[relation]


def _hops(plan: Plan) -> list[Hop]:
    return [step.hop for step in plan if type(step) is Follow]
