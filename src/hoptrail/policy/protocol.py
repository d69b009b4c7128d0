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
    """The scores of a state's legal steps, in their order.

    Attributes:
        log_probs: log π, [steps].
        values: V of the state that each step leads to, in (0, 1]: [steps].
    """

    log_probs: NDArray[np.float32]
    values: NDArray[np.float32]


class QuestionScorer(Protocol):
    """Scores the steps and plans of one question.

    One that is quicker on several states at once may also have `score_steps_batch`, which takes a
    list for each argument of `score_steps` and returns a list.
    """

    @property
    def value(self) -> float:
        """The value of the empty plan."""

    def score_steps(self, state: State, legal_steps: Sequence[LegalStep]) -> StepScores:
        """Score a state's legal steps.

        Args:
            state: The empty plan, or a state whose parent's steps have been scored.
            legal_steps: All of them, since π is normalised over them.

        Returns:
            A score for each step. Only the empty plan can have none.
        """

    def plan_scores(self, states: Sequence[State]) -> list[float]:
        """Score plans as wholes.

        Args:
            states: Each one's parent has had its steps scored.

        Returns:
            For each, a score on a logarithmic scale that compares among this question's plans.
        """


class Policy(Protocol):
    """A model that scores steps."""

    @property
    def is_causal_lm(self) -> bool:
        """Whether it is a language model, which takes seconds a question and not milliseconds."""

    def prepare(self, grammar: Grammar) -> object:
        """Do ahead whatever depends on the graph alone, so that forked workers share it.

        Args:
            grammar: That of the graph which the next questions are about.

        Returns:
            Nothing that a caller should use.
        """

    def read(self, spaces: Sequence[PlanSpace]) -> Sequence[QuestionScorer]:
        """Encode questions.

        Args:
            spaces: The questions with their mentions, all about one graph.

        Returns:
            A scorer for each, in order.
        """
