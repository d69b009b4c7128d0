"""Let a quick policy search, and keep what it finds for a language model to learn from."""

from __future__ import annotations

import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from hoptrail.plans.grammar import Grammar
from hoptrail.plans.space import Space
from hoptrail.plans.states import Option, State
from hoptrail.policy.causal.spelling import Speller
from hoptrail.policy.causal.transcript import Record, Transcript
from hoptrail.policy.protocol import Judgement, Policy, Reading


@dataclass(frozen=True)
class ScoutedReading:
    """The scout's scores, and the language model's records."""

    scout: Reading
    transcript: Transcript

    @property
    def value(self) -> float:
        return self.scout.value

    def judge(self, state: State, options: Sequence[Option]) -> Judgement:
        self.transcript.offer(state, options)
        return self.scout.judge(state, options)

    def plan_scores(self, states: Sequence[State]) -> list[float]:
        return self.scout.plan_scores(states)

    def record(
        self, states: Sequence[State], normalised: Collection[State], rng: random.Random
    ) -> Record:
        return self.transcript.record(states)


@dataclass(frozen=True)
class ScoutedPolicy:
    """The Policy protocol. It never runs the language model."""

    scout: Policy
    speller: Speller

    @property
    def costly(self) -> bool:
        return self.scout.costly

    def prepare(self, grammar: Grammar) -> object:
        return self.scout.prepare(grammar)

    def read(self, spaces: Sequence[Space]) -> list[ScoutedReading]:
        transcripts = (Transcript(space, self.speller) for space in spaces)
        return list(map(ScoutedReading, self.scout.read(spaces), transcripts))
