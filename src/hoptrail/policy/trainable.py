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
    """The scores of recorded states, question after question. Each is [states].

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
    """A question scorer whose states can be replayed with gradients."""

    def record(
        self, states: Sequence[State], normalised: Collection[State], rng: random.Random
    ) -> Recorded:
        """Return what `TrainablePolicy.replay` needs to score some states without the graph.

        Args:
            states: The empty plan first, and every other state after its parent.
            normalised: The states among whose steps log π is wanted.
            rng: Draws the steps not taken that log π is normalised over.

        Returns:
            A record that can be sent between processes.
        """


class TrainablePolicy(Policy, Protocol):
    """A policy with weights."""

    @property
    def network(self) -> torch.nn.Module:
        """Holds every weight; those that train require gradients."""

    def backbone_parameters(self) -> list[torch.nn.Parameter]:
        """Return the pretrained weights that train, at a lower rate than the rest."""

    def read(self, spaces: Sequence[PlanSpace]) -> Sequence[RecordingScorer]:
        """Encode questions without gradients.

        Args:
            spaces: The questions with their mentions, all about one graph.

        Returns:
            For each, a scorer that can also record its states.
        """

    def replay(self, records: Sequence[Any]) -> StateScores:
        """Score recorded states, with gradients.

        Args:
            records: From this policy's scorers. They are padded to one length.

        Returns:
            The scores that search would give under the present weights.
        """

    def represent(self, spaces: Sequence[PlanSpace], pretrained: bool) -> NDArray[np.float32]:
        """Return a vector for each question, [questions, width].

        Args:
            spaces: The questions.
            pretrained: Use the backbone as it was before training.
        """

    def save(self, folder: Path) -> None:
        """Write all that the policy needs to load offline.

        Args:
            folder: An existing folder, which may hold other files.

        Raises:
            OSError: It cannot be written.
        """
