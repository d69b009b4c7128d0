"""What search and answering ask of a model. Free of torch; `trainable` extends it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import LegalStep, State

VALUE_FLOOR = 0.02


def value_from_tanh(tanh: Any) -> Any:
    """Map a value head's tanh (an array or a tensor) into (0, 1], so that flow has a logarithm."""
    return VALUE_FLOOR + (1 - VALUE_FLOOR) * (tanh + 1) / 2


class StepScores(NamedTuple):
    """For each legal step of a state: log π, and the value in (0, 1] of the state it leads to."""

    log_probs: NDArray[np.float32]
    values: NDArray[np.float32]


class QuestionScorer(Protocol):
    """A model's view of one question."""

    @property
    def value(self) -> float:
        """The value of the empty plan."""

    def score_steps(self, state: State, legal_steps: Sequence[LegalStep]) -> StepScores:
        """Score a state's legal steps. Its parent must have been judged already."""

    def plan_scores(self, states: Sequence[State]) -> list[float]:
        """Score finished plans as wholes, on a logarithmic scale."""


class Policy(Protocol):
    """A model that picks steps."""

    @property
    def is_causal_lm(self) -> bool:
        """A question takes it seconds rather than milliseconds."""

    def prepare(self, grammar: Grammar) -> object:
        """Do ahead whatever depends on the graph alone."""

    def read(self, spaces: Sequence[PlanSpace]) -> Sequence[QuestionScorer]:
        """Read questions, all about one graph."""
