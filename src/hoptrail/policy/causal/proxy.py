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
    """Gives the proxy's scores, and the language model's records."""

    proxy: QuestionScorer
    trie: TokenTrie

    @property
    def value(self) -> float:
        return self.proxy.value

    def score_steps(self, state: State, legal_steps: Sequence[LegalStep]) -> StepScores:
        self.trie.set_legal_steps(state, legal_steps)
        return self.proxy.score_steps(state, legal_steps)

    def plan_scores(self, states: Sequence[State]) -> list[float]:
        return self.proxy.plan_scores(states)

    def record(
        self, states: Sequence[State], normalised: Collection[State], rng: random.Random
    ) -> Record:
        return self.trie.record(states)


@dataclass(frozen=True)
class ProxyPolicy:
    """The Policy protocol, by a quick proxy. It never runs the language model."""

    proxy: Policy
    plan_tokenizer: PlanTokenizer

    @property
    def is_causal_lm(self) -> bool:
        return self.proxy.is_causal_lm

    def prepare(self, grammar: Grammar) -> object:
        return self.proxy.prepare(grammar)

    def read(self, spaces: Sequence[PlanSpace]) -> list[ProxyScorer]:
        tries = (TokenTrie(space, self.plan_tokenizer) for space in spaces)
        return list(map(ProxyScorer, self.proxy.read(spaces), tries))
