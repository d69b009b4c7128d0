"""What training asks of a model, beyond the Policy protocol."""

from __future__ import annotations

import random
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import State
from hoptrail.policy.protocol import Policy, QuestionScorer


class StateScores(NamedTuple):
    """For each recorded state, question after question: [states].

    Attributes:
        log_probs: log π of the step that led to it; 0 for the empty plan.
        values: V, in (0, 1].
        plan_scores: Its plan's score as a whole.
    """

    log_probs: Tensor
    values: Tensor
    plan_scores: Tensor


class Recorded(Protocol):
    """Some of a question's states, ready to be replayed."""

    @property
    def length(self) -> int:
        """In tokens. Records of like length share a batch."""


class RecordingScorer(QuestionScorer, Protocol):
    """A reading that can be replayed with gradients."""

    def record(
        self, states: Sequence[State], normalised: Collection[State], rng: random.Random
    ) -> Recorded:
        """Whatever `TrainablePolicy.replay` needs in order to score the states without the graph.

        Args:
            states: The empty plan first, and every other state after its parent.
            normalised: The states among whose steps log π is wanted.
            rng: Draws the steps not taken that log π is normalised over.
        """


class TrainablePolicy(Policy, Protocol):
    """A policy with weights."""

    @property
    def network(self) -> torch.nn.Module:
        """Holds every weight; those that train require gradients."""

    def backbone_parameters(self) -> list[torch.nn.Parameter]:
        """The pretrained weights that train, at a lower rate than the rest."""

    def read(self, spaces: Sequence[PlanSpace]) -> Sequence[RecordingScorer]:
        """Read questions, all about one graph."""

    def replay(self, records: Sequence[Any]) -> StateScores:
        """Score recorded states."""

    def represent(self, spaces: Sequence[PlanSpace], pretrained: bool) -> NDArray[np.float32]:
        """A vector for each question: from the backbone as trained, or as it was before."""

    def save(self, folder: Path) -> None:
        """Write all that it needs to load offline."""
