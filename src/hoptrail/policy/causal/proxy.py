"""Let a quick policy search, and keep what it finds for a language model to learn from."""

from __future__ import annotations

import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import LegalStep, State
from hoptrail.policy.causal.tokenizer import PlanTokenizer
from hoptrail.policy.causal.trie import Record, TokenTrie
from hoptrail.policy.protocol import Policy, QuestionScorer, StepScores


@dataclass(frozen=True)
class ProxyScorer:
    """The scout's scores, and the language model's records."""

    scout: QuestionScorer
    trie: TokenTrie

    @property
    def value(self) -> float:
        return self.scout.value

    def score_steps(self, state: State, legal_steps: Sequence[LegalStep]) -> StepScores:
        self.trie.offer(state, legal_steps)
        return self.scout.score_steps(state, legal_steps)

    def plan_scores(self, states: Sequence[State]) -> list[float]:
        return self.scout.plan_scores(states)

    def record(
        self, states: Sequence[State], normalised: Collection[State], rng: random.Random
    ) -> Record:
        return self.trie.record(states)


@dataclass(frozen=True)
class ProxyPolicy:
    """The Policy protocol. It never runs the language model."""

    scout: Policy
    plan_tokenizer: PlanTokenizer

    @property
    def is_causal_lm(self) -> bool:
        return self.scout.is_causal_lm

    def prepare(self, grammar: Grammar) -> object:
        return self.scout.prepare(grammar)

    def read(self, spaces: Sequence[PlanSpace]) -> list[ProxyScorer]:
        transcripts = (TokenTrie(space, self.plan_tokenizer) for space in spaces)
        return list(map(ProxyScorer, self.scout.read(spaces), transcripts))
